"""The game for OpenSpiel. Importing this module registers it as `python_uno_party`. See docs/libraries.md."""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from uno_env._checks import InputError, brief, check_integer, needs_extra
from uno_env._encoding.layout import DRAWN, OBSERVATION_SIZE, QUESTION
from uno_env._encoding.rewards import WIN
from uno_env._engine.actions import ACTION_NAMES, MAX_PLAYERS, NUM_ACTIONS, PHASE_NAMES
from uno_env._engine.cards import CARD_NAMES
from uno_env._engine.table import NOBODY
from uno_env._game import kernels, notation
from uno_env._game.game import Game
from uno_env._game.history import Event
from uno_env._game.rules import Rules, rules_from
from uno_env._game.view import text_of

try:
    import pyspiel
except ImportError as error:
    raise ImportError(f"uno_env.openspiel {needs_extra('openspiel')}") from error

__all__ = ["GAME_NAME", "UnoGame", "UnoState"]

GAME_NAME = "python_uno_party"
_SEED_BYTES, _BYTE_VALUES = 8, 256
_LONGEST = 2**30  # OpenSpiel adds lengths up in 32 bits.

# OpenSpiel's parameters have one type each and no None, so these values stand for an option that is left out.
_LEFT_OUT = {
    "players": 0,
    "deck": "none",
    "speed_play": "default",
    "uno_penalty": -1,
    "blank_rule": "none",
    "target_score": 0,
}
_PARAMETERS = {name: value for name, value in Rules().options().items() if name != "num_players"} | _LEFT_OUT
_GAME_TYPE = pyspiel.GameType(
    short_name=GAME_NAME,
    long_name="UNO Party and classic UNO",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,  # No tensor of a useful size recalls a whole game.
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)


def _deck_from(text: Any) -> dict[str, int]:
    try:
        pairs = [(card, int(copies)) for card, copies in (entry.split(":") for entry in text.split(";"))]
    except (AttributeError, ValueError):
        raise InputError(f"deck must be written like 'wild:8;red-0:1', not {brief(text)}.") from None
    if len(dict(pairs)) < len(pairs):
        raise InputError("deck names a card twice. Remove one.")
    return dict(pairs)


def _rules_of(parameters: Mapping[str, Any]) -> Rules:
    options = {name: value for name, value in parameters.items() if name not in _LEFT_OUT or value != _LEFT_OUT[name]}
    if "players" in options:
        options["num_players"] = options.pop("players")
    if "deck" in options:
        options["deck"] = _deck_from(options["deck"])
    return rules_from(options)


def _most_questions(rules: Rules) -> int:
    """A loose bound: a turn can lay every card, and no card brings three questions per seat."""
    per_round = (rules.max_turns + 1) * sum(rules.cards().values()) * 3 * rules.num_players
    return _LONGEST if rules.target_score else min(per_round, _LONGEST)


class UnoGame(pyspiel.Game):  # type: ignore[misc]
    """The game that `pyspiel.load_game("python_uno_party")` makes.

    Args:
        params: The options of `Rules`, with `players` for `num_players`. A bad one raises `InputError`.
    """

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        parameters = _PARAMETERS | dict(params or {})
        rules = _rules_of(parameters)
        facts = pyspiel.GameInfo(
            num_distinct_actions=NUM_ACTIONS,
            max_chance_outcomes=_BYTE_VALUES,
            num_players=rules.num_players,
            min_utility=-1 / (rules.num_players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=_most_questions(rules),
        )
        super().__init__(_GAME_TYPE, facts, parameters)
        self.rules = rules

    def new_initial_state(self) -> "UnoState":
        """A state at the first chance node."""
        return UnoState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Eight: one for each byte of the seed."""
        return _SEED_BYTES

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer | None":
        """An observer of one player's view, or None for other kinds, as OpenSpiel asks.

        Args:
            iig_obs_type: The kind, with or without perfect recall. None is without.
            params: Must be empty, or it raises `InputError`.
        """
        if isinstance(iig_obs_type, dict):  # Asked for no kind, OpenSpiel passes the parameters first.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"The observer takes no parameters, so leave out {brief(params)}.")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        return _Observer(kind.perfect_recall)

    def __reduce__(self) -> tuple[Any, ...]:
        return UnoGame, (self.get_parameters(),)


class UnoState(pyspiel.State):  # type: ignore[misc]
    """Eight chance nodes pick the bytes of a seed, lowest first, and no player sees them.

    The seed decides the deal and all later luck, so from there on the state is `Game(rules, seed)`.

    Args:
        game: The game that the state belongs to.
    """

    def __init__(self, game: UnoGame) -> None:
        super().__init__(game)
        self._seed = b""
        self._game: Game | None = None

    def to_game(self) -> Game:
        """A copy of the game that this state is in. It is privileged."""
        return self._dealt().copy()

    def current_player(self) -> int:
        """The seat asked, or OpenSpiel's number for chance or for the end."""
        if self._game is None:
            return int(pyspiel.PlayerId.CHANCE)
        return int(pyspiel.PlayerId.TERMINAL) if self._game._asked == NOBODY else self._game._asked

    def is_terminal(self) -> bool:
        """Whether the game has been won or cut off."""
        return self._game is not None and self._game._asked == NOBODY

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each value of the next byte with its probability, or nothing once the cards are dealt."""
        return [(byte, 1 / _BYTE_VALUES) for byte in range(_BYTE_VALUES)] if self._game is None else []

    def returns(self) -> list[float]:
        """Each seat's "win" reward, which is 0 until someone has won."""
        rewards = np.zeros(self.num_players())
        if self._game is not None:
            kernels.pay(self._game._tables, WIN, 0, np.zeros_like(rewards), rewards)
        return rewards.tolist()  # type: ignore[no-any-return]

    def legal_actions_mask(self, player: int | None = None) -> list[int]:
        """1 for each legal action. OpenSpiel's own writes past its end when asked for a player at a chance node.

        Args:
            player: A seat, or None for whoever is to move, which at a chance node gives one entry per outcome.
        """
        player = self.current_player() if player is None else player
        if player == pyspiel.PlayerId.CHANCE:
            return [int(self._game is None)] * _BYTE_VALUES
        legal = self._legal_actions(player) if player == self.current_player() >= 0 else []
        return [int(action in legal) for action in range(NUM_ACTIONS)]

    def information_state_tensor(self, player: int | None = None) -> list[float]:
        """Always raises `InputError`: no tensor of a useful size recalls a whole game.

        Args:
            player: A seat.
        """
        raise InputError(f"{GAME_NAME} has no information-state tensor. Use observation_tensor, or the string.")

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "UnoState":
        """A state that a player cannot tell from this one. Its `history()` is empty, as ours holds the seed.

        Args:
            player_id: The seat whose knowledge is kept.
            probability_sampler: Returns a number from 0 up to 1, which seeds the new state.

        Raises:
            InputError: Before the cards are dealt.
        """
        world = UnoState(self.get_game())
        world._game = self._dealt().resample(player_id, int(probability_sampler() * 2**53))
        return world

    def _legal_actions(self, player: int) -> list[int]:
        return self._dealt()._legal(player)

    def _apply_action(self, action: int) -> None:
        game = self._game
        if game is None:
            self._seed += bytes([check_integer("A chance outcome", action, 0, _BYTE_VALUES - 1)])
            if len(self._seed) == _SEED_BYTES:
                self._game = Game(self.get_game().rules, int.from_bytes(self._seed, "little"))
        elif not game._act(notation.check_action(action)):
            raise game._refusal(game._asked, action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed-byte:{action}"
        return ACTION_NAMES[notation.check_action(action)]

    def _dealt(self) -> Game:
        if self._game is None:
            raise InputError(f"The cards are not dealt yet. Apply the {_SEED_BYTES} chance outcomes first.")
        return self._game

    def __str__(self) -> str:
        return f"Seed so far: {list(self._seed)}" if self._game is None else json.dumps(self._game.position())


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


class _Observer:
    """Nothing here shows whose answer is awaited, which in a Speed Play would tell who holds the top card's twin."""

    def __init__(self, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self._values = np.zeros(OBSERVATION_SIZE, np.float32)
        self.tensor = None if perfect_recall else self._values
        self.dict = {} if perfect_recall else {"observation": self._values}

    def set_from(self, state: UnoState, player: int) -> None:
        self._values[:] = 0 if state._game is None else state._game.observe(player)["observation"]

    def string_from(self, state: UnoState, player: int) -> str:
        game = state._game
        if game is None:
            return f"You are seat {player}."
        seat = game._check_seat(player)
        if self._perfect_recall:
            return _information_state(game, seat)
        return text_of(game._view(seat)._replace(legal_moves=[]))


pyspiel.register_game(_GAME_TYPE, UnoGame)
