"""Several networks or one? Short runs of the recipe in three forms, each with about the same processor time.

python experiments/ppo/ablations.py [experts | one | one-wider ...]

Models are kept in runs/ablations, and are not trained again.
"""

import sys
from pathlib import Path
from typing import Any

import torch
from lifts import cell
from recipe import NETWORKS, settings_of, train, train_champion

import uno_agents
from uno_agents.networks import Features
from uno_env import Rules

FOLDER = Path("runs", "ablations")
SEED = 20_263
STEPS = 6_000_000  # For each expert.
GAMES = 60_000
WIDER = [160, 160, 256]
SETUPS = (
    Rules("classic", num_players=2),
    Rules("classic", num_players=4, teams=2, signals=True),
    Rules("classic", num_players=4),
)


def settings_of_one_network(steps: int) -> dict[str, Any]:
    """The general network's settings, with a third of the tables for each network's setups."""
    tables = []
    for name in NETWORKS:
        own = settings_of(name)["tables"]
        tables += [own[number * len(own) // 48] for number in range(48)]
    opponents = {"self": 42, "past": 12, "ppo-2": 26, "heuristic": 20}
    return settings_of("general") | {"tables": tables, "opponents": opponents, "gae_lambda": 0.75, "steps": steps}


def widened(settings: dict[str, Any]) -> Features:
    """A wider network that plays as the starting one does, since nothing that is old reads its new units."""
    narrow = Features(settings["widths"], settings["history"])
    uno_agents.train(narrow, **settings | {"steps": 1, "learning_rate": 0})  # This only loads the starting weights.
    wide = Features(WIDER, settings["history"])
    with torch.no_grad():
        for old, new in zip(narrow.parameters(), wide.parameters(), strict=True):
            new[: len(old)] = 0
            new[tuple(slice(size) for size in old.shape)] = old
    return wide


def experts() -> Path:
    return train_champion(FOLDER / "experts", steps=STEPS)


def one() -> Path:
    return train(FOLDER / "one", settings_of_one_network(3 * STEPS))


def one_wider() -> Path:
    settings = settings_of_one_network(2 * STEPS)
    return train(FOLDER / "one-wider", settings | {"network": widened(settings), "widths": WIDER, "start_from": ""})


if __name__ == "__main__":
    forms = {"experts": experts, "one": one, "one-wider": one_wider}
    for name in sys.argv[1:] or forms:
        model = forms[name]()
        cells = []
        for rules in SETUPS:
            partner = "self" if rules.teams else None
            cells.append(cell(uno_agents.evaluate(model, "ppo-2", rules, GAMES, SEED, partner=partner)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
