"""The network's inputs for a whole batch, for torch and ONNX. Actions have a row each, and only the legal ones."""

from typing import Any

import numpy as np

from uno_agents._policies.masks import actions_in
from uno_agents._policies.network.action_inputs import ACTION_INPUTS, write_action_inputs
from uno_agents._policies.network.memory import ROW_SIZE, write_row
from uno_agents._policies.network.survey import SURVEY_SIZE, take_survey
from uno_agents._policies.network.table_inputs import ALL_INPUTS, TABLE_INPUTS, write_table_inputs
from uno_env._engine.actions import pop_action
from uno_env._jit.cores import map_parts
from uno_env._jit.decorators import ByteRows, Bytes, FloatRows, Floats, IntegerRows, Integers, Masks, entry
from uno_env._seats.inputs import take_rows
from uno_env.encoding import CONTEXT_SIZE, EVENT_SIZE, NUM_ACTIONS

FEATURE_NAMES = ("table_features", "action_features", "action_rows", "action_cells")
LEAST_ROWS_PER_THREAD = 32
_ROW_STEP = 512  # Actions are padded to this, as torch builds and keeps a kernel for each new matrix size.
_NO_CONTEXT = np.zeros((1, CONTEXT_SIZE), np.uint8)  # One row stands for all.
_SCRATCH_SIZE = SURVEY_SIZE + max(*TABLE_INPUTS, *ACTION_INPUTS)


def parts_of_rows(seen: dict[str, Any], inputs: int) -> tuple[ByteRows, ByteRows, IntegerRows]:
    """Return the observations, contexts and histories for `write_row`, from checked arrays.

    `inputs` is an index of TABLE_INPUTS.
    """
    observations = seen["observation"]
    no_events = np.empty((len(observations), 0, EVENT_SIZE), np.uint8)
    events = np.ascontiguousarray(seen.get("events", no_events))
    histories = events.view(np.int64).reshape(events.shape[:2])  # Each event's bytes make one integer.
    contexts = seen.get("context", _NO_CONTEXT) if inputs == ALL_INPUTS else _NO_CONTEXT
    return observations, contexts, histories


@entry
def _write_inputs(
    observations: ByteRows,
    contexts: ByteRows,
    histories: IntegerRows,
    masks: Masks,
    whole_row: Bytes,
    scratch: Floats,
    tables: FloatRows,
    actions: FloatRows,
    cells: Integers,
    first_row: int,
) -> None:
    """Write a row of `tables` for each decision, and a row of `actions` and a cell for each legal action."""
    survey = scratch[:SURVEY_SIZE]
    inputs = scratch[SURVEY_SIZE:]
    index = 0
    for row in range(len(masks)):
        write_row(observations, contexts, histories, row, whole_row)
        take_survey(whole_row, survey)
        write_table_inputs(whole_row, survey, inputs, tables.shape[1])
        for column in range(tables.shape[1]):
            tables[row, column] = inputs[column]
        cards, others = actions_in(masks[row])
        while cards | others:
            action, (cards, others) = pop_action(cards, others)
            write_action_inputs(whole_row, survey, action, inputs, actions.shape[1])
            for column in range(actions.shape[1]):
                actions[index, column] = inputs[column]
            cells[index] = 1 + (first_row + row) * NUM_ACTIONS + action
            index += 1


def features_of(seen: dict[str, Any], inputs: int) -> dict[str, Any]:
    """Return the arrays of FEATURE_NAMES for a batch. `inputs` is an index of TABLE_INPUTS.

    An action's row is its decision's. Its cell is its place in the flattened logits, from 1, and padding has cell 0.
    """
    masks = seen["action_mask"]
    num_legal = np.count_nonzero(masks)
    padding = -num_legal % _ROW_STEP
    cells = np.zeros(num_legal + padding, np.int64)
    tables = np.empty((len(masks), TABLE_INPUTS[inputs]), np.float32)
    actions = np.empty((len(cells), ACTION_INPUTS[inputs]), np.float32)
    actions[num_legal:] = 0

    def write(part: slice) -> None:
        first = np.count_nonzero(masks[: part.start])
        whole_row = np.empty(ROW_SIZE, np.uint8)
        scratch = np.empty(_SCRATCH_SIZE, np.float32)
        given = parts_of_rows(take_rows(seen, part), inputs)
        _write_inputs(*given, masks[part], whole_row, scratch, tables[part], actions[first:], cells[first:], part.start)

    map_parts(write, len(masks), 2 * LEAST_ROWS_PER_THREAD)
    rows = (cells - 1).clip(0) // NUM_ACTIONS
    return dict(zip(FEATURE_NAMES, (tables, actions, rows, cells), strict=True))
