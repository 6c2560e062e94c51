"""A trained model and its file: a NumPy `.npz` of plain arrays, which runs no code when it is loaded."""

import dataclasses
from typing import Any

import numpy as np

from uno_agents._policies.archives import read_arrays, write_arrays
from uno_agents._policies.network.forward import HEADER, MAX_WIDTH, layer_shapes
from uno_env import InputError
from uno_env._toolkit import Floats, PathLike, check_integer

FORMAT = "uno-env-model"
VERSION = 1
MAX_BYTES = 64_000_000
WIDTH_STEP = 8


def check_width(name: str, width: Any) -> int:
    if check_integer(name, width, WIDTH_STEP, MAX_WIDTH) % WIDTH_STEP:
        raise InputError(f"{name} must be a multiple of {WIDTH_STEP}, not {width}.")
    return int(width)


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
        write_arrays(path, FORMAT, VERSION, {"widths": self.widths, "notes": self.notes}, self.arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        def made(about: dict[str, Any], stored: dict[str, Any]) -> Model:
            return cls.checked(about["widths"], stored, about["notes"])

        return read_arrays(path, "model", FORMAT, VERSION, MAX_BYTES, made)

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
