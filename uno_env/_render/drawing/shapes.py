"""The few shapes that every picture is made of."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from PIL import ImageFont

Point = tuple[float, float]
BOLD_STROKE = 0.028  # The font has one weight, so bold is an outline of this share of the size.
BASELINE = 0.35  # How far below the middle of a capital the baseline is, as a share of the size.


class Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Box(NamedTuple):
    """A rectangle with round corners. Its edge is drawn inside it."""

    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str | None
    edge: str | None = None
    thickness: float = 0


class Polygon(NamedTuple):
    points: tuple[Point, ...]
    fill: str


class Line(NamedTuple):
    points: tuple[Point, ...]
    color: str
    thickness: float


class Label(NamedTuple):
    """One line of text, with the middle of its capitals at `y`. `align` is 0 for left, 0.5 or 1."""

    x: float
    y: float
    text: str
    size: float
    color: str
    align: float = 0
    bold: bool = False

    @property
    def start(self) -> Point:
        """The left end of the baseline."""
        return self.x - self.align * text_width(self.text, self.size), self.y + BASELINE * self.size


class Placed(NamedTuple):
    figure: "Figure"
    x: float = 0
    y: float = 0
    scale: float = 1


Shape = Box | Polygon | Line | Label | Placed


class Figure:
    """Shapes, back to front. Equal figures are painted once, so the hash is kept."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self.shapes = tuple(shapes)
        self._hash = hash(self.shapes)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Figure) and self.shapes == other.shapes

    @functools.cached_property
    def bounds(self) -> Bounds:
        lefts, tops, rights, bottoms = zip(*map(bounds_of, self.shapes), strict=True)
        return Bounds(min(lefts), min(tops), max(rights), max(bottoms))


def bounds_of(shape: Shape) -> Bounds:
    if isinstance(shape, Box):
        return Bounds(shape.x, shape.y, shape.x + shape.width, shape.y + shape.height)
    if isinstance(shape, Label):
        left, size = shape.start[0], shape.size
        return Bounds(left, shape.y - 0.5 * size, left + text_width(shape.text, size), shape.y + 0.6 * size)
    if isinstance(shape, Placed):
        corner = (shape.x, shape.y) * 2
        return Bounds(*(start + shape.scale * side for start, side in zip(corner, shape.figure.bounds, strict=True)))
    across, down = zip(*shape.points, strict=True)
    margin = shape.thickness / 2 if isinstance(shape, Line) else 0
    return Bounds(min(across) - margin, min(down) - margin, max(across) + margin, max(down) + margin)


def disc(x: float, y: float, radius: float, fill: str | None, edge: str | None = None, thickness: float = 0) -> Box:
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, radius, fill, edge, thickness)


@functools.lru_cache(maxsize=256)
def font_of(size: float) -> ImageFont.FreeTypeFont:
    """Aileron, which comes with Pillow, so that pictures do not depend on the fonts of a machine."""
    font = ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont), "Pictures need a Pillow with FreeType, as its wheels have."
    return font


@functools.lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    return font_of(200).getlength(text) * size / 200


def fitted(label: Label, width: float) -> Label:
    """The label, made smaller if it is wider than this."""
    return label._replace(size=label.size * width / max(text_width(label.text, label.size), width))
