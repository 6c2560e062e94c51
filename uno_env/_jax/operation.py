"""The operation behind `JaxEnv`: the kernels of `BatchEnv`, run on memory that XLA owns.

JAX has no 64-bit types by default, so the state is held as bytes, and a step's seats and rewards are narrowed. Under
`vmap`, every buffer has the arrays of several batches one after another.
"""

from typing import Any, NamedTuple

import numpy as np

from uno_env._batch import kernels
from uno_env._encoding.context import write_contexts
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.table import Table
from uno_env._jit.decorators import Bytes

NAME = "uno_env_batch"
_NO_LAST_OBSERVATIONS = np.zeros((0, 0), np.uint8)


class State(NamedTuple):
    """All the games of a `JaxEnv`, as bytes. It is privileged, and only `reset` and `step` may make one."""

    tables: Any
    pending: Any
    potential: Any
    owed: Any
    seed: Any


class Call(NamedTuple):
    """What a call is to do. It is passed as an array of `int32`."""

    is_reset: int
    num_envs: int
    scheme: int
    skip_forced: int


def run(arguments: list[Bytes], results: list[Bytes]) -> None:
    """The arguments are a `State`, the actions and a `Call`. The results are that state, in place, and a step."""
    *_, actions, calls = arguments
    numbers = calls.view(np.int32).reshape(-1, len(Call._fields))
    if len(numbers) == 1:
        _run_one(Call._make(numbers[0].tolist()), actions, *results)
        return
    by_batch = [memory.reshape(len(numbers), -1) for memory in (actions, *results)]
    for call, *memories in zip(numbers.tolist(), *by_batch, strict=True):
        _run_one(Call._make(call), *memories)


def _run_one(call: Call, actions: Bytes, *results: Bytes) -> None:
    size = call.num_envs
    state = State._make(results[: len(State._fields)])
    observations, masks, seats, rewards, terminated, truncated = results[len(State._fields) :]
    tables = state.tables.view(Table.dtype)
    pending = state.pending.view(np.int64).reshape(size, -1)
    potential = state.potential.view(np.float64).reshape(size, -1)
    owed = state.owed.view(np.float64).reshape(size, -1)
    seed = state.seed.view(np.int64).item()
    skip_forced = bool(call.skip_forced)
    observations = observations.reshape(size, -1)
    action_masks = masks.view(np.int8).reshape(size, -1)
    wide_seats = np.empty(size, np.int64)

    if call.is_reset:
        kernels.reset_tables(
            0,
            size,
            tables,
            pending,
            potential,
            call.scheme,
            seed,
            skip_forced,
            owed,
            observations,
            action_masks,
            wide_seats,
        )
        rewards[:] = terminated[:] = truncated[:] = 0
    else:
        # As an unsigned number, any action outside the space becomes the one after the last, which is never legal.
        checked = np.minimum(actions.view(np.uint32), NUM_ACTIONS).astype(np.int64)
        wide_rewards = np.empty(owed.shape)
        unread_answers = np.empty((1, size), np.uint8)
        unread_winners = np.empty(size, np.int64)
        kernels.step_tables(
            0,
            size,
            tables,
            pending,
            potential,
            unread_answers,
            call.scheme,
            checked,
            seed,
            skip_forced,
            owed,
            unread_winners,
            _NO_LAST_OBSERVATIONS,
            observations,
            action_masks,
            wide_seats,
            wide_rewards,
            terminated.view(np.bool_),
            truncated.view(np.bool_),
        )
        rewards.view(np.float32)[:] = wide_rewards.ravel()
    seats.view(np.int32)[:] = wide_seats
    if observations.shape[1] > OBSERVATION_SIZE:
        write_contexts(tables, np.arange(size), None, observations)
