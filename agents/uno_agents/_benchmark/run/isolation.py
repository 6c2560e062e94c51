"""Games with a user's agent are played in a child process, where one that hangs or crashes can be stopped.

The child writes the agents' answers to a journal. After a failure the parent plays the journal back, which brings
it to the very call that failed. This guards against mistakes. It is not a sandbox for hostile code.
"""

import functools
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from uno_agents._arena.play import Games, Outcomes, play_and_score
from uno_agents._benchmark.run.host import DEADLINE, ROW, Requests, UserAgent, serve
from uno_env import InputError, Rules
from uno_env._toolkit import Integers, NoAnswerError, Views

_POLL_SECONDS = 0.1
_KILLED = (-9, -signal.SIGTERM)


class _KilledError(NoAnswerError):
    """The child was ended from outside, which need not be an agent's fault."""


class Host:
    """The child process. It starts when it is first needed, and again after it has ended."""

    def __init__(self) -> None:
        self._context = multiprocessing.get_context("spawn")
        self._status = self._context.RawArray("d", 2)
        self._process: Any = None
        self._digests: dict[UserAgent, str] = {}

    def digest(self, user: UserAgent) -> str:
        """Load the agent, unless it is loaded."""
        if user not in self._digests:
            try:
                digest = self._ask_twice(lambda: self._ask(Requests.load, user))
            except NoAnswerError as error:
                raise InputError(f"Cannot load the agent {user.text}: it {error}") from None
            self._digests[user] = digest
        return self._digests[user]

    def play_and_score(self, rules: Rules, agents: Sequence[Any], games: Games, playouts: int) -> Outcomes:
        """As `play_and_score`, with a `UserAgent` for each of the users' agents."""
        users = [agent for agent in agents if isinstance(agent, UserAgent)]
        with tempfile.TemporaryDirectory(prefix="uno-party-") as folder:
            journal = Path(folder, "journal")
            journal.touch()
            try:
                request = Requests.play, rules, agents, games, playouts, journal
                return Outcomes(*self._ask_twice(lambda: self._ask_of(users, *request)))
            except NoAnswerError as error:
                failure = str(error)
            with journal.open("rb") as file:
                stand_ins = {user: _Playback(file, functools.partial(self._blame, user, failure)) for user in users}
                seated = [stand_ins[agent] if isinstance(agent, UserAgent) else agent for agent in agents]
                return play_and_score(rules, seated, games, playouts)

    def stop(self) -> int | None:
        process, self._process, self._digests = self._process, None, {}
        if process is None:
            return None
        process.kill()
        process.join()
        self._pipe.close()
        return int(process.exitcode)

    def _blame(self, user: UserAgent, failure: str, views: Views) -> NoAnswerError:
        """Ask the failed call's rows one by one, to find a game that fails alone."""
        if len(views) == 1:
            return NoAnswerError(failure)
        try:
            self._ask_of([user], Requests.ask_one_by_one, user, views)
        except NoAnswerError as error:
            return NoAnswerError(str(error), int(self._status[ROW]))
        return NoAnswerError(f"{failure} That call had {len(views):,} games, and none of them fails alone.")

    @staticmethod
    def _ask_twice(ask: Callable[[], Any]) -> Any:
        try:
            return ask()
        except _KilledError:
            return ask()

    def _ask_of(self, users: Sequence[UserAgent], request: Callable[..., Any], *arguments: Any) -> Any:
        while missing := [user for user in users if user not in self._digests]:
            self.digest(missing[0])
        return self._ask(request, *arguments)

    def _start(self) -> None:
        self._status[DEADLINE] = 0
        self._pipe, theirs = self._context.Pipe()
        self._process = self._context.Process(target=serve, args=(theirs, self._status), daemon=True)
        self._process.start()
        theirs.close()

    def _ask(self, request: Callable[..., Any], *arguments: Any) -> Any:
        if self._process is None:
            self._start()
        try:
            self._pipe.send((request, arguments))
            while not self._pipe.poll(_POLL_SECONDS):
                if time.monotonic() > self._status[DEADLINE] > 0:
                    self.stop()
                    raise NoAnswerError("gave no answer in time. If it is only slow, raise --timeout.")
            failure, answer = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            code = self.stop()
            raise (_KilledError if code in _KILLED else NoAnswerError)(f"crashed, with exit code {code}.") from None
        if failure:
            raise NoAnswerError(failure)
        return answer


class _Playback:
    """Answers as the journal says, and fails where the journal ends."""

    def __init__(self, journal: IO[bytes], blame: Callable[[Views], NoAnswerError]) -> None:
        self._journal, self._blame = journal, blame

    def decide(self, views: Views) -> Integers:
        actions = np.empty(len(views), np.int64)
        if self._journal.readinto(actions) < actions.nbytes:  # type: ignore[attr-defined]
            raise self._blame(views)
        return actions


@functools.cache
def _host_of(process: int) -> Host:
    return Host()


def host() -> Host:
    """This process's own: a forked child cannot use its parent's."""
    return _host_of(os.getpid())
