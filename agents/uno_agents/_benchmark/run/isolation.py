"""A user's agent answers from a child process, where one that hangs or crashes can be stopped.

The games stay in the parent, so the child has only what its seats know. Each entrant has a child of its own, since all
meet the same deals, and two in one process could share a memory. This guards against mistakes. It is not a sandbox for
hostile code.
"""

import os
import signal
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from uno_agents._benchmark.run.host import DEADLINE, ROW, Loaded, Question, Requests, UserAgent, serve, size_of
from uno_agents._benchmark.run.spawning import Spawning
from uno_agents._policies.text import Usage
from uno_env import InputError
from uno_env._jit.decorators import Integers
from uno_env._seats.inputs import Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views

_POLL_SECONDS = 0.1
_KILLED = (-9, -signal.SIGTERM)  # The exit codes after SIGKILL, which Windows has no name for, and SIGTERM.


class Host:
    """One entrant's child process. It starts when it is first needed, and again after it has ended."""

    def __init__(self) -> None:
        self._context = Spawning()
        self._status = self._context.RawArray("d", 2)
        self._process: Any = None
        self._loaded: dict[UserAgent, Loaded] = {}
        self.kills = 0
        """How often it was ended from outside, which need not be an agent's fault."""

    def load(self, user: UserAgent, is_retry: bool = False) -> Loaded:
        """Load the agent unless it is loaded, and return what is known of it. A killed load gets one more try."""
        if user not in self._loaded:
            kills_before = self.kills
            try:
                self._loaded[user] = self._ask(Requests.load, user)
            except NoAnswerError as error:
                if self.kills > kills_before and not is_retry:
                    return self.load(user, is_retry=True)
                raise InputError(f"Cannot load the agent {user.text}: it {error}") from None
        return self._loaded[user]

    def answer(self, user: UserAgent, seed: int | None, question: Question) -> Any:
        """Return the agent's actions and usage. If that fails, ask row by row, to find a game that fails alone."""
        try:
            return self._ask(Requests.answer, user, seed, question)
        except NoAnswerError as error:
            rows = size_of(question)
            if rows == 1:
                raise
            failure = f"{error} That call had {rows:,} games, and none of them fails alone."
        self.load(user)
        try:
            self._ask(Requests.ask_one_by_one, user, question)
        except NoAnswerError as error:
            raise NoAnswerError(str(error), int(self._status[ROW])) from None
        raise NoAnswerError(failure)

    def stop(self) -> int | None:
        """End the process and return its exit code, or None if it was not running."""
        process = self._process
        self._process = None
        self._loaded = {}
        if process is None:
            return None
        process.kill()
        process.join()
        self._pipe.close()
        return int(process.exitcode)

    def _start(self) -> None:
        self._status[DEADLINE] = 0
        self._pipe, child_pipe = self._context.Pipe()
        self._process = self._context.Process(target=serve, args=(child_pipe, self._status), daemon=True)
        self._process.start()
        child_pipe.close()

    def _ask(self, request: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method of `Requests` in the child. Raises `NoAnswerError` if it fails, is overdue or crashes."""
        if self._process is None:
            self._start()
        try:
            self._pipe.send((request, arguments))
            while not self._pipe.poll(_POLL_SECONDS):
                if time.monotonic() > self._status[DEADLINE] > 0:
                    self.stop()
                    raise NoAnswerError("gave no answer in time. If it is only slow, raise the timeout.")
            failure, answer = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            exit_code = self.stop()
            if exit_code in _KILLED:
                self.kills += 1
            raise NoAnswerError(f"crashed, with exit code {exit_code}.") from None
        if failure:
            raise NoAnswerError(failure)
        return answer


class RemotePolicy(Policy):
    """Stands in for a user's agent, for one shard."""

    def __init__(self, user: UserAgent, usage: Usage | None = None) -> None:
        self._user = user
        self._loaded = host_of(user).load(user)
        self._seed: int | None = 0
        self._copies = 0
        self.usage = Usage() if usage is None else usage
        self.reads_views = self._loaded.reads_views
        self.has_memory = self._loaded.has_memory

    @property
    def inputs(self) -> Inputs:
        return self.inputs_for(needs_context=False)

    def inputs_for(self, needs_context: bool) -> Inputs:
        return self._loaded.inputs[needs_context]

    def reseed(self, seed: int | None) -> bool:
        """The seed is sent with the next question, so that every failure belongs to a question."""
        self._seed = seed
        return True

    def act(self, seen: Seen) -> Integers:
        return self._ask(seen)

    def decide(self, views: Views) -> Integers:
        return self._ask(views)

    def _ask(self, question: Question) -> Integers:
        seed = self._seed
        self._seed = None
        actions, usage = host_of(self._user).answer(self._user, seed, question)
        self.usage.update(usage)
        return np.asarray(actions)

    def copy(self) -> Policy:
        self._copies += 1
        return RemotePolicy(self._user._replace(member=self._copies), self.usage)

    def __repr__(self) -> str:
        return self._user.text


_HOSTS: dict[tuple[int, str], Host] = {}  # By our process's id too, since a forked child cannot use its parent's.


def host_of(user: UserAgent) -> Host:
    """Return the host of an entrant and of its copies."""
    key = (os.getpid(), user.name)
    if key not in _HOSTS:
        _HOSTS[key] = Host()
    return _HOSTS[key]


def stop_hosts() -> None:
    for process, name in list(_HOSTS):
        if process == os.getpid():
            _HOSTS.pop((process, name)).stop()
