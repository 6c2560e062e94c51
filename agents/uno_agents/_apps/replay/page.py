"""A replay as one HTML page that needs nothing else."""

import base64
import gzip
import html
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from uno_agents._apps.authors import author_of
from uno_agents._apps.board.frames import frame_of, page_parts
from uno_agents._apps.hints import Hint
from uno_agents._apps.replay.listing import FILTERS, entry_of
from uno_agents._apps.replay.mistakes import Mistake
from uno_agents._apps.replay.steps import Decision, steps_of
from uno_agents._evaluation.notes import Notes
from uno_env import Game
from uno_env._render.scene import Scene
from uno_env._render.spectator import Moment
from uno_env._render.words import EDITION_TITLES, ONLOOKER, Words, capital
from uno_env._seats.policy import Policy


class _Parts:
    """Stores each part of a frame once, by number, as most are the same in the next step and in the next view."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def _number(self, part: object) -> int:
        return self.numbers.setdefault(json.dumps(part), len(self.numbers))

    def add(self, moment: Moment) -> list[int]:
        """Store a moment's frame. Returns the numbers of its parts: the table, the news, and then each seat."""
        frame = frame_of(moment)
        seats = frame.pop("seats")
        news = {name: frame.pop(name) for name in ("lines", "callout", "flights")}
        return [self._number(part) for part in (frame, news, *seats)]


def _decider(decision: Decision, words: Words, notes: Notes | None) -> str:
    match author_of(notes, decision.number, decision.seat) if notes else "player":
        case "bot":
            return words.say("The bot in {whose} seat", decision.seat)
        case "clock":
            return words.say("The clock, for {seat}", decision.seat)
    return words.name(decision.seat, "You")


def _decision_data(decision: Decision, scene: Scene, notes: Notes | None) -> dict[str, Any]:
    """Describe a decision for the page's script, with the agent's hint and any replies in the notes."""
    hint = decision.hint or Hint([], None)
    words = scene.words
    view = scene.view
    probabilities = [
        (capital(words.deed(move, view)), round(probability, 4), move == decision.move)
        for move, probability in hint.probabilities
    ]
    return {
        "seat": decision.seat,
        "move": f"{_decider(decision, words, notes)}: {words.deed(decision.move, view)}",
        "odds": probabilities,
        "value": None if hint.value is None else round(hint.value, 3),
        "replies": notes.told(decision.number) if notes else [],
    }


def _packed(data: dict[str, Any]) -> str:
    """Return the data as gzipped JSON in Base64, an alphabet that cannot end the script that holds it."""
    text = json.dumps(data, separators=(",", ":"))
    compressed = gzip.compress(text.encode(), compresslevel=6, mtime=0)
    return base64.b64encode(compressed).decode()


def _source(suffix: str) -> str:
    return Path(__file__).with_suffix(suffix).read_text("utf-8")


def _view_name(words: Words, viewer: int | None) -> str:
    if viewer is None:
        return "The whole truth"
    if viewer == ONLOOKER:
        return "An onlooker"
    return words.names[viewer]


def page_of(
    record: Game,
    span: range,
    seat: int | None,
    names: Sequence[str],
    title: str,
    pause: float = 0.8,
    mistakes: list[Mistake] | None = None,
    agent: Policy | None = None,
    notes: Notes | None = None,
) -> str:
    """Return the replay's HTML. With a seat, the page holds that seat's view and nothing else."""
    viewers: list[int | None] = [None, *range(record.rules.num_players)] if seat is None else [seat]
    shared = page_parts("Writing a page")
    parts = _Parts()
    words = Words.of(record.rules, seat, names)
    ranked = {
        mistake.number: {"rank": rank, "text": mistake.text, "played": mistake.move, "better": mistake.better}
        for rank, mistake in enumerate(mistakes or [], 1)
    }
    steps = [
        {
            "number": place if number is None else number,
            "frames": [parts.add(moment) for moment in moments],
            "decision": _decision_data(decision, moments[0].scene, notes) if decision else None,
            "entry": entry_of(moments[0].events, words),
            "cost": ranked.get(decision.number) if decision else None,
        }
        for place, (number, moments, decision) in enumerate(steps_of(record, span, viewers, names, agent, notes))
    ]
    views = [{"seat": viewer, "name": _view_name(words, viewer)} for viewer in viewers]
    data = {
        "views": views,
        "steps": steps,
        "filters": FILTERS,
        "parts": list(parts.numbers),
        "agent": None if agent is None else str(agent),
        "pause": 1000 * pause,
        "scored": mistakes is not None,
    }
    return Template(_source(".html")).substitute(
        title=html.escape(title.encode(errors="replace").decode()),
        about=f"{EDITION_TITLES[record.rules.edition]}, {record.rules.num_players} players",
        board=shared["board"],
        style=shared["style"] + _source(".css"),
        script=shared["script"] + _source(".js"),
        data=_packed(data),
    )
