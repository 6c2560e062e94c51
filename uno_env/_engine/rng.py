"""Random numbers: SplitMix64, whose whole state is one integer that a game carries with it."""

import numpy as np

from uno_env._jit.decorators import Bytes, Integers, entry, inline, jit
from uno_env._jit.intrinsics import (
    count,
    lowest,
    shift_right,
    signed,
    widen,
    without_lowest,
    wrapping_add,
    wrapping_multiply,
)

_INCREMENT = signed(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = signed(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = signed(0x94D049BB133111EB)
_USUAL_PLACES = 7


@jit
def advance(state: int) -> int:
    return wrapping_add(state, _INCREMENT)


@entry
def advanced(state: int, steps: int) -> int:
    return wrapping_add(state, wrapping_multiply(steps, _INCREMENT))


@jit
def scramble(state: int) -> int:
    """64 random-looking bits, different for every state. Zero gives zero."""
    state = wrapping_multiply(state ^ shift_right(state, 30), _FIRST_MULTIPLIER)
    state = wrapping_multiply(state ^ shift_right(state, 27), _SECOND_MULTIPLIER)
    return state ^ shift_right(state, 31)


@jit
def below(state: int, limit: int) -> int:
    """A uniform integer from 0 to `limit - 1`, for a small limit."""
    return (shift_right(scramble(state), 32) * limit) >> 32


@jit
def fraction(state: int) -> float:
    """A uniform number from 0 up to 1."""
    return shift_right(scramble(state), 11) / 2.0**53


@inline
def nth(members: int, place: int) -> int:
    """The member with `place` members below it. The first steps have no branch for the processor to guess wrong."""
    for step in range(_USUAL_PLACES):
        members &= wrapping_add(members, -widen(step < place))
    for _ in range(_USUAL_PLACES, place):
        members = without_lowest(members)
    return lowest(members)


@jit
def any_of(state: int, members: int) -> int:
    """A uniform member of a set that is not empty."""
    return nth(members, below(state, count(members)))


@jit
def any_card(state: int, copies: Bytes, size: int) -> int:
    """A uniform card out of `size` cards, given as the copies of each kind."""
    place, card = below(state, size), 0
    while place >= copies[card]:
        place -= widen(copies[card])
        card += 1
    return card


@jit
def shuffle(state: int, cards: Bytes, size: int) -> int:
    """Shuffle the first `size` cards, and return the advanced state."""
    for last in range(size - 1, 0, -1):
        state = advance(state)
        other = below(state, last + 1)
        cards[last], cards[other] = cards[other], cards[last]
    return state


@entry
def game_seed(seed: int, table_number: int, game_number: int) -> int:
    """The seed of one game in a seeded run. The first game at the first table has the run's own seed."""
    return wrapping_add(seed, scramble(wrapping_add(scramble(table_number), game_number)))


@entry
def _write_seeds(seed: int, table_numbers: Integers, game_numbers: Integers, seeds: Integers) -> None:
    for index in range(len(seeds)):
        seeds[index] = game_seed(seed, table_numbers[index], game_numbers[index])


def game_seeds(seed: int, table_numbers: Integers, game_numbers: Integers) -> Integers:
    seeds = np.empty_like(game_numbers)
    _write_seeds(signed(seed), table_numbers, game_numbers, seeds)
    return seeds
