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
    seats: Sequence[str]
    moves: dict[int, dict[str, Any]]
    """By the moves before it: `seconds`, `interrupted`, `agent`, `person`, `clock`, `replies` or `fell_back`."""
    people: Sequence[int] = ()
    """The seats that were people's."""

    def author(self, number: int, seat: int) -> tuple[str, str]:
        """Whose a move was, as "agent" or "person", and their name. It is the seat's unless its note names another."""
        note = self.moves.get(number, {})
        named = [(kind, str(note[kind])) for kind in ("agent", "person") if kind in note]
        return named[0] if named else ("person" if seat in self.people else "agent", self.seats[seat])

    def reseated(self, game: Game, seats: Sequence[str], people: Sequence[int]) -> "Notes":
        """For a game that goes on with other players. The moves so far keep their authors."""
        notes = Notes(seats, dict(self.moves), people)
        for number, (past, _) in enumerate(replayed(game)):
            if (author := self.author(number, seat_asked(past))) != notes.author(number, seat_asked(past)):
                notes.moves[number] = self.moves.get(number, {}) | dict([author])
        return notes

    def told(self, number: int) -> list[str]:
        """What was replied for a move, and whether that was of no use."""
        own = self.moves.get(number, {})
        lines = [f"replied: {reply}" for reply in own.get("replies", ())]
        return lines + ["gave no usable reply, so its fallback move was made."] * bool(own.get("fell_back"))

    @classmethod
    def unknown(cls, game: Game) -> "Notes":
        return cls([""] * game.rules.num_players, {})

    def save(self, record: Path, game: Game) -> None:
        """With the record, which comes second so that it never lacks them."""
        text = json.dumps(header_of(FORMAT, VERSION) | {"seed": str(game.seed)} | self._asdict())
        write_text(record.with_suffix(SUFFIX), text + "\n", private=game.seat is not None)
        game.save(record)

    @classmethod
    def beside(cls, record: Path, game: Game) -> "Notes | None":
        """None if there are none, or if they are of another game that once had this name."""
        if not (path := record.with_suffix(SUFFIX)).is_file():
            return None
        data = read_json(path, "notes file", MAX_BYTES)
        try:
            check_header(data, FORMAT, VERSION)
            seats = [str(name) for name in check_list("seats", data["seats"], MAX_PLAYERS)]
            moves = {int(number): _checked(f"move {number}", own) for number, own in data["moves"].items()}
            people = [check_integer("Each of people", seat, 0, len(seats) - 1) for seat in data.get("people", ())]
            is_ours = str(data["seed"]) == str(game.seed) and len(seats) == game.rules.num_players
            notes = cls(seats, moves, people) if is_ours else None
            return _from_version_1(notes, record, game) if notes and data["version"] == 1 else notes
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"Cannot use the notes {path} ({error}). Correct them, or move them away.") from None


def _from_version_1(notes: Notes, record: Path, game: Game) -> Notes:
    """The browser's table named its people only in its own file, and noted all their moves but those of the clock."""
    if notes.people:
        return notes
    asked = [(past.seat, past.phase) for past, _ in replayed(game)]
    people = {
        seat for number, (seat, _) in enumerate(asked) if notes.moves.get(number, {}).keys() & {"seconds", "agent"}
    }
    if (table := record.with_suffix(".table")).is_file():
        people |= {*map(int, read_json(table, "table", MAX_BYTES)["people"])}
    late = {
        number: {"clock": True} for number, (seat, phase) in enumerate(asked) if seat in people and phase == "speed"
    }
    return Notes(notes.seats, late | notes.moves, [seat for seat in range(len(notes.seats)) if seat in people])


def _checked(move: str, given: dict[str, Any]) -> dict[str, Any]:
    note = {name: value for name, value in given.items() if value is not None}
    check_number(f"seconds in {move}", note.get("seconds", 0), 0, 1e12)
    check_list(f"replies in {move}", note.get("replies", ()), 1000)
    for name in ("interrupted", "clock"):
        check_flag(f"{name} in {move}", note.get(name, False))
    return note
