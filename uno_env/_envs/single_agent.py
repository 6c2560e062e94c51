"""The Gymnasium environment: one seat against other agents."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._seats.adapter import AgentLike
from uno_env._batch.kernels import LOGGED, MOVES
from uno_env._seats.learners import BROKEN, MAX_DEALS, NEVER_ASKED, check_learner_seat
from uno_env._seats.opponents import check_opponents, draw_lineups, driver_for, move_opponents
from uno_env._batch.tables import TableBatch
from uno_env._checks import check_flag
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED, Episodes
from uno_env._envs.one_table import RENDER_METADATA, OneTable
from uno_env._envs.seeding import seeds_for_reset
from uno_env._game.rules import Rules, check_rules
from uno_env._game.spaces import Inputs
from uno_env._render.renderer import ASKED


class UnoPartyEnv(OneTable, gymnasium.Env[NDArray[Any], Any]):
    """The Gymnasium environment `UnoParty-v0`. A step runs from the learner's decision to its own next one.

    Args:
        opponents: An agent or its name, or a list of them. One for each other seat sits clockwise from the learner,
            and any other list is a pool to draw from. None plays a random legal card, or else a random legal move.
            With teams, they fill the partners' seats too.
        seat: The learner's seat, or None for a random one in each game.
        skip_forced: Whether questions with one legal answer are answered without asking anyone.
        render_mode: None, "ansi", "rgb_array" or "human".
        render_seat: What `render` shows: "asked" for the learner's view, "all", or a seat's number.
        history: Above 0, an observation is a dict of `observation` and that many rows of `Game.events` as `events`.
        context: Whether an observation is a dict that also has `context`, as `Game.context` gives it.
        rules: A `Rules` object, or None for the defaults. Options given beside it win.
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
        context: bool = False,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        super().__init__(Episodes(check_rules(rules, options), reward, illegal_action), render_mode, render_seat)
        batch = TableBatch.undealt([self.rules], 1, self._episodes.scheme)
        self._inputs, self._broken = Inputs([self.rules], history, context), False
        self._driver = driver_for(batch, check_opponents(opponents), check_flag("skip_forced", skip_forced))
        self._fixed_seat = check_learner_seat(seat, self.rules)
        self.observation_space = self._inputs.learner_space()
        self.action_space = gymnasium.spaces.Discrete(NUM_ACTIONS)
        self._seat = self._fixed_seat or 0
        self._rng = np.random.default_rng(0)  # The opponents', drawn anew for each game.
        self._followed = 0, 0, 0  # The batch's moves and answers that the game has made too, and the game's own moves.

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._seat

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start a game, and play to the learner's first decision.

        Args:
            seed: From 0 to 2**128 - 1, to start a new run of games. None deals the next game of the run.
            options: `{"game": game}` goes on from a copy of an unfinished `Game` with these rules. Rules and the
                environment's own arguments are refused here, and other keys are ignored.

        Returns:
            The observation, 500 `uint8` values, and an info with `action_mask`.

        Raises:
            InputError: If the seed or the game cannot be used.
            RuntimeError: If an opponent gives a bad action, or the learner is never asked.
        """
        theirs, ours = seeds_for_reset(self, seed, self._episodes.seed is None)
        self._episodes.reset(ours, options)
        super().reset(seed=theirs)
        for _ in range(MAX_DEALS):
            self._take_seats()
            self._play_to_learner()
            if self.game._asked != NOBODY:
                return self._observe()
            self._episodes.reset(None, options)
        raise RuntimeError(NEVER_ASKED)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the opponents' until the learner is asked again.

        Args:
            action: An integer from 0 to 88.

        Returns:
            The observation, the reward, whether the game has ended, whether it was cut off, and an info with
            `action_mask`.

        Raises:
            IllegalMoveError: If the action is refused. Nothing has changed.
            RuntimeError: If no game is running, or an opponent gives a bad action.
        """
        game = self.game
        if self._broken or game._asked != self._seat:
            raise RuntimeError(BROKEN if self._broken else FINISHED)
        self._play_to_learner(self._episodes.check(self._seat, action))
        reward, self._driver.rewards[:] = float(self._driver.rewards[0, self._seat]), 0
        observation, info = self._observe()
        return observation, reward, game._asked == NOBODY and not game.cut_off, game.cut_off, info

    def action_masks(self) -> NDArray[np.int8]:
        """The learner's mask: 89 `int8` values, 1 for each legal action."""
        return self.game.observe(self._seat)["action_mask"]

    def _seat_asked(self) -> int:
        return self._seat

    def _take_seats(self) -> None:
        players = np.array([self.rules.num_players])
        self._seat = int(self.np_random.integers(players)[0]) if self._fixed_seat is None else self._fixed_seat
        lineup = draw_lineups(self.np_random, len(self._driver.players), np.array([self._seat]), players)
        self._driver.new_games(self._driver.batch.rows, lineup)
        self._rng = np.random.default_rng(self.np_random.integers(2**63))
        self._driver.batch.potential[:] = 0
        self._adopt()

    def _adopt(self) -> None:
        self._driver.batch.adopt(self.game)
        self._followed = 0, int(self._driver.batch.pending[0, LOGGED]), len(self.game._actions)

    def _play_to_learner(self, action: int | None = None) -> None:
        """The moves are made on a copy of the table, and the game then follows them."""
        driver, batch, game = self._driver, self._driver.batch, self.game
        if len(game._actions) != self._followed[2]:  # The caller has moved it.
            self._adopt()
        if action is not None:
            if batch.first_refused(batch.rows, actions := np.array([action])) >= 0:
                self._episodes.offend(self._seat, action)
            batch.play(batch.rows, actions, False, driver.rewards)
        self._broken = True
        # At every step, because the copies in one process share their opponents and those in several do not.
        driver.reseed(self._rng)
        move_opponents(driver, batch.rows)
        (moves, _, logged), (followed, first, made) = batch.pending[0, MOVES : LOGGED + 1].tolist(), self._followed
        ahead = game.copy() if self.render_mode == "human" else game
        ahead._follow(batch.answers, 0, moves - followed, first, logged)
        for move in ahead._actions[len(game._actions) :]:
            self._show()
            game._act(move)
        self._show()
        self._followed, self._broken = (moves, logged, made + moves - followed), False

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        seen = self.game._observe(self._seat, self.game._asked == self._seat)
        info = {"action_mask": seen.pop("action_mask")}
        if not self._inputs.is_dict:
            return seen["observation"], info
        return seen | self._inputs.extras(self.game, self._seat), info
