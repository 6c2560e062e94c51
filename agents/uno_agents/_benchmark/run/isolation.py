"""A user's agent answers from a child process, where one that hangs or crashes can be stopped.

The games stay in the parent, so the child has only what its seats know. This guards against mistakes. It is not a
sandbox for hostile code.
"""

import functools
import os
import signal
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from uno_agents._benchmark.run.host import DEADLINE, ROW, Loaded, Requests, UserAgent, serve
from uno_agents._benchmark.run.spawning import Spawning
from uno_agents._policies.text import Usage
from uno_env import InputError
from uno_env._seats.views import NoAnswerError
from uno_env._seats.adapter import Seen
from uno_env._seats.views import Views
from uno_env._jit.decorators import Integers

_POLL_SECONDS = 0.1
_KILLED = (-9, -signal.SIGTERM)


class Host:
    """The child process. It starts when it is first needed, and again after it has ended."""

    def __init__(self) -> None:
        self._context = Spawning()
        self._status = self._context.RawArray("d", 2)
        self._process: Any = None
        self._loaded: dict[UserAgent, Loaded] = {}
        self.kills = 0
        """How often it was ended from outside, which need not be an agent's fault."""

    def load(self, user: UserAgent, is_retry: bool = False) -> Loaded:
        """Load the agent, unless it is loaded."""
        if user not in self._loaded:
            kills = self.kills
            try:
                self._loaded[user] = self._ask(Requests.load, user)
            except NoAnswerError as error:
                if self.kills > kills and not is_retry:
                    return self.load(user, is_retry=True)
                raise InputError(f"Cannot load the agent {user.text}: it {error}") from None
        return self._loaded[user]

    def answer(self, user: UserAgent, seed: int | None, seen: Seen | Views) -> Any:
        """If the call fails, its rows are asked one by one, to find a game that fails alone."""
        try:
            return self._ask(Requests.answer, user, seed, seen)
        except NoAnswerError as error:
            if (rows := len(seen.observation)) == 1:
                raise
            failure = f"{error} That call had {rows:,} games, and none of them fails alone."
        self.load(user)
        try:
            self._ask(Requests.ask_one_by_one, user, seen)
        except NoAnswerError as error:
            raise NoAnswerError(str(error), int(self._status[ROW])) from None
        raise NoAnswerError(failure)

    def stop(self) -> int | None:
        process, self._process, self._loaded = self._process, None, {}
        if process is None:
            return None
        process.kill()
        process.join()
        self._pipe.close()
        return int(process.exitcode)

    def _ask(self, request: Callable[..., Any], *arguments: Any) -> Any:
        if self._process is None:
            self._status[DEADLINE], (self._pipe, theirs) = 0, self._context.Pipe()
            self._process = self._context.Process(target=serve, args=(theirs, self._status), daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._pipe.send((request, arguments))
            while not self._pipe.poll(_POLL_SECONDS):
                if time.monotonic() > self._status[DEADLINE] > 0:
                    self.stop()
                    raise NoAnswerError("gave no answer in time. If it is only slow, raise the timeout.")
            failure, answer = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            self.kills += (code := self.stop()) in _KILLED
            raise NoAnswerError(f"crashed, with exit code {code}.") from None
        if failure:
            raise NoAnswerError(failure)
        return answer


class Remote:
    """Stands in for a user's agent, for one shard."""

    def __init__(self, user: UserAgent) -> None:
        self._user, self.usage = user, Usage()
        self._seed: int | None = 0
        _, reads_views, self.history = host().load(user)
        if not reads_views:
            self.act: Callable[..., Integers] = lambda observations, masks, context, events=None: self.decide(
                Seen(observations, masks, context, events)
            )

    def reseed(self, seed: int) -> None:
        """Put off until the first call, so that every failure belongs to a call."""
        self._seed = seed

    def decide(self, views: Seen | Views) -> Integers:
        seed, self._seed = self._seed, None
        actions, usage = host().answer(self._user, seed, views)
        self.usage.update(usage)
        return np.asarray(actions)


@functools.cache
def _host_of(process: int) -> Host:
    return Host()


def host() -> Host:
    """This process's own: a forked child cannot use its parent's."""
    return _host_of(os.getpid())
