"""Dealing again the cards whose places a seat does not know.

They go into a *pool*, with one entry for each place in the draw pile and then one for each unknown card of each other
hand. It is shuffled, and then cards are swapped until it agrees with all that deductions.py has noted.

That mending favours some deals, so a Markov chain then mixes them. The chain also follows any belief, which is given as
`odds`: a weight for each place and card, or an empty array for none. A deal's chance is in proportion to the product of
the weights of the cards in its hands.
"""

from uno_env._engine.actions import DRAWN
from uno_env._engine.cards import DRAW_FOUR, NUM_KINDS, cards_of_color, has, playable_on
from uno_env._engine.deductions import oldest_place
from uno_env._engine.knowledge import copies_known, known_elsewhere
from uno_env._engine.piles import FACE_UP
from uno_env._engine.rng import advance, below, fraction, scramble
from uno_env._engine.table import MAX_CARDS, Table, hand_size, place_of
from uno_env._jit.decorators import ByteRows, Bytes, Doubles, jit
from uno_env._jit.intrinsics import bit, lowest, widen, without_lowest

# The rows of the scratch array. By kind: copies whose place the seat does not know, and copies that it cannot rule out
# of the draw pile. By entry of the pool: its card, holder, and place in that hand. By such a place: if it is free.
# By kind again: the copies in the draw pile's part of the pool.
_UNSEEN, _DRAWABLE, _POOL, _HOLDER, _PLACE, _FREE, _IN_PILE = range(7)
SCRATCH_SHAPE = (7, MAX_CARDS)
_IN_A_HAND = NUM_KINDS  # Added to a card of the pool that cannot be in the draw pile.
_ANY_KIND, _NONE = -1, -1
# Mixing draws every card of a hand again this often, and more often if that makes so few draws in all.
_SWEEPS = 5
_LEAST_REDRAWS = 100


@jit
def redrawn_below(world: Table, limit: int) -> int:
    """Not the game's own sequence of random numbers, or the seed of a deal would shuffle much as that deal did."""
    world.random = scramble(advance(world.random))
    return below(world.random, limit)


@jit
def _swap(pool: Bytes, first: int, second: int) -> None:
    pool[first], pool[second] = pool[second], pool[first]


@jit
def _shuffle(world: Table, pool: Bytes, first: int, stop: int) -> None:
    for last in range(stop - 1, first, -1):
        _swap(pool, last, first + redrawn_below(world, last + 1 - first))


@jit
def _saw_drawn(table: Table, seat: int, place: int) -> bool:
    return place >= table.draw_size and widen(table.drawn_by[place]) in (seat, FACE_UP)


@jit
def count_unseen(real: Table, seat: int, scratch: ByteRows) -> None:
    """The draw pile can only hold cards that were shuffled into it, and that the seat has not seen leave."""
    unseen, drawable = scratch[_UNSEEN], scratch[_DRAWABLE]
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
def _fill_pool(world: Table, fixed: int, scratch: ByteRows) -> int:
    """Returns its size. If one is `fixed`, it is a Wild Draw Four that stays the first entry."""
    unseen, drawable, pool = scratch[_UNSEEN], scratch[_DRAWABLE], scratch[_POOL]
    pool[0], size = DRAW_FOUR, fixed
    for card in range(NUM_KINDS):
        for _ in range(fixed if card == DRAW_FOUR else 0, widen(min(unseen[card], drawable[card]))):
            pool[size] = card
            size += 1
    _shuffle(world, pool, fixed, size)
    for card in range(NUM_KINDS):
        for _ in range(widen(drawable[card]), widen(unseen[card])):
            pool[size] = card + _IN_A_HAND
            size += 1
    _shuffle(world, pool, world.draw_size, size)
    return size


@jit
def _keep_known_cards(real: Table, world: Table, seat: int, holder: int, free: Bytes) -> None:
    """Cut another hand down to what the seat knows of it. Each such card takes the oldest place that it can have."""
    world.held[holder], cards = 0, widen(real.noted[holder])
    for card in range(NUM_KINDS):
        world.hands[holder, card] = 0
    for place in range(hand_size(real, holder)):
        free[place] = True
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        place = oldest_place(real, holder, card)
        for _ in range(copies_known(real, bit(seat), holder, card)):
            while not free[place]:
                place += 1
            free[place] = False
            world.hands[holder, card] += 1
            world.held[holder] |= bit(card)


@jit
def _list_places(real: Table, world: Table, seat: int, scratch: ByteRows) -> None:
    entry = widen(world.draw_size)
    for holder in range(world.num_players):
        if holder != seat:
            _keep_known_cards(real, world, seat, holder, scratch[_FREE])
            for place in range(hand_size(world, holder)):
                if scratch[_FREE, place]:
                    scratch[_HOLDER, entry], scratch[_PLACE, entry] = holder, place
                    entry += 1


@jit
def _was_just_drawn(world: Table, entry: int, scratch: ByteRows) -> bool:
    is_newest = scratch[_PLACE, entry] + 1 == hand_size(world, world.turn)
    return bool(world.phase == DRAWN and scratch[_HOLDER, entry] == world.turn and is_newest)


@jit
def _constrained_seats(world: Table) -> int:
    """Those whose hands cannot be just any cards."""
    seats = widen(world.lacking) | (bit(world.turn) if world.draw_until_playable and world.phase == DRAWN else 0)
    for index in range(world.num_holdings):
        seats |= bit(world.holders[index])
    return seats


@jit
def _fits(world: Table, entry: int, card: int, scratch: ByteRows) -> bool:
    if entry < world.draw_size:
        return card < _IN_A_HAND
    if world.draw_until_playable and _was_just_drawn(world, entry, scratch):
        return has(playable_on(world.top, world.color), card % _IN_A_HAND)
    return oldest_place(world, scratch[_HOLDER, entry], card % _IN_A_HAND) <= widen(scratch[_PLACE, entry])


@jit
def _unmet_holding(world: Table, size: int, scratch: ByteRows) -> int:
    for index in range(world.num_holdings):
        holder = world.holders[index]
        held = widen(world.held[holder])
        for entry in range(world.draw_size, size):
            if scratch[_HOLDER, entry] == holder and not _was_just_drawn(world, entry, scratch):
                held |= bit(widen(scratch[_POOL, entry]) % _IN_A_HAND)
        if held & widen(world.holdings[index]) == 0:
            return index
    return _NONE


@jit
def _swap_in(world: Table, entry: int, kinds: int, fixed: int, size: int, scratch: ByteRows) -> None:
    """Give an entry some card of these kinds that fits it. Its old card need not fit where that one was."""
    pool, other = scratch[_POOL], fixed + redrawn_below(world, size - fixed)
    for _ in range(fixed, size):
        if has(kinds, widen(pool[other]) % _IN_A_HAND) and _fits(world, entry, pool[other], scratch):
            _swap(pool, entry, other)
            return
        other = other + 1 if other + 1 < size else fixed


@jit
def _mend(world: Table, fixed: int, size: int, scratch: ByteRows) -> bool:
    """Returns whether anything was wrong. Some run of these swaps leads to the true cards, so calls come to an end."""
    was_wrong = False
    for entry in range(fixed, size):
        if not _fits(world, entry, scratch[_POOL, entry], scratch):
            _swap_in(world, entry, _ANY_KIND, fixed, size, scratch)
            was_wrong = True
    unmet = _unmet_holding(world, size, scratch)
    while unmet != _NONE:
        entry = world.draw_size + redrawn_below(world, size - world.draw_size)
        if scratch[_HOLDER, entry] == world.holders[unmet]:
            _swap_in(world, entry, world.holdings[unmet], fixed, size, scratch)
            return True
    return was_wrong


@jit
def _redrawn_fraction(world: Table) -> float:
    world.random = scramble(advance(world.random))
    return fraction(world.random)


@jit
def _first_weight(world: Table, seat: int, entry: int, scratch: ByteRows) -> int:
    """Where in `odds` the weights start for the hand that has this entry."""
    return place_of(world, seat, widen(scratch[_HOLDER, entry])) * NUM_KINDS


@jit
def _weight(weights: Doubles, card: int) -> float:
    return float(weights[card]) if len(weights) else 1.0


@jit
def _swap_unless_ruled_out(world: Table, entry: int, other: int, size: int, scratch: ByteRows) -> bool:
    _swap(scratch[_POOL], entry, other)
    if _unmet_holding(world, size, scratch) == _NONE:
        return True
    _swap(scratch[_POOL], entry, other)
    return False


@jit
def _kinds_that_fit(world: Table, entry: int, scratch: ByteRows) -> int:
    if not has(_constrained_seats(world), scratch[_HOLDER, entry]):
        return _ANY_KIND
    kinds = 0
    for card in range(NUM_KINDS):
        kinds |= bit(card) if _fits(world, entry, card, scratch) else 0
    return kinds


@jit
def _redraw_uniformly(world: Table, entry: int, fixed: int, size: int, scratch: ByteRows) -> None:
    """A Gibbs step: put an entry's card back among those of the draw pile, and draw from them all until one fits."""
    pool = scratch[_POOL]
    if pool[entry] >= _IN_A_HAND:
        return
    while True:
        other = fixed + redrawn_below(world, world.draw_size - fixed + 1)
        if other == world.draw_size:  # This stands for the entry's own card.
            return
        if _fits(world, entry, pool[other], scratch):
            _swap_unless_ruled_out(world, entry, other, size, scratch)
            return


@jit
def _redraw_by_weight(world: Table, entry: int, weights: Doubles, fixed: int, size: int, scratch: ByteRows) -> None:
    """The same step with a belief, under which each card's chance is in proportion to its weight."""
    pool = scratch[_POOL]
    in_pile = scratch[_IN_PILE]
    old_card = widen(pool[entry])
    if old_card >= _IN_A_HAND:
        return
    in_pile[old_card] += 1
    kinds = _kinds_that_fit(world, entry, scratch)
    total = 0.0
    for card in range(NUM_KINDS):
        total += weights[card] * in_pile[card] * has(kinds, card)
    left = total * _redrawn_fraction(world)
    new_card = old_card
    for card in range(NUM_KINDS):
        left -= weights[card] * in_pile[card] * has(kinds, card)
        if left < 0:
            new_card = card
            break
    if new_card != old_card:
        other = fixed
        while pool[other] != new_card:
            other += 1
        _swap_unless_ruled_out(world, entry, other, size, scratch)
    in_pile[pool[entry]] -= 1


@jit
def _trade_between_hands(world: Table, seat: int, entry: int, odds: Doubles, size: int, scratch: ByteRows) -> None:
    """A Metropolis step: propose to swap an entry with a random one of the hands. The draw pile may be empty."""
    pool = scratch[_POOL]
    other = world.draw_size + redrawn_below(world, size - world.draw_size)
    if not (_fits(world, entry, pool[other], scratch) and _fits(world, other, pool[entry], scratch)):
        return
    card = widen(pool[entry]) % _IN_A_HAND
    other_card = widen(pool[other]) % _IN_A_HAND
    weights = odds[_first_weight(world, seat, entry, scratch) :]
    other_weights = odds[_first_weight(world, seat, other, scratch) :]
    before = _weight(weights, card) * _weight(other_weights, other_card)
    after = _weight(weights, other_card) * _weight(other_weights, card)
    if _redrawn_fraction(world) * (before + after) < after:  # Barker's rule, as equal weights must not always swap.
        _swap_unless_ruled_out(world, entry, other, size, scratch)


@jit
def _mix(world: Table, seat: int, odds: Doubles, fixed: int, size: int, scratch: ByteRows) -> None:
    """Walk among the possible deals until each is as likely as the belief says, or without one as any other."""
    in_pile = scratch[_IN_PILE]
    for card in range(NUM_KINDS):
        in_pile[card] = 0
    for entry in range(fixed, world.draw_size):
        in_pile[scratch[_POOL, entry]] += 1
    sweeps = max(_SWEEPS, _LEAST_REDRAWS // max(size - world.draw_size, 1))
    for _ in range(sweeps):
        for entry in range(world.draw_size, size):
            if len(odds):
                weights = odds[_first_weight(world, seat, entry, scratch) :]
                _redraw_by_weight(world, entry, weights, fixed, size, scratch)
            else:
                _redraw_uniformly(world, entry, fixed, size, scratch)
            _trade_between_hands(world, seat, entry, odds, size, scratch)
    _shuffle(world, scratch[_POOL], fixed, world.draw_size)


@jit
def draw_four_is_pending(table: Table) -> bool:
    return table.top == DRAW_FOUR and table.penalty > 0


@jit
def _hand_out(world: Table, seat: int, size: int, scratch: ByteRows) -> None:
    bluffing_hand = widen(world.held[world.turn])
    for entry in range(world.draw_size):
        world.draw_pile[entry] = scratch[_POOL, entry]
    for entry in range(world.draw_size, size):
        holder, card = widen(scratch[_HOLDER, entry]), widen(scratch[_POOL, entry]) % _IN_A_HAND
        world.hands[holder, card] += 1
        world.held[holder] |= bit(card)
        if holder == world.turn and scratch[_PLACE, entry] < world.size_after_play:
            bluffing_hand |= bit(card)
        if _was_just_drawn(world, entry, scratch):
            world.drawn = card
    if seat != world.turn and draw_four_is_pending(world):
        world.bluffed = bluffing_hand & cards_of_color(world.bluff_color) != 0


@jit
def redraw_cards(real: Table, world: Table, seat: int, odds: Doubles, scratch: ByteRows) -> None:
    fixed = 1 if _knows_draw_four_is_in_pile(world, seat) else 0
    size = _fill_pool(world, fixed, scratch)
    _list_places(real, world, seat, scratch)
    if _constrained_seats(world):
        while _mend(world, fixed, size, scratch):
            pass
    if _constrained_seats(world) or len(odds):
        _mix(world, seat, odds, fixed, size, scratch)
    if fixed:
        _swap(scratch[_POOL], 0, redrawn_below(world, world.draw_size))
    _hand_out(world, seat, size, scratch)


@jit
def redraw_past_draws(world: Table, seat: int, scratch: ByteRows) -> None:
    """Overwrite the record of what other seats really drew, with the cards that are left to explain."""
    drawable = scratch[_DRAWABLE]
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
