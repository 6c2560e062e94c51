"""Keeping the time spent compiling out of time limits."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from numba.core import event

_LONGEST_COMPILE = 900.0


class _Postponer(event.Listener):  # type: ignore[misc]
    def __init__(self, postpone: Callable[[float], None]) -> None:
        self._postpone, self._starts = postpone, list[float]()

    def on_start(self, _: Any) -> None:
        self._starts.append(time.monotonic())
        if len(self._starts) == 1:
            self._postpone(_LONGEST_COMPILE)

    def on_end(self, _: Any) -> None:
        started = self._starts.pop()
        if not self._starts:
            self._postpone(time.monotonic() - started - _LONGEST_COMPILE)


def compiling_left_out(postpone: Callable[[float], None]) -> contextlib.AbstractContextManager[Any]:
    """Calls `postpone` with seconds that add up to each compile's: plenty as it starts, and the correction after."""
    return event.install_listener("numba:compiler_lock", _Postponer(postpone))  # type: ignore[no-any-return]
