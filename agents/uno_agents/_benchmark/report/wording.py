"""Results in words, for the terminal and the report."""

import math
from typing import Any

from tabulate import tabulate

from uno_agents._policies.text import usage_line

Data = dict[str, Any]
COLUMNS = {
    "score": "Score",
    "training": "Training",
    "own_copy": "Own copy",
    "own_copy_signals": "Own copy, signals",
    "held_out": "Held out",
    "held_out_signals": "Held out, signals",
    "mixed": "Mixed",
    "reverse": "Reverse",
    "rating": "Rating",
}


def _margin(figure: Data) -> float:
    low, high = figure["interval"]
    return float(max(high - figure["value"], figure["value"] - low))


def shown(figure: Data, digits: int = 3) -> str:
    return f"{figure['value']:.{digits}f} ±{_margin(figure):.{digits}f}"


def text_table(rows: list[list[str]], style: str) -> str:
    """A heading, and rows of a name and figures."""
    return tabulate(rows, "firstrow", style, disable_numparse=True, stralign="right", colalign=["left"])


def leaderboard_rows(results: Data) -> list[list[str]]:
    """The heading and one row per agent, with the columns that the suite has."""
    board = results["leaderboard"]
    columns = [name for name in COLUMNS if board and board[0].get(name) is not None]
    rows = [[row["agent"], *(shown(row[name], 1 if name == "rating" else 3) for name in columns)] for row in board]
    return [["Agent", *(COLUMNS[name] for name in columns)], *rows]


def neighbours(results: Data) -> list[Data]:
    """The difference between each agent and the next on the leaderboard."""
    places = {row["agent"]: place for place, row in enumerate(results["leaderboard"])}
    return [gap for gap in results["differences"] if places[gap["second"]] == places[gap["first"]] + 1]


def setting_line(results: Data) -> str:
    suite = results["suite"]
    changed = f", scored by {suite['playouts']:,} playouts" if "playouts" in suite else ""
    changed += "" if suite["unchanged"] else " (not the suite's own number)"
    return (
        f"Suite {suite['name']}, version {suite['version']}: {suite['games']:,} games per matchup{changed}, "
        f"seed {results['seed']}, uno-env {results['package_version']}."
    )


def verdict(results: Data) -> str:
    """Who is best, by how much, and whether that is real."""
    best, among = results["leaderboard"][0], ", ".join(results["suite"]["references"])
    share = f"wins {best['score']['value']:.2f} times an equal share of its games among {among}"
    if not (gaps := neighbours(results)):
        return f"{best['agent']} {share} (95% interval {_span(best['score'])})."
    gap = gaps[0]
    lead = f"{gap['value']:.2f} more than {gap['second']} (95% interval {_span(gap)})"
    upset = _upset(results)
    if gap["ahead"]:
        title = "has the best score" if upset else "is the best"
        real = "That lead is real: luck does not explain it."
        return f"{best['agent']} {title}. It {share}, which is {lead}. {real}{upset}"
    luck = f"That lead may be luck. {_settling(gap)}".strip()
    return f"No agent is clearly the best. {best['agent']} {share}, which is {lead}. {luck}{upset}"


def _settling(gap: Data) -> str:
    return "" if gap["more_games"] is None else f"About {gap['more_games']:,} more games would settle it."


def _upset(results: Data) -> str:
    """The entrant, if any, that most clearly beats the one with the best score when the two meet."""
    best, *others = (row["agent"] for row in results["leaderboard"])
    cells = {(cell["agent"], cell["among"]): cell for cell in results["head_to_head"]}
    met = {
        name: (cells[name, best], cells[best, name]) for name in others if {(name, best), (best, name)} <= cells.keys()
    }
    leads = {
        name: theirs["value"] - ours["value"] - math.hypot(_margin(theirs), _margin(ours))
        for name, (theirs, ours) in met.items()
    }
    if not leads or leads[rival := max(leads, key=leads.__getitem__)] <= 0:
        return ""
    theirs, ours = (shown(cell, 2) for cell in met[rival])
    return (
        f" The head-to-head disagrees: {rival} beats {best} when they meet. Alone among copies of the other, "
        f"{rival} wins {theirs} times an equal share, and {best} {ours}."
    )


def _span(figure: Data) -> str:
    return " to ".join(f"{end:.2f}" for end in figure["interval"])


def meanings(results: Data) -> dict[str, str]:
    """Of each column of the leaderboard."""
    suite = results["suite"]
    told = {
        "Score": f"Its share of the wins when it sits alone among copies of {', '.join(suite['references'])}, "
        "averaged over all setups. 1 is an equal share, and 2 is twice that. Compare this figure.",
        "Held out": f"The same among {', '.join(suite['held_out'])}, which nobody should train against.",
        "Mixed": "The same at tables with a mixture of opponents.",
        "Reverse": "The share that one of those opponents wins alone among copies of the agent. Lower is better.",
        "Rating": "Strength on the Elo scale, from all games, with heuristic at 0. A seat that is 120 points above "
        "another wins twice as often.",
    }
    if "training" in suite:
        told["Score"] = told["Score"].replace("all setups", "the setups that nobody should train on")
        told["Training"] = "The same over the published setups to train on. With teams, it sits beside its own copy."
    if "own_copy" in results["leaderboard"][0]:
        told["Score"] = told["Score"].replace("alone", "beside its own copy")
        told["Own copy"] = "The part of the score without signals."
        told["Own copy, signals"] = "The part with them."
        told["Held out"] = (
            f"Without signals, beside each of {', '.join(suite['held_out'])}, which nobody should train with."
        )
        told["Held out, signals"] = "The same with signals."
        told["Reverse"] = told["Reverse"].replace("one of those opponents wins alone", "a team of those opponents wins")
    return {name: told[name] for name in leaderboard_rows(results)[0][1:]}


def gap_line(gap: Data) -> str:
    first, second = gap["first"], gap["second"]
    if gap["ahead"]:
        return f"{first} is ahead of {second}, by {shown(gap)}."
    return f"{first} and {second} cannot be told apart: the gap is {shown(gap)}. {_settling(gap)}".strip()


def cycle_line(cycle: Data) -> str:
    return f"At {cycle['table']}: {' beats '.join([*cycle['agents'], cycle['agents'][0]])}."


def fault_line(fault: Data) -> str:
    return f"{fault['agent']} is out. At {fault['table']}, in seat {fault['seat']}, it {fault['reason']}"


def usage_lines(results: Data) -> list[str]:
    return [f"{name}: {usage_line(usage)}" for name, usage in results.get("usage", {}).items()]


def summary(results: Data) -> list[str]:
    lines = [setting_line(results)]
    if results["leaderboard"]:
        lines = [verdict(results), "", text_table(leaderboard_rows(results), "plain"), ""]
        lines += [f"{name}: {meaning}" for name, meaning in meanings(results).items()]
        lines += [f"± gives the 95% interval. {setting_line(results)}", ""]
    lines += [gap_line(gap) for gap in neighbours(results)]
    return lines + usage_lines(results) + [f"A cycle. {cycle_line(cycle)}" for cycle in results["cycles"]]
