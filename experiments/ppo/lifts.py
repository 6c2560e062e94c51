"""The model card's lifts, as a Markdown table. No training run or choice of weights has used this seed.

python experiments/ppo/lifts.py [ppo | search]
"""

import sys

import uno_agents
from uno_env import Rules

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
# The rules, the games and the playouts that score them.
SEARCH_ROWS = [(DUEL, 2000, 16), (Rules(), 2368, 256)]


def cell(lift: uno_agents.Lift) -> str:
    cut_off = f", {lift.cut_off} cut off" if lift.cut_off else ""
    return f"{lift.lift:.3f} ({lift.interval[0]:.3f}-{lift.interval[1]:.3f}{cut_off})"


def ppo() -> None:
    print("| Edition | Players | Among | Games | `ppo` | `heuristic` | Ratio |\n|---|--:|---|--:|---|---|--:|")
    for rules, against, games in ROWS:
        ours = uno_agents.evaluate("ppo", against, rules, games, SEED)
        beside = " | "
        if against not in ("heuristic", "ppo-1"):
            theirs = uno_agents.evaluate("heuristic", against, rules, games, SEED)
            beside = f"{cell(theirs)} | {ours.lift / theirs.lift:.2f}"
        setting = f"`{rules.edition}` | {rules.num_players} | `{against}` | {games:,}"
        print(f"| {setting} | {cell(ours)} | {beside} |", flush=True)


def search() -> None:
    for rules, games, playouts in SEARCH_ROWS:
        lift = uno_agents.evaluate("search", "ppo", rules, games, SEED, method="playouts", playouts=playouts)
        print(f"| `{rules.edition}` | {rules.num_players} | {games:,} | {playouts} | {cell(lift)} |", flush=True)


if __name__ == "__main__":
    search() if sys.argv[1:] == ["search"] else ppo()
