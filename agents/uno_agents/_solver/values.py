"""Exact values on a tree in sequence form. A policy is the probability of each sequence's last move, for all seats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uno_env._encoding.rewards import loss_of
from uno_env._jit.decorators import Doubles, IntegerRows, NumberRows, entry, jit
from uno_env._tree import FIRST, PARENT, SEAT, Tree

EVERY_SEAT = -1


@jit
def stop_of(states: IntegerRows, row: int, sequences: int) -> int:
    """Where an information state's sequences end."""
    return states[row + 1, FIRST] if row + 1 < len(states) else sequences


@entry
def write_reach(states: IntegerRows, seat: int, policy: Doubles, reach: Doubles) -> None:
    """The probability that a seat plays each of its whole sequences, if it gets the chance."""
    for row in range(len(states)):
        if seat == EVERY_SEAT or states[row, SEAT] == seat:
            for sequence in range(states[row, FIRST], stop_of(states, row, len(policy))):
                reach[sequence] = reach[states[row, PARENT]] * policy[sequence]


@entry
def _add_payoffs(ends: NumberRows, odds: Doubles, reach: Doubles, seat: int, paid: Doubles, payoffs: Doubles) -> None:
    """`paid` has the seat's reward for each winner."""
    players = ends.shape[1] - 1
    for row in range(len(odds)):
        worth = odds[row] * paid[ends[row, players]]
        for other in range(players):
            worth *= 1.0 if other == seat else reach[ends[row, other]]
        payoffs[ends[row, seat]] += worth


@entry
def _best_total(states: IntegerRows, seat: int, payoffs: Doubles) -> float:
    for row in range(len(states) - 1, -1, -1):
        if states[row, SEAT] == seat:
            best = -np.inf
            for sequence in range(states[row, FIRST], stop_of(states, row, len(payoffs))):
                best = max(best, payoffs[sequence])
            payoffs[states[row, PARENT]] += best
    return float(payoffs[seat])


def reach_of(tree: Tree, policy: Doubles) -> Doubles:
    write_reach(tree.states, EVERY_SEAT, policy, reach := np.ones(tree.sequences))
    return reach


def payoffs_of(tree: Tree, reach: Doubles, seat: int, wins_only: bool = False) -> Doubles:
    """What the endings right after each of a seat's sequences pay it, weighted by chance and the others' play."""
    payoffs, teams = np.zeros(tree.sequences), tree.rules.num_teams
    paid = np.full(tree.rules.num_players, 0.0 if wins_only else loss_of(teams))
    paid[seat % teams :: teams] = 1
    for ends, odds in tree.endings:
        _add_payoffs(ends, odds, reach, seat, paid, payoffs)
    return payoffs


class Worth(NamedTuple):
    """For each seat: what a policy gets, and what the best response to the other seats would."""

    values: Sequence[float]
    best_responses: Sequence[float]

    @property
    def nash_conv(self) -> float:
        return sum(self.best_responses) - sum(self.values)


def worth_of(tree: Tree, policy: Doubles, wins_only: bool = False, others: Doubles | None = None) -> Worth:
    """In the "win" reward, or as probabilities of winning.

    The other seats play the same policy, unless `others` is given.
    """
    own, values, best = reach_of(tree, policy), [], []
    theirs = own if others is None else reach_of(tree, others)
    for seat in range(tree.rules.num_players):
        payoffs = payoffs_of(tree, theirs, seat, wins_only)
        values.append(float(payoffs @ own))
        best.append(_best_total(tree.states, seat, payoffs))
    return Worth(values, best)


def best_policy(tree: Tree, policy: Doubles) -> Doubles:
    """Each seat's best response to the others. Moves that are equally good are equally likely."""
    reach, worth, players = reach_of(tree, policy), np.zeros(tree.sequences), tree.rules.num_players
    for seat in range(players):
        _best_total(tree.states, seat, payoffs := payoffs_of(tree, reach, seat))
        worth += payoffs
    worth[players:] = worth[players:] == np.maximum.reduceat(worth, tree.states[:, FIRST]).repeat(tree.sizes())
    return normalised(tree, worth)


def normalised(tree: Tree, weights: Doubles) -> Doubles:
    """A policy in proportion to some weights, and uniform where they are all zero."""
    policy, sizes, players = np.ones(tree.sequences), tree.sizes(), tree.rules.num_players
    if len(sizes):
        totals = np.add.reduceat(weights, tree.states[:, FIRST])
        policy[players:] = weights[players:] + (totals == 0).repeat(sizes)
        policy[players:] /= np.where(totals == 0, sizes, totals).repeat(sizes)
    return policy
