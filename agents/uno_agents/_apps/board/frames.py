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


def _seat(scene: Scene, seat: int) -> dict[str, Any]:
    view, own = scene.view, scene.view.seats[seat]
    fingers = sum(arrow.end == seat and not arrow.sealed for arrow in scene.arrows if view.target is None)
    tags = [*[counted(fingers, "finger")] * bool(fingers), *["linked"] * own.linked, *scene.words.company(view, seat)]
    return {
        "name": scene.words.name(seat, "You"),
        "count": own.hand_size,
        "known": [card for card in scene.hands[seat] if card and seat != scene.viewer],
        "tags": tags + [counted(own.score, "point")] * bool(view.rules.target_score),
        "lit": seat in view.winners
        if view.phase == "over"
        else seat == (view.turn if scene.asked is None else scene.asked),
    }


def _flights(events: list[Event]) -> Iterator[list[Any]]:
    for event in events:
        if route := _ROUTES.get(event.kind):
            start, end = (getattr(event, place, place) for place in route)
            yield from ([start, end, card] for card in event.cards[-_MOST_IN_FLIGHT:])


def _scores(scene: Scene) -> list[str]:
    scores = sorted(enumerate(seat.score for seat in scene.view.seats), key=lambda pair: -pair[1])
    target = scene.view.rules.target_score
    return [f"{scene.words.name(seat, 'You')}: {score:,} of {target:,}" for seat, score in scores if target]


def frame_of(moment: Moment) -> Frame:
    events, scene = moment
    view, words = scene.view, scene.words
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
        "link": [seat for seat, own in enumerate(view.seats) if own.linked],
        "hand": view.hand,
        "status": scene.status,
        "asks": view.question is not None,
        "lines": words.tell(events),
        "callout": words.callout(events),
        "flights": list(_flights(events)),
        "scores": _scores(scene) if view.phase == "over" else None,
    }


def page_parts(purpose: str) -> dict[str, str]:
    """The `board`, and the `style` and `script` that it needs."""
    svg = painter("svg", purpose)
    markup, style, script = (
        Path(__file__).with_name(f"board.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    font = f"@font-face {{ font-family: Aileron; src: url({svg.font_address()}); }}\n"
    return {"board": markup.replace("$cards", svg.card_definitions()), "style": font + style, "script": script}
