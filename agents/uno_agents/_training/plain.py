"""A network with no hand-made features."""

import torch
from torch import Tensor, nn

from uno_agents._policies.neural import MAX_EVENTS
from uno_env import encoding
from uno_env._checks import check_flag, check_integer
from uno_env._seats.inputs import WIDE_OBSERVATION_SIZE

# The observation starts with so many entries that are codes, such as the top card, and not counts.
_NUM_CODES = encoding.SECTIONS["winner"].start
# Each code is hashed, with its position, to one of these rows of an embedding.
_BUCKETS = 8191
_PRIME = 1_000_003


class Plain(nn.Module):
    """Two hidden layers over the whole observation and the last events. It suits the small games.

    Args:
        width: Of each hidden layer, up to 8,192.
        history: The rows of events that it reads, up to 10,000.
        context: Whether it reads the context too, which it must under rules that the observation cannot show.
    """

    def __init__(self, width: int = 128, history: int = 32, context: bool = False) -> None:
        super().__init__()
        width = check_integer("width", width, 1, 8192)
        self.history = check_integer("history", history, 0, MAX_EVENTS)
        self.reads_context = check_flag("context", context)
        size = WIDE_OBSERVATION_SIZE if context else encoding.OBSERVATION_SIZE
        self.counts = nn.Linear(size, width, bias=False)
        self.codes = nn.EmbeddingBag(_BUCKETS, width, mode="sum")
        self.hidden = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.policy = nn.Linear(width, encoding.NUM_ACTIONS)
        self.value = nn.Linear(width, 1)
        nn.init.normal_(self.codes.weight, std=0.05)
        nn.init.zeros_(self.policy.weight)
        nn.init.zeros_(self.policy.bias)

    def forward(self, seen: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the logits and the values.

        Args:
            seen: As docs/networks.md describes it.
        """
        counts = seen["observation"]
        if self.reads_context:
            counts = torch.cat([counts, seen["context"]], 1)
        hidden = self.hidden(self._from_counts(counts) + self._from_codes(seen))
        return self.policy(hidden), self.value(hidden)[:, 0]

    def _from_counts(self, counts: Tensor) -> Tensor:
        weights = self.counts.weight
        if not torch.compiler.is_exporting():  # In a small game most columns are always 0, and cost most of the time.
            used = counts.amax(0).nonzero()[:, 0]
            counts = counts[:, used]
            weights = weights[:, used]
        return nn.functional.linear(counts.clamp(max=8).to(weights.dtype), weights)

    def _from_codes(self, seen: dict[str, Tensor]) -> Tensor:
        codes = seen["observation"][:, :_NUM_CODES].long()
        if self.reads_context:
            codes = torch.cat([codes, seen["context"][:, encoding.CONTEXT_SECTIONS["signal"]].long()], 1)
        if self.history:
            kind, seat, other, action, *_, unseen = seen["events"].unbind(-1)
            event_codes = (((unseen.long() * 90 + action) * 17 + other) * 17 + seat) * 64 + kind
            codes = torch.cat([codes, event_codes], 1)
        positions = torch.arange(codes.shape[1], device=codes.device)
        embedded: Tensor = self.codes((codes * _PRIME + positions) % _BUCKETS)
        return embedded
