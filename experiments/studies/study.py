"""What the experiments share: playing a lineup, means with intervals, and saving a table with its plot."""

import argparse
import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

import uno_agents
from uno_env import Rules

Row = dict[str, Any]


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half of the 95% interval."""

    def minus(self, independent: "Estimate") -> "Estimate":
        return Estimate(self.value - independent.value, math.hypot(self.margin, independent.margin))

    def columns(self, name: str) -> Row:
        return {name: round(self.value, 4), f"{name}_margin": round(self.margin, 4)}


def mean_of(independent_samples: Any) -> Estimate:
    samples = np.asarray(independent_samples, float)
    return Estimate(float(samples.mean()), float(stats.norm.ppf(0.975) * stats.sem(samples)))


def among_copies(name: str, rules: Rules, games: int, seed: int) -> tuple[Any, Any]:
    """The winning seat and the number of turns of games with one agent in every seat."""
    results = uno_agents.play([name] * rules.num_players, rules, games, seed, rotate=False)
    return results.winners, results.turns


def lift_of_group(group: Sequence[Any], others: str, rules: Rules, games: int, seed: int) -> Estimate:
    """The mean lift of agents that sit side by side, clockwise, and take every seat in turn."""
    lineup = [*group, *[others] * (rules.num_players - len(group))]
    lift = uno_agents.play(lineup, rules, games, seed).lift(range(len(group)))
    return Estimate(lift.lift, (lift.interval[1] - lift.interval[0]) / 2)


def skill(rules: Rules, games: int, seed: int) -> Estimate:
    """What sensible play is worth: the lift of `heuristic` among `casual`."""
    return lift_of_group([uno_agents.load("heuristic")], "casual", rules, games, seed)


def plot_lines(axes: Axes, rows: list[Row], line: str, across: str, up: str) -> None:
    for label, marker in zip(dict.fromkeys(row[line] for row in rows), "os^Dv", strict=False):
        of_line = [row for row in rows if row[line] == label]
        points = ([row[name] for row in of_line] for name in (across, up, f"{up}_margin"))
        axes.errorbar(*points, label=label, marker=marker, markersize=4, capsize=2)
    axes.legend(frameon=False)


def plot_intervals(axes: Axes, rows: list[Row], label: str, value: str, baseline: float) -> None:
    values, margins = ([row[name] for row in rows] for name in (value, f"{value}_margin"))
    axes.errorbar(values, range(len(rows)), xerr=margins, fmt="o", markersize=4, capsize=2)
    axes.set_yticks(range(len(rows)), [row[label] for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.axvline(baseline, color="grey", linewidth=0.8)


def run(
    name: str, games: int, measure: Callable[[int, int], list[Row]], draw: Callable[[Figure, list[Row]], None]
) -> None:
    parser = argparse.ArgumentParser(description=f"Write {name}.csv and {name}.png.")
    parser.add_argument("--games", type=int, default=games, help="for each figure (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results", metavar="DIR")
    arguments = parser.parse_args()
    if not (100 <= arguments.games <= 10**7 and 0 <= arguments.seed < 2**32):
        parser.error("--games must be from 100 to 10,000,000, and --seed from 0 to 4,294,967,295.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = measure(arguments.games, arguments.seed)
    with (arguments.out / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0], "games", "seed"], lineterminator="\n")
        writer.writeheader()
        writer.writerows({"games": arguments.games, "seed": arguments.seed} | row for row in rows)
    figure = Figure(figsize=(9, 4), layout="constrained")
    draw(figure, rows)
    figure.savefig(arguments.out / f"{name}.png", dpi=100)
    print(f"Wrote {name}.csv and {name}.png in {arguments.out}")
