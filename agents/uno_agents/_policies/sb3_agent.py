"""A MaskablePPO model from Stable-Baselines3, as a policy and as an agent."""

from typing import Any, NamedTuple

import numpy as np
import torch

from uno_agents._policies.agents import ArrayAgent
from uno_agents._policies.neural import NeuralPolicy, Outputs, named_outputs
from uno_env._jit.decorators import Doubles
from uno_env._seats.inputs import Inputs, Seen

Scaling = dict[str, tuple[Doubles, Doubles, float]]
"""By the name of an input: the mean and the deviation that `VecNormalize` found, and the limit that it clips to."""


class Layers(NamedTuple):
    """Gives the logits of a model that was read from its file."""

    network: torch.nn.Module

    def __call__(self, seen: Seen) -> Any:
        flat_inputs = [torch.tensor(seen[name]).flatten(1).float() for name in sorted(seen)]
        return self.network(torch.cat(flat_inputs, dim=1))


class LiveModel(NamedTuple):
    """Gives the logits of a model that Stable-Baselines3 has opened itself."""

    policy: Any

    def __call__(self, seen: Seen) -> Any:
        self.policy.set_training_mode(False)
        tensors, _ = self.policy.obs_to_tensor(seen if len(seen) > 1 else seen["observation"])
        return self.policy.get_distribution(tensors).distribution.logits


class Sb3Policy(NeuralPolicy):
    def __init__(
        self, logits: Layers | LiveModel, trained_on: Inputs, scaling: Scaling, sample: bool, seed: int
    ) -> None:
        """`trained_on` has the inputs of the environment in which the model was trained."""
        names = [*trained_on.extras, "context"] if trained_on.appends_context else trained_on.extras
        super().__init__(Inputs.of(names, trained_on.history), sample, seed)
        self._logits = logits
        self._trained_on = trained_on
        self._scaling = scaling

    def _outputs(self, seen: Seen) -> Outputs:
        fed = {name: seen[name] for name in ("observation", *self._trained_on.extras)}
        if self._trained_on.appends_context:
            fed["observation"] = np.concatenate([seen["observation"], seen["context"]], axis=1)
        for name, (mean, deviation, limit) in self._scaling.items():
            fed[name] = ((fed[name] - mean) / deviation).clip(-limit, limit).astype(np.float32)
        with torch.no_grad():
            logits = self._logits(fed).cpu().numpy()
        return named_outputs(logits, len(seen["action_mask"]), has_value=False)

    def __repr__(self) -> str:
        return "<Stable-Baselines3 agent>"


class Sb3Agent(ArrayAgent, native=True):
    """What `load` returns for a MaskablePPO model."""
