"""A game that people play through links. All of it is on disk after every move, so the server can stop at any time."""

import secrets
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from uno_agents._apps.names import MAX_NAME, is_harmless, names_of
from uno_agents._apps.session import Session
from uno_agents._apps.web.stopwatch import Stopwatch
from uno_agents._apps.web.storage import SUFFIX, Person, Stored, Window, read_table
from uno_agents._evaluation.notes import Notes
from uno_agents._loading.agents import policy_of
from uno_env import Game, InputError
from uno_env._checks import brief
from uno_env._encoding.events import extend_key
from uno_env._files import first_free, write_text
from uno_env._game.internals import actions_of, entries_of, secret_turn
from uno_env._render.words import ONLOOKER
from uno_env._seats.policy import Policy

_WINDOWS_AFTER_A_ROUND = 4  # So that there is time to read its result.


def _check_name(name: Any) -> str:
    if not isinstance(name, str) or len(name.strip()) > MAX_NAME or not all(map(is_harmless, name.strip())):
        raise InputError(f"A name is one line of at most {MAX_NAME} characters, so {brief(name)} cannot be one.")
    return name.strip()


class Table:
    """`window` is the seconds for a Speed Play. Nobody is asked anything until the table is started."""

    def __init__(self, record: Path, game: Game, stored: Stored, window: float) -> None:
        self.record, self.game, self.against, self.window = record, game, stored.against, window
        self.people, self.host = {own.seat: own for own in stored.people}, stored.people[0].seat
        self.started, self._opened = stored.started, stored.window
        self.watchers: list[Callable[[], None]] = []
        self.stopwatch = Stopwatch()
        self._agent = policy_of(self.against)
        self._agent.reseed(secrets.randbits(63))
        self.session = Session(game, self._agents(), watch=self._moved, shared=len(self.people) > 1)
        seats = [self.people[seat].name if seat in self.people else self.against for seat in self._seats()]
        self._notes = Notes(seats, {}, [seat for seat in self.people if seat != ONLOOKER])
        self.names = names_of(seats, self._notes.people)
        self._pending: dict[int, dict[str, Any]] = {}  # The notes of the answers that the session holds.
        self._saved: dict[str, object] = {}
        for seat, question, move, note in stored.answers:
            if question == self.question_of(seat):
                self.session.answers[seat], self._pending[seat] = move, note

    @classmethod
    def create(
        cls, folder: Path, game: Game, against: str, names: Sequence[Any], window: float = 3, watching: bool = False
    ) -> "Table":
        """The people are spread round the table. The first of them is the host, unless the host is only `watching`."""
        seated = {ONLOOKER: "The host"} if watching else {}
        for place, name in enumerate(names):
            seated[place * game.rules.num_players // len(names)] = _check_name(name) or f"Player {place + 1}"
        record = first_free(folder / "game-{}.json")
        number = record.stem.removeprefix("game-")
        people = [Person(seat, name, f"{number}.{secrets.token_urlsafe(16)}") for seat, name in seated.items()]
        table = cls(record, game, Stored(against, people, False, None, []), window)
        table._save()
        return table

    @classmethod
    def load(cls, record: Path, offered: Collection[str] = (), window: float = 3) -> "Table":
        table = cls(record, game := Game.load(record), read_table(record, offered), window)
        if notes := Notes.beside(record, game):
            table._notes.moves.update((key, own) for key, own in notes.moves.items() if key < len(actions_of(game)))
        return table

    def seat_of(self, token: str) -> int | None:
        given = token.encode(errors="replace")
        return next(
            (own.seat for own in self.people.values() if secrets.compare_digest(own.token.encode(), given)), None
        )

    def moves_of(self, seat: int) -> list[str]:
        return self.session.moves_of(seat) if self.started and seat != ONLOOKER else []

    def question_of(self, seat: int) -> str:
        """Names a seat's present question. It is a hash of what that seat knows, so it tells nothing else."""
        return str(extend_key(seat, entries_of(self.game), seat, False))

    def seconds_left(self) -> float | None:
        """Of the window, if one is open."""
        is_open = self._opened and self._opened.turn == secret_turn(self.game) and self.session.in_window
        return self._opened.closes - time.time() if self._opened and is_open else None

    def made_for_people(self) -> set[int]:
        """The numbers of the moves that an agent or the clock made in a person's seat."""
        return {number for number, note in self._notes.moves.items() if note.keys() & {"agent", "clock"}}

    def start(self) -> None:
        self.started = True
        for watcher in self.watchers:
            watcher()
        self.advance()

    def answer(self, seat: int, question: Any, move: Any, seconds: Any) -> None:
        """An answer to any other question than the present one, as from a second click or a stale tab, is ignored."""
        if self.moves_of(seat) and question == self.question_of(seat):
            self.session.answer(seat, move)
            self._pending[seat] = self.stopwatch.note(seat, seconds)
            self.advance()

    def hand_over(self, seat: int, away: bool) -> None:
        """An open window stays open. The agent answers, if at all, when it closes."""
        self.stopwatch.interrupt(seat)
        self.people[seat] = self.people[seat]._replace(away=away)
        self.session.agents = self._agents()
        self.advance()

    def advance(self) -> None:
        """Play on as far as the people's answers and the clock allow."""
        try:
            if self.started:
                self._play_on()
        finally:
            self.stopwatch.follow({seat: self.question_of(seat) for seat in filter(self.moves_of, self.people)})
            self._save()

    def _play_on(self) -> None:
        if (left := self.seconds_left()) is not None and left <= 0:
            self._pending |= {seat: {"clock": True} for seat in self.session.close_window()}
        self.session.advance()
        if self.session.in_window and self.seconds_left() is None and (turn := secret_turn(self.game)):
            rounds, turns = turn
            windows = _WINDOWS_AFTER_A_ROUND if rounds and turns == 1 else 1
            self._opened = Window(turn, time.time() + windows * self.window)

    def _seats(self) -> range:
        return range(self.game.rules.num_players)

    def _agents(self) -> dict[int, Policy]:
        return {seat: self._agent for seat in self._seats() if seat not in self.people or self.people[seat].away}

    def _moved(self, seat: int) -> None:
        number = len(actions_of(self.game)) - 1
        if seat in self._pending:
            self._notes.moves[number] = self._pending.pop(seat)
        elif seat in self.people and self.people[seat].away:
            self._notes.moves[number] = {"agent": self.against}
        for watcher in self.watchers:
            watcher()

    def _save(self) -> None:
        """The record comes before the answers that it has taken in are dropped, so a kill between them loses none."""
        if self._saved.get("moves") != len(actions_of(self.game)):
            self._notes.save(self.record, self.game)
        held = self.session.answers.items()
        answers = [(seat, self.question_of(seat), move, self._pending[seat]) for seat, move in held]
        text = Stored(self.against, [*self.people.values()], self.started, self._opened, answers).text()
        if self._saved.get("table") != text:
            write_text(self.record.with_suffix(SUFFIX), text, private=True)
        self._saved = {"moves": len(actions_of(self.game)), "table": text}
