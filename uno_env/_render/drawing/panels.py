"""Below the table: a hand at full size with its question, and what has just happened."""

import functools
import itertools

from uno_env._game.history import Event
from uno_env._render.drawing import cards, theme
from uno_env._render.drawing.seating import HEIGHT, MARGIN, TABLE_HEIGHT, WIDTH
from uno_env._render.drawing.shapes import Box, Figure, Label, Shape, fitted, text_width
from uno_env._render.scene import Scene
from uno_env._render.words import Words

HAND_WIDTH = 732
LOG_WIDTH = WIDTH - HAND_WIDTH - 3 * MARGIN
_HEIGHT = HEIGHT - TABLE_HEIGHT - MARGIN
_LOG_LINES = 6
_LOG_SIZE = 18
_PADDING = 16


def hand(scene: Scene) -> Figure:
    whose = "your hand" if scene.viewer is not None else f"seat {scene.view.seat}'s hand"
    return _hand(scene.status, whose, tuple(scene.view.hand), scene.playable)


@functools.lru_cache(maxsize=1024)
def _hand(status: str, whose: str, names: tuple[str, ...], playable: frozenset[str] | None) -> Figure:
    room = HAND_WIDTH - 2 * _PADDING
    return Figure(
        [
            Box(0, 0, HAND_WIDTH, _HEIGHT, 12, theme.PLATE),
            fitted(Label(_PADDING, 22, status, 21, theme.GOLD, bold=True), room - text_width(whose, 16) - _PADDING),
            Label(HAND_WIDTH - _PADDING, 22, whose, 16, theme.MUTED, 1),
            *cards.spread(names, Box(_PADDING, 44, room, _HEIGHT - 56, 0, None), 1.24, playable),
        ]
    )


@functools.lru_cache(maxsize=4096)
def _log_line(event: Event, words: Words) -> str:
    """The sentence, with its cards counted if there is no room to name them."""
    if event.kind == "point":
        return "The fingers go up."
    sentence = words.sentence(event)
    if len(event.cards) > 1 and text_width(sentence, _LOG_SIZE) > LOG_WIDTH:
        return words.sentence(event._replace(cards=(None,) * len(event.cards)))
    return sentence


def log(scene: Scene) -> Figure:
    lines = (line for line, _ in itertools.groupby(_log_line(event, scene.words) for event in reversed(scene.recent)))
    return _log(tuple(itertools.islice(lines, _LOG_LINES))[::-1])


@functools.lru_cache(maxsize=1024)
def _log(lines: tuple[str, ...]) -> Figure:
    shapes: list[Shape] = [Box(0, 0, LOG_WIDTH, _HEIGHT, 12, theme.PLATE)]
    for row, line in enumerate(lines):
        color = theme.WHITE if row == len(lines) - 1 else theme.MUTED
        shapes.append(fitted(Label(_PADDING, 22 + 25 * row, line, _LOG_SIZE, color), LOG_WIDTH - 2 * _PADDING))
    return Figure(shapes)
