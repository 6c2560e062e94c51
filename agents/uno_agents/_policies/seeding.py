"""Making the luck of users' agents repeatable. Their seeds never come from the seed that names the deals."""

import contextlib
import copy
import random
import sys
from collections.abc import Iterator

import numpy as np

from uno_env._seats.adapter import Player


def seed_globals(seed: int) -> None:
    """For agents that draw on a library's global random numbers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if (torch := sys.modules.get("torch")) is not None:
        (torch if torch.cuda.is_initialized() else torch.default_generator).manual_seed(seed)


@contextlib.contextmanager
def globals_seeded(seed: int) -> Iterator[None]:
    """Afterwards the caller's own random numbers go on where they were."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))
        if (torch := sys.modules.get("torch")) is not None:
            stack.enter_context(torch.random.fork_rng(range(torch.cuda.is_initialized() and torch.cuda.device_count())))
        seed_globals(seed)
        yield


def afresh(player: Player, seed: int) -> Player:
    """The player, for games that must not depend on which others it has played. The caller's objects are not copied."""
    if not player.reseed(seed) and player.name is not None:
        with contextlib.suppress(Exception):  # Such as an agent that holds a lock or an open file.
            return copy.deepcopy(player)
    return player
