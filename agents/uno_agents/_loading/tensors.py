"""Reading a file of torch's, such that it can run no code."""

import io
import zipfile
from typing import Any

import torch

from uno_agents._policies.archives import unzipped
from uno_env import InputError
from uno_env._files import PathLike, read_bytes

MAX_BYTES = 2_000_000_000
_SAFE_TORCH = "2.10"


def tensors_in(data: bytes) -> Any:
    """Return the tensors and plain data in the bytes of a torch file.

    torch reads no checksum and trusts every header, so it is given a new archive of members that match theirs.
    """
    if torch.__version__ < _SAFE_TORCH:
        raise InputError(f"Before torch {_SAFE_TORCH}, such a file could run code when loaded. Upgrade torch.")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as verified:
        for name, member in unzipped(data, MAX_BYTES).items():
            verified.writestr(name, member)
    archive.seek(0)
    return torch.load(archive, map_location="cpu", weights_only=True)


def read_tensors(path: PathLike, what: str) -> Any:
    return tensors_in(read_bytes(path, what, MAX_BYTES))
