"""A game as the picture that a notebook shows."""

import io

from uno_env._checks import InputError
from uno_env._game.game import Game
from uno_env._render.drawing import painter
from uno_env._render.scene import scene_of

_WIDTH = 720


def png_of(game: Game) -> bytes | None:
    """Return the whole table as a PNG file, or None without the `render` extra. The notebook then shows text."""
    try:
        raster = painter("raster", "A picture")
    except InputError:
        return None
    file = io.BytesIO()
    raster.image_of(scene_of(game, None), _WIDTH).save(file, "PNG")
    return file.getvalue()
