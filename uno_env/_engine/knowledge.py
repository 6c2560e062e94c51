"""Who knows for certain of which cards in other hands.

A note says that a holder has one copy of a kind, and which seats know it. A seat knows of as many copies as
it has notes. There are never more notes on a kind than copies of it, so the notes on `card` have the slots
from `first_copy[card]` to `first_copy[card + 1]`; a slot that no seat knows of is free. `known_cards` and
`known_colors` are running tallies of the notes, which spare an observation from reading them. A seat's tally
is the `PUBLIC` row plus its own, modulo 256, so a card that all can see changes two rows and not one per seat.
"""

from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS, color_of
from uno_env._engine.table import KNOWN_COLUMNS, PUBLIC, Table, all_seats, swap_bytes
from uno_env._jit.decorators import jit
from uno_env._jit.intrinsics import bit, lowest, widen, without_lowest

SPECTATOR = 1 << PUBLIC  # Knows what is public, and so marks it.
_HOLDER = PUBLIC + 1  # The bit of a note at which its holder starts, above the seats that know.


@jit
def everyone(table: Table) -> int:
    return all_seats(table) | SPECTATOR


@jit
def known_elsewhere(table: Table, seat: int, card: int) -> int:
    """How many copies a seat knows to be in other hands."""
    return (widen(table.known_cards[PUBLIC, card]) + widen(table.known_cards[seat, card])) & 255


@jit
def _add_to_row(table: Table, row: int, holder: int, card: int, change: int) -> None:
    table.known_cards[row, card] = (widen(table.known_cards[row, card]) + change) & 255
    colors = table.known_colors[row, holder]
    colors[color_of(card)] = (widen(colors[color_of(card)]) + change) & 255


@jit
def _tally(table: Table, seats: int, holder: int, card: int, change: int) -> None:
    if seats & SPECTATOR:
        _add_to_row(table, PUBLIC, holder, card, change)
        seats, change = all_seats(table) & ~seats, -change
    while seats:
        _add_to_row(table, lowest(seats), holder, card, change)
        seats = without_lowest(seats)


@jit
def noted_by(table: Table, slot: int, holder: int) -> int:
    note = widen(table.notes[slot])
    return note & (bit(_HOLDER) - 1) if note >> _HOLDER == holder else 0


@jit
def _write_note(table: Table, slot: int, holder: int, seats: int) -> None:
    table.notes[slot] = holder << _HOLDER | seats if seats else 0


@jit
def copies_known(table: Table, seats: int, holder: int, card: int) -> int:
    """How many copies in the hand one seat, given as a set, knows of."""
    copies = 0
    for slot in range(table.first_copy[card], table.first_copy[card + 1]):
        if noted_by(table, slot, holder) & seats:
            copies += 1
    return copies


@jit
def learn(table: Table, seats: int, holder: int, card: int) -> None:
    """The seats know of one more copy than they did."""
    seats &= ~bit(holder)
    _tally(table, seats, holder, card, 1)
    free = 0
    for slot in range(table.first_copy[card], table.first_copy[card + 1]):
        knowing = noted_by(table, slot, holder)
        if knowing:
            _write_note(table, slot, holder, knowing | seats)
            seats &= knowing
        elif table.notes[slot] == 0:
            free = slot
    if seats:
        _write_note(table, free, holder, seats)
        table.noted[holder] |= bit(card)


@jit
def forget(table: Table, seats: int, holder: int, card: int) -> None:
    """The seats know of one copy fewer, if they knew of any."""
    remaining = 0
    for slot in range(table.first_copy[card], table.first_copy[card + 1]):
        knowing = noted_by(table, slot, holder)
        if knowing:
            _tally(table, knowing & seats, holder, card, -1)
            _write_note(table, slot, holder, knowing & ~seats)
            remaining |= knowing & ~seats
            seats &= ~knowing
    if not remaining:
        table.noted[holder] &= ~bit(card)


@jit
def show_card(table: Table, holder: int, card: int) -> None:
    """Everyone now knows of a copy, which may be one that they knew of already."""
    forget(table, everyone(table), holder, card)
    learn(table, everyone(table), holder, card)


@jit
def show_hand(table: Table, seat: int, holder: int) -> None:
    cards = widen(table.held[holder])
    while cards:
        card = lowest(cards)
        for _ in range(copies_known(table, bit(seat), holder, card), widen(table.hands[holder, card])):
            learn(table, bit(seat), holder, card)
        cards = without_lowest(cards)


@jit
def swap_notes(table: Table, first: int, second: int) -> None:
    """What is known of two hands follows them. Until `hand_over`, a seat may so have notes on its own hand."""
    table.noted[first], table.noted[second] = table.noted[second], table.noted[first]
    for row in range(table.num_players):
        swap_bytes(table.known_colors[row, first], table.known_colors[row, second], KNOWN_COLUMNS)
    swap_bytes(table.known_colors[PUBLIC, first], table.known_colors[PUBLIC, second], KNOWN_COLUMNS)
    notes = table.notes
    for slot in range(table.first_copy[NUM_KINDS]):
        note = notes[slot]
        is_moved = (note != 0) & ((note >> _HOLDER == first) | (note >> _HOLDER == second))
        notes[slot] = note ^ (first ^ second) << _HOLDER if is_moved else note


@jit
def hand_over(table: Table, giver: int, holder: int) -> None:
    """A hand has come to a new holder, who needs no notes on it. Its giver knows every card.

    This is `forget` and `learn` for a whole hand at once, which is several times as quick.
    """
    theirs = table.known_colors[giver, holder]
    holders = table.known_colors[holder, holder]
    for color in range(KNOWN_COLUMNS):
        holders[color] = -widen(table.known_colors[PUBLIC, holder, color]) & 255
    cards = table.noted[holder] = widen(table.held[holder])
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        first, stop, copies = table.first_copy[card], table.first_copy[card + 1], widen(table.hands[holder, card])
        theirs[color_of(card)] = (widen(theirs[color_of(card)]) + copies) & 255
        table.known_cards[giver, card] = (widen(table.known_cards[giver, card]) + copies) & 255
        known = 0
        for slot in range(first, stop):
            knowing = noted_by(table, slot, holder)
            known, copies = known + (knowing >> holder & 1), copies - widen(knowing != 0)
            table.notes[slot] ^= knowing & bit(holder) | widen(knowing != 0) << giver
        table.known_cards[holder, card] = (widen(table.known_cards[holder, card]) - known) & 255
        for slot in range(first, stop):
            is_new = widen(table.notes[slot] == 0) & widen(copies > 0)
            table.notes[slot] |= is_new * (holder << _HOLDER | bit(giver))
            copies -= is_new


@jit
def _clear_row(table: Table, row: int) -> None:
    for card in range(NUM_KINDS):
        table.known_cards[row, card] = 0
    for holder in range(MAX_PLAYERS):
        for color in range(table.known_colors.shape[2]):
            table.known_colors[row, holder, color] = 0


@jit
def forget_everything(table: Table) -> None:
    for slot in range(len(table.notes)):
        table.notes[slot] = 0
    for seat in range(table.num_players):
        table.noted[seat] = 0
        _clear_row(table, seat)
    _clear_row(table, PUBLIC)
