"""Where things go. Seat 0 is at the bottom, and the numbers rise clockwise."""

import functools
import math
from typing import NamedTuple

from uno_env._render.drawing.shapes import Point

WIDTH, HEIGHT = 1200, 864
MARGIN = 14
TABLE_HEIGHT = 680
CENTER = (WIDTH / 2, TABLE_HEIGHT / 2)
PLATE_HEIGHT = 112
TRACK_RADII = (300, 192)

# The seats along the bottom, up each side and along the top, for 2 to 16 players.
_SIDES = (
    *((1, 0, 1), (1, 0, 2), (1, 1, 1), (1, 1, 2), (1, 2, 1), (1, 2, 2), (3, 1, 3), (3, 2, 2)),
    *((3, 2, 3), (3, 3, 2), (3, 3, 3), (3, 3, 4), (3, 3, 5), (5, 3, 4), (5, 3, 5)),
)


class Place(NamedTuple):
    """A seat's plate, and the angle of its token on the track."""

    x: float
    y: float
    width: float
    angle: float


def on_track(angle: float, reach: float = 1) -> Point:
    """A point on the track that the tokens stand on, or part of the way there from the centre."""
    return CENTER[0] + reach * TRACK_RADII[0] * math.cos(angle), CENTER[1] + reach * TRACK_RADII[1] * math.sin(angle)


def _evenly(count: int, step: float) -> list[float]:
    return [(place - (count - 1) / 2) * step for place in range(count)]


@functools.cache
def places(players: int) -> tuple[Place, ...]:
    bottom, side, top = _SIDES[players - 2]
    width = 440 if side == 0 else 256 if max(bottom, top) < 5 else 224
    far_x, far_y = (WIDTH - width) / 2 - MARGIN, (TABLE_HEIGHT - PLATE_HEIGHT) / 2 - MARGIN

    def row(count: int) -> list[float]:
        return _evenly(count, min(2 * far_x / max(count - 1, 1), width + 64))

    column = _evenly(side, far_y / 2 if side == 3 else far_y * 0.8)
    ring = [(-x, far_y) for x in row(bottom)] + [(-far_x, -y) for y in column]
    ring += [(x, -far_y) for x in row(top)] + [(far_x, y) for y in column]
    ring = ring[bottom // 2 :] + ring[: bottom // 2]
    return tuple(
        Place(CENTER[0] + x - width / 2, CENTER[1] + y - PLATE_HEIGHT / 2, width, math.atan2(y / far_y, x / far_x))
        for x, y in ring
    )
