"""A small transformer over the events: train it, save it, enter it in a tournament and exploit it."""

import argparse
import tempfile
from pathlib import Path

import torch
from torch import nn

import uno_agents
from uno_env import Rules, encoding


class Transformer(nn.Module):
    history = 16  # The rows of events that it is given.

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.table = nn.Linear(encoding.OBSERVATION_SIZE, width)
        self.columns = nn.Embedding(4 * 128, width)
        self.ages = nn.Parameter(torch.randn(self.history, width))
        self.layer = nn.TransformerEncoderLayer(width, nhead=2, dim_feedforward=2 * width, dropout=0, batch_first=True)
        self.policy, self.value = nn.Linear(width, encoding.NUM_ACTIONS), nn.Linear(width, 1)

    def forward(self, seen: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        kind_seats_action = seen["events"][..., :4].long() + 128 * torch.arange(4, device=self.ages.device)
        events = self.columns(kind_seats_action).sum(2) + self.ages
        table = self.table(seen["observation"].clamp(max=8).float())
        summary = self.layer(torch.cat([table[:, None], events / 2], 1))[:, 0]
        return self.policy(summary), self.value(summary)[:, 0]


def main(steps: int) -> None:
    torch.manual_seed(0)
    rules = Rules.small("duel-small")
    agent = uno_agents.train(
        Transformer(), rules, steps=steps, opponents={"self": 1}, algorithm="mmd", minibatch=512, seed=0
    )
    print(f"NashConv {uno_agents.nash_conv(agent, rules):.3f}")
    with tempfile.TemporaryDirectory() as folder:
        agent.save(path := Path(folder, "transformer.onnx"))
        # The suite's games are the full ones, which this agent has never seen.
        results = uno_agents.tournament({"transformer": path, "casual": "casual"}, "small", 240, seed=1)
        print({row["agent"]: round(row["score"]["value"], 2) for row in results["leaderboard"]})
        print(uno_agents.exploit(path, rules, steps // 2, games=6000, seed=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    main(**vars(parser.parse_args()))
