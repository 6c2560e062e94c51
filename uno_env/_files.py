"""Reading small text files, and writing files whole or not at all, by one command at a time."""

import contextlib
import errno
import io
import itertools
import json
import os
import shutil
import sys
import tempfile
import time
import tomllib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from uno_env._checks import InputError, brief, plain_name

PathLike = str | os.PathLike[str]
_CHUNK_BYTES = 1 << 16
_RENAME_TRIES = 100
_RENAME_PAUSE_SECONDS = 0.1


def check_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not {brief(path)}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own fails on a name such as "~$draft".


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    """Return the contents of a file or a pipe. It reads in chunks, since one read reserves all that it asks for."""
    data = io.BytesIO()
    try:
        with check_path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            while size <= limit:
                chunk = file.read(_CHUNK_BYTES)
                if not chunk:
                    break
                data.write(chunk)
                size = data.tell()
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    if size > limit:
        raise InputError(f"The {what} {path} is too large: the limit is {limit:,} bytes.")
    return data.getvalue()


def plain_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return a dict with its keys spelt as Python names. Two that mean the same are refused, so neither is lost."""
    result = {}
    for key, value in pairs:
        name = plain_name(key).replace("-", "_")
        if name in result:
            raise InputError(f"{brief(key)} is given twice. Remove one.")
        result[name] = value
    return result


def read_toml(path: PathLike, what: str, limit: int = 64_000) -> dict[str, Any]:
    data = read_bytes(path, what, limit)
    try:
        return plain_keys(tomllib.loads(data.decode("utf-8-sig")).items())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"The {what} {path} is not UTF-8 text, at line {line}. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        advice = 'Write true and false in lower case, and text in straight "quotes".'
        raise InputError(f"The {what} {path} is not valid TOML: {error}. {advice}") from None


def read_json(path: PathLike, what: str, limit: int) -> Any:
    data = read_bytes(path, what, limit)
    try:
        return json.loads(data, object_pairs_hook=plain_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The {what} {path} is cut short or is not valid JSON: {error}") from None


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make an error in the block name the user's path, not the temporary file beside it."""
    try:
        yield
    except OSError as error:
        known = {errno.ENOSPC: "Make room there.", errno.EBUSY: "Close it there, or choose another path."}
        advice = known.get(error.errno or 0, "Choose another path.")
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}. {advice}") from None


def rename(source: Path, target: Path) -> None:
    """Move a file, replacing any target. Windows refuses while another process has either open, so this waits."""
    for _ in range(_RENAME_TRIES):
        try:
            source.replace(target)
            return
        except PermissionError as error:
            reason = error.strerror
            time.sleep(_RENAME_PAUSE_SECONDS)
    raise OSError(errno.EBUSY, f"{reason}, most likely because another program has it open")


def is_stream(path: Path) -> bool:
    """Return whether it is a pipe or a device, which can be written to but must not be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def check_destination(path: PathLike, is_folder: bool = False) -> Path:
    """Find out now, before any work and with nothing created, whether a file or a folder can be written."""
    given = check_path(path)
    with writing(given):
        if given.exists() and given.is_dir() != is_folder:
            if is_folder:
                raise OSError(errno.ENOTDIR, "it is a file")
            raise OSError(errno.EISDIR, "it is a folder")
        if given.is_file():
            given.open("ab").close()
        if not is_stream(given):
            real = Path(os.path.realpath(given))
            folders = [real, *real.parents] if is_folder else list(real.parents)
            nearest = next(folder for folder in folders if folder.exists())
            tempfile.TemporaryFile(dir=nearest).close()
    return given


@contextlib.contextmanager
def replacing(path: PathLike, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write to, which reaches `path` only once the block has succeeded.

    A link is followed, and a pipe or a device is written to. A `private` file is for its owner alone, and any other
    keeps its permissions.
    """
    given = check_destination(path)
    with writing(given):
        if is_stream(given):
            with tempfile.TemporaryDirectory() as folder:
                partial = Path(folder, given.name)
                yield partial
                given.write_bytes(partial.read_bytes())
            return
        target = Path(os.path.realpath(given))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex[:8]}{given.suffix[:8]}")
        try:
            partial.touch(0o600 if private or target.exists() else 0o666)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists() and not private:
                shutil.copymode(target, partial)
            rename(partial, target)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep every other command out of a folder. The lock ends with this process, however that ends."""
    check_destination(folder, is_folder=True).mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another command is writing to {folder}. Wait for it, or name another folder.") from None
    with lock:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # So that the folder holds only its results.
                (folder / ".lock").unlink()


def first_free(pattern: Path, is_folder: bool = False) -> Path:
    """Create the first of some numbered names that is free, so that no other command takes it too."""
    for number in itertools.count(1):
        path = pattern.with_name(pattern.name.format(number))
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                if is_folder:
                    path.mkdir()
                else:
                    path.touch(exist_ok=False)
                break
    return path


def is_numbered(path: Path) -> bool:
    """Return whether a name is a pattern for `first_free`, such as `run-{}`."""
    return path.name.endswith("-{}") and path.name.count("{") == 1


@contextlib.contextmanager
def output_folder(out: PathLike | None) -> Iterator[Path]:
    """Yield a claimed folder: a temporary one for None, and for a name such as `run-{}` the first free number."""
    with contextlib.ExitStack() as stack:
        if out is None:
            out = stack.enter_context(tempfile.TemporaryDirectory())
        folder = check_path(out)
        if is_numbered(folder):
            folder = first_free(folder, is_folder=True)
        with claimed(folder):
            yield folder


def set_aside(folder: Path, names: Iterable[str]) -> None:
    """Move an earlier run's results out of the way."""
    found = [name for name in names if (folder / name).is_file()]
    if not found:
        return
    earlier = first_free(folder / "earlier-{}", is_folder=True)
    for name in found:
        with writing(folder / name):
            rename(folder / name, earlier / name)
    print(f"The results that were in {folder} are now in {earlier}.", file=sys.stderr)


def write_text(path: PathLike, text: str, private: bool = False) -> None:
    with replacing(path, private) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")
