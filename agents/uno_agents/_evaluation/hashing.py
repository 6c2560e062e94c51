"""Hashing an agent as it is in memory: its attributes, its code, and the globals that this code names."""

import concurrent.futures
import functools
import hashlib
import io
import logging
import random
import re
import sys
import sysconfig
import threading
import types
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from uno_agents._policies.text import Told, Usage

LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
# None of these decides which policy an agent plays.
_IGNORED = (
    *(np.random.Generator, np.random.RandomState, random.Random, Usage, Told, io.IOBase, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock()), threading.Thread, concurrent.futures.Executor),
)


class Hasher:
    """Unlike a pickle, it sees inside code, and gives the same bytes in every process."""

    def __init__(self, agent: Any) -> None:
        self._package = type(agent).__module__.partition(".")[0]
        self._met: dict[int, tuple[int, Any]] = {}
        self.texts: set[str] = set()
        """The strings that it has hashed, which include the names of the libraries' modules that it met."""

    def met(self) -> list[Any]:
        """The objects that it has hashed, but for numbers, strings and tuples."""
        return [value for _, value in self._met.values()]

    def hash(self, value: Any) -> bytes:
        if type(value) is str:
            self.texts.add(value)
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
        return package in (self._package, "__main__") or (file is not None and not file.startswith(LIBRARIES))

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
