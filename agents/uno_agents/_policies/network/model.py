"""A trained model and its file: a NumPy `.npz` of plain arrays, which runs no code when it is loaded."""

import dataclasses
from typing import Any

import numpy as np

from uno_agents._policies.archives import read_arrays, write_arrays
from uno_agents._policies.network import forward
from uno_agents._policies.network.forward import MAX_WIDTH, joined, layer_shapes
from uno_agents._policies.network.memory import MAX_TALLIED_EVENTS
from uno_agents._policies.network.table_inputs import TABLE_INPUTS
from uno_env import InputError
from uno_env._checks import check_flag, check_integer, check_list
from uno_env._files import PathLike
from uno_env._jit.decorators import Floats

FORMAT = "uno-env-model"
VERSION = 4
MAX_BYTES = 64_000_000
WIDTH_STEP = 8


def check_widths(widths: Any) -> tuple[int, int, int]:
    """Return the widths of the summary, the head and the critic, or refuse them."""
    given = check_list("widths", widths, 3)
    checked = [check_integer("Each of widths", width, WIDTH_STEP, MAX_WIDTH) for width in given]
    if len(checked) != 3:
        raise InputError("widths must be three numbers: the summary's, the head's and the critic's.")
    if any(width % WIDTH_STEP for width in checked):
        raise InputError(f"Each of widths must be a multiple of {WIDTH_STEP}, not {checked}.")
    return checked[0], checked[1], checked[2]


def _inputs_of(arrays: dict[str, Any]) -> int:
    """Return the index in TABLE_INPUTS of the number of inputs that these weights read."""
    _, columns = arrays["summary_1.weight"].shape
    return TABLE_INPUTS.index(columns)


@dataclasses.dataclass(frozen=True)
class Model:
    widths: tuple[int, int, int]
    """Of the summary, the head and the critic."""
    arrays: dict[str, Any]
    """Each layer's `.weight`, of shape (outputs, inputs), and `.bias`."""
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)
    """How it was trained."""
    history: int = 0
    """The rows of events that it remembers."""
    needs_events: bool = False
    """Whether it was never trained to play without them."""
    sample: bool = False
    """Whether its agent draws from the policy, unless it is told otherwise."""

    @property
    def inputs(self) -> int:
        """Which of TABLE_INPUTS it reads."""
        return _inputs_of(self.arrays)

    def flat(self, temperature: float = 0.0) -> Floats:
        """Return the weights as the compiled forward pass reads them."""
        shapes = layer_shapes(*self.widths, self.inputs)
        header = np.zeros(forward.HEADER, np.float32)
        header[[forward.SUMMARY_WIDTH, forward.HEAD_WIDTH, forward.CRITIC_WIDTH]] = self.widths
        header[forward.TEMPERATURE] = temperature
        header[forward.TABLE_WIDTH] = shapes["summary_1"][0]
        header[forward.ACTION_WIDTH] = shapes["head_1"][0]
        header[forward.HISTORY] = self.history
        parts = [header]
        for layer in shapes:
            parts.append(self.arrays[f"{layer}.bias"].ravel())
            parts.append(self.arrays[f"{layer}.weight"].T.ravel())
        return joined(parts)

    def save(self, path: PathLike) -> None:
        about = {
            "widths": self.widths,
            "history": self.history,
            "needs_events": self.needs_events,
            "sample": self.sample,
            "notes": self.notes,
        }
        write_arrays(path, FORMAT, VERSION, about, self.arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        return read_arrays(path, "model", FORMAT, VERSION, MAX_BYTES, cls._from_file_contents)

    @classmethod
    def _from_file_contents(cls, about: dict[str, Any], stored: dict[str, Any]) -> "Model":
        """Return the model that a file holds. Older versions lack `history`, `needs_events` and `sample`."""
        model = cls.checked(about["widths"], stored, about["notes"], about.get("history", 0))
        needs_events = bool(about.get("needs_events", model.history))
        sample = check_flag("sample", about.get("sample", False))
        return dataclasses.replace(model, needs_events=needs_events, sample=sample)

    @classmethod
    def checked(cls, widths: Any, stored: dict[str, Any], notes: dict[str, Any], history: int = 0) -> "Model":
        """Return a model of these arrays, which must have the shapes that the widths give, and be finite."""
        summary, head, critic = widths = check_widths(widths)
        arrays = {}
        for layer, (inputs, outputs) in layer_shapes(summary, head, critic, _inputs_of(stored)).items():
            shapes = {f"{layer}.weight": (outputs, inputs), f"{layer}.bias": (outputs,)}
            for name, shape in shapes.items():
                array = stored[name].astype(np.float32)
                if array.shape != shape or not np.isfinite(array).all():
                    raise ValueError(f"{name} is not {shape} finite numbers")
                arrays[name] = array
        history = check_integer("history", history, 0, MAX_TALLIED_EVENTS)
        return cls(widths, arrays, notes, history)
