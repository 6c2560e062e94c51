"""The belief's network and its file. One forward pass serves for NumPy's arrays and for torch's tensors.

Each move casts *votes*: for its own colour and face, for those that were in force before it, and for the hand as a
whole. A card's log odds come from the votes for its colour, its face and its hand.
"""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.archives import read_arrays, write_arrays
from uno_agents._policies.belief.inputs import (
    COLOR_INPUTS,
    FACE_TYPES,
    FACES,
    HAND_INPUTS,
    MOVE_INPUTS,
    TYPE_OF_FACE,
    BeliefInputs,
    inputs_of,
    other_hands,
)
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_COLORS, NUM_FACES, NUM_KINDS, WILD
from uno_env._files import PathLike
from uno_env._seats.views import Views

FORMAT = "uno-env-belief"
VERSION = 1
MAX_BYTES = 10_000_000
_WIDTH = 64
_VOTES = 12
_CARD_WIDTH = 24
LAYERS = {
    "move_1": (MOVE_INPUTS, _WIDTH),
    "move_hand": (HAND_INPUTS, _WIDTH),
    "move_2": (_WIDTH, _WIDTH),
    "votes": (_WIDTH, 5 * _VOTES),
    "hand_votes": (_VOTES, _WIDTH),
    "hand_facts": (HAND_INPUTS, _WIDTH),
    "color_hand": (_WIDTH, _WIDTH),
    "color_votes": (_VOTES, _WIDTH),
    "color_facts": (COLOR_INPUTS, _WIDTH),
    "color_2": (_WIDTH, _WIDTH),
    "color_rivals": (_WIDTH, _WIDTH),
    "card_color": (_WIDTH, _CARD_WIDTH),
    "card_face": (_VOTES, _CARD_WIDTH),
    "card_type": (_WIDTH, FACE_TYPES * _CARD_WIDTH),
    "log_odds": (_CARD_WIDTH, 1),
}
"""The numbers of inputs and outputs of each layer. It has a `weight` of that shape, and a `bias`."""


def log_odds_of(weights: Mapping[str, Any], inputs: BeliefInputs, xp: Any) -> Any:
    """Return the log odds by hand and card. `xp` is numpy or torch."""

    def layer(name: str, values: Any) -> Any:
        return values @ weights[f"{name}_weight"] + weights[f"{name}_bias"]

    def relu(values: Any) -> Any:
        return values.clip(min=0) if xp is np else values.relu()

    # By hand and move.
    moves = relu(layer("move_1", inputs.moves) + layer("move_hand", inputs.hands)[:, None])
    moves = relu(layer("move_2", moves))
    votes = layer("votes", moves) / 4
    for_color, for_color_before, for_face, for_face_before, for_hand = (
        votes[:, :, start : start + _VOTES] for start in range(0, 5 * _VOTES, _VOTES)
    )
    color_votes = inputs.move_colors @ xp.concatenate([for_color, for_color_before], axis=1)
    face_votes = inputs.move_faces @ xp.concatenate([for_face, for_face_before], axis=1)
    hand = relu(layer("hand_votes", inputs.is_move @ for_hand / 2) + layer("hand_facts", inputs.hands)[:, None])

    # By hand and colour. Each colour also sees the mean of the four.
    colors = relu(layer("color_hand", hand) + layer("color_votes", color_votes) + layer("color_facts", inputs.colors))
    colors = relu(layer("color_2", colors) + layer("color_rivals", colors[:, :NUM_COLORS].mean(1)[:, None]))
    colors = layer("card_color", colors)

    # By hand and face, and then by hand and card.
    types = layer("card_type", hand).reshape(-1, FACE_TYPES, _CARD_WIDTH)
    faces = layer("card_face", face_votes) + types[:, TYPE_OF_FACE]
    colored = (colors[:, :NUM_COLORS, None] + faces[:, None, :NUM_FACES]).reshape(-1, WILD, _CARD_WIDTH)
    wilds = colors[:, NUM_COLORS:] + faces[:, NUM_FACES:FACES]
    log_odds = layer("log_odds", relu(xp.concatenate([colored, wilds], axis=1)))[:, :, 0]
    return log_odds - log_odds.mean(1)[:, None]  # A hand's size is known, so only the differences matter.


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class BeliefModel:
    """A trained belief."""

    weights: dict[str, NDArray[np.float32]]

    def belief(self, views: Views) -> NDArray[np.float32]:
        """Return the log odds by view, place and card."""
        log_odds = np.zeros((len(views), MAX_PLAYERS, NUM_KINDS), np.float32)
        if len(views):
            log_odds[other_hands(views)] = log_odds_of(self.weights, inputs_of(views), np)
        return log_odds

    def save(self, path: PathLike) -> None:
        write_arrays(path, FORMAT, VERSION, {}, self.weights)

    @classmethod
    def load(cls, path: PathLike) -> "BeliefModel":
        return read_arrays(path, "belief", FORMAT, VERSION, MAX_BYTES, cls._checked)

    @classmethod
    def _checked(cls, about: dict[str, Any], stored: dict[str, Any]) -> "BeliefModel":
        weights = {}
        for layer, (inputs, outputs) in LAYERS.items():
            for name, shape in ((f"{layer}_weight", (inputs, outputs)), (f"{layer}_bias", (outputs,))):
                weights[name] = stored[name].astype(np.float32)
                if weights[name].shape != shape or not np.isfinite(weights[name]).all():
                    raise ValueError(f"{name} is not {shape} finite numbers")
        return cls(weights)


@functools.cache
def shipped_belief() -> BeliefModel:
    return BeliefModel.load(Path(__file__).parents[2] / "belief.npz")
