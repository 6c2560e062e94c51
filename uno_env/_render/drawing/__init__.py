"""Pictures of a scene. `picture` lays one out as shapes, which `raster` paints. `svg` writes the cards."""

import importlib.util
from typing import Any

from uno_env._checks import InputError, needs_extra


def painter(name: str, purpose: str) -> Any:
    """The module `raster` or `svg`, imported only now that it is needed. Both need Pillow."""
    if importlib.util.find_spec("PIL") is None:
        raise InputError(f"{purpose} {needs_extra('render')}")
    return importlib.import_module(f"{__name__}.{name}")
