"""Pictures of a scene. `picture` lays one out as shapes, which `raster` paints and `svg` writes. It needs Pillow."""

import importlib.util
from typing import Any

from uno_env._checks import InputError, needs_extra


def painter(name: str, purpose: str) -> Any:
    """The module `raster` or `svg`, imported only now that it is needed."""
    if importlib.util.find_spec("PIL") is None:
        raise InputError(f"{purpose} {needs_extra('render')}")
    return importlib.import_module(f"{__name__}.{name}")
