"""A MaskablePPO model from Stable-Baselines3, as an agent."""

from typing import Any, NamedTuple

import numpy as np
import torch

from uno_agents._policies.neural import Arrays, PolicyAgent
from uno_env._jit.decorators import Doubles

Shapes = dict[str, tuple[int, ...]]
Scaling = dict[str, tuple[Doubles, Doubles, float]]
"""By the name of an input: the mean and the deviation that `VecNormalize` found, and the limit that it clips to."""


class Layers(NamedTuple):
    """The policy of a file."""

    network: torch.nn.Module

    def __call__(self, seen: dict[str, Any]) -> Any:
        return self.network(torch.cat([torch.tensor(seen[name]).flatten(1).float() for name in sorted(seen)], dim=1))


class LivePolicy(NamedTuple):
    """That of a model that Stable-Baselines3 has opened itself."""

    policy: Any

    def __call__(self, seen: dict[str, Any]) -> Any:
        self.policy.set_training_mode(False)
        tensors = self.policy.obs_to_tensor(seen if len(seen) > 1 else seen["observation"])[0]
        return self.policy.get_distribution(tensors).distribution.logits


class StockAgent(PolicyAgent):
    _has_values = False

    def __init__(self, logits: Layers | LivePolicy, shapes: Shapes, scaling: Scaling, sample: bool, seed: int) -> None:
        super().__init__(shapes.get("events", [0])[0], sample, seed)
        self._logits, self._names, self._scaling = logits, [*shapes], scaling

    def _outputs(self, seen: Arrays) -> list[Any]:
        seen = {name: seen[name] for name in self._names}
        for name, (mean, deviation, limit) in self._scaling.items():
            seen[name] = ((seen[name] - mean) / deviation).clip(-limit, limit).astype(np.float32)
        with torch.no_grad():
            return [self._logits(seen).cpu().numpy()]
