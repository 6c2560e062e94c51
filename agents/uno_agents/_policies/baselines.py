"""The three baselines: `random`, `casual` and `heuristic`. Published figures rest on them, so they are frozen.

A style is a function from an observation and the legal actions to those that it likes best. It plays one uniformly.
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
    """Add a candidate to the set of those with the highest score so far."""
    if score < best_score:
        return best, best_score
    return bit(member) | (best if score == best_score else 0), score


@jit
def casual(observation: Bytes, cards: int, others: int) -> Actions:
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
    best, most = 0, 0
    for color in range(NUM_COLORS):
        if has(colors, color):
            best, most = keep_best(best, most, color, held_of_color(observation, color))
    return best


@jit
def opponents_in(others: int) -> int:
    """The legal places, with oneself only when no other is legal."""
    places = (others & ANY_SEAT) >> NUM_COLORS
    return places & ~bit(0) or places


@jit
def smallest_hands(observation: Bytes, places: int) -> int:
    best, score = 0, LOWEST_SCORE
    while places:
        best, score = keep_best(best, score, lowest(places), -hand_size_at(observation, lowest(places)))
        places = without_lowest(places)
    return best


@jit
def card_score(observation: Bytes, card: int) -> int:
    if color_of(card) == NO_COLOR:
        return -70 if card == PILE_UP else -150 if card == DRAW_FOUR else -100
    action_bonus = 40 if hand_size_at(observation, 1) <= 2 else 3
    return 10 * held_of_color(observation, color_of(card)) + (0 if is_number(card) else action_bonus)


@jit
def _best_cards(observation: Bytes, cards: int) -> int:
    best, score = 0, LOWEST_SCORE
    while cards:
        best, score = keep_best(best, score, lowest(cards), card_score(observation, lowest(cards)))
        cards = without_lowest(cards)
    return best


@jit
def heuristic(observation: Bytes, cards: int, others: int) -> Actions:
    if others & ANY_COLOR:
        return 0, _most_held_colors(observation, others)
    if others & ANY_SEAT:
        return 0, seat_actions(smallest_hands(observation, opponents_in(others)))
    if cards and (observation[at.QUESTION] == TURN or observation[at.QUESTION] == PILE):
        return _best_cards(observation, cards), 0
    return casual(observation, cards, others)
