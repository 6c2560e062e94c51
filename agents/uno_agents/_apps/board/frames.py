"""A frame is one moment as plain data, which board.js draws. It holds nothing but what that moment's viewer sees."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from uno_agents._apps.names import face_of
from uno_env import Event
from uno_env._render.drawing import painter
from uno_env._render.scene import Scene
from uno_env._render.spectator import Moment
from uno_env._render.words import card_words

Frame = dict[str, Any]
TEAM_COLORS = ("purple", "orange", "teal", "pink", "white", "lime", "sky-blue", "grey")
_MOST_IN_FLIGHT = 5  # Of one event.
# Where an event's cards come from and go to: one of its seats, or a pile.
_ROUTES = {
    "play": ("seat", "top"),
    "speed-play": ("seat", "top"),
    "draw": ("deck", "seat"),
    "forced-draw": ("deck", "seat"),
    "linked-draw": ("deck", "seat"),
    "give": ("seat", "other"),
    "hand": ("deck", "seat"),
    "passed-hand": ("other", "seat"),
    "pile-start": ("deck", "mini"),
    "pile-add": ("seat", "mini"),
    "pile-take": ("mini", "seat"),
}


def _is_lit(scene: Scene, seat: int) -> bool:
    """Whether a seat is highlighted: as a winner, as the seat asked, or else as the seat whose turn it is."""
    if scene.view.phase == "over":
        return seat in scene.view.winners
    if scene.asked is not None:
        return seat == scene.asked
    return seat == scene.view.turn


def _seat(scene: Scene, seat: int, is_away: bool) -> dict[str, Any]:
    """Describe a seat. It has a team, a signal and a score only where the rules do."""
    rules = scene.view.rules
    seat_view = scene.view.seats[seat]
    described = {
        "name": scene.words.name(seat, "You"),
        "face": "bot" if is_away else face_of(seat, scene.words.names[seat]),
        "count": seat_view.hand_size,
        "known": [card for card in scene.hands[seat] if card and seat != scene.viewer],
        "lit": _is_lit(scene, seat),
    }
    if rules.teams:
        described["team"] = TEAM_COLORS[seat % rules.teams]
    if seat_view.signal:
        described["signal"] = seat_view.signal
    if rules.target_score:
        described["score"] = seat_view.score
    return described


def _flights(events: list[Event]) -> Iterator[list[Any]]:
    """Yield the start, the end and the card of each movement that the page animates."""
    for event in events:
        if route := _ROUTES.get(event.kind):
            start, end = (getattr(event, place, place) for place in route)
            for card in event.cards[-_MOST_IN_FLIGHT:]:
                yield [start, end, card]


def _scores(scene: Scene) -> list[str]:
    """Return a line for each seat's score in a match, highest first."""
    target = scene.view.rules.target_score
    if not target:
        return []
    scores = [seat.score for seat in scene.view.seats]
    ranking = sorted(range(len(scores)), key=lambda seat: -scores[seat])
    return [f"{scene.words.name(seat, 'You')}: {scores[seat]:,} of {target:,}" for seat in ranking]


def frame_of(moment: Moment, away: Collection[int] = ()) -> Frame:
    """Return the frame for a moment. The seats that are `away` are people's, with a bot playing for them."""
    events, scene = moment
    view = scene.view
    words = scene.words
    is_result = view.phase == "over"
    return {
        "seats": [_seat(scene, seat, seat in away) for seat in range(len(view.seats))],
        "viewer": scene.viewer,
        "top": view.top,
        "color": view.color,
        "summary": f"Top card: {card_words(view.top)}. Colour: {view.color or 'none yet'}.",
        "deck": view.draw_size,
        "clockwise": view.direction == 1,
        "mini": view.mini_pile,
        "arrows": scene.arrows,
        "picking": view.target is not None,
        "link": [seat for seat, seat_view in enumerate(view.seats) if seat_view.linked],
        "hand": view.hand,
        "status": scene.status,
        "asks": view.question is not None,
        "lines": words.lines(events),
        "callout": None if is_result else words.callout(events),
        "flights": list(_flights(events)),
        "scores": _scores(scene) if is_result else None,
        "round": view.round,
    }


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def page_parts(purpose: str) -> dict[str, str]:
    """Return the markup of the `board`, and the `style` and `script` that it needs."""
    svg = painter("svg", purpose)
    font = f"@font-face {{ font-family: Aileron; src: url({svg.font_address()}); }}\n"
    drawings = svg.card_definitions() + _source("faces.svg")
    return {
        "board": _source("board.html").replace("$drawings", drawings),
        "style": font + _source("board.css"),
        "script": "\n".join(_source(name) for name in ("cards.js", "seats.js", "board.js")),
    }
