"""Playing given deals with given agents in given seats. `evaluate` and `tournament` both play here."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_agents._roster import OUTSIDER, STYLE, Roster
from uno_env._checks import InputError, brief
from uno_env._engine.chance import game_seed
from uno_env._engine.compiler import IntegerRows, Integers, entry
from uno_env._engine.machine import signed
from uno_env._engine.moves import MAX_PLAYERS
from uno_env._engine.table import NOBODY
from uno_env._opponents import empty_lineups
from uno_env._rules import Rules
from uno_env._tables import TableBatch

# Numbers that no table has, so that these streams of seeds are apart from those of any environment or training.
_DEAL_STREAM, _LUCK_STREAM = -3, -4


@entry
def _write_seeds(seed: int, stream: int, numbers: Integers, seeds: Integers) -> None:
    for index in range(len(numbers)):
        seeds[index] = game_seed(seed, stream, numbers[index])


def _seeds(seed: int, stream: int, numbers: Any) -> Integers:
    seeds = np.empty(len(numbers), np.int64)
    _write_seeds(signed(seed), stream, np.array(numbers, np.int64), seeds)
    return seeds


class Games(NamedTuple):
    """Games to play, one row a game."""

    seeds: Integers
    luck: Integers
    """The random state of the built-in agents."""
    lineups: IntegerRows
    """The number of the agent in each seat."""


def rotations(seed: int, deals: range, lineup: Sequence[int]) -> Games:
    """Each of a seed's deals once from every seat: its n-th game has `lineup[0]` in seat n."""
    players = len(lineup)
    turned = np.array([np.roll(lineup, seat) for seat in range(players)], np.int64)
    numbers = np.repeat(np.asarray(deals), players)
    luck = _seeds(seed, _LUCK_STREAM, numbers * MAX_PLAYERS + np.tile(np.arange(players), len(deals)))
    return Games(_seeds(seed, _DEAL_STREAM, numbers), luck, np.tile(turned, (len(deals), 1)))


def _decide(agent: Any, batch: TableBatch, rows: Integers, luck: Integers) -> Any:
    if hasattr(agent, "_search_tables"):
        return agent._search_tables(batch, rows, luck)
    return agent.act(*batch.observe(rows))


def play_games(rules: Rules, agents: Sequence[Any], games: Games) -> Integers:
    """The winning seat of each game, or NOBODY if it was cut off. Questions with one answer are not asked."""
    batch, roster = TableBatch([rules], len(games.seeds), 0), Roster(agents)
    lineups, luck, rewards, rows = empty_lineups(batch.size), games.luck.copy(), batch.no_rewards(), batch.rows
    lineups[:, : rules.num_players] = games.lineups
    outsiders = np.flatnonzero(roster.members[:, STYLE] == OUTSIDER)
    for number in outsiders:
        if hasattr(agents[number], "reseed"):
            agents[number].reseed(int(luck[0] + number) % 2**63)
    batch.deal(rows, games.seeds)
    while len(rows):
        roster.play(batch, rows, lineups, luck, rewards)
        rows = rows[batch.asked[rows] != NOBODY]
        movers = lineups[rows, batch.asked[rows]]
        for number in outsiders:
            own = rows[movers == number]
            if len(own):
                actions = _decide(agents[number], batch, own, luck)
                try:
                    batch.play(own, batch.check(own, actions), False, rewards)
                except InputError as error:
                    raise InputError(f"The agent {brief(agents[number])} gave a bad action. {error}") from None
    return batch.tables["winner"].astype(np.int64)
