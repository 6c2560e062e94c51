"""Saying now and then how far a long job has come."""

import sys
import time

_SECONDS = 10


class Progress:
    def __init__(self, total: int, unit: str) -> None:
        self._total, self._unit, self._told = total, unit, time.monotonic()

    def tell(self, done: int, more: str = "") -> None:
        if time.monotonic() - self._told > _SECONDS:
            print(f"Done: {done:,} of about {self._total:,} {self._unit}.{more}", file=sys.stderr)
            self._told = time.monotonic()
