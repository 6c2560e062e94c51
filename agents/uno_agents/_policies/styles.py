"""Four more scripted players, for variety. Each is `heuristic` wherever it has no opinion of its own."""

from uno_agents._policies.baselines import LOWEST_SCORE, card_score, heuristic, keep_best, opponents_in, smallest_hands
from uno_agents._policies.features import hand_size_at, held, held_of_color, players_in, seat_fact, unseen_of_color
from uno_env._encoding import layout as at
from uno_env._engine.actions import (
    ANY_COLOR,
    ANY_SEAT,
    CHALLENGE,
    COLOR,
    FIRST_SEAT,
    TURN,
    Actions,
    only,
    seat_actions,
    single,
)
from uno_env._engine.cards import (
    DRAW_FOUR,
    DRAW_TWO,
    NO_COLOR,
    NUM_COLORS,
    SKIP,
    cards_of_face,
    color_of,
    has,
    is_number,
)
from uno_env._jit.decorators import Bytes, jit
from uno_env._jit.intrinsics import bit, lowest, widen, without_lowest

_CLOSE_TO_OUT = 3
_SUSPICIOUS_HAND = 4
_AT_POINTER = 1  # In `pointed_at`: at the observer.


@jit
def _color_merit(observation: Bytes, color: int) -> int:
    """Return a score that is high when few of the colour are unseen, or a next player who is nearly out lacks it."""
    lacking = seat_fact(observation, 1, at.MAY_HOLD + color) == 0
    bonus = 25 if lacking and hand_size_at(observation, 1) <= _CLOSE_TO_OUT else 0
    return bonus - unseen_of_color(observation, color) // 3


@jit
def _counted_score(observation: Bytes, card: int) -> int:
    """Return `card_score`, plus the merit of the card's colour and a bonus for a twin to jump in with."""
    score = card_score(observation, card)
    if color_of(card) == NO_COLOR:
        return score
    can_jump_on_it = is_number(card) and held(observation, card) > 1 and observation[at.SPEED_PLAY] > 0
    return score + _color_merit(observation, color_of(card)) + (25 if can_jump_on_it else 0)


@jit
def counter(observation: Bytes, cards: int, others: int) -> Actions:
    """Return the best moves by counting cards and remembering draws. It leads with twins that it can jump in on."""
    best = 0
    score = LOWEST_SCORE
    if observation[at.QUESTION] == COLOR and others & ANY_COLOR:
        for color in range(NUM_COLORS):
            if has(others, color):
                merit = 10 * held_of_color(observation, color) + _color_merit(observation, color)
                best, score = keep_best(best, score, color, merit)
        return 0, best
    if observation[at.QUESTION] == TURN and cards:
        while cards:
            card = lowest(cards)
            best, score = keep_best(best, score, card, _counted_score(observation, card))
            cards = without_lowest(cards)
        return best, 0
    return heuristic(observation, cards, others)


@jit
def bluffer(observation: Bytes, cards: int, others: int, coin: bool) -> Actions:
    """Return a Wild Draw Four if `coin` is set or the next hand is small, and a challenge of one from a large hand."""
    if (
        observation[at.QUESTION] == TURN
        and has(cards, DRAW_FOUR)
        and (coin or hand_size_at(observation, 1) <= _CLOSE_TO_OUT)
    ):
        return single(DRAW_FOUR)
    if others & only(CHALLENGE) and not cards and hand_size_at(observation, observation[at.TURN]) >= _SUSPICIOUS_HAND:
        return single(CHALLENGE)
    return heuristic(observation, cards, others)


@jit
def grudge(observation: Bytes, cards: int, others: int) -> Actions:
    """Return the moves that aim its finger, targets, Skips and Draw Twos at whoever last pointed at it."""
    enemies = 0
    for place in range(1, players_in(observation)):
        enemies |= bit(place) if seat_fact(observation, place, at.POINTED_AT) == _AT_POINTER else 0
    if opponents_in(others) & enemies:
        return 0, seat_actions(opponents_in(others) & enemies)
    attacks = cards & (cards_of_face(SKIP) | cards_of_face(DRAW_TWO))
    if observation[at.QUESTION] == TURN and attacks and has(enemies, 1):
        return attacks, 0
    return heuristic(observation, cards, others)


@jit
def bloc(observation: Bytes, cards: int, others: int) -> Actions:
    """Return the first of the smallest hands from the card's player on, so that its copies all agree."""
    if others & ANY_SEAT:
        smallest = smallest_hands(observation, opponents_in(others))
        from_player = smallest & -bit(widen(observation[at.TURN]))
        return single(FIRST_SEAT + lowest(from_player or smallest))
    return heuristic(observation, cards, others)
