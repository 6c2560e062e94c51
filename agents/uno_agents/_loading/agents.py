"""Finding an agent by name, path or `module:object`."""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from uno_agents._loading.names import names_an_object, object_named, split_settings
from uno_agents._policies import tabular
from uno_agents._policies.archives import format_of
from uno_agents._policies.model_agent import ModelAgent
from uno_agents._policies.network.model import Model
from uno_agents._policies.onnx_agent import load_onnx
from uno_agents._policies.scripted import ScriptedAgent, ScriptedPolicy
from uno_agents._policies.scripted_moves import STYLE_NAMES
from uno_agents._policies.seeding import globals_seeded
from uno_agents._search.agent import SearchAgent, SearchPolicy
from uno_env import InputError
from uno_env._checks import brief, check_seed, needs_extra, plain_name, unknown
from uno_env._files import PathLike, check_path
from uno_env._seats.adapter import Agent, AgentLike, adapt, is_agent
from uno_env._seats.policy import Policy

SHIPPED = ("ppo", "ppo-1")
BUILT_IN = (*STYLE_NAMES, *SHIPPED, "search")
# The files in a run's folder.
MODEL_NAME = "model.npz"
ONNX_NAME = "model.onnx"
EARLIER_ONNX_NAME = "earlier.onnx"
CHECKPOINT_NAME = "checkpoint.pt"
POLICY_NAME = "policy.npz"


def _model_file(name: Any) -> Path:
    """Of the shipped weights of that name, else of a path or its run's folder."""
    if isinstance(name, str) and plain_name(name) in SHIPPED:
        return Path(__file__).parents[1] / f"{plain_name(name)}.npz"
    path = check_path(name)
    return _model_in(path) if path.is_dir() else path


def _model_in(folder: Path) -> Path:
    if (folder / ONNX_NAME).exists():
        return folder / ONNX_NAME
    if (folder / CHECKPOINT_NAME).exists() and not (folder / MODEL_NAME).exists():
        message = f"The run in {folder} has not written its model. Resume it, and it will when it stops."
        if (folder / EARLIER_ONNX_NAME).exists():
            message += f" The model from before it was last resumed is {folder / EARLIER_ONNX_NAME}."
        raise InputError(message)
    return folder / MODEL_NAME


def load_model(name: Any) -> Model:
    if (path := _model_file(name)).suffix.lower() == ".onnx":
        raise InputError(f"{path} can be played, but not trained further. Resume its run, or give a .npz model.")
    return Model.load(path)


def _trained(name: Any, seed: int, **options: Any) -> Any:
    _only(["sample"], "a model", options)
    if (path := _model_file(name)).suffix.lower() == ".onnx":
        return load_onnx(path, seed, **options)
    return ModelAgent(Model.load(path), seed=seed, **options)


def _only(settings: Sequence[str], of: str, options: dict[str, Any]) -> dict[str, Any]:
    for name in options.keys() - settings:
        if not settings:
            raise InputError(f"{of} takes no settings, so leave out {', '.join(options)}.")
        raise unknown(f"setting of {of}", name, settings)
    return options


def _searcher(seed: int, budget: int = 256, prior: PathLike = "ppo", opponents: AgentLike | None = None) -> Agent:
    prior_policy: Policy = ScriptedPolicy("heuristic")
    if not isinstance(prior, str) or plain_name(prior) != "heuristic":
        prior_policy = adapt(_trained(prior, seed, sample=False))
        if not prior_policy.has_value:
            raise InputError(f"search cannot use {prior}, which gives no values. Give another prior.")
    others = prior_policy if opponents is None else policy_of(opponents)
    return SearchAgent(SearchPolicy(prior_policy, others, budget, seed))


def _built_in(name: str, seed: int, options: dict[str, Any]) -> Agent:
    if name == "search":
        return _searcher(seed, **_only(("budget", "prior", "opponents"), name, options))
    if name in SHIPPED:
        options = {"sample": False} | _only(["sample"], name, options)
        return _trained(name, seed, **options)  # type: ignore[no-any-return]
    return ScriptedAgent(name, seed, **_only((), name, options))


def _sb3_agent(model: Any, seed: int, options: dict[str, Any]) -> Agent:
    try:
        from uno_agents._loading.sb3_files import load_sb3
    except ImportError as error:
        raise InputError(f"Loading a Stable-Baselines3 model {needs_extra('train')} ({error})") from None
    return load_sb3(model, seed, **_only(("statistics", "sample"), "a Stable-Baselines3 model", options))


def _from_file(path: Path, seed: int, options: dict[str, Any]) -> Agent:
    if path.suffix.lower() == ".zip":
        return _sb3_agent(path, seed, options)
    path = path / POLICY_NAME if (path / POLICY_NAME).is_file() else path
    if format_of(path) == tabular.FORMAT:
        return tabular.load_tabular(path, seed, **_only((), "A solved policy", options))
    return _trained(path, seed, **options)  # type: ignore[no-any-return]


def _imported(name: str, seed: int, options: dict[str, Any]) -> Any:
    """The object itself if it is an agent. A class or a function is called to make one."""
    found = object_named(name)
    if is_agent(found) or not callable(found):
        _only((), name, options)
    else:
        keywords = ({"seed": seed} if "seed" in inspect.signature(found).parameters else {}) | options
        try:
            inspect.signature(found).bind(**keywords)
        except TypeError as error:
            raise InputError(f"Cannot call {name} to make an agent: {error}. Give its arguments defaults.") from None
        found = found(**keywords)
    adapt(found, name, privileged=True)  # It refuses what is not an agent.
    return found


def _is_sb3_model(given: Any) -> bool:
    return any(kind.__name__ == "MaskablePPO" for kind in type(given).__mro__)


def load(name: Any, seed: int | None = 0, **options: Any) -> Any:
    """Make an agent. No file that it opens can run code.

    Args:
        name: A built-in name such as "heuristic" or "ppo", the path of a model, an ONNX file, a solved policy or a
            run's folder, or "module:object". A class or function found there is called to make the agent. Settings may
            follow commas, as in "search,budget=64". It may also be a `MaskablePPO` object.
        seed: For the agent's random numbers. A class or function is given it if it takes a `seed`.
        **options: `sample` says whether a model draws from its policy; by default a file plays as the agent that
            was saved. "search" has `budget`, `prior` and `opponents`.
            A Stable-Baselines3 model that was trained under `VecNormalize` needs that object or its file as
            `statistics`. A class or function is given all of them.

    Raises:
        InputError: If there is no such agent, or its file or settings are refused.
    """
    seed = check_seed(seed)
    if _is_sb3_model(name):
        return _sb3_agent(name, seed, options)
    if isinstance(name, os.PathLike):
        return _from_file(check_path(name), seed, options)
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"An agent is named by a string such as 'heuristic', or a path, not {brief(name)}.")
    text, settings = split_settings(name)
    options = settings | options
    seed = check_seed(options.pop("seed", seed))
    if plain_name(text) in BUILT_IN:
        return _built_in(plain_name(text), seed, options)
    if names_an_object(text):
        return _imported(text, seed, options)
    if (path := check_path(text)).suffix or len(path.parts) > 1 or os.path.exists(path):  # noqa: PTH110
        return _from_file(path, seed, options)
    raise InputError(f"{unknown('agent', text, BUILT_IN)} A model's path or 'module:object' works too.")


def policy_of(given: AgentLike, privileged: bool = False) -> Policy:
    """Return the policy of an agent or of a name. Every function that takes an agent starts with this.

    One that is loaded here starts from the same random numbers in any process. Unless it may be `privileged`, a policy
    that reads what its seat does not know is refused.
    """
    if not isinstance(given, str | os.PathLike):
        return adapt(load(given) if _is_sb3_model(given) else given, privileged=privileged)
    source, _ = split_settings(os.fspath(given))
    if names_an_object(source):
        object_named(source)  # It may import torch, whose random numbers then start its weights.
    with globals_seeded(0):
        return adapt(load(given), os.fspath(given), privileged)
