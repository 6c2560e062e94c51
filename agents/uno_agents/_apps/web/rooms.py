"""The tables that someone is connected to. Any other is only on disk."""

import asyncio
import contextlib
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from uno_agents._apps.replay.mistakes import Mistake, mistakes_in
from uno_agents._apps.replay.page import page_of
from uno_agents._apps.web.feed import Feed, Message
from uno_agents._apps.web.lobby import Lobby
from uno_agents._apps.web.storage import SUFFIX, all_away, read_table, record_of
from uno_agents._apps.web.table import Table
from uno_env import InputError
from uno_env._game.internals import actions_of

MAX_OPEN_TABLES = 100
MAX_TABS = 4  # For one seat.
GRACE = 5.0  # Seconds. A game that is left to the bots waits this long for a page that is only being reloaded.
_COSTLIEST = 3  # The mistakes that a person is shown after a game.
_MOST_REPLAYED = 5000  # Positions, counted back from the end.
_NO_SEAT = "This link does not belong to a seat. Ask the host for yours."
Outbox = asyncio.Queue[Message]


class Room:
    """An open table, and the browsers that are connected to it.

    Whatever touches the table runs in a thread, one thing at a time, so a slow agent holds up no other table.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.lobby = Lobby(table)
        self.users = 0
        self._feeds: dict[Outbox, Feed] = {}  # One for each browser, with the oldest first.
        self._lock = asyncio.Lock()
        self._alarm: asyncio.Task[None] | None = None
        self._analyses: dict[tuple[str, int], asyncio.Future[Any]] = {}
        table.watchers.append(self._watch)

    def _watch(self, mover: int | None) -> None:
        for feed in self._feeds.values():
            feed.reel.watch(mover)

    async def do(self, change: Callable[[], object]) -> None:
        """Make a change, send each browser its news, and set the alarm for the next change that the clock makes."""
        async with self._lock:
            for outbox, message in await asyncio.to_thread(self._apply, change):
                outbox.put_nowait(message)
            if self._alarm is not None and self._alarm is not asyncio.current_task():
                self._alarm.cancel()  # It cannot be in the middle of a change, as that needs the lock.
            seconds = self.lobby.next_change() if self._feeds else None
            self._alarm = None if seconds is None else asyncio.create_task(self._wake(seconds))

    def _apply(self, change: Callable[[], object]) -> list[tuple[Outbox, Message]]:
        change()
        self.lobby.present = {feed.seat for feed in self._feeds.values()}
        messages = [(outbox, feed.message()) for outbox, feed in self._feeds.items()]
        return [(outbox, message) for outbox, message in messages if message]

    async def _wake(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        try:
            await self.do(self.table.advance)
        except Exception as error:
            for outbox in list(self._feeds):
                outbox.put_nowait({"error": explained(error)})

    async def join(self, seat: int, outbox: Outbox) -> None:
        """Connect a browser. A seat's oldest connection makes way if need be, since it may have stalled."""
        table = self.table
        replaced: list[Outbox] = []

        def add() -> None:
            if table.started:
                table.advance()
                table.stopwatch.interrupt(seat)
            self._feeds[outbox] = Feed(self.lobby, seat)
            tabs = [tab for tab, feed in self._feeds.items() if feed.seat == seat]
            replaced.extend(tabs[:-MAX_TABS])
            for tab in replaced:
                del self._feeds[tab]
            if not table.started and len(table.people) == 1:
                table.start()

        await self.do(add)
        for tab in replaced:
            tab.put_nowait({"error": f"This seat is open in {MAX_TABS} newer tabs. Reload to play here."})

    async def leave(self, outbox: Outbox) -> None:
        await self.do(lambda: self._feeds.pop(outbox, None))

    def play_out_if_empty(self) -> None:
        if not self._feeds:
            self.table.play_out()

    def _analyse_once(self, name: str, seat: int, work: Callable[[], Any]) -> "asyncio.Future[Any]":
        """Run an analysis of the finished game in a thread. Later requests for it share the result."""
        if self.table.game.seat is not None:
            raise InputError("The game is not over yet.")
        if (name, seat) not in self._analyses:
            self._analyses[name, seat] = asyncio.ensure_future(asyncio.to_thread(work))
        return asyncio.shield(self._analyses[name, seat])

    def _span(self) -> range:
        """Return the positions to analyse, by the number of moves before them."""
        return range(len(actions_of(self.table.game)) + 1)[-_MOST_REPLAYED:]

    async def mistakes(self, seat: int) -> list[Mistake]:
        """Return the costliest of the moves that the person made themself."""
        table = self.table

        def find() -> list[Mistake]:
            return mistakes_in(table.game.copy(), self._span(), seat, table.names, _COSTLIEST, table.made_for_people())

        return list(await self._analyse_once("mistakes", seat, find))

    async def replay(self, seat: int) -> str:
        """Return the replay page from a seat's view."""
        mistakes = await self.mistakes(seat)
        table = self.table

        def write() -> str:
            game = table.game.copy()
            return page_of(
                game, self._span(), seat, table.names, table.record.stem, mistakes=mistakes, notes=table.notes
            )

        return str(await self._analyse_once("replay", seat, write))


def explained(error: Exception) -> str:
    """Return an error's text for a browser. Only our own refusals are known to hold no secret."""
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error, file=sys.stderr)
    return "The server could not go on. Its terminal says why. Reload to try again."


def finish_left_tables(folder: Path, offered: Collection[str]) -> None:
    """Finish the games that were left to the bots, if a server was killed before it could."""
    for path in folder.glob(f"*{SUFFIX}"):
        record = path.with_suffix(".json")
        with contextlib.suppress(ValueError, TypeError, KeyError):  # A damaged table is reported to whoever opens it.
            if all_away(read_table(record, offered).people):
                table = Table.load(record, offered)
                if table.is_left_to_bots():
                    table.play_out()


class Rooms:
    def __init__(self, folder: Path, window: float, offered: Collection[str]) -> None:
        self._folder = folder
        self._window = window
        self._offered = offered
        self._open: dict[Path, Room] = {}
        self._finishing: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()

    @contextlib.contextmanager
    def seat(self, token: Any) -> Iterator[tuple[Room, int]]:
        """Yield the room and the seat that a token opens. The room stays in memory while anyone uses it."""
        record = record_of(self._folder, token) if isinstance(token, str) else None
        if record is None:
            raise InputError(_NO_SEAT)
        if record not in self._open and len(self._open) >= MAX_OPEN_TABLES:
            raise InputError(f"The server has {MAX_OPEN_TABLES} tables open, which is its limit. Try again later.")
        try:
            room = self._open.get(record) or Room(Table.load(record, self._offered, self._window))
        except InputError as error:  # Its text can list a seat's cards.
            raise RuntimeError(str(error)) from None
        seat = room.table.seat_of(token)
        if seat is None:
            raise InputError(_NO_SEAT)
        self._open[record] = room
        room.users += 1
        try:
            yield room, seat
        finally:
            self._release(room)

    def _release(self, room: Room, may_finish: bool = True) -> None:
        """Let go of a room. If that leaves a game to the bots, with nobody looking on, a task holds it to finish it."""
        if room.users > 1:
            room.users -= 1
        elif may_finish and room.table.is_left_to_bots():
            task = asyncio.create_task(self._finish(room))
            self._finishing.add(task)
            task.add_done_callback(self._finishing.discard)
        else:
            del self._open[room.table.record]

    async def _finish(self, room: Room) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), GRACE)
        try:
            await room.do(room.play_out_if_empty)
        except Exception:
            traceback.print_exc()
            self._release(room, may_finish=False)
        else:
            self._release(room)

    async def close(self) -> None:
        """Finish at once the games that are left to the bots."""
        self._closing.set()
        await asyncio.gather(*self._finishing)
