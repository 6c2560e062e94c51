"""Agents of the kinds that users write, for tests to enter as `support.entrants:Name`."""

import contextlib
import os
import re
import signal
from pathlib import Path

import numpy as np

from uno_env import encoding

TRIGGER = encoding.ACTION_NAMES.index("wild-draw-four")
TRAP = "kill-the-worker"
_TASTE = np.array([9 if index < 64 or name == "uno" else 1 for index, name in enumerate(encoding.ACTION_NAMES)])


class Plain:
    """It has random numbers of its own and no `reseed`, uses NumPy's global ones too, and prints."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        print("loading")

    def act(self, observations, action_masks):
        noise = self.random.random(action_masks.shape) + np.random.random(action_masks.shape)
        return ((1 + noise) * _TASTE * action_masks).argmax(axis=1)


class Trapped(Plain):
    """Once, at the first two-player table, it kills the process that started it, if a test has set the trap."""

    def act(self, observations, action_masks):
        if encoding.split(observations)["num_players"][0] == 2:
            with contextlib.suppress(FileNotFoundError):
                Path(TRAP).unlink()
                os.kill(os.getppid(), signal.SIGKILL)
        return super().act(observations, action_masks)


class Faulty(Plain):
    """Goes wrong when it may play a Wild Draw Four from a hand of three cards."""

    def __init__(self, how):
        super().__init__()
        self.how = how

    def act(self, observations, action_masks):
        actions = super().act(observations, action_masks)
        wrong = (action_masks[:, TRIGGER] == 1) & (encoding.split(observations)["hand_size"][:, 0] == 3)
        if not wrong.any():
            return actions
        if self.how == "raise":
            raise ValueError("<b>boom")
        if self.how == "hang":
            re.fullmatch("(a*)*b", "a" * 100)  # It never lets go of the interpreter.
        if self.how == "crash":
            os._exit(7)
        if self.how == "batch":
            return actions[:1]
        return actions[:, None] if self.how == "shape" else np.where(wrong, action_masks.argmin(axis=1), actions)


def broken():
    raise RuntimeError("no weights")
