"""Checking the arrays that an agent is given, before compiled code reads them."""

from typing import Any

import numpy as np

from uno_env import InputError
from uno_env._toolkit import NUM_ACTIONS, NUM_KINDS, Actions, ByteRows, Mask, Masks, entry, jit
from uno_env._toolkit import layout as at


@entry
def _in_space(observations: ByteRows) -> bool:
    excess = False
    for row in range(len(observations)):
        for column in range(at.OBSERVATION_SIZE):
            excess |= observations[row, column] > at.HIGHEST[column]
    return not excess


def _as_rows(name: str, given: Any, width: int, dtype: type) -> Any:
    array = np.asarray(given)
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be numbers of shape (batch, {width}), not {array.dtype} of shape {array.shape}. "
            "For one decision, add an axis with array[None]."
        )
    if array.dtype == dtype and array.flags.carray:
        return array
    with np.errstate(invalid="ignore"):
        converted: Any = array.astype(dtype, order="C")
    if not np.array_equal(converted, array):
        raise InputError(f"{name} must be the environment's own small whole numbers, not scaled or normalised.")
    return converted


def check_inputs(observations: Any, action_masks: Any) -> tuple[ByteRows, Masks]:
    rows = _as_rows("observations", observations, at.OBSERVATION_SIZE, np.uint8)
    masks = _as_rows("action_masks", action_masks, NUM_ACTIONS, np.int8)
    if len(rows) != len(masks):
        raise InputError(f"There are {len(rows)} observations and {len(masks)} masks. Give one mask for each.")
    if not _in_space(rows):
        raise InputError("An observation is outside the observation space. Pass the environment's own.")
    return rows, masks


@jit
def actions_in(mask: Mask) -> Actions:
    cards = others = 0
    for action in range(NUM_KINDS):
        cards |= (mask[action] != 0) << action
    for action in range(NUM_ACTIONS - NUM_KINDS):
        others |= (mask[NUM_KINDS + action] != 0) << action
    return cards, others
