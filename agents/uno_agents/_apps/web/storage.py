"""A table's own file: its people with their links, and whatever is under way that is not yet in the record."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._loading.names import runs_code
from uno_env import InputError
from uno_env._files import read_json
from uno_env._game.headers import check_header, header_of
from uno_env._render.words import ONLOOKER

FORMAT = "uno-env-table"
VERSION = 3
SUFFIX = ".table"
_MAX_BYTES = 64_000


class Person(NamedTuple):
    seat: int
    """`ONLOOKER` for a host who only watches."""
    name: str
    token: str
    """The table's number, a dot, and 128 random bits."""
    away: bool = False
    """Whether the seat has been handed to an agent."""
    results_read: int = 0
    """The last round whose result the person has moved on from."""
    rematch: str | None = None
    """The person's token for the next table, once the host has asked for one."""


class Window(NamedTuple):
    turn: tuple[int, int]
    closes: float
    """In seconds since the epoch, so that it holds across a restart."""


class Stored(NamedTuple):
    against: str
    people: list[Person]
    """The host comes first."""
    started: bool
    window: Window | None
    """The last one that was opened."""
    answers: list[tuple[int, str, str, dict[str, Any]]]
    """Those under seal: the seat, its question, the move and the move's note."""

    def text(self) -> str:
        return json.dumps(header_of(FORMAT, VERSION) | self._asdict()) + "\n"


def all_away(people: Iterable[Person]) -> bool:
    """Whether every person's seat has been handed to an agent."""
    return all(person.away for person in people if person.seat != ONLOOKER)


def record_of(folder: Path, token: str) -> Path | None:
    """Return the path of the record of the table that a token names, or None if there is no such table."""
    number = token.partition(".")[0]
    if not number.isdecimal() or len(number) >= 10:
        return None
    path = folder / f"game-{number}.json"
    return path if path.with_suffix(SUFFIX).is_file() else None


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    people = [[int(seat), *fields] for seat, fields in data["people"].items()]
    answers = [[*answer, {"seconds": seconds}] for *answer, seconds in data["answers"]]
    return data | {"people": people, "answers": answers, "started": True, "window": None}


def read_table(record: Path, offered: Collection[str]) -> Stored:
    """Read the table's file beside a record. An agent that runs code is refused unless it is `offered`."""
    path = record.with_suffix(SUFFIX)
    data = read_json(path, "table", _MAX_BYTES)
    try:
        check_header(data, FORMAT, VERSION)
        if runs_code(data["against"]) and data["against"] not in offered:
            raise InputError(f"it would import {data['against']}. To allow that, name it with --against.")
    except InputError as error:
        raise InputError(f"Cannot open the table {path}: {error}") from None
    if data["version"] == 1:
        data = _from_version_1(data)
    window = None
    if data["window"]:
        turn, closes = data["window"]
        window = Window(tuple(turn), closes)
    people = [Person(*fields) for fields in data["people"]]  # Before version 3, they end at `away`.
    return Stored(data["against"], people, data["started"], window, data["answers"])
