"""What both games share."""

import functools
from typing import Any

import numpy as np
import pyspiel

from uno_env._checks import InputError, brief
from uno_env._encoding.layout import DRAWN, QUESTION
from uno_env._encoding.rewards import WIN, loss_of
from uno_env._engine.actions import MAX_PLAYERS, NUM_ACTIONS, PHASE_NAMES
from uno_env._engine.cards import CARD_NAMES
from uno_env._game import kernels
from uno_env._game.game import Game
from uno_env._game.history import Event
from uno_env._game.rules import Rules, needs_context
from uno_env._game.view import text_of
from uno_env._seats.inputs import Inputs


def game_type(name: str, title: str, parameters: dict[str, Any], has_tensor: bool) -> Any:
    return pyspiel.GameType(
        short_name=name,
        long_name=title,
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=has_tensor,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=parameters,
    )


def game_info(rules: Rules, outcomes: int, longest: int) -> Any:
    utilities = {"min_utility": loss_of(rules.num_teams), "max_utility": 1.0, "utility_sum": 0.0}
    sizes = {"num_distinct_actions": NUM_ACTIONS, "max_chance_outcomes": outcomes, "max_game_length": longest}
    return pyspiel.GameInfo(num_players=rules.num_players, **utilities, **sizes)


def returns_of(game: Game | None, players: int) -> list[float]:
    rewards = np.zeros(players)
    if game is not None and game.seat is None:  # OpenSpiel is told that all rewards come at the end.
        kernels.pay(game._tables, WIN, 0, np.zeros_like(rewards), rewards)
    return rewards.tolist()


def has_recall(kind: Any, parameters: Any) -> bool | None:
    """Whether an observer is to have perfect recall, or None for a kind of observer that there is not."""
    if isinstance(kind, dict):  # Asked for no kind, OpenSpiel passes the parameters first.
        kind, parameters = None, kind
    if parameters:
        raise InputError(f"The observer takes no parameters, so leave out {brief(parameters)}.")
    kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
    if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
        return None
    return bool(kind.perfect_recall)


@functools.lru_cache(maxsize=2**14)
def _sentence(event: Event) -> str:
    """Cached, because a search tells the same events again at every node."""
    return str(event)


def _information_state(game: Game, seat: int) -> str:
    seen = game._observe(seat, False)["observation"]
    # The drawn card is named again for the other seats of a resampled game, which never saw themselves draw it.
    drawn = f" {CARD_NAMES[seen[DRAWN] - 1]}" if seen[DRAWN] else ""
    question = f"Question: {PHASE_NAMES[seen[QUESTION]] if seen[QUESTION] else 'none'}{drawn}."
    return "\n".join([f"You are seat {seat}.", *map(_sentence, game.history(seat)), question])


class Observer:
    """Nothing here shows whose answer is awaited, which in a Speed Play would tell who holds the top card's twin."""

    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self._inputs = Inputs.of(appends_context=needs_context(rules))
        (size,) = self._inputs.shape("observation")
        self._values = np.zeros(size, np.float32)
        self.tensor = None if perfect_recall else self._values
        self.dict = {} if perfect_recall else {"observation": self._values}

    def set_from(self, state: Any, player: int) -> None:
        game = state._game
        if game is None:
            self._values[:] = 0
        else:
            self._values[:] = self._inputs.read_seat(game, game._check_seat(player), is_asked=False)["observation"]

    def string_from(self, state: Any, player: int) -> str:
        return self._told(state._game, player)

    def _told(self, game: Game | None, player: int) -> str:
        if game is None:
            return f"You are seat {player}."
        seat = game._check_seat(player)
        if self._perfect_recall:
            return _information_state(game, seat)
        return text_of(game._view(seat)._replace(legal_moves=[]))
