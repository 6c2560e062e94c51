"""The three baselines: `random`, `casual` and `heuristic`. Published figures rest on them, so they are frozen.

A style is a function from an observation and the legal actions to those that it likes best. It plays one uniformly.
A set of actions is two bit sets: `cards`, of the cards to play, and `others`, of all other actions.
"""

from uno_agents._policies.features import hand_size_at, held_of_color
from uno_env._encoding import layout as at
from uno_env._engine.actions import (
    ANY_COLOR,
    ANY_SEAT,
    CALL_UNO,
    CATCH_PLAYER,
    CHALLENGE,
    PASS,
    PILE,
    SPEED,
    TURN,
    Actions,
    only,
    seat_actions,
    single,
)
from uno_env._engine.cards import DRAW_FOUR, NO_COLOR, NUM_COLORS, PILE_UP, color_of, has, is_number
from uno_env._jit.decorators import Bytes, jit
from uno_env._jit.intrinsics import bit, lowest, without_lowest

LOWEST_SCORE = -(2**31)


@jit
def keep_best(best: int, best_score: int, member: int, score: int) -> tuple[int, int]:
    """Return the set of the candidates with the highest score, and that score, after one more candidate."""
    if score < best_score:
        return best, best_score
    return bit(member) | (best if score == best_score else 0), score


@jit
def casual(observation: Bytes, cards: int, others: int) -> Actions:
    """Return any card, if one can be played. It jumps in only on a match, calls UNO, and avoids challenging."""
    if observation[at.QUESTION] == SPEED and has(cards, observation[at.TOP]):
        return single(observation[at.TOP])
    if observation[at.QUESTION] == SPEED and others & only(PASS):
        return single(PASS)
    if cards:
        return cards, 0
    if others & (only(CALL_UNO) | only(CATCH_PLAYER)):
        others &= ~only(PASS)
    return 0, others & ~only(CHALLENGE) or others


@jit
def _most_held_colors(observation: Bytes, colors: int) -> int:
    """Return those of `colors` that the hand has most cards of."""
    best = 0
    most = 0
    for color in range(NUM_COLORS):
        if has(colors, color):
            best, most = keep_best(best, most, color, held_of_color(observation, color))
    return best


@jit
def opponents_in(others: int) -> int:
    """Return the places that may be chosen, with the observer's only when no other is legal."""
    places = (others & ANY_SEAT) >> NUM_COLORS
    return places & ~bit(0) or places


@jit
def smallest_hands(observation: Bytes, places: int) -> int:
    """Return those of `places` that have the fewest cards."""
    best = 0
    score = LOWEST_SCORE
    while places:
        place = lowest(places)
        best, score = keep_best(best, score, place, -hand_size_at(observation, place))
        places = without_lowest(places)
    return best


@jit
def card_score(observation: Bytes, card: int) -> int:
    """Return how much `heuristic` wants to play a card. It leads with its longest colour, and saves its wilds."""
    if color_of(card) == NO_COLOR:
        if card == PILE_UP:
            return -70
        return -150 if card == DRAW_FOUR else -100
    action_bonus = 40 if hand_size_at(observation, 1) <= 2 else 3
    return 10 * held_of_color(observation, color_of(card)) + (0 if is_number(card) else action_bonus)


@jit
def _best_cards(observation: Bytes, cards: int) -> int:
    """Return those of `cards` that have the highest `card_score`."""
    best = 0
    score = LOWEST_SCORE
    while cards:
        card = lowest(cards)
        best, score = keep_best(best, score, card, card_score(observation, card))
        cards = without_lowest(cards)
    return best


@jit
def heuristic(observation: Bytes, cards: int, others: int) -> Actions:
    """Return its most held colours, the smallest hands or its best cards. Otherwise it plays as `casual` does."""
    if others & ANY_COLOR:
        return 0, _most_held_colors(observation, others)
    if others & ANY_SEAT:
        return 0, seat_actions(smallest_hands(observation, opponents_in(others)))
    if cards and (observation[at.QUESTION] == TURN or observation[at.QUESTION] == PILE):
        return _best_cards(observation, cards), 0
    return casual(observation, cards, others)
