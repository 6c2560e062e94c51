"""Finding out what an agent reads while it plays, by letting a copy play a few fixed games in another process.

The agent itself, and the globals that it uses, are never touched. What the copy writes is thrown away, and it is
stopped before it can reach a server or start a program, since such a call may be paid for.
"""

import builtins
import faulthandler
import hashlib
import io
import json
import os
import pickle
import random
import subprocess
import sys
import tempfile
import threading
import traceback
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from uno_agents._evaluation.hashing import LIBRARIES, Hasher
from uno_agents._evaluation.lineup import Lineup
from uno_agents._policies.scripted import ScriptedPolicy
from uno_env import Rules
from uno_env._batch.tables import TableBatch
from uno_env._game.internals import actions_of
from uno_env._seats.adapter import adapt
from uno_env._seats.policy import Policy

_TABLE_SIZES = (2, 8)
_GAMES = range(16)
_TURNS_EACH = 4
_SECONDS = 100
_PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; from uno_agents._evaluation.trial import main; main(sys.argv[1])"
_AGENT_NAME = "agent.pickle"
_RESULT_NAME = "result.json"
_CALLS_OUT = ("socket.connect", "socket.getaddrinfo", "socket.gethostby", "socket.send", "subprocess.", "os.system")
_REACHES_PROGRAM = ("os.exec", "os.fork", "os.kill", "os.posix_spawn", "os.spawn", "_winapi.CreateProcess")
_CHANGES_FILE = ("os.remove", "os.rename", "os.truncate", "shutil.rmtree", "sqlite3.connect")
_COMPILERS = ("numba", "uno_env._jit")
_NOT_POLICIES = (*LIBRARIES, "/proc/", "/sys/", "/dev/")


class Trial(NamedTuple):
    files: list[str]
    """The files that the agent read and did not write."""
    moves: str
    """A digest of the games. It is empty if the agent does not play them the same way twice."""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Gives the copy new locks, pools and logs, since the agent's cannot leave its process."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type(threading.Lock()) | type(threading.RLock())):
            return threading.RLock, ()
        if isinstance(value, Executor):
            return ThreadPoolExecutor, ()
        if isinstance(value, io.TextIOWrapper | io.BufferedWriter) and (value.closed or value.writable()):
            return open, (os.devnull, "w" if isinstance(value, io.TextIOWrapper) else "wb")
        if isinstance(value, io.TextIOWrapper | io.BufferedReader):
            return open, (value.name, value.mode)
        return super().reducer_override(value)


def _play(agent: Any, seats: int) -> TableBatch:
    """Play the fixed games at one table, with the agent among `casual` players, and return them."""
    rules = Rules(num_players=seats, max_turns=_TURNS_EACH * seats)
    policies = [adapt(agent), ScriptedPolicy("casual")]
    lineup = [0] + [1] * (seats - 1)
    return Lineup(rules, policies, lineup, seed=0).play(_GAMES)


def trial_of(policy: Policy) -> Trial | None:
    """Run a trial and return what it found.

    It is None if the agent cannot be copied, calls a server or a program, or takes too long.
    """
    with tempfile.TemporaryDirectory() as folder:
        try:
            with Path(folder, _AGENT_NAME).open("wb") as file:
                _Pickler(file).dump(policy.agent)
        except Exception:  # Any object may refuse to be pickled, in any way.
            return None
        import_path = [str(entry) for entry in sys.path]
        command = [sys.executable, "-B", "-c", _PROGRAM, folder, *import_path]
        environment = os.environ | {"PYTHONHASHSEED": "0", "TMPDIR": folder}
        _play(ScriptedPolicy("casual"), seats=2)  # So that no compiling counts against the copy's time.
        subprocess.run(command, env=environment, input=b"", capture_output=True, check=False)
        result = Path(folder, _RESULT_NAME)
        if not result.exists():
            return None
        files, moves = json.loads(result.read_text())
        return Trial(files, moves)


def _is_compiling() -> bool:
    return any(frame.f_globals.get("__name__", "").startswith(_COMPILERS) for frame, _ in traceback.walk_stack(None))


class _Watcher:
    """Notes the files that this process reads, and keeps it from changing any outside its own folder."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(folder)
        self._open = io.open
        self.read: set[str] = set()
        self.written: set[str] = set()
        builtins.open = io.open = self._open_unless_writing
        sys.addaudithook(self._audit)

    def _users_file(self, file: Any) -> str | None:
        """Return the full path, or None for a descriptor, a temporary file or a file of the compiler's."""
        if isinstance(file, int) or file in (os.devnull, ":memory:") or _is_compiling():
            return None
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100  A link may later lead elsewhere.
        return None if os.path.realpath(path).startswith(self._folder) else path

    def _open_unless_writing(self, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        """Open a file as `open` does, but send what is written to a user's file to the null device."""
        is_writing = not set(mode).isdisjoint("wax+")
        path = self._users_file(file) if is_writing else None
        if path:
            self.written.add(path)
            return self._open(os.devnull, mode.replace("x", "w"), *arguments, **keywords)
        return self._open(file, mode, *arguments, **keywords)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """End the process if it calls out, refuse any other change to a user's file, and note what it reads."""
        if event.startswith((*_CALLS_OUT, *_REACHES_PROGRAM)) and not _is_compiling():
            os._exit(1)
        if event != "open" and event not in _CHANGES_FILE:
            return
        path = self._users_file(arguments[0])
        if not path:
            return
        if event in _CHANGES_FILE or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self.written.add(path)
            raise PermissionError(f"A copy of an agent may not change {path}.")
        if not path.startswith(_NOT_POLICIES) and not path.endswith((".py", ".pyc")):
            self.read.add(path)


def _seed_generators(agent: Any) -> None:
    """Restart all the random numbers that an agent can reach, which may differ in each process."""
    hasher = Hasher(agent)
    hasher.hash(agent)
    torch = sys.modules.get("torch")
    for value in hasher.met():
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)(0).state
        elif isinstance(value, np.random.RandomState | random.Random):
            value.seed(0)
        elif torch and isinstance(value, torch.Generator):
            value.manual_seed(0)


def _moves_of(pickled: bytes, seats: int) -> bytes:
    """Return a digest of what a new copy does in the fixed games at one table."""
    agent = pickle.loads(pickled)
    _seed_generators(agent)
    try:
        played = _play(agent, seats)
    except Exception:  # It may have been made for another table.
        return b""
    return b"".join(hashlib.sha256(actions_of(played.game(row))).digest() for row in _GAMES)


def _moves_at_all_tables(pickled: bytes) -> bytes:
    return b"".join(_moves_of(pickled, seats) for seats in _TABLE_SIZES)


def main(folder: str) -> None:
    """Run the trial in the other process, which ends in time even if the agent hangs or its parent is killed."""
    faulthandler.dump_traceback_later(_SECONDS, exit=True)
    pickled = Path(folder, _AGENT_NAME).read_bytes()
    watcher = _Watcher(folder)
    pickle.loads(pickled)
    watcher.read.clear()  # What its modules read as they were imported is part of its state.
    first = _moves_at_all_tables(pickled)
    second = _moves_at_all_tables(pickled)
    moves = hashlib.sha256(first).hexdigest() if first == second else ""
    only_read = watcher.read - watcher.written
    files = sorted(path for path in only_read if os.path.isfile(path))  # noqa: PTH113
    Path(folder, _RESULT_NAME).write_text(json.dumps(Trial(files, moves)))
    os._exit(0)  # The agent may have left threads running.
