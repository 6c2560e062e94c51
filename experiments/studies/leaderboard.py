"""Play the tournaments behind leaderboard.md, and write it. Run this again whenever `ppo` or `search` changes."""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

from tabulate import tabulate

import uno_agents

HERE = Path(__file__).resolve().parents[1]
RESULTS = HERE / "results"
SEED = 0
LEARNED = ["ppo", "ppo-2", "ppo-1"]
ENTRANTS = {
    "standard": [*LEARNED, "heuristic", "casual"],
    "teams": [*LEARNED, "signaller", "heuristic"],
    "variants": [*LEARNED, "heuristic", "casual"],
    "small": ["search,budget=64", *LEARNED, "counter", "heuristic", "bloc", "grudge", "bluffer", "casual", "random"],
}
COLUMNS = {
    "score": "Score",
    "scripted": "Scripted",
    "worst": "Worst",
    "training": "Training",
    "own_copy": "Own copy",
    "own_copy_signals": "Own copy, signals",
    "held_out": "Held out",
    "held_out_signals": "Held out, signals",
    "rating": "Rating",
}
Data = dict[str, Any]


def read(path: Path) -> Data:
    return json.loads(path.read_text(encoding="utf-8"))


def shown(figure: Data, digits: int = 3) -> str:
    value = figure["value"] if "value" in figure else figure["lift"]
    low, high = figure["interval"]
    return f"{value:.{digits}f} ±{max(high - value, value - low):.{digits}f}"


def table(heading: list[str], rows: list[list[Any]]) -> str:
    return tabulate(rows, heading, "pipe", disable_numparse=True, stralign="right", colalign=["left"])


def agents_section(tournaments: list[Data]) -> list[str]:
    descriptions = {}
    for results in tournaments:
        descriptions |= results["descriptions"]
    return ["## The agents", "\n".join(f"- `{name}`: {descriptions[name]}" for name in sorted(descriptions))]


def steps_between_neighbours(results: Data) -> str:
    gaps = {(gap["first"], gap["second"]): gap for gap in results["differences"]}
    lines = []
    for first, second in itertools.pairwise(row["agent"] for row in results["leaderboard"]):
        gap = gaps[first, second]
        lines.append(f"- {first} minus {second}: {shown(gap)}, {gap['verdict']}")
    for cycle in results["cycles"]:
        lines.append(f"- At {cycle['table']}: {' beats '.join(cycle['agents'] + cycle['agents'][:1])}.")
    return "\n".join(lines)


def tournament_section(results: Data) -> list[str]:
    board = results["leaderboard"]
    suite = results["suite"]["name"]
    columns = [name for name in COLUMNS if board[0].get(name) is not None]
    rows = []
    for standing in board:
        rows.append([standing["agent"], *(shown(standing[name], 1 if name == "rating" else 3) for name in columns)])
    by_setup = [[setup, *(shown(standing["tables"][setup]) for standing in board)] for setup in results["tables"]]
    parts = [
        f"## The {suite} suite",
        f"```sh\nuno-party tournament {' '.join(ENTRANTS[suite])} --suite {suite} --seed {results['seed']}\n```",
        f"This is version {results['suite']['version']} of the suite, and a score rests on {board[0]['games']:,} "
        f"games. [The report](results/{suite}/report.html) has more, as does "
        f"[the list of matchups](results/{suite}/matchups.csv).",
        table(["Agent", *(COLUMNS[name] for name in columns)], rows),
        steps_between_neighbours(results),
    ]
    if suite != "small":  # Its setups have too few games to be read apart.
        parts.append(table(["Score by setup", *(standing["agent"] for standing in board)], by_setup))
    return parts


def room_section() -> list[str]:
    setups = {path.stem: read(path) for path in (RESULTS / "room").glob("*.json")}
    rows = []
    for setup in sorted(setups, key=lambda name: -setups[name]["open_hands"]["lift"]):
        exploit = setups[setup]["exploit"]
        found = [shown(exploit), f"{exploit['steps'] / 1e6:.0f} million", f"{exploit['lower_bound']:.3f}"]
        rows.append([setup, shown(setups[setup]["open_hands"]), *found])
    return [
        "## The room in each setup",
        "The champion's lift among its own copies is 1. These two networks start from its weights, and are trained "
        "among it in one setup. The first is shown every hand, so its gain is what the hidden cards are worth to it. "
        "The second is the fair response that [`exploit`](../docs/benchmark.md#exploitability) finds.",
        table(["Setup", "Seeing every hand", "`exploit`", "Its decisions", "Exploitability is at least"], rows),
        "`python experiments/studies/room.py` measures them, each on 40,000 games from seed 11. The first network "
        "trains for 2 million decisions. Both are lower bounds, and a lift near 1 says only that this budget found "
        "nothing. A longer run or another method may find more.",
    ]


def page() -> str:
    standard, *others = tournaments = [read(RESULTS / suite / "results.json") for suite in ENTRANTS]
    parts = [
        "# Leaderboard",
        "A Score is an agent's lift among copies of the champion, `ppo-3`: its share of the wins over an equal share. "
        "So 1 is level with our best. [The benchmark](../docs/benchmark.md#reading-the-results) explains the other "
        "columns, and ± gives the 95% interval. `search` is slow, so it plays only the small suite, with a quarter "
        "of its default budget. `python experiments/studies/leaderboard.py` writes this page.",
        *agents_section(tournaments),
        *tournament_section(standard),
        *room_section(),
    ]
    for results in others:
        parts += tournament_section(results)
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=ENTRANTS, default=ENTRANTS, help="keep the other suites' results")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for suite in arguments.only:
        uno_agents.tournament(ENTRANTS[suite], suite, seed=SEED, out=RESULTS / suite, workers=arguments.workers)
    (HERE / "leaderboard.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
