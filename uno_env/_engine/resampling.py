"""Redrawing all that one seat does not know.

The result depends only on the seed and on what the seat knows: two games that it cannot tell apart give the
same new game.
"""

import numpy as np

from uno_env._engine.actions import CATCH, DRAWN, PASS, POINT, SPEED, TURN, any_action
from uno_env._engine.cards import DRAW_FOUR, NUM_KINDS, has, is_number
from uno_env._engine.events import stop_logging
from uno_env._engine.flow import legal_actions
from uno_env._engine.hands import holds_color
from uno_env._engine.knowledge import SPECTATOR, copies_known, everyone, forget_everything, known_elsewhere, learn
from uno_env._engine.piles import FACE_UP, shuffle_draw_pile
from uno_env._engine.questions import ask, ask_next_waiting, ask_sealed, sealed_seats, speed_rivals
from uno_env._engine.rng import advance, below, scramble, shuffle
from uno_env._engine.table import (
    MAX_CARDS,
    SPEED_HOLDERS,
    Table,
    Tables,
    all_seats,
    empty_tables,
    hand_size,
    place_of,
    seat_after,
)
from uno_env._engine.visibility import public_phase
from uno_env._jit.decorators import ByteRows, Bytes, Integers, entry, jit
from uno_env._jit.intrinsics import bit, widen

# The rows of the scratch array: copies of each kind whose place the seat does not know, copies that it
# cannot rule out of the draw pile, and a list of cards.
_UNSEEN, _DRAWABLE, _POOL = range(3)
SCRATCH_SHAPE = (3, MAX_CARDS)


@jit
def _saw_drawn(table: Table, seat: int, place: int) -> bool:
    return place >= table.draw_size and widen(table.drawn_by[place]) in (seat, FACE_UP)


@jit
def _count_unseen(real: Table, seat: int, unseen: Bytes, drawable: Bytes) -> None:
    """The draw pile can only hold cards that were shuffled into it, and that the seat has not seen leave."""
    for card in range(NUM_KINDS):
        unseen[card] = drawable[card] = 0
    for place in range(real.shuffled_size):
        unseen[real.draw_pile[place]] += place < real.draw_size
        drawable[real.draw_pile[place]] += not _saw_drawn(real, seat, place)
    for holder in range(real.num_players):
        if holder != seat:
            for card in range(NUM_KINDS):
                unseen[card] += real.hands[holder, card]
    for card in range(NUM_KINDS):
        unseen[card] -= known_elsewhere(real, seat, card)


@jit
def _knows_draw_four_is_in_pile(table: Table, seat: int) -> bool:
    """One was shuffled back at the start, and the seat has seen every card drawn since."""
    for place in range(table.draw_size, table.returned_size):
        if not _saw_drawn(table, seat, place) or table.draw_pile[place] == DRAW_FOUR:
            return False
    return table.returned_size > 0


@jit
def _redraw_pile(world: Table, seat: int, scratch: ByteRows) -> None:
    """Fill the draw pile, and leave the other unseen cards shuffled in the pool, from `draw_size` on."""
    unseen, drawable, pool = scratch[_UNSEEN], scratch[_DRAWABLE], scratch[_POOL]
    fixed = size = 1 if _knows_draw_four_is_in_pile(world, seat) else 0
    pool[0] = DRAW_FOUR
    for card in range(NUM_KINDS):
        for _ in range(fixed if card == DRAW_FOUR else 0, widen(min(unseen[card], drawable[card]))):
            pool[size] = card
            size += 1
    world.random = shuffle(world.random, pool[fixed:], size - fixed)
    for card in range(NUM_KINDS):
        for _ in range(widen(drawable[card]), widen(unseen[card])):
            pool[size] = card
            size += 1
    world.random = shuffle(world.random, pool[world.draw_size :], size - world.draw_size)
    for place in range(world.draw_size):
        world.draw_pile[place] = pool[place]
    if fixed:
        shuffle_draw_pile(world)


@jit
def _redraw_past_draws(world: Table, seat: int, drawable: Bytes) -> None:
    """Overwrite the record of what other seats really drew, with the cards that are left to explain."""
    for place in range(world.draw_size):
        drawable[world.draw_pile[place]] -= 1
    card = 0
    for place in range(world.draw_size, MAX_CARDS):
        if place >= world.shuffled_size:
            world.draw_pile[place] = world.drawn_by[place] = 0
        elif not _saw_drawn(world, seat, place):
            while drawable[card] == 0:
                card += 1
            drawable[card] -= 1
            world.draw_pile[place] = card


@jit
def _keep_known_cards(real: Table, world: Table, seat: int, holder: int) -> int:
    """Cut another hand down to what the seat knows of it. Returns how many cards that is."""
    size = 0
    world.held[holder] = 0
    for card in range(NUM_KINDS):
        known = copies_known(real, bit(seat), holder, card) if has(real.noted[holder], card) else 0
        world.hands[holder, card] = known
        world.held[holder] |= bit(card) if known else 0
        size += known
    return size


@jit
def _redraw_hand(real: Table, world: Table, seat: int, holder: int, pool: Bytes) -> int:
    """Fill a hand from the pool, as if in the order drawn. Returns how many cards that took."""
    known = _keep_known_cards(real, world, seat, holder)
    for size in range(known, hand_size(world, holder) + 1):
        if holder == world.turn and size == world.size_after_play and _draw_four_is_pending(world):
            world.bluffed = holds_color(world, holder, world.bluff_color)
        if size < hand_size(world, holder):
            card = widen(pool[size - known])
            world.hands[holder, card] += 1
            world.held[holder] |= bit(card)
            if holder == world.turn and world.phase == DRAWN:
                world.drawn = card
    return hand_size(world, holder) - known


@jit
def _draw_four_is_pending(table: Table) -> bool:
    return table.top == DRAW_FOUR and table.penalty > 0


@jit
def _redraw_cards(real: Table, world: Table, seat: int, scratch: ByteRows) -> None:
    _redraw_pile(world, seat, scratch)
    dealt = widen(world.draw_size)
    for holder in range(world.num_players):
        if holder != seat:
            dealt += _redraw_hand(real, world, seat, holder, scratch[_POOL, dealt:])


@jit
def _keep_own_notes(real: Table, world: Table, seat: int) -> None:
    """What is public stays, and what the seat knows. What others know in private goes."""
    forget_everything(world)
    for holder in range(real.num_players):
        for card in range(NUM_KINDS):
            if has(real.noted[holder], card):
                public = copies_known(real, SPECTATOR, holder, card)
                for _ in range(public):
                    learn(world, everyone(world), holder, card)
                for _ in range(public, copies_known(real, bit(seat), holder, card)):
                    learn(world, bit(seat), holder, card)


@jit
def _seats_after(table: Table, seat: int) -> int:
    """The seats that a sealed question reaches after this one."""
    later = 0
    for place in range(place_of(table, table.turn, seat) + 1, table.num_players):
        later |= bit(seat_after(table, table.turn, place))
    return later


@jit
def _redraw_speed_question(real: Table, world: Table, seat: int) -> bool:
    """Ask the new holders. Returns False if the seat's own mask or claim rules these hands out."""
    rivals, later = speed_rivals(world), _seats_after(world, seat)
    waiting, possible = rivals, True
    if seat == real.turn:
        waiting = rivals if real.phase == SPEED else 0
        possible = real.phase == TURN or rivals != 0
    elif seat == real.asked:
        waiting = rivals & (later | bit(seat))
    elif has(real.waiting, seat):
        possible = rivals & ~later != bit(seat)
    elif has(rivals, seat):
        waiting = rivals & later
        possible = waiting != 0 or real.answers[seat] == PASS or real.turn_player_speed > 0
    ask(world, TURN, world.turn)
    if waiting:
        world.phase, world.waiting = SPEED, waiting
        ask_next_waiting(world, world.turn)
    return possible


@jit
def _redraw_answer(world: Table, other: int) -> int:
    """Any answer that the seat could have given, except a wrong claim."""
    world.random = advance(world.random)
    if world.phase == SPEED:
        return world.top if has(world.held[other], world.top) and below(world.random, 2) else PASS
    cards, others = legal_actions(world, other)
    return any_action(world.random, cards, others)


@jit
def _redraw_answers(real: Table, world: Table, seat: int) -> None:
    sealed = world.phase == SPEED or world.phase == CATCH or world.phase == POINT
    asked = all_seats(world) & ~(0 if world.phase == POINT else bit(world.turn)) if sealed else 0
    for other in range(world.num_players):
        if other != seat:
            world.answers[other] = _redraw_answer(world, other) if has(asked & ~world.waiting, other) else PASS
            world.points_lost[other] = 0
    # An old answer is wiped when a question is opened, which the seat may not know has happened.
    answered = has(speed_rivals(world) if public_phase(world) == TURN else asked, seat)
    world.answers[seat] = real.answers[seat] if answered else PASS


@jit
def resample(real: Table, world: Table, seat: int, seed: int, scratch: ByteRows) -> None:
    """Redraw `world`, which starts as a copy of `real`."""
    stop_logging(world)
    world.random = scramble(seed)
    world.drawn = real.drawn if real.phase == DRAWN else 0
    world.bluffed = real.bluffed and _draw_four_is_pending(real)
    before_turn = (real.phase == SPEED or real.phase == TURN) and is_number(real.top)
    secret_question = before_turn and real.speed_play == SPEED_HOLDERS
    _count_unseen(real, seat, scratch[_UNSEEN], scratch[_DRAWABLE])
    _redraw_cards(real, world, seat, scratch)
    while secret_question and not _redraw_speed_question(real, world, seat):
        _redraw_cards(real, world, seat, scratch)
    _redraw_past_draws(world, seat, scratch[_DRAWABLE])
    _keep_own_notes(real, world, seat)
    _redraw_answers(real, world, seat)


@entry
def _resample_rows(
    tables: Tables, rows: Integers, seats: Integers, seeds: Integers, worlds: Tables, scratch: ByteRows
) -> None:
    for index in range(len(rows)):
        worlds[index] = tables[rows[index]]
        resample(tables[rows[index]], worlds[index], seats[index], seeds[index], scratch)


def resampled(tables: Tables, rows: Integers, seats: Integers, seeds: Integers) -> Tables:
    """New tables: for each of these rows, one that its seat cannot tell from it."""
    worlds = empty_tables(len(rows))
    _resample_rows(tables, rows, seats, seeds, worlds, np.empty(SCRATCH_SHAPE, np.uint8))
    return worlds


@entry
def reopen_questions(tables: Tables) -> None:
    """Withdraw the sealed answers given so far, and ask again from the first seat."""
    for row in range(len(tables)):
        table, answered = tables[row], sealed_seats(tables[row])
        if answered:
            ask_sealed(table, table.phase, answered | widen(table.waiting))


@entry
def redraw_futures(tables: Tables, seeds: Integers) -> None:
    """Redraw only what nobody knows: the order of the draw pile, and all later luck."""
    for row in range(len(tables)):
        tables[row].random = scramble(seeds[row])
        shuffle_draw_pile(tables[row])
