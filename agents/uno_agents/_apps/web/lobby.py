"""Who is at a table, who is being waited for, and who may start it or hand a seat over."""

from typing import Any

from uno_agents._apps.web.table import Table
from uno_env._render.words import ONLOOKER

PATIENCE = 60.0  # The seconds for which a person may keep the table waiting before anyone may go on without them.


class Company:
    """A request that is not allowed is ignored, as the page that sent it may only have been a moment behind."""

    def __init__(self, table: Table) -> None:
        self.table, self.present = table, set[int]()

    def _waits(self) -> dict[int, float]:
        """By seat, the seconds for which the table has waited. Who is asked in a window is a secret."""
        table = self.table
        seats = () if table.session.in_window else filter(table.moves_of, table.people)
        return {seat: table.stopwatch.waited(seat) for seat in seats}

    def awaited(self) -> list[int]:
        """Even where everyone is asked for a Speed Play, to be slow over it hints at a twin."""
        is_public = self.table.game.phase != "speed"
        waits = self._waits().items()
        return [seat for seat, waited in waits if is_public or waited >= PATIENCE or seat not in self.present]

    def next_change(self) -> float | None:
        """The seconds until the clock alone changes anything."""
        if (left := self.table.seconds_left()) is not None:
            return left
        waits = self._waits().values() if len(self.table.people) > 1 else ()
        return min((PATIENCE - waited for waited in waits if waited < PATIENCE), default=None)

    def _is_in_charge(self, seat: int) -> bool:
        return seat == self.table.host or self.table.host not in self.present

    def missing(self) -> list[int]:
        """The seats that have neither their person nor an agent."""
        people = self.table.people.values()
        return [own.seat for own in people if own.seat not in (ONLOOKER, *self.present) and not own.away]

    def may_start(self, seat: int) -> bool:
        return not self.table.started and self._is_in_charge(seat) and not self.missing()

    def may_hand_over(self, by: int, seat: int, away: bool) -> bool:
        table = self.table
        if seat == ONLOOKER or table.people[seat].away == away or table.game.seat is None or len(table.people) == 1:
            return False
        is_gone = self._is_in_charge(by) and seat not in self.present
        is_slow = self._waits().get(seat, -1) >= PATIENCE
        return by in (seat, table.host) or (away and (is_gone or is_slow))

    def start(self, by: int) -> None:
        if self.may_start(by):
            self.table.start()

    def hand_over(self, by: int, seat: Any, away: bool) -> None:
        if type(seat) is int and seat in self.table.people and self.may_hand_over(by, seat, away):
            self.table.hand_over(seat, away)
