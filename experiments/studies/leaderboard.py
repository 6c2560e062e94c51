"""Make the measurements behind leaderboard.md, and write it. Run this again whenever `ppo` or `search` changes."""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

from tabulate import tabulate

import uno_agents
from uno_env import Rules

HERE = Path(__file__).resolve().parents[1]
RESULTS, SEED = HERE / "results", 0
AGENTS = ["ppo", "ppo-1", "counter", "heuristic", "bloc", "grudge", "bluffer", "casual", "random"]
ENTRANTS = {"standard": AGENTS, "small": ["search", *AGENTS]}
COLUMNS = {"score": "Score", "held_out": "Held out", "mixed": "Mixed", "reverse": "Reverse", "rating": "Rating"}
DUEL = Rules("classic", num_players=2)
RESPONSES, RESPONSE_SEED = [("ppo", Rules()), ("ppo", DUEL)], 11
PARTS = (*ENTRANTS, "exploit")


def shown(figure: Any, digits: int = 3) -> str:
    value, (low, high) = figure.get("value", figure.get("lift")), figure["interval"]
    return f"{value:.{digits}f} ±{max(high - value, value - low):.{digits}f}"


def table(heading: list[str], rows: list[list[Any]]) -> str:
    return tabulate(rows, heading, "pipe", disable_numparse=True, stralign="right", colalign=["left"])


def tournament_section(suite: str) -> list[str]:
    results = json.loads((RESULTS / suite / "results.json").read_text(encoding="utf-8"))
    board, about = results["leaderboard"], results["suite"]
    columns = [name for name in COLUMNS if board[0][name] is not None]
    rows = [[row["agent"], *(shown(row[name], 1 if name == "rating" else 3) for name in columns)] for row in board]
    gaps = {(gap["first"], gap["second"]): gap for gap in results["differences"]}
    lines = [
        f"- {first} minus {second}: {shown(gaps[first, second])}, {gaps[first, second]['verdict']}"
        for first, second in itertools.pairwise(row["agent"] for row in board)
    ]
    lines += [
        f"- At {cycle['table']}: {' beats '.join(cycle['agents'] + cycle['agents'][:1])}."
        for cycle in results["cycles"]
    ]
    return [
        f"## The {suite} suite",
        f"```sh\nuno-party tournament {' '.join(ENTRANTS[suite])} --suite {suite} --seed {results['seed']}\n```",
        f"Version {about['version']} of the suite, with {about['games']:,} games per matchup. A score rests on "
        f"{board[0]['games']:,} games. [The report](results/{suite}/report.html) has more, and "
        f"[every matchup](results/{suite}/matchups.csv).",
        table(["Agent", *map(COLUMNS.get, columns)], rows),
        table(
            ["Score by setup", *results["tables"]],
            [[row["agent"], *map(shown, row["tables"].values())] for row in board],
        ),
        "\n".join(lines),
    ]


def exploit_section() -> list[str]:
    heading = ["Frozen agent", "Players", "Start", "Decisions", "Games", "Lift before", "Lift after", "At least"]
    rows = [
        [
            run["agent"],
            run["players"],
            run["start_from"],
            f"{run['steps']:,}",
            f"{run['games']:,}",
            shown(run["start"]),
            shown(run),
            f"{run['lower_bound']:.3f}",
        ]
        for run in json.loads((RESULTS / "exploitability.json").read_text(encoding="utf-8"))
    ]
    return [
        "## Exploitability",
        f"Each row is one run of `exploit` with its defaults and seed {RESPONSE_SEED}, for eight players of "
        "`party-2022` or two of `classic`. The last column is the lower bound on the agent's exploitability. A bound "
        "of 0 says only that this budget found nothing.",
        table(heading, rows),
    ]


def page() -> str:
    top = [
        "# Leaderboard",
        "`python experiments/studies/leaderboard.py` writes this page. [The benchmark](../docs/benchmark.md) "
        "explains the columns, and ± gives the 95% interval. `search` is slow, so it plays only the small suite.",
    ]
    return "\n\n".join([*top, *tournament_section("standard"), *tournament_section("small"), *exploit_section()]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="keep the other parts' results")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for suite, agents in ENTRANTS.items():
        if suite in arguments.only:
            uno_agents.tournament(agents, suite, seed=SEED, out=RESULTS / suite, workers=arguments.workers)
    if "exploit" in arguments.only:
        found = [uno_agents.exploit(agent, rules, seed=RESPONSE_SEED).data for agent, rules in RESPONSES]
        (RESULTS / "exploitability.json").write_text(json.dumps(found, indent=2) + "\n", encoding="utf-8")
    (HERE / "leaderboard.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
