"""Double DQN on a `Collector`, against `casual`. A transition runs from the learner's decision to its own next one.

python dqn.py [UPDATES]
"""

import copy
import sys

import numpy as np
import torch
from torch import Tensor, nn

import uno_agents
from uno_env import BatchEnv, Collector, Rules, Transitions, encoding

RULES = Rules("classic", num_players=4)
TABLES = 256
STEPS_PER_UPDATE = 4
UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 300
REPLAY_SIZE = 50_000
MINIBATCH = 512
DISCOUNT = 0.9
EPSILON = 0.1


class Agent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q = nn.Sequential(nn.Linear(encoding.OBSERVATION_SIZE, 64), nn.ReLU(), nn.Linear(64, encoding.NUM_ACTIONS))

    def forward(self, observations: Tensor) -> Tensor:
        return self.q(observations.float().log1p())

    def best(self, observations: Tensor, masks: Tensor) -> Tensor:
        return self(observations).masked_fill(masks == 0, -torch.inf).argmax(1)

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.best(torch.from_numpy(observations), torch.from_numpy(masks)).numpy()


def columns_of(taken: Transitions) -> list[Tensor]:
    now, then = taken.decision, taken.next_decision
    goes_on = ~(taken.terminated | taken.truncated)
    arrays = (
        now["observation"],
        now["action"],
        taken.reward.astype(np.float32),
        then["observation"],
        then["action_mask"],
    )
    return [torch.tensor(array) for array in (*arrays, goes_on)]


def learn(agent: Agent, target: Agent, optimizer: torch.optim.Optimizer, replay: list[Tensor]) -> None:
    rows = torch.randint(len(replay[0]), (MINIBATCH,))
    observation, action, reward, next_observation, next_mask, goes_on = (column[rows] for column in replay)
    with torch.no_grad():
        next_action = agent.best(next_observation, next_mask)
        next_value = target(next_observation).gather(1, next_action[:, None])[:, 0]
    value = agent(observation).gather(1, action[:, None])[:, 0]
    optimizer.zero_grad()
    nn.functional.smooth_l1_loss(value, reward + DISCOUNT * goes_on * next_value).backward()
    optimizer.step()


def train(agent: Agent) -> None:
    batch = BatchEnv(TABLES, 0, rules=RULES, opponents={"casual": 1}, reward="dense", skip_forced=True)
    collector = Collector(batch)
    optimizer = torch.optim.Adam(agent.parameters(), 1e-3)
    random = np.random.default_rng(0)
    replay: list[Tensor] = []
    step = collector.reset()
    for update in range(UPDATES):
        for _ in range(STEPS_PER_UPDATE):
            explores = random.random(TABLES) < EPSILON
            step = collector.step(
                np.where(explores, batch.sample_actions(), agent.act(step.observation, step.action_mask))
            )
        new = columns_of(collector.take())
        replay = [torch.cat(pair)[-REPLAY_SIZE:] for pair in zip(replay, new, strict=True)] if replay else new
        if update % 20 == 0:
            target = copy.deepcopy(agent)
        for _ in range(4):
            learn(agent, target, optimizer, replay)


if __name__ == "__main__":
    torch.manual_seed(0)
    agent = Agent()
    print("untrained:", uno_agents.evaluate(agent, "casual", RULES, games=2000, seed=0))
    train(agent)
    print("trained:", uno_agents.evaluate(agent, "casual", RULES, games=2000, seed=0))
