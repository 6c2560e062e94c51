"""Playing given deals with given agents in given seats. `evaluate` and `tournament` both play here."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_agents._arena.compiled import CompiledDriver
from uno_agents._policies.loading import check_agent
from uno_env import Game, InputError, Rules
from uno_env._toolkit import MAX_PLAYERS, IntegerRows, Integers, TableBatch, as_actions, brief, game_seeds

# Numbers that no table has, so that these streams of seeds are apart from those of any environment or training.
_DEAL_STREAM, _AGENT_STREAM = -3, -4


class Games(NamedTuple):
    """Games to play, one row per game."""

    seeds: Integers
    rng: Integers
    """The random state of the built-in agents."""
    lineups: IntegerRows
    """The number of the agent in each seat."""


def rotations(seed: int, deals: range, lineup: Sequence[int]) -> Games:
    """Each of a seed's deals once from every seat: its n-th game has `lineup[0]` in seat n."""
    players = len(lineup)
    turned = np.array([np.roll(lineup, seat) for seat in range(players)], np.int64)
    numbers = np.repeat(np.asarray(deals, np.int64), players)
    rng = game_seeds(
        seed, np.full_like(numbers, _AGENT_STREAM), numbers * MAX_PLAYERS + np.tile(range(players), len(deals))
    )
    return Games(game_seeds(seed, np.full_like(numbers, _DEAL_STREAM), numbers), rng, np.tile(turned, (len(deals), 1)))


def play_games(rules: Rules, agents: Sequence[Any], games: Games) -> TableBatch:
    """The tables after their games. Questions with one answer are not asked."""
    batch = TableBatch([rules], len(games.seeds), 0)
    driver = CompiledDriver(batch, agents)
    driver.lineups[:, : rules.num_players], driver.rng[:] = games.lineups, games.rng
    for number, agent in driver.python_agents.items():
        if hasattr(agent, "reseed"):
            agent.reseed((int(games.rng[0]) + number) % 2**63)
    batch.deal(batch.rows, games.seeds)
    driver.run(batch.rows)
    return batch


def winners_of(rules: Rules, agents: Sequence[Any], games: Games) -> Integers:
    return play_games(rules, agents, games).winners


def choose(agent: Any, game: Game) -> str:
    """Ask an agent for one move, giving it what the seat asked knows and no more.

    Args:
        agent: An agent, such as `load` returns.
        game: A game that is not over. It is not changed.

    Returns:
        The name of a move, for `game.play`.

    Raises:
        InputError: If the game is over, or the agent is not one.
    """
    if not isinstance(game, Game) or game.seat is None:
        raise InputError(f"choose needs a Game that is not over, not {brief(game)}.")
    if hasattr(check_agent(agent), "_search_game"):
        return game.move_of(agent._search_game(game))
    seen = game.observe(game.seat)
    return game.move_of(as_actions(agent.act(seen["observation"][None], seen["action_mask"][None]), 1)[0])
