"""The driver with built-in agents, which play inside one compiled call, from what their seats see."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uno_agents._players.features import TEAM
from uno_agents._players.network.agent import ModelAgent, new_room
from uno_agents._players.network.forward import HISTORY, TEMPERATURE, log_probability, network_action, reads_context
from uno_agents._players.network.memory import CONTEXT, MAX_HISTORY, write_memory
from uno_agents._players.scripted import ScriptedAgent, decide, probability_of
from uno_env._toolkit.batches import NO_AGENT, Driver, Player, TableBatch, catch_up, kernels, write_latest
from uno_env._toolkit.compiler import (
    ByteRows,
    Bytes,
    DoubleRows,
    Flags,
    FloatRows,
    Floats,
    IntegerRows,
    Integers,
    entry,
    inline,
    jit,
)
from uno_env._toolkit.engine import (
    NO_ACTION,
    NOBODY,
    Actions,
    Table,
    Tables,
    advance,
    legal_actions,
    write_context,
    write_observation,
)
from uno_env.encoding import CONTEXT_SIZE

# A roster has a row for each agent: its style, and for a network the span of its weights.
_STYLE, _START, _STOP = range(3)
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
    roster, weights = np.full((len(agents), 3), _PYTHON_AGENT, np.int64), [np.zeros(0, np.float32)]
    for number, own in enumerate(agents):
        if own is not None:
            start = sum(map(len, weights))
            roster[number] = own.style, start, start + len(own.weights)
            weights += [own.weights, np.zeros(-len(own.weights) % 16, np.float32)]
    return roster, np.concatenate(weights)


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
    short: Flags,
    recent: Integers,
    seen: Bytes,
    scratch: FloatRows,
) -> None:
    """A table waits, and is marked as `short`, if its ring has too few events for the agent that is asked."""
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
                    short[row] = True
                    break
                rng[row], legal = advance(rng[row]), (question[kernels.LEGAL_CARDS], question[kernels.LEGAL_OTHERS])
                action = _action(roster[agent, _STYLE], own, rng[row], table, legal, recent, seen, scratch)
                kernels.log_answer(question, answers, row, action)
            kernels.play(table, question, potential[row], scheme, action, rewards[row])


class CompiledDriver(Driver):
    """`rng` has the built-in agents' random state for each table, so that no game depends on another."""

    def __init__(self, batch: TableBatch, players: Sequence[Player]) -> None:
        super().__init__(batch, players)
        self.rng = np.zeros(batch.size, np.int64)

    def seat(self, players: Sequence[Player]) -> None:
        super().seat(players)
        compiled = [built_in(player) for player in players]
        self._roster, self._weights = roster_of(compiled)
        self.in_python = {number: player for number, player in enumerate(players) if compiled[number] is None}

    def _advance(self, rows: Integers) -> None:
        batch, seated = self.batch, (self.lineups, self.rng, self._roster, self._weights)
        rings, marks = (batch.histories.rings, batch.histories.marks) if batch.histories else (_NO_RINGS, _NO_RINGS)
        playing, short = batch.for_play(_CHOICES_PER_CALL), np.zeros(batch.size, np.bool_)
        _play_built_in(*playing, self.rewards, rows, *seated, rings, marks, short, *new_space())
        if short.any():  # Reading refills them.
            batch.events(np.flatnonzero(short), None, max(player.history for player in self.players))
