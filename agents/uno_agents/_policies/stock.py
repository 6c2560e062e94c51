"""A MaskablePPO model in Stable-Baselines3's own zip file, as an agent. Such a file is a pickle, and can run code."""

from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO

from uno_agents._policies.inputs import check_inputs
from uno_env import InputError
from uno_env._toolkit import Integers
from uno_env.encoding import observation_space


class StockAgent:
    def __init__(self, path: Path) -> None:
        try:
            self._model = MaskablePPO.load(path, device="cpu")
        except Exception as error:  # A pickle can fail in any way.
            raise InputError(f"Cannot load {path} as a MaskablePPO model: {error}") from None
        if self._model.observation_space != observation_space():
            raise InputError(f"{path} was trained on other observations. Train it on uno_env:UnoParty-v0.")

    def act(self, observations: Any, action_masks: Any) -> Integers:
        rows, masks = check_inputs(observations, action_masks)
        return np.asarray(self._model.predict(rows, action_masks=masks, deterministic=True)[0], np.int64)
