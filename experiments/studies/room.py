"""How much room each setup has above the champion: what `exploit` finds, and what seeing every hand is worth.

python experiments/studies/room.py [SETUP ...]

Each setup's figures go to results/room, and leaderboard.py puts them on its page.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

import uno_agents
from uno_agents.networks import Features
from uno_env import Rules, encoding

FOLDER = Path(__file__).resolve().parents[1] / "results" / "room"
CHAMPION = "ppo-3"
SEED = 11
# The rules, and the decisions that `exploit` trains for.
SETUPS = {
    "classic-2": (Rules("classic", num_players=2), 10_000_000),
    "classic-4-pairs-signals": (Rules("classic", num_players=4, teams=2, signals=True), 5_000_000),
    "classic-4": (Rules("classic", num_players=4), 2_000_000),
    "party-6": (Rules(num_players=6), 2_000_000),
    "party-8": (Rules(num_players=8), 10_000_000),
    "party-16": (Rules(num_players=16), 1_000_000),
}
GAMES = 40_000
OPEN_HANDS_TRAINING: dict[str, Any] = {
    "steps": 2_000_000,
    "start_from": CHAMPION,
    "opponents": {CHAMPION: 1},
    "optimizer": "soap",
    "minibatch": 4096,
    "learning_rate": 0.003,
    "entropy": 0.01,
    "entropy_decay": 0.75,
    "turn_cost": 0.002,
    "cut_off_cost": 1.0,
    "precision": "bfloat16",
}
FIRST_CARDS = [0, 14, 28, 42, 56]  # Of each colour, and of the wilds.


def with_open_hands(observations: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """Return the observations with every card in another hand marked as known."""
    shown = observations.copy()
    others = hands[:, 1:]
    shown[:, encoding.SECTIONS["known_cards"]] = others.sum(axis=1, dtype=np.uint8)
    by_color = np.add.reduceat(others, FIRST_CARDS, axis=2, dtype=np.uint8)
    for number, color in enumerate(("red", "yellow", "green", "blue", "wild")):
        shown[:, encoding.SECTIONS[f"known_{color}"]][:, 1:] = by_color[:, :, number]
    return shown


class OpenHands(Features):
    """The champion's network, which is shown every hand."""

    sees_hands = True

    def forward(self, seen: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        shown = with_open_hands(seen["observation"].numpy(), seen["hands"].numpy())
        return super().forward(seen | {"observation": torch.from_numpy(shown)})


def open_hands(rules: Rules) -> dict[str, Any]:
    network = OpenHands((96, 96, 160), history=96)
    agent = uno_agents.train(network, rules, seed=SEED, sample=False, **OPEN_HANDS_TRAINING)
    partner = "self" if rules.teams else None
    lift = uno_agents.evaluate(agent, CHAMPION, rules, GAMES, SEED, partner=partner, privileged=True)
    return vars(lift) | {"steps": OPEN_HANDS_TRAINING["steps"]}


def measure(setup: str) -> None:
    rules, steps = SETUPS[setup]
    found = {
        "open_hands": open_hands(rules),
        "exploit": uno_agents.exploit(CHAMPION, rules, steps, games=GAMES, seed=SEED).data,
    }
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{setup}.json").write_text(json.dumps(found, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or SETUPS:
        measure(name)
