"""A scene laid out as figures."""

from uno_env._render.drawing import felt, panels, plates
from uno_env._render.drawing.seating import CENTER, MARGIN, TABLE_HEIGHT, on_track, places
from uno_env._render.drawing.shapes import Placed
from uno_env._render.scene import Scene

Picture = dict[str, Placed]
"""The parts by name, back to front."""


def picture_of(scene: Scene) -> Picture:
    """The table, and below it a hand and the last events."""
    view, players = scene.view, len(scene.hands)
    seats, linked = places(players), [number for number, seat in enumerate(view.seats) if seat.linked]
    parts = {"backdrop": Placed(felt.backdrop(players)), "tracker": Placed(felt.tracker(players, view.direction))}
    if linked:
        parts["link"] = Placed(felt.link(players, *linked))
    if scene.arrows:
        parts["arrows"] = Placed(felt.arrows(players, scene.arrows))
    parts["piles"] = Placed(felt.piles(view.top, view.color, view.draw_size, view.direction), *CENTER)
    for number, place in enumerate(seats):
        parts[f"plate {number}"] = Placed(plates.plate(scene, number, place.width), place.x, place.y)
        parts[f"token {number}"] = Placed(
            felt.token(number, number == view.turn, number in linked), *on_track(place.angle)
        )
    if view.mini_pile:
        parts["mini-pile"] = Placed(felt.mini_pile(tuple(view.mini_pile)), *felt.beside_token(seats[view.turn].angle))
    parts["hand"] = Placed(panels.hand(scene), MARGIN, TABLE_HEIGHT)
    parts["log"] = Placed(panels.log(scene), panels.HAND_WIDTH + 2 * MARGIN, TABLE_HEIGHT)
    return parts
