"""The network's forward pass, compiled, for one decision at a time.

Its few small layers stay in the cache, so this is as quick as a batched matrix product, and a row's result
cannot depend on its batch.

    table inputs -> summary -> summary -> context --+
                                     action inputs -+-> head -> head / 2 -> the action's logit
    table inputs -> critic -> critic -> value

A model may have further networks of the same shape, its *experts*, which play the duels and the games with teams.
"""

import math
from collections.abc import Sequence

import numpy as np

from uno_agents._policies.network.action_inputs import ACTION_INPUTS, write_action_inputs
from uno_agents._policies.network.survey import SURVEY_SIZE, take_survey
from uno_agents._policies.network.table_inputs import (
    ALL_INPUTS,
    IS_DUEL,
    IS_TEAM_GAME,
    TABLE_INPUTS,
    write_table_inputs,
)
from uno_env._engine.actions import any_action, pop_action
from uno_env._engine.rng import advance, fraction, scramble
from uno_env._jit.decorators import Bytes, FloatRows, Floats, inline, jit
from uno_env._jit.intrinsics import count
from uno_env._jit.products import MOST_INPUTS, add_products
from uno_env.encoding import NUM_ACTIONS

MAX_WIDTH = 1024
EXPERTS = {"duels": IS_DUEL, "teams": IS_TEAM_GAME}
"""The tables that an expert may have, each with the input that marks them."""
_EXPERT_MARKS = tuple(EXPERTS.values())
# A flat weight array starts with the model's sizes and a temperature, padded to a cache line. Each layer follows
# as its bias and then one row of weights for each input. Any experts come next, each EXPERT_STRIDE further on.
SUMMARY_WIDTH, HEAD_WIDTH, CRITIC_WIDTH, TEMPERATURE, TABLE_WIDTH, ACTION_WIDTH, HISTORY, EXPERT_STRIDE = range(8)
HEADER = 16
# The rows of the scratch array.
_SURVEY, _TABLE, _ACTION, _FIRST, _SECOND, _CONTEXT, LOGITS = range(7)
SCRATCH_SHAPE = (LOGITS + 1, max(MAX_WIDTH, SURVEY_SIZE, NUM_ACTIONS))


def layer_shapes(summary: int, head: int, critic: int, inputs: int) -> dict[str, tuple[int, int]]:
    """Return each layer's numbers of inputs and outputs, in the order of the flat array.

    `inputs` is an index of TABLE_INPUTS.
    """
    return {
        "summary_1": (TABLE_INPUTS[inputs], summary),
        "summary_2": (summary, summary),
        "context": (summary, head),
        "head_1": (ACTION_INPUTS[inputs], head),
        "head_2": (head, head // 2),
        "logit": (head // 2, 1),
        "critic_1": (TABLE_INPUTS[inputs], critic),
        "critic_2": (critic, critic),
        "value": (critic, 1),
    }


def joined(parts: Sequence[Floats]) -> Floats:
    """Return the parts as one array that starts on a cache line, so that no load of weights straddles two."""
    size = sum(len(part) for part in parts)
    memory = np.empty(size + HEADER, np.float32)
    start = -memory.ctypes.data // memory.itemsize % HEADER
    return np.concatenate(parts, out=memory[start : start + size])


@inline
def reads_context(weights: Floats) -> bool:
    return bool(weights[TABLE_WIDTH] == TABLE_INPUTS[ALL_INPUTS])


@inline
def _products(weights: Floats, start: int, inputs: Floats, rectified: bool, outputs: Floats) -> int:
    """Apply the linear layer whose weights begin at `start`, and return where the next layer's begin."""
    width = len(outputs)
    for first in range(0, len(inputs), MOST_INPUTS):
        rows = weights[start + (first + 1) * width :]
        chunk = inputs[first : first + MOST_INPUTS]
        sums_so_far = outputs if first else weights[start:]  # They start from the bias.
        add_products(outputs, sums_so_far, rows, chunk, rectified)
    return start + (len(inputs) + 1) * width


@jit
def _first_layer(weights: Floats, start: int, inputs: Floats, outputs: Floats) -> int:
    """Apply a layer to its inputs as they are, and return where the next layer starts."""
    return _products(weights, start, inputs, False, outputs)


@jit
def _layer(weights: Floats, start: int, inputs: Floats, outputs: Floats) -> int:
    """Apply a layer, and return where the next one starts. Leaving inputs out is the ReLU of the layer before."""
    return _products(weights, start, inputs, True, outputs)


@jit
def _tower(weights: Floats, start: int, observation: Bytes, width: int, outputs: Floats, scratch: FloatRows) -> int:
    """Work out the table's inputs and apply three layers to them. Return where the next layer starts.

    `start` is a place in the first network. At an expert's table, the same layers of that expert are applied.
    """
    inputs = scratch[_TABLE]
    first = scratch[_FIRST, :width]
    second = scratch[_SECOND, :width]
    take_survey(observation, scratch[_SURVEY])
    write_table_inputs(observation, scratch[_SURVEY], inputs, int(weights[TABLE_WIDTH]))
    for number, mark in enumerate(_EXPERT_MARKS):
        if inputs[mark]:
            start += (number + 1) * int(weights[EXPERT_STRIDE])
    start = _first_layer(weights, start, inputs[: int(weights[TABLE_WIDTH])], first)
    start = _layer(weights, start, first, second)
    return _layer(weights, start, second, outputs)


@jit
def write_logits(weights: Floats, observation: Bytes, cards: int, others: int, scratch: FloatRows) -> None:
    """Write the legal actions' logits to `scratch[LOGITS]`."""
    width = int(weights[HEAD_WIDTH])
    inputs = scratch[_ACTION, : int(weights[ACTION_WIDTH])]
    context = scratch[_CONTEXT, :width]
    first = scratch[_FIRST, :width]
    second = scratch[_SECOND, : width // 2]
    head_start = _tower(weights, HEADER, observation, int(weights[SUMMARY_WIDTH]), context, scratch)
    while cards | others:
        action, (cards, others) = pop_action(cards, others)
        write_action_inputs(observation, scratch[_SURVEY], action, scratch[_ACTION], len(inputs))
        start = _first_layer(weights, head_start, inputs, first)
        for unit in range(width):
            first[unit] += context[unit]
        start = _layer(weights, start, first, second)
        _layer(weights, start, second, scratch[LOGITS, action : action + 1])


@jit
def value_of(weights: Floats, observation: Bytes, scratch: FloatRows) -> float:
    """Return the critic's estimate of the observer's reward."""
    width = int(weights[CRITIC_WIDTH])
    # The critic's three layers, with their biases, end a network.
    critic_size = (int(weights[TABLE_WIDTH]) + width + 3) * width + 1
    start = len(weights) - len(_EXPERT_MARKS) * int(weights[EXPERT_STRIDE]) - critic_size
    _tower(weights, start, observation, width, scratch[_CONTEXT, :1], scratch)
    return float(scratch[_CONTEXT, 0])


@jit
def log_probability(action: int, cards: int, others: int, temperature: float, scratch: FloatRows) -> float:
    """Return the log probability of a legal action, after `write_logits`."""
    chosen = float(scratch[LOGITS, action])
    total = 0.0
    while cards | others:
        action, (cards, others) = pop_action(cards, others)
        total += math.exp(min((scratch[LOGITS, action] - chosen) / temperature, 50.0))
    return -math.log(total)


@jit
def network_action(weights: Floats, rng: int, observation: Bytes, cards: int, others: int, scratch: FloatRows) -> int:
    """Return the best action, or at a temperature above zero a sample from the policy."""
    best = any_action(rng, cards, others)
    best_score = -math.inf
    if count(cards) + count(others) == 1:
        return best
    write_logits(weights, observation, cards, others, scratch)
    while cards | others:
        action, (cards, others) = pop_action(cards, others)
        score = float(scratch[LOGITS, action])
        if weights[TEMPERATURE] > 0:
            rng = advance(scramble(rng))  # Off the caller's own sequence, which the next decision will use.
            gumbel_noise = -math.log(-math.log(fraction(rng) + 1e-300))
            score += weights[TEMPERATURE] * gumbel_noise
        if score > best_score:
            best = action
            best_score = score
    return best
