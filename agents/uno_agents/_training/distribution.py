"""A policy over the legal actions."""

import functools

import torch
from torch import Tensor

from uno_env.encoding import NUM_ACTIONS

_ILLEGAL = -1e8


class MaskedCategorical:
    """A softmax over each row's legal actions. They are a few of the 89, so it keeps only them, in one flat list.

    Args:
        logits: Of shape `(n, 89)`.
        mask: Of the same shape, not 0 for each legal action.
    """

    def __init__(self, logits: Tensor, mask: Tensor) -> None:
        # These three have an entry for each legal action: its place in the flattened logits, its row and its number.
        self._cells = mask.flatten().nonzero()[:, 0]
        self._rows = self._cells // NUM_ACTIONS
        self._actions = self._cells - NUM_ACTIONS * self._rows
        self._zero_per_row = logits.new_zeros(len(mask))
        legal_logits = logits.flatten().index_select(0, self._cells)
        shifted = legal_logits - self._highest_in_row(legal_logits.detach())
        log_totals = self._row_sums(shifted.exp()).log()
        self._logprobs = shifted - log_totals.index_select(0, self._rows)

    def _row_sums(self, per_action: Tensor) -> Tensor:
        return self._zero_per_row.index_add(0, self._rows, per_action)

    def _highest_in_row(self, per_action: Tensor) -> Tensor:
        """For each legal action, the highest value in its row."""
        highest = self._zero_per_row.scatter_reduce(0, self._rows, per_action, "amax", include_self=False)
        return highest.index_select(0, self._rows)

    def sample(self) -> Tensor:
        """Draw an action for each row."""
        uniform = torch.rand_like(self._logprobs).clamp(min=1e-12)
        gumbel_noise = -(-uniform.log()).log()
        scores = self._logprobs + gumbel_noise
        is_best = scores == self._highest_in_row(scores)
        return self._zero_per_row.long().scatter_reduce(0, self._rows, self._actions * is_best, "amax")

    def logprob(self, action: Tensor) -> Tensor:
        """The log-probability of one action in each row.

        Args:
            action: Legal actions, of shape `(n,)`.
        """
        is_chosen = self._actions == action.index_select(0, self._rows)
        return self._row_sums(self._logprobs * is_chosen)

    def kl(self, logprobs: Tensor) -> Tensor:
        """Each row's KL divergence from this policy to another.

        Args:
            logprobs: The other's, of shape `(n, 89)`.
        """
        other = logprobs.flatten().index_select(0, self._cells)
        return self._row_sums(self._logprobs.exp() * (self._logprobs - other))

    @functools.cached_property
    def entropy(self) -> Tensor:
        """The entropy of each row."""
        return -self._row_sums(self._logprobs.exp() * self._logprobs)

    @functools.cached_property
    def logprobs(self) -> Tensor:
        """The log-probabilities, of shape `(n, 89)`, with -1e8 for each illegal action."""
        cells = self._logprobs.new_full((len(self._zero_per_row) * NUM_ACTIONS,), _ILLEGAL)
        return cells.scatter(0, self._cells, self._logprobs).view(-1, NUM_ACTIONS)
