"""The state of a run, and its checkpoint file. The file is read with `weights_only`, so it can run no code."""

import dataclasses
from pathlib import Path
from typing import Any

from uno_agents._loading.tensors import MAX_BYTES, tensors_in
from uno_agents._policies.torch_modules import Tensors, save_tensors
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._files import read_bytes
from uno_env._game.headers import check_header, header_of

FORMAT = "uno-env-checkpoint"
VERSION = 4


@dataclasses.dataclass
class TrainState:
    """All that a run needs in order to go on.

    Attributes:
        settings: The run's settings.
        steps: The learner's decisions so far.
        seconds: The time spent training, without compiling.
        learner: The weights of the `Learner`. This and the next two are None before the first checkpoint.
        averaged: The moving average of the network's weights, if the run keeps one.
        optimizer: The optimiser's state.
        past: Snapshots of the network's weights, newest first.
        responses: The weights of the best responses that were trained at those times, newest first.
        curve: For each update, its `steps`, and as `results` the games and the sum of their lifts by opponent.
        fingerprints: What the network, the loss and the opponents were like, so that others are not taken for them.
        sample: Whether the run's model draws from its policy. None is false for `features`, and otherwise true.
    """

    settings: Settings
    steps: int = 0
    seconds: float = 0.0
    learner: Tensors | None = None
    averaged: Tensors | None = None
    optimizer: dict[str, Any] | None = None
    past: list[Tensors] = dataclasses.field(default_factory=list)
    responses: list[Tensors] = dataclasses.field(default_factory=list)
    curve: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    fingerprints: dict[str, Any] = dataclasses.field(default_factory=dict)
    sample: bool | None = None

    def save(self, path: Path) -> None:
        save_tensors(header_of(FORMAT, VERSION) | vars(self) | {"settings": self.settings.data()}, path)

    @classmethod
    def load(cls, path: Path) -> "TrainState":
        data = read_bytes(path, "checkpoint", MAX_BYTES)
        try:
            stored = tensors_in(data)
            check_header(stored, FORMAT, VERSION)
            if stored["version"] < 3:
                stored = _with_named_layers(stored)
            if stored["version"] < 4:
                stored |= {"fingerprints": {}, "sample": None}
            stored["settings"] = Settings.from_stored(stored["settings"])
            return cls(**{field.name: stored[field.name] for field in dataclasses.fields(cls)})
        except InputError as error:
            raise InputError(f"Cannot resume from {path}: {error}") from None
        except Exception as error:  # torch has no one error for a damaged file.
            raise InputError(
                f"The checkpoint {path} is damaged ({type(error).__name__}). Start a new run with start_from set to "
                "the model beside it."
            ) from None


def _with_named_layers(stored: dict[str, Any]) -> dict[str, Any]:
    """Migrate versions 1 and 2, which held only the layers of `Features`, and perhaps a belief head."""
    learner = _prefixed("network.layers.", stored["model"])
    if stored.get("secret_weights") is not None:
        learner["privileged_weights"] = stored["secret_weights"]
    if stored.get("belief_weights") is not None:
        optimizer = stored["optimizer"]
        belief_head = optimizer["param_groups"][0]["params"].pop(1)
        optimizer["state"].pop(belief_head, None)
    past = [_prefixed("layers.", weights) for weights in stored.get("past", ())]
    responses = [_prefixed("layers.", weights) for weights in stored.get("responses", ())]
    return stored | {"learner": learner, "averaged": None, "past": past, "responses": responses}


def _prefixed(prefix: str, weights: Tensors) -> Tensors:
    return {prefix + name: tensor for name, tensor in weights.items()}
