"""Exact values on a tree in sequence form. A policy is the probability of each sequence's last move, for all seats.

The first sequences are the empty ones, one for each seat. Those of each information state follow, side by side.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uno_env._encoding.rewards import loss_of
from uno_env._jit.decorators import Doubles, IntegerRows, NumberRows, entry, jit
from uno_env._tree import FIRST, PARENT, SEAT, Tree

EVERY_SEAT = -1


@jit
def stop_of(states: IntegerRows, row: int, sequences: int) -> int:
    """Return where an information state's sequences end."""
    return states[row + 1, FIRST] if row + 1 < len(states) else sequences


@entry
def write_reach(states: IntegerRows, seat: int, policy: Doubles, reach: Doubles) -> None:
    """Write the probability that a seat plays each of its whole sequences, if it gets the chance."""
    for row in range(len(states)):
        if seat == EVERY_SEAT or states[row, SEAT] == seat:
            for sequence in range(states[row, FIRST], stop_of(states, row, len(policy))):
                reach[sequence] = reach[states[row, PARENT]] * policy[sequence]


@entry
def _add_payoffs(
    ends: NumberRows, chances: Doubles, reach: Doubles, seat: int, paid: Doubles, payoffs: Doubles
) -> None:
    """Add each ending's weighted reward to the payoff of the seat's last sequence before it.

    A row of `ends` has each seat's last sequence and then the winner. `paid` has the seat's reward for each winner.
    """
    players = ends.shape[1] - 1
    for row in range(len(chances)):
        payoff = chances[row] * paid[ends[row, players]]
        for other in range(players):
            payoff *= 1.0 if other == seat else reach[ends[row, other]]
        payoffs[ends[row, seat]] += payoff


@entry
def _best_total(states: IntegerRows, seat: int, payoffs: Doubles) -> float:
    """Return the value of a seat's best response, and leave in `payoffs` each sequence's value under it."""
    for row in range(len(states) - 1, -1, -1):
        if states[row, SEAT] == seat:
            best = -np.inf
            for sequence in range(states[row, FIRST], stop_of(states, row, len(payoffs))):
                best = max(best, payoffs[sequence])
            payoffs[states[row, PARENT]] += best
    return float(payoffs[seat])


def reach_of(tree: Tree, policy: Doubles) -> Doubles:
    """Return the probabilities that `write_reach` writes, for every seat."""
    reach = np.ones(tree.sequences)
    write_reach(tree.states, EVERY_SEAT, policy, reach)
    return reach


def payoffs_of(tree: Tree, reach: Doubles, seat: int, wins_only: bool = False) -> Doubles:
    """Return what the endings right after each of a seat's sequences pay it, weighted by chance and the others."""
    payoffs = np.zeros(tree.sequences)
    teams = tree.rules.num_teams
    paid = np.full(tree.rules.num_players, 0.0 if wins_only else loss_of(teams))
    paid[seat % teams :: teams] = 1
    for ends, chances in tree.endings:
        _add_payoffs(ends, chances, reach, seat, paid, payoffs)
    return payoffs


class Values(NamedTuple):
    """For each seat: what a policy gets, and what the best response to the other seats would."""

    values: Sequence[float]
    best_responses: Sequence[float]

    @property
    def nash_conv(self) -> float:
        return sum(self.best_responses) - sum(self.values)


def values_of(tree: Tree, policy: Doubles, wins_only: bool = False, others: Doubles | None = None) -> Values:
    """Return each seat's value and its best response's, in the "win" reward or as probabilities of winning.

    The other seats play the same policy, unless `others` is given.
    """
    reach = reach_of(tree, policy)
    others_reach = reach if others is None else reach_of(tree, others)
    values = []
    best_responses = []
    for seat in range(tree.rules.num_players):
        payoffs = payoffs_of(tree, others_reach, seat, wins_only)
        values.append(float(payoffs @ reach))
        best_responses.append(_best_total(tree.states, seat, payoffs))
    return Values(values, best_responses)


def rewards_of(tree: Tree, policies: Sequence[Doubles]) -> Doubles:
    """Return each seat's mean "win" reward, when each plays its own policy."""
    seats = np.arange(tree.rules.num_players)
    seat_of_sequence = np.append(seats, tree.states[:, SEAT].repeat(tree.sizes()))
    reach = reach_of(tree, np.stack(policies)[seat_of_sequence, np.arange(tree.sequences)])
    return np.array([payoffs_of(tree, reach, seat) @ reach for seat in seats.tolist()])


def best_policy(tree: Tree, policy: Doubles) -> Doubles:
    """Return each seat's best response to the others. Moves that are equally good are equally likely."""
    players = tree.rules.num_players
    reach = reach_of(tree, policy)
    move_values = np.zeros(tree.sequences)
    for seat in range(players):
        payoffs = payoffs_of(tree, reach, seat)
        _best_total(tree.states, seat, payoffs)
        move_values += payoffs
    best_values = np.maximum.reduceat(move_values, tree.states[:, FIRST])
    is_best = np.zeros(tree.sequences)
    is_best[players:] = move_values[players:] == best_values.repeat(tree.sizes())
    return normalised(tree, is_best)


def normalised(tree: Tree, weights: Doubles) -> Doubles:
    """Return a policy in proportion to some weights, and uniform where they are all zero."""
    policy = np.ones(tree.sequences)
    sizes = tree.sizes()
    players = tree.rules.num_players
    if len(sizes):
        totals = np.add.reduceat(weights, tree.states[:, FIRST])
        policy[players:] = weights[players:] + (totals == 0).repeat(sizes)
        policy[players:] /= np.where(totals == 0, sizes, totals).repeat(sizes)
    return policy
