"""A network with no hand-made features."""

import torch
from torch import Tensor, nn

from uno_agents._players.policy import MAX_EVENTS
from uno_env import encoding
from uno_env._toolkit.checks import check_integer

_FACTS = encoding.SECTIONS["winner"].start  # These first entries are codes, such as the top card, and change in play.
_BUCKETS, _PRIME = 8191, 1_000_003


class Plain(nn.Module):
    """Two hidden layers over the whole observation and the last events. It suits the small games.

    Args:
        width: Of each hidden layer, up to 8,192.
        history: The rows of events that it reads, up to 10,000.
    """

    def __init__(self, width: int = 128, history: int = 32) -> None:
        super().__init__()
        width, self.history = check_integer("width", width, 1, 8192), check_integer("history", history, 0, MAX_EVENTS)
        self.counts, self.codes = (
            nn.Linear(encoding.OBSERVATION_SIZE, width, bias=False),
            nn.EmbeddingBag(_BUCKETS, width, mode="sum"),
        )
        self.hidden = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.policy, self.value = nn.Linear(width, encoding.NUM_ACTIONS), nn.Linear(width, 1)
        nn.init.normal_(self.codes.weight, std=0.05)
        nn.init.zeros_(self.policy.weight)
        nn.init.zeros_(self.policy.bias)

    def forward(self, seen: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the logits and the values.

        Args:
            seen: As docs/networks.md describes it.
        """
        codes = seen["observation"][:, :_FACTS].long()
        if self.history:
            kind, seat, other, action, *_, unseen = seen["events"].unbind(-1)
            codes = torch.cat([codes, (((unseen.long() * 90 + action) * 17 + other) * 17 + seat) * 64 + kind], 1)
        codes = (codes * _PRIME + torch.arange(codes.shape[1], device=codes.device)) % _BUCKETS
        counts, weights = seen["observation"], self.counts.weight
        if not torch.compiler.is_exporting():  # In a small game most columns are always 0, and cost most of the time.
            used = counts.amax(0).nonzero()[:, 0]
            counts, weights = counts[:, used], weights[:, used]
        hidden = self.hidden(nn.functional.linear(counts.clamp(max=8).float(), weights) + self.codes(codes))
        return self.policy(hidden), self.value(hidden)[:, 0]
