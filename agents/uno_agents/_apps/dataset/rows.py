"""The rows of a dataset, from finished games."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uno_agents._evaluation.notes import Notes
from uno_env import Game
from uno_env._batch.tables import TableBatch
from uno_env._game.internals import actions_of, start_of
from uno_env._seats.inputs import FIELDS, PUBLIC_EXTRAS, Inputs

_MOVES_AT_ONCE = 32_768


class Played(NamedTuple):
    number: int
    game: Game
    notes: Notes
    record: str | None = None


class _Author(NamedTuple):
    """The columns that say who made a choice."""

    agent: str
    decided_by: str | None = None
    participant: str | None = None
    seconds: float | None = None
    interrupted: bool | None = None


def _author(played: Played, number: int, seat: int) -> _Author:
    (kind, name), note = played.notes.author(number, seat), played.notes.moves.get(number, {})
    if kind == "agent":
        return _Author(name, "agent", f"agent:{name}") if name else _Author("")
    person = f"person:{played.record}:{seat}"
    if note.get("clock"):
        return _Author("clock", "clock", person)
    return _Author(name, "person", person, note.get("seconds"), note.get("interrupted"))


def _column_type(inputs: Inputs, name: str) -> pa.DataType:
    """An input's column holds each seat's array as one flat list."""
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


def _choices(batch: TableBatch, games: Sequence[Game], history: int, paid: NDArray[Any]) -> Iterator[dict[str, Any]]:
    """Play the games again side by side, and yield what was seen before each move that had more than one answer."""
    lengths = np.array([len(actions_of(game)) for game in games])
    actions, starts = np.frombuffer(b"".join(map(actions_of, games)), np.uint8), lengths.cumsum() - lengths
    inputs = Inputs.of(FIELDS, history)
    made = np.zeros(paid.shape, np.int32)
    for number in range(lengths.max()):
        going = np.flatnonzero(lengths > number)
        observations, masks = batch.observe(going)
        if (free := masks.sum(axis=1) > 1).any():
            rows = going[free]
            seats, moves = batch.asked[rows], starts[rows] + number
            seen = {"observation": observations[free], "action_mask": masks[free], **inputs.read_extras(batch, rows)}
            seen["privileged_hands"] = seen.pop("hands")
            where = {
                "row": rows,
                "place": moves,
                "number": 0 * rows + number,
                "seat": seats,
                "decision": made[rows, seats],
                "action": actions[moves],
            }
            yield seen | where
            made[rows, seats] += 1
        batch.play(going, actions[starts[going] + number].astype(np.int64), False, paid)


def _table(group: Sequence[Played], history: int) -> pa.Table:
    games, schema = [one.game for one in group], schema_of(history)
    batch = TableBatch.of_games(list(map(start_of, games)))
    steps = list(_choices(batch, games, history, paid := batch.no_rewards()))
    if not steps:
        return schema.empty_table()
    order = np.concatenate([step["place"] for step in steps]).argsort()
    columns = {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}
    rows, seats = columns["row"], columns["seat"]
    moves = [move for game in games for move in game.moves]
    authors = map(_author, (group[row] for row in rows), columns["number"].tolist(), seats.tolist())
    columns |= dict(zip(_Author._fields, np.array([*authors], object).T, strict=True))
    columns |= {
        "game": np.array([one.number for one in group])[rows],
        "record": np.array([one.record for one in group], object)[rows],
        "move": np.array(moves, object)[columns["place"]],
        "reward": paid[rows, seats].astype(np.float32),
        "winner": batch.winners[rows],
        "cut_off": np.array([game.cut_off for game in games])[rows],
        "privileged_seed": np.array([str(game.seed) for game in games], object)[rows],
    }
    return pa.table([_column(columns[field.name], field.type) for field in schema], schema=schema)


def _column(values: NDArray[Any], kind: pa.DataType) -> pa.Array:
    return pa.array(values, kind) if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(values.ravel(), type=kind)


def row_groups(played: Sequence[Played], history: int) -> Iterator[pa.Table]:
    """A few whole games at a time, in order."""
    groups = np.cumsum([len(actions_of(one.game)) for one in played]) // _MOVES_AT_ONCE
    for number in np.unique(groups):
        yield _table([played[index] for index in np.flatnonzero(groups == number).tolist()], history)
