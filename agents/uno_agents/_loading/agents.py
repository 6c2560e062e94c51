"""Finding an agent by name, path or `module:object`."""

import inspect
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from uno_agents._loading.names import names_an_object, object_named, split_settings
from uno_agents._policies import tabular
from uno_agents._policies.archives import format_of
from uno_agents._policies.belief import network as belief_network
from uno_agents._policies.coded import CodedAgent, CodedPolicy
from uno_agents._policies.mixture import MixtureAgent, MixturePolicy
from uno_agents._policies.model_agent import ModelAgent
from uno_agents._policies.network.model import Model
from uno_agents._policies.onnx_agent import load_onnx
from uno_agents._policies.scripted import ScriptedAgent
from uno_agents._policies.seeding import globals_seeded
from uno_agents._policies.torch_agent import weights_file
from uno_agents._search.agent import DEFAULT_BUDGET, Believer, CardCounting, SearchAgent, SearchPolicy
from uno_env import InputError
from uno_env._checks import brief, check_known, check_seed, needs_extra, plain_name, unknown
from uno_env._files import check_path
from uno_env._seats.adapter import Agent, AgentLike, adapt, is_agent
from uno_env._seats.policy import Policy
from uno_env._seats.weighted import check_weights

MAX_MEMBERS = 1000
CHAMPION = "ppo-3"
SHIPPED = {"ppo": CHAMPION, "ppo-1": "ppo-1", "ppo-2": "ppo-2", "ppo-3": "ppo-3"}
"""The file that each name of a shipped model stands for. A numbered one never changes."""
BUILT_IN = {
    "random": "Plays any legal move.",
    "casual": "Plays a random card whenever it can.",
    "heuristic": "Plays its longest colour, saves its wilds, and aims at the smallest hand.",
    "counter": "As heuristic, but counts cards.",
    "bluffer": "As heuristic, but bluffs and challenges with the Wild Draw Four.",
    "grudge": "As heuristic, but aims at whoever last pointed at it.",
    "bloc": "As heuristic, but its copies point together.",
    "signaller": "As heuristic, but signals its longest colour, and helps a partner who is ahead.",
    "ppo": f"The newest of our trained networks, which is now {CHAMPION}.",
    "ppo-1": "A network that was trained against scripted players. It hoards cards in a duel.",
    "ppo-2": "A network with a memory, trained from ppo-1 and mostly against scripted players.",
    "ppo-3": "The champion: networks for duels, for teams and for other tables, trained mostly in self-play.",
    "search": "Improves on ppo by playing out every move in deals that are sampled from a learned belief.",
    "duellists": "Draws heuristic or ppo-3 for each game. Hoarding cards beats the one and loses to the other.",
    "duellists-held-out": "Draws counter or ppo-2 for each game.",
    "partners": "Draws one of four copies of ppo-3 for each game, each with its own code for its signals.",
    "partners-held-out": "As partners, with four other codes.",
}
"""What each built-in agent is, in a line."""
# In each group of codes, every signal stands for every colour once. So a signal alone says nothing of its meaning.
POPULATIONS = {
    "duellists": ("heuristic", "ppo-3"),
    "duellists-held-out": ("counter", "ppo-2"),
    "partners": tuple(f"ppo-3,code={code}" for code in ("rygb", "yrbg", "gbry", "bgyr")),
    "partners-held-out": tuple(f"ppo-3,code={code}" for code in ("rgby", "ybgr", "gryb", "byrg")),
}
"""The members of the built-in mixtures, which are equally likely."""
# The files in a run's folder.
MODEL_NAME = "model.npz"
ONNX_NAME = "model.onnx"
EARLIER_ONNX_NAME = "earlier.onnx"
CHECKPOINT_NAME = "checkpoint.pt"
POLICY_NAME = "policy.npz"


def _model_file(name: Any) -> Path:
    """Return the file of the shipped weights of that name, or else the file or run's model at that path."""
    if isinstance(name, str) and plain_name(name) in SHIPPED:
        return Path(__file__).parents[1] / f"{SHIPPED[plain_name(name)]}.npz"
    path = check_path(name)
    return _model_in(path) if path.is_dir() else path


def _model_in(folder: Path) -> Path:
    """Return the model file in a run's folder, and refuse a run that has not written one yet."""
    if (folder / ONNX_NAME).exists():
        return folder / ONNX_NAME
    if (folder / CHECKPOINT_NAME).exists() and not (folder / MODEL_NAME).exists():
        message = f"The run in {folder} has not written its model. Resume it, and it will when it stops."
        weights = weights_file(folder / ONNX_NAME)
        if weights.exists():
            message = f"The network of the run in {folder} could not be exported. Its weights are in {weights}."
        if (folder / EARLIER_ONNX_NAME).exists():
            message += f" The model from before it was last resumed is {folder / EARLIER_ONNX_NAME}."
        raise InputError(message)
    return folder / MODEL_NAME


def _is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def load_model(name: Any) -> Model:
    """Return the trainable weights of a shipped agent, a model file or a run's folder."""
    path = _model_file(name)
    if _is_onnx(path):
        raise InputError(f"{path} can be played, but not trained further. Resume its run, or give a .npz model.")
    return Model.load(path)


def _check_settings(agent_name: str, options: dict[str, Any], known: Sequence[str] = ()) -> None:
    """Refuse any option that is not one of an agent's known settings."""
    if options and not known:
        raise InputError(f"{agent_name} takes no settings, so leave out {', '.join(options)}.")
    check_known(f"setting of {agent_name}", options, known)


def _model_agent(name: Any, seed: int, **options: Any) -> Agent:
    """Return the agent of a shipped model, a model or ONNX file, or a run's folder."""
    path = _model_file(name)
    if _is_onnx(path):
        _check_settings("an ONNX file", options, ["sample"])
        return load_onnx(path, seed, **options)
    _check_settings("a model", options, ["sample", "code"])
    agent = ModelAgent(Model.load(path), options.get("sample"), seed)
    if "code" in options:
        return CodedAgent(CodedPolicy(adapt(agent), options["code"]))
    return agent


def _believer(given: Any) -> Believer:
    """Return what gives a search its log odds: an object with `belief(views)`, or a name for one."""
    believer = given
    if isinstance(given, str) and plain_name(given) == "counting":
        return CardCounting()
    if isinstance(given, str | os.PathLike):
        source, options = split_settings(os.fspath(given))
        if names_an_object(source):
            believer = object_named(source, "belief")
            if isinstance(believer, type) or not hasattr(believer, "belief"):
                believer = _call_factory(believer, source, 0, options) if callable(believer) else believer
        elif format_of(check_path(source)) == belief_network.FORMAT:
            return belief_network.BeliefModel.load(source)
        else:
            believer = load(given)
    if isinstance(believer, type) or not callable(getattr(believer, "belief", None)):
        raise InputError(
            f"belief must be 'counting', 'ppo' or an object with a method belief(views), not {brief(given)}."
        )
    found: Believer = believer
    return found


def _search_agent(
    seed: int, budget: int = DEFAULT_BUDGET, prior: Any = "ppo", opponents: AgentLike | None = None, belief: Any = None
) -> Agent:
    prior_policy = policy_of(prior)
    opponent_policy = prior_policy if opponents is None else policy_of(opponents)
    if belief is None:
        prior_agent = prior_policy.agent if isinstance(prior, str | os.PathLike) else prior
        belief = prior_agent if hasattr(prior_agent, "belief") else belief_network.shipped_belief()
    return SearchAgent(SearchPolicy(prior_policy, opponent_policy, _believer(belief), budget, seed))


def _built_in_agent(name: str, seed: int, options: dict[str, Any]) -> Agent:
    if name == "search":
        _check_settings(name, options, ["budget", "prior", "opponents", "belief"])
        return _search_agent(seed, **options)
    if name in SHIPPED:
        _check_settings(name, options, ["sample", "code"])
        return _model_agent(name, seed, **{"sample": False} | options)
    _check_settings(name, options)
    if name in POPULATIONS:
        population: Agent = mixture(dict.fromkeys(POPULATIONS[name], 1), seed)
        return population
    return ScriptedAgent(name, seed)


def _sb3_agent(model: Any, seed: int, options: dict[str, Any]) -> Agent:
    try:
        from uno_agents._loading.sb3_files import load_sb3
    except ImportError as error:
        raise InputError(f"Loading a Stable-Baselines3 model {needs_extra('train')} ({error})") from None
    _check_settings("a Stable-Baselines3 model", options, ["statistics", "sample"])
    return load_sb3(model, seed, **options)


def _agent_from_file(path: Path, seed: int, options: dict[str, Any]) -> Agent:
    if path.suffix.lower() == ".zip":
        return _sb3_agent(path, seed, options)
    if (path / POLICY_NAME).is_file():
        path = path / POLICY_NAME
    if format_of(path) == tabular.FORMAT:
        _check_settings("A solved policy", options)
        return tabular.load_tabular(path, seed)
    return _model_agent(path, seed, **options)


def _call_factory(factory: Any, name: str, seed: int, options: dict[str, Any]) -> Any:
    """Call a class or function with the options, and with the seed if it takes one."""
    signature = inspect.signature(factory)
    keywords = options
    if "seed" in signature.parameters:
        keywords = {"seed": seed} | options
    try:
        signature.bind(**keywords)
    except TypeError as error:
        raise InputError(f"Cannot call {name} to make an agent: {error}. Give its arguments defaults.") from None
    return factory(**keywords)


def _imported_agent(name: str, seed: int, options: dict[str, Any]) -> Any:
    """Return the agent at `module:object`. A class or a function found there is called to make one."""
    found = object_named(name)
    if is_agent(found) or not callable(found):
        _check_settings(name, options)
        agent = found
    else:
        agent = _call_factory(found, name, seed, options)
    adapt(agent, name, privileged=True)  # It refuses what is not an agent.
    return agent


def _is_sb3_model(given: Any) -> bool:
    return any(base.__name__ == "MaskablePPO" for base in type(given).__mro__)


def load(name: Any, seed: int | None = 0, **options: Any) -> Any:
    """Make an agent. No file that it opens can run code.

    Args:
        name: A built-in name such as "heuristic" or "ppo", the path of a model, an ONNX file, a solved policy or a
            run's folder, or "module:object". A class or function found there is called to make the agent. Settings may
            follow commas, as in "search,budget=64". It may also be a `MaskablePPO` object.
        seed: For the agent's random numbers. A class or function is given it if it takes a `seed`.
        **options: `sample` says whether a model draws from its policy; by default a file plays as the agent that
            was saved. A model's `code`, such as "yrbg", is what it signals for red, yellow, green and blue.
            "search" has `budget`, `prior`, `opponents` and `belief`.
            A Stable-Baselines3 model that was trained under `VecNormalize` needs that object or its file as
            `statistics`. A class or function is given all of them.

    Raises:
        InputError: If there is no such agent, or its file or settings are refused.
    """
    seed = check_seed(seed)
    if _is_sb3_model(name):
        return _sb3_agent(name, seed, options)
    if isinstance(name, os.PathLike):
        return _agent_from_file(check_path(name), seed, options)
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"An agent is named by a string such as 'heuristic', or a path, not {brief(name)}.")
    source, settings = split_settings(name)
    options = settings | options
    seed = check_seed(options.pop("seed", seed))
    if plain_name(source) in BUILT_IN:
        return _built_in_agent(plain_name(source), seed, options)
    if names_an_object(source):
        return _imported_agent(source, seed, options)
    path = check_path(source)
    if path.suffix or len(path.parts) > 1 or os.path.exists(path):  # noqa: PTH110
        return _agent_from_file(path, seed, options)
    raise InputError(f"{unknown('agent', source, list(BUILT_IN))} A model's path or 'module:object' works too.")


def mixture(members: Mapping[Any, float], seed: int | None = 0) -> Any:
    """Make one agent of several. It draws a member for each seat of each game, which then plays that whole game.

    `nash_conv`, `best_response` and `payoffs` measure it exactly. An average of its members' probabilities is another
    policy, which draws again at every move.

    Args:
        members: Weights by agent, or by anything that `load` takes. There may be up to 1,000.
        seed: For the draws.

    Raises:
        InputError: If a member is not an agent, or the weights are not numbers from 0 up with one above 0.
    """
    weights = check_weights(members, "A mixture's members", MAX_MEMBERS)
    drawable = {member: weight for member, weight in weights.items() if weight}
    policies = [policy_of(member) for member in drawable]
    return MixtureAgent(MixturePolicy(policies, list(drawable.values()), seed))


def policy_of(given: AgentLike, privileged: bool = False) -> Policy:
    """Return the policy of an agent or of a name. Every function that takes an agent starts with this.

    One that is loaded here starts from the same random numbers in any process. Unless it may be `privileged`, a policy
    that reads what its seat does not know is refused.
    """
    if not isinstance(given, str | os.PathLike):
        agent = load(given) if _is_sb3_model(given) else given
        return adapt(agent, privileged=privileged)
    name = os.fspath(given)
    source, _ = split_settings(name)
    if names_an_object(source):
        object_named(source)  # It may import torch, whose random numbers then start its weights.
    with globals_seeded(0):
        return adapt(load(given), name, privileged)
