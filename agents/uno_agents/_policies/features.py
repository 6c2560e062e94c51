"""Facts that agents work out from an observation. A place is a seat counted from the observer, who is 0."""

import numpy as np

from uno_env._encoding import layout as at
from uno_env._engine.cards import NUM_FACES, has
from uno_env._engine.editions import EDITIONS
from uno_env._jit.decorators import Bytes, jit
from uno_env._jit.intrinsics import bit, widen
from uno_env.encoding import CARD_NAMES, CONTEXT_SECTIONS

# Where some sections of a context start.
DECK = CONTEXT_SECTIONS["deck"].start
TEAM = CONTEXT_SECTIONS["team"].start
LAST_SIGNAL = CONTEXT_SECTIONS["signal"].start
TEAMS = CONTEXT_SECTIONS["teams"].start
SIGNALS = CONTEXT_SECTIONS["signals"].start
SEVEN_ZERO = CONTEXT_SECTIONS["seven_zero"].start

# By edition and card: the number of copies.
_DECKS = np.array([[edition.deck.get(name, 0) for name in CARD_NAMES] for edition in EDITIONS.values()], np.int16)


@jit
def seat_fact(observation: Bytes, place: int, column: int) -> int:
    """Return one column of what the observation says about the seat at `place`."""
    return widen(observation[at.SEATS + place * at.SEAT_WIDTH + column])


@jit
def hand_size_at(observation: Bytes, place: int) -> int:
    return seat_fact(observation, place, at.HAND_SIZE)


@jit
def players_in(observation: Bytes) -> int:
    return max(widen(observation[at.NUM_PLAYERS]), 2)


@jit
def held(observation: Bytes, card: int) -> int:
    """Return how many copies of a card the observer holds."""
    return widen(observation[at.HAND + card])


@jit
def held_of_color(observation: Bytes, color: int) -> int:
    """Return how many cards of a colour the observer holds."""
    total = 0
    for face in range(NUM_FACES):
        total += held(observation, color * NUM_FACES + face)
    return total


@jit
def in_view(observation: Bytes, card: int) -> int:
    """Return how many copies of a card the observer knows the whereabouts of."""
    seen = held(observation, card) + widen(observation[at.DISCARDS + card]) + widen(observation[at.KNOWN_CARDS + card])
    return seen + widen(observation[at.TOP] == card)


@jit
def unseen(observation: Bytes, card: int) -> int:
    """Return how many copies may be in the draw pile or hidden in other hands, if the deck is the edition's."""
    return max(widen(_DECKS[observation[at.EDITION], card]) - in_view(observation, card), 0)


@jit
def unseen_of_color(observation: Bytes, color: int) -> int:
    """Return the sum of `unseen` over a colour's cards."""
    total = 0
    for face in range(NUM_FACES):
        total += unseen(observation, color * NUM_FACES + face)
    return total


@jit
def partners_in(observation: Bytes, context: Bytes) -> int:
    """Return the set of the places of the observer's partners."""
    places = 0
    for place in range(2, players_in(observation) if context[TEAMS] else 0):
        places |= bit(place) if context[TEAM + place] == 1 else 0
    return places


@jit
def leaders(observation: Bytes, partners: int) -> tuple[int, int]:
    """Return the places of the first two opponents with the fewest cards. In a duel, both are the one opponent."""
    leader = runner_up = 1
    for place in range(2, players_in(observation)):
        size = hand_size_at(observation, place)
        if has(partners, place):
            continue
        if size < hand_size_at(observation, leader):
            leader, runner_up = place, leader
        elif runner_up == leader or size < hand_size_at(observation, runner_up):
            runner_up = place
    return leader, runner_up
