"""The inside of the process in which users' agents run."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._policies.seeding import afresh, seed_globals
from uno_agents._loading.agents import player_of
from uno_agents._evaluation.digests import digest_of
from uno_agents._policies.text import usage_of, usage_since
from uno_env import InputError
from uno_env._seats.views import NoAnswerError
from uno_env._seats.adapter import Player
from uno_env._seats.adapter import Seen
from uno_env._seats.views import Views
from uno_env._jit.decorators import Integers
from uno_env._jit.clock import compiling_left_out

DEADLINE, ROW = range(2)  # What the parent can see: when the present call is overdue, and which row is asked alone.
_EXTRA_SECONDS_TO_LOAD = 120
_LONGEST_MESSAGE = 500


class UserAgent(NamedTuple):
    """What it takes to load an agent in any process."""

    name: str
    text: str
    folder: str
    timeout: float


class Loaded(NamedTuple):
    digest: str | None
    reads_views: bool
    history: int


def follow_parent() -> None:
    """End quietly on Ctrl-C, and when the parent ends, however it does."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _timed(status: Any, seconds: float) -> Iterator[None]:
    def postpone(seconds: float) -> None:
        status[DEADLINE] += seconds

    status[DEADLINE] = time.monotonic() + seconds
    try:
        with compiling_left_out(postpone):
            yield
    finally:
        status[DEADLINE] = 0


class Requests:
    """What the parent can ask for."""

    def __init__(self, status: Any) -> None:
        self._status = status
        self._loaded: dict[UserAgent, Player] = {}
        self._seated: dict[UserAgent, Player] = {}

    def load(self, user: UserAgent) -> Loaded:
        with contextlib.suppress(OSError):  # Another node may have the agent installed instead.
            os.chdir(user.folder)
        with _timed(self._status, user.timeout + _EXTRA_SECONDS_TO_LOAD):
            self._loaded[user] = player = player_of(user.text)
            return Loaded(digest_of(player), player.reads_views, player.history)

    def answer(self, user: UserAgent, seed: int | None, seen: Seen | Views) -> tuple[Integers, dict[str, int]]:
        """With what its calls came to. The first question of a shard brings a seed."""
        with _timed(self._status, user.timeout):
            if seed is not None:
                seed_globals(seed)
                self._seated[user] = afresh(self._loaded[user], seed)
            before = usage_of(player := self._seated[user])
            return player.answer(seen), usage_since(before, player)

    def ask_one_by_one(self, user: UserAgent, seen: Seen | Views) -> None:
        for row in range(len(seen.observation)):
            one = seen.take([row])
            if isinstance(one, Views):
                one.first[:] = True  # This copy of the agent remembers nothing.
            self._status[ROW] = row
            self.answer(user, None if row else 0, one)


def described(error: BaseException) -> str:
    if isinstance(error, InputError):
        return f"{'' if isinstance(error, NoAnswerError) else 'was refused. '}{error}"[:_LONGEST_MESSAGE]
    place = traceback.extract_tb(error.__traceback__)[-1]
    summary = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_MESSAGE]
    return f"raised {summary} ({Path(place.filename).name}, line {place.lineno})."


def serve(pipe: Any, status: Any) -> None:
    """Answer requests until the pipe closes. An answer is a failure in words, if any, and a value."""
    follow_parent()
    multiprocessing.current_process().daemon = False  # So that an agent may start processes of its own.
    os.dup2(2, 1)  # Whatever an agent prints must stay out of the results.
    requests = Requests(status)
    with contextlib.suppress(EOFError, OSError):
        while True:
            request, arguments = pipe.recv()
            try:
                answer = "", request(requests, *arguments)
            except BaseException as error:
                answer = described(error).encode(errors="replace").decode(), None
            sys.stdout.flush()
            pipe.send(answer)
