"""Playing the rest of every game in a `GameBatch`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_env import GameBatch
from uno_env._batch.games import batch_of
from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._checks import check_indices, check_seed
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seeds
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.partners import Partners
from uno_env._seats.policy import Policy

_PLAYOUT_STREAM = -6  # Not a table's number, so that the agent's random numbers are unrelated to a resampling's.


def play_on(games: GameBatch, policy: Policy, seed: Any = 0, until: Any = None) -> Integers:
    """Play every game on with one policy in all seats, and return the winners. See the public `play_out`.

    `seed` is one for all games or one for each. `until` has a seat for each game, which stops when that seat is asked.
    """
    batch = batch_of(games)
    lineups = np.zeros((len(games), MAX_PLAYERS), np.int64)
    if until is not None:
        stopping_seats = check_indices("until", until, batch.num_players)
        lineups[batch.rows, stopping_seats] = NO_AGENT

    driver_for(batch, [policy], lineups, seed).run(batch.rows)
    return games.winner


def driver_for(batch: TableBatch, policies: Sequence[Policy], lineups: IntegerRows, seed: Any) -> CompiledDriver:
    """Return a driver that goes on with these games. `seed` is one for all games or one for each."""
    # A game's random numbers come from a base seed and its number. Games that are given equal seeds share them.
    if np.ndim(seed):
        base_seed = 0
        game_numbers = check_indices("seed", seed, np.full(batch.size, 2**63 - 1))
    else:
        base_seed = check_seed(seed)
        game_numbers = batch.rows

    driver = CompiledDriver(batch, policies, Partners(copies_objects=True, seed=base_seed))
    driver.new_games(batch.rows, lineups)
    driver.rng[:] = game_seeds(base_seed, np.full_like(game_numbers, _PLAYOUT_STREAM), game_numbers)
    if not driver.in_python:
        batch.tables["deducing"] = False
    elif batch.size:
        for policy in driver.in_python.values():
            policy.reseed(int(driver.rng[0]) % 2**63)
    return driver
