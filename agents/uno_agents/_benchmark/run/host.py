"""The inside of the process in which users' agents run."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from uno_agents._arena.play import Games, Outcomes, play_and_score
from uno_agents._policies.naming import afresh, digest_of, load_named
from uno_env import InputError, Rules
from uno_env._toolkit import Integers, Views, as_actions, compiling_left_out, has_act

DEADLINE, ROW = range(2)  # What the parent can see: when the present call is overdue, and which row is asked alone.
_EXTRA_SECONDS_TO_LOAD = 120
_LONGEST_MESSAGE = 500


class UserAgent(NamedTuple):
    """What it takes to load an agent in any process."""

    name: str
    text: str
    folder: str
    timeout: float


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


class _Watched:
    """A loaded agent for one shard. Its calls are timed, and its answers are written to a journal."""

    def __init__(self, agent: Any, timeout: float, status: Any, journal: IO[bytes] | None = None) -> None:
        self.wrapped, self._timeout, self._status, self._journal = agent, timeout, status, journal
        self._seed: int | None = 0
        setattr(self, "act" if has_act(agent) else "decide", self._answer)

    def reseed(self, seed: int) -> None:
        """Put off until the first call, so that every failure belongs to a call."""
        self._seed = seed

    def _answer(self, *given: Any) -> Integers:
        with _timed(self._status, self._timeout):
            if self._seed is not None:
                self.wrapped, self._seed = afresh(self.wrapped, self._seed), None
            if has_act(self.wrapped):
                actions = as_actions(self.wrapped.act(*given), len(given[0]))
            else:
                actions = given[0]._actions(self.wrapped.decide(*given))
        if self._journal is not None:
            self._journal.write(actions.tobytes())
        return actions


class Requests:
    """What the parent can ask for."""

    def __init__(self, status: Any) -> None:
        self._status = status
        self._loaded: dict[UserAgent, Any] = {}

    def load(self, user: UserAgent) -> str:
        """Returns the digest of its module or its file."""
        with contextlib.suppress(OSError):  # Another node may have the agent installed instead.
            os.chdir(user.folder)
        with _timed(self._status, user.timeout + _EXTRA_SECONDS_TO_LOAD):
            self._loaded[user] = load_named(user.text)
        return digest_of(user.text, self._loaded[user])

    def play(self, rules: Rules, agents: Sequence[Any], games: Games, playouts: int, journal: Path) -> Outcomes:
        with journal.open("wb", buffering=0) as file:
            seated = [self._watched(agent, file) if isinstance(agent, UserAgent) else agent for agent in agents]
            return play_and_score(rules, seated, games, playouts)

    def ask_one_by_one(self, user: UserAgent, views: Views) -> None:
        agent = self._watched(user)
        for row in range(len(views)):
            self._status[ROW], one = row, views.take([row])
            one.first[:] = True  # This copy of the agent remembers nothing.
            agent._answer(*((one.observation, one.action_mask) if has_act(agent) else (one,)))

    def _watched(self, user: UserAgent, journal: IO[bytes] | None = None) -> _Watched:
        return _Watched(self._loaded[user], user.timeout, self._status, journal)


def _describe(error: BaseException) -> str:
    if isinstance(error, InputError):
        return f"was refused. {error}"[:_LONGEST_MESSAGE]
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
                answer = _describe(error).encode(errors="replace").decode(), None
            sys.stdout.flush()
            pipe.send(answer)
