"""Working with action masks: reading one in compiled code, and choosing among the legal actions."""

from typing import Any

import numpy as np

from uno_env._engine.actions import NUM_ACTIONS, Actions
from uno_env._engine.cards import NUM_KINDS
from uno_env._jit.decorators import DoubleRows, Integers, Mask, Masks, jit


@jit
def actions_in(mask: Mask) -> Actions:
    """The legal actions as two sets of bits: the cards, and the others."""
    cards = others = 0
    for action in range(NUM_KINDS):
        cards |= (mask[action] != 0) << action
    for action in range(NUM_ACTIONS - NUM_KINDS):
        others |= (mask[NUM_KINDS + action] != 0) << action
    return cards, others


def masked_softmax(logits: Any, masks: Masks) -> Any:
    """The softmax over each row's legal actions, or zeros if it has none. The illegal logits are overwritten."""
    logits[masks == 0] = -1e30
    weights = np.exp(logits - logits.max(axis=1, keepdims=True)) * (masks != 0)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def likeliest(probabilities: Any, masks: Masks) -> Integers:
    """Each row's most probable legal action."""
    return np.asarray(np.where(masks, probabilities, -1).argmax(axis=1))


def one_hot(actions: Integers) -> DoubleRows:
    return np.eye(NUM_ACTIONS)[actions]


def sample_actions(probabilities: DoubleRows, random: np.random.Generator) -> Integers:
    totals = probabilities.cumsum(axis=1)
    thresholds = random.random((len(totals), 1)) * totals[:, -1:]
    return np.asarray((totals > thresholds).argmax(axis=1))
