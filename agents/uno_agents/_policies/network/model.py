"""A trained model and its file: a NumPy `.npz` of plain arrays, which runs no code when it is loaded."""

import dataclasses
import io
import json
import zipfile
import zlib
from typing import Any

import numpy as np

from uno_agents._policies.network.forward import HEADER, MAX_WIDTH, layer_shapes
from uno_env import InputError
from uno_env._toolkit import Floats, PathLike, brief, check_integer, read_bytes, replacing
from uno_env.encoding import ENV_VERSION

FORMAT = "uno-env-model"
VERSION = 1
MAX_BYTES = 64_000_000
WIDTH_STEP = 8


def check_width(name: str, width: Any) -> int:
    if check_integer(name, width, WIDTH_STEP, MAX_WIDTH) % WIDTH_STEP:
        raise InputError(f"{name} must be a multiple of {WIDTH_STEP}, not {width}.")
    return int(width)


def check_versions(about: Any, kind: str, version: int) -> None:
    """Refuse a stored model or checkpoint that this release cannot use."""
    if not isinstance(about, dict) or about.get("format") != kind:
        raise InputError(f"it is not a {kind} file. Use one that `uno-party train` wrote.")
    if about.get("version") != version:
        raise InputError(
            f"its format version is {brief(about.get('version'))}, and this release reads {version}. Upgrade uno-env."
        )
    if about.get("env_version") != ENV_VERSION:
        raise InputError(
            f"it was trained on env version {brief(about.get('env_version'))}, and this is {ENV_VERSION}. "
            "Train it again, or use the release that made it."
        )


@dataclasses.dataclass(frozen=True)
class Model:
    widths: tuple[int, int, int]
    """Of the summary, the head and the critic."""
    arrays: dict[str, Any]
    """Each layer's `.weight`, of shape (outputs, inputs), and `.bias`."""
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)
    """How it was trained."""

    def flat(self, temperature: float = 0.0) -> Floats:
        """The weights as the compiled forward pass reads them."""
        header = np.zeros(HEADER)
        header[:4] = *self.widths, temperature
        layers = [(self.arrays[f"{name}.bias"], self.arrays[f"{name}.weight"].T) for name in layer_shapes(*self.widths)]
        return np.concatenate([header, *(part.ravel() for layer in layers for part in layer)], dtype=np.float32)

    def save(self, path: PathLike) -> None:
        about = {"format": FORMAT, "version": VERSION, "env_version": ENV_VERSION}
        about |= {"widths": self.widths, "notes": self.notes}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, about=np.array(json.dumps(about)), **self.arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        data = read_bytes(path, "model", MAX_BYTES)
        try:
            stored = {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(member), allow_pickle=False)
                for name, member in unzipped(data, MAX_BYTES).items()
            }
            about = json.loads(str(stored["about"]))
            check_versions(about, FORMAT, VERSION)
            return cls.checked(about["widths"], stored, about["notes"])
        except InputError as error:
            raise InputError(f"Cannot load the model {path}: {error}") from None
        except (
            ValueError,
            TypeError,
            KeyError,
            OSError,
            EOFError,
            RuntimeError,
            MemoryError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(
                f"The model {path} is damaged, or is not a model ({error}). Export or copy it again."
            ) from None

    @classmethod
    def checked(cls, widths: Any, stored: dict[str, Any], notes: dict[str, Any]) -> "Model":
        summary, head, critic = (check_width("a width", width) for width in widths)
        arrays = {}
        for layer, (inputs, outputs) in layer_shapes(summary, head, critic).items():
            for name, shape in ((f"{layer}.weight", (outputs, inputs)), (f"{layer}.bias", (outputs,))):
                arrays[name] = stored[name].astype(np.float32)
                if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
                    raise ValueError(f"{name} is not {shape} finite numbers")
        return cls((summary, head, critic), arrays, notes)


def unzipped(data: bytes, limit: int) -> dict[str, bytes]:
    """Reading a member compares it with its checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise InputError(f"it unpacks to more than {limit:,} bytes, which is the limit.")
        return {name: archive.read(name) for name in archive.namelist()}
