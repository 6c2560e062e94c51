"""Networks and losses of the kinds that users write, for tests to name as `support.networks:Name`."""

import torch
from torch import nn

from uno_agents.networks import ppo_loss
from uno_env import encoding


class Small(nn.Module):
    def __init__(self, width=16, history=0, dropout=0.0):
        super().__init__()
        self.history = history
        self.hidden = nn.Sequential(nn.Linear(500 + 8 * history, width), nn.ReLU(), nn.Dropout(dropout))
        self.policy, self.value, self.unused = nn.Linear(width, 89), nn.Linear(width, 1), nn.Linear(1, 1)

    def forward(self, seen):
        parts = [seen["observation"], *([seen["events"].flatten(1)] if self.history else [])]
        hidden = self.hidden(torch.cat(parts, 1).clamp(max=8).float() / 4)
        return self.policy(hidden), self.value(hidden)[:, 0]


class Spying(Small):
    """It keeps what it is shown."""

    def __init__(self, **sizes):
        super().__init__(**sizes)
        self.shown = []

    def forward(self, seen):
        self.shown.append(seen)
        return super().forward(seen)


class Peeking(Spying):
    """Its policy reads the hands."""

    sees_hands = True

    def __init__(self):
        super().__init__()
        self.peek = nn.Linear(16 * 64, 89, bias=False)

    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits + self.peek(seen["hands"].flatten(1).float()) + 9 * (torch.arange(89) < 64), values


class Branching(Small):
    """ONNX cannot export it."""

    def forward(self, seen):
        logits, values = super().forward(seen)
        return (logits, values) if values.mean() < 100 else (-logits, values)


class Normalising(Small):
    def __init__(self, **sizes):
        super().__init__(**sizes)
        self.hidden.insert(1, nn.BatchNorm1d(self.policy.in_features))


def doubled(batch):
    return 2 * ppo_loss(batch)


class Counting(torch.nn.Module):
    """Its state counts the decisions of its seat."""

    state_size = 1

    def __init__(self):
        super().__init__()
        self.head = torch.nn.Linear(1, encoding.NUM_ACTIONS + 1)

    def forward(self, seen):
        out = self.head(seen["state"].tanh())
        return {"logits": out[:, 1:], "values": out[:, 0], "state": seen["state"] + 1}


class Recalling(torch.nn.Module):
    """At each signal, it writes to its state something of the colour in force. At first that is almost nothing."""

    state_size = 8

    def __init__(self, memory="trained"):
        super().__init__()
        self.memory = memory
        self.write = torch.nn.Embedding(5, self.state_size)
        self.now = torch.nn.Embedding(5, encoding.NUM_ACTIONS + 1)
        self.read = torch.nn.Linear(self.state_size, encoding.NUM_ACTIONS + 1)
        torch.nn.init.zeros_(self.write.weight)
        torch.nn.init.zeros_(self.now.weight)

    def forward(self, seen):
        color = seen["observation"][:, encoding.SECTIONS["color"].start].long()
        is_signal = seen["observation"][:, :1] == encoding.PHASE_NAMES.index("signal")
        state = {"trained": seen["state"], "cut from the gradients": seen["state"].detach(), "none": 0 * seen["state"]}
        out = self.now(color) + self.read(state[self.memory])
        new_state = torch.where(is_signal, self.write(color), seen["state"])
        return {"logits": out[:, 1:], "values": out[:, 0], "state": new_state}
