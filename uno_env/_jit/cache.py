"""Where compiled code is kept, such that an edit to a source can never run the old code.

Numba's own cache notices a change to a function's file, but not to the functions and constants that it takes
from other files. So each module gets a folder named after a hash of its source and of every source of ours
that it imports, however indirectly.
"""

import ast
import contextlib
import functools
import hashlib
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache

from uno_env._jit.linking import rebuilt

_OUR_PACKAGES = ("uno_env", "uno_agents")
# A top-level import statement. Parsing only these, and not whole files, saves a fifth of the time to import us.
_IMPORT = re.compile(rb"^(?:from [\w.]+ )?import (?:\([^)]*\)|[\w., ]+)", re.MULTILINE)


@functools.cache
def _source_file(module: str) -> Path | None:
    package, *rest = module.split(".")
    if package not in _OUR_PACKAGES or package not in sys.modules:
        return None
    stem = Path(sys.modules[package].__path__[0], *rest)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


@functools.cache
def _read(path: Path) -> tuple[bytes, set[Path]]:
    """Return a file's source, and the files of ours that it imports."""
    source = path.read_bytes()
    imported = set()
    statements = b"\n".join(_IMPORT.findall(source))
    for node in ast.parse(statements).body:
        if isinstance(node, ast.Import):
            imported |= {_source_file(alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):  # Each name is either a module or one of a module's members.
            module = str(node.module)
            imported |= {_source_file(f"{module}.{alias.name}") or _source_file(module) for alias in node.names}
    return source, {file for file in imported if file is not None}


def _fingerprint(path: Path) -> str:
    files: set[Path] = set()
    unread = {path}
    while unread:
        files |= unread
        unread = {imported for file in unread for imported in _read(file)[1]} - files
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for file in sorted(files):
        digest.update(hashlib.sha256(_read(file)[0]).digest())
    return digest.hexdigest()[:16]


def _roots() -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "uno-env")]
    return [Path(__file__).parent / "__pycache__" / "compiled", platformdirs.user_cache_path("uno-env")]


@functools.cache
def cache_folder(source: str) -> Path | None:
    """The folder for a module's compiled code, or None where none is writable."""
    if not Path(source).is_file():
        return None
    name = _fingerprint(Path(source))
    for root in _roots():
        try:
            (root / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root / name).close()
        except OSError:
            continue
        return root / name
    return None


class CodeFile(NullCache):  # type: ignore[misc]
    """One function's compiled code. It has a checksum, so a file that is damaged or half written is only a miss.

    Numba's own cache would first import all that it needs to compile, SciPy included, which is half of a warm start.
    Code that does not allocate needs none of that to load.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, f"{function.__module__}.{function.__qualname__}"

    def _path(self, codegen: Any) -> Path:
        machine = hashlib.sha256(repr((sys.implementation.cache_tag, codegen.magic_tuple())).encode())
        return self._folder / f"{self._name}.{machine.hexdigest()[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = zlib.decompress(self._path(context.codegen()).read_bytes())
        except (OSError, zlib.error):
            return None
        return rebuilt(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # Such code holds addresses of this process.
            with contextlib.suppress(OSError):
                self._path(result.codegen).write_bytes(zlib.compress(serialize.dumps(result._reduce()), 1))
