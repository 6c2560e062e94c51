"""Hashing an agent as it is in memory: its attributes, its code, and the globals that this code names."""

import concurrent.futures
import functools
import hashlib
import io
import logging
import random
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
    np.random.Generator,
    np.random.RandomState,
    random.Random,
    Usage,
    Told,
    io.IOBase,
    logging.Logger,
    type(threading.Lock()),
    type(threading.RLock()),
    threading.Thread,
    concurrent.futures.Executor,
)
_PICKLE_PROTOCOL = 4


class Hasher:
    """Hashes any object. Unlike a pickle, it sees inside code, and gives the same bytes in every process."""

    def __init__(self, agent: Any) -> None:
        self._agent_package = type(agent).__module__.partition(".")[0]
        # By id: the order in which an object was met, and the object, which is kept so that its id is not reused.
        self._met: dict[int, tuple[int, Any]] = {}
        self.texts: set[str] = set()
        """The strings that it has hashed, which include the names of the libraries' modules that it met."""

    def met(self) -> list[Any]:
        """Return the objects that it has hashed, but for numbers, strings and tuples."""
        return [value for _, value in self._met.values()]

    def hash(self, value: Any) -> bytes:
        """Return bytes that stand for a value and all that it refers to. An object met before gives just its number."""
        if type(value) is str:
            self.texts.add(value)
        if type(value) in (types.NoneType, bool, int, float, complex, str):
            return repr(value).encode()
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).digest()
        if not isinstance(value, tuple | frozenset):  # Whether two of these are one object is a matter of chance.
            if id(value) in self._met:
                number, _ = self._met[id(value)]
                return b"#%d" % number
            self._met[id(value)] = (len(self._met), value)
        hashes = [self.hash(part) for part in self._parts(value)]
        if isinstance(value, set | frozenset):
            hashes.sort()
        return hashlib.sha256(b",".join([type(value).__name__.encode(), *hashes])).digest()

    def _is_user_module(self, name: str | None) -> bool:
        """Whether a module is in the agent's package, is the main script, or lies outside the installed libraries."""
        name = str(name)
        package = name.partition(".")[0]
        if package in ("uno_env", "uno_agents") or package in sys.stdlib_module_names:
            return False
        if package in (self._agent_package, "__main__"):
            return True
        file = getattr(sys.modules.get(name), "__file__", None)
        return file is not None and not file.startswith(LIBRARIES)

    def _parts(self, value: Any) -> Iterable[Any]:
        """Return the values that an object's hash is made from."""
        torch = sys.modules.get("torch")
        if isinstance(value, _IGNORED) or (torch and isinstance(value, torch.Generator)):
            return ()
        if torch and isinstance(value, torch.Tensor):
            contents = value.detach().cpu().flatten().view(torch.uint8).numpy().tobytes()
            return str(value.dtype), list(value.shape), contents
        if type(value) is dict:
            return value.items()
        if type(value) in (list, tuple, set, frozenset):
            return value  # type: ignore[no-any-return]
        if isinstance(value, types.ModuleType):
            return [value.__name__]
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, type | types.FunctionType):
            return value.__qualname__, self._definition(value)
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod) or (callable(value) and "__wrapped__" in dir(value)):
            return [value.__wrapped__]
        reduced = value.__reduce_ex__(_PICKLE_PROTOCOL)
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _definition(self, value: type | types.FunctionType) -> Any:
        """Return what defines a class or function of the user's. For a library's, it is just the module's name."""
        if not self._is_user_module(value.__module__):
            return value.__module__
        if isinstance(value, type):
            members = {
                name: member
                for name, member in vars(value).items()
                if callable(member) or not name.startswith(("__", "_abc"))
            }
            return value.__bases__, members

        names = sorted(_names_in(value.__code__))
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        globals_read = []
        for namespace in self._namespaces(value, names, closure):
            globals_read.append([namespace[name] for name in names if name in namespace and not name.startswith("__")])
        return value.__code__, value.__defaults__, value.__kwdefaults__, closure, globals_read

    def _namespaces(self, function: types.FunctionType, names: list[str], closure: list[Any]) -> list[dict[str, Any]]:
        """Return a function's globals, and those of each of the user's modules whose attributes it may read."""
        imported_inside = [sys.modules.get(name) for name in names]
        namespaces = [function.__globals__]
        for namespace in namespaces:  # The list grows as modules are found, and those are searched in turn.
            named = [namespace.get(name) for name in names]
            for value in [*closure, *imported_inside, *named]:
                if not isinstance(value, types.ModuleType) or not self._is_user_module(value.__name__):
                    continue
                if all(vars(value) is not known for known in namespaces):
                    namespaces.append(vars(value))
        return namespaces


def _names_in(code: types.CodeType) -> set[str]:
    """Return the global and attribute names that some code uses, with those of the functions nested in it."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names |= _names_in(constant)
    return names
