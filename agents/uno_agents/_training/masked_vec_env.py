"""What Stable-Baselines3 and MaskablePPO ask of a `VecEnv` that is one object and not many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices


class MaskedVecEnv(VecEnv):
    render_mode = None
    _masks: NDArray[np.int8]

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def action_masks(self) -> NDArray[np.int8]:
        return self._masks

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        rows = getattr(self, method_name)(*arguments, **keywords)
        return rows if indices is None else rows[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[None]:
        return [None] * self.num_envs

    def close(self) -> None:
        """The tables are plain arrays, with nothing to release."""
