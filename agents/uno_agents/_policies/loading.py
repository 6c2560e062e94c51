"""Finding an agent by name, path or `module:object`."""

import importlib
import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any

from uno_agents._policies import tabular
from uno_agents._policies.archives import format_of
from uno_agents._policies.network.agent import RememberingAgent, agent_of
from uno_agents._policies.network.model import Model
from uno_agents._policies.scripted import STYLE_NAMES, ScriptedAgent
from uno_env import InputError
from uno_env._toolkit import brief, check_path, check_seed, is_agent, needs_extra, plain_name, unknown

SHIPPED = ("ppo", "ppo-1")
BUILT_IN = (*STYLE_NAMES, *SHIPPED, "search")
MODEL_NAME, POLICY_NAME = "model.npz", "policy.npz"


def load_model(name: Any) -> Model:
    """The shipped weights of that name, else a model's file or its run's folder."""
    is_shipped = isinstance(name, str) and plain_name(name) in SHIPPED
    path = Path(__file__).parents[1] / f"{plain_name(name)}.npz" if is_shipped else check_path(name)
    return Model.load(path / MODEL_NAME if path.is_dir() else path)


def _searcher(seed: int, options: dict[str, Any]) -> Any:
    from uno_agents._policies.search import SearchAgent  # It loads its own opponents.

    for name in options.keys() - {"budget", "prior", "opponents"}:
        raise unknown("setting of search", name, ("budget", "prior", "opponents"))
    prior = options.pop("prior", "ppo")
    scripted = isinstance(prior, str) and plain_name(prior) == "heuristic"
    model = None if scripted else agent_of(load_model(prior))
    if isinstance(model, RememberingAgent):
        raise InputError(f"search cannot use {prior}, which was trained with a history. Give a prior without one.")
    if "opponents" in options:
        options["opponents"] = as_agent(options["opponents"])
    return SearchAgent(model, seed, **options)


def _built_in(name: str, seed: int, options: dict[str, Any]) -> Any:
    if name == "search":
        return _searcher(seed, options)
    if options:
        raise InputError(f"{name} takes no settings, so leave out {', '.join(options)}.")
    return agent_of(load_model(name)) if name in SHIPPED else ScriptedAgent(name, seed)


def _from_file(path: Path, seed: int, options: dict[str, Any]) -> Any:
    is_stock = path.suffix.lower() == ".zip"
    if extra := options.keys() - ({"statistics"} if is_stock else set()):
        raise InputError(f"A saved model takes no such settings, so leave out {', '.join(sorted(extra))}.")
    path = path / POLICY_NAME if (path / POLICY_NAME).is_file() else path
    if format_of(path) == tabular.FORMAT:
        return tabular.TabularAgent.load(path, seed)
    if not is_stock:
        return agent_of(load_model(path))
    try:
        from uno_agents._policies.stock import load_stock
    except ImportError as error:
        raise InputError(f"Loading a Stable-Baselines3 model {needs_extra('train')} ({error})") from None
    return load_stock(path, **options)


def names_an_object(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.]*:[\w.]+", text)) and not os.path.exists(text)  # noqa: PTH110


def object_named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if "" not in sys.path:
        sys.path.append("")  # As under `python -c`, which an installed command is not.
    try:
        found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot find the agent {name}: {error}. Run from the folder that has its module.") from None
    return found


def _imported(name: str, seed: int, options: dict[str, Any]) -> Any:
    """The object itself if it is an agent. A class or a function is called to make one."""
    found = object_named(name)
    if inspect.isclass(found) or (callable(found) and not is_agent(found)):
        parameters = inspect.signature(found).parameters
        keywords = ({"seed": seed} if "seed" in parameters else {}) | options
        try:
            inspect.signature(found).bind(**keywords)
        except TypeError as error:
            raise InputError(f"Cannot call {name} to make an agent: {error}. Give its arguments defaults.") from None
        found = found(**keywords)
    return check_agent(found)


def check_agent(agent: Any) -> Any:
    if not is_agent(agent):
        raise InputError(
            f"{brief(agent)} is not an agent: it needs a method act(observations, action_masks) or decide(views)."
        )
    return agent


def as_agent(given: Any) -> Any:
    """An agent, from itself or from anything that `load` takes."""
    return load(given) if isinstance(given, str | os.PathLike) else check_agent(given)


def load(name: str | os.PathLike[str], seed: int | None = 0, **options: Any) -> Any:
    """Make an agent.

    Args:
        name: A built-in name such as "heuristic" or "ppo", the path of a model, a solved policy or its folder, or
            "module:object". A class or function found there is called to make the agent.
        seed: For the agent's random numbers. A class or function is given it if it takes a `seed`.
        **options: Settings for "search" (`budget`, `prior`, `opponents`), the `statistics` file of a
            Stable-Baselines3 model that was trained under `VecNormalize`, or arguments for the class or function.

    Raises:
        InputError: If there is no such agent, or its file or settings are refused.
    """
    seed = check_seed(seed)
    if not isinstance(name, str | os.PathLike) or not str(name).strip():
        raise InputError(f"An agent is named by a string such as 'heuristic', or a path, not {brief(name)}.")
    if isinstance(name, str) and plain_name(name) in BUILT_IN:
        return _built_in(plain_name(name), seed, options)
    text = os.fspath(name).strip()
    if names_an_object(text):
        return _imported(text, seed, options)
    path = check_path(text)
    if isinstance(name, os.PathLike) or path.suffix or len(path.parts) > 1 or os.path.exists(path):  # noqa: PTH110
        return _from_file(path, seed, options)
    raise InputError(f"{unknown('agent', name, BUILT_IN)} A model's path or 'module:object' works too.")
