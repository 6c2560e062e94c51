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
    "small": [*LEARNED, "counter", "heuristic", "bloc", "grudge", "bluffer", "casual", "random"],
}
SEARCH_FOLDER = RESULTS / "small-playouts"
SEARCH_ENTRANTS = ["search", "ppo"]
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
    lines = [f"- `{name}`: {descriptions[name]}" for name in sorted(descriptions)]
    return ["## The agents", "\n".join(lines), "[The manual](../docs/agents.md#built-in-agents) says more of each."]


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
        f"games. [The report](results/{suite}/report.html) has plots, and [results.json](results/{suite}/results.json) "
        f"every number. [The list of matchups](results/{suite}/matchups.csv) has the games and the seed of each, so "
        "that you can [repeat one](../docs/benchmark.md#repeating-one-matchup).",
        table(["Agent", *(COLUMNS[name] for name in columns)], rows),
        steps_between_neighbours(results),
    ]
    if suite != "small":  # Its setups have too few games to be read apart.
        parts.append(table(["Score by configuration", *(standing["agent"] for standing in board)], by_setup))
    return parts


def search_section(results: Data) -> list[str]:
    board = results["leaderboard"]
    rows = []
    for standing in board:
        figures = [standing["score"], *standing["tables"].values(), standing["scripted"]]
        rows.append([standing["agent"], *map(shown, figures)])
    return [
        "### Search on the small suite",
        f"```sh\nuno-party tournament {' '.join(SEARCH_ENTRANTS)} --suite small --method playouts --seed {SEED}\n```",
        f"`search` is too slow to be rated by its wins. So this is version {results['suite']['version']} of the suite, "
        f"which [scores each move by rollouts](../docs/measuring.md#rollout-scoring) in {board[0]['games']:,} games. "
        f"[The report](results/{SEARCH_FOLDER.name}/report.html) has more.",
        table(["Agent", "Score", *results["tables"], "Scripted"], rows),
        steps_between_neighbours(results),
    ]


def adaptation_section(results: Data) -> list[str]:
    rows = []
    for matchup in results["matchups"]:
        lifts = [figure["value"] for figure in matchup["by_round"]]
        population = matchup.get("partner") or matchup["among"][0]
        figures = [shown(matchup["floor"]), shown(matchup), shown(matchup["ceiling"]), shown(matchup["by_round"][0])]
        rows.append([population, matchup["agent"], *figures, f"{sum(lifts[-3:]) / 3:.3f}"])
    return [
        "## The adaptation suite",
        "```sh\npython experiments/adaptation/baseline.py\n```",
        f"This is version {results['suite']['version']} of [the suite](../docs/adaptation.md), from seed "
        f"{results['seed']}. A published population has 4,000 games of ten rounds, and a held-out one 2,000. Each "
        "bound has 4,000, from seed 20266. [The report](results/adaptation/report.html) has every round.",
        "The floor is the lift of a network with no memory that was trained with the population. The ceiling is the "
        "lift of specialists, each trained with one member of it. `ppo` was not trained with these populations, so it "
        "can be below the floor.",
        table(["Population", "Agent", "Floor", "Its lift", "Ceiling", "In round 1", "In the last three"], sorted(rows)),
    ]


def room_section() -> list[str]:
    setups = {path.stem: read(path) for path in (RESULTS / "room").glob("*.json")}
    rows = []
    for name in sorted(setups, key=lambda name: -setups[name]["open_hands"]["lift"]):
        setup = setups[name]
        trained = f"{shown(setup['exploit'])} ({setup['exploit']['steps'] / 1e6:.0f} million)"
        searched = f"{shown(setup['search'])} ({setup['search']['games']:,})" if "search" in setup else "not measured"
        bound = max(setup[method]["lower_bound"] for method in ("exploit", "search") if method in setup)
        rows.append([name, shown(setup["open_hands"]), trained, searched, f"{bound:.3f}"])
    heading = [
        "Configuration",
        "Seeing every hand",
        "Training (decisions)",
        "Search (games)",
        "Exploitability is at least",
    ]
    return [
        "## The room in each configuration",
        "The champion's lift against its own copies is 1, and these are three attempts to beat that. The first is "
        "unfair: a copy of the champion is shown every hand, and trained for 2 million more decisions. The other two "
        "are the fair responses that [`exploit`](../docs/exploitability.md) finds, by training and by search. The last "
        "column says how far above 1 the best possible fair response must be. It is a 95% lower confidence bound, from "
        "the columns Training and Search.",
        table(heading, rows),
        "`python experiments/studies/room.py` measures them from seed 11. The networks play 40,000 games, and the "
        "search is measured by rollout scoring. A lift near 1 says only that this budget found nothing.",
    ]


def page() -> str:
    standard, *others = tournaments = [read(RESULTS / suite / "results.json") for suite in ENTRANTS]
    searched = read(SEARCH_FOLDER / "results.json")
    adaptation = read(RESULTS / "adaptation" / "results.json")
    parts = [
        "# Leaderboard",
        "An agent's **lift** is its win rate times the number of players. Its **Score** is its lift against copies of "
        "our strongest network, `ppo-3`, averaged over a suite's configurations of the game. We call `ppo-3` the "
        "champion, and a Score of 1 is level with it. [The agents](#the-agents) are described at the end. The ± "
        "gives the 95% confidence interval, and [Running the benchmark](../docs/benchmark.md#reading-the-results) "
        "explains the other columns.",
        "Each suite is shown with the command that reproduces it. An agent's Score does not depend on the other "
        "agents, so to check one Score you can list that agent alone. `python experiments/studies/leaderboard.py` "
        "plays them all, and writes this page.",
        *tournament_section(standard),
        *room_section(),
    ]
    for results in others:
        parts += tournament_section(results)
    parts += search_section(searched)
    parts += adaptation_section(adaptation)
    parts += agents_section([*tournaments, searched, adaptation])
    return "\n\n".join(parts) + "\n"


def play(suite: str, workers: int) -> None:
    if suite == "search":
        uno_agents.tournament(SEARCH_ENTRANTS, "small", None, SEED, SEARCH_FOLDER, workers, method="playouts")
    else:
        uno_agents.tournament(ENTRANTS[suite], suite, None, SEED, RESULTS / suite, workers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    suites = [*ENTRANTS, "search"]
    parser.add_argument("--only", nargs="*", choices=suites, default=suites, help="keep the other suites' results")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for suite in arguments.only:
        play(suite, arguments.workers)
    (HERE / "leaderboard.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
