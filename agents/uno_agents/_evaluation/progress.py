"""Showing how far a long job has come, and what it had found when it was stopped."""

import sys
import threading
from typing import Any

from tqdm import tqdm


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a long job. Its message has the result so far, and so does `data`."""

    def __init__(self, text: str, data: dict[str, Any]) -> None:
        super().__init__(text)
        self.data = data | {"interrupted": True}


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # Otherwise tqdm starts a thread.
    _lock = threading.RLock()  # The default lock makes a semaphore.


def progress_bar(total: int, unit: str, **options: Any) -> "tqdm[Any]":
    """Return a bar on standard error. A quick job shows nothing, and a log gets a line now and then."""
    pause = 0.5 if sys.stderr.isatty() else 10
    return _Bar(total=total, unit=f" {unit}", unit_scale=True, miniters=0, mininterval=pause, delay=pause, **options)
