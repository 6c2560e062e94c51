"""The driver with built-in agents, which play inside one compiled call, from what their seats see."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uno_agents._policies.features import TEAM
from uno_agents._policies.network.agent import ModelAgent, new_room
from uno_agents._policies.network.forward import (
    HISTORY,
    TEMPERATURE,
    joined,
    log_probability,
    network_action,
    reads_context,
)
from uno_agents._policies.network.memory import CONTEXT, MAX_HISTORY, write_memory
from uno_agents._policies.scripted import ScriptedAgent, decide, first_rng, probability_of
from uno_env._batch.kernels import NO_AGENT
from uno_env._seats.driver import Driver
from uno_env._seats.adapter import Player
from uno_env._batch.tables import TableBatch
from uno_env._batch.history import catch_up
from uno_env._batch import kernels
from uno_env._batch.history import write_latest
from uno_env._jit.decorators import ByteRows
from uno_env._jit.decorators import Bytes
from uno_env._jit.decorators import DoubleRows
from uno_env._jit.decorators import FloatRows
from uno_env._jit.decorators import Floats
from uno_env._jit.decorators import IntegerRows
from uno_env._jit.decorators import Integers
from uno_env._jit.decorators import entry
from uno_env._jit.decorators import inline
from uno_env._jit.decorators import jit
from uno_env._engine.actions import NO_ACTION
from uno_env._engine.table import NOBODY
from uno_env._engine.actions import Actions
from uno_env._engine.table import Table
from uno_env._engine.table import Tables
from uno_env._engine.rng import advance
from uno_env._engine.flow import legal_actions
from uno_env._encoding.context import write_context
from uno_env._encoding.observation import write_observation
from uno_env.encoding import CONTEXT_SIZE

# A roster has a row for each agent: its style, its random state's offset from its table's, and any weights' span.
_STYLE, _STREAM, _START, _STOP = range(4)
NETWORK, _PYTHON_AGENT = -1, -2
_CHOICES_PER_CALL = 256
_NO_RINGS = np.zeros((0, 0), np.int64)


class BuiltIn(NamedTuple):
    """An agent that compiled code can play. It keeps nothing between decisions."""

    style: int
    weights: Floats


def built_in(player: Player) -> BuiltIn | None:
    agent = player.agent
    if type(agent) is ScriptedAgent:
        return BuiltIn(agent.style, np.zeros(0, np.float32))
    return BuiltIn(NETWORK, agent.weights) if type(agent) is ModelAgent else None


def roster_of(agents: Sequence[BuiltIn | None]) -> tuple[IntegerRows, Floats]:
    """A row for each agent, and all their weights. None is one that only Python can play."""
    roster, weights = np.full((len(agents), 4), _PYTHON_AGENT, np.int64), [np.zeros(0, np.float32)]
    for number, own in enumerate(agents):
        if own is not None:
            start = sum(map(len, weights))
            roster[number] = own.style, 0, start, start + len(own.weights)
            weights += [own.weights, np.zeros(-len(own.weights) % 16, np.float32)]
    return roster, joined(weights)


def new_space() -> tuple[Integers, Bytes, FloatRows]:
    """For a seat's events, its row, and a forward pass."""
    return np.zeros(MAX_HISTORY, np.int64), *new_room()


@inline
def history_in(weights: Floats) -> int:
    """A scripted player has no weights."""
    return int(weights[HISTORY]) if len(weights) else 0


@inline
def _look(table: Table, weights: Floats, recent: Integers, row: Bytes) -> None:
    """Write the row of the seat asked. Its context is zero if that is all the same to the agent."""
    write_observation(table, table.asked, row)
    context = row[CONTEXT:]
    if reads_context(weights) if len(weights) else table.teams or table.signals or table.seven_zero:
        write_context(table, table.asked, context)
    elif context[TEAM]:
        for index in range(CONTEXT_SIZE):
            context[index] = 0
    write_memory(recent[: history_in(weights)], row)


@inline
def _action(
    style: int,
    weights: Floats,
    rng: int,
    table: Table,
    legal: Actions,
    recent: Integers,
    row: Bytes,
    scratch: FloatRows,
) -> int:
    _look(table, weights, recent, row)
    cards, others = legal
    if style == NETWORK:
        return network_action(weights, rng, row, cards, others, scratch)
    return decide(style, rng, row, row[CONTEXT:], cards, others)


@jit
def built_in_probability(
    style: int, weights: Floats, table: Table, action: int, recent: Integers, row: Bytes, scratch: FloatRows
) -> float:
    """Of a legal action. `recent` starts with the events that the agent remembers."""
    _look(table, weights, recent, row)
    cards, others = legal_actions(table, table.asked)
    if style != NETWORK:
        return probability_of(style, row, row[CONTEXT:], cards, others, action)
    best = network_action(weights, 0, row, cards, others, scratch)
    if weights[TEMPERATURE] > 0:
        return math.exp(log_probability(action, cards, others, weights[TEMPERATURE], scratch))
    return 1.0 if best == action else 0.0


@entry
def _play_built_in(
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    answers: ByteRows,
    scheme: int,
    rewards: DoubleRows,
    rows: Integers,
    lineups: IntegerRows,
    rng: Integers,
    roster: IntegerRows,
    weights: Floats,
    rings: IntegerRows,
    marks: IntegerRows,
    short: Integers,
    recent: Integers,
    seen: Bytes,
    scratch: FloatRows,
) -> int:
    """A table waits if its ring has too few events for the agent asked. Returns how many it lists in `short`."""
    waiting = 0
    for row in rows:
        table, question = tables[row], pending[row]
        limit = question[kernels.LOGGED] + _CHOICES_PER_CALL
        while question[kernels.ASKED] != NOBODY:
            if len(rings):
                catch_up(table, rings[row], marks[row])
            seat, action = question[kernels.ASKED], kernels.forced_action(question)
            if action == NO_ACTION:
                agent = lineups[row, seat]
                if agent == NO_AGENT or roster[agent, _STYLE] == _PYTHON_AGENT or question[kernels.LOGGED] == limit:
                    break
                own = weights[roster[agent, _START] : roster[agent, _STOP]]
                if history_in(own) and write_latest(table, rings[row], marks[row], seat, recent[: history_in(own)]):
                    short[waiting], waiting = row, waiting + 1
                    break
                stream = row + roster[agent, _STREAM]
                rng[stream], legal = (
                    advance(rng[stream]),
                    (question[kernels.LEGAL_CARDS], question[kernels.LEGAL_OTHERS]),
                )
                action = _action(roster[agent, _STYLE], own, rng[stream], table, legal, recent, seen, scratch)
                kernels.log_answer(question, answers, row, action)
            kernels.play(table, question, potential[row], scheme, action, rewards[row])
    return waiting


class CompiledDriver(Driver):
    """`rng` has the built-in agents' random state for each table, so that no game depends on another."""

    def __init__(self, batch: TableBatch, players: Sequence[Player]) -> None:
        super().__init__(batch, players)
        self.rng = np.zeros(batch.size, np.int64)
        self._short, self._space = np.empty(batch.size, np.int64), new_space()

    def seat(self, players: Sequence[Player]) -> None:
        super().seat(players)
        compiled = [built_in(player) for player in players]
        self._roster, self._weights = roster_of(compiled)
        self.in_python = {number: player for number, player in enumerate(players) if compiled[number] is None}

    def _open(self, rows: Integers) -> None:
        """`_advance` makes the forced moves too."""

    def _advance(self, rows: Integers) -> None:
        batch, seated = self.batch, (self.lineups, self.rng, self._roster, self._weights)
        rings, marks = (batch.histories.rings, batch.histories.marks) if batch.histories else (_NO_RINGS, _NO_RINGS)
        playing, short = batch.for_play(_CHOICES_PER_CALL), self._short
        if waiting := _play_built_in(*playing, self.rewards, rows, *seated, rings, marks, short, *self._space):
            batch.events(short[:waiting], None, max(player.history for player in self.players))  # Reading refills them.


class OpponentsDriver(CompiledDriver):
    """For an environment. At its first table, each agent has the random numbers that it would have in Python."""

    def __init__(self, batch: TableBatch, players: Sequence[Player]) -> None:
        super().__init__(batch, players)
        agents, self.rng = [id(player.agent) for player in players], np.zeros(batch.size + len(players), np.int64)
        self._roster[:, _STREAM] = self._streams = [*map(agents.index, agents)]

    def _reseed(self, number: int, seed: int) -> None:
        self.rng[self._streams[number]] = first_rng(seed)
