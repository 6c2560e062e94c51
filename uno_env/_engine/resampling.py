"""Redrawing all that one seat does not know.

The result depends only on the seed and on what the seat knows: two games that it cannot tell apart give the
same new game.
"""

import numpy as np

from uno_env._engine.actions import CATCH, DRAWN, PASS, POINT, SPEED, TURN, any_action
from uno_env._engine.cards import NUM_KINDS, has
from uno_env._engine.events import stop_logging
from uno_env._engine.flow import legal_actions
from uno_env._engine.knowledge import SPECTATOR, copies_known, everyone, forget_everything, learn
from uno_env._engine.piles import shuffle_draw_pile
from uno_env._engine.questions import ask, ask_next_waiting, ask_sealed, sealed_seats, speed_rivals
from uno_env._engine.redealing import (
    SCRATCH_SHAPE,
    count_unseen,
    draw_four_is_pending,
    redraw_cards,
    redraw_past_draws,
    redrawn_below,
)
from uno_env._engine.rng import scramble
from uno_env._engine.table import Table, Tables, all_seats, empty_tables, place_of, seat_after
from uno_env._engine.visibility import may_hide_speed_play, public_phase
from uno_env._jit.cores import map_parts
from uno_env._jit.decorators import ByteRows, DoubleRows, Doubles, Integers, entry, jit
from uno_env._jit.intrinsics import bit, widen

NO_BELIEF = np.zeros((1, 0))
_LEAST_PER_THREAD = 24
_MOST_BELIEVED_DEALS = 200  # A belief may all but rule out what a Speed Play question has shown. It is then set aside.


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
    claims = redrawn_below(world, 2)
    if world.phase == SPEED:
        return world.top if has(world.held[other], world.top) and claims else PASS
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
def resample(real: Table, world: Table, seat: int, seed: int, odds: Doubles, scratch: ByteRows) -> None:
    """Redraw `world`, which starts as a copy of `real`."""
    stop_logging(world)
    world.random = scramble(seed)
    world.drawn = real.drawn if real.phase == DRAWN else 0
    world.bluffed = real.bluffed and draw_four_is_pending(real)
    count_unseen(real, seat, scratch)
    redraw_cards(real, world, seat, odds, scratch)
    deals = 1
    while may_hide_speed_play(real) and not _redraw_speed_question(real, world, seat):
        redraw_cards(real, world, seat, odds if deals < _MOST_BELIEVED_DEALS else odds[:0], scratch)
        deals += 1
    redraw_past_draws(world, seat, scratch)
    _keep_own_notes(real, world, seat)
    _redraw_answers(real, world, seat)


@entry
def _resample_rows(
    tables: Tables,
    rows: Integers,
    seats: Integers,
    seeds: Integers,
    odds: DoubleRows,
    worlds: Tables,
    scratch: ByteRows,
) -> None:
    for index in range(len(rows)):
        row = rows[index]
        worlds[index] = tables[row]
        resample(tables[row], worlds[index], seats[index], seeds[index], odds[row % len(odds)], scratch)


def resampled(tables: Tables, rows: Integers, seats: Integers, seeds: Integers, odds: DoubleRows = NO_BELIEF) -> Tables:
    """New tables: for each of these rows, one that its seat cannot tell from it.

    `odds` has a belief for each of the tables, as `redealing.py` describes, or one for all.
    """
    worlds = empty_tables(len(rows))

    def resample_part(part: slice) -> None:
        scratch = np.empty(SCRATCH_SHAPE, np.uint8)
        _resample_rows(tables, rows[part], seats[part], seeds[part], odds, worlds[part], scratch)

    map_parts(resample_part, len(rows), _LEAST_PER_THREAD)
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
