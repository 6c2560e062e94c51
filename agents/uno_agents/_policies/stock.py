"""A MaskablePPO model in Stable-Baselines3's own zip file, as an agent. Such a file is a pickle, and can run code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from uno_agents._policies.inputs import check_inputs
from uno_env import InputError
from uno_env._toolkit import Integers, PathLike, Views, check_path, seat_space


def _unpickled(path: Path, what: str, read: Any) -> Any:
    try:
        return read(path)
    except Exception as error:  # A pickle can fail in any way.
        raise InputError(f"Cannot load {path} as {what}: {error}") from None


def _trained_normalised(model: Any) -> bool:
    """A model keeps the last observation that it was fed. Ours are bytes, and normalised ones are not."""
    fed = model._last_obs
    return any(
        part is not None and part.dtype != np.uint8 for part in (fed.values() if isinstance(fed, dict) else [fed])
    )


class _Stock:
    def __init__(self, model: MaskablePPO, statistics: VecNormalize | None) -> None:
        self._model, self._statistics = model, statistics

    def _predict(self, seen: Any, masks: Any) -> Integers:
        seen = seen if self._statistics is None else self._statistics.normalize_obs(seen)
        return np.asarray(self._model.predict(seen, action_masks=masks, deterministic=True)[0], np.int64)


class StockAgent(_Stock):
    def act(self, observations: Any, action_masks: Any) -> Integers:
        return self._predict(*check_inputs(observations, action_masks))


class StockAgentWithHistory(_Stock):
    def decide(self, views: Views) -> Integers:
        events = views.events(_history_of(self._model.observation_space))
        return self._predict({"observation": views.observation, "events": events}, views.action_mask)


def _history_of(space: Any) -> int:
    return int(space["events"].shape[0]) if "events" in getattr(space, "spaces", ()) else 0


def load_stock(path: Path, statistics: PathLike | None = None) -> StockAgent | StockAgentWithHistory:
    model = _unpickled(path, "a MaskablePPO model", lambda path: MaskablePPO.load(path, device="cpu"))
    history, scaling = _history_of(model.observation_space), None
    if model.observation_space != seat_space(history):
        raise InputError(f"{path} was trained on other observations. Train it on uno_env:UnoParty-v0.")
    if statistics is not None:
        scaling = _unpickled(check_path(statistics), "statistics", lambda path: pickle.loads(path.read_bytes()))
        if not isinstance(scaling, VecNormalize) or scaling.observation_space != model.observation_space:
            raise InputError(
                f"{statistics} is not this model's statistics. Give the file that VecNormalize.save wrote."
            )
    elif _trained_normalised(model):
        raise InputError(
            f"{path} was trained under VecNormalize, and needs its statistics. Save them with env.save('stats.pkl'), "
            f"and name the agent {path},statistics=stats.pkl, or in Python pass statistics= to load."
        )
    return (StockAgentWithHistory if history else StockAgent)(model, scaling)
