"""The moves of the scripted players, and their probabilities, in compiled code."""

from uno_agents._policies.baselines import casual, heuristic
from uno_agents._policies.masks import actions_in
from uno_agents._policies.styles import bloc, bluffer, counter, grudge
from uno_agents._policies.variants import sensible, signaller
from uno_env._engine.actions import NUM_ACTIONS, PASS, Actions, allows, any_action
from uno_env._engine.rng import advanced, below, scramble
from uno_env._jit.decorators import ByteRows, Bytes, DoubleRows, Integers, Masks, entry, inline, jit
from uno_env._jit.intrinsics import count

STYLE_NAMES = ("random", "casual", "heuristic", "counter", "bluffer", "grudge", "bloc", "signaller")
HELD_OUT = ("grudge", "bloc")  # Never trained against, so that they can measure how an agent generalises.
RANDOM, CASUAL, HEURISTIC, COUNTER, BLUFFER, GRUDGE, BLOC, SIGNALLER = range(len(STYLE_NAMES))


@inline
def _liked(style: int, observation: Bytes, context: Bytes, cards: int, others: int, coin: bool) -> Actions:
    """Return the legal actions that a style likes best. Only `bluffer` reads the coin."""
    if style == RANDOM:
        return cards, others
    if style == SIGNALLER:
        return signaller(observation, context, cards, others)
    cards, others = sensible(observation, context, cards, others)
    if style == HEURISTIC:
        return heuristic(observation, cards, others)
    if style == CASUAL:
        return casual(observation, cards, others)
    if style == COUNTER:
        return counter(observation, cards, others)
    if style == BLUFFER:
        return bluffer(observation, cards, others, coin)
    if style == GRUDGE:
        return grudge(observation, cards, others)
    return bloc(observation, cards, others)


@jit
def decide(style: int, rng: int, observation: Bytes, context: Bytes, cards: int, others: int) -> int:
    """Return one of the actions that a style likes best, drawn uniformly."""
    coin = style == BLUFFER and below(scramble(rng), 2) == 0
    cards, others = _liked(style, observation, context, cards, others, coin)
    return any_action(rng, cards, others)


@jit
def probability_of(style: int, observation: Bytes, context: Bytes, cards: int, others: int, action: int) -> float:
    """Return the probability that `decide` gives this action."""
    sides = 2 if style == BLUFFER else 1  # Of the coin that it tosses.
    total = 0.0
    for side in range(sides):
        liked_cards, liked_others = _liked(style, observation, context, cards, others, side == 1)
        total += allows(liked_cards, liked_others, action) / (count(liked_cards) + count(liked_others))
    return total / sides


@entry
def write_probabilities(style: int, observations: ByteRows, contexts: ByteRows, masks: Masks, out: DoubleRows) -> None:
    """Write each legal action's probability to `out`. One context may stand for all rows."""
    for row in range(len(out)):
        cards, others = actions_in(masks[row])
        context = contexts[min(row, len(contexts) - 1)]
        for action in range(NUM_ACTIONS):
            if masks[row, action]:
                out[row, action] = probability_of(style, observations[row], context, cards, others, action)


@entry
def decide_rows(
    start: int,
    stop: int,
    style: int,
    rng: int,
    observations: ByteRows,
    contexts: ByteRows,
    masks: Masks,
    actions: Integers,
) -> None:
    """Write an action for each row from `start` up to `stop`. A row with no legal action gets a pass."""
    for row in range(start, stop):
        cards, others = actions_in(masks[row])
        row_rng = advanced(rng, row + 1)
        context = contexts[min(row, len(contexts) - 1)]  # One context may stand for all.
        actions[row] = decide(style, row_rng, observations[row], context, cards, others) if cards | others else PASS
