"""What is kept beside a record: who sat where, and who made a move, how long it took or what was replied."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_env import Game, InputError
from uno_env._checks import check_flag, check_integer, check_list, check_number
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._files import read_json, write_text
from uno_env._game.headers import check_header, header_of
from uno_env._game.internals import replayed, seat_asked

FORMAT = "uno-env-notes"
VERSION = 2
SUFFIX = ".notes"
MAX_BYTES = 64_000_000


class Notes(NamedTuple):
    """The notes on one game. A move's number is the number of moves before it."""

    seats: Sequence[str]
    """The name of whoever had each seat."""
    moves: dict[int, dict[str, Any]]
    """By a move's number: `seconds`, `interrupted`, `agent`, `person`, `clock`, `replies` or `fell_back`."""
    people: Sequence[int] = ()
    """The seats that were people's."""

    def author(self, number: int, seat: int) -> tuple[str, str]:
        """Return who made a move, as "agent" or "person" and a name. It is the seat's unless its note names another."""
        note = self.moves.get(number, {})
        for kind in ("agent", "person"):
            if kind in note:
                return kind, str(note[kind])
        kind = "person" if seat in self.people else "agent"
        return kind, self.seats[seat]

    def reseated(self, game: Game, seats: Sequence[str], people: Sequence[int]) -> "Notes":
        """Return the notes for a game that goes on with other players. The moves so far keep their authors."""
        notes = Notes(seats, dict(self.moves), people)
        for number, (decision, _) in enumerate(replayed(game)):
            seat = seat_asked(decision)
            kind, name = self.author(number, seat)
            if (kind, name) != notes.author(number, seat):
                notes.moves[number] = self.moves.get(number, {}) | {kind: name}
        return notes

    def told(self, number: int) -> list[str]:
        """Return lines that say what a text agent replied for a move, and whether that was of no use."""
        note = self.moves.get(number, {})
        lines = [f"replied: {reply}" for reply in note.get("replies", ())]
        if note.get("fell_back"):
            lines.append("gave no usable reply, so its fallback move was made.")
        return lines

    @classmethod
    def unknown(cls, game: Game) -> "Notes":
        """Return empty notes, for a record that has none."""
        return cls([""] * game.rules.num_players, {})

    def save(self, record: Path, game: Game) -> None:
        """Write the notes and then the record, so that the record never lacks them."""
        text = json.dumps(header_of(FORMAT, VERSION) | {"seed": str(game.seed)} | self._asdict())
        write_text(record.with_suffix(SUFFIX), text + "\n", private=game.seat is not None)
        game.save(record)

    @classmethod
    def beside(cls, record: Path, game: Game) -> "Notes | None":
        """Read a record's notes. Returns None if it has none, or if they are of another game that had this name."""
        path = record.with_suffix(SUFFIX)
        if not path.is_file():
            return None
        data = read_json(path, "notes file", MAX_BYTES)
        try:
            check_header(data, FORMAT, VERSION)
            seats = [str(name) for name in check_list("seats", data["seats"], MAX_PLAYERS)]
            moves = {int(number): _checked_note(f"move {number}", note) for number, note in data["moves"].items()}
            people = [check_integer("Each of people", seat, 0, len(seats) - 1) for seat in data.get("people", ())]
            if str(data["seed"]) != str(game.seed) or len(seats) != game.rules.num_players:
                return None
            notes = cls(seats, moves, people)
            return _from_version_1(notes, record, game) if data["version"] == 1 else notes
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"Cannot use the notes {path} ({error}). Correct them, or move them away.") from None


def _from_version_1(notes: Notes, record: Path, game: Game) -> Notes:
    """Work out the people's seats and the clock's moves, which version 1 may lack.

    The browser's table named its people only in its own file, and noted all their moves but those of the clock.
    """
    if notes.people:
        return notes
    questions = [(decision.seat, decision.phase) for decision, _ in replayed(game)]
    people = set()
    for number, (seat, _) in enumerate(questions):
        note = notes.moves.get(number, {})
        if "seconds" in note or "agent" in note:
            people.add(seat)
    table_file = record.with_suffix(".table")
    if table_file.is_file():
        people.update(int(seat) for seat in read_json(table_file, "table", MAX_BYTES)["people"])

    clock_moves = {}
    for number, (seat, phase) in enumerate(questions):
        if seat in people and phase == "speed":
            clock_moves[number] = {"clock": True}
    people_in_order = [seat for seat in range(len(notes.seats)) if seat in people]
    return Notes(notes.seats, clock_moves | notes.moves, people_in_order)


def _checked_note(move: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return a move's note without its nulls, having checked the types of its fields."""
    note = {name: value for name, value in given.items() if value is not None}
    check_number(f"seconds in {move}", note.get("seconds", 0), 0, 1e12)
    check_list(f"replies in {move}", note.get("replies", ()), 1000)
    for name in ("interrupted", "clock"):
        check_flag(f"{name} in {move}", note.get(name, False))
    return note
