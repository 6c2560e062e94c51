"""A belief model: from what a seat knows, predict the cards in the other hands.

Card counting gives each kind of card a chance in proportion to its unseen copies. The network learns a correction to
that from how the others have played, and starts with none, so untrained it is card counting. The hidden hands are
privileged, and serve only as labels.

python belief_model.py [UPDATES]
"""

import sys
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

import uno_agents
from uno_env import BatchEnv, Rules, encoding

RULES = Rules("classic", num_players=4)
UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 1500
DECK = np.array([RULES.cards().get(name, 0) for name in encoding.CARD_NAMES])
HISTORY, OTHERS, CARDS = 16, RULES.num_players - 1, len(DECK)


class Belief(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.event = nn.Embedding(4 * 128, 8)  # For an event's kind, two seats and action.
        inputs = encoding.OBSERVATION_SIZE + HISTORY * 8
        self.correction = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, OTHERS * CARDS))
        for parameter in self.correction[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, observations: np.ndarray, events: np.ndarray) -> torch.Tensor:
        """For each other place, the log probability that a card picked from its hand is of each kind."""
        parts = encoding.split(observations)
        unseen = DECK - parts["hand"] - parts["discards"] - (parts["top"] == np.arange(CARDS))
        counting = torch.from_numpy(unseen).float().clamp(min=1e-9).log()
        recent = self.event(torch.from_numpy(events[..., :4]).long() + 128 * torch.arange(4)).sum(2).flatten(1)
        correction = self.correction(torch.cat([torch.from_numpy(observations).float().log1p(), recent / 8], 1))
        return (counting[:, None] + correction.view(-1, OTHERS, CARDS)).log_softmax(2)


def losses(model: Belief, seed: int, tables: int, steps: int) -> Iterator[torch.Tensor]:
    """At every fifth choice of games between `heuristic` players: each table's log loss per hidden card."""
    batch, player = BatchEnv(tables, seed, rules=RULES, history=HISTORY, skip_forced=True), uno_agents.load("heuristic")
    step = batch.reset()
    for _ in range(steps):
        for _ in range(5):
            step = batch.step(player.act(step.observation, step.action_mask))
        hands = torch.from_numpy(batch.hands()[:, 1 : RULES.num_players]).float()
        yield -(hands * model(step.observation, batch.events())).sum((1, 2)) / hands.sum((1, 2))


@torch.no_grad()
def measured(model: Belief) -> str:
    """On games that training does not deal. Tables are independent, so they are the interval's unit."""
    by_table = torch.stack(list(losses(model, seed=1, tables=2000, steps=40))).mean(0)
    mean, margin = by_table.mean(), 1.96 * by_table.std() / len(by_table) ** 0.5
    return f"{mean:.3f} (95% interval {mean - margin:.3f} to {mean + margin:.3f}; log loss in nats per hidden card)"


torch.manual_seed(0)
model = Belief()
print("untrained:", measured(model))
optimizer = torch.optim.Adam(model.parameters(), 3e-3)
for loss in losses(model, seed=0, tables=512, steps=UPDATES):
    optimizer.zero_grad()
    loss.mean().backward()
    optimizer.step()
print("trained:", measured(model))
