"""Results in words, for the terminal and the report."""

import math
from typing import Any

from tabulate import tabulate

from uno_agents._policies.text import usage_line

Data = dict[str, Any]
COLUMNS = {
    "score": "Score",
    "scripted": "Scripted",
    "worst": "Worst",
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
    """Return a figure as its value, ± the longer side of its interval."""
    return f"{figure['value']:.{digits}f} ±{_margin(figure):.{digits}f}"


def text_table(rows: list[list[str]], style: str) -> str:
    """Lay out a heading, and rows of a name and figures."""
    return tabulate(rows, "firstrow", style, disable_numparse=True, stralign="right", colalign=["left"])


def leaderboard_rows(results: Data) -> list[list[str]]:
    """Return the heading and one row per agent, with the columns that the suite has."""
    board = results["leaderboard"]
    columns = [name for name in COLUMNS if board and board[0].get(name) is not None]
    rows = [["Agent"] + [COLUMNS[name] for name in columns]]
    for standing in board:
        figures = [shown(standing[name], digits=1 if name == "rating" else 3) for name in columns]
        rows.append([standing["agent"], *figures])
    return rows


def neighbours(results: Data) -> list[Data]:
    """Return the difference between each agent and the next on the leaderboard."""
    places = {row["agent"]: place for place, row in enumerate(results["leaderboard"])}
    return [gap for gap in results["differences"] if places[gap["second"]] == places[gap["first"]] + 1]


def by_round(results: Data) -> dict[str, list[Data]]:
    """Return the matchups that were played in rounds, under a title for each population."""
    groups: dict[str, list[Data]] = {}
    for matchup in results["matchups"]:
        if "by_round" in matchup:
            company = f"beside {matchup['partner']}" if "partner" in matchup else f"against {matchup['among'][0]}"
            groups.setdefault(f"{matchup['table']}, {company}", []).append(matchup)
    return groups


def bounds_line(matchup: Data) -> str:
    return (
        f"One network with no memory has {shown(matchup['floor'])}, and a specialist for each member "
        f"{shown(matchup['ceiling'])}."
    )


def round_rows(matchups: list[Data]) -> list[list[str]]:
    """Return a heading and a row for each entrant: its lift over all rounds, and then in each."""
    numbers = range(1, len(matchups[0]["by_round"]) + 1)
    rows = [["Agent", "All rounds", *map(str, numbers)]]
    for matchup in matchups:
        lifts = [f"{figure['value']:.2f}" for figure in matchup["by_round"]]
        rows.append([matchup["agent"], shown(matchup), *lifts])
    return rows


def setting_line(results: Data) -> str:
    suite = results["suite"]
    remarks = f", scored by {suite['playouts']:,} rollouts" if "playouts" in suite else ""
    if not suite["unchanged"]:
        remarks += " (not the suite's own number)"
    if suite["games"]:
        is_rounded_up = any(matchup["games"] > suite["games"] for matchup in results["matchups"])
        games = f"{'at least ' if is_rounded_up else ''}{suite['games']:,} games per matchup"
    else:
        games = f"{suite['scored_games_per_team']:,} games per seat or team in each scored matchup"
    return (
        f"Suite {suite['name']}, version {suite['version']}: {games}{remarks}, "
        f"seed {results['seed']}, uno-env {results['package_version']}."
    )


def verdict(results: Data) -> list[str]:
    """Say who is best, and then by how much and whether that is real, with one point in each string."""
    best = results["leaderboard"][0]
    champion = results["suite"]["champion"]
    where = "rounds with the published populations" if by_round(results) else f"games against the champion, {champion}"
    share = f"has a lift of {best['score']['value']:.2f}, where 1 is an equal share, in its {where}"
    gaps = neighbours(results)
    if not gaps:
        return [f"{best['agent']} {share} (95% interval {_span(best['score'])})."]
    gap = gaps[0]
    lead = f"That is {gap['value']:.2f} more than {gap['second']} (95% interval {_span(gap)})."
    upset = _upset(results)
    if gap["ahead"]:
        title = "has the best score" if upset else "is the best"
        real = "That lead is real: luck does not explain it."
        return [f"{best['agent']} {title}.", f"It {share}.", lead, real, *upset]
    doubt = f"That lead may be luck. {_settling(gap)}".strip()
    return ["No agent is clearly the best.", f"{best['agent']} {share}.", lead, doubt, *upset]


def _settling(gap: Data) -> str:
    return "" if gap["more_games"] is None else f"About {gap['more_games']:,} more games would settle it."


def _upset(results: Data) -> list[str]:
    """Return sentences on the entrant, if any, that most clearly beats the one with the best score when they meet."""
    best, *others = [row["agent"] for row in results["leaderboard"]]
    cells = {(cell["agent"], cell["among"]): cell for cell in results["head_to_head"]}
    rival = None
    clearest_lead = 0.0
    for name in others:
        if (name, best) not in cells or (best, name) not in cells:
            continue
        among_best = cells[name, best]
        best_among = cells[best, name]
        lead = among_best["value"] - best_among["value"] - math.hypot(_margin(among_best), _margin(best_among))
        if lead > clearest_lead:
            rival = name
            clearest_lead = lead
    if rival is None:
        return []
    rival_lift = shown(cells[rival, best], 2)
    best_lift = shown(cells[best, rival], 2)
    return [
        f"The head-to-head disagrees: {rival} beats {best} when they meet.",
        f"Alone against copies of the other, {rival} wins {rival_lift} times an equal share, and {best} {best_lift}.",
    ]


def _span(figure: Data) -> str:
    return " to ".join(f"{end:.2f}" for end in figure["interval"])


def meanings(results: Data) -> dict[str, str]:
    """Return the meaning of each column of the leaderboard, by its heading."""
    suite = results["suite"]
    has_teams = "own_copy" in results["leaderboard"][0]
    seated = "beside its own copy" if has_teams else "alone"
    setups = "the held-out configurations" if "training" in suite else "all configurations"
    held_out = ", ".join(suite["held_out"])
    texts = {
        "Score": f"Its lift, which is its win rate divided by an equal share, when it sits {seated} against copies of "
        f"{suite['champion']}, averaged over {setups}. 1 is level with that champion. Compare this figure.",
        "Scripted": f"Its mean lift against these scripted players: {', '.join(suite['scripted'])}.",
        "Worst": f"Its lowest mean lift against any one of these opponents: {', '.join(suite['references'])}.",
        "Training": "The score over the configurations that are published for training.",
        "Own copy": "The part of the score without signals.",
        "Own copy, signals": "The part with them.",
        "Held out": f"Its lift against {held_out}, which nobody should train against.",
        "Held out, signals": "The same with signals.",
        "Mixed": "Its lift at tables with a mixture of the scripted players.",
        "Reverse": "The scripted players' lift against copies of the agent. Lower is better.",
        "Rating": "Strength on the Elo scale, from all games, with heuristic at 0. A seat that is 120 points above "
        "another wins twice as often.",
    }
    if has_teams:
        texts["Held out"] = f"The score without signals, beside each of {held_out}, which nobody should train with."
    if by_round(results):
        texts["Score"] = (
            "Its lift, which is its share of the rounds won over an equal share, averaged over a duel against one of "
            f"duellists, and pairs beside one of partners against {suite['champion']}. It is not told which one."
        )
        texts["Held out"] = "The same with the held-out populations, which nobody should train with."
    headings = leaderboard_rows(results)[0][1:]
    return {heading: texts[heading] for heading in headings}


def gap_line(gap: Data) -> str:
    first = gap["first"]
    second = gap["second"]
    if gap["ahead"]:
        return f"{first} is ahead of {second}, by {shown(gap)}."
    return f"{first} and {second} cannot be told apart: the gap is {shown(gap)}. {_settling(gap)}".strip()


def cycle_line(cycle: Data) -> str:
    agents = cycle["agents"]
    round_trip = " beats ".join([*agents, agents[0]])
    return f"At {cycle['table']}: {round_trip}."


def fault_line(fault: Data) -> str:
    return f"{fault['agent']} is out. At {fault['table']}, in seat {fault['seat']}, it {fault['reason']}"


def usage_lines(results: Data) -> list[str]:
    return [f"{name}: {usage_line(usage)}" for name, usage in results.get("usage", {}).items()]


def summary(results: Data) -> list[str]:
    """Return the lines to print in the terminal."""
    if results["leaderboard"]:
        lines = [" ".join(verdict(results)), "", text_table(leaderboard_rows(results), "plain"), ""]
        lines += [f"{name}: {meaning}" for name, meaning in meanings(results).items()]
        lines += [f"± gives the 95% interval. {setting_line(results)}", ""]
    else:
        lines = [setting_line(results)]
    for title, matchups in by_round(results).items():
        lines += [f"{title}, by round. {bounds_line(matchups[0])}", text_table(round_rows(matchups), "plain"), ""]
    lines += [gap_line(gap) for gap in neighbours(results)]
    lines += usage_lines(results)
    lines += [f"A cycle. {cycle_line(cycle)}" for cycle in results["cycles"]]
    return lines
