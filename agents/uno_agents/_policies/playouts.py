"""Letting one agent answer for the seat asked: one move of a `Game`, or the rest of every game in a `GameBatch`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.compiled import CompiledDriver
from uno_agents._policies.loading import as_agent, check_agent
from uno_env import Game, GameBatch, InputError
from uno_env._toolkit import (
    MAX_PLAYERS,
    NO_AGENT,
    TableBatch,
    as_actions,
    brief,
    check_indices,
    check_seed,
    game_seeds,
    has_act,
    views_of,
)

_PLAYOUT_STREAM = -6  # Not a table's number, so that the agent's random numbers are unrelated to a resampling's.


def choose(agent: Any, game: Game) -> str:
    """Ask an agent for one move, giving it what the seat asked knows and no more.

    An agent with `decide` has the seat as its slot, and `first` when it is first asked for that seat of this `Game`
    object. So let one with a memory finish a game before it starts another. It is not asked for a forced move.

    Args:
        agent: An agent, such as `load` returns.
        game: A game that is not over. No move is made in it.

    Returns:
        The name of a move, for `game.play`.

    Raises:
        InputError: If the game is over, the agent is not one, or its answer is not a move.
    """
    if not isinstance(game, Game) or (seat := game.seat) is None:
        raise InputError(f"choose needs a Game that is not over, not {brief(game)}.")
    if has_act(check_agent(agent)):
        seen = game.observe(seat)
        return game.move_of(as_actions(agent.act(seen["observation"][None], seen["action_mask"][None]), 1)[0])
    if len(moves := game.legal_moves()) == 1:
        return moves[0]
    batch, first = TableBatch.of_games([game]), (id(agent), seat) not in game._met
    game._met = game._met | {(id(agent), seat): agent}
    views = views_of(batch, batch.rows, np.array([seat]), np.array([first]))
    return game.move_of(views._actions(agent.decide(views))[0])


def play_out(games: GameBatch, agent: Any, seed: Any = 0, *, until: Any = None) -> NDArray[np.int64]:
    """Play every game of a batch to its end, with one agent in every seat. Built-in agents play in compiled code.

    Args:
        games: The games, which are changed. To keep them, pass `games.take(range(len(games)))`.
        agent: An agent, or anything that `load` takes. It is not asked for forced moves.
        seed: For the agent's random numbers. With an array of one seed per game, a built-in agent has the same
            numbers in games that have the same seed, which takes some of the luck out of comparing two moves.
        until: A seat for each game, or one for all. A game then stops early, when that seat has a choice to make.

    Returns:
        `games.winner`: each game's winning seat, or -1.

    Raises:
        InputError: If an argument cannot be used, or the agent gives a bad action.
    """
    if not isinstance(games, GameBatch):
        raise InputError(f"play_out needs a GameBatch, such as GameBatch([game]), not {brief(games)}.")
    batch, lineups = games._batch, np.zeros((len(games), MAX_PLAYERS), np.int64)
    if until is not None:
        lineups[batch.rows, check_indices("until", until, batch.num_players)] = NO_AGENT
    if np.ndim(seed):
        numbers, seed = check_indices("seed", seed, np.full(len(games), 2**63 - 1)), 0
    else:
        numbers, seed = batch.rows, check_seed(seed)
    driver = CompiledDriver(batch, [as_agent(agent)])
    driver.new_games(batch.rows, lineups)
    driver.rng[:] = game_seeds(seed, np.full_like(numbers, _PLAYOUT_STREAM), numbers)
    for own in driver.python_agents.values():
        if hasattr(own, "reseed") and len(games):
            own.reseed(int(driver.rng[0]) % 2**63)
    driver.run(batch.rows)
    return games.winner
