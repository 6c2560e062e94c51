"""Write the results that the manual repeats, from the files that the experiments saved, and draw the README's picture.

python docs/scripts/results.py

Each piece of text goes between the marks `<!-- begin NAME -->` and `<!-- end -->` of a page.
"""

import json
import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

from uno_agents._apps.speed.suite import table_of
from uno_agents._benchmark.report.wording import shown

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs" / "configurations.md", ROOT / "docs" / "performance.md"]
MARKED = re.compile(r"(<!-- begin (?P<name>[\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
CONFIGURATIONS = {
    "classic-2": "Classic, 2 players",
    "classic-4-pairs-signals": "Classic, 2 pairs with signals",
    "classic-4": "Classic, 4 players",
    "party-6": "Party, 6 players",
    "party-8": "Party, 8 players",
    "party-16": "Party, 16 players",
}
PICTURED = ("classic-2", "classic-4-pairs-signals", "party-8")
OPEN_HANDS = "A network that sees every hand"
Data = dict[str, Any]


def read(path: str) -> Data:
    return json.loads((ROOT / "experiments" / path).read_text(encoding="utf-8"))


def lifts_against_champion(configuration: str) -> dict[str, Data]:
    """Return each agent's lift in one configuration, as a `value` and its `interval`, with the weakest agent first."""
    suite = "teams" if "pairs" in configuration else "standard"
    standings = {row["agent"]: row for row in read(f"results/{suite}/results.json")["leaderboard"]}
    lifts = {agent: standings[agent]["tables"][configuration] for agent in ("heuristic", "ppo-1", "ppo-2")}
    room = read(f"results/room/{configuration}.json")
    for key, label in (("search", "search"), ("open_hands", OPEN_HANDS)):
        if key in room:
            lifts[label] = {"value": room[key]["lift"], "interval": room[key]["interval"]}
    return lifts


def room_table() -> str:
    agents = ("heuristic", "search", OPEN_HANDS)
    rows = []
    for configuration, label in CONFIGURATIONS.items():
        lifts = lifts_against_champion(configuration)
        rows.append([label, *(shown(lifts[agent]) if agent in lifts else "not measured" for agent in agents)])
    return tabulate(rows, ["Configuration", "`heuristic`", "`search`", OPEN_HANDS], "github", disable_numparse=True)


def headlines() -> str:
    speed = read("speed/speed.json")
    millions = speed["per_second"]["batch"] / 1e6
    ratios = speed["ratios"]
    standard = read("results/standard/results.json")
    board = standard["leaderboard"]
    scores = ", ".join(f"`{row['agent']}` {shown(row['score'])}" for row in board if row["agent"] != "ppo")
    return (
        f"- **Strength.** Over the five configurations of the standard benchmark, the mean lifts against `ppo-3` are "
        f"{scores}. Each is from {board[0]['games']:,} games and seed {standard['seed']}, and ± gives the 95% "
        f"confidence interval. [The leaderboard](experiments/leaderboard.md) has more, with the commands.\n"
        f"- **Speed.** With eight players on one core, the batched environment makes {millions:.1f} million moves a "
        f"second. That is {ratios['batch/rlcard']:.0f} times as many as RLCard's UNO in the same run. Through our "
        f"PettingZoo interface, one game at a time, it is {ratios['aec/rlcard']:.1f} times as fast as RLCard. "
        "[Performance](docs/performance.md) has the method."
    )


def filled(page: Path) -> str:
    """Return a page's text, with every marked part written afresh."""
    pieces = {
        "headlines": headlines(),
        "room": room_table(),
        "speed": table_of(read("speed/speed.json") | {"not_measured": {}}),
    }
    text = page.read_text(encoding="utf-8")
    return MARKED.sub(lambda marks: f"{marks[1]}\n{pieces[marks['name']]}\n\n{marks[3]}", text)


def draw(path: Path) -> None:
    figure = Figure(figsize=(9.5, 2.7), dpi=110, layout="constrained")
    panels = figure.subplots(1, len(PICTURED), sharex=True, sharey=True)
    for axes, configuration in zip(panels, PICTURED, strict=True):
        for label, lift in lifts_against_champion(configuration).items():
            low, high = lift["interval"]
            errors = [[lift["value"] - low], [high - lift["value"]]]
            color = "tab:gray" if label == OPEN_HANDS else "tab:blue"
            axes.errorbar([lift["value"]], [label], xerr=errors, fmt="o", markersize=4, capsize=3, color=color)
        axes.axvline(1, color="tab:red", linewidth=1)
        axes.set_title(CONFIGURATIONS[configuration], fontsize=11)
        axes.grid(axis="y", linewidth=0.3)
        axes.margins(y=0.12)
    figure.supxlabel("Lift against ppo-3, with its 95% confidence interval. The red line is level with ppo-3.", size=10)
    figure.savefig(path)


def main() -> None:
    for page in PAGES:
        page.write_text(filled(page), encoding="utf-8")
    draw(ROOT / "docs" / "results.png")


if __name__ == "__main__":
    main()
