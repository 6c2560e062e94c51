"""Who is at a table, who is being waited for, and who may start it or hand a seat over."""

from typing import Any

from uno_agents._apps.web.table import Table
from uno_env._render.words import ONLOOKER

PATIENCE = 60.0  # The seconds for which a person may keep the table waiting before anyone may go on without them.


class Lobby:
    """Tracks which seats are `present`, and decides on requests to start the table or to hand a seat over.

    A request that is not allowed is ignored, as the page that sent it may only have been a moment behind.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.present: set[int] = set()

    def _waits(self) -> dict[int, float]:
        """Return the seconds for which the table has waited for each seat. Who is asked in a window is a secret."""
        table = self.table
        if table.session.in_window:
            return {}
        return {seat: table.stopwatch.waited(seat) for seat in table.people if table.moves_of(seat)}

    def awaited(self) -> list[int]:
        """Return the seats that everyone may be told the table is waiting for.

        Even where everyone is asked for a Speed Play, to be slow over it hints at a twin. So then a seat is named
        only if it is absent or has used up the `PATIENCE`.
        """
        is_public = self.table.game.phase != "speed"
        waits = self._waits().items()
        return [seat for seat, waited in waits if is_public or waited >= PATIENCE or seat not in self.present]

    def next_change(self) -> float | None:
        """Return the seconds until the clock alone changes anything, or None if it will not."""
        seconds_left = self.table.seconds_left()
        if seconds_left is not None:
            return seconds_left
        if len(self.table.people) == 1:
            return None
        return min((PATIENCE - waited for waited in self._waits().values() if waited < PATIENCE), default=None)

    def _is_in_charge(self, seat: int) -> bool:
        return seat == self.table.host or self.table.host not in self.present

    def missing(self) -> list[int]:
        """Return the seats that have neither their person nor an agent."""
        people = self.table.people.items()
        return [seat for seat, person in people if seat != ONLOOKER and seat not in self.present and not person.away]

    def may_start(self, seat: int) -> bool:
        return not self.table.started and self._is_in_charge(seat) and not self.missing()

    def may_hand_over(self, by: int, seat: int, away: bool) -> bool:
        """Whether the person in seat `by` may give a seat to the agent, or take it back if `away` is false."""
        table = self.table
        if seat == ONLOOKER or table.people[seat].away == away or table.game.seat is None:
            return False
        if by in (seat, table.host):
            return True
        is_gone = self._is_in_charge(by) and seat not in self.present
        is_slow = self._waits().get(seat, -1) >= PATIENCE
        return away and (is_gone or is_slow)

    def may_rematch(self, seat: int) -> bool:
        """Whether a person may ask for the next table. Only the host has been allowed to make one."""
        table = self.table
        return seat == table.host and table.game.seat is None and table.people[seat].rematch is None

    def start(self, by: int) -> None:
        if self.may_start(by):
            self.table.start()

    def hand_over(self, by: int, seat: Any, away: bool) -> None:
        if type(seat) is int and seat in self.table.people and self.may_hand_over(by, seat, away):
            self.table.hand_over(seat, away)
