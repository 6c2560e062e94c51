"""A trained model and its file: a NumPy `.npz` of plain arrays, which runs no code when it is loaded."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._policies.archives import read_arrays, write_arrays
from uno_agents._policies.network import forward
from uno_agents._policies.network.forward import EXPERTS, MAX_WIDTH, joined, layer_shapes
from uno_agents._policies.network.memory import MAX_TALLIED_EVENTS
from uno_agents._policies.network.table_inputs import ALL_INPUTS, TABLE_INPUTS
from uno_env import InputError, Rules
from uno_env._checks import check_flag, check_integer, check_known, check_list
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
    experts: dict[str, "Model"] = dataclasses.field(default_factory=dict)
    """By a key of EXPERTS, the network that plays those tables in place of this one."""

    @property
    def inputs(self) -> int:
        """Which of TABLE_INPUTS it reads."""
        return _inputs_of(self.arrays)

    def with_experts(self, experts: dict[str, "Model"]) -> "Model":
        """Return this model with these experts in place of any that it has. They must be of its own shape."""
        check_known("expert", experts, list(EXPERTS))
        if experts and self.inputs != ALL_INPUTS:
            raise InputError("A model with experts must read the context. Train it with a history, or with teams.")
        chosen = {}
        for name, given in experts.items():
            if (given.widths, given.history, given.inputs) != (self.widths, self.history, self.inputs):
                raise InputError(f"The expert for {name} must have the widths, history and inputs of the model itself.")
            chosen[name] = given.experts.get(name, given).without_experts()
        needs_events = any(model.needs_events for model in (self, *chosen.values()))
        return dataclasses.replace(self, experts=chosen, needs_events=needs_events)

    def without_experts(self) -> "Model":
        return dataclasses.replace(self, experts={})

    def network_for(self, setups: Sequence[Rules]) -> "Model":
        """Return the expert that plays all of these setups, if there is one, or else the general network."""
        if "duels" in self.experts and all(rules.num_players == 2 for rules in setups):
            return self.experts["duels"]
        if "teams" in self.experts and all(rules.teams for rules in setups):
            return self.experts["teams"]
        return self.without_experts()

    def flat_layers(self) -> Floats:
        """Return its own network's layers as the compiled forward pass reads them."""
        parts = []
        for layer in layer_shapes(*self.widths, self.inputs):
            parts.append(self.arrays[f"{layer}.bias"].ravel())
            parts.append(self.arrays[f"{layer}.weight"].T.ravel())
        return np.concatenate(parts)

    def flat(self, temperature: float = 0.0) -> Floats:
        """Return the weights as the compiled forward pass reads them."""
        shapes = layer_shapes(*self.widths, self.inputs)
        header = np.zeros(forward.HEADER, np.float32)
        header[[forward.SUMMARY_WIDTH, forward.HEAD_WIDTH, forward.CRITIC_WIDTH]] = self.widths
        header[forward.TEMPERATURE] = temperature
        header[forward.TABLE_WIDTH] = shapes["summary_1"][0]
        header[forward.ACTION_WIDTH] = shapes["head_1"][0]
        header[forward.HISTORY] = self.history
        layers = self.flat_layers()
        parts = [header, layers]
        if self.experts:
            padding = np.zeros(-len(layers) % forward.HEADER, np.float32)  # So that each starts on a cache line.
            header[forward.EXPERT_STRIDE] = len(padding) + len(layers)
            for name in EXPERTS:
                parts += [padding, self.experts.get(name, self).flat_layers()]
        return joined(parts)

    def save(self, path: PathLike) -> None:
        about = {
            "widths": self.widths,
            "history": self.history,
            "needs_events": self.needs_events,
            "sample": self.sample,
            "notes": self.notes,
            "experts": {name: {"notes": expert.notes} for name, expert in self.experts.items()},
        }
        arrays = dict(self.arrays)
        for name, expert in self.experts.items():
            arrays |= {f"{name}.{layer}": array for layer, array in expert.arrays.items()}
        write_arrays(path, FORMAT, VERSION, about, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        return read_arrays(path, "model", FORMAT, VERSION, MAX_BYTES, cls._from_file_contents)

    @classmethod
    def _from_file_contents(cls, about: dict[str, Any], stored: dict[str, Any]) -> "Model":
        """Return the model that a file holds. Older versions lack all entries but `widths` and `notes`."""
        model = cls.checked(about["widths"], stored, about["notes"], about.get("history", 0))
        needs_events = bool(about.get("needs_events", model.history))
        sample = check_flag("sample", about.get("sample", False))
        experts = {}
        for name, expert in dict(about.get("experts", {})).items():
            arrays = {layer: stored[f"{name}.{layer}"] for layer in model.arrays}
            experts[name] = cls.checked(model.widths, arrays, expert["notes"], model.history)
            experts[name] = dataclasses.replace(experts[name], needs_events=needs_events)
        return dataclasses.replace(model, needs_events=needs_events, sample=sample).with_experts(experts)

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
