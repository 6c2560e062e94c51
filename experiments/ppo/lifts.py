"""The model card's lifts, as Markdown tables. No training run or choice of weights has used this seed.

python experiments/ppo/lifts.py [styles | forgetting | pairs | unseen ...]
"""

import json
import sys
from pathlib import Path

import numpy as np

import uno_agents
from uno_env import Rules
from uno_env.encoding import NUM_ACTIONS, PHASE_NAMES, SECTIONS

SEED = 20_262
DUEL = Rules("classic", num_players=2)
PARTY = [Rules(num_players=players) for players in (6, 8, 16)]
# The rules, the opponents and the games.
ROWS = [
    (Rules(), "ppo-1", 160_000),
    (DUEL, "ppo-1", 16_000),
    *((rules, "heuristic", 240_000) for rules in PARTY),
    *((Rules(), style, 240_000) for style in ("grudge", "bloc")),
    *((Rules(), style, 48_000) for style in ("casual", "counter", "bluffer")),
    *((rules, "heuristic", 48_000) for rules in (Rules(num_players=2), DUEL, Rules("classic", num_players=4))),
    *((Rules(edition), "heuristic", 48_000) for edition in ("party-2025", "star-wars", "zelda", "spongebob")),
]
PAIRS = [Rules("classic", num_players=4, teams=2), Rules(teams=4)]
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
        self.random, self.given = np.random.default_rng(seed), np.zeros(NUM_ACTIONS)

    def act(self, observations: np.ndarray, action_masks: np.ndarray, context: np.ndarray, events: np.ndarray):
        actions = self.agent.act(observations, action_masks, context, events)
        if (asked := observations[:, SECTIONS["question"].start] == PHASE_NAMES.index("signal")).any():
            self.given += np.bincount(actions[asked], minlength=NUM_ACTIONS)
            actions[asked] = self.random.choice(NUM_ACTIONS, asked.sum(), p=self.given / self.given.sum())
        return actions


def cell(lift: uno_agents.Lift) -> str:
    cut_off = f", {lift.cut_off} cut off" if lift.cut_off else ""
    return f"{lift.lift:.3f} ({lift.interval[0]:.3f}-{lift.interval[1]:.3f}{cut_off})"


def styles() -> None:
    print("| Edition | Players | Among | Games | `ppo` | `heuristic` | Ratio |\n|---|--:|---|--:|---|---|--:|")
    for rules, against, games in ROWS:
        ours = uno_agents.evaluate("ppo", against, rules, games, SEED)
        beside = " | "
        if against not in ("heuristic", "ppo-1"):
            theirs = uno_agents.evaluate("heuristic", against, rules, games, SEED)
            beside = f"{cell(theirs)} | {ours.lift / theirs.lift:.2f}"
        setting = f"`{rules.edition}` | {rules.num_players} | `{against}` | {games:,}"
        print(f"| {setting} | {cell(ours)} | {beside} |", flush=True)


def forgetting() -> None:
    for rules, against, games in (
        (DUEL, "ppo-1", 16_000),
        (DUEL, "heuristic", 48_000),
        (Rules(), "heuristic", 240_000),
    ):
        lift = uno_agents.evaluate(Bare(), against, rules, games, SEED)
        print(f"| `{rules.edition}` | {rules.num_players} | `{against}` | {games:,} | {cell(lift)} |", flush=True)


def of_team(agent: object, rules: Rules, games: int) -> str:
    return cell(uno_agents.evaluate(agent, "heuristic", rules, games, SEED, partner="self" if rules.teams else None))


def pairs() -> None:
    for rules in PAIRS:
        talking = rules.replace(signals=True)
        cells = (of_team(*case, 96_000) for case in (("ppo", rules), ("ppo", talking), (Scrambled(), talking)))
        print(f"| `{rules.edition}` | {rules.num_players} | {' | '.join(cells)} |", flush=True)


def unseen() -> None:
    results = json.loads(VARIANTS.read_text())
    for name, setup in results["tables"].items():
        if name not in results["suite"]["training"]:
            print(f"| `{name}` | {of_team('ppo', Rules(**setup['rules']), 24_000)} |", flush=True)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (styles, forgetting, pairs, unseen)}
    for name in sys.argv[1:] or tables:
        tables[name]()
