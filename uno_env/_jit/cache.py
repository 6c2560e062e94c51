"""Where compiled code is kept, such that an edit to a source can never run the old code.

Numba's own cache notices a change to a function's file, but not to the functions and constants that it takes
from other files. So each module gets a folder named after a hash of its source and of every source of ours
that it imports, however indirectly.
"""

import ast
import functools
import hashlib
import os
import sys
import tempfile
from pathlib import Path

import numba

_OUR_PACKAGES = ("uno_env", "uno_agents")


@functools.cache
def _source_file(module: str) -> Path | None:
    package, *rest = module.split(".")
    if package not in _OUR_PACKAGES or package not in sys.modules:
        return None
    stem = Path(sys.modules[package].__path__[0], *rest)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


@functools.cache
def _read(path: Path) -> tuple[bytes, frozenset[Path]]:
    """A file's source, and the files of ours that it imports."""
    source = path.read_bytes()
    modules = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            submodules = [f"{node.module}.{alias.name}" for alias in node.names]
            modules += [name if _source_file(name) else str(node.module) for name in submodules]
    return source, frozenset(filter(None, map(_source_file, set(modules))))


def _fingerprint(path: Path) -> str:
    files, unread = set(), {path}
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
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    beside_sources = Path(__file__).parent / "__pycache__" / "compiled"
    return [root for root in (beside_sources, Path(user_cache, "uno-env")) if root.is_absolute()]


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
