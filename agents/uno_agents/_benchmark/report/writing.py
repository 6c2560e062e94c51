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

REPORT_NAME = "report.html"
_LEADERBOARD = "leaderboard.csv"
_MATCHUPS = "matchups.csv"
_RESULTS = "results.json"
FILE_NAMES = (_LEADERBOARD, _MATCHUPS, REPORT_NAME, _RESULTS)
_COMMON_COLUMNS = ("score", "held_out", "mixed", "reverse", "rating")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _inert(cell: Any) -> Any:
    """Put an apostrophe before text that starts like a formula, which a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _write_csv(path: Path, heading: Sequence[str], rows: Sequence[Sequence[Any]], results: Data) -> None:
    """Write rows, each followed by the columns that say which tournament it is from."""
    setting = {
        "suite": results["suite"]["name"],
        "suite_version": results["suite"]["version"],
        "seed": results["seed"],
        "package_version": results["package_version"],
    }
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow([*heading, *setting])
    for row in rows:
        cells = [_inert(cell) for cell in row]
        writer.writerow([*cells, *setting.values()])
    write_text(path, text.getvalue())


def _cells(figure: Data | None) -> list[Any]:
    """Return a figure's value and the two ends of its interval."""
    return ["", "", ""] if figure is None else [figure["value"], *figure["interval"]]


def _json_of(results: Data) -> str:
    """Return JSON with one line for each entry of a list, which keeps the file short and its changes readable."""

    def lines(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in value) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{name}": {lines(value)}' for name, value in results.items()) + "\n}\n"


def _write_leaderboard(results: Data, path: Path) -> None:
    """Write a row for each entrant. A suite's own columns come after those that all have."""
    leaderboard = results["leaderboard"]
    columns = list(_COMMON_COLUMNS)
    if leaderboard:
        columns += [name for name in COLUMNS if leaderboard[0].get(name) and name not in _COMMON_COLUMNS]
    heading = ["agent", "games"]
    for name in columns:
        heading += [name, f"{name}_low", f"{name}_high"]
    rows = []
    for standing in leaderboard:
        row = [standing["agent"], standing["games"]]
        for name in columns:
            row += _cells(standing[name])
        rows.append(row)
    _write_csv(path, heading, rows, results)


def _write_matchups(results: Data, path: Path) -> None:
    last_columns = ["games", "wins", "cut_off"]
    if any("partner" in matchup for matchup in results["matchups"]):
        last_columns.append("partner")
    heading = ["table", "agent", "among", "lift", "lift_low", "lift_high", *last_columns, "matchup_seed"]
    rows = []
    for matchup in results["matchups"]:
        row = [matchup["table"], matchup["agent"], " ".join(matchup["among"])]
        row += _cells(matchup)
        row += [matchup.get(name, "") for name in last_columns]
        row.append(str(matchup["seed"]))  # As text, because some readers would round a number with so many digits.
        rows.append(row)
    _write_csv(path, heading, rows, results)


def write_results(results: Data, out: Path) -> None:
    """Write all of `FILE_NAMES` in a folder."""
    _write_leaderboard(results, out / _LEADERBOARD)
    _write_matchups(results, out / _MATCHUPS)
    write_text(out / REPORT_NAME, report_of(results))
    write_text(out / _RESULTS, _json_of(results))
