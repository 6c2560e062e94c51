"""Finding the network, the loss and the opponents that settings name, and making agents of networks."""

import copy
import inspect
from typing import Any

from torch import nn

from uno_agents._loading.agents import load_model, player_of
from uno_agents._loading.names import object_named, split_settings
from uno_agents._players.network.agent import ModelAgent
from uno_agents._players.network.module import Features
from uno_agents._players.network.table_inputs import ALL_INPUTS, TABLE_INPUTS
from uno_agents._players.torch_agent import TorchAgent, history_of
from uno_agents._training.checkpoint import Progress
from uno_agents._training.losses import LOSSES, Loss
from uno_agents._training.plain import Plain
from uno_agents._training.settings import FEATURES, OWN_OPPONENTS, PLAIN, Objects, Settings, is_label
from uno_env import InputError
from uno_env._toolkit.batches import Player
from uno_env._toolkit.checks import brief

_VARIANTS = "teams signals seven_zero draw_until_playable stacking must_play blank_rule deck target_score".split()  # noqa: SIM905


def _given(setting: str, name: str, objects: Objects) -> Any:
    if is_label(name) and (setting, name) not in objects:
        raise InputError(f"{name} was an object in Python. Make the same call to train again, with resume=True.")
    return objects.get((setting, name), name)


def _wants_context(settings: Settings) -> bool:
    has_variants = any(getattr(rules, option) for rules in settings.tables for option in _VARIANTS)
    return has_variants or bool(settings.start_from and load_model(settings.start_from).inputs == ALL_INPUTS)


def _built(progress: Progress, objects: Objects) -> nn.Module:
    settings, given = progress.settings, _given("network", progress.settings.network, objects)
    name, options = split_settings(given) if isinstance(given, str) else (settings.network, {})
    if name == FEATURES:
        stored = (progress.learner or {}).get("network.layers.summary_1.weight")
        inputs = None if stored is None else TABLE_INPUTS.index(stored.shape[1])
        usual = {"widths": settings.widths, "history": settings.history, "_inputs": inputs}
        given, options = Features, usual | {"context": stored is None and _wants_context(settings)} | options
    elif name == PLAIN:
        given, options = Plain, {"history": settings.history} | options
    elif isinstance(given, str):
        given = object_named(name, "network")
    if callable(given) and not isinstance(given, nn.Module):
        try:
            inspect.signature(given).bind(**options)
        except TypeError as error:
            raise InputError(f"Cannot make the network {name}: {error}. Give its arguments as name,width=64.") from None
        given = given(**options)
    if not isinstance(given, nn.Module) or not any(own.requires_grad for own in given.parameters()):
        raise InputError(f"A network must be a torch.nn.Module with weights to train, not {brief(given)}.")
    if name != PLAIN and settings.history not in (0, history_of(given)):
        raise InputError(f"The network {name} has its own history, {history_of(given)}. Leave out that setting.")
    if name != FEATURES and not isinstance(given, Features) and settings.widths != Settings.widths:
        raise InputError(f"widths is a setting of the network {FEATURES}. Leave it out, or write {PLAIN},width=256.")
    return given


def network_of(progress: Progress, objects: Objects) -> nn.Module:
    """As it stands before any training."""
    network, settings = _built(progress, objects), progress.settings
    if settings.hide_history and not history_of(network):
        raise InputError("hide_history is for a network that reads events. Set history, or leave it out.")
    if not isinstance(network, Features):
        if settings.start_from:
            raise InputError(f"start_from is for the network {FEATURES}. Load your own module's weights before train.")
        return network
    network.needs_events = bool(network.history and not settings.hide_history)
    if settings.start_from and progress.learner is None:
        model = load_model(settings.start_from)
        if model.widths != network.widths:
            raise InputError(f"To start from {settings.start_from}, set widths to {list(model.widths)}.")
        if model.needs_events and not network.history:
            raise InputError(f"To start from {settings.start_from}, set history to {model.history}.")
        network.adopt(model)
    return network


def loss_in(settings: Settings, objects: Objects) -> Loss:
    given = _given("algorithm", settings.algorithm, objects)
    loss = (LOSSES.get(given) or object_named(given, "loss")) if isinstance(given, str) else given
    if not callable(loss):
        raise InputError(f"algorithm must be 'ppo', 'mmd' or a loss function, not {brief(loss)}.")
    return loss


def opponents_in(settings: Settings, objects: Objects) -> dict[str, list[Player]]:
    """Those that do not change."""
    return {
        name: [player_of(_given("opponents", name, objects))]
        for name in settings.opponents
        if name not in OWN_OPPONENTS
    }


def frozen(network: nn.Module, sample: bool, seed: int = 0, notes: Any = None) -> ModelAgent | TorchAgent:
    """An agent that plays as the network does now."""
    if type(network) is Features:
        return ModelAgent(network.export(notes), sample, seed)
    return TorchAgent(copy.deepcopy(network), sample, seed)
