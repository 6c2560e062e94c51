"""A game that people play through links. All of it is on disk after every move, so the server can stop at any time."""

import secrets
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from uno_agents._apps.names import MAX_NAME, is_harmless, names_of
from uno_agents._apps.session import Session
from uno_agents._apps.web.stopwatch import Stopwatch
from uno_agents._apps.web.storage import SUFFIX, Person, Stored, Window, all_away, read_table
from uno_agents._evaluation.notes import Notes
from uno_agents._loading.agents import policy_of
from uno_env import Game, InputError
from uno_env._checks import brief
from uno_env._encoding.events import extend_key
from uno_env._files import first_free, write_text
from uno_env._game.internals import actions_of, entries_of, secret_turn
from uno_env._render.words import ONLOOKER, SEALED
from uno_env._seats.policy import Policy

_WINDOWS_AFTER_A_ROUND = 4  # So that there is time to read its result.


def _check_name(name: Any) -> str:
    if not isinstance(name, str) or len(name.strip()) > MAX_NAME or not all(map(is_harmless, name.strip())):
        raise InputError(f"A name is one line of at most {MAX_NAME} characters, so {brief(name)} cannot be one.")
    return name.strip()


class Table:
    """A game with its people, its agent and its files. Nobody is asked anything until it is started.

    `window` is the seconds for a Speed Play. The `watchers` are called after every move, with its seat. They are
    called with None at the start, and after a sealed answer or a hand-over.
    """

    def __init__(self, record: Path, game: Game, stored: Stored, window: float) -> None:
        self.record = record
        self.game = game
        self.against = stored.against
        self.window = window
        self.people = {person.seat: person for person in stored.people}
        self.host = stored.people[0].seat
        self.started = stored.started
        self._last_window = stored.window
        self.watchers: list[Callable[[int | None], None]] = []
        self.stopwatch = Stopwatch()
        self._agent = policy_of(self.against)
        self._agent.reseed(secrets.randbits(63))
        self.session = Session(game, self._agents(), watch=self._moved, shared=len(self.people) > 1)
        seats = [self.people[seat].name if seat in self.people else self.against for seat in self._seats()]
        self.notes = Notes(seats, {}, [seat for seat in self.people if seat != ONLOOKER])
        self.names = names_of(seats, self.notes.people)
        self._pending_notes: dict[int, dict[str, Any]] = {}  # The notes of the answers that the session holds.
        self._saved_moves: int | None = None
        self._saved_text: str | None = None
        for seat, question, move, note in stored.answers:
            if question == self.question_of(seat):
                self.session.answers[seat] = move
                self._pending_notes[seat] = note

    @classmethod
    def create(
        cls, folder: Path, game: Game, against: str, names: Sequence[Any], window: float = 3, watching: bool = False
    ) -> "Table":
        """Create and save a table, with the people spread evenly round it.

        The first of them is the host, unless the host is only `watching`.
        """
        seated = {ONLOOKER: "The host"} if watching else {}
        for place, name in enumerate(names):
            seat = place * game.rules.num_players // len(names)
            seated[seat] = _check_name(name) or f"Player {place + 1}"
        record = first_free(folder / "game-{}.json")
        number = record.stem.removeprefix("game-")
        people = [Person(seat, name, f"{number}.{secrets.token_urlsafe(16)}") for seat, name in seated.items()]
        table = cls(record, game, Stored(against, people, started=False, window=None, answers=[]), window)
        table._save()
        return table

    @classmethod
    def load(cls, record: Path, offered: Collection[str] = (), window: float = 3) -> "Table":
        game = Game.load(record)
        table = cls(record, game, read_table(record, offered), window)
        if notes := Notes.beside(record, game):
            moves_made = len(actions_of(game))
            table.notes.moves.update({number: note for number, note in notes.moves.items() if number < moves_made})
        return table

    def seat_of(self, token: str) -> int | None:
        given = token.encode(errors="replace")
        for person in self.people.values():
            if secrets.compare_digest(person.token.encode(), given):
                return person.seat
        return None

    def moves_of(self, seat: int) -> list[str]:
        return self.session.moves_of(seat) if self.started and seat != ONLOOKER else []

    def question_of(self, seat: int) -> str:
        """Return an ID for a seat's present question. It is a hash of what that seat knows, so it leaks nothing."""
        return str(extend_key(seat, entries_of(self.game), seat, False))

    def seconds_left(self) -> float | None:
        """Return the seconds until the open window closes, or None if none is open."""
        window = self._last_window
        if window is None or window.turn != secret_turn(self.game) or not self.session.in_window:
            return None
        return window.closes - time.time()

    def made_for_people(self) -> set[int]:
        """Return the numbers of the moves that an agent or the clock made in a person's seat."""
        return {number for number, note in self.notes.moves.items() if note.keys() & {"agent", "clock"}}

    def away(self) -> set[int]:
        """Return the people's seats that the agent is playing."""
        return {seat for seat, person in self.people.items() if person.away}

    def is_left_to_bots(self) -> bool:
        return self.started and self.game.seat is not None and all_away(self.people.values())

    def sealed_answer(self, seat: int) -> str | None:
        """Return the answer that a person has given to a sealed question, if the game has yet to take it."""
        if seat not in self.session.answers or self.game.phase not in SEALED or "clock" in self._pending_notes[seat]:
            return None
        return self.session.answers[seat]

    def unread_result(self, seat: int) -> int | None:
        """Return the number of the last round, if the game goes on and the person has not moved on from its result."""
        rounds_won = self._rounds_won()
        is_unread = self.game.seat is not None and rounds_won > self.people[seat].results_read
        return rounds_won if is_unread else None

    def mark_read(self, seat: int, round_number: int) -> None:
        person = self.people[seat]
        if person.results_read < round_number <= self._rounds_won():
            self.people[seat] = person._replace(results_read=round_number)
            self._save()

    def start(self) -> None:
        self.started = True
        self._tell_watchers(None)
        self.advance()

    def answer(self, seat: int, question: Any, move: Any, seconds: Any) -> None:
        """Take a person's answer and play on. One to an old question, as from a second click or tab, is ignored."""
        if self.moves_of(seat) and question == self.question_of(seat):
            self.session.answer(seat, move)
            self._pending_notes[seat] = self.stopwatch.note(seat, seconds)
            if self.game.phase in SEALED:
                self._tell_watchers(None)
            self.advance()

    def hand_over(self, seat: int, away: bool) -> None:
        """Give a person's seat to the agent, or give it back.

        An open window stays open. The agent answers, if at all, when it closes.
        """
        self.stopwatch.interrupt(seat)
        self.people[seat] = self.people[seat]._replace(away=away)
        self.session.agents = self._agents()
        self._tell_watchers(None)
        self.advance()

    def play_out(self) -> None:
        """Finish a game that is left to the bots, without waiting at any window. It is for when nobody looks on."""
        try:
            while self.is_left_to_bots():
                self.session.close_window()
                self.session.advance()
        finally:
            self._save()

    def rematch(self, seed: int | None) -> None:
        """Create a table with the same rules, people and bots, and give each person their token for it."""
        names = [person.name for person in self.people.values() if person.seat != ONLOOKER]
        game = Game(self.game.rules, seed)
        table = Table.create(self.record.parent, game, self.against, names, self.window, ONLOOKER in self.people)
        for person, newcomer in zip(list(self.people.values()), table.people.values(), strict=True):
            self.people[person.seat] = person._replace(rematch=newcomer.token)
        self._save()

    def advance(self) -> None:
        """Play on as far as the people's answers and the clock allow."""
        try:
            if self.started:
                self._play_on()
        finally:
            self.stopwatch.follow({seat: self.question_of(seat) for seat in self.people if self.moves_of(seat)})
            self._save()

    def _play_on(self) -> None:
        seconds_left = self.seconds_left()
        if seconds_left is not None and seconds_left <= 0:
            for seat in self.session.close_window():
                self._pending_notes[seat] = {"clock": True}
        self.session.advance()
        if self.session.in_window and self.seconds_left() is None:
            self._open_window()

    def _open_window(self) -> None:
        turn = secret_turn(self.game)
        assert turn is not None
        rounds, turns = turn
        follows_a_round = rounds > 0 and turns == 1
        seconds = _WINDOWS_AFTER_A_ROUND * self.window if follows_a_round else self.window
        self._last_window = Window(turn, time.time() + seconds)

    def _rounds_won(self) -> int:
        return int(self.game.position()["rounds_won"])

    def _seats(self) -> range:
        return range(self.game.rules.num_players)

    def _agents(self) -> dict[int, Policy]:
        return {seat: self._agent for seat in self._seats() if seat not in self.people or self.people[seat].away}

    def _moved(self, seat: int) -> None:
        """Store the note on the move just made, and tell the watchers."""
        number = len(actions_of(self.game)) - 1
        if seat in self._pending_notes:
            self.notes.moves[number] = self._pending_notes.pop(seat)
        elif seat in self.people and self.people[seat].away:
            self.notes.moves[number] = {"agent": self.against}
        self._tell_watchers(seat)

    def _tell_watchers(self, mover: int | None) -> None:
        for watcher in self.watchers:
            watcher(mover)

    def _save(self) -> None:
        """Write whichever of the record and the table's file has changed.

        The record is written before the answers that it has taken in are dropped, so a kill in between loses none.
        """
        moves_made = len(actions_of(self.game))
        if moves_made != self._saved_moves:
            self.notes.save(self.record, self.game)
        held = self.session.answers.items()
        answers = [(seat, self.question_of(seat), move, self._pending_notes[seat]) for seat, move in held]
        text = Stored(self.against, list(self.people.values()), self.started, self._last_window, answers).text()
        if text != self._saved_text:
            write_text(self.record.with_suffix(SUFFIX), text, private=True)
        self._saved_moves = moves_made
        self._saved_text = text
