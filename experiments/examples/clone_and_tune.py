"""Clone `heuristic` from its moves, and then fine-tune the clone by PPO with a KL penalty that keeps it close.

python clone_and_tune.py [STEPS]
"""

import copy
import sys

import torch
from torch import Tensor

import uno_agents
from uno_agents.networks import Features, MaskedCategorical, Minibatch, ppo_loss
from uno_env import BatchEnv, Rules

RULES = Rules("classic", num_players=4)
KL_WEIGHT = 0.02
STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 600_000


def clone(network: Features, teacher: uno_agents.Agent, updates: int = 150) -> None:
    batch = BatchEnv(1024, seed=0, rules=RULES, skip_forced=True)
    optimizer = torch.optim.Adam(network.parameters(), 0.005)
    step = batch.reset()
    for _ in range(updates):
        actions = teacher.act(step.observation, step.action_mask)
        seen = {"observation": torch.from_numpy(step.observation), "action_mask": torch.from_numpy(step.action_mask)}
        logits, _ = network(seen)
        policy = MaskedCategorical(logits, seen["action_mask"])
        optimizer.zero_grad()
        (-policy.logprob(torch.from_numpy(actions)).mean()).backward()
        optimizer.step()
        step = batch.step(actions)


def lift_of(network: Features) -> uno_agents.Lift:
    return uno_agents.evaluate(uno_agents.TorchAgent(network, sample=False), "heuristic", RULES, games=4000, seed=0)


torch.manual_seed(0)
network = Features(widths=(32, 32, 32))
print("untrained:", lift_of(network))
clone(network, uno_agents.load("heuristic"))
print("cloned:", lift_of(network))
reference = copy.deepcopy(network).requires_grad_(False)


def loss(batch: Minibatch) -> dict[str, Tensor]:
    reference_logits, _ = reference(batch.seen)
    reference_policy = MaskedCategorical(reference_logits, batch.seen["action_mask"])
    kl = batch.policy.kl(reference_policy.logprobs).mean()
    return {"loss": ppo_loss(batch) + KL_WEIGHT * kl, "kl": kl}


updates: list[dict[str, float]] = []
settings = {"opponents": {"heuristic": 1}, "steps": STEPS, "warm_up_steps": 100_000, "learning_rate": 0.001, "seed": 0}
uno_agents.train(network, RULES, algorithm=loss, log=updates.append, **settings)
print(f"It ends {updates[-1]['kl']:.3f} nats from the clone.")
print("trained:", lift_of(network))
