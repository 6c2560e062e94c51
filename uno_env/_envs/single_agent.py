"""The Gymnasium environment: one seat against other agents."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._batch.tables import TableBatch
from uno_env._checks import check_flag
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import Episodes
from uno_env._envs.one_learner import OneLearner
from uno_env._envs.one_table import RENDER_METADATA, OneTable
from uno_env._envs.seeding import seeds_for_reset
from uno_env._envs.spaces import Spaces
from uno_env._game.rules import Rules, check_rules
from uno_env._render.renderer import ASKED
from uno_env._seats.adapter import AgentLike
from uno_env._seats.learners import check_learner_seat
from uno_env._seats.opponents import check_opponents, driver_for


class UnoPartyEnv(OneTable, gymnasium.Env[NDArray[Any], Any]):
    """The Gymnasium environment `UnoParty-v0`. A step runs from the learner's decision to its own next one.

    Args:
        opponents: An agent or its name, or a list of them. One for each other seat sits clockwise from the learner,
            and any other list is a pool to draw from. None plays a random legal card, or else a random legal move.
            With teams, they fill the partners' seats too.
        seat: The learner's seat, or None for a random one in each game.
        skip_forced: Whether a move is made without asking anyone when it is the only legal one.
        render_mode: None, "ansi", "rgb_array" or "human".
        render_seat: What `render` shows: "asked" for the learner's view, "all", or a seat's number.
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

    metadata = RENDER_METADATA

    def __init__(
        self,
        opponents: AgentLike | Sequence[AgentLike] | None = None,
        *,
        seat: int | None = None,
        skip_forced: bool = True,
        render_mode: str | None = None,
        render_seat: int | str = ASKED,
        history: int = 0,
        context: bool | None = None,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        super().__init__(Episodes(check_rules(rules, options), reward, illegal_action), render_mode, render_seat)
        batch = TableBatch.undealt([self.rules], 1, self._episodes.scheme)
        self._spaces = Spaces([self.rules], history, context)
        driver = driver_for(batch, check_opponents(opponents), check_flag("skip_forced", skip_forced))
        show = self._show if self.render_mode == "human" else None
        self._learner = OneLearner(driver, check_learner_seat(seat, self.rules), self._episodes, show)
        self.observation_space = self._spaces.learner_space()
        self.action_space = gymnasium.spaces.Discrete(NUM_ACTIONS)

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._learner.seat

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start a game, and play to the learner's first decision.

        Args:
            seed: From 0 to 2**128 - 1, to start a new run of games. None deals the next game of the run.
            options: `{"game": game}` continues from a copy of an unfinished `Game` with these rules. Rules and the
                environment's own arguments are refused here, and other keys are ignored.

        Returns:
            The observation, and an info with `action_mask`.

        Raises:
            InputError: If the seed or the game cannot be used.
            RuntimeError: If an opponent gives a bad action, or the learner is never asked.
        """
        gymnasium_seed, games_seed = seeds_for_reset(self, seed, self._episodes.seed is None)
        self._episodes.reset(games_seed, options)
        super().reset(seed=gymnasium_seed)
        self._learner.begin(self.np_random, options)
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the opponents' until the learner is asked again.

        Args:
            action: An integer from 0 to 88.

        Returns:
            The observation, the reward, whether the game has ended, whether it was truncated, and an info with
            `action_mask`.

        Raises:
            IllegalMoveError: If the action is refused. Nothing has changed.
            RuntimeError: If no game is running, or an opponent gives a bad action.
        """
        reward = self._learner.play(action)
        observation, info = self._observe()
        game = self.game
        truncated = game.cut_off
        terminated = game._asked == NOBODY and not truncated
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        """The learner's mask: 89 `int8` values, 1 for each legal action."""
        return self.game.observe(self.seat)["action_mask"]

    def _seat_asked(self) -> int:
        return self.seat

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        game = self.game
        seat = self._learner.seat
        seen = self._spaces.inputs.read_seat(game, seat, game._asked == seat)
        return self._spaces.for_learner(seen), {"action_mask": seen["action_mask"]}
