"""What some games are worth to one seat each, by playouts that a critic cuts short."""

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_agents._policies.masks import likeliest
from uno_agents._search.playouts import driver_for
from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._encoding.rewards import loss_of
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.table import NOBODY
from uno_env._jit.decorators import Doubles, Flags, Integers
from uno_env._seats.policy import Policy

# A playout's length, in choices of each seat that the critic judges. After one or two, the critic's errors are as large
# as the gaps between moves. With more teams the gaps are smaller, and a long playout's luck hides them.
HORIZON_WITH_TWO_TEAMS = 8
HORIZON = 4


def playout_values(batch: TableBatch, seats: Integers, prior: Policy, opponents: Policy, seeds: Integers) -> Doubles:
    """Play on, and return an estimate of each seat's "win" reward in this round.

    The prior plays the seat's team, and the opponents the rest. If the prior has a critic, a playout stops at the
    horizon, and the estimate is the mean of the critic's values on the way. That has a fraction of the noise of a
    playout's result. Otherwise a playout goes on to its result. Games with equal `seeds` have the same luck.
    """
    num_teams = batch.num_teams(batch.rows)
    is_own_team = (np.arange(MAX_PLAYERS) - seats[:, None]) % num_teams[:, None] == 0
    lineups = np.where(is_own_team, 0, 0 if opponents is prior else 1)
    if not prior.has_value:
        driver_for(batch, [prior, opponents], lineups, seeds).run(batch.rows)
        return _results(batch, seats)

    # With two teams, what one gains the other loses. So if the prior plays both, its critic also judges from the other
    # side, where it sees the cards that the world has given that side.
    is_judged = is_own_team | ((num_teams == 2) & (opponents is prior))[:, None]
    is_judged &= np.arange(MAX_PLAYERS) < batch.num_players[:, None]
    driver = driver_for(batch, [prior, opponents], np.where(is_judged, NO_AGENT, lineups), seeds)
    horizons = np.where(num_teams == 2, HORIZON_WITH_TWO_TEAMS, HORIZON) * is_judged.sum(axis=1)
    sums, counts = _judge(driver, prior, is_own_team, horizons)
    return np.asarray((sums + (horizons - counts) * _results(batch, seats)) / horizons)


def _judge(driver: CompiledDriver, prior: Policy, is_own_team: Flags, horizons: Integers) -> tuple[Doubles, Integers]:
    """Play the seats that the driver leaves, up to each horizon. Return the sum of their values, and their number."""
    batch = driver.batch
    inputs = prior.inputs_for(batch.needs_context)
    sums = np.zeros(batch.size)
    counts = np.zeros(batch.size, np.int64)
    rows = batch.rows
    while True:
        driver.run(rows)
        rows = rows[batch.asked[rows] != NOBODY]
        if not len(rows):
            return sums, counts
        seen = inputs.read(batch, rows)
        probabilities, values = prior.assess(seen)
        sums[rows] += np.where(is_own_team[rows, batch.asked[rows]], values, -values)
        counts[rows] += 1
        actions = likeliest(probabilities, seen["action_mask"])
        goes_on = counts[rows] < horizons[rows]
        rows = rows[goes_on]
        batch.play(rows, actions[goes_on], True, driver.rewards)


def _results(batch: TableBatch, seats: Integers) -> Doubles:
    """Return each seat's "win" reward, where a game that has no winner counts as lost, as it does in a lift."""
    return np.where(batch.won(batch.rows, seats), 1, loss_of(batch.num_teams(batch.rows)))
