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

from uno_agents._evaluation.digests import digest_of
from uno_agents._loading.agents import policy_of
from uno_agents._policies.seeding import restarted, seed_globals
from uno_agents._policies.text import usage_of, usage_since
from uno_env import InputError
from uno_env._jit.clock import compiling_left_out
from uno_env._jit.decorators import Integers
from uno_env._seats.inputs import Inputs, Seen, take_rows
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views

# The places in the status array, which the parent can read at any time.
DEADLINE = 0  # When the present call is overdue, or 0 between calls.
ROW = 1  # Which row is being asked alone.

_EXTRA_SECONDS_TO_LOAD = 120
_LONGEST_MESSAGE = 500


class UserAgent(NamedTuple):
    """What it takes to load an agent in any process."""

    name: str
    text: str
    folder: str
    timeout: float
    member: int = 0
    """Above 0, this is the copy that plays a further seat of a team."""


class Loaded(NamedTuple):
    """What the parent needs to know of an agent's policy."""

    digest: str | None
    reads_views: bool
    has_memory: bool
    inputs: dict[bool, Inputs]
    """By whether the rules need the context."""


Question = Seen | Views


def size_of(question: Question) -> int:
    return len(question) if isinstance(question, Views) else len(question["observation"])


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
    """Set a deadline for the block, which time spent compiling does not count against."""

    def postpone(delay: float) -> None:
        status[DEADLINE] += delay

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
        self._loaded: dict[UserAgent, Policy] = {}
        self._seated: dict[UserAgent, Policy] = {}  # Each agent as it was restarted for the present shard.

    def load(self, user: UserAgent) -> Loaded:
        """Load an agent, and return what the parent needs to know of it."""
        with contextlib.suppress(OSError):  # Another node may have the agent installed instead.
            os.chdir(user.folder)
        with _timed(self._status, user.timeout + _EXTRA_SECONDS_TO_LOAD):
            policy = policy_of(user.text)
            if user.member:
                policy = policy.copy()  # The name may stand for one object, and not for a class.
            self._loaded[user] = policy
            inputs = {needs_context: policy.inputs_for(needs_context) for needs_context in (False, True)}
            digest = None if user.member else digest_of(policy)
            return Loaded(digest, policy.reads_views, policy.has_memory, inputs)

    def answer(self, user: UserAgent, seed: int | None, question: Question) -> tuple[Integers, dict[str, int]]:
        """Return the agent's actions, and what its calls came to. The first question of a shard brings a seed."""
        with _timed(self._status, user.timeout):
            if seed is not None:
                seed_globals(seed)
                self._seated[user] = restarted(self._loaded[user], seed)
            policy = self._seated[user]
            before = usage_of(policy)
            actions = policy.decide(question) if isinstance(question, Views) else policy.act(question)
            return actions, usage_since(before, policy)

    def ask_one_by_one(self, user: UserAgent, question: Question) -> None:
        """Ask about each row alone. If one fails, the status array says which, even after a crash."""
        for row in range(size_of(question)):
            single: Question
            if isinstance(question, Views):
                single = question.take([row])
                single.first[:] = True  # This copy of the agent remembers nothing.
            else:
                single = take_rows(question, [row])
            self._status[ROW] = row
            seed = 0 if row == 0 else None
            self.answer(user, seed, single)


def described(error: BaseException) -> str:
    """Return what went wrong, in words that follow an agent's name."""
    if isinstance(error, NoAnswerError):
        return str(error)[:_LONGEST_MESSAGE]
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
            failure = ""
            answer = None
            try:
                answer = request(requests, *arguments)
            except BaseException as error:
                failure = described(error).encode(errors="replace").decode()
            sys.stdout.flush()
            pipe.send((failure, answer))
