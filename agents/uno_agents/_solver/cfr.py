"""Predictive CFR+ (Farina, Kroer and Sandholm, 2021), with alternating updates and quadratic averaging."""

import numpy as np

from uno_agents._solver.values import normalised, payoffs_of, reach_of, stop_of, write_reach
from uno_env._jit.decorators import Doubles, IntegerRows, entry
from uno_env._tree import FIRST, PARENT, SEAT, Tree


@entry
def _update(states: IntegerRows, seat: int, payoffs: Doubles, regrets: Doubles, policy: Doubles) -> None:
    """Update one seat's regrets and policy, from the leaves up.

    The new policy matches the regrets as they will be if this iteration's come again.
    """
    for row in range(len(states) - 1, -1, -1):
        if states[row, SEAT] == seat:
            first = states[row, FIRST]
            stop = stop_of(states, row, len(policy))
            value = 0.0
            total = 0.0
            for sequence in range(first, stop):
                value += policy[sequence] * payoffs[sequence]
            payoffs[states[row, PARENT]] += value
            for sequence in range(first, stop):
                regrets[sequence] = max(regrets[sequence] + payoffs[sequence] - value, 0.0)
                policy[sequence] = max(regrets[sequence] + payoffs[sequence] - value, 0.0)
                total += policy[sequence]
            for sequence in range(first, stop):
                policy[sequence] = policy[sequence] / total if total > 0 else 1 / (stop - first)


class Solver:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.iterations = 0
        self._regrets = np.zeros(tree.sequences)
        self._weighted_reach = np.zeros(tree.sequences)
        self._policy = normalised(tree, self._weighted_reach)
        self._reach = reach_of(tree, self._policy)

    def iterate(self) -> None:
        """Update each seat in turn, and add the new policy to the average."""
        tree = self._tree
        for seat in range(tree.rules.num_players):
            payoffs = payoffs_of(tree, self._reach, seat)
            _update(tree.states, seat, payoffs, self._regrets, self._policy)
            write_reach(tree.states, seat, self._policy, self._reach)
        self.iterations += 1
        self._weighted_reach += self.iterations**2 * self._reach

    def average_policy(self) -> Doubles:
        """Return the average of the policies so far, each weighted by the square of its iteration."""
        return normalised(self._tree, self._weighted_reach)
