"""Keeping partners apart. One agent in two seats of a team could remember one hand while it plays the other."""

from collections.abc import Sequence

import numpy as np

from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.policy import Policy

_SEATS = np.arange(MAX_PLAYERS)
_GAPS = _SEATS[:, None] - _SEATS  # `_GAPS[seat, other]` is above 0 where the other seat comes first.


class Partners:
    """Gives an agent that has a memory the first of its seats in a team, and a copy of it each of the others.

    Args:
        copies_objects: Whether to copy the caller's own objects too, and not only agents that were loaded by name.
            Environments and training do not, since such an opponent may be learning while they run.
        allied: The number of an agent whose seats count as one team, whatever the rules.
        seed: For the copies' random numbers.
    """

    def __init__(self, copies_objects: bool = False, allied: int | None = None, seed: int = 0) -> None:
        self._copies_objects = copies_objects
        self._allied = allied
        self._seed = seed
        self._policies: dict[int, Policy] = {}
        self._copies: dict[int, list[Policy]] = {}
        self._members: IntegerRows | None = None
        """By table and seat: how many of the seats before it in its team have the same agent."""

    def seat(self, batch: TableBatch, policies: Sequence[Policy], lineups: IntegerRows) -> None:
        """Take these policies for the agents' numbers, in the games that are going on too."""
        earlier = {id(policy): self._copies[number] for number, policy in self._policies.items()}
        self._policies = {number: policy for number, policy in enumerate(policies) if self._needs_copies(policy)}
        if self._policies and self._allied is None and not batch.tables["teams"].any():
            self._policies = {}
        self._copies = {number: earlier.get(id(policy), []) for number, policy in self._policies.items()}
        self._members = None
        if self._policies:
            self._members = np.zeros_like(lineups)
            self.new_games(batch, batch.rows, lineups)

    def _needs_copies(self, policy: Policy) -> bool:
        return policy.has_memory and (self._copies_objects or policy.name is not None)

    def new_games(self, batch: TableBatch, rows: Integers, lineups: IntegerRows) -> None:
        """Make any copies that these games need, now, before an agent has seen a card of them."""
        if self._members is None:
            return
        lineup = np.where(batch.num_players[rows, None] > _SEATS, lineups[rows], NO_AGENT)
        # By table, seat and other seat: whether the other is in the same team, and comes first.
        is_earlier_partner = (_GAPS > 0) & (_GAPS % batch.num_teams(rows)[:, None, None] == 0)
        for number, policy in self._policies.items():
            numbers_of_agent = [other for other, same in self._policies.items() if same.agent is policy.agent]
            has_agent = np.isin(lineup, numbers_of_agent)  # By table and seat, as are the arrays below.
            is_before = _GAPS > 0 if number == self._allied else is_earlier_partner
            members = (is_before & has_agent[:, None, :]).sum(axis=2)  # It counts the other seats that qualify.
            has_number = lineup == number
            self._members[rows] = np.where(has_number, members, self._members[rows])
            while len(self._copies[number]) < members[has_number].max(initial=0):
                self._add_copy(number)

    def _add_copy(self, number: int) -> None:
        copies = self._copies[number]
        copies.append(self._policies[number].copy())
        copies[-1].reseed(int(np.random.SeedSequence([self._seed, number, len(copies)]).generate_state(1)[0]))

    def reseed(self, random: np.random.Generator) -> None:
        for copies in self._copies.values():
            for partner in copies:
                partner.reseed(random.bit_generator.random_raw() >> 1)

    def share_out(
        self, number: int, policy: Policy, batch: TableBatch, rows: Integers
    ) -> list[tuple[Policy, Integers]]:
        """Divide the tables that wait for an agent among it and its copies."""
        if self._members is None or not self._copies.get(number):
            return [(policy, rows)]
        members = self._members[rows, batch.asked[rows]]
        team = [policy, *self._copies[number]]
        return [(team[member], rows[members == member]) for member in np.unique(members)]
