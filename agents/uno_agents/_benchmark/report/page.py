"""The report: one HTML page that loads nothing. It is built as a tree, so that users' text can only be text."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from uno_agents._benchmark.report import wording
from uno_agents._benchmark.report.wording import Data, shown

_TITLE = "UNO tournament"
_WIDTH, _LABELS, _ROW, _LONGEST_LABEL = 460, 130, 20, 18
_FULL_COLOR = 2  # The lift, and the inverse of the lift, at which the map's colours are strongest.


def _tag(name: str, content: str | Iterable[Element] = "", **attributes: object) -> Element:
    element = Element(name, {key.strip("_").replace("_", "-"): str(value) for key, value in attributes.items()})
    if isinstance(content, str):
        element.text = content
    else:
        element.extend(list(content))
    return element


def _table(rows: Sequence[Sequence[str | Element]], kind: str = "figures") -> Element:
    """The first row and the first column are headings."""

    def line(cells: Sequence[str | Element], rest: str) -> Element:
        named = zip(["th", *[rest] * (len(cells) - 1)], cells, strict=True)
        return _tag("tr", (_tag(name, cell) if isinstance(cell, str) else cell for name, cell in named))

    parts = _tag("thead", [line(rows[0], "th")]), _tag("tbody", (line(row, "td") for row in rows[1:]))
    return _tag("div", [_tag("table", parts, class_=kind)], class_="scroll")


def _plot(title: str, figures: dict[str, Data]) -> Element:
    """A dot and an interval for each agent, on an axis that takes in 1.0."""
    ends = [1, *(end for figure in figures.values() for end in figure["interval"])]
    step = next(step for step in (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5) if (max(ends) - min(ends)) / step <= 7)
    ticks = range(math.floor(min(ends) / step), math.floor(max(ends) / step) + 2)
    bottom, marks = _ROW * len(figures) + 4, []

    def across(value: float) -> float:
        return round(_LABELS + 10 + (value / step - ticks[0]) / (len(ticks) - 1) * (_WIDTH - _LABELS - 26), 1)

    for value in (tick * step for tick in ticks):
        marks.append(_tag("path", d=f"M{across(value)} 0V{bottom}", class_="grid"))
        marks.append(_tag("text", f"{value:g}", x=across(value), y=bottom + 14, text_anchor="middle"))
    marks.append(_tag("path", d=f"M{across(1)} 0V{bottom}", class_="equal"))
    for row, (name, figure) in enumerate(figures.items()):
        down, (low, high) = _ROW * row + 12, map(across, figure["interval"])
        label = name if len(name) <= _LONGEST_LABEL else f"{name[:7]}…{name[8 - _LONGEST_LABEL :]}"
        parts = [
            _tag("title", f"{name}: {shown(figure)}"),
            _tag("text", label, x=_LABELS, y=down + 4, text_anchor="end"),
            _tag("path", d=f"M{low} {down - 5}v10m0 -5H{high}m0 -5v10", class_="interval"),
            _tag("circle", cx=across(figure["value"]), cy=down, r=3),
        ]
        marks.append(_tag("g", parts))
    picture = _tag("svg", marks, viewBox=f"0 0 {_WIDTH} {bottom + 20}", role="img", aria_label=title)
    return _tag("figure", [_tag("figcaption", title), picture])


def _map_cell(figure: Data | None) -> Element:
    if figure is None:
        return _tag("td")
    strength = min(abs(math.log(max(figure["value"], 1e-9), _FULL_COLOR)), 1)
    color = "66 146 222" if figure["value"] > 1 else "240 140 50"
    value, margin = shown(figure, 2).split()
    return _tag("td", [_tag("span", value), _tag("small", margin)], style=f"background: rgb({color} / {strength:.0%})")


def _section(title: str, note: str, *content: Element) -> Element:
    return _tag("section", [_tag("h2", title), _tag("p", note), *content])


def _leaderboard(results: Data) -> list[Element]:
    board, suite = results["leaderboard"], results["suite"]
    terms = [
        _tag(name, text)
        for pair in wording.meanings(results).items()
        for name, text in zip(("dt", "dd"), pair, strict=True)
    ]
    figures = _table(wording.leaderboard_rows(results)), _tag("dl", terms)
    plots = [
        _plot("Held-out setups" if "training" in suite else "All setups", {row["agent"]: row["score"] for row in board})
    ]
    plots += [_plot(table, {row["agent"]: row["tables"][table] for row in board}) for table in suite["tables"]]
    return [
        _section("Leaderboard", "± gives the 95% interval.", *figures),
        _section(
            "Score by setup", "With 95% intervals. Each plot has its own scale.", _tag("div", plots, class_="plots")
        ),
    ]


def _head_to_head(results: Data) -> Element:
    cells = {(cell["agent"], cell["among"]): cell for cell in results["head_to_head"]}
    rows = list(dict.fromkeys(agent for agent, _ in cells))
    everyone = dict.fromkeys([*rows, *(among for _, among in cells)])
    columns = [name for name in everyone if any(among == name for _, among in cells)]
    body: list[list[str | Element]] = [[row, *(_map_cell(cells.get((row, one))) for one in columns)] for row in rows]
    note = "The row's lift alone among copies of the column, over all setups. Blue is above 1.0, and orange below."
    note += " With teams, it has all the seats of one." * any("partner" in row for row in results["matchups"])
    cycles = [wording.cycle_line(cycle) for cycle in results["cycles"]]
    if not cycles and len(results["leaderboard"]) > 2 and not results["suite"]["alone_only"]:
        cycles = ["No cycle was found among the entrants."]
    return _section("Head to head", note, _table([["", *columns], *body], "map"), *(_tag("p", own) for own in cycles))


def _differences(results: Data) -> Element:
    def verdicts(gaps: list[Data]) -> Element:
        return _tag("ul", (_tag("li", wording.gap_line(gap)) for gap in gaps))

    note = "Differences in score. Each pair is tested by itself at 95%."
    every_pair = _tag("details", [_tag("summary", "Every pair"), verdicts(results["differences"])])
    return _section("Who is ahead", note, verdicts(wording.neighbours(results)), every_pair)


def _method(results: Data) -> Element:
    tables = [
        [name, str(table["seed"]), ", ".join(f"{option}={value}" for option, value in table["rules"].items())]
        for name, table in results["tables"].items()
    ]
    entrants = [[name, entrant["source"], entrant["digest"] or ""] for name, entrant in results["entrants"].items()]
    games, cut_off = (sum(matchup[name] for matchup in results["matchups"]) for name in ("games", "cut_off"))
    note = f"{games:,} games, of which {cut_off:,} were cut off, on env version {results['env_version']}. "
    note += "Each move is scored by playouts. " * ("playouts" in results["suite"])
    note += "An agent takes every seat equally often."
    parts = ([["Entrant", "Loaded from", "Digest"], *entrants], [["Setup", "Seed", "Rules"], *tables])
    return _section("How it was played", note, *(_table(rows, "words") for rows in parts))


def report_of(results: Data) -> str:
    lead = [_tag("p", wording.verdict(results), class_="lead")] if results["leaderboard"] else []
    body = [_tag("h1", _TITLE), *lead, _tag("p", wording.setting_line(results))]
    body += [_tag("p", line) for line in wording.usage_lines(results)]
    for fault in results["faults"]:
        body.append(_tag("p", f"{wording.fault_line(fault)} Its game is in {fault['record']}.", class_="fault"))
    if results["leaderboard"]:
        body += [*_leaderboard(results), _head_to_head(results)]
    if results["differences"]:
        body.append(_differences(results))
    head = [
        _tag("meta", charset="utf-8"),
        Element("meta", {"name": "viewport", "content": "width=device-width"}),
        _tag("title", _TITLE),
        _tag("link", rel="icon", href="data:,"),
        _tag("style", Path(__file__).with_suffix(".css").read_text(encoding="utf-8")),
    ]
    page = _tag("html", [_tag("head", head), _tag("body", [*body, _method(results)])], lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n"
