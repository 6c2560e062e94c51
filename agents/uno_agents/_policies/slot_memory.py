"""What a policy remembers for each seat that it plays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._jit.decorators import Integers
from uno_env._seats.views import Views


class SlotMemory:
    """A row of numbers for each slot, which is one seat of one game. A row is zeros at its seat's first decision."""

    def __init__(self, width: int, dtype: type = np.float32) -> None:
        self._rows: NDArray[Any] = np.zeros((0, width), dtype)

    def read(self, views: Views) -> NDArray[Any]:
        """Return a copy of each view's row."""
        slots_needed = views.slot.max(initial=-1) + 1
        if slots_needed > len(self._rows):
            self._rows = np.pad(self._rows, [(0, 2 * slots_needed - len(self._rows)), (0, 0)])
        self._rows[views.slot[views.first]] = 0
        return self._rows[views.slot]

    def write(self, slots: Integers, rows: NDArray[Any]) -> None:
        """Replace the rows of slots that have been read."""
        self._rows[slots] = rows
