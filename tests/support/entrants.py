"""Agents of the kinds that users write, for tests to enter as `support.entrants:Name`."""

import contextlib
import json
import os
import re
import signal
from pathlib import Path
from typing import ClassVar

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


class Partner(Plain):
    def act(self, observations, action_masks, context):
        assert context.shape == (len(observations), encoding.CONTEXT_SIZE)
        assert context[:, encoding.CONTEXT_SECTIONS["teams"]].all()
        return super().act(observations, action_masks)


class Gossip(Plain):
    """All in one process share a memory of the hands that they were dealt. It fails on one that another has had."""

    first_seen_by: ClassVar[dict[bytes, str]] = {}

    def __init__(self, name):
        super().__init__()
        self.name = name

    def act(self, observations, action_masks):
        parts = encoding.split(observations)
        for observation in observations[(parts["hand_size"][:, 0] == 7) & (parts["discard_size"][:, 0] == 0)]:
            assert self.first_seen_by.setdefault(observation.tobytes(), self.name) == self.name
        return super().act(observations, action_masks)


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


class Remembering:
    """Uses all that views offer, and fails if its memory of a slot is not of this seat's own last decision."""

    def __init__(self):
        self.memory, self.calls = {}, 0

    def decide(self, views):
        self.calls += 1
        assert len(set(views.slot.tolist())) == len(views) and (views.action_mask.sum(axis=1) > 1).all()
        moves, latest = [], views.events(3000)
        for row, (slot, first) in enumerate(zip(views.slot.tolist(), views.first, strict=True)):
            seen = latest[row][latest[row][:, 0] > 0].tobytes()
            count, before = (0, b"") if first else self.memory[slot]
            assert seen.startswith(before) or latest[row, 0, 0]
            self.memory[slot] = count + 1, seen
            liked = np.flatnonzero(views.action_mask[row] * _TASTE == (views.action_mask[row] * _TASTE).max())
            moves.append(int(liked[count % len(liked)]))
        return moves


class Solitary:
    """Fails if it is asked for two seats of one team in a game."""

    def __init__(self):
        self.reseed(0)

    def reseed(self, seed):
        self.seats = {}

    def decide(self, views):
        for slot, seat, rules in zip(views.slot.tolist(), views.seat.tolist(), views.rules, strict=True):
            assert self.seats.setdefault((slot - seat, seat % rules.num_teams), seat) == seat, "It played its partner."
        return (views.action_mask * _TASTE).argmax(axis=1)


SOLITARY = Solitary()


class Naming:
    """Answers by name, and goes wrong as asked."""

    def __init__(self, how=None):
        self.how = how

    def decide(self, views):
        moves = [view.legal_moves()[-1 if "uno" in view.legal_moves() else 0] for view in views]
        wrong = {"short": moves[1:], "column": np.zeros((len(views), 1), int), "name": ["red-55"] * len(views)}
        return (wrong | {"none": None, "seat": ["seat:40"] * len(views)}).get(self.how, moves)


class Deciding:
    """A quick one: the card that it likes best, by way of its last event."""

    def decide(self, views):
        return ((_TASTE + np.sin(views.events(1)[:, 0, :1] * np.arange(89.0)) / 2) * views.action_mask).argmax(axis=1)


class Weighted:
    """Its taste comes from a file, which it reads when it is made, or else at each call."""

    def __init__(self, weights="w.json", late=False):
        self.path, self.taste = Path(weights), None if late else json.loads(Path(weights).read_text())

    def act(self, observations, action_masks):
        taste = json.loads(self.path.read_text()) if self.taste is None else self.taste
        return ((_TASTE + np.sin(taste * np.arange(89.0)) / 2) * action_masks).argmax(axis=1)
