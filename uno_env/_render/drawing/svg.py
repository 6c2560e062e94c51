"""The cards as SVG, for pages."""

import base64
import html

from uno_env._engine.cards import CARD_NAMES
from uno_env._render.drawing import cards
from uno_env._render.drawing.shapes import BOLD_STROKE, Box, Figure, Label, Line, Placed, Point, Polygon, Shape, font_of
from uno_env._render.words import card_words


def font_address() -> str:
    """The font that the layout was measured in, as a data address."""
    return "data:font/ttf;base64," + base64.b64encode(font_of(200).font_bytes).decode()


def _tag(name: str, text: str = "", **attributes: str | float | None) -> str:
    given = {key: value if isinstance(value, str) else f"{value:.5g}" for key, value in attributes.items() if value}
    written = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in given.items())
    return f"<{name}{written}>{html.escape(text)}</{name}>"


def _points(points: tuple[Point, ...]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _box(box: Box) -> str:
    inset = box.thickness / 2
    place = {"x": box.x + inset, "y": box.y + inset, "width": box.width - 2 * inset, "height": box.height - 2 * inset}
    paint = {"fill": box.fill or "none", "stroke": box.edge}
    return _tag("rect", "", **place, **paint, rx=box.radius - inset, stroke_width=box.thickness)


def _label(label: Label) -> str:
    (x, y), color, outline = label.start, label.color, 2 * BOLD_STROKE * label.size * label.bold
    stroke = color if label.bold else None
    return _tag("text", label.text, x=x, y=y, font_size=label.size, fill=color, stroke=stroke, stroke_width=outline)


def _markup(shape: Shape) -> str:
    if isinstance(shape, Placed):
        return _group(shape.figure, f'transform="translate({shape.x:.1f} {shape.y:.1f})scale({shape.scale:.3g})"')
    if isinstance(shape, Polygon):
        return _tag("polygon", points=_points(shape.points), fill=shape.fill)
    if isinstance(shape, Line):
        points = _points(shape.points)
        return _tag("polyline", points=points, fill="none", stroke=shape.color, stroke_width=shape.thickness)
    return _box(shape) if isinstance(shape, Box) else _label(shape)


def _group(figure: Figure, attributes: str) -> str:
    return f"<g {attributes}>{''.join(map(_markup, figure.shapes))}</g>"


def card_definitions() -> str:
    """Each card as `#large-red-5`, with a caption, and as `#small-red-5`, with its name. The back is `#small-back`."""
    groups = [_group(cards.card(None), 'id="small-back"')]
    for name in CARD_NAMES:
        groups.append(_group(cards.card(name, captioned=True), f'id="large-{name}"'))
        groups.append(_group(cards.card(name), f'id="small-{name}" data-name="{card_words(name)}"'))
    return "".join(groups)
