"""Running the network on a batch of decisions, one at a time, in compiled code."""

import numpy as np

from uno_agents._policies.masks import actions_in
from uno_agents._policies.network.forward import LOGITS, SCRATCH_SHAPE, network_action, value_of, write_logits
from uno_agents._policies.network.memory import ROW_SIZE, write_row
from uno_env._engine.actions import NUM_ACTIONS, PASS
from uno_env._engine.rng import advanced
from uno_env._jit.decorators import ByteRows, Bytes, FloatRows, Floats, IntegerRows, Integers, Masks, entry


@entry
def act_rows(
    observations: ByteRows,
    contexts: ByteRows,
    histories: IntegerRows,
    masks: Masks,
    weights: Floats,
    inputs: Bytes,
    scratch: FloatRows,
    rng: int,
    actions: Integers,
) -> None:
    """Write the network's action for each row to `actions`. A row with no legal action gets a pass."""
    for row in range(len(actions)):
        write_row(observations, contexts, histories, row, inputs)
        cards, others = actions_in(masks[row])
        row_rng = advanced(rng, row + 1)
        actions[row] = network_action(weights, row_rng, inputs, cards, others, scratch) if cards | others else PASS


@entry
def assess_rows(
    observations: ByteRows,
    contexts: ByteRows,
    histories: IntegerRows,
    masks: Masks,
    weights: Floats,
    inputs: Bytes,
    scratch: FloatRows,
    logits: FloatRows,
    values: Floats,
) -> None:
    """Write each row's logits and value. Only the logits of legal actions mean anything."""
    for row in range(len(values)):
        write_row(observations, contexts, histories, row, inputs)
        cards, others = actions_in(masks[row])
        write_logits(weights, inputs, cards, others, scratch)
        for action in range(NUM_ACTIONS):
            logits[row, action] = scratch[LOGITS, action]
        values[row] = value_of(weights, inputs, scratch)


def new_scratch() -> tuple[Bytes, FloatRows]:
    """Return working space: for one seat's inputs, and for the forward pass."""
    return np.zeros(ROW_SIZE, np.uint8), np.zeros(SCRATCH_SHAPE, np.float32)
