"""The game for OpenSpiel. Importing this module registers `python_uno_party` and `python_uno_mini`."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from uno_env._checks import InputError, brief, check_flag, check_integer, needs_extra
from uno_env._engine.actions import ACTION_NAMES, NUM_ACTIONS
from uno_env._engine.table import NOBODY
from uno_env._game import notation
from uno_env._game.game import Game
from uno_env._game.rules import OPTIONS, Rules, rules_from

try:
    import pyspiel

    from uno_env._openspiel import mini
    from uno_env._openspiel.common import Observer, game_info, game_type, has_recall, returns_of
except ImportError as error:
    raise ImportError(f"uno_env.openspiel {needs_extra('openspiel')}") from error

__all__ = ["GAME_NAME", "UnoGame", "UnoState"]

GAME_NAME = "python_uno_party"
_SEED_BYTES, _BYTE_VALUES = 8, 256
_LONGEST = 2**30  # OpenSpiel adds lengths up in 32 bits.

# OpenSpiel's parameters have one type each and no None, so these values stand for an option that is left out.
_LEFT_OUT = {name: option.placeholder for name, option in OPTIONS.items() if option.placeholder is not None}
_LEFT_OUT["players"] = _LEFT_OUT.pop("num_players")
_LEFT_OUT["mixed_stacking"] = False  # In place of stacking="mixed", as `stacking` is a truth value.
_PARAMETERS = {name: value for name, value in Rules().options().items() if name != "num_players"} | _LEFT_OUT
# No tensor of a useful size recalls a whole game.
_GAME_TYPE = game_type(GAME_NAME, "UNO Party and classic UNO", _PARAMETERS, has_tensor=False)


def _deck_from(text: Any) -> dict[str, int]:
    try:
        pairs = [(card, int(copies)) for card, copies in (entry.split(":") for entry in text.split(";"))]
    except (AttributeError, ValueError):
        raise InputError(f"deck must be written like 'wild:8;red-0:1', not {brief(text)}.") from None
    if len(dict(pairs)) < len(pairs):
        raise InputError("deck names a card twice. Remove one.")
    return dict(pairs)


def _blank_from(text: str) -> dict[str, Any]:
    try:
        pairs = [(part, value.strip().lower()) for part, value in (entry.split(":") for entry in text.split(";"))]
    except ValueError:
        raise InputError(f"blank_rule must be a name, or be written like 'draw:3;skip:1', not {brief(text)}.") from None
    if len(dict(pairs)) < len(pairs):
        raise InputError("blank_rule names a part twice. Remove one.")
    flags = {"true": True, "false": False}
    return {part: int(value) if re.fullmatch("[0-9]{1,9}", value) else flags.get(value, value) for part, value in pairs}


def _rules_of(parameters: Mapping[str, Any]) -> Rules:
    options = {name: value for name, value in parameters.items() if name not in _LEFT_OUT or value != _LEFT_OUT[name]}
    if "players" in options:
        options["num_players"] = options.pop("players")
    if "deck" in options:
        options["deck"] = _deck_from(options["deck"])
    blank = options.get("blank_rule")
    if isinstance(blank, str) and ":" in blank:
        options["blank_rule"] = _blank_from(blank)
    if check_flag("mixed_stacking", options.pop("mixed_stacking", False)):
        options["stacking"] = "mixed"
    return rules_from(options)


def _most_questions(rules: Rules) -> int:
    """A loose bound: a turn can lay every card, and no card or signal brings three questions per seat."""
    per_round = (rules.max_turns + 1) * sum(rules.cards().values()) * 3 * rules.num_players
    return _LONGEST if rules.target_score else min(per_round * (rules.rounds or 1), _LONGEST)


class UnoGame(pyspiel.Game):  # type: ignore[misc]
    """The game that `pyspiel.load_game("python_uno_party")` makes.

    Args:
        params: The options of `Rules`, with `players` for `num_players`, and `mixed_stacking` for `stacking="mixed"`.
            A bad one raises `InputError`.
    """

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        parameters = _PARAMETERS | dict(params or {})
        rules = _rules_of(parameters)
        super().__init__(_GAME_TYPE, game_info(rules, _BYTE_VALUES, _most_questions(rules)), parameters)
        self.rules = rules

    def new_initial_state(self) -> "UnoState":
        """A state at the first chance node."""
        return UnoState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Eight: one for each byte of the seed."""
        return _SEED_BYTES

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        """An observer of one player's view, or None for other kinds, as OpenSpiel asks.

        Args:
            iig_obs_type: The kind, with or without perfect recall. None is without.
            params: Must be empty, or it raises `InputError`.
        """
        recall = has_recall(iig_obs_type, params)
        return None if recall is None else Observer(self.rules, recall)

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
        """Whether the game has been won or truncated."""
        return self._game is not None and self._game._asked == NOBODY

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each value of the next byte with its probability, or nothing once the cards are dealt."""
        return [(byte, 1 / _BYTE_VALUES) for byte in range(_BYTE_VALUES)] if self._game is None else []

    def returns(self) -> list[float]:
        """Each seat's "win" reward, which is 0 until the game is over."""
        return returns_of(self._game, self.num_players())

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


pyspiel.register_game(_GAME_TYPE, UnoGame)
pyspiel.register_game(mini.GAME_TYPE, mini.MiniGame)
