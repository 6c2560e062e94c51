"""Making the agents' random numbers repeatable. A user's agent never gets a seed that comes from the deals' own."""

import contextlib
import copy
import random
import sys
from collections.abc import Iterator

import numpy as np

from uno_env._checks import check_seed
from uno_env._engine.rng import game_seed
from uno_env._jit.intrinsics import signed
from uno_env._seats.policy import Policy

# Not a table's number, so that an agent's random numbers are unrelated to a deal with the same seed.
_AGENT_STREAM = -2


def seed_globals(seed: int) -> None:
    """Seed the agents that draw on a library's global random numbers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        torch.manual_seed(seed)
    elif torch is not None:
        torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def globals_seeded(seed: int) -> Iterator[None]:
    """Seed the global random numbers for a block. Afterwards the caller's own random numbers go on where they were."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))
        torch = sys.modules.get("torch")
        if torch is not None:
            gpus = torch.cuda.device_count() if torch.cuda.is_initialized() else 0
            stack.enter_context(torch.random.fork_rng(range(gpus)))
        seed_globals(seed)
        yield


def first_rng(seed: int | None) -> int:
    """The random state that a built-in agent starts from."""
    return first_rng_unchecked(signed(check_seed(seed)))


def first_rng_unchecked(seed: int) -> int:
    """As `first_rng`, for a seed of our own that is under 2**63. An environment calls this at every step."""
    return game_seed(seed, _AGENT_STREAM, 0)


def restarted(policy: Policy, seed: int) -> Policy:
    """The policy, for games that must not depend on which others it has played.

    It is reseeded if it can be. Otherwise it is copied if we loaded it, and left as it is if it is the caller's object.
    """
    if not policy.reseed(seed) and policy.name is not None:
        with contextlib.suppress(Exception):  # Such as an agent that holds a lock or an open file.
            return copy.deepcopy(policy)
    return policy
