"""A tournament's files: JSON, CSV and the report."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from uno_agents._benchmark.report.page import report_of
from uno_agents._benchmark.report.wording import COLUMNS, Data
from uno_env._files import write_text

FILE_NAMES = _LEADERBOARD, _MATCHUPS, REPORT_NAME, _RESULTS = (
    "leaderboard.csv",
    "matchups.csv",
    "report.html",
    "results.json",
)
_ALWAYS = ("score", "held_out", "mixed", "reverse", "rating")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _write_csv(path: Path, heading: Sequence[str], rows: Sequence[Sequence[Any]], results: Data) -> None:
    suite, text = results["suite"], io.StringIO()
    setting = {"suite": suite["name"], "suite_version": suite["version"], "seed": results["seed"]}
    setting["package_version"] = results["package_version"]
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow([*heading, *setting])
    writer.writerows([*map(_inert, row), *setting.values()] for row in rows)
    write_text(path, text.getvalue())


def _cells(figure: Data | None) -> list[Any]:
    return ["", "", ""] if figure is None else [figure["value"], *figure["interval"]]


def _json_of(results: Data) -> str:
    """One line for each entry of a list, which keeps the file short and its changes readable."""

    def lines(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in value) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{name}": {lines(value)}' for name, value in results.items()) + "\n}\n"


def write_results(results: Data, out: Path) -> None:
    """A suite's own columns come after those that all have."""
    columns = [
        *_ALWAYS,
        *(name for row in results["leaderboard"][:1] for name in COLUMNS if name in row.keys() - _ALWAYS),
    ]
    heading = ["agent", "games", *(f"{name}{end}" for name in columns for end in ("", "_low", "_high"))]
    standings = [
        [row["agent"], row["games"], *(cell for name in columns for cell in _cells(row[name]))]
        for row in results["leaderboard"]
    ]
    _write_csv(out / _LEADERBOARD, heading, standings, results)
    rest = ["games", "wins", "cut_off", *["partner"] * any("partner" in row for row in results["matchups"])]
    heading = ["table", "agent", "among", "lift", "lift_low", "lift_high", *rest]
    matchups = [
        [row["table"], row["agent"], " ".join(row["among"]), *_cells(row), *(row.get(name, "") for name in rest)]
        for row in results["matchups"]
    ]
    _write_csv(out / _MATCHUPS, heading, matchups, results)
    write_text(out / REPORT_NAME, report_of(results))
    write_text(out / _RESULTS, _json_of(results))
