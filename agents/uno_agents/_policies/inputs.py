"""Checking the arrays that an agent is given, before compiled code reads them."""

from typing import Any

import numpy as np

from uno_env import InputError
from uno_env._checks import check_device
from uno_env._jit.devices import CPU
from uno_env._jit.decorators import ByteRows
from uno_env._jit.devices import Device
from uno_env._jit.decorators import DoubleRows
from uno_env._jit.decorators import Flags
from uno_env._jit.decorators import Integers
from uno_env._jit.decorators import Mask
from uno_env._jit.decorators import Masks
from uno_env._jit.decorators import entry
from uno_env._jit.devices import is_on_gpu
from uno_env._jit.decorators import jit
from uno_env._engine.cards import NUM_KINDS
from uno_env._engine.actions import Actions
from uno_env._encoding import layout as at
from uno_env.encoding import CONTEXT_SIZE, EVENT_SIZE, NUM_ACTIONS

_NO_CONTEXT = np.zeros((1, CONTEXT_SIZE), np.uint8)


@entry
def _find_excess(start: int, stop: int, observations: ByteRows, found: Flags) -> None:
    excess = False
    for row in range(start, stop):
        for column in range(at.OBSERVATION_SIZE):
            excess |= observations[row, column] > at.HIGHEST[column]
    if excess:
        found[0] = True


def device_of(observations: Any) -> Device:
    return check_device("cuda") if is_on_gpu(observations) else CPU


def _as_rows(name: str, given: Any, width: int, dtype: type, device: Device) -> Any:
    if device is CPU and is_on_gpu(given):
        raise InputError(f"{name} are on a GPU, where only the scripted players can act. Copy them to the CPU.")
    array = device.view(given)
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be numbers of shape (batch, {width}), not {array.dtype} of shape {array.shape}. "
            "For one decision, add an axis with array[None]."
        )
    if array.dtype == dtype:
        return device.plain(array, dtype)
    with np.errstate(invalid="ignore"):
        converted = device.plain(array, dtype)
    if not (converted == device.arrays.asarray(array)).all():
        raise InputError(f"{name} must be the environment's own small whole numbers, not scaled or normalised.")
    return converted


def check_inputs(observations: Any, action_masks: Any, device: Device = CPU) -> tuple[ByteRows, Masks]:
    rows = _as_rows("observations", observations, at.OBSERVATION_SIZE, np.uint8, device)
    masks = _as_rows("action_masks", action_masks, NUM_ACTIONS, np.int8, device)
    if len(rows) != len(masks):
        raise InputError(f"There are {len(rows)} observations and {len(masks)} masks. Give one mask for each.")
    if device.finds(_find_excess, len(rows), rows):
        raise InputError("An observation is outside the observation space. Pass the environment's own.")
    return rows, masks


def check_context(context: Any, size: int, device: Device = CPU) -> ByteRows:
    """None gives one row of zeros, which stands for all."""
    if context is None:
        return _NO_CONTEXT if device is CPU else device.arrays.zeros(_NO_CONTEXT.shape, np.uint8)
    rows: ByteRows = _as_rows("context", context, CONTEXT_SIZE, np.uint8, device)
    if len(rows) != size:
        raise InputError(f"There are {size} observations and {len(rows)} contexts. Give one context for each.")
    return rows


def check_events(events: Any, size: int, history: int) -> ByteRows:
    shape = size, history, EVENT_SIZE
    if events is None or (array := CPU.view(events)).shape != shape:
        raise InputError(
            f"This agent needs events of shape {shape}. Give the environment history={history}, and pass them to act "
            "as events=, or call decide(views)."
        )
    rows: ByteRows = _as_rows("events", array.reshape(-1, EVENT_SIZE), EVENT_SIZE, np.uint8, CPU)
    return rows.reshape(shape)


@jit
def actions_in(mask: Mask) -> Actions:
    cards = others = 0
    for action in range(NUM_KINDS):
        cards |= (mask[action] != 0) << action
    for action in range(NUM_ACTIONS - NUM_KINDS):
        others |= (mask[NUM_KINDS + action] != 0) << action
    return cards, others


def softmax(logits: Any, masks: Masks) -> Any:
    """Over the legal actions. A row that has none is all zero."""
    logits[masks == 0] = -1e30
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)) * (masks != 0)
    return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1)


def sampled(probabilities: DoubleRows, random: np.random.Generator) -> Integers:
    totals = probabilities.cumsum(axis=1)
    return np.asarray((totals > random.random((len(totals), 1)) * totals[:, -1:]).argmax(axis=1))
