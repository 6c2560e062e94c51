"""Agents as a command line names them: anything that `load` takes, then any settings, as in `search,budget=64`."""

import contextlib
import copy
import hashlib
import json
import os
import random
import re
import sys
from typing import Any

import numpy as np

from uno_agents._policies.loading import load, names_an_object, object_named
from uno_agents._policies.network.agent import NetworkAgent, RememberingAgent
from uno_agents._policies.tabular import TabularAgent
from uno_env._toolkit import check_path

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
    if names_an_object(source):
        object_named(source)  # It may import torch, whose random numbers then start its weights.
    seed_globals(0)
    agent = load(source, **settings)
    seed_globals(0)  # Loading may have imported torch.
    return agent


def afresh(agent: Any, seed: int) -> Any:
    """The agent, for a run of games that must not depend on which others this process has played."""
    seed_globals(seed)
    if hasattr(agent, "reseed"):
        agent.reseed(seed)
        return agent
    with contextlib.suppress(Exception):  # Such as an agent that holds a lock or an open file.
        return copy.deepcopy(agent)
    return agent


def digest_of(text: str, agent: Any) -> str:
    """Of a loaded agent's weights, or else of its module or its file, if it has any."""
    name, network = split_settings(text)[0], getattr(agent, "model", agent)
    path = check_path(getattr(sys.modules.get(name.partition(":")[0]), "__file__", None) or name)
    if isinstance(network, NetworkAgent | RememberingAgent | TabularAgent) and not is_users(name):
        data = network._weights.tobytes()
    elif is_users(name) and path.is_file():
        data = path.read_bytes()
    else:
        return ""
    return hashlib.sha256(data).hexdigest()[:16]


def is_users(text: str) -> bool:
    """Whether loading it runs code of the user's, as built-in agents and our own model files do not."""
    source = split_settings(text)[0]
    return source.lower().endswith(".zip") or names_an_object(source)
