"""A frame is one moment as plain data, which board.js draws. It holds nothing but what that moment's viewer sees."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from uno_env import Event
from uno_env._game.sentences import counted
from uno_env._render.drawing import painter
from uno_env._render.scene import Scene
from uno_env._render.spectator import Moment
from uno_env._render.words import card_words

Frame = dict[str, Any]
_MOST_IN_FLIGHT = 5  # Of one event.
# Where an event's cards come from and go to: one of its seats, or a pile.
_ROUTES = {
    "play": ("seat", "top"),
    "speed-play": ("seat", "top"),
    "draw": ("deck", "seat"),
    "forced-draw": ("deck", "seat"),
    "linked-draw": ("deck", "seat"),
    "give": ("seat", "other"),
    "pile-start": ("deck", "mini"),
    "pile-add": ("seat", "mini"),
    "pile-take": ("mini", "seat"),
}


def _tags(scene: Scene, seat: int) -> list[str]:
    """Return the labels that are shown beside a seat."""
    view = scene.view
    tags = []
    fingers = sum(arrow.end == seat and not arrow.sealed for arrow in scene.arrows)
    if fingers and view.target is None:
        tags.append(counted(fingers, "finger"))
    if view.seats[seat].linked:
        tags.append("linked")
    tags += scene.words.team_notes(view, seat)
    if view.rules.target_score:
        tags.append(counted(view.seats[seat].score, "point"))
    return tags


def _is_lit(scene: Scene, seat: int) -> bool:
    """Whether a seat is highlighted: as a winner, as the seat asked, or else as the seat whose turn it is."""
    if scene.view.phase == "over":
        return seat in scene.view.winners
    if scene.asked is not None:
        return seat == scene.asked
    return seat == scene.view.turn


def _seat(scene: Scene, seat: int) -> dict[str, Any]:
    return {
        "name": scene.words.name(seat, "You"),
        "count": scene.view.seats[seat].hand_size,
        "known": [card for card in scene.hands[seat] if card and seat != scene.viewer],
        "tags": _tags(scene, seat),
        "lit": _is_lit(scene, seat),
    }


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


def frame_of(moment: Moment) -> Frame:
    events, scene = moment
    view = scene.view
    words = scene.words
    return {
        "seats": [_seat(scene, seat) for seat in range(len(view.seats))],
        "viewer": scene.viewer,
        "top": view.top,
        "color": view.color,
        "summary": f"Top card: {card_words(view.top)}. Colour: {view.color or 'none yet'}.",
        "deck": view.draw_size,
        "clockwise": view.direction == 1,
        "mini": view.mini_pile,
        "arrows": scene.arrows,
        "link": [seat for seat, seat_view in enumerate(view.seats) if seat_view.linked],
        "hand": view.hand,
        "status": scene.status,
        "asks": view.question is not None,
        "lines": words.tell(events),
        "callout": words.callout(events),
        "flights": list(_flights(events)),
        "scores": _scores(scene) if view.phase == "over" else None,
    }


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def page_parts(purpose: str) -> dict[str, str]:
    """Return the markup of the `board`, and the `style` and `script` that it needs."""
    svg = painter("svg", purpose)
    font = f"@font-face {{ font-family: Aileron; src: url({svg.font_address()}); }}\n"
    return {
        "board": _source("board.html").replace("$cards", svg.card_definitions()),
        "style": font + _source("board.css"),
        "script": _source("board.js"),
    }
