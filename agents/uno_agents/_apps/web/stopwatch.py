"""How long each person takes over a question."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple


class _Asked(NamedTuple):
    question: str
    since: float
    interrupted: bool = False


class Stopwatch:
    def __init__(self) -> None:
        self._asked: dict[int, _Asked] = {}

    def follow(self, questions: Mapping[int, str]) -> None:
        """Start timing each seat's open question, unless it is the same as before."""
        for seat, question in questions.items():
            if seat not in self._asked or self._asked[seat].question != question:
                self._asked[seat] = _Asked(question, time.monotonic())

    def interrupt(self, seat: int) -> None:
        """Mark the seat's time as unknown, because no page will have shown its question from start to finish."""
        if seat in self._asked:
            self._asked[seat] = self._asked[seat]._replace(interrupted=True)

    def waited(self, seat: int) -> float:
        """Return the seconds since the seat was asked."""
        return time.monotonic() - self._asked[seat].since

    def note(self, seat: int, shown_for: Any) -> dict[str, Any]:
        """Return the note on how long an answer took.

        The page reports `shown_for`, as it shows the question only after the others' moves. That figure is used
        unless it is longer than the server has waited.
        """
        if self._asked[seat].interrupted:
            return {"interrupted": True}
        longest = self.waited(seat)
        is_possible = isinstance(shown_for, int | float) and 0 <= shown_for < longest
        return {"seconds": round(shown_for if is_possible else longest, 2), "interrupted": False}
