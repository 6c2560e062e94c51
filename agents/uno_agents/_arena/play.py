"""Playing given deals with given agents in given seats. `evaluate` and `tournament` both play here."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_agents._arena.compiled import PYTHON_AGENT, STYLE, Roster
from uno_env._batch.cpu import first_refused
from uno_env._batch.driver import empty_lineups
from uno_env._batch.tables import TableBatch, as_actions
from uno_env._checks import InputError, brief
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seed
from uno_env._engine.table import NOBODY
from uno_env._game.rules import Rules
from uno_env._jit.decorators import IntegerRows, Integers, entry
from uno_env._jit.intrinsics import signed

# Numbers that no table has, so that these streams of seeds are apart from those of any environment or training.
_DEAL_STREAM, _AGENT_STREAM = -3, -4


@entry
def _write_seeds(seed: int, stream: int, numbers: Integers, seeds: Integers) -> None:
    for index in range(len(numbers)):
        seeds[index] = game_seed(seed, stream, numbers[index])


def _seeds(seed: int, stream: int, numbers: Any) -> Integers:
    seeds = np.empty(len(numbers), np.int64)
    _write_seeds(signed(seed), stream, np.array(numbers, np.int64), seeds)
    return seeds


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
    numbers = np.repeat(np.asarray(deals), players)
    rng = _seeds(seed, _AGENT_STREAM, numbers * MAX_PLAYERS + np.tile(np.arange(players), len(deals)))
    return Games(_seeds(seed, _DEAL_STREAM, numbers), rng, np.tile(turned, (len(deals), 1)))


class NoAnswerError(InputError):
    """An agent has no usable answer to one row of a call."""

    def __init__(self, reason: str, index: int = 0) -> None:
        super().__init__(reason)
        self.index = index


class AgentFaultError(InputError):
    """Which agent stopped which game, and how."""

    def __init__(self, agent: Any = None, number: int = 0, row: int = 0, reason: str = "") -> None:
        super().__init__(f"The agent {brief(agent)} {reason}")
        self.number, self.row, self.reason = number, row, reason


class Answers(NamedTuple):
    """One call's answers from an agent outside compiled code. The rest of a game follows from its seed and `rng`."""

    rows: NDArray[np.int32]
    actions: NDArray[np.uint8]
    rng: Integers | None
    """As a searcher left it."""


def _decide(agent: Any, batch: TableBatch, rows: Integers, rng: Integers) -> Integers:
    searches = hasattr(agent, "_search_tables")
    given = agent._search_tables(batch, rows, rng) if searches else agent.act(*batch.observe(rows))
    try:
        actions = as_actions(given, len(rows))
    except InputError as error:
        raise NoAnswerError(f"gave a bad action. {error}") from None
    index = first_refused(batch.pending, rows, actions)
    if index >= 0:
        raise NoAnswerError(f"gave a bad action. {batch.refusal(rows[index], int(actions[index]))}", index)
    return actions


def play_tables(
    rules: Rules, agents: Sequence[Any], games: Games, transcript: list[Answers] | None = None
) -> TableBatch:
    """The tables after their games. Questions with one answer are not asked."""
    batch, roster = TableBatch([rules], len(games.seeds), 0), Roster(agents)
    lineups, rng, rewards, rows = empty_lineups(batch.size), games.rng.copy(), batch.no_rewards(), batch.rows
    lineups[:, : rules.num_players] = games.lineups
    python_agents = np.flatnonzero(roster.members[:, STYLE] == PYTHON_AGENT).tolist()
    for number in python_agents:
        if hasattr(agents[number], "reseed"):
            agents[number].reseed((int(rng[0]) + number) % 2**63)
    batch.deal(rows, games.seeds)
    while len(rows):
        roster.play(batch, rows, lineups, rng, rewards)
        rows = rows[batch.asked[rows] != NOBODY]
        movers = lineups[rows, batch.asked[rows]]
        for number in python_agents:
            agent, own = agents[number], rows[movers == number]
            if not len(own):
                continue
            try:
                actions = _decide(agent, batch, own, rng)
            except NoAnswerError as error:
                raise AgentFaultError(agent, number, int(own[error.index]), str(error)) from error.__cause__
            batch.play(own, actions, False, rewards)
            if transcript is not None:
                left = rng[own] if hasattr(agent, "_search_tables") else None
                transcript.append(Answers(own.astype(np.int32), actions.astype(np.uint8), left))
    return batch


def play_games(rules: Rules, agents: Sequence[Any], games: Games, transcript: list[Answers] | None = None) -> Integers:
    """The winning seat of each game, or NOBODY if it was cut off."""
    return play_tables(rules, agents, games, transcript).tables["winner"].astype(np.int64)
