"""A trained model as a batched agent."""

from typing import Any

import numpy as np

from uno_agents._policies.inputs import actions_in, check_inputs
from uno_agents._policies.network.forward import LOGITS, SCRATCH_SHAPE, network_action, value_of, write_logits
from uno_agents._policies.network.memory import REMEMBERING_SIZE, write_memory
from uno_agents._policies.network.model import Model
from uno_env._toolkit import (
    NUM_ACTIONS,
    PASS,
    ByteRows,
    DoubleRows,
    FloatRows,
    Floats,
    IntegerRows,
    Integers,
    Masks,
    Views,
    entry,
)


@entry
def _act(weights: Floats, observations: ByteRows, masks: Masks, scratch: FloatRows, actions: Integers) -> None:
    for row in range(len(actions)):
        cards, others = actions_in(masks[row])
        actions[row] = network_action(weights, 0, observations[row], cards, others, scratch) if cards | others else PASS


@entry
def _assess(
    weights: Floats, observations: ByteRows, masks: Masks, scratch: FloatRows, logits: FloatRows, values: Floats
) -> None:
    for row in range(len(values)):
        cards, others = actions_in(masks[row])
        write_logits(weights, observations[row], cards, others, scratch)
        for action in range(NUM_ACTIONS):
            logits[row, action] = scratch[LOGITS, action]
        values[row] = value_of(weights, observations[row], scratch)


@entry
def _write_memories(histories: IntegerRows, rows: ByteRows) -> None:
    for row in range(len(rows)):
        write_memory(histories[row], rows[row])


def _best_actions(weights: Floats, rows: ByteRows, masks: Masks) -> Integers:
    actions = np.empty(len(rows), np.int64)
    _act(weights, rows, masks, new_scratch(), actions)
    return actions


def new_scratch() -> FloatRows:
    return np.zeros(SCRATCH_SHAPE, np.float32)


class NetworkAgent:
    """What `load` returns for a model. It plays the most likely action.

    Args:
        model: The weights.
        temperature: Above 0, it samples instead, in training games.
    """

    def __init__(self, model: Model, temperature: float = 0.0) -> None:
        self._weights = model.flat(temperature)

    def act(self, observations: Any, action_masks: Any) -> Integers:
        """Choose an action for each row.

        Args:
            observations: Whole numbers of shape `(batch, 500)`, as an environment gives them.
            action_masks: Of shape `(batch, 89)`, not 0 for each legal action.

        Returns:
            `int64` of shape `(batch,)`. A row whose mask is empty gets `pass`.

        Raises:
            InputError: If an array has another shape, or values outside the observation space.
        """
        return _best_actions(self._weights, *check_inputs(observations, action_masks))

    def assess(self, observations: Any, action_masks: Any) -> tuple[FloatRows, Floats]:
        """What the model makes of each row.

        Args:
            observations: Whole numbers of shape `(batch, 500)`, as an environment gives them.
            action_masks: Of shape `(batch, 89)`, not 0 for each legal action.

        Returns:
            Each action's probability, `float32` of shape `(batch, 89)`, and the reward that the critic expects, of
            shape `(batch,)`.

        Raises:
            InputError: If an array has another shape, or values outside the observation space.
        """
        rows, masks = check_inputs(observations, action_masks)
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(rows), np.float32)
        _assess(self._weights, rows, masks, new_scratch(), logits, values)
        logits[masks == 0] = -1e30
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)) * (masks != 0)
        return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1), values

    def probabilities(self, views: Views) -> DoubleRows:
        """The probability that it plays each action, as `float64` of shape `(views, 89)`: 1 for its most likely one.

        Args:
            views: The decisions, or anything else with `observation` and `action_mask`.
        """
        return np.eye(NUM_ACTIONS)[self.act(views.observation, views.action_mask)]

    def __repr__(self) -> str:
        return "<trained agent>"


class RememberingAgent:
    """What `load` returns for a model that was trained with a `history`. It plays the most likely action.

    Args:
        model: The weights.
    """

    def __init__(self, model: Model) -> None:
        self._weights, self._history = model.flat(), model.history

    def decide(self, views: Views) -> Integers:
        """Choose an action for each view, as `int64` of shape `(views,)`.

        Args:
            views: The decisions.
        """
        rows = np.pad(views.observation, ((0, 0), (0, REMEMBERING_SIZE - views.observation.shape[1])))
        _write_memories(views.events(self._history).view(np.int64).reshape(len(rows), -1), rows)
        return _best_actions(self._weights, rows, views.action_mask)

    def probabilities(self, views: Views) -> DoubleRows:
        """The probability that it plays each action, as `float64` of shape `(views, 89)`: 1 for its most likely one.

        Args:
            views: The decisions.
        """
        return np.eye(NUM_ACTIONS)[self.decide(views)]

    def __repr__(self) -> str:
        return "<trained agent with a memory>"


def agent_of(model: Model) -> NetworkAgent | RememberingAgent:
    return RememberingAgent(model) if model.history else NetworkAgent(model)
