"""Train the shipped belief, or measure how much it gains over counting cards.

python experiments/ppo/belief.py train       # writes runs/belief.npz
python experiments/ppo/belief.py measure

The network learns to tell each true hand from the same seat's hands in uniform worlds. The best score for that task is
the log of a hand's chance over its uniform chance, which is what `resample` needs.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

import uno_agents
from uno_agents.networks import Belief
from uno_env import BatchEnv, Rules, encoding

CHAMPION = "ppo-3"
DUEL = Rules("classic", num_players=2)
PAIRS = Rules("classic", num_players=4, teams=2, signals=True)
PARTY = Rules(num_players=8)
# Each entry gets an equal share of the tables. A duel gives one hand to learn from, and eight players give seven.
SETUPS = [
    *[DUEL] * 16,
    *[Rules(num_players=2)] * 3,
    *[PAIRS] * 4,
    PARTY,
    PAIRS.replace(signals=False),
    Rules("classic", num_players=4),
    Rules(num_players=6, teams=3, signals=True),
    Rules("classic", num_players=3, draw_until_playable=True, stacking="mixed"),
    Rules("zelda", num_players=3, must_play=True, seven_zero=True, blank_rule="swap-hands"),
]
PLAYERS = {CHAMPION: 16, "heuristic": 3, "casual": 1}
"""By who plays every seat, the share of the tables."""
UPDATES = 3000
LEARNING_RATE = 0.006
MOVES_BETWEEN_POSITIONS = 3


def positions(batch: BatchEnv, players: list[str]) -> Iterator[uno_agents.Views]:
    """Play for ever, and yield the views now and then. The tables are shared out among the players in turn."""
    agents = {name: uno_agents.load(name) for name in set(players)}
    player_of_table = np.resize(players, batch.num_envs)
    step = batch.reset()
    while True:
        for _ in range(MOVES_BETWEEN_POSITIONS):
            inputs = step.observation, step.action_mask, batch.context(), batch.events()
            actions = np.empty(batch.num_envs, np.int64)
            for name in sorted(agents):
                rows = player_of_table == name
                actions[rows] = agents[name].act(*(array[rows] for array in inputs))
            step = batch.step(actions)
        yield batch.views()


def gains(log_odds: torch.Tensor, views: uno_agents.Views, truth: np.ndarray, worlds: int, seed: int) -> torch.Tensor:
    """By view and place, a sample of a lower bound on the nats gained for that hand. More worlds tighten the bound."""
    uniform = views.resample(worlds, seed).hands(views.seat.repeat(worlds)).reshape(len(views), worlds, 16, 64)
    players = views.observation[:, encoding.SECTIONS["num_players"]]
    view, place = np.nonzero((np.arange(16) > 0) & (np.arange(16) < players))
    hands = np.concatenate([truth[view, None, place], uniform[view, :, place]], axis=1)
    scores = (torch.from_numpy(hands).float() @ log_odds[view, place, :, None])[:, :, 0]
    return scores.log_softmax(1)[:, 0] + math.log(1 + worlds)


def train(path: Path, updates: int = UPDATES) -> None:
    torch.manual_seed(0)
    network = Belief()
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, updates, pct_start=0.05, cycle_momentum=False
    )
    players = [name for name, share in PLAYERS.items() for _ in range(share)]
    batch = BatchEnv(len(SETUPS) * len(players), seed=0, rules=SETUPS, history=96, context=False, skip_forced=True)
    recent = []
    for update, views in zip(range(1, updates + 1), positions(batch, players), strict=False):
        gain = gains(network(views), views, batch.hands(), worlds=11, seed=update).mean()
        optimizer.zero_grad()
        (-gain).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        recent.append(gain.item())
        if update % 250 == 0 or update == updates:
            print(f"After {update:,} updates it gains {np.mean(recent[-250:]):.3f} nats a hand.", flush=True)
            path.parent.mkdir(exist_ok=True)
            network.save(path)


def measure(believer: Any, rules: Rules, player: str, tables: int = 200, seed: int = 20267) -> tuple[float, float]:
    """The mean gain for a hand, and half its 95% interval. Tables are independent, so they are the interval's unit."""
    batch = BatchEnv(tables, seed, rules=rules, history=96, context=False, skip_forced=True)
    by_table = []
    for number, views in zip(range(600), positions(batch, [player]), strict=False):
        if number >= 100 and number % 10 == 0:  # By then the tables are at all stages of their games.
            found = gains(torch.from_numpy(believer.belief(views)), views, batch.hands(), worlds=127, seed=number)
            by_table.append(found.view(tables, -1).mean(1).numpy())
    means = np.mean(by_table, axis=0)
    return float(means.mean()), float(1.972 * means.std(ddof=1) / math.sqrt(tables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["train", "measure"])
    if parser.parse_args().job == "train":
        train(Path("runs", "belief.npz"))
        return
    for name, rules in {"A duel": DUEL, "Pairs with signals": PAIRS, "Eight players": PARTY}.items():
        for player in (CHAMPION, "heuristic"):
            gain, margin = measure(uno_agents.load("ppo"), rules, player)
            print(f"{name}, among {player}: {gain:.3f} ±{margin:.3f} nats a hand", flush=True)


if __name__ == "__main__":
    main()
