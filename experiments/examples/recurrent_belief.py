"""A recurrent agent with a belief head, trained by self-play with the dense reward.

Its state is a GRU's, which `train` carries from each decision of a seat to its next, and trains through time. The
belief head guesses the next player's cards, which teaches the state to remember what bears on them.

`python recurrent_belief.py agent.onnx` also saves it, and `uno-party tournament agent.onnx` then rates it.
"""

import argparse

import torch
from torch import Tensor, nn

import uno_agents
from uno_agents.networks import Minibatch, ppo_loss
from uno_env import Rules, encoding

RULES = Rules(num_players=6)
CARDS = len(encoding.CARD_NAMES)


class Network(nn.Module):
    state_size = 64
    history = 8

    def __init__(self) -> None:
        super().__init__()
        width = self.state_size
        self.table = nn.Linear(encoding.OBSERVATION_SIZE + encoding.NUM_ACTIONS, width)
        self.event = nn.Embedding(4 * 128, 8)  # For an event's kind, two seats and action.
        self.events = nn.Linear(self.history * 8, width)
        self.cell = nn.GRUCell(width, width)
        self.policy = nn.Linear(2 * width, encoding.NUM_ACTIONS)
        self.value = nn.Linear(2 * width, 1)
        self.belief = nn.Linear(2 * width, CARDS)

    def forward(self, seen: dict[str, Tensor]) -> dict[str, Tensor]:
        table = torch.cat([seen["observation"].float().log1p(), seen["action_mask"].float()], 1)
        events = self.event(seen["events"][..., :4].long() + 128 * torch.arange(4)).sum(2).flatten(1)
        now = (self.table(table) + self.events(events)).relu()
        state = self.cell(now, seen["state"])
        both = torch.cat([now, state], 1)
        return {
            "logits": self.policy(both),
            "values": self.value(both)[:, 0],
            "state": state,
            "belief": self.belief(both),
        }


def loss(batch: Minibatch) -> dict[str, Tensor]:
    next_hand = batch.hands[:, 1]
    shares = next_hand / next_hand.sum(1, keepdim=True).clamp(min=1)
    belief_error = nn.functional.cross_entropy(batch.outputs["belief"], shares)
    return {"loss": ppo_loss(batch) + 0.1 * belief_error, "belief_error": belief_error}


def main(steps: int, save: str | None) -> None:
    torch.manual_seed(0)
    network = Network()
    print("untrained:", uno_agents.evaluate(uno_agents.TorchAgent(network), "casual", RULES, games=3000, seed=0))
    updates: list[dict[str, float]] = []
    settings = {"num_envs": 256, "rollout": 32, "minibatch": 512, "learning_rate": 0.002, "discount": 0.95}
    settings |= {"opponents": {"self": 1}, "reward": "dense", "gae_lambda": 0.5, "steps": steps, "seed": 0}
    agent = uno_agents.train(network, RULES, algorithm=loss, log=updates.append, **settings)
    print(f"The belief's error went from {updates[0]['belief_error']:.2f} to {updates[-1]['belief_error']:.2f} nats.")
    print("trained:", uno_agents.evaluate(agent, "casual", RULES, games=3000, seed=0))
    if save:
        agent.save(save)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("save", nargs="?", metavar="FILE")
    parser.add_argument("--steps", type=int, default=330_000)
    main(**vars(parser.parse_args()))
