"""A run's progress, and its checkpoint file. It is read with `weights_only`, so it can run no code."""

import dataclasses
from pathlib import Path
from typing import Any

import torch

from uno_agents._policies.network.model import Model, check_versions
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._toolkit import replacing
from uno_env.encoding import ENV_VERSION

FORMAT = "uno-env-checkpoint"
VERSION = 1


@dataclasses.dataclass
class Progress:
    settings: Settings
    steps: int = 0
    seconds: float = 0.0
    model: Model | None = None
    optimizer: dict[str, Any] | None = None
    past: list[Model] = dataclasses.field(default_factory=list)
    curve: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    """For each update, its `steps` and the `results` of `LeagueVecEnv.take_results`."""
    privileged_weights: torch.Tensor | None = None
    """The critic's, for the hidden cards."""

    def save(self, path: Path) -> None:
        assert self.model is not None
        stored = {"format": FORMAT, "version": VERSION, "env_version": ENV_VERSION, **vars(self)}
        stored |= {
            "settings": self.settings.data(),
            "model": _tensors(self.model),
            "past": list(map(_tensors, self.past)),
        }
        stored["secret_weights"] = stored.pop("privileged_weights")
        with replacing(path) as partial:
            torch.save(stored, partial)

    @classmethod
    def load(cls, path: Path) -> "Progress":
        if not path.is_file():
            raise InputError(f"There is no checkpoint at {path}. Check --out, or leave out --resume.")
        try:
            stored = torch.load(path, map_location="cpu", weights_only=True)
            check_versions(stored, FORMAT, VERSION)
            settings = Settings.from_data(stored["settings"])
            model, *past = (_model(settings, tensors) for tensors in (stored["model"], *stored["past"]))
            learned = model, stored["optimizer"], past, stored["curve"], stored.get("secret_weights")
            return cls(settings, stored["steps"], stored["seconds"], *learned)
        except InputError as error:
            raise InputError(f"Cannot resume from {path}: {error}") from None
        except Exception as error:  # torch has no one error for a damaged file.
            raise InputError(
                f"The checkpoint {path} is damaged ({type(error).__name__}). Start a new run with start_from set to "
                "the model beside it."
            ) from None


def _tensors(model: Model) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(values) for name, values in model.arrays.items()}


def _model(settings: Settings, tensors: dict[str, torch.Tensor]) -> Model:
    return Model(settings.widths, {name: values.numpy() for name, values in tensors.items()})
