"""The figures of docs/solving.md: each small game solved and measured, and `exploit` checked against exact answers."""

import argparse
import dataclasses
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path
from typing import Any

import numpy as np

import uno_agents
from uno_agents._solver.policies import tree_with
from uno_agents._solver.values import worth_of
from uno_env import Rules
from uno_env._toolkit import KEY, SMALL_GAMES, tree_of

RESULTS = Path(__file__).resolve().parents[1] / "results" / "small-games"
BASELINES = ("random", "heuristic")
FROZEN = ("casual", "heuristic", "ppo")
PARTS = 40  # A seat that sees the deal answers each deal by itself, so its much larger tree is walked in parts.


def uno_party(*words: Any) -> dict[str, Any]:
    """The memory is an upper bound, as a child's peak starts from that of this process."""
    started, command = time.monotonic(), [sys.executable, "-m", "uno_agents", *map(str, words), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        found, usage = json.load(process.stdout), os.wait4(process.pid, 0)[2]
    return found | {"seconds": round(time.monotonic() - started), "gigabytes": round(usage.ru_maxrss / 1e6, 1)}


def value_with_open_hands(rules: Rules, solved: Any, seat: int) -> float:
    """The best response of a seat that sees every hand, to others that play the solved policy unaware."""
    total = 0.0
    for part in range(PARTS):
        tree = tree_of(rules, peeker=seat, part=slice(part, None, PARTS))
        policy = np.append(np.ones(rules.num_players), solved.odds_of(tree.states[:, KEY], tree.sizes())[0])
        total += worth_of(tree, policy).best_responses[seat]
    return total


def measure(name: str) -> dict[str, Any]:
    rules = Rules.small(name)
    with tempfile.TemporaryDirectory() as folder:
        found = uno_party("solve", name, "--out", folder) | {"policy": None}
        solved = uno_agents.load(folder)
        if name.endswith("large"):
            shutil.copy(Path(folder, "convergence.png"), RESULTS / f"{name}.png")
    tree, policies = tree_with(rules, [uno_agents.load(agent) for agent in BASELINES])
    found["baselines"] = {agent: worth_of(tree, own).nash_conv for agent, own in zip(BASELINES, policies, strict=True)}
    found["longest"] = tree.longest
    del tree, policies
    peeking = [value_with_open_hands(rules, solved, seat) for seat in range(rules.num_players)]
    return found | {"worth_of_seeing": float(np.mean(peeking) - np.mean(found["best_responses"]))}


def calibrate(name: str, steps: int) -> dict[str, Any]:
    """All lifts here are exact, that of the trained response too."""
    found = {}
    for agent in FROZEN:
        with tempfile.TemporaryDirectory() as folder:
            model = uno_party("exploit", agent, "--rules", name, "--steps", steps, "--out", folder)["model"]
            tree, (frozen, response) = tree_with(Rules.small(name), [uno_agents.load(own) for own in (agent, model)])
        own, best = map(sum, worth_of(tree, frozen, wins_only=True))
        reached = sum(worth_of(tree, response, wins_only=True, others=frozen).values)
        found[agent] = {
            "steps": steps,
            "own": own,
            "best": best,
            "found": reached,
            "share": (reached - own) / (best - own),
        }
    return found


def self_play(name: str, steps: int) -> dict[str, float]:
    """The NashConv of the shipped recipe's network and its sampled policy, trained among itself, by its entropy."""
    from uno_agents._policies.network.agent import NetworkAgent
    from uno_agents._training.checkpoint import Progress
    from uno_agents._training.settings import Settings
    from uno_agents._training.trainer import Trainer

    recipe, found = Settings.from_file(RESULTS.parents[1] / "ppo" / "league.toml"), {}
    changes = {"tables": [Rules.small(name)], "opponents": {"self": 1}, "response_steps": 0, "steps": steps}
    # These games are meant to reach their turn limit, so that costs nothing here.
    changes |= {"turn_cost": 0, "cut_off_cost": 0, "num_envs": 512, "minibatch": 2048}
    for entropy in (0.0, recipe.entropy, 0.1):
        trainer = Trainer(Progress(dataclasses.replace(recipe, **changes, entropy=entropy)))
        while trainer.progress.steps < steps:
            trainer.update()
        sampling = types.SimpleNamespace(assess=NetworkAgent(trainer.network.export()).assess)
        tree, (policy,) = tree_with(Rules.small(name), [sampling])
        found[str(entropy)] = worth_of(tree, policy).nash_conv
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="*", choices=SMALL_GAMES, default=list(SMALL_GAMES))
    parser.add_argument("--calibrate", nargs="*", choices=SMALL_GAMES, default=["duel-small", "party-small"])
    parser.add_argument("--steps", type=int, default=500_000, help="for each best response or self-play run")
    arguments = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    for name in arguments.games:
        (RESULTS / f"{name}.json").write_text(json.dumps(measure(name)) + "\n")
    for name in arguments.calibrate:
        (RESULTS / f"{name}-exploit.json").write_text(json.dumps(calibrate(name, arguments.steps)) + "\n")
        (RESULTS / f"{name}-self-play.json").write_text(json.dumps(self_play(name, arguments.steps)) + "\n")


if __name__ == "__main__":
    main()
