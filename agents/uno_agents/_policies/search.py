"""The `search` agent: Monte Carlo search over games resampled from what its seat knows.

Every candidate move is played out in the same worlds with the same luck, and is compared with the prior's own
move world by world. A candidate is dropped once it is clearly no better, and replaces the prior's move only
on clear evidence. Opponents are played by `heuristic`.
"""

import math
from typing import Any

import numpy as np

from uno_agents._policies.baselines import heuristic
from uno_agents._policies.network.agent import new_scratch
from uno_agents._policies.network.forward import LOGITS, network_action, pop_action, value_of
from uno_agents._policies.network.model import Model
from uno_agents._policies.scripted import first_rng
from uno_env import Game
from uno_env._toolkit import (
    NUM_ACTIONS,
    OBSERVATION_SIZE,
    OVER,
    SCRATCH_SHAPE,
    ByteRows,
    Bytes,
    DoubleRows,
    FloatRows,
    Floats,
    Integers,
    Table,
    TableBatch,
    Tables,
    advance,
    any_action,
    apply_action,
    check_integer,
    count,
    entry,
    jit,
    legal_actions,
    resample,
    scramble,
    write_observation,
)

DEFAULT_BUDGET = 256
MAX_BUDGET = 10_000_000
_LOGIT_RANGE = 3.0  # With a trained prior, moves that it finds over e**3 times less likely are not tried.
_OWN_DECISIONS = 1  # With a trained prior, a playout stops at this decision of the seat, and asks the critic.
_WORLDS_PER_ROUND = 16
_TO_DROP, _TO_PREFER = -1.0, 1.5  # In standard errors of the gain over the prior's move.
# The tables of a search, and the columns of its tally, which has a row for each candidate.
_KNOWN, _WORLD, _PLAYOUT = range(3)
_ACTION, _GAINS, _SQUARES = range(3)


@jit
def _payoff(table: Table, seat: int, rounds_before: int) -> float:
    if table.rounds_won == rounds_before:
        return 0.0
    return 1.0 if table.round_winner == seat else -1.0 / (table.num_players - 1)


@jit
def _play_out(table: Table, action: int, rng: int, weights: Floats, observation: Bytes, scratch: FloatRows) -> float:
    """What the action is worth to the seat asked, in this one world."""
    seat, rounds_before, decisions = table.asked, table.rounds_won, 0
    while True:
        apply_action(table, action)
        if table.phase == OVER or table.rounds_won != rounds_before:
            return _payoff(table, seat, rounds_before)
        cards, others = legal_actions(table, table.asked)
        rng = advance(rng)
        if count(cards) + count(others) == 1:
            action = any_action(rng, cards, others)
            continue
        write_observation(table, table.asked, observation)
        if table.asked != seat or len(weights) == 0:
            action = heuristic(rng, observation, cards, others)
            continue
        decisions += 1
        if decisions == _OWN_DECISIONS:
            return value_of(weights, observation, scratch)
        action = network_action(weights, rng, observation, cards, others, scratch)


@jit
def _list_candidates(
    table: Table, rng: int, weights: Floats, observation: Bytes, scratch: FloatRows, tally: DoubleRows
) -> int:
    """The prior's move comes first. Returns how many candidates there are."""
    cards, others = legal_actions(table, table.asked)
    write_observation(table, table.asked, observation)
    if len(weights):
        first = network_action(weights, rng, observation, cards, others, scratch)
    else:
        first = heuristic(rng, observation, cards, others)
    tally[0, _ACTION], size = first, 1
    while cards | others:
        action, (cards, others) = pop_action(cards, others)
        if action != first and (len(weights) == 0 or scratch[LOGITS, action] > scratch[LOGITS, first] - _LOGIT_RANGE):
            tally[size, _ACTION], tally[size, _GAINS], tally[size, _SQUARES] = action, 0, 0
            size += 1
    return size


@jit
def _margin(tally: DoubleRows, candidate: int, worlds: int, errors: float) -> float:
    """The candidate's mean gain, less this many standard errors."""
    mean = float(tally[candidate, _GAINS]) / worlds
    return mean - errors * math.sqrt(max(tally[candidate, _SQUARES] / worlds - mean * mean, 0.0) / max(worlds - 1, 1))


@jit
def _drop_losers(tally: DoubleRows, size: int, worlds: int) -> int:
    for candidate in range(size - 1, 0, -1):
        if _margin(tally, candidate, worlds, _TO_DROP) < 0:
            size -= 1
            for column in range(tally.shape[1]):
                tally[candidate, column] = tally[size, column]
    return size


@jit
def _best(tally: DoubleRows, size: int, worlds: int) -> int:
    best, best_margin = 0, 0.0
    for candidate in range(1, size if worlds > 1 else 0):
        if _margin(tally, candidate, worlds, _TO_PREFER) > best_margin:
            best, best_margin = candidate, _margin(tally, candidate, worlds, _TO_PREFER)
    return int(tally[best, _ACTION])


@entry
def _forget_secrets(tables: Tables, row: int, own: Tables, rng: int, cards: ByteRows) -> None:
    """The only step that reads the real game. The search is given `own`, and nothing else."""
    own[_KNOWN] = tables[row]
    resample(tables[row], own[_KNOWN], tables[row].asked, rng, cards)


@entry
def _search(
    own: Tables,
    rng: int,
    budget: int,
    weights: Floats,
    cards: ByteRows,
    observation: Bytes,
    scratch: FloatRows,
    tally: DoubleRows,
) -> int:
    size, worlds = _list_candidates(own[_KNOWN], rng, weights, observation, scratch, tally), 0
    while 1 < size <= budget:
        rng, budget, worlds = advance(rng), budget - size, worlds + 1
        own[_WORLD] = own[_KNOWN]
        resample(own[_KNOWN], own[_WORLD], own[_KNOWN].asked, rng, cards)
        baseline = 0.0
        for candidate in range(size):
            own[_PLAYOUT] = own[_WORLD]
            worth = _play_out(
                own[_PLAYOUT], int(tally[candidate, _ACTION]), scramble(~rng), weights, observation, scratch
            )
            baseline = worth if candidate == 0 else baseline
            tally[candidate, _GAINS] += worth - baseline
            tally[candidate, _SQUARES] += (worth - baseline) ** 2
        if worlds % _WORLDS_PER_ROUND == 0:
            size = _drop_losers(tally, size, worlds)
    return _best(tally, size, worlds)


@entry
def _next_rng(rng: int) -> int:
    return scramble(advance(rng))


class SearchAgent:
    """`budget` is the most playouts for one decision, over all its moves. With no model, the prior is `heuristic`."""

    def __init__(self, prior: Model | None, budget: int = DEFAULT_BUDGET, seed: int | None = 0) -> None:
        self._budget = check_integer("budget", budget, 1, MAX_BUDGET)
        self._weights = np.zeros(0, np.float32) if prior is None else prior.flat()
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = first_rng(seed)

    def _decide(self, tables: Tables, rows: Any, rng: Integers) -> Integers:
        own, cards = np.empty(_PLAYOUT + 1, Table.dtype), np.empty(SCRATCH_SHAPE, np.uint8)
        space = cards, np.empty(OBSERVATION_SIZE, np.uint8), new_scratch(), np.zeros((NUM_ACTIONS, 3))
        actions = np.empty(len(rows), np.int64)
        for index, row in enumerate(rows):
            rng[row] = _next_rng(rng[row])
            _forget_secrets(tables, row, own, rng[row], cards)
            actions[index] = _search(own, rng[row], self._budget, self._weights, *space)
        return actions

    def _search_tables(self, batch: TableBatch, rows: Integers, rng: Integers) -> Integers:
        return self._decide(batch.tables, rows, rng)

    def _search_game(self, game: Game) -> int:
        rng = np.array([self._rng], np.int64)
        action = int(self._decide(game._tables, [0], rng)[0])
        self._rng = int(rng[0])
        return action

    def __repr__(self) -> str:
        return f"<search agent with a budget of {self._budget}>"
