"""The model card's lifts, as a Markdown table. No training run or choice of weights has used this seed.

python experiments/ppo/lifts.py [ppo | search | long]
"""

import sys
from dataclasses import dataclass

import uno_agents
from uno_env import Rules


@dataclass(frozen=True)
class Settings:
    games: int = 48_000
    long_games: int = 480_000
    duel_budget: int = 64  # A quarter of the default, as `ppo` plays long games with two players.
    seed: int = 20_262


PARTY = [Rules(num_players=players) for players in (6, 8, 16)]
ROWS = {
    "ppo": [
        *((rules, "heuristic") for rules in PARTY),
        *((rules, "casual") for rules in PARTY),
        *((Rules(), style) for style in ("grudge", "bloc", "counter", "bluffer")),
        *((Rules(num_players=players), "heuristic") for players in (2, 4)),
        *((Rules("classic", num_players=players), "heuristic") for players in (2, 4)),
        *((Rules(edition), "heuristic") for edition in ("party-2025", "star-wars", "zelda", "spongebob")),
    ],
    "search": [(Rules(num_players=2), "heuristic"), (Rules(), "heuristic")],
}


def cell(lift: uno_agents.Lift) -> str:
    cut_off = f", {lift.cut_off} cut off" if lift.cut_off else ""
    return f"{lift.lift:.3f} ({lift.interval[0]:.3f}-{lift.interval[1]:.3f}{cut_off})"


def main(name: str, settings: Settings) -> None:
    baseline = "heuristic" if name == "ppo" else "ppo"
    print(f"| Edition | Players | Among | `{name}` | `{baseline}` | Ratio |\n|---|--:|---|---|---|--:|")
    for rules, against in ROWS[name]:
        options = {"budget": settings.duel_budget} if name == "search" and rules.num_players == 2 else {}
        agents = uno_agents.load(name, **options), baseline
        ours, theirs = (uno_agents.evaluate(one, against, rules, settings.games, settings.seed) for one in agents)
        setting = f"`{rules.edition}` | {rules.num_players} | `{against}`"
        print(f"| {setting} | {cell(ours)} | {cell(theirs)} | {ours.lift / theirs.lift:.2f} |", flush=True)


def long_runs(settings: Settings) -> None:
    for rules in PARTY:
        lift = uno_agents.evaluate("ppo", "heuristic", rules, settings.long_games, settings.seed)
        print(f"{rules.num_players} players: {cell(lift)}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["long"]:
        long_runs(Settings())
    else:
        main(sys.argv[1] if len(sys.argv) > 1 else "ppo", Settings())
