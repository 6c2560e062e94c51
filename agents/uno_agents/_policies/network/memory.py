"""A network's row: a seat's observation, its context, and a few tallies for each place from the last events.

The tallies read only what is public in an event. A context of zeros stands for rules with no variant.
"""

from uno_agents._policies.features import hand_size_at, players_in
from uno_env._encoding import layout as at
from uno_env._encoding.layout import MOST
from uno_env._engine import events
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NO_COLOR, NUM_COLORS, NUM_KINDS, color_of
from uno_env._jit.decorators import ByteRows, Bytes, IntegerRows, Integers, inline, jit
from uno_env._jit.intrinsics import copy_bytes, widen
from uno_env.encoding import CONTEXT_SECTIONS, CONTEXT_SIZE, OBSERVATION_SIZE

# The tallies of one place.
PLAYED = 0  # One for each colour and one for wilds.
(
    DRAWS,  # On its turn.
    PENALTIES,
    RUN,  # Cards played since it last drew.
    FRESH,  # Cards drawn since it last played.
    FINGERS,
    AT_LEADER,  # Those of its fingers that were at a smallest hand.
    AT_OBSERVER,
    POINTED_AT,
    CHALLENGES,
    BLUFFS,
    _SIZE,  # Its hand's size at the event being read.
    _WIDTH,
) = range(NO_COLOR + 1, NO_COLOR + 13)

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


@jit
def _was_leader(row: Bytes, pointer: int, target: int) -> bool:
    """Return whether the target had a smallest hand, the pointer's aside, at the event being read."""
    for place in range(players_in(row)):
        if place != pointer and recalled(row, place, _SIZE) < recalled(row, target, _SIZE):
            return False
    return True


@jit
def _tally_event(row: Bytes, kind: int, place: int, other: int, card: int, cards: int) -> None:
    """Add one event to the tallies. Events come newest first, so its change of a hand's size is undone."""
    if kind == events.PLAY or kind == events.SPEED_PLAY or kind == events.PILE_ADD:
        _add(row, place, PLAYED + color_of(card), 1)
        drawn_since = recalled(row, place, DRAWS) + recalled(row, place, PENALTIES)
        _add(row, place, RUN, drawn_since == 0)
        _add(row, place, _SIZE, 1)
    elif kind == events.DRAW or kind == events.FORCED_DRAW or kind == events.PILE_TAKE:
        played = 0
        for color in range(NUM_COLORS + 1):
            played += recalled(row, place, PLAYED + color)
        _add(row, place, DRAWS if kind == events.DRAW else PENALTIES, cards)
        _add(row, place, FRESH, 0 if played else cards)
        _add(row, place, _SIZE, -cards)
    elif kind == events.POINT:
        _add(row, place, FINGERS, 1)
        _add(row, place, AT_LEADER, _was_leader(row, place, other))
        _add(row, place, AT_OBSERVER, other == 0)
        _add(row, other, POINTED_AT, 1)
    elif kind == events.CHALLENGE or kind == events.GUILTY:
        _add(row, place, CHALLENGES if kind == events.CHALLENGE else BLUFFS, 1)


@jit
def write_memory(history: Integers, row: Bytes) -> None:
    """Write the tallies of these events to `row`, which starts with the same seat's observation.

    `history` has a row of `Game.events` in each integer. With no events, or only rows of zeros, it remembers nothing.
    Under the rule `rounds` it tallies only this round's, so that a network plays each round as it would a single one.
    """
    players = players_in(row)
    row[_REMEMBERS] = len(history) > 0 and history[len(history) - 1] != 0
    if not remembers(row):
        return
    for index in range(_TALLIES, _REMEMBERS):
        row[index] = 0
    for place in range(players):
        _add(row, place, _SIZE, hand_size_at(row, place))
    for index in range(len(history) - 1, -1, -1):
        word = widen(history[index])
        # Each field is a byte of the word. These four are stored plus one, so that zero means none.
        kind = (word & 255) - 1
        seat = (word >> 8 & 255) - 1
        other = (word >> 16 & 255) - 1
        card = (word >> 24 & 255) - 1
        if kind == events.ROUND and row[_ROUNDS]:
            break
        if 0 <= seat < players and other < players:
            # Events count seats clockwise, and an observation counts them in the direction of play.
            place = seat if row[at.CLOCKWISE] or seat == 0 else players - seat
            other = other if row[at.CLOCKWISE] or other <= 0 else players - other
            cards = max(word >> 56 & 255, 1)
            _tally_event(row, kind, place, max(other, 0), card % NUM_KINDS, cards)


@jit
def write_row(observations: ByteRows, contexts: ByteRows, histories: IntegerRows, index: int, row: Bytes) -> None:
    """Write the observation, context and tallies at `index` to `row`. One context may stand for all."""
    copy_bytes(row, 0, observations[index], OBSERVATION_SIZE)
    copy_bytes(row, CONTEXT, contexts[min(index, len(contexts) - 1)], CONTEXT_SIZE)
    write_memory(histories[index], row)
