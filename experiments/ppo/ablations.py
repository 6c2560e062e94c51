"""Short runs of the recipe, each with one part changed, and the ceiling: a policy that is shown the other hands.

python experiments/ppo/ablations.py [NAME ...]

Models are kept in runs/ablations, and are not trained again. The figures go to ablations.json.
"""

import dataclasses
import json
import sys
from pathlib import Path

import numpy as np
from behaviour import among_copies

import uno_agents
from uno_agents._training.checkpoint import Progress
from uno_agents._training.settings import Settings
from uno_agents._training.trainer import Trainer
from uno_env import Rules

HERE, MODELS = Path(__file__).parent, Path("runs", "ablations")
SEED, GAMES, DUELS = 20_263, 160_000, 4000
SHORT = {"steps": 4_000_000, "snapshot_steps": 1_000_000, "response_steps": 100_000}
RECIPE = dataclasses.replace(Settings.from_file(HERE / "league.toml"), **SHORT)
FIXED = {name: weight for name, weight in RECIPE.opponents.items() if name not in ("self", "past", "responses")}
CHANGES = {
    "recipe": {},
    "no-costs": {"turn_cost": 0, "cut_off_cost": 0},
    "no-league": {"opponents": FIXED, "response_steps": 0},
    "memory": {"history": 96},
    "belief": {"history": 96, "belief": 0.5},
    "open-hands": {"policy_sees_cards": True},
}
DUEL = Rules("classic", num_players=2)


def trained(name: str) -> Path:
    if not (MODELS / name / "model.npz").exists():
        trainer = Trainer(Progress(dataclasses.replace(RECIPE, **CHANGES[name])))
        while trainer.progress.steps < RECIPE.steps:
            trainer.update()
        (MODELS / name).mkdir(parents=True, exist_ok=True)
        trainer.save(MODELS / name)
    return MODELS / name


def lift(model: Path, among: str | Path, rules: Rules, games: int) -> list[float]:
    found = uno_agents.evaluate(model, among, rules, games, SEED)
    return [found.lift, *found.interval]


def lift_with_open_hands(model: Path, among: str | Path, rules: Rules, games: int) -> list[float]:
    """No agent can be shown other hands, so this plays the best moves in the training loop, without learning."""
    table = {"tables": [rules], "opponents": {str(among): 1}, "mixed": 0, "response_steps": 0, "seed": SEED}
    settings = dataclasses.replace(RECIPE, **table, num_envs=16, rollout=2000, policy_sees_cards=True)
    trainer, totals = Trainer(Progress(dataclasses.replace(settings, start_from=str(model)))), np.zeros(2)
    while totals[0] < games:
        totals += trainer.loop.play(trainer.lesson(), temperature=0)[str(among)]
    mean = totals[1] / totals[0]
    return (mean + 1.96 * np.sqrt(mean * (rules.num_players - mean) / totals[0]) * np.array([0, -1, 1])).tolist()


def measure(name: str) -> dict:
    model, rate = trained(name), lift_with_open_hands if name == "open-hands" else lift
    found = {
        "eight among heuristic": rate(model, "heuristic", Rules(), GAMES),
        "duel with ppo-1": rate(model, "ppo-1", DUEL, DUELS),
        "duel with recipe": rate(model, trained("recipe"), DUEL, DUELS),
    }
    if CHANGES[name].keys() & {"history", "policy_sees_cards"}:  # These need more than `act` is given.
        return found
    return found | {"duel with itself": among_copies(model, DUEL, DUELS // 2)}


def main(names: list[str]) -> None:
    path = HERE / "ablations.json"
    for name in names:
        found = {name: measure(name)}
        print(found, flush=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | found, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or list(CHANGES))
