"""The network's inputs for a whole batch, for training."""

from uno_agents._policies.inputs import actions_in
from uno_agents._policies.network.action_inputs import write_action_inputs
from uno_agents._policies.network.survey import take_survey
from uno_agents._policies.network.table_inputs import write_table_inputs
from uno_env._toolkit import ByteRows, FloatRows, Floats, Integers, Masks, entry, pop_action


@entry
def write_inputs(
    observations: ByteRows,
    masks: Masks,
    survey: Floats,
    tables: FloatRows,
    actions: FloatRows,
    owners: Integers,
    numbers: Integers,
) -> None:
    """`actions`, `owners` and `numbers` get a row for each legal action in the batch."""
    index = 0
    for row in range(len(observations)):
        take_survey(observations[row], survey)
        write_table_inputs(observations[row], survey, tables[row])
        cards, others = actions_in(masks[row])
        while cards | others:
            action, (cards, others) = pop_action(cards, others)
            write_action_inputs(observations[row], survey, action, actions[index])
            owners[index], numbers[index] = row, action
            index += 1
