"""Results in words, for the terminal and the report."""

from typing import Any

from tabulate import tabulate

Data = dict[str, Any]
COLUMNS = {"score": "Score", "held_out": "Held out", "mixed": "Mixed", "reverse": "Reverse", "rating": "Rating"}


def shown(figure: Data, digits: int = 3) -> str:
    low, high = figure["interval"]
    return f"{figure['value']:.{digits}f} ±{max(high - figure['value'], figure['value'] - low):.{digits}f}"


def text_table(rows: list[list[str]], style: str) -> str:
    """A heading, and rows of a name and figures."""
    return tabulate(rows, "firstrow", style, disable_numparse=True, stralign="right", colalign=["left"])


def leaderboard_rows(results: Data) -> list[list[str]]:
    """The heading and one row per agent, with the columns that the suite has."""
    board = results["leaderboard"]
    columns = [name for name in COLUMNS if board and board[0][name] is not None]
    rows = [[row["agent"], *(shown(row[name], 1 if name == "rating" else 3) for name in columns)] for row in board]
    return [["Agent", *(COLUMNS[name] for name in columns)], *rows]


def neighbours(results: Data) -> list[Data]:
    """The difference between each agent and the next on the leaderboard."""
    places = {row["agent"]: place for place, row in enumerate(results["leaderboard"])}
    return [gap for gap in results["differences"] if places[gap["second"]] == places[gap["first"]] + 1]


def setting_line(results: Data) -> str:
    suite = results["suite"]
    changed = "" if suite["unchanged"] else " (not the suite's own number)"
    return (
        f"Suite {suite['name']}, version {suite['version']}: {suite['games']:,} games per matchup{changed}, "
        f"seed {results['seed']}, uno-env {results['package_version']}."
    )


def gap_line(gap: Data) -> str:
    return f"{gap['first']} minus {gap['second']}: {shown(gap)}, {gap['verdict']}"


def cycle_line(cycle: Data) -> str:
    return f"At {cycle['table']}: {' beats '.join([*cycle['agents'], cycle['agents'][0]])}."


def fault_line(fault: Data) -> str:
    return f"{fault['agent']} is out. At {fault['table']}, in seat {fault['seat']}, it {fault['reason']}"


def summary(results: Data) -> list[str]:
    rows, lines = leaderboard_rows(results), [setting_line(results)]
    if results["leaderboard"]:
        lines += ["Score is the mean lift alone among the reference opponents. ± gives the 95% interval.", ""]
        lines += [text_table(rows, "plain"), ""]
    lines += [gap_line(gap) for gap in neighbours(results)]
    return lines + [f"A cycle. {cycle_line(cycle)}" for cycle in results["cycles"]]
