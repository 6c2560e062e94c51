"""Run the commands behind leaderboard.md, and write it. Run this again whenever `ppo` or `search` changes."""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from uno_agents._benchmark.report import wording

ROOT = Path(__file__).resolve().parents[2]
RESULTS = "experiments/results"
AGENTS = "ppo ppo-1 counter heuristic bloc grudge bluffer casual random"
TOURNAMENTS = {
    "standard": f"tournament {AGENTS} --out {RESULTS}/standard",
    "small": f"tournament search {AGENTS} --suite small --out {RESULTS}/small",
}
DUEL = "--edition classic --players 2 --steps"
RESPONSES = (
    "casual --steps 2000000",
    "heuristic --steps 2000000",
    "ppo-1 --start-from ppo-1",
    "ppo",
    f"casual {DUEL} 1000000",
    f"heuristic {DUEL} 1000000",
    f"ppo-1 --start-from ppo-1 {DUEL} 3000000 --games 8000",
    f"ppo {DUEL} 3000000 --games 8000",
)
PARTS = (*TOURNAMENTS, "exploit")


def uno_party(command: str, *more: str) -> Any:
    print(f"uno-party {command}", file=sys.stderr)
    words = [sys.executable, "-m", "uno_agents", *command.split(), *more, "--json"]
    return json.loads(subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def exploit(command: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return uno_party(command, "--out", folder) | {"model": None, "command": command}


table = functools.partial(wording.text_table, style="pipe")


def tournament_section(suite: str) -> list[str]:
    results = json.loads((ROOT / RESULTS / suite / "results.json").read_text(encoding="utf-8"))
    board = results["leaderboard"]
    by_table = [[row["agent"], *map(wording.shown, row["tables"].values())] for row in board]
    gaps = [wording.gap_line(gap) for gap in wording.neighbours(results)]
    cycles = [wording.cycle_line(cycle) for cycle in results["cycles"]]
    return [
        f"## The {suite} suite",
        f"```sh\nuno-party {TOURNAMENTS[suite]}\n```",
        f"{wording.setting_line(results)} A score rests on {board[0]['games']:,} games. "
        f"[The report](results/{suite}/report.html) has more, and [every matchup](results/{suite}/matchups.csv).",
        table(wording.leaderboard_rows(results)),
        table([["Score by setup", *results["tables"]], *by_table]),
        "\n".join(f"- {line}" for line in gaps + cycles),
    ]


def exploit_section() -> list[str]:
    def shown(lift: Any) -> str:
        return wording.shown({"value": lift["lift"], "interval": lift["interval"]})

    found = json.loads((ROOT / RESULTS / "exploitability.json").read_text(encoding="utf-8"))
    heading = ["Frozen agent", "Players", "Decisions", "Lift before", "Lift after", "Exploitability is at least"]
    rows = [
        [
            own["agent"],
            own["players"],
            f"{own['steps']:,}",
            shown(own["start"]),
            shown(own),
            f"{own['lower_bound']:.3f}",
        ]
        for own in found
    ]
    return [
        "## Exploitability",
        "\n".join(["```sh", *(f"uno-party {own['command']}" for own in found), "```"]),
        "Eight players of `party-2022`, or two of `classic`; seed 0. A response starts from `ppo` unless said. A bound "
        "of 0 says only that this budget found nothing.",
        table([heading, *rows]),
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
    parser.add_argument("--workers", default="1")
    arguments = parser.parse_args()
    for suite, command in TOURNAMENTS.items():
        if suite in arguments.only:
            uno_party(command, "--workers", arguments.workers)
    if "exploit" in arguments.only:
        found = [exploit(f"exploit {words}") for words in RESPONSES]
        (ROOT / RESULTS / "exploitability.json").write_text(json.dumps(found, indent=2) + "\n", encoding="utf-8")
    (ROOT / "experiments" / "leaderboard.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
