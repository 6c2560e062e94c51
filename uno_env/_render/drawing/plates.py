"""A seat's plate: its name, its badges and its cards."""

import functools

from uno_env._game.view import team_and_signal
from uno_env._render.drawing import cards, theme
from uno_env._render.drawing.seating import PLATE_HEIGHT
from uno_env._render.drawing.shapes import Box, Figure, Label, Placed, Shape, text_width
from uno_env._render.scene import Scene

_PADDING = 10
_HEADING = 18


def _badge(scene: Scene, number: int) -> tuple[str, str] | None:
    """The one thing most worth saying about a seat, and its colour."""
    view = scene.view
    if number in view.winners:
        return "wins", theme.GOLD
    if number == scene.asked:
        return f"+{view.penalty}?" if view.phase == "penalty" else "to act", theme.GOLD
    if fingers := sum(arrow.end == number and not arrow.sealed for arrow in scene.arrows):
        if view.target is not None:
            return "picked", theme.FINGER
        return "1 finger" if fingers == 1 else f"{fingers} fingers", theme.FINGER
    return ("1 left", theme.WHITE) if len(scene.hands[number]) == 1 else None


def plate(scene: Scene, number: int, width: float) -> Figure:
    seat = scene.view.seats[number]
    name = f"You ({number})" if number == scene.viewer else f"Seat {number}"
    score = seat.score if scene.view.rules.target_score or seat.score else None
    tabs = tuple(team_and_signal(scene.view, number, scene.viewer))
    return _plate(width, name, tuple(scene.hands[number]), score, _badge(scene, number), seat.linked, tabs)


def _tabs(width: float, words: tuple[str, ...]) -> list[Shape]:
    """A team and a signal, along the plate's foot."""
    shapes: list[Shape] = []
    for text in words:
        signal, size = text.partition("signals ")[2], text_width(text, 13) + 12
        left = width - _PADDING - size if signal else _PADDING
        shapes.append(Box(left, PLATE_HEIGHT - 24, size, 18, 9, theme.SUITS[signal] if signal else theme.EDGE))
        shapes.append(Label(left + 6, PLATE_HEIGHT - 15.5, text, 13, theme.ink_on(signal), bold=True))
    return shapes


@functools.lru_cache(maxsize=1024)
def _plate(
    width: float,
    name: str,
    hand: tuple[str | None, ...],
    score: int | None,
    badge: tuple[str, str] | None,
    linked: bool,
    tabs: tuple[str, ...],
) -> Figure:
    lit = badge is not None and badge[1] == theme.GOLD
    shapes: list[Shape] = [
        Box(0, 0, width, PLATE_HEIGHT, 12, theme.PLATE, theme.GOLD if lit else theme.EDGE, 3 if lit else 1.5),
        Label(_PADDING + 2, _HEADING, name, 18, theme.GOLD if lit else theme.WHITE, bold=True),
    ]
    left = _PADDING + 10 + text_width(name, 18)
    if badge is not None:
        pill = Box(left, _HEADING - 10, text_width(badge[0], 14) + 14, 20, 10, badge[1])
        shapes += [pill, Label(left + 7, _HEADING - 0.5, badge[0], 14, theme.BLACK, bold=True)]
    right, count = width - _PADDING - 2, str(len(hand))
    shapes.append(Label(right, _HEADING, count, 19, theme.WHITE, 1, bold=True))
    right -= text_width(count, 19)
    if linked:
        shapes.append(Placed(cards.link_card(), right - 23, _HEADING))
    else:
        shapes.append(Placed(cards.card(None), right - 16, _HEADING - 8, 0.18))
    footer = 19 if tabs else 0
    if score is not None:
        shapes.append(Label(width / 2, PLATE_HEIGHT - 14 - footer, f"{score:,} points", 14, theme.MUTED, 0.5))
        footer += 16
    area = Box(_PADDING, 34, width - 2 * _PADDING, PLATE_HEIGHT - 42 - footer, 0, None)
    return Figure([*shapes, *cards.spread(hand, area, 0.56), *_tabs(width, tabs)])
