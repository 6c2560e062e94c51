"""Pictures of a scene. `picture` lays one out as shapes, which `raster` paints and `svg` writes. It needs Pillow."""

import importlib.util

from uno_env._checks import InputError

INSTALL_RENDER = "needs the render extra. In the clone, run: pip install -c constraints.txt '.[render]'"


def check_pillow(what: str) -> None:
    if importlib.util.find_spec("PIL") is None:
        raise InputError(f"{what} {INSTALL_RENDER}")
