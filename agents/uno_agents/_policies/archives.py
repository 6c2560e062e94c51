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
from uno_env._toolkit import PathLike, brief, read_bytes, replacing
from uno_env.encoding import ENV_VERSION

Loaded = TypeVar("Loaded")
_DAMAGE = (
    ValueError,
    TypeError,
    KeyError,
    OSError,
    EOFError,
    RuntimeError,
    MemoryError,
    zipfile.BadZipFile,
    zlib.error,
)


def check_versions(about: Any, kind: str, version: int) -> None:
    """Refuse a stored model or checkpoint that this release cannot use."""
    if not isinstance(about, dict) or about.get("format") != kind:
        raise InputError(f"it is not a {kind} file. Use one that `uno-party train` wrote.")
    if about.get("version") not in range(1, version + 1):
        raise InputError(
            f"its format version is {brief(about.get('version'))}, and this release reads up to {version}. "
            "Upgrade uno-env."
        )
    if about.get("env_version") != ENV_VERSION:
        raise InputError(
            f"it was trained on env version {brief(about.get('env_version'))}, and this is {ENV_VERSION}. "
            "Train it again, or use the release that made it."
        )


def unzipped(data: bytes, limit: int) -> dict[str, bytes]:
    """Reading a member compares it with its checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise InputError(f"it unpacks to more than {limit:,} bytes, which is the limit.")
        return {name: archive.read(name) for name in archive.namelist()}


def format_of(path: Path) -> Any:
    """What a file says that it is, or None."""
    with contextlib.suppress(*_DAMAGE), np.load(path) as archive:
        return json.loads(str(archive["about"]))["format"]
    return None


def write_arrays(path: PathLike, kind: str, version: int, about: dict[str, Any], arrays: dict[str, Any]) -> None:
    about = {"format": kind, "version": version, "env_version": ENV_VERSION, **about}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, about=np.array(json.dumps(about)), **arrays)


def read_arrays(
    path: PathLike, what: str, kind: str, version: int, limit: int, make: Callable[[Any, dict[str, Any]], Loaded]
) -> Loaded:
    data = read_bytes(path, what, limit)
    try:
        stored = {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(member), allow_pickle=False)
            for name, member in unzipped(data, limit).items()
        }
        check_versions(about := json.loads(str(stored["about"])), kind, version)
        return make(about, stored)
    except InputError as error:
        raise InputError(f"Cannot load the {what} {path}: {error}") from None
    except _DAMAGE as error:
        raise InputError(
            f"The {what} {path} is damaged, or is not a {what} ({error}). Export or copy it again."
        ) from None
