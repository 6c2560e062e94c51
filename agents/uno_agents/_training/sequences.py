"""Training a recurrent network through time.

A *sequence* is all of one seat's decisions in one game of one rollout. It starts from the state that the seat had when
it played the first of them, and the gradients flow back to there.
"""

import dataclasses
from collections.abc import Callable

import torch
from torch import Tensor

from uno_agents._policies.neural import STATE
from uno_agents._policies.torch_modules import Tensors


def first_rows(next_row: Tensor) -> Tensor:
    """Return the rows that start a sequence, given the row of each one's next decision, or -1."""
    is_first = torch.ones_like(next_row, dtype=torch.bool)
    is_first[next_row[next_row >= 0]] = False
    return is_first.nonzero()[:, 0]


@dataclasses.dataclass(frozen=True)
class Sequences:
    """Some sequences, laid out by time step: all of their first decisions, then the second ones, and so on.

    Attributes:
        rows: The rollout's rows in that order.
        goes_on: For each time step, which of its sequences have another decision.
    """

    rows: Tensor
    goes_on: list[Tensor]

    @classmethod
    def starting_at(cls, rows: Tensor, next_row: Tensor) -> "Sequences":
        rows_by_step = []
        goes_on = []
        while len(rows):
            following = next_row[rows]
            rows_by_step.append(rows)
            goes_on.append(following >= 0)
            rows = following[goes_on[-1]]
        return cls(torch.cat(rows_by_step), goes_on)

    def unroll(self, network: Callable[[Tensors], Tensors], inputs: Tensors) -> Tensors:
        """Return the network's outputs for inputs in the order of `rows`, passing its state from step to step."""
        state = inputs[STATE][: len(self.goes_on[0])]
        outputs_by_step = []
        start = 0
        for goes_on in self.goes_on:
            stop = start + len(goes_on)
            now = {name: tensor[start:stop] for name, tensor in inputs.items()}
            outputs = network(now | {STATE: state})
            outputs_by_step.append(outputs)
            state = outputs[STATE][goes_on]
            start = stop
        return {name: torch.cat([outputs[name] for outputs in outputs_by_step]) for name in outputs_by_step[0]}
