"""A replay as one HTML page that needs nothing else."""

import base64
import gzip
import html
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from uno_agents._apps.board.frames import frame_of, page_parts
from uno_agents._apps.replay.listing import entry_of
from uno_agents._apps.replay.mistakes import Mistake
from uno_agents._apps.replay.steps import Decision, steps_of
from uno_agents._evaluation.notes import Notes
from uno_env import Game
from uno_env._render.scene import Scene
from uno_env._render.spectator import Moment
from uno_env._render.words import EDITION_TITLES, ONLOOKER, Words, capital
from uno_env._seats.policy import Policy


class _Parts:
    """Most of a frame is the same in the next step and in the next view, so each part is kept once, by number."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def _number(self, part: object) -> int:
        return self.numbers.setdefault(json.dumps(part), len(self.numbers))

    def add(self, moment: Moment) -> list[int]:
        """What the viewer sees of the table, the news, and then each seat."""
        frame = frame_of(moment)
        seats, news = frame.pop("seats"), {name: frame.pop(name) for name in ("lines", "callout", "flights")}
        return [*map(self._number, [frame, news, *seats])]


def _plain(decision: Decision, scene: Scene, notes: Notes | None) -> dict[str, Any]:
    odds, value = decision.opinion or ([], None)
    words, view = scene.words, scene.view
    return {
        "seat": decision.seat,
        "move": f"{words.name(decision.seat, 'You')}: {words.deed(decision.move, view)}",
        "odds": [(capital(words.deed(move, view)), round(share, 4), move == decision.move) for move, share in odds],
        "value": value and round(value, 3),
        "replies": notes.told(decision.number) if notes else [],
    }


def _packed(data: dict[str, Any]) -> str:
    """Compressed, and in an alphabet that cannot end the script that holds it."""
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _view_name(words: Words, viewer: int | None) -> str:
    return "The whole truth" if viewer is None else "An onlooker" if viewer == ONLOOKER else words.names[viewer]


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
    """With a seat, the page holds that seat's view and nothing else."""
    viewers: list[int | None] = [None, *range(record.rules.num_players)] if seat is None else [seat]
    shared, parts, words = page_parts("Writing a page"), _Parts(), Words.of(record.rules, seat, names)
    ranked = {number: {"rank": rank, "text": text} for rank, (number, text) in enumerate(mistakes or [], 1)}
    steps = [
        {
            "number": place if number is None else number,
            "frames": [*map(parts.add, moments)],
            "decision": decision and _plain(decision, moments[0].scene, notes),
            "entry": entry_of(moments[0].events, words),
            "cost": decision and ranked.get(decision.number),
        }
        for place, (number, moments, decision) in enumerate(steps_of(record, span, viewers, names, agent))
    ]
    views = [{"seat": viewer, "name": _view_name(words, viewer)} for viewer in viewers]
    settings = {"agent": agent and str(agent), "pause": 1000 * pause, "scored": mistakes is not None}
    template, style, script = (
        Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".html", ".css", ".js")
    )
    return Template(template).substitute(
        title=html.escape(title.encode(errors="replace").decode()),
        about=f"{EDITION_TITLES[record.rules.edition]}, {record.rules.num_players} players",
        board=shared["board"],
        style=shared["style"] + style,
        script=shared["script"] + script,
        data=_packed({"views": views, "steps": steps, "parts": [*parts.numbers]} | settings),
    )
