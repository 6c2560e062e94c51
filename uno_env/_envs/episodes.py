"""What the one-table environments share: a seeded run of games, their rewards, and illegal actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from uno_env._checks import NOT_RESET, IllegalMoveError, InputError, brief, check_seed
from uno_env._encoding.rewards import WIN, check_lenient, check_reward
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.rng import game_seed
from uno_env._engine.table import NOBODY
from uno_env._game import kernels
from uno_env._game.game import Game
from uno_env._game.notation import check_action
from uno_env._game.rules import Rules
from uno_env._jit.intrinsics import signed, unsigned

FINISHED = "The game is over. Call reset() to start another."
# The environments' arguments, which a reset cannot change.
_FIXED = {
    "autoreset_mode",
    "context",
    "flat",
    "history",
    "illegal_action",
    "mask_in_info",
    "max_episode_steps",
    "num_envs",
    "opponents",
    "render_mode",
    "render_seat",
    "reward",
    "seat",
    "skip_forced",
    "waiting_pass",
}


def check_reset_options(options: Any, rules: Rules) -> Mapping[str, Any]:
    """Return a reset's options, unless one is a setting that the user would wrongly expect to take effect.

    Unknown keys must pass, as PettingZoo's tests give some.
    """
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict, such as {{'game': game}}, not {brief(options)}.")
    if "seed" in options:
        raise InputError("The seed is not one of the options. Call reset(seed=...).")
    in_force = rules.options() | {"rules": rules}
    for name, value in options.items():
        if name in _FIXED or (name in in_force and value != in_force[name]):
            raise InputError(f"reset cannot change {name}. Make a new environment with {name}=... instead.")
    return options


class Episodes:
    """The games of one table. They are those of the first table of a `BatchEnv` with the same seed."""

    def __init__(self, rules: Rules, reward: str, illegal_action: str) -> None:
        self.rules = rules
        self.scheme = check_reward(reward)
        self.lenient = check_lenient(illegal_action)
        self._game: Game | None = None
        self.seed: int | None = None
        self._games_dealt = 0
        self._rounds_won = 0
        self._potential = np.zeros(rules.num_players)

    @property
    def game(self) -> Game:
        if self._game is None:
            raise RuntimeError(NOT_RESET)
        return self._game

    def reset(self, seed: int | None, options: Any = None) -> Game:
        """Deal the next game, or go on from a copy of `options["game"]`."""
        given = check_reset_options(options, self.rules).get("game")
        if given is not None:
            self._check_game(given)
        if seed is not None or self.seed is None:
            self.seed = check_seed(seed)
            self._games_dealt = 0
        if given is None:
            deal_seed = game_seed(signed(self.seed), 0, self._games_dealt)
            self._game = Game(self.rules, unsigned(deal_seed))
            self._games_dealt += 1
        else:
            self._game = given.copy()
        self._rounds_won = int(self._game._table.rounds_won)
        self._potential[:] = 0
        return self._game

    def _check_game(self, given: Any) -> None:
        if not (isinstance(given, Game) and given.rules == self.rules):
            raise InputError(f"options['game'] must be a Game with this environment's rules, not {brief(given)}.")
        if given.seat is None:
            raise InputError("options['game'] is over. Give a game that still has a question to answer.")

    def check(self, seat: int, action: Any) -> int:
        """Return an action of the action space as an `int`. Anything else is refused, even in the lenient mode."""
        if type(action) is int and 0 <= action < NUM_ACTIONS:
            return action
        try:
            return check_action(action)
        except IllegalMoveError as error:
            raise self.game._refusal(seat, error) from None

    def offend(self, seat: int, action: int) -> None:
        """Refuse an illegal action or, in the lenient mode, end the game against its seat."""
        if not self.lenient:
            raise self.game._refusal(seat, action)
        self.game._forfeit(seat)

    def play(self, action: Any) -> list[float] | None:
        """Play for the seat asked. Returns each seat's reward, or None if the move cannot have paid any."""
        game = self.game
        seat = game._asked
        action = self.check(seat, action)
        if not game._act(action):
            self.offend(seat, action)
        return self.collect(game)

    def collect(self, game: Game) -> list[float] | None:
        """Return what the last move paid each seat, or None if it cannot have paid anything."""
        if self.scheme == WIN and game._asked != NOBODY and not self.rules.rounds:
            return None
        rewards = np.zeros(self.rules.num_players)
        self._rounds_won = kernels.pay(game._tables, self.scheme, self._rounds_won, self._potential, rewards)
        return rewards.tolist()
