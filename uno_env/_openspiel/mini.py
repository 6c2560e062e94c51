"""`python_uno_mini`: the small games, with every card and race as a chance node, and with forced moves made at once."""

import dataclasses
import functools
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel

from uno_env._checks import InputError, check_choice, check_known
from uno_env._encoding.events import EVENT_COLUMNS
from uno_env._engine.actions import ACTION_NAMES, FIRST_COLOR, NUM_ACTIONS
from uno_env._engine.cards import CARD_NAMES
from uno_env._engine.chance import FIRST_RACER
from uno_env._engine.table import NOBODY, Tables, tables_from
from uno_env._game.chance_enumeration import DEAL, MAX_ENTRIES, play_with_picks, stop_enumerating
from uno_env._game.game import Game
from uno_env._game.notation import check_action
from uno_env._game.rules import Rules, empty_table
from uno_env._game.small_games import SMALL_GAMES
from uno_env._jit.decorators import Integers
from uno_env._openspiel.common import Observer, game_info, game_type, has_recall, returns_of

_CACHED = 2**16
_KINDS_OF_EVENT = 35  # All that these games have. Networks are trained on the tensor, so it must not grow.
_PARAMETERS = {"variant": "duel-small"}  # OpenSpiel keeps `name` for itself.
GAME_TYPE = game_type("python_uno_mini", "Small games of UNO", _PARAMETERS, has_tensor=True)


@dataclasses.dataclass(frozen=True, eq=False)
class _Node:
    """It never changes, so states share it. Algorithms walk a tree many times, so the latest are cached."""

    rules: Rules
    path: tuple[int, ...] = ()
    """One way to get here."""
    game: Game | None = None
    """At the last choice or the end, or None during the deal."""
    action: int = DEAL
    """At a chance node: the move whose luck is being decided."""
    picks: tuple[int, ...] = ()
    outcomes: tuple[tuple[int, float], ...] = ()

    def __deepcopy__(self, memo: Any) -> "_Node":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _node_at, (self.rules, self.path)


_CHOICES: "weakref.WeakValueDictionary[tuple[Rules, bytes], _Node]" = weakref.WeakValueDictionary()


def _played(node: _Node, picks: tuple[int, ...]) -> tuple[Tables, Integers]:
    game, entries = node.game, np.empty(MAX_ENTRIES, np.int64)
    tables, past = (
        (tables_from(empty_table(node.rules)), entries[:0]) if game is None else (game.copy()._tables, game._entries())
    )
    entries[: len(past)], tables["picks"][0, : len(picks)] = past, picks
    return tables, entries[: play_with_picks(tables, 0, node.action, len(picks), entries, len(past))].copy()


def _settled(node: _Node) -> _Node:
    """The next choice if the picks so far decide the move, and else the next chance node."""
    tables, entries = _played(node, node.picks)
    if tables["chances_met"][0] == len(node.picks):
        stop_enumerating(tables)
        choice = _Node(node.rules, node.path, Game._world(node.rules, tables, entries))
        return _CHOICES.setdefault((node.rules, entries.tobytes()), choice)  # Orders of dealing one hand meet here.
    tried = [_played(node, (*node.picks, pick))[0][0] for pick in range(tables["options"][0, len(node.picks)])]
    outcomes = tuple((int(one.outcome), float(one.likelihood / tables[0].likelihood)) for one in tried)
    return dataclasses.replace(node, outcomes=outcomes)


@functools.lru_cache(maxsize=_CACHED)
def _child(node: _Node, action: int) -> _Node:
    path = (*node.path, action)
    if node.game is None or node.outcomes:
        outcomes = [outcome for outcome, _ in node.outcomes]
        if action not in outcomes:
            raise InputError(f"{action} is not a chance outcome here. Choose from: {outcomes}.")
        return _settled(_Node(node.rules, path, node.game, node.action, (*node.picks, outcomes.index(action))))
    if check_action(action) not in node.game._legal(node.game._asked):
        raise node.game._refusal(node.game._asked, action)
    return _settled(_Node(node.rules, path, node.game, action))


def _node_at(rules: Rules, path: tuple[int, ...]) -> _Node:
    return functools.reduce(_child, path, _root(rules))


@functools.cache
def _root(rules: Rules) -> _Node:
    return _settled(_Node(rules))


class MiniGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        check_known("parameter", params or {}, _PARAMETERS)
        name = check_choice("small game", (params or _PARAMETERS)["variant"], list(SMALL_GAMES))
        rules, longest = Rules.small(name), SMALL_GAMES[name].longest
        super().__init__(GAME_TYPE, game_info(rules, FIRST_RACER + rules.num_players, longest), {"variant": name})
        self.rules, self._longest, self._root = rules, longest, _root(rules)

    def new_initial_state(self) -> "MiniState":
        return MiniState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self._longest

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        recall = has_recall(iig_obs_type, params)
        if recall is None:
            return None
        return _Recaller(self.rules, self._longest) if recall else Observer(self.rules, perfect_recall=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return MiniGame, (self.get_parameters(),)


class MiniState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: MiniGame) -> None:
        super().__init__(game)
        self._node = game._root

    @property
    def _game(self) -> Game | None:
        return self._node.game

    def to_game(self) -> Game:
        """A copy of the game at a choice or the end. It is privileged, and its draw pile is in no random order."""
        if self._game is None or self._node.outcomes:
            raise InputError("This is a chance node. Apply a chance outcome first.")
        return self._game.copy()

    def current_player(self) -> int:
        if self._game is None or self._node.outcomes:
            return int(pyspiel.PlayerId.CHANCE)
        return int(pyspiel.PlayerId.TERMINAL) if self._game._asked == NOBODY else self._game._asked

    def is_terminal(self) -> bool:
        return self._game is not None and self._game._asked == NOBODY

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self._node.outcomes)

    def returns(self) -> list[float]:
        return returns_of(self._game, self.num_players())

    def _legal_actions(self, player: int) -> list[int]:
        return [] if self._game is None else self._game._legal(player)

    def _apply_action(self, action: int) -> None:
        self._node = _child(self._node, int(action))

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE and action >= FIRST_RACER:
            return f"fastest:{action - FIRST_RACER}"
        return ACTION_NAMES[check_action(action)]

    def __str__(self) -> str:
        return " ".join(map(str, self.history()))


class _Recaller(Observer):
    """The seat, and then each row of its events from the first on, with one entry for each value of each column."""

    def __init__(self, rules: Rules, longest: int) -> None:
        super().__init__(rules, perfect_recall=True)
        self._told = functools.lru_cache(_CACHED)(self._told)  # type: ignore[method-assign]
        seats = range(rules.num_players)
        actions = [*map(CARD_NAMES.index, rules.cards()), *range(FIRST_COLOR, NUM_ACTIONS)]
        named = {"kind": range(_KINDS_OF_EVENT), "seat": seats, "other": seats, "action": actions, "continues": [0]}
        named["unseen"] = range(sum(rules.cards().values()))
        pairs = [(EVENT_COLUMNS.index(name), value + 1) for name, values in named.items() for value in values]
        self._columns, self._wanted = np.transpose(pairs)
        self.tensor = tensor = np.zeros(len(seats) + longest * len(pairs), np.float32)
        self.dict = {"seat": tensor[: len(seats)], "events": tensor[len(seats) :].reshape(longest, len(pairs))}

    def set_from(self, state: MiniState, player: int) -> None:
        self.dict["seat"][:], self.dict["events"][:] = np.arange(len(self.dict["seat"])) == player, 0
        if state._game is not None:
            rows = state._game.events(player, len(self.dict["events"]))
            rows = rows[rows[:, 0] > 0]
            self.dict["events"][: len(rows)] = rows[:, self._columns] == self._wanted
