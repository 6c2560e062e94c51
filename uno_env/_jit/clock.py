"""Keeping the time spent compiling out of time limits."""

import collections
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event

_LONGEST_COMPILE = 900.0


class _Postponer(event.Listener):  # type: ignore[misc]
    """Hears every thread take and release the compiler's lock, which a thread can hold several times over."""

    def __init__(self, postpone: Callable[[float], None]) -> None:
        self._postpone = postpone
        self._lock = threading.Lock()
        self._holds = collections.Counter[int]()  # By thread.
        self._started = 0.0
        self._closed = False

    def on_start(self, _: Any) -> None:
        with self._lock:
            if self._closed:
                return
            if not self._holds.total():
                self._started = time.monotonic()
                self._postpone(_LONGEST_COMPILE)
            self._holds[threading.get_ident()] += 1

    def on_end(self, _: Any) -> None:
        thread = threading.get_ident()
        with self._lock:
            if not self._holds[thread]:  # It took the lock before we were listening.
                return
            self._holds[thread] -= 1
            if not self._holds.total():
                self._correct()

    def close(self) -> None:
        """Count a compile that another thread is still in as ending now, and hear no more."""
        with self._lock:
            if self._holds.total():
                self._correct()
            self._holds.clear()
            self._closed = True

    def _correct(self) -> None:
        self._postpone(time.monotonic() - self._started - _LONGEST_COMPILE)


@contextlib.contextmanager
def compiling_left_out(postpone: Callable[[float], None]) -> Iterator[None]:
    """Calls `postpone` with seconds that add up to each compile's: plenty as it starts, and the correction after."""
    with contextlib.closing(_Postponer(postpone)) as listener, event.install_listener("numba:compiler_lock", listener):
        yield
