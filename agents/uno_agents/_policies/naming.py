"""Agents as a command line names them: anything that `load` takes, then any settings, as in `search,budget=64`."""

import contextlib
import json
import os
import random
import re
import sys
from typing import Any

import numpy as np

from uno_agents._policies.loading import load

AGENT_HELP = "a built-in name, a model's path, or module:object; settings follow commas, as in search,budget=64"
_SETTINGS = re.compile(r"(?:,\s*[A-Za-z_]\w*\s*=[^,=]+)+$")


def _value(text: str) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    return text.strip()


def split_settings(text: str) -> tuple[str, dict[str, Any]]:
    found = _SETTINGS.search(text)
    if found is None or os.path.exists(text):  # noqa: PTH110
        return text.strip(), {}
    pairs = (setting.split("=") for setting in found[0].split(",")[1:])
    return text[: found.start()].strip(), {name.strip(): _value(value) for name, value in pairs}


def seed_globals(seed: int) -> None:
    """For users' agents that draw on a library's global random numbers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def load_named(text: str) -> Any:
    """It is not given a measurement's seed, from which it could deal every game for itself."""
    source, settings = split_settings(text)
    seed_globals(0)
    agent = load(source, **settings)
    seed_globals(0)  # Loading may have imported torch.
    return agent
