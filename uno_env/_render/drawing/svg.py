"""Pictures as SVG. A figure is written once, however many pictures use it."""

import base64
import html

from uno_env._render.drawing import cards
from uno_env._render.drawing.picture import picture_of, table_of
from uno_env._render.drawing.seating import HEIGHT, WIDTH
from uno_env._render.drawing.shapes import BOLD_STROKE, Box, Figure, Label, Line, Placed, Point, Polygon, Shape, font_of
from uno_env._render.scene import Scene

VIEW_SIZE = f"{WIDTH} {HEIGHT}"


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


class Album:
    """Many pictures. `figures[n]` is markup, in which `<use href="#fN">` stands for figure N."""

    def __init__(self) -> None:
        self.figures: list[str] = []
        self.parts: list[str] = []
        self._figures: dict[Figure, int] = {}
        self._parts: dict[Placed, int] = {}

    def add(self, scene: Scene, panels: bool = True) -> list[int]:
        """The scene's picture, as numbers in `parts`."""
        parts = (picture_of if panels else table_of)(scene).values()
        for part in parts:
            if part not in self._parts:
                self._parts[part] = len(self.parts)
                self.parts.append(self._markup(part))
        return [self._parts[part] for part in parts]

    def card(self, name: str) -> int:
        """The number of a card's figure."""
        return self._number(cards.card(name, captioned=True))

    def _number(self, figure: Figure) -> int:
        if figure not in self._figures:
            markup = "".join(map(self._markup, figure.shapes))
            self._figures[figure] = len(self.figures)
            self.figures.append(markup)
        return self._figures[figure]

    def _markup(self, shape: Shape) -> str:
        if isinstance(shape, Placed):
            transform = f"translate({shape.x:.1f} {shape.y:.1f})scale({shape.scale:.3g})"
            return _tag("use", href=f"#f{self._number(shape.figure)}", transform=transform)
        if isinstance(shape, Polygon):
            return _tag("polygon", points=_points(shape.points), fill=shape.fill)
        if isinstance(shape, Line):
            points = _points(shape.points)
            return _tag("polyline", points=points, fill="none", stroke=shape.color, stroke_width=shape.thickness)
        return _box(shape) if isinstance(shape, Box) else _label(shape)
