"""The native Gymnasium vector environment: one learning seat at each of many tables."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from uno_env._batch.learners import Outcome, SeatBatch
from uno_env._batch.tables import as_actions
from uno_env._checks import InputError, check_choice, check_seed
from uno_env._engine.actions import PASS
from uno_env._game.rules import Rules, check_rules
from uno_env.encoding import NUM_ACTIONS, observation_space

Array = NDArray[Any]


def _check_autoreset(mode: Any) -> AutoresetMode:
    modes = [AutoresetMode.SAME_STEP.value, AutoresetMode.NEXT_STEP.value]
    return AutoresetMode(check_choice("autoreset_mode", getattr(mode, "value", mode), modes))


class UnoPartyVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """A finished game is dealt again in the next step, as in Gymnasium's own vector envs, or else in the same one."""

    metadata: dict[str, Any] = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Any = None,
        *,
        seat: int | None = None,
        skip_forced: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError("The native vector env does not render. Pass vectorization_mode='sync' to make_vec.")
        self.rules = check_rules(rules, options)
        self.metadata = self.metadata | {"autoreset_mode": _check_autoreset(autoreset_mode)}
        self._seats = SeatBatch([self.rules], num_envs, opponents, seat, skip_forced, reward, illegal_action)
        self.num_envs = self._seats.batch.size
        self.single_observation_space = observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(NUM_ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._resting = np.zeros(self.num_envs, np.bool_)  # Rows that have just shown a final observation.

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise InputError("Tables reset themselves, so reset_mask is not supported. Leave it out.")
        super().reset(seed=None if seed is None else check_seed(seed))
        self._seats.reset(seed)
        self._resting = np.zeros(self.num_envs, np.bool_)
        return self._observe()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        rows = np.flatnonzero(~self._resting)
        outcome = self._seats.step(as_actions(actions, self.num_envs)[rows], rows)
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._resting = outcome.terminated | outcome.truncated
            observations, info = self._observe()
            observations[outcome.ended] = outcome.final_observations
        else:
            observations, info = self._observe()
            info |= self._endings(outcome)
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info

    def action_masks(self) -> Array:
        return self._observe()[1]["action_mask"]  # type: ignore[no-any-return]

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._seats.observe()
        masks[self._resting] = np.arange(NUM_ACTIONS) == PASS  # Ignored, but a sampler needs something to pick.
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, np.bool_)}

    def _endings(self, outcome: Outcome) -> dict[str, Any]:
        if not len(outcome.ended):
            return {}
        final, ended = np.full(self.num_envs, None, object), outcome.terminated | outcome.truncated
        for row, observation in zip(outcome.ended, outcome.final_observations, strict=True):
            final[row] = observation
        return {"final_obs": final, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}
