"""The lift of `search` among its own prior in a duel, by its budget, with the belief and with card counting.

python experiments/studies/search_budget.py

It writes results/search_budget.json and a plot. Points that the file already has are kept, so delete it to start again.
"""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import uno_agents
from uno_env import Rules

FILE = Path(__file__).resolve().parents[1] / "results" / "search_budget.json"
RULES = Rules("classic", num_players=2)
BUDGETS = (48, 192, 768)
BELIEFS = {"ppo": "with the learned belief", "counting": "with card counting"}
GAMES = 600
SEED = 11
Points = list[dict[str, Any]]


def measured(belief: str, budget: int) -> dict[str, Any]:
    lift = uno_agents.exploit(
        "ppo-3", RULES, method="search", games=GAMES, seed=SEED, belief=belief, budget=budget
    ).lift
    return {
        "belief": belief,
        "budget": budget,
        "lift": lift.lift,
        "interval": lift.interval,
        "games": GAMES,
        "seed": SEED,
    }


def draw(points: Points) -> None:
    figure = Figure(figsize=(6.5, 3.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    for shift, (belief, label) in zip((0.97, 1.03), BELIEFS.items(), strict=True):  # So that the bars do not overlap.
        own = sorted((point for point in points if point["belief"] == belief), key=lambda point: point["budget"])
        budgets = [shift * point["budget"] for point in own]
        margins = [point["interval"][1] - point["lift"] for point in own]
        axes.errorbar(budgets, [point["lift"] for point in own], margins, marker="o", capsize=3, label=label)
    axes.axhline(1, color="grey", linewidth=0.8, linestyle="--")
    axes.set(
        xscale="log", xlabel="the most rollouts for a decision", ylabel="lift against ppo-3, with its 95% interval"
    )
    axes.set_xticks(BUDGETS, [str(budget) for budget in BUDGETS])
    axes.minorticks_off()
    axes.set_title("Search in two-player classic UNO")
    axes.legend(loc="upper left")
    figure.savefig(FILE.with_suffix(".png"))


def main() -> None:
    points: Points = json.loads(FILE.read_text(encoding="utf-8")) if FILE.exists() else []
    for budget in BUDGETS:
        for belief in BELIEFS:
            if not any((point["belief"], point["budget"]) == (belief, budget) for point in points):
                points.append(measured(belief, budget))
                FILE.write_text(json.dumps(points, indent=1) + "\n", encoding="utf-8")
    draw(points)


if __name__ == "__main__":
    main()
