"""The report: one HTML page that loads nothing. It is built as a tree, so that users' text can only be text."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from uno_agents._benchmark.report import wording
from uno_agents._benchmark.report.wording import Data, shown

_TITLE = "UNO tournament"
_PLOT_WIDTH = 460
_LABEL_WIDTH = 130
_ROW_HEIGHT = 20
_LONGEST_LABEL = 18
_TICK_STEPS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)
_MAX_STEPS = 7  # Across the range of a plot's figures.
_FULL_COLOR = 2  # The lift, and the inverse of the lift, at which the map's colours are strongest.


def _tag(name: str, content: str | Iterable[Element] = "", **attributes: object) -> Element:
    """Return an element. The keyword `class_` gives the attribute "class", and `aria_label` gives "aria-label"."""
    element = Element(name, {key.strip("_").replace("_", "-"): str(value) for key, value in attributes.items()})
    if isinstance(content, str):
        element.text = content
    else:
        element.extend(list(content))
    return element


def _row(cells: Sequence[str | Element], cell_tag: str) -> Element:
    """Return a table's row. Its first text is a heading, and the others get `cell_tag`."""
    row = _tag("tr")
    for column, cell in enumerate(cells):
        name = "th" if column == 0 else cell_tag
        row.append(_tag(name, cell) if isinstance(cell, str) else cell)
    return row


def _table(rows: Sequence[Sequence[str | Element]], kind: str = "figures") -> Element:
    """Return a table whose first row and first column are headings."""
    head = _tag("thead", [_row(rows[0], "th")])
    body = _tag("tbody", [_row(row, "td") for row in rows[1:]])
    return _tag("div", [_tag("table", [head, body], class_=kind)], class_="scroll")


def _shortened(name: str) -> str:
    """Cut the middle out of a name that is too long for a plot's label."""
    if len(name) <= _LONGEST_LABEL:
        return name
    start = name[:7] + "…"
    return start + name[len(start) - _LONGEST_LABEL :]


def _plot(title: str, figures: dict[str, Data]) -> Element:
    """Return a plot with a dot and an interval for each agent, on an axis that takes in 1.0."""
    ends = [1] + [end for figure in figures.values() for end in figure["interval"]]
    step = next(step for step in _TICK_STEPS if (max(ends) - min(ends)) / step <= _MAX_STEPS)
    ticks = range(math.floor(min(ends) / step), math.floor(max(ends) / step) + 2)
    bottom = _ROW_HEIGHT * len(figures) + 4

    def x_of(value: float) -> float:
        share_of_axis = (value / step - ticks[0]) / (len(ticks) - 1)
        return round(_LABEL_WIDTH + 10 + share_of_axis * (_PLOT_WIDTH - _LABEL_WIDTH - 26), 1)

    marks = []
    for tick in ticks:
        value = tick * step
        marks.append(_tag("path", d=f"M{x_of(value)} 0V{bottom}", class_="grid"))
        marks.append(_tag("text", f"{value:g}", x=x_of(value), y=bottom + 14, text_anchor="middle"))
    marks.append(_tag("path", d=f"M{x_of(1)} 0V{bottom}", class_="equal"))
    for row, (name, figure) in enumerate(figures.items()):
        y = _ROW_HEIGHT * row + 12
        low, high = figure["interval"]
        parts = [
            _tag("title", f"{name}: {shown(figure)}"),
            _tag("text", _shortened(name), x=_LABEL_WIDTH, y=y + 4, text_anchor="end"),
            _tag("path", d=f"M{x_of(low)} {y - 5}v10m0 -5H{x_of(high)}m0 -5v10", class_="interval"),
            _tag("circle", cx=x_of(figure["value"]), cy=y, r=3),
        ]
        marks.append(_tag("g", parts))
    picture = _tag("svg", marks, viewBox=f"0 0 {_PLOT_WIDTH} {bottom + 20}", role="img", aria_label=title)
    return _tag("figure", [_tag("figcaption", title), picture])


def _map_cell(figure: Data | None) -> Element:
    """Return a cell of the head-to-head map: blue for a lift above 1, and orange for one below."""
    if figure is None:
        return _tag("td")
    strength = min(abs(math.log(max(figure["value"], 1e-9), _FULL_COLOR)), 1)
    color = "66 146 222" if figure["value"] > 1 else "240 140 50"
    value, margin = shown(figure, 2).split()
    return _tag("td", [_tag("span", value), _tag("small", margin)], style=f"background: rgb({color} / {strength:.0%})")


def _section(title: str, note: str, *content: Element) -> Element:
    return _tag("section", [_tag("h2", title), _tag("p", note), *content])


def _terms(meanings: dict[str, str]) -> Element:
    entries = []
    for term, meaning in meanings.items():
        entries += [_tag("dt", term), _tag("dd", meaning)]
    return _tag("dl", entries)


def _verdict(results: Data) -> Element:
    headline, *reasons = wording.verdict(results)
    parts = [_tag("p", headline, class_="lead")]
    if reasons:
        parts.append(_tag("ul", [_tag("li", reason) for reason in reasons]))
    return _tag("div", parts, id="verdict")


def _leaderboard(results: Data) -> Element:
    table = _table(wording.leaderboard_rows(results))
    return _section("Leaderboard", "± gives the 95% interval.", table, _terms(wording.meanings(results)))


def _agents(results: Data) -> Element:
    return _section("The built-in agents", "Those that entered, and the suite's own.", _terms(results["descriptions"]))


def _score_by_setup(results: Data) -> Element:
    board = results["leaderboard"]
    suite = results["suite"]
    title = "All held out" if "training" in suite else "All configurations"
    plots = [_plot(title, {row["agent"]: row["score"] for row in board})]
    for setup in suite["tables"]:
        plots.append(_plot(setup, {row["agent"]: row["tables"][setup] for row in board}))
    note = "With 95% intervals. Each plot has its own scale."
    return _section("Score by configuration", note, _tag("div", plots, class_="plots"))


def _by_round(results: Data) -> Element:
    content = []
    for title, matchups in wording.by_round(results).items():
        first = matchups[0]
        figures = {"(ceiling)": first["ceiling"]}
        figures |= {matchup["agent"]: matchup for matchup in matchups}
        figures["(floor)"] = first["floor"]
        content.append(_tag("div", [_plot(title, figures)], class_="plots"))
        content += [_tag("p", wording.bounds_line(first)), _table(wording.round_rows(matchups))]
    note = "An agent that works out whom it has met rises from the floor towards the ceiling as the rounds go by."
    return _section("Lift by round", note, *content)


def _head_to_head(results: Data) -> Element:
    cells = {(cell["agent"], cell["among"]): cell for cell in results["head_to_head"]}
    agents = list(dict.fromkeys(agent for agent, _ in cells))
    opponents = [among for _, among in cells]
    columns = [name for name in dict.fromkeys(agents + opponents) if name in opponents]  # In the order of the rows.
    rows: list[list[str | Element]] = [["", *columns]]
    for agent in agents:
        lifts = [_map_cell(cells.get((agent, among))) for among in columns]
        rows.append([agent, *lifts])

    note = "The row's mean lift against copies of the column. Blue is above 1, and orange below."
    if any("partner" in matchup for matchup in results["matchups"]):
        note += " With teams, it has all the seats of one."
    cycles = [_tag("p", wording.cycle_line(cycle)) for cycle in results["cycles"]]
    if not cycles and len(results["leaderboard"]) > 2 and not results["suite"]["alone_only"]:
        cycles = [_tag("p", "No cycle was found among the agents.")]
    return _section("Head to head", note, _table(rows, "map"), *cycles)


def _differences(results: Data) -> Element:
    def verdicts(gaps: list[Data]) -> Element:
        return _tag("ul", (_tag("li", wording.gap_line(gap)) for gap in gaps))

    note = "Differences in score, on the same deals. Each pair is tested by itself at 95%."
    if results["unpaired"]:
        note += f" These had deals of their own, so their intervals are wider: {', '.join(results['unpaired'])}."
    every_pair = _tag("details", [_tag("summary", "Every pair"), verdicts(results["differences"])])
    return _section("Who is ahead", note, verdicts(wording.neighbours(results)), every_pair)


def _method(results: Data) -> Element:
    entrants = [["Agent", "Loaded from", "Digest"]]
    for name, entrant in results["entrants"].items():
        entrants.append([name, entrant["source"], entrant["digest"] or ""])
    setups = [["Configuration", "Rules"]]
    for name, setup in results["tables"].items():
        rules = ", ".join(f"{option}={value}" for option, value in setup["rules"].items())
        setups.append([name, rules])

    games = sum(matchup["games"] for matchup in results["matchups"])
    cut_off = sum(matchup["cut_off"] for matchup in results["matchups"])
    note = f"{games:,} games, of which {cut_off:,} were truncated, on env version {results['env_version']}. "
    if "playouts" in results["suite"]:
        note += "Each move is scored by rollouts. "
    note += "An agent takes every seat equally often. The seed that repeats each matchup is in matchups.csv."
    return _section("How it was played", note, _table(entrants, "words"), _table(setups, "words"))


def report_of(results: Data) -> str:
    """Return the text of `report.html`."""
    body = [_tag("h1", _TITLE)]
    if results["leaderboard"]:
        body.append(_verdict(results))
    body.append(_tag("p", wording.setting_line(results)))
    body += [_tag("p", line) for line in wording.usage_lines(results)]
    for fault in results["faults"]:
        body.append(_tag("p", f"{wording.fault_line(fault)} Its game is in {fault['record']}.", class_="fault"))
    if results["leaderboard"]:
        body += [_leaderboard(results), _score_by_setup(results)]
        body.append(_by_round(results) if wording.by_round(results) else _head_to_head(results))
    if results["differences"]:
        body.append(_differences(results))
    body += [_agents(results), _method(results)]
    head = [
        _tag("meta", charset="utf-8"),
        Element("meta", {"name": "viewport", "content": "width=device-width"}),
        _tag("title", _TITLE),
        _tag("link", rel="icon", href="data:,"),
        _tag("style", Path(__file__).with_suffix(".css").read_text(encoding="utf-8")),
    ]
    page = _tag("html", [_tag("head", head), _tag("body", body)], lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n"
