"""Playing given deals with given agents in given seats. `evaluate` and `tournament` both play here."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from uno_agents._arena.scoring import score_of
from uno_agents._policies.compiled import CompiledDriver
from uno_agents._policies.text import TextAgent
from uno_env import Rules
from uno_env._toolkit import MAX_PLAYERS, NOBODY, Doubles, IntegerRows, Integers, TableBatch, game_seeds

# Numbers that no table has, so that these streams of seeds are apart from those of any environment or training.
_DEAL_STREAM, _AGENT_STREAM = -3, -4


class Outcomes(NamedTuple):
    """Plain data: each game's winner and the first agent's score in it, and what each text agent's calls came to."""

    winners: list[int]
    scores: list[float]
    usage: list[dict[str, int]]


class Games(NamedTuple):
    """Games to play, one row per game."""

    seeds: Integers
    rng: Integers
    """The random state of the built-in agents."""
    lineups: IntegerRows
    """The number of the agent in each seat."""
    deals: Integers
    """The number of each game's deal, in rising order."""


def rotations(seed: int, deals: range, lineup: Sequence[int]) -> Games:
    """Each of a seed's deals once from every seat: its n-th game has `lineup[0]` in seat n."""
    players = len(lineup)
    turned = np.array([np.roll(lineup, seat) for seat in range(players)], np.int64)
    numbers = np.repeat(np.asarray(deals, np.int64), players)
    rng = game_seeds(
        seed, np.full_like(numbers, _AGENT_STREAM), numbers * MAX_PLAYERS + np.tile(range(players), len(deals))
    )
    return Games(
        game_seeds(seed, np.full_like(numbers, _DEAL_STREAM), numbers), rng, np.tile(turned, (len(deals), 1)), numbers
    )


def one_each(seed: int, deals: range, lineup: Sequence[int]) -> Games:
    """Each of a seed's deals once, with the lineup one seat further on in each."""
    numbers = np.asarray(deals)
    rows = np.arange(len(deals)) * len(lineup) + numbers % len(lineup)
    return Games(*(column[rows] for column in rotations(seed, deals, lineup)))


def play_games(rules: Rules, agents: Sequence[Any], games: Games) -> TableBatch:
    """The tables after their games. Questions with one answer are not asked."""
    batch = TableBatch.undealt([rules], len(games.seeds))
    driver = CompiledDriver(batch, agents)
    driver.new_games(batch.rows, games.lineups)
    driver.rng[:], driver.deals = games.rng, games.deals
    for number, agent in driver.python_agents.items():
        if hasattr(agent, "reseed"):
            agent.reseed(int(games.deals[0]) * MAX_PLAYERS + number)  # Not from the seed, which names the deals.
    batch.deal(batch.rows, games.seeds)
    driver.run(batch.rows)
    return batch


def scores_of(played: TableBatch, agents: Sequence[Any], games: Games, playouts: int = 0, threads: int = 1) -> Doubles:
    """Whether the first agent won, or with `playouts` its playout score among copies of the second."""
    if not playouts:
        return np.asarray((played.winners != NOBODY) & (games.lineups[played.rows, played.winners] == 0), np.float64)

    def score(row: int) -> float:
        return score_of(played.game(row), games.lineups[row].argmin(), agents[0], agents[1], playouts)

    with ThreadPoolExecutor(threads) as pool:
        return np.array(list(pool.map(score, range(played.size))))


def play_and_score(rules: Rules, agents: Sequence[Any], games: Games, playouts: int) -> Outcomes:
    before = [usage_of(agent) for agent in agents]
    played = play_games(rules, agents, games)
    usage = [
        {name: now - old[name] for name, now in usage_of(agent).items()}
        for agent, old in zip(agents, before, strict=True)
    ]
    return Outcomes(played.winners.tolist(), scores_of(played, agents, games, playouts).tolist(), usage)


def usage_of(agent: Any) -> dict[str, int]:
    """A text agent's counts, also through a wrapper that has it as `wrapped`."""
    agent = getattr(agent, "wrapped", agent)
    return dict(agent.usage) if isinstance(agent, TextAgent) else {}


def games_for(seed: int, deals: range, lineup: Sequence[int], playouts: int) -> Games:
    """A game from every seat for each of `deals`. For playout scoring, each game is dealt anew."""
    players = len(lineup)
    return (
        one_each(seed, range(deals.start * players, deals.stop * players), lineup)
        if playouts
        else rotations(seed, deals, lineup)
    )
