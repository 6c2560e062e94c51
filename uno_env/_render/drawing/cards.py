"""The cards. Each colour has a shape of its own, so none is told by colour alone."""

import functools
import math

from uno_env._render.drawing import theme
from uno_env._render.drawing.shapes import Box, Figure, Label, Line, Placed, Polygon, Shape, disc, fitted

WIDTH, HEIGHT = 60, 90
_GAP = 6
_SMALLEST_CAPTIONED = 0.8
_DIMMED = 1 / 2
_OUTLINES = {
    "yellow": ((0, -1.05), (1.15, 0.9), (-1.15, 0.9)),
    "green": ((-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)),
    "blue": ((0, -1.2), (1.05, 0), (0, 1.2), (-1.05, 0)),
}
_WRITTEN = {"draw-two": "+2", "draw-four": "+4", "triforce": "+3", "": "W"}
_CAPTIONS = {"drawn-together": "together", "super-absorbency": "absorb", "": "wild"}


def suit(color: str, x: float, y: float, radius: float, fill: str) -> Shape:
    """Red is a circle, yellow a triangle, green a square and blue a diamond."""
    if color not in _OUTLINES:
        return disc(x, y, radius, fill)
    return Polygon(tuple((x + across * radius, y + down * radius) for across, down in _OUTLINES[color]), fill)


def _rings(ink: str) -> list[Shape]:
    return [disc(side, 0, 14, None, ink, 5) for side in (-9, 9)]


def _reverse(ink: str) -> list[Shape]:
    arrow = ((-19, -13), (5, -13), (5, -20), (21, -9.5), (5, 1), (5, -6), (-19, -6))
    return [Polygon(tuple((way * x, way * y) for x, y in arrow), ink) for way in (1, -1)]


def _symbol(face: str, ink: str) -> list[Shape]:
    """A card's face, about 44 wide and high round the origin."""
    star = [(21 if corner % 2 else 7, math.pi / 4 * (corner + 1)) for corner in range(8)]
    symbols: dict[str, list[Shape]] = {
        "skip": [disc(0, 0, 19, None, ink, 6), Line(((-10, 10), (10, -10)), ink, 6)],
        "reverse": _reverse(ink),
        "point-taken": [Box(-9, -22, 9, 30, 4.5, ink), Box(-9, -3, 27, 23, 7, ink), Line(((-17, 2), (-5, 15)), ink, 8)],
        "pile-up": [Box(-19 + 5 * (row % 2), -18 + 13 * row, 33, 10, 3, ink) for row in range(3)],
        "drawn-together": _rings(ink),
        "force": [Polygon(tuple((far * math.cos(angle), far * math.sin(angle)) for far, angle in star), ink)],
        "super-absorbency": [disc(0, 6, 14, ink), Polygon(((0, -21), (12, -1), (-12, -1)), ink)],
        "blank": [Box(-15, -17, 30, 34, 5, None, ink, 4)],
    }
    text = _WRITTEN.get(face, face)
    return symbols.get(face) or [Label(0, 0, text, 54 if text.isdigit() else 40, ink, 0.5, bold=True)]


def _back() -> Figure:
    pattern = theme.mixed(theme.BACK, theme.WHITE, 2 / 3)
    waves = [Line(tuple((14 + 8 * x, y + 6 * (x % 2)) for x in range(5)), pattern, 3) for y in (29, 42, 55)]
    return Figure([Box(0, 0, WIDTH, HEIGHT, 8, theme.BACK, pattern, 2), *waves])


@functools.cache
def link_card() -> Figure:
    """It lies on its side, round the origin."""
    return Figure([Box(-17, -11, 34, 22, 4, theme.LINK), Placed(Figure(_rings(theme.BLACK)), 0, 0, 0.56)])


@functools.cache
def card(name: str | None, captioned: bool = False, dimmed: bool = False) -> Figure:
    """A card with its corner at the origin. None is a card face down."""
    if name is None:
        return _back()

    def tone(color: str) -> str:
        return theme.mixed(color, theme.PLATE, _DIMMED) if dimmed else color

    color, _, face = name.partition("-")
    ink = tone(theme.ink_on(color))
    shapes: list[Shape] = [Box(0, 0, WIDTH, HEIGHT, 8, tone(theme.SUITS.get(color, theme.BLACK)), tone(theme.WHITE), 2)]
    if color in theme.SUITS:
        shapes.append(suit(color, 14, 14, 6.5, ink) if captioned else suit(color, 30, 19, 11, ink))
    else:
        suits = enumerate(theme.SUITS.items())
        shapes += [suit(each, 12 + 12 * place, 15, 4.8, tone(fill)) for place, (each, fill) in suits]
    shapes.append(Placed(Figure(_symbol(face, ink)), 30, 45 if captioned else 59, 0.88 if captioned else 1))
    if captioned:
        caption = color if face.isdigit() else _CAPTIONS.get(face, face).replace("-", " ")
        shapes.append(fitted(Label(30, 77, caption, 11, ink, 0.5, bold=True), WIDTH - 10))
    return Figure(shapes)


def spread(
    names: tuple[str | None, ...], area: Box, largest: float, bright: frozenset[str] | None = None
) -> list[Shape]:
    """Cards side by side in the middle of an area, in as many rows as lets them be largest. None covers another."""
    if not names:
        return []
    across, down = WIDTH + _GAP, HEIGHT + _GAP

    def scale_with(rows: int) -> float:
        columns = math.ceil(len(names) / rows)
        return min(largest, area.width / (columns * across - _GAP), area.height / (rows * down - _GAP))

    rows = max(range(1, 13), key=scale_with)
    scale, columns = scale_with(rows), math.ceil(len(names) / rows)
    left = area.x + (area.width - (columns * across - _GAP) * scale) / 2
    top = area.y + (area.height - (rows * down - _GAP) * scale) / 2
    return [
        Placed(
            card(name, scale >= _SMALLEST_CAPTIONED, bright is not None and name not in bright),
            left + place % columns * across * scale,
            top + place // columns * down * scale,
            scale,
        )
        for place, name in enumerate(names)
    ]
