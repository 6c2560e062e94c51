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
    """A value as it appears in a message: short, however large it is."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    short = reprlib.Repr()
    short.maxstring = short.maxother = 60
    return short.repr(value)


def needs_extra(extra: str) -> str:
    return f"needs the {extra} extra. In the clone, run: pip install -c constraints.txt '.[{extra}]'"


def check_device(name: Any) -> Device:
    if isinstance(name, str) and plain_name(name).startswith("cuda:"):
        raise InputError(
            f"The games cannot run on {brief(name)}. Use cuda, and pick the card with CUDA_VISIBLE_DEVICES."
        )
    if check_choice("device", name, ("cpu", "cuda")) == "cpu":
        return CPU
    try:
        from uno_env._jit import cuda
    except ImportError as error:
        raise InputError(f"The device cuda {needs_extra('cuda')} ({str(error).strip().splitlines()[0]})") from None
    if (found := cuda.compute_capability()) is None:
        raise InputError("The device cuda needs an NVIDIA GPU and its driver, and none was found. Use cpu.")
    if found < cuda.OLDEST_CARD:
        needed, own = (".".join(map(str, numbers)) for numbers in (cuda.OLDEST_CARD, found))
        raise InputError(f"The device cuda needs compute capability {needed} or more, and this GPU has {own}. Use cpu.")
    return cuda.GPU


def plain_name(text: str) -> str:
    """A name as it is meant, whatever its letter case, stray spaces and separators."""
    return re.sub(r"[\s_-]+", "-", text.strip().lower())


def unknown(what: str, value: Any, known: Iterable[str]) -> InputError:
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
    """The seed, or a fresh one from the operating system for None."""
    if seed is None:
        return int(np.random.SeedSequence().generate_state(1, np.uint64)[0] >> np.uint64(11))
    return check_integer("seed", seed, 0, MAX_SEED)


@functools.cache
def _memory() -> float:
    """The bytes that this process may use, as far as the system tells."""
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
    """A list of whole numbers, each from 0 up to its limit. With an array of limits, one number stands for all."""
    try:
        array = np.asarray(given)
        array = np.broadcast_to(array, np.shape(limits)) if np.ndim(limits) and not array.ndim else array
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.ndim != 1 or (len(array) and array.dtype.kind not in "iu") or np.shape(limits) not in ((), array.shape):
        size = f"{len(limits)} " if np.ndim(limits) else ""
        raise InputError(f"{name} must be a list of {size}whole numbers, not {brief(given)}.")
    for index in np.flatnonzero((array < 0) | (array >= limits))[:1]:
        check_integer(f"{name}[{index}]", int(array[index]), 0, np.broadcast_to(limits, array.shape)[index] - 1)
    return array.astype(np.int64)


def check_position_in(items: Sized, index: Any) -> int:
    """An index as a list takes it."""
    if not is_integer(index):
        raise InputError(f"An index must be a whole number, not {brief(index)}. To pick several, use take.")
    if not -len(items) <= index < len(items):
        raise IndexError(f"There is no index {index} among {len(items):,}.")
    return int(index) % len(items)
