"""Versioned `.npz` files of plain arrays, which run no code when they are loaded."""

import contextlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from uno_env import InputError
from uno_env._files import PathLike, read_bytes, replacing
from uno_env._game.headers import check_header, header_of

Loaded = TypeVar("Loaded")
# What reading a damaged file can raise.
DAMAGE = (ValueError, TypeError, KeyError, OSError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error)


def unzipped(data: bytes, limit: int) -> dict[str, bytes]:
    """Return a zip file's members by name, each checked against its checksum. `limit` bounds their total size."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise InputError(f"it unpacks to more than {limit:,} bytes, which is the limit.")
        return {name: archive.read(name) for name in archive.namelist()}


def format_of(path: Path) -> Any:
    """Return the format that a file says it has, or None."""
    with contextlib.suppress(*DAMAGE), np.load(path) as archive:
        return json.loads(str(archive["about"]))["format"]
    return None


def write_arrays(path: PathLike, kind: str, version: int, about: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write the arrays, and an entry `about` with the format, its version and the given plain data as JSON."""
    about = header_of(kind, version) | about
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, about=np.array(json.dumps(about)), **arrays)


def read_arrays(
    path: PathLike, what: str, kind: str, version: int, limit: int, make: Callable[[Any, dict[str, Any]], Loaded]
) -> Loaded:
    """Read a file of `write_arrays`, and return `make(about, arrays)`.

    `what` names the file in messages, and `limit` bounds its bytes. If `make` raises one of DAMAGE, the file is
    reported as damaged.
    """
    data = read_bytes(path, what, limit)
    try:
        arrays = {}
        for name, member in unzipped(data, limit).items():
            arrays[name.removesuffix(".npy")] = np.lib.format.read_array(io.BytesIO(member), allow_pickle=False)
        about = json.loads(str(arrays["about"]))
        check_header(about, kind, version)
        return make(about, arrays)
    except InputError as error:
        raise InputError(f"Cannot load the {what} {path}: {error}") from None
    except DAMAGE as error:
        raise InputError(
            f"The {what} {path} is damaged, or is not a {what} ({error}). Export or copy it again."
        ) from None
