"""The model card's lifts, as Markdown tables. No training run or choice of weights has used this seed.

python experiments/ppo/lifts.py [strength | signals | forgetting | unseen ...]
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import uno_agents
from uno_env import Rules
from uno_env.encoding import NUM_ACTIONS, PHASE_NAMES, SECTIONS

SEED = 20_265
DUEL = Rules("classic", num_players=2)
CLASSIC_PAIRS = Rules("classic", num_players=4, teams=2, signals=True)
# Each table, and its games among `ppo-2` and among `heuristic`.
TABLES = {
    "`classic` duel": (DUEL, 200_000, 48_000),
    "Party duel": (Rules(num_players=2), 100_000, 48_000),
    "`classic`, 4 players": (Rules("classic", num_players=4), 200_000, 48_000),
    "Party, 8 players": (Rules(), 320_000, 240_000),
    "`classic`, 2 pairs with signals": (CLASSIC_PAIRS, 100_000, 24_000),
    "Party, 4 pairs with signals": (Rules(teams=4, signals=True), 100_000, 24_000),
}
VARIANTS = Path(__file__).parents[1] / "results" / "variants" / "results.json"


class Bare:
    """`ppo` as a program has it that passes only observations and masks."""

    def __init__(self) -> None:
        self.agent = uno_agents.load("ppo")

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return self.agent.act(observations, action_masks)


class Scrambled:
    """`ppo`, which gives each signal as often as ever, but whatever it holds."""

    def __init__(self) -> None:
        self.agent = uno_agents.load("ppo")
        self.history = self.agent.history
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.given = np.zeros(NUM_ACTIONS)

    def act(self, observations: np.ndarray, action_masks: np.ndarray, context: np.ndarray, events: np.ndarray) -> Any:
        actions = self.agent.act(observations, action_masks, context, events)
        is_signal = observations[:, SECTIONS["question"].start] == PHASE_NAMES.index("signal")
        if is_signal.any():
            self.given += np.bincount(actions[is_signal], minlength=NUM_ACTIONS)
            actions[is_signal] = self.random.choice(NUM_ACTIONS, is_signal.sum(), p=self.given / self.given.sum())
        return actions


def cell(lift: uno_agents.Lift) -> str:
    cut_off = f", {lift.cut_off} cut off" if lift.cut_off else ""
    return f"{lift.lift:.3f} ({lift.interval[0]:.3f}-{lift.interval[1]:.3f}{cut_off})"


def lift(agent: Any, among: str, rules: Rules, games: int) -> str:
    """With teams, the agent has all the seats of one."""
    return cell(uno_agents.evaluate(agent, among, rules, games, SEED, partner="self" if rules.teams else None))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def strength() -> None:
    for name, (rules, network_games, scripted_games) in TABLES.items():
        among_network = lift("ppo", "ppo-2", rules, network_games)
        among_scripted = lift("ppo", "heuristic", rules, scripted_games)
        print_row(name, among_network, f"{network_games:,}", among_scripted, f"{scripted_games:,}")


def signals() -> None:
    print_row("Scrambled signals", lift(Scrambled(), "ppo-2", CLASSIC_PAIRS, 100_000))


def forgetting() -> None:
    print_row("No events", lift(Bare(), "ppo-2", DUEL, 100_000), lift(Bare(), "heuristic", Rules(), 96_000))


def unseen() -> None:
    results = json.loads(VARIANTS.read_text())
    for name, setup in results["tables"].items():
        if name not in results["suite"]["training"]:
            print_row(f"`{name}`", lift("ppo", "heuristic", Rules(**setup["rules"]), 24_000))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (strength, signals, forgetting, unseen)}
    for name in sys.argv[1:] or tables:
        tables[name]()
