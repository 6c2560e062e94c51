"""Turning Gymnasium's seeds, which have up to 128 bits, into the 64-bit seeds of games."""

from typing import Any

import numpy as np

from uno_env._checks import MAX_SEED, InputError, check_integer

_MAX_GYMNASIUM_SEED = 2**128 - 1


def seeds_for_reset(env: Any, seed: Any, is_first: bool) -> tuple[int | None, int | None]:
    """Return the seed for Gymnasium's generator, and the one for the games. None goes on as before.

    With no seed, the first reset takes `np_random_seed`, so that a reset with that repeats the episode.
    """
    if seed is None and not is_first:
        return None, None
    if seed is None and env.np_random_seed == -1:  # The user has put in a generator of their own.
        return None, int(env.np_random.integers(MAX_SEED, dtype=np.uint64))
    if seed is None:
        seed = env.np_random_seed
    gymnasium_seed = check_integer("seed", seed, 0, _MAX_GYMNASIUM_SEED)
    return gymnasium_seed, gymnasium_seed & MAX_SEED


def seeds_by_table(seeds: Any, tables: int) -> tuple[int | None, list[int | None]]:
    """Return a seed for all that the tables share, and each table's seed.

    A table with None goes on as before. If any has None, so does what they share.
    """
    if len(seeds) != tables:
        raise InputError(f"There are {len(seeds):,} seeds for {tables:,} tables. Give one for each, or a single one.")
    table_seeds = [None if seed is None else check_integer("Each seed", seed, 0, _MAX_GYMNASIUM_SEED) for seed in seeds]
    given = [seed for seed in table_seeds if seed is not None]
    if len(given) < tables:
        return None, table_seeds
    shared_seed = np.random.SeedSequence(given).generate_state(1, np.uint64)[0]
    return int(shared_seed), table_seeds
