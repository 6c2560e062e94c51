"""How much room each setup has above the champion: what `exploit` finds, and what seeing every hand is worth.

python experiments/studies/room.py [SETUP ...] [--only open_hands exploit search]

Each setup's figures go to results/room, and leaderboard.py puts them on its page.
"""

import argparse
import json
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
# The rules, the decisions that `exploit` trains for, and the games in which its search is measured.
SETUPS = {
    "classic-2": (Rules("classic", num_players=2), 10_000_000, 600),
    "classic-4-pairs-signals": (Rules("classic", num_players=4, teams=2, signals=True), 5_000_000, 2_400),
    "classic-4": (Rules("classic", num_players=4), 2_000_000, 200),
    "party-6": (Rules(num_players=6), 2_000_000, 180),
    "party-8": (Rules(num_players=8), 10_000_000, 400),
    "party-16": (Rules(num_players=16), 1_000_000, 96),
}
GAMES = 40_000
PARTS = ("open_hands", "exploit", "search")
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


def measure(setup: str, part: str) -> None:
    """Measure one part, and keep the others that the setup's file has."""
    rules, steps, searched_games = SETUPS[setup]
    if part == "open_hands":
        found = open_hands(rules)
    elif part == "exploit":
        found = uno_agents.exploit(CHAMPION, rules, steps, games=GAMES, seed=SEED).data
    else:
        found = uno_agents.exploit(CHAMPION, rules, method="search", games=searched_games, seed=SEED).data
    path = FOLDER / f"{setup}.json"
    earlier = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    FOLDER.mkdir(exist_ok=True)
    path.write_text(json.dumps(earlier | {part: found}, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setups", nargs="*", default=list(SETUPS))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    for setup in arguments.setups:
        for part in arguments.only:
            measure(setup, part)


if __name__ == "__main__":
    main()
