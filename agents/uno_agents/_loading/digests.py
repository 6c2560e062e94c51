"""Telling whether two agents are the same, so that earlier work is reused only by the agent that did it.

A digest covers the agent as it is once loaded: its attributes, its code, and the globals that this code names. So it
does not matter where weights came from. For those that are read later, it also covers any file that a setting names.
"""

import concurrent.futures
import functools
import hashlib
import io
import logging
import os
import random
import re
import sys
import sysconfig
import threading
import types
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._loading.names import runs_code, split_settings
from uno_agents._players.network.agent import ModelAgent
from uno_agents._players.scripted import ScriptedAgent
from uno_agents._players.tabular import TabularAgent
from uno_agents._players.text import Told, Usage
from uno_env._toolkit.batches import Player
from uno_env._toolkit.files import check_path, package_version

STATE_LENGTH = 8  # A digest starts with so many characters that do not depend on those files.
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
# None of these decides which policy an agent plays.
_IGNORED = (
    *(np.random.Generator, np.random.RandomState, random.Random, Usage, Told, io.IOBase, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock()), threading.Thread, concurrent.futures.Executor),
)


class _Hasher:
    """Unlike a pickle, it sees inside code, and gives the same bytes in every process."""

    def __init__(self, package: str) -> None:
        self._package, self._met = package, dict[int, tuple[int, Any]]()

    def hash(self, value: Any) -> bytes:
        if type(value) in (types.NoneType, bool, int, float, complex, str):
            return repr(value).encode()
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).digest()
        if not isinstance(value, tuple | frozenset):  # Whether two of these are one object is a matter of chance.
            if id(value) in self._met:
                return b"#%d" % self._met[id(value)][0]
            self._met[id(value)] = len(self._met), value
        parts = [self.hash(part) for part in self._parts(value)]
        parts = sorted(parts) if isinstance(value, set | frozenset) else parts
        return hashlib.sha256(b",".join([type(value).__name__.encode(), *parts])).digest()

    def _is_users(self, module: str | None) -> bool:
        package, file = str(module).partition(".")[0], getattr(sys.modules.get(str(module)), "__file__", None)
        if package in ("uno_env", "uno_agents", *sys.stdlib_module_names):
            return False
        return package in (self._package, "__main__") or (file is not None and not file.startswith(_LIBRARIES))

    def _parts(self, value: Any) -> Iterable[Any]:
        torch = sys.modules.get("torch")
        if isinstance(value, _IGNORED) or (torch and isinstance(value, torch.Generator)):
            return ()
        if torch and isinstance(value, torch.Tensor):
            return str(value.dtype), [*value.shape], value.detach().cpu().flatten().view(torch.uint8).numpy().tobytes()
        if type(value) in (list, tuple, set, frozenset, dict):
            return value.items() if isinstance(value, dict) else value
        if isinstance(value, types.ModuleType):
            return [value.__name__]
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, type | types.FunctionType):
            return value.__qualname__, self._inside(value) if self._is_users(value.__module__) else value.__module__
        if isinstance(value, property | functools.cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if isinstance(value, staticmethod | classmethod) or (callable(value) and "__wrapped__" in dir(value)):
            return [value.__wrapped__]
        return [[*part] if isinstance(part, Iterator) else part for part in value.__reduce_ex__(4)]

    def _inside(self, value: type | types.FunctionType) -> Any:
        if isinstance(value, type):
            own = {name: part for name, part in vars(value).items() if callable(part) or not re.match("__|_abc", name)}
            return value.__bases__, own
        names, spaces = sorted(_names_in(value.__code__)), [value.__globals__]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        modules = [*cells, *map(sys.modules.get, names)]  # The second are those that it imports itself.
        for space in spaces:  # It grows, by the user's modules whose attributes the function may read.
            for found in (*modules, *map(space.get, names)):
                if isinstance(found, types.ModuleType) and self._is_users(found.__name__):
                    spaces += [vars(found)] * all(vars(found) is not other for other in spaces)
        named = [[space[name] for name in names if name in space and not name.startswith("__")] for space in spaces]
        return value.__code__, value.__defaults__, value.__kwdefaults__, cells, named


def _names_in(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(own) for own in code.co_consts if isinstance(own, types.CodeType)))


def files_named(values: Iterable[Any]) -> Iterator[bytes]:
    """A digest of each file that these values name, and of each in a folder that they name."""
    for value in values:
        if isinstance(value, str) and os.path.exists(path := check_path(value)):  # noqa: PTH110
            for one in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
                with one.open("rb") as file:
                    yield hashlib.file_digest(file, "sha256").digest()


def digest_of(player: Player) -> str | None:
    """Empty for a scripted player, which never changes. None if some part of the agent cannot be read."""
    if type(agent := player.agent) is ScriptedAgent and not runs_code(player.name or ""):
        return ""
    if type(agent) in (ModelAgent, TabularAgent):
        return hashlib.sha256(agent.weights.tobytes()).hexdigest()[:16]
    player.reseed(0)
    try:
        state = _Hasher(type(agent).__module__.partition(".")[0]).hash([package_version(), agent])
    except Exception:  # Such as a handle to memory outside Python.
        print(f"Part of {player} cannot be read, so no later run can tell that it is the same agent.", file=sys.stderr)
        return None
    files = files_named(split_settings(player.name or "")[1].values())
    return (state[: STATE_LENGTH // 2] + hashlib.sha256(b"".join([state, *files])).digest()).hex()[:16]


def source_of(player: Player) -> str:
    if player.name is None and type(player.agent) is ScriptedAgent:
        return player.agent.name
    return player.name or f"{type(player.agent).__module__}:{type(player.agent).__qualname__}"


def identity(source: str, digest: str | None) -> list[str]:
    """For a run's setting. An agent with no digest is never taken for one that played before."""
    return [source, uuid.uuid4().hex if digest is None else digest]
