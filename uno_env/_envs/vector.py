"""The native Gymnasium vector environment: one learning seat at each of many tables."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from uno_env._batch.tables import TableBatch, as_actions
from uno_env._checks import InputError, check_choice, check_flag, check_integer
from uno_env._encoding.rewards import check_lenient, check_reward
from uno_env._engine.actions import NUM_ACTIONS, PASS
from uno_env._envs.episodes import check_reset_options
from uno_env._envs.seeding import seeds_by_table, seeds_for_reset
from uno_env._envs.spaces import Spaces
from uno_env._game.rules import Rules, check_rules
from uno_env._seats.adapter import AgentLike
from uno_env._seats.inputs import Seen, take_rows
from uno_env._seats.learners import Learners, Outcome, check_learner_seat
from uno_env._seats.opponents import check_opponents, driver_for

Array = NDArray[Any]


def _check_autoreset(mode: Any) -> AutoresetMode:
    modes = [AutoresetMode.SAME_STEP.value, AutoresetMode.NEXT_STEP.value]
    return AutoresetMode(check_choice("autoreset_mode", getattr(mode, "value", mode), modes))


class UnoPartyVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """What `gymnasium.make_vec("UnoParty-v0")` makes: one learning seat in each of many games.

    Args:
        num_envs: The number of games.
        opponents: An agent or its name, or a list of them. One for each other seat sits clockwise from the learner,
            and any other list is a pool to draw from. None plays a random legal card, or else a random legal move.
            With teams, they fill the partners' seats too.
        seat: The learner's seat, or None for a random one in each game.
        skip_forced: Whether a move is made without asking anyone when it is the only legal one.
        autoreset_mode: "NextStep" deals a finished game again in the next step, and "SameStep" in the same one.
        max_episode_steps: Truncate a game after this many of the learner's steps, as Gymnasium's `TimeLimit` does.
        render_mode: Must be None.
        history: Above 0, an observation is a dict of `observation` and that many rows of `Game.events` as `events`.
        context: True adds `context` to an observation, as `Game.context` gives it, and False leaves it out. None
            appends it to the observation's own array, under rules that need it.
        rules: A `Rules` object, or None for the defaults. Options beside it override it.
        reward: "win", "points" or "dense".
        illegal_action: "raise", or "lose" to end the game against whoever gives one.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """

    metadata: dict[str, Any] = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        opponents: AgentLike | Sequence[AgentLike] | None = None,
        *,
        seat: int | None = None,
        skip_forced: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: None = None,
        history: int = 0,
        context: bool | None = None,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError("The native vector env does not render. Pass vectorization_mode='sync' to make_vec.")
        self.rules = check_rules(rules, options)
        self.metadata = self.metadata | {"autoreset_mode": _check_autoreset(autoreset_mode)}
        batch = TableBatch.undealt([self.rules], num_envs, check_reward(reward))
        self._spaces = Spaces([self.rules], history, context, batch.size)
        driver = driver_for(batch, check_opponents(opponents), check_flag("skip_forced", skip_forced))
        seat = check_learner_seat(seat, self.rules)
        self._learners = Learners(driver, seat, check_lenient(illegal_action), self._spaces.inputs)
        if max_episode_steps not in (None, -1):  # To `gymnasium.make`, -1 is no limit.
            self._learners.max_steps = check_integer("max_episode_steps", max_episode_steps, 1, 2**62)
        self.num_envs = batch.size
        self.single_observation_space = self._spaces.learner_space()
        self.single_action_space = gymnasium.spaces.Discrete(NUM_ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._resting = np.zeros(self.num_envs, np.bool_)  # Rows that have just shown a final observation.

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Deal every game, and play to each learner's first decision.

        Args:
            seed: From 0 to 2**128 - 1, to start a new run of games. None deals the next games of the run. A list has
                one such for each game.
            options: Unknown keys are ignored. Rules, arguments, `game` and `reset_mask` raise `InputError`.

        Returns:
            An observation for each game, and an info with `action_mask`.
        """
        options = dict(check_reset_options(options, self.rules))
        for name in ("game", "reset_mask"):
            if name in options:
                raise InputError(
                    f"The native vector env does not take {name}. Pass vectorization_mode='sync' to make_vec."
                )
        shared_seed: Any = seed
        table_seeds: list[int | None] = []
        if isinstance(seed, list | tuple) or getattr(seed, "ndim", 0) == 1:
            shared_seed, table_seeds = seeds_by_table(seed, self.num_envs)
        gymnasium_seed, games_seed = seeds_for_reset(self, shared_seed, not self._learners.is_seeded)
        super().reset(seed=gymnasium_seed)
        self._learners.reset(games_seed, table_seeds)
        self._resting = np.zeros(self.num_envs, np.bool_)
        seen = self._observe()
        return self._spaces.for_learner(seen), self._info(seen)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Play each learner's action, and then the opponents' until each learner is asked again.

        Args:
            actions: Integers of shape `(num_envs,)`.

        Returns:
            Observations, rewards, terminations and truncations, one row per game, and an info with `action_mask`.

        Raises:
            InputError: If any action is refused. No game has moved.
            RuntimeError: Before the first `reset`, or if an opponent gives a bad action.
        """
        rows = np.flatnonzero(~self._resting)
        outcome = self._learners.step(as_actions(actions, self.num_envs)[rows], rows)
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._resting = outcome.terminated | outcome.truncated
            seen = self._observe()
            for name in seen.keys() - {"action_mask"}:
                seen[name][outcome.ended] = outcome.final[name]
            info = self._info(seen)
        else:
            seen = self._observe()
            info = self._info(seen) | self._final_info(outcome)
        return self._spaces.for_learner(seen), outcome.rewards, outcome.terminated, outcome.truncated, info

    def action_masks(self) -> Array:
        """The learners' masks: `int8` of shape `(num_envs, 89)`, 1 for each legal action."""
        return self._observe()["action_mask"]

    def _observe(self) -> Seen:
        seen = self._learners.observe()
        only_pass = np.arange(NUM_ACTIONS) == PASS
        seen["action_mask"][self._resting] = only_pass  # The action is ignored, but a sampler needs something to pick.
        return seen

    def _info(self, seen: Seen) -> dict[str, Any]:
        return {"action_mask": seen["action_mask"], "_action_mask": np.ones(self.num_envs, np.bool_)}

    def _final_info(self, outcome: Outcome) -> dict[str, Any]:
        """The last observation and info of each game that has ended, as Gymnasium's `SameStep` mode has them."""
        if len(outcome.ended) == 0:
            return {}
        has_ended = outcome.terminated | outcome.truncated
        observations = np.full(self.num_envs, None, object)
        for index, row in enumerate(outcome.ended):
            observations[row] = self._spaces.for_learner(take_rows(outcome.final, index))
        masks = np.zeros((self.num_envs, NUM_ACTIONS), np.int8)
        masks[outcome.ended] = outcome.final["action_mask"]
        info = {"action_mask": masks, "_action_mask": has_ended.copy()}
        return {"final_obs": observations, "_final_obs": has_ended, "final_info": info, "_final_info": has_ended.copy()}
