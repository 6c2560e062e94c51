"""Making the network, the algorithm and the opponents that settings name."""

import inspect
from typing import Any

from torch import nn

from uno_agents._loading.agents import load_model, policy_of
from uno_agents._loading.names import object_named, split_settings
from uno_agents._policies.network.module import Features
from uno_agents._policies.network.table_inputs import ALL_INPUTS, TABLE_INPUTS
from uno_agents._policies.torch_agent import history_of
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.components import RewardFunction
from uno_agents._training.losses import ALGORITHMS, Algorithm
from uno_agents._training.plain import Plain
from uno_agents._training.settings import FEATURES, LEAGUE_NAMES, PLAIN, Objects, Settings, is_label
from uno_env import InputError
from uno_env._checks import brief
from uno_env._game.rules import needs_context, needs_variant_inputs, options_needing_context
from uno_env._seats.policy import Policy
from uno_env.encoding import OBSERVATION_SIZE


def _given(setting: str, name: str, objects: Objects) -> Any:
    """The object that was given in Python under this name, or else the name."""
    if is_label(name) and (setting, name) not in objects:
        raise InputError(f"{name} was an object in Python. Make the same call to train again, with resume=True.")
    return objects.get((setting, name), name)


def build_network(state: TrainState, objects: Objects) -> nn.Module:
    """Return the network as it stands before any training."""
    settings = state.settings
    network = _instantiate(state, objects)
    _check_settings_apply(settings, network)
    if state.learner is None:
        _check_sees_the_rules(settings, network)
    if isinstance(network, Features):
        network.needs_events = bool(network.history and not settings.hide_history)
        if settings.start_from and state.learner is None:
            _start_from(settings, network)
    return network


def _instantiate(state: TrainState, objects: Objects) -> nn.Module:
    settings = state.settings
    network = _given("network", settings.network, objects)
    name = settings.network
    arguments: dict[str, Any] = {}
    if isinstance(network, str):
        name, arguments = split_settings(network)
        if name == FEATURES:
            network = Features
            arguments = {"widths": settings.widths, "history": settings.history} | arguments
        elif name == PLAIN:
            network = Plain
            arguments = {"history": settings.history} | arguments
        else:
            network = object_named(name, "network")
    if network is Features:
        arguments = _inputs_of_features(state) | arguments
    elif network is Plain:
        arguments = _inputs_of_plain(state) | arguments
    if callable(network) and not isinstance(network, nn.Module):
        try:
            inspect.signature(network).bind(**arguments)
        except TypeError as error:
            raise InputError(f"Cannot make the network {name}: {error}. Give its arguments as name,width=64.") from None
        network = network(**arguments)
    if not isinstance(network, nn.Module) or not any(weights.requires_grad for weights in network.parameters()):
        raise InputError(f"A network must be a torch.nn.Module with weights to train, not {brief(network)}.")
    return network


def _inputs_of_features(state: TrainState) -> dict[str, Any]:
    """A resumed network keeps the inputs that it had. A new one reads the context if the run has a use for it."""
    settings = state.settings
    first_layer = (state.learner or {}).get("network.layers.summary_1.weight")
    if first_layer is not None:
        return {"_inputs": TABLE_INPUTS.index(first_layer.shape[1])}
    has_variants = any(needs_variant_inputs(rules) for rules in settings.tables)
    start_reads_context = bool(settings.start_from) and load_model(settings.start_from).inputs == ALL_INPUTS
    return {"context": has_variants or start_reads_context}


def _inputs_of_plain(state: TrainState) -> dict[str, Any]:
    """As `_inputs_of_features`."""
    first_layer = (state.learner or {}).get("network.counts.weight")
    if first_layer is not None:
        return {"context": first_layer.shape[1] > OBSERVATION_SIZE}
    return {"context": any(needs_context(rules) for rules in state.settings.tables)}


def _check_sees_the_rules(settings: Settings, network: nn.Module) -> None:
    """Refuse one of our networks that was made without the context, where the rules need it."""
    if type(network) in (Features, Plain) and not network.reads_context:
        options = [name for rules in settings.tables for name in options_needing_context(rules)]
        if options:
            raise InputError(
                f"The observation cannot show {options[0]}, and this {type(network).__name__} does not read the "
                "context. Make it with context=True."
            )


def _check_settings_apply(settings: Settings, network: nn.Module) -> None:
    """Refuse any setting that would have no effect on this network."""
    name, _ = split_settings(settings.network)
    history = history_of(network)
    if name != PLAIN and settings.history not in (0, history):
        raise InputError(f"The network {name} has its own history, {history}. Leave out that setting.")
    if settings.hide_history and not history:
        raise InputError("hide_history is for a network that reads events. Set history, or leave it out.")
    if isinstance(network, Features):
        return
    if settings.widths != Settings.widths:
        raise InputError(f"widths is a setting of the network {FEATURES}. Leave it out, or write {PLAIN},width=256.")
    if settings.start_from:
        raise InputError(f"start_from is for the network {FEATURES}. Load your own module's weights before train.")


def _start_from(settings: Settings, network: Features) -> None:
    name = settings.start_from
    model = load_model(name).network_for(settings.tables)
    if model.widths != network.widths:
        raise InputError(f"To start from {name}, set widths to {list(model.widths)}.")
    if model.needs_events and not network.history:
        raise InputError(f"To start from {name}, set history to {model.history}.")
    network.adopt(model)


def _function_named(setting: str, name: str, objects: Objects, what: str) -> Any:
    function = _given(setting, name, objects)
    if isinstance(function, str):
        function = object_named(function, what)
    if not callable(function):
        raise InputError(f"{setting} must be a built-in name or a {what} function, not {brief(function)}.")
    return function


def build_algorithm(settings: Settings, objects: Objects) -> Algorithm:
    if settings.algorithm in ALGORITHMS:
        return ALGORITHMS[settings.algorithm]
    return Algorithm(_function_named("algorithm", settings.algorithm, objects, "loss"))


def build_reward(settings: Settings, objects: Objects) -> RewardFunction | None:
    """Return the user's function of the transitions, if the reward is one."""
    if settings.reward == settings.scheme:
        return None
    function: RewardFunction = _function_named("reward", settings.reward, objects, "reward")
    return function


def build_opponents(settings: Settings, objects: Objects) -> dict[str, Policy]:
    """Return the opponents and the partners that stay the same throughout the run."""
    names = [name for name in {**settings.opponents, **settings.partners} if name not in LEAGUE_NAMES]
    return {name: policy_of(_given("opponents", name, objects)) for name in names}
