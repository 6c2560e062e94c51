"""Checking the arrays that a user passes to an agent, before compiled code reads them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from uno_env._checks import InputError, check_device, check_known
from uno_env._encoding.layout import NUM_PLAYERS, OBSERVATION_SIZE
from uno_env._encoding.observation import find_excess
from uno_env._game.bounds import CONTEXT_SECTIONS
from uno_env._jit.devices import CPU, Device, is_on_gpu
from uno_env._seats.inputs import FIELDS, WIDE_OBSERVATION_SIZE, Inputs, Seen

_ARGUMENT_NAMES = {"observation": "observations", "action_mask": "action_masks"}


def device_holding(array: Any) -> Device:
    return check_device("cuda") if is_on_gpu(array) else CPU


def check_seen(given: Mapping[str, Any], inputs: Inputs, device: Device = CPU) -> Seen:
    """Return those of these inputs that were given, as arrays of their own types.

    An observation that has the context appended is taken apart. Of more events than are read, the last are kept.
    """
    check_known("input", given, FIELDS)
    arrays = {name: _as_array(name, given[name], device) for name in inputs.names if given.get(name) is not None}
    for name in ("observation", "action_mask"):
        arrays.setdefault(name, np.asarray(None))
    observations = arrays["observation"]
    if _has_context_appended(observations):
        arrays["observation"] = observations[:, :OBSERVATION_SIZE]
        if "context" in inputs.extras:
            arrays.setdefault("context", observations[:, OBSERVATION_SIZE:])

    seen = {name: _checked(name, array, inputs, device) for name, array in arrays.items()}
    rows = len(observations)
    for name, array in seen.items():
        if len(array) != rows:
            raise InputError(f"There are {rows} observations and {len(array)} rows of {name}. Give one for each.")
    if device.finds(find_excess, rows, seen["observation"]):
        raise InputError("An observation is outside the observation space. Pass the environment's own.")
    return seen


def _has_context_appended(observations: Any) -> bool:
    """Other arrays can have the same width, as a flat one with 16 events does. A context repeats `num_players`."""
    if observations.shape[1:] != (WIDE_OBSERVATION_SIZE,):
        return False
    in_context = OBSERVATION_SIZE + CONTEXT_SECTIONS["num_players"].start
    return bool((observations[:, NUM_PLAYERS] == observations[:, in_context]).all())


def _as_array(name: str, given: Any, device: Device) -> Any:
    if device is CPU and is_on_gpu(given):
        argument = _ARGUMENT_NAMES.get(name, name)
        raise InputError(f"{argument} are on a GPU, where only the scripted players can act. Copy them to the CPU.")
    return device.view(given)


def _checked(name: str, array: Any, inputs: Inputs, device: Device) -> Any:
    field = FIELDS[name]
    if field.has_history and array.ndim == 1 + len(inputs.shape(name)):
        array = array[:, -inputs.history :]
    if array.shape[1:] != inputs.shape(name) or array.dtype.kind not in "biuf":
        raise _wrong_shape(name, array, inputs)
    if array.dtype == field.dtype:
        return device.plain(array, field.dtype)
    with np.errstate(invalid="ignore"):
        converted = device.plain(array, field.dtype)
    if not (converted == device.arrays.asarray(array)).all():
        argument = _ARGUMENT_NAMES.get(name, name)
        raise InputError(f"{argument} must be the environment's own small whole numbers, not scaled or normalised.")
    return converted


def _wrong_shape(name: str, array: Any, inputs: Inputs) -> InputError:
    shape = ", ".join(str(size) for size in inputs.shape(name))
    advice = "For one decision, add an axis with array[None]."
    if name == "observation":
        advice = f"The context may be appended to each row. {advice}"
    if FIELDS[name].has_history:
        advice += f" Give the environment history={inputs.history}."
    return InputError(
        f"{_ARGUMENT_NAMES.get(name, name)} must be numbers of shape (batch, {shape}), not {array.dtype} of shape "
        f"{array.shape}. {advice}"
    )
