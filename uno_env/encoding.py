"""The names and sizes of observations and actions. docs/observations.md has the tables."""

import types
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._encoding import layout as _layout
from uno_env._engine import actions as moves
from uno_env._engine import cards

__all__ = [
    "ACTION_NAMES",
    "CARD_NAMES",
    "ENV_VERSION",
    "NUM_ACTIONS",
    "OBSERVATION_SIZE",
    "PHASE_NAMES",
    "SECTIONS",
    "observation_space",
    "split",
]

ENV_VERSION = 0
"""Moves only when the rules, the actions or the observation do."""

CARD_NAMES = cards.CARD_NAMES
PHASE_NAMES = moves.PHASE_NAMES
NUM_ACTIONS = moves.NUM_ACTIONS
OBSERVATION_SIZE = _layout.OBSERVATION_SIZE
SECTIONS: Mapping[str, slice] = types.MappingProxyType(_layout.SECTIONS)
ACTION_NAMES = (
    *CARD_NAMES,
    *(f"color:{color}" for color in cards.COLOR_NAMES),
    *(f"seat:+{place}" for place in range(moves.MAX_PLAYERS)),
    *moves.WORD_NAMES,
)


def split(observations: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The named sections of one observation or a batch of them, as views."""
    return {name: observations[..., section] for name, section in SECTIONS.items()}


def observation_space() -> "gymnasium.spaces.Space[NDArray[Any]]":
    """The space of the flat observation, which is the same for all rules."""
    return gymnasium.spaces.Box(np.zeros_like(_layout.HIGHEST), _layout.HIGHEST, dtype=np.uint8)
