"""Painting a picture with Pillow. Each part is painted once, larger, and scaled down to smooth its edges."""

import functools
import math
from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw

from uno_env._render.drawing import theme
from uno_env._render.drawing.picture import picture_of
from uno_env._render.drawing.seating import HEIGHT, WIDTH
from uno_env._render.drawing.shapes import BOLD_STROKE, Box, Figure, Label, Line, Placed, Point, Polygon, font_of
from uno_env._render.scene import Scene

_OVERSAMPLING = 3
_LAST_FRAME_SECONDS = 3


def _paint(pen: ImageDraw.ImageDraw, placed: Placed) -> None:
    scale = placed.scale

    def at(x: float, y: float) -> Point:
        return placed.x + x * scale, placed.y + y * scale

    for shape in placed.figure.shapes:
        if isinstance(shape, Placed):
            _paint(pen, Placed(shape.figure, *at(shape.x, shape.y), scale * shape.scale))
        elif isinstance(shape, Box):
            corners = [
                round(side) for side in (*at(shape.x, shape.y), *at(shape.x + shape.width, shape.y + shape.height))
            ]
            pen.rounded_rectangle(
                corners, round(shape.radius * scale), shape.fill, shape.edge, math.ceil(shape.thickness * scale)
            )
        elif isinstance(shape, Polygon):
            pen.polygon([at(*point) for point in shape.points], shape.fill)
        elif isinstance(shape, Line):
            _paint_line(pen, [at(*point) for point in shape.points], shape.color, shape.thickness * scale)
        else:
            _paint_label(pen, shape, at(*shape.start), shape.size * scale)


def _paint_line(pen: ImageDraw.ImageDraw, points: list[Point], color: str, thickness: float) -> None:
    pen.line(points, color, max(round(thickness), 1))
    radius = max(thickness - 1, 0) / 2
    for x, y in points:
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), color)


def _paint_label(pen: ImageDraw.ImageDraw, label: Label, start: Point, size: float) -> None:
    font = font_of(max(round(size * 4) / 4, 1))
    pen.text(start, label.text, label.color, font, "ls", stroke_width=BOLD_STROKE * size * label.bold)


@functools.lru_cache(maxsize=128)
def _sprite(figure: Figure, scale: float) -> tuple[Image.Image, int, int]:
    """A figure's image, and where the image's corner is from the figure's origin."""
    left, top, right, bottom = (round(side * scale) for side in figure.bounds)
    left, top = left - 2, top - 2
    image = Image.new("RGBA", ((right + 2 - left) * _OVERSAMPLING, (bottom + 2 - top) * _OVERSAMPLING))
    _paint(ImageDraw.Draw(image), Placed(figure, -left * _OVERSAMPLING, -top * _OVERSAMPLING, scale * _OVERSAMPLING))
    return image.reduce(_OVERSAMPLING), left, top


def image_of(scene: Scene, width: int = WIDTH) -> Image.Image:
    scale = width / WIDTH
    image = Image.new("RGB", (width, round(HEIGHT * scale)), theme.NIGHT)
    for part in picture_of(scene).values():
        sprite, left, top = _sprite(part.figure, scale * part.scale)
        image.paste(sprite, (round(part.x * scale) + left, round(part.y * scale) + top), sprite)
    return image


def _palette() -> Image.Image:
    """One palette for all frames, so that what does not move does not flicker, and costs no bytes."""
    blends = (
        theme.mixed(color, ground, share)
        for color in theme.ALL
        for ground in theme.GROUNDS
        for share in (1 / 3, 1 / 2, 2 / 3)
    )
    palette = Image.new("P", (1, 1))
    palette.putpalette(b"".join(bytes.fromhex(color[1:]) for color in dict.fromkeys([*theme.ALL, *blends])))
    return palette


def write_gif(path: Path, scenes: Iterable[Scene], width: int, seconds: float) -> None:
    palette = _palette()
    frames = [image_of(scene, width).quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes]
    durations = [1000 * seconds] * (len(frames) - 1) + [1000 * max(seconds, _LAST_FRAME_SECONDS)]
    frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
