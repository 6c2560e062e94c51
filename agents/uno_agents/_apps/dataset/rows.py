"""The rows of a dataset, from finished games."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uno_agents._apps.dataset.played import Played
from uno_env import Game
from uno_env._batch.tables import TableBatch
from uno_env._engine.actions import ACTION_NAMES, FIRST_SEAT, FIRST_WORD
from uno_env._game.internals import actions_of, start_of
from uno_env._game.notation import move_of
from uno_env._seats.inputs import FIELDS, PUBLIC_EXTRAS, Inputs

_MOVES_AT_ONCE = 32_768
_UNNOTED = -1  # Stands for the number of any move that has no note, whose author is its seat's player.
_ACTION_NAMES = np.array(ACTION_NAMES, object)


class _Author(NamedTuple):
    """The columns that say who made a choice."""

    agent: str
    decided_by: str | None = None
    participant: str | None = None
    seconds: float | None = None
    interrupted: bool | None = None


def _author(played: Played, number: int, seat: int) -> _Author:
    kind, name = played.notes.author(number, seat)
    if kind == "agent":
        return _Author(name, "agent", f"agent:{name}") if name else _Author("")
    person = f"person:{played.record}:{seat}"
    note = played.notes.moves.get(number, {})
    if note.get("clock"):
        return _Author("clock", "clock", person)
    return _Author(name, "person", person, note.get("seconds"), note.get("interrupted"))


def _column_type(inputs: Inputs, name: str) -> pa.DataType:
    """Return the type of an input's column, which holds each seat's array as one flat list."""
    return pa.list_(pa.from_numpy_dtype(FIELDS[name].dtype), math.prod(inputs.shape(name)))


def schema_of(history: int) -> pa.Schema:
    inputs = Inputs.of(PUBLIC_EXTRAS, history)
    events_last = sorted(inputs.names, key=lambda name: FIELDS[name].has_history)
    return pa.schema(
        {
            "game": pa.int64(),
            "record": pa.string(),
            "seat": pa.int8(),
            "agent": pa.string(),
            "decided_by": pa.string(),
            "participant": pa.string(),
            "decision": pa.int32(),
            **{name: _column_type(inputs, name) for name in events_last},
            "action": pa.int8(),
            "move": pa.string(),
            "seconds": pa.float32(),
            "interrupted": pa.bool_(),
            "reward": pa.float32(),
            "winner": pa.int8(),
            "cut_off": pa.bool_(),
            "privileged_hands": _column_type(inputs, "hands"),
            "privileged_seed": pa.string(),  # As a number, torch and JavaScript would change it.
        }
    )


def _move_names(batch: TableBatch, rows: NDArray[Any], actions: NDArray[Any]) -> NDArray[Any]:
    """Return the names of actions that are about to be played. Only one that names a seat depends on its game."""
    names = _ACTION_NAMES[actions]
    for index in np.flatnonzero((actions >= FIRST_SEAT) & (actions < FIRST_WORD)):
        row = rows[index]
        names[index] = move_of(batch.tables[row], int(batch.asked[row]), int(actions[index]))
    return names  # type: ignore[no-any-return]


def _choices(batch: TableBatch, games: Sequence[Game], history: int, rewards: NDArray[Any]) -> Iterator[dict[str, Any]]:
    """Replay the games side by side in `batch`, adding to `rewards`, and yield columns for the choices at each step.

    A choice is a move that had more than one answer. Besides columns of the dataset, a choice has the `row` of its
    game in the batch, its `number` among that game's moves, and its `place` among the moves of all the games.
    """
    actions_by_game = [actions_of(game) for game in games]
    actions = np.frombuffer(b"".join(actions_by_game), np.uint8)
    lengths = np.array([len(game_actions) for game_actions in actions_by_game])
    starts = lengths.cumsum() - lengths
    inputs = Inputs.of(FIELDS, history)
    choices_made = np.zeros(rewards.shape, np.int32)  # By game and seat.
    for number in range(lengths.max()):
        going_on = np.flatnonzero(lengths > number)
        observations, masks = batch.observe(going_on)
        has_choice = masks.sum(axis=1) > 1
        if has_choice.any():
            rows = going_on[has_choice]
            seats = batch.asked[rows]
            places = starts[rows] + number
            extras = inputs.read_extras(batch, rows)
            hands = extras.pop("hands")
            yield {
                "observation": observations[has_choice],
                "action_mask": masks[has_choice],
                **extras,
                "privileged_hands": hands,
                "row": rows,
                "place": places,
                "number": np.full_like(rows, number),
                "seat": seats,
                "decision": choices_made[rows, seats],
                "action": actions[places],
                "move": _move_names(batch, rows, actions[places]),
            }
            choices_made[rows, seats] += 1
        batch.play(going_on, actions[starts[going_on] + number].astype(np.int64), False, rewards)


def _author_columns(group: Sequence[Played], choices: dict[str, Any]) -> dict[str, NDArray[Any]]:
    """Return the columns that say who made each of these choices."""
    rows = choices["row"]
    numbers = choices["number"]
    seats = choices["seat"]
    authors = np.empty((len(rows), len(_Author._fields)), object)
    for row, played in enumerate(group):
        in_game = np.flatnonzero(rows == row)
        by_seat = [_author(played, _UNNOTED, seat) for seat in range(played.game.rules.num_players)]
        authors[in_game] = np.array(by_seat, object)[seats[in_game]]
        for index in in_game[np.isin(numbers[in_game], list(played.notes.moves))]:
            authors[index] = _author(played, int(numbers[index]), int(seats[index]))
    return {name: authors[:, index] for index, name in enumerate(_Author._fields)}


def _table(group: Sequence[Played], history: int) -> pa.Table:
    """Return the rows of some games: game by game, and within a game in the order of its moves."""
    schema = schema_of(history)
    games = [played.game for played in group]
    batch = TableBatch.of_games([start_of(game) for game in games])
    rewards = batch.no_rewards()
    steps = list(_choices(batch, games, history, rewards))
    if not steps:
        return schema.empty_table()
    order = np.concatenate([step["place"] for step in steps]).argsort()
    columns = {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}
    rows = columns["row"]
    columns |= _author_columns(group, columns)
    columns |= {
        "game": np.array([played.number for played in group])[rows],
        "record": np.array([played.record for played in group], object)[rows],
        "reward": rewards[rows, columns["seat"]].astype(np.float32),
        "winner": batch.winners[rows],
        "cut_off": np.array([game.cut_off for game in games])[rows],
        "privileged_seed": np.array([str(game.seed) for game in games], object)[rows],
    }
    return pa.table([_column(columns[field.name], field.type) for field in schema], schema=schema)


def _column(values: NDArray[Any], kind: pa.DataType) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values, kind)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), type=kind)


def row_groups(games: Sequence[Played], history: int) -> Iterator[pa.Table]:
    """Yield the rows of these games in order, a few whole games at a time."""
    moves_so_far = np.cumsum([len(actions_of(played.game)) for played in games])
    group_of_game = moves_so_far // _MOVES_AT_ONCE
    for group in np.unique(group_of_game):
        members = np.flatnonzero(group_of_game == group).tolist()
        yield _table([games[index] for index in members], history)
