"""Checks on what users pass in. Each names the cause and the fix."""

import contextlib
import difflib
import functools
import numbers
import os
import re
import reprlib
from collections.abc import Collection, Iterable, Sequence, Sized
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from uno_env._jit.devices import CPU, Device

MAX_SEED = 2**64 - 1
NOT_RESET = "The environment has no game yet. Call reset() first."
Choice = TypeVar("Choice", bound=str | None)


class InputError(ValueError, TypeError):
    """A bad argument, option or file. Nothing has changed."""


class IllegalMoveError(InputError):
    """A move or action that is not legal now. Nothing has changed."""


def brief(value: Any) -> str:
    """Return a value as it appears in a message: short, however large it is."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    short = reprlib.Repr()
    short.maxstring = short.maxother = 60
    return short.repr(value)


def needs_extra(extra: str) -> str:
    """Return the end of a message that says how to install an extra."""
    return f"needs the {extra} extra. In the clone, run: pip install -c constraints.txt '.[{extra}]'"


def check_device(name: Any) -> Device:
    """Return the device with this name, if it can be used here."""
    if isinstance(name, str) and plain_name(name).startswith("cuda:"):
        raise InputError(
            f"The games cannot run on {brief(name)}. Use cuda, and pick the card with CUDA_VISIBLE_DEVICES."
        )
    if check_choice("device", name, ("cpu", "cuda")) == "cpu":
        return CPU
    try:
        from uno_env._jit import cuda
    except ImportError as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"The device cuda {needs_extra('cuda')} ({reason})") from None
    found = cuda.compute_capability()
    if found is None:
        raise InputError("The device cuda needs an NVIDIA GPU and its driver, and none was found. Use cpu.")
    if found < cuda.OLDEST_CARD:
        raise InputError(
            f"The device cuda needs compute capability {_dotted(cuda.OLDEST_CARD)} or more, "
            f"and this GPU has {_dotted(found)}. Use cpu."
        )
    return cuda.GPU


def _dotted(version: Iterable[int]) -> str:
    return ".".join(str(number) for number in version)


def plain_name(text: str) -> str:
    """Return a name in lower case, with no stray spaces and a hyphen for each separator."""
    return re.sub(r"[\s_-]+", "-", text.strip().lower())


def unknown(what: str, value: Any, known: Iterable[str]) -> InputError:
    """Return the error for an unknown name, which suggests the nearest known one."""
    names = list(known)
    nearest = difflib.get_close_matches(str(value)[:60].lower(), names, n=1, cutoff=0.5)
    advice = f" Did you mean {nearest[0]!r}?" if nearest else ""
    if len(names) <= 20:
        advice += f" Choose from: {', '.join(names)}."
    elif not nearest:
        advice = f" Names look like {names[1]!r} or {names[-7]!r}."
    return InputError(f"Unknown {what} {brief(value)}.{advice}")


def check_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first of these names that is not a known one."""
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


def check_choice(name: str, value: Any, choices: Sequence[Choice]) -> Choice:
    """Return the choice that `value` names, whatever its letter case and separators."""
    if not isinstance(value, str) and not (value is None and None in choices):
        raise InputError(f"{name} must be a string such as {choices[-1]!r}, not {brief(value)}.")
    by_name = {plain_name(str(choice)): choice for choice in choices}
    if plain_name(str(value)) not in by_name:
        raise unknown(name, value, (str(choice).lower() for choice in choices))
    return by_name[plain_name(str(value))]


def is_integer(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def check_integer(name: str, value: Any, least: int, most: int) -> int:
    if not is_integer(value) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {brief(value)}.")
    return int(value)


def check_number(name: str, value: Any, least: float, most: float) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or not least <= value <= most:  # type: ignore[operator]
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {brief(value)}.")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {brief(value)}.")
    return bool(value)


def check_list(name: str, value: Any, most: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{name} must be a list, not {brief(value)}.")
    if len(value) > most:
        raise InputError(f"{name} has {len(value):,} entries, and the limit is {most:,}.")
    return list(value)


def check_seed(seed: Any) -> int:
    """Return the seed, or for None a new one from the operating system."""
    if seed is None:
        bits = np.random.SeedSequence().generate_state(1, np.uint64)[0]
        return int(bits >> np.uint64(11))  # 53 bits, which any reader of JSON keeps exactly.
    return check_integer("seed", seed, 0, MAX_SEED)


@functools.cache
def _memory() -> float:
    """Return the bytes that this process may use, as far as the system tells."""
    limits = [float("inf")]
    with contextlib.suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


def check_memory(needed: int, what: str, fix: str) -> None:
    if needed > _memory():
        raise InputError(
            f"{what} need {needed / 1e9:,.1f} GB, and there are {_memory() / 1e9:.1f} GB of memory. {fix}."
        )


def check_indices(name: str, given: Any, limits: Any) -> NDArray[np.int64]:
    """Return a list of whole numbers as an array, if each is at least 0 and below its limit.

    `limits` is one limit for all, or an array with one for each. With an array, `given` may be one number for all.
    """
    has_limit_each = np.ndim(limits) > 0
    try:
        array = np.asarray(given)
        if has_limit_each and array.ndim == 0:
            array = np.broadcast_to(array, np.shape(limits))
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)  # Refused below.
    is_list_of_integers = array.ndim == 1 and (len(array) == 0 or array.dtype.kind in "iu")
    if not is_list_of_integers or (has_limit_each and array.shape != np.shape(limits)):
        size = f"{len(limits)} " if has_limit_each else ""
        raise InputError(f"{name} must be a list of {size}whole numbers, not {brief(given)}.")
    outside = np.flatnonzero((array < 0) | (array >= limits))
    if len(outside):
        index = outside[0]
        limit = limits[index] if has_limit_each else limits
        check_integer(f"{name}[{index}]", int(array[index]), 0, limit - 1)  # This raises.
    return array.astype(np.int64)


def check_position_in(items: Sized, index: Any) -> int:
    """Return the position that an index names. As in a list, a negative one counts from the end."""
    if not is_integer(index):
        raise InputError(f"An index must be a whole number, not {brief(index)}. To pick several, use take.")
    if not -len(items) <= index < len(items):
        raise IndexError(f"There is no index {index} among {len(items):,}.")
    return int(index) % len(items)
