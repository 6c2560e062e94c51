"""The game as a native Stable-Baselines3 `VecEnv`. It needs the `train` extra. See docs/libraries.md."""

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._checks import check_seed, needs_extra
from uno_env._envs.vector import UnoPartyVectorEnv
from uno_env._seats.adapter import AgentLike
from uno_env.encoding import NUM_ACTIONS

try:
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

    from uno_agents._training.masked_vec_env import MaskedVecEnv
except ImportError as error:
    raise ImportError(f"uno_agents.sb3 {needs_extra('train')}") from error

__all__ = ["make_vec_env"]


class _Tables(MaskedVecEnv):
    def __init__(self, env: UnoPartyVectorEnv) -> None:
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self._env, self.rules = env, env.rules
        self._masks = np.zeros((env.num_envs, NUM_ACTIONS), np.int8)

    def reset(self) -> Any:
        observations, info = self._env.reset(seed=self._seeds[0], options=dict(collections.ChainMap(*self._options)))
        self._masks = info["action_mask"]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._env.step(self._actions)
        self._masks, ended = info["action_mask"], terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": cut_off} for cut_off in truncated.tolist()]
        for row in np.flatnonzero(ended):
            infos[row]["terminal_observation"] = info["final_obs"][row]
        return observations, rewards.astype(np.float32), ended, infos


def make_vec_env(
    num_envs: int, seed: int | None = 0, opponents: AgentLike | Sequence[AgentLike] = "heuristic", **options: Any
) -> VecEnv:
    """Make a `VecEnv` with one learning seat in each game, all stepped in compiled code, with masks for MaskablePPO.

    Args:
        num_envs: The number of games.
        seed: Decides the games of the first `reset` and after, or None for new ones. A model's own `seed` replaces it.
        opponents: An agent or its name, or a list of them, as in the Gymnasium environments.
        **options: The other arguments of the Gymnasium vector environment, such as `reward` and `history`, and the
            options of `Rules`.

    Returns:
        The environment inside a `VecMonitor`, so that episodes are logged.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """
    env = _Tables(UnoPartyVectorEnv(num_envs, opponents, autoreset_mode="SameStep", **options))
    env.seed(check_seed(seed))
    return VecMonitor(env)
