"""How the scripted players cope with teams, signals and the 7-0 rule, and the one that signals.

Each habit narrows the moves that a style then chooses among. With its option off, it leaves them as they are.
"""

from uno_agents._policies.baselines import LOWEST_SCORE, heuristic, keep_best, opponents_in, smallest_hands
from uno_agents._policies.features import LAST_SIGNAL, SEVEN_ZERO, SIGNALS, TEAMS, hand_size_at, partners_in, players_in
from uno_env._encoding import layout as at
from uno_env._engine.actions import (
    ANY_SEAT,
    CATCH,
    COLOR,
    DRAWN,
    PASS,
    SIGNAL,
    SPEED,
    TURN,
    Actions,
    only,
    seat_actions,
)
from uno_env._engine.cards import cards_of_color, cards_of_face, has
from uno_env._engine.passing import SEVEN, ZERO
from uno_env._jit.decorators import Bytes, inline, jit
from uno_env._jit.intrinsics import bit, lowest, widen, without_lowest

_WORTH_A_DRAW = 2  # Rather than lose by so many cards in a swap, it draws.


@jit
def _spare_partners(observation: Bytes, context: Bytes, others: int) -> int:
    """Return `others` without catching a partner, or choosing a partner or itself, unless nothing else is legal."""
    partners = partners_in(observation, context)
    if observation[at.QUESTION] == CATCH and has(partners, observation[at.TURN]):
        return others & only(PASS) or others
    return others & ~seat_actions(partners | bit(0)) or others


@jit
def _gain_of_passing(observation: Bytes, context: Bytes, face: int) -> int:
    """Return how many cards fewer it holds if it plays a 7 or a 0, than if it plays any other."""
    places = bit(players_in(observation)) - 1 & ~bit(0) & ~partners_in(observation, context)
    giver = lowest(smallest_hands(observation, places)) if face == SEVEN and places else players_in(observation) - 1
    return hand_size_at(observation, 0) - 1 - hand_size_at(observation, giver)


@jit
def _mind_sevens_and_zeros(observation: Bytes, context: Bytes, cards: int, others: int) -> Actions:
    """Return the actions, with only the cards that gain most by passing hands, or none if even those lose much."""
    sevens = cards & cards_of_face(SEVEN)
    zeros = cards & cards_of_face(ZERO)
    if not sevens | zeros or hand_size_at(observation, 0) == 1:
        return cards, others
    gain_of_seven = _gain_of_passing(observation, context, SEVEN)
    gain_of_zero = _gain_of_passing(observation, context, ZERO)
    best = 0
    most = LOWEST_SCORE
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        gain = gain_of_seven if has(sevens, card) else gain_of_zero if has(zeros, card) else 0
        best, most = keep_best(best, most, card, gain)
    if most <= -_WORTH_A_DRAW and others:
        best = 0
    return best, others


@inline
def sensible(observation: Bytes, context: Bytes, cards: int, others: int) -> Actions:
    """Return the actions that give no signal, spare its partners, and swap for the smallest hand."""
    question = observation[at.QUESTION]
    if question == SIGNAL:
        return cards, others & only(PASS) or others
    if context[TEAMS]:
        others = _spare_partners(observation, context, others)
    if context[SEVEN_ZERO]:
        if others & ANY_SEAT and observation[at.TOP_FACE] == SEVEN:
            return cards, seat_actions(smallest_hands(observation, opponents_in(others)))
        if question == SPEED and others:
            cards &= bit(observation[at.TOP])
        if question == TURN or question == DRAWN or question == SPEED:
            return _mind_sevens_and_zeros(observation, context, cards, others)
    return cards, others


@jit
def _color_wanted(observation: Bytes, context: Bytes) -> int:
    """Return the last signal of the partner that is nearest to out, if it has fewer cards than the observer, or -1."""
    partners = partners_in(observation, context)
    if not partners or not context[SIGNALS]:
        return -1
    place = lowest(smallest_hands(observation, partners))
    is_ahead = hand_size_at(observation, place) < hand_size_at(observation, 0)
    return widen(context[LAST_SIGNAL + place]) - 1 if is_ahead else -1


@jit
def signaller(observation: Bytes, context: Bytes, cards: int, others: int) -> Actions:
    """Return the moves that signal its most held colour, and play or name that of a partner who is ahead of it."""
    question = observation[at.QUESTION]
    if question != SIGNAL:
        cards, others = sensible(observation, context, cards, others)
    color = _color_wanted(observation, context)
    if color >= 0 and question == COLOR:
        others = others & bit(color) or others
    elif color >= 0 and question == TURN:
        cards = cards & cards_of_color(color) or cards
    return heuristic(observation, cards, others)
