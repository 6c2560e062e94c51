"""Playing the rest of every game in a `GameBatch`."""

from typing import Any

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_env import GameBatch
from uno_env._batch.games import batch_of
from uno_env._batch.kernels import NO_AGENT
from uno_env._checks import check_indices, check_seed
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seeds
from uno_env._jit.decorators import Integers
from uno_env._seats.partners import Partners
from uno_env._seats.policy import Policy

_PLAYOUT_STREAM = -6  # Not a table's number, so that the agent's random numbers are unrelated to a resampling's.


def play_on(games: GameBatch, player: Policy, seed: Any = 0, until: Any = None) -> Integers:
    """As the public `play_out`, with an agent that is loaded."""
    batch, lineups = batch_of(games), np.zeros((len(games), MAX_PLAYERS), np.int64)
    if until is not None:
        lineups[batch.rows, check_indices("until", until, batch.num_players)] = NO_AGENT
    if np.ndim(seed):
        numbers, seed = check_indices("seed", seed, np.full(len(games), 2**63 - 1)), 0
    else:
        numbers, seed = batch.rows, check_seed(seed)
    driver = CompiledDriver(batch, [player], Partners(copies_objects=True, seed=seed))
    driver.new_games(batch.rows, lineups)
    driver.rng[:] = game_seeds(seed, np.full_like(numbers, _PLAYOUT_STREAM), numbers)
    if driver.in_python and len(games):
        player.reseed(int(driver.rng[0]) % 2**63)
    if not driver.in_python:
        batch.tables["deducing"] = False
    driver.run(batch.rows)
    return games.winner
