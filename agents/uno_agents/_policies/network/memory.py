"""A network's row: a seat's observation, its context, and a few tallies for each place from the last events.

The tallies read only what is public in an event. A context of zeros stands for rules with no variant.
"""

import numpy as np

from uno_agents._policies.features import hand_size_at, players_in
from uno_env._encoding import layout as at
from uno_env._encoding.layout import MOST
from uno_env._engine import events
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NO_COLOR, NUM_KINDS, color_of, has
from uno_env._jit.decorators import ByteRows, Bytes, IntegerRows, Integers, inline, jit
from uno_env._jit.intrinsics import copy_bytes, widen
from uno_env.encoding import CONTEXT_SECTIONS, CONTEXT_SIZE, OBSERVATION_SIZE

# The tallies of one place.
PLAYED = 0  # One for each colour and one for wilds.
(
    DRAWS,  # On its turn.
    PENALTIES,
    RUN,  # Cards played since it last drew.
    FRESH,  # Cards drawn since it last played. It must follow RUN.
    FINGERS,
    AT_LEADER,  # Those of its fingers that were at a smallest hand.
    AT_OBSERVER,
    POINTED_AT,
    CHALLENGES,
    BLUFFS,
    _SIZE,  # Its hand's size at the event being read.
    _WIDTH,
) = range(NO_COLOR + 1, NO_COLOR + 13)

# By an event's kind plus one, the tally that counts it. A kind that none counts adds 0 to the size.
_TALLY_OF_KIND = np.full(256, _SIZE, np.uint8)
for _tally, _kinds in {
    PLAYED: (events.PLAY, events.SPEED_PLAY, events.PILE_ADD),
    DRAWS: (events.DRAW,),
    PENALTIES: (events.FORCED_DRAW, events.PILE_TAKE),
    FINGERS: (events.POINT,),
    CHALLENGES: (events.CHALLENGE,),
    BLUFFS: (events.GUILTY,),
}.items():
    _TALLY_OF_KIND[np.add(_kinds, 1)] = _tally

# Where each part of a row starts.
CONTEXT = OBSERVATION_SIZE
_ROUNDS = CONTEXT + CONTEXT_SECTIONS["rounds"].start
_TALLIES = CONTEXT + CONTEXT_SIZE
_REMEMBERS = _TALLIES + MAX_PLAYERS * _WIDTH  # A flag: whether the tallies are filled in.
ROW_SIZE = _REMEMBERS + 1
MAX_TALLIED_EVENTS = MOST - 1  # So that a tally fits in a byte.


@inline
def remembers(row: Bytes) -> bool:
    """Return whether the row has tallies of events."""
    return bool(row[_REMEMBERS] != 0)


@inline
def recalled(row: Bytes, place: int, tally: int) -> int:
    """Return one tally of the seat at `place`."""
    return widen(row[_TALLIES + place * _WIDTH + tally])


@inline
def _add(row: Bytes, place: int, tally: int, amount: int) -> None:
    """Add to a tally, keeping it within a byte."""
    row[_TALLIES + place * _WIDTH + tally] = min(max(recalled(row, place, tally) + amount, 0), MOST)


@inline
def _tally_finger(row: Bytes, players: int, pointer: int, target: int) -> None:
    smallest = MOST  # Of the hands at the event being read, the pointer's aside.
    for place in range(players):
        smallest = min(smallest, MOST if place == pointer else recalled(row, place, _SIZE))
    _add(row, pointer, AT_LEADER, recalled(row, target, _SIZE) <= smallest)
    _add(row, pointer, AT_OBSERVER, target == 0)
    _add(row, target, POINTED_AT, 1)


@inline
def _place_of(seat: int, players: int, is_clockwise: bool) -> int:
    """Events count seats clockwise, and an observation counts them in the direction of play."""
    return seat if is_clockwise or seat == 0 else players - seat


@jit
def write_memory(history: Integers, row: Bytes) -> None:
    """Write the tallies of these events to `row`, which starts with the same seat's observation.

    `history` has a row of `Game.events` in each integer. With no events, or only rows of zeros, it remembers nothing.
    Under the rule `rounds` it tallies only this round's, so that a network plays each round as it would a single one.

    Events are read newest first, so their changes of a hand's size are undone. The processor cannot predict their
    kinds, so each goes through the same steps, with amounts of 0 where they do not apply.
    """
    players = players_in(row)
    row[_REMEMBERS] = len(history) > 0 and history[len(history) - 1] != 0
    if not remembers(row):
        return
    for index in range(_TALLIES, _REMEMBERS):
        row[index] = 0
    for place in range(players):
        _add(row, place, _SIZE, hand_size_at(row, place))
    is_clockwise = row[at.CLOCKWISE] != 0
    last_kind = events.ROUND + 1 if row[_ROUNDS] else 0  # Rows of zeros come only before the first event.
    have_played = have_drawn = 0  # Sets of places, since the event being read.
    for index in range(len(history) - 1, -1, -1):
        word = widen(history[index])
        # Each field is a byte of the word. These four are stored plus one, so that zero means none.
        kind_plus_one = word & 255
        seat = (word >> 8 & 255) - 1
        other = (word >> 16 & 255) - 1
        card = (word >> 24 & 255) - 1
        if kind_plus_one == last_kind:
            break
        if not (0 <= seat < players and other < players):
            continue
        place = _place_of(seat, players, is_clockwise)
        tally = widen(_TALLY_OF_KIND[kind_plus_one])
        plays = widen(tally == PLAYED)
        draws = widen(tally == DRAWS) | widen(tally == PENALTIES)
        cards = draws * max(word >> 56 & 255, 1)
        counts = widen(tally != _SIZE)
        _add(row, place, tally + plays * color_of(card % NUM_KINDS), max(cards, counts))
        _add(row, place, RUN + draws, plays * (1 - has(have_drawn, place)) + cards * (1 - has(have_played, place)))
        _add(row, place, _SIZE, plays - cards)
        have_played |= plays << place
        have_drawn |= draws << place
        if tally == FINGERS:
            _tally_finger(row, players, place, _place_of(max(other, 0), players, is_clockwise))


@jit
def write_row(observations: ByteRows, contexts: ByteRows, histories: IntegerRows, index: int, row: Bytes) -> None:
    """Write the observation, context and tallies at `index` to `row`. One context may stand for all."""
    copy_bytes(row, 0, observations[index], OBSERVATION_SIZE)
    copy_bytes(row, CONTEXT, contexts[min(index, len(contexts) - 1)], CONTEXT_SIZE)
    write_memory(histories[index], row)
