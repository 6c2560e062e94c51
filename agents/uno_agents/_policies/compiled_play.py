"""Playing the moves of scripted players and models at a table, in compiled code, from what their seats see.

A policy is a `style` and its `weights`, which are empty unless the style is NETWORK. Three arrays are working space:
`recent` for a seat's last events, `inputs` for its observation, context and tallies, and `scratch` for a forward pass.
"""

import math
import threading

import numpy as np

from uno_agents._policies.features import TEAM
from uno_agents._policies.network.forward import HISTORY, TEMPERATURE, log_probability, network_action, reads_context
from uno_agents._policies.network.kernels import new_scratch
from uno_agents._policies.network.memory import CONTEXT, MAX_TALLIED_EVENTS, write_memory
from uno_agents._policies.scripted_moves import decide, probability_of
from uno_env._batch import kernels
from uno_env._batch.history import catch_up, write_latest
from uno_env._batch.kernels import NO_AGENT
from uno_env._encoding.context import CONTEXT_SIZE, write_context
from uno_env._encoding.observation import write_observation
from uno_env._engine.actions import NO_ACTION
from uno_env._engine.flow import legal_actions
from uno_env._engine.rng import advance
from uno_env._engine.table import NOBODY, Table, Tables
from uno_env._jit.decorators import (
    ByteRows,
    Bytes,
    DoubleRows,
    FloatRows,
    Floats,
    IntegerRows,
    Integers,
    entry,
    inline,
    jit,
)

# The styles beyond the scripted players' own, which count from 0.
NETWORK = -1
IN_PYTHON = -2
# The columns of a roster, which has a row for each agent.
STYLE = 0
STREAM = 1  # How far its random state is from its table's, in `rng`.
WEIGHTS_START = 2
WEIGHTS_STOP = 3
ROSTER_COLUMNS = 4

CHOICES_PER_CALL = 256
"""The most choices that `play_tables` makes at one table, so that the batch's log of answers has room for them."""


_this_thread = threading.local()


def workspace() -> tuple[Integers, Bytes, FloatRows]:
    """This thread's arrays `recent`, `inputs` and `scratch`."""
    if not hasattr(_this_thread, "arrays"):
        _this_thread.arrays = (np.zeros(MAX_TALLIED_EVENTS, np.int64), *new_scratch())
    arrays: tuple[Integers, Bytes, FloatRows] = _this_thread.arrays
    return arrays


@inline
def history_in(weights: Floats) -> int:
    """The rows of events that a policy reads."""
    return int(weights[HISTORY]) if len(weights) else 0


@inline
def _write_inputs(table: Table, needs_context: bool, weights: Floats, recent: Integers, inputs: Bytes) -> None:
    """Write what the seat asked sees. The context is left as zeros if the policy would make no use of it."""
    write_observation(table, table.asked, inputs)
    context = inputs[CONTEXT:]
    uses_context = reads_context(weights) if len(weights) else needs_context
    if uses_context:
        write_context(table, table.asked, context)
    elif context[TEAM]:  # This is 1 in any context, so another policy's is still there.
        for index in range(CONTEXT_SIZE):
            context[index] = 0
    write_memory(recent[: history_in(weights)], inputs)


@inline
def _choose(style: int, weights: Floats, rng: int, cards: int, others: int, inputs: Bytes, scratch: FloatRows) -> int:
    """Return the policy's choice among the legal actions, once its inputs have been written."""
    if style == NETWORK:
        return network_action(weights, rng, inputs, cards, others, scratch)
    return decide(style, rng, inputs, inputs[CONTEXT:], cards, others)


@jit
def action_probability(
    style: int,
    weights: Floats,
    table: Table,
    needs_context: bool,
    action: int,
    recent: Integers,
    inputs: Bytes,
    scratch: FloatRows,
) -> float:
    """The probability that a policy plays a legal action. `recent` must start with the events that it reads."""
    _write_inputs(table, needs_context, weights, recent, inputs)
    cards, others = legal_actions(table, table.asked)
    if style != NETWORK:
        return probability_of(style, inputs, inputs[CONTEXT:], cards, others, action)
    best = network_action(weights, 0, inputs, cards, others, scratch)
    if weights[TEMPERATURE] > 0:
        return math.exp(log_probability(action, cards, others, weights[TEMPERATURE], scratch))
    return 1.0 if best == action else 0.0


@entry
def play_tables(
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    answers: ByteRows,
    scheme: int,
    rewards: DoubleRows,
    rows: Integers,
    needs_context: bool,
    lineups: IntegerRows,
    rng: Integers,
    roster: IntegerRows,
    all_weights: Floats,
    rings: IntegerRows,
    marks: IntegerRows,
    stalled: Integers,
    recent: Integers,
    inputs: Bytes,
    scratch: FloatRows,
) -> int:
    """Make forced moves and compiled policies' moves at these tables, until each ends or needs Python.

    A table also stops if its ring of events has too few for the policy asked. Those tables are listed in `stalled`, and
    their number is returned.
    """
    num_stalled = 0
    for row in rows:
        table = tables[row]
        question = pending[row]
        last_choice = question[kernels.LOGGED] + CHOICES_PER_CALL
        while question[kernels.ASKED] != NOBODY:
            if len(rings):
                catch_up(table, rings[row], marks[row])
            action = kernels.forced_action(question)
            if action == NO_ACTION:
                seat = question[kernels.ASKED]
                agent = lineups[row, seat]
                if agent == NO_AGENT or roster[agent, STYLE] == IN_PYTHON or question[kernels.LOGGED] == last_choice:
                    break
                weights = all_weights[roster[agent, WEIGHTS_START] : roster[agent, WEIGHTS_STOP]]
                history = history_in(weights)
                if history and write_latest(table, rings[row], marks[row], seat, recent[:history]):
                    stalled[num_stalled] = row
                    num_stalled += 1
                    break
                _write_inputs(table, needs_context, weights, recent, inputs)
                stream = row + roster[agent, STREAM]
                rng[stream] = advance(rng[stream])
                cards = question[kernels.LEGAL_CARDS]
                others = question[kernels.LEGAL_OTHERS]
                action = _choose(roster[agent, STYLE], weights, rng[stream], cards, others, inputs, scratch)
                kernels.log_answer(question, answers, row, action)
            kernels.play(table, question, potential[row], scheme, action, rewards[row])
    return num_stalled
