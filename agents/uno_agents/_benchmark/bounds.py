"""The floors and ceilings of the adaptation suite. experiments/adaptation/bounds.py measures them."""

import json
from pathlib import Path
from typing import Any


def bounds_with(population: str) -> dict[str, Any]:
    """Return the `floor` and the `ceiling` with one population, each with its value, interval, games and seed."""
    bounds: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))[population]
    return bounds
