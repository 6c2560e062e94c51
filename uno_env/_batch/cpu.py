"""The compiled calls behind many tables.

`pending` has one short row per table, which caches its current question. So checking and sampling actions need
not fetch the tables themselves from memory. `choices` logs each game's answers to the questions that had more than one,
from which the whole game can be played again.
"""

from uno_env._encoding.observation import write_mask, write_observation
from uno_env._encoding.rewards import add_rewards, may_pay
from uno_env._engine.actions import DRAW, FIRST_COLOR, MAX_PLAYERS, OVER, PASS, allows, any_action
from uno_env._engine.cards import has
from uno_env._engine.dealing import deal_game
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.questions import is_cut_off
from uno_env._engine.rng import advance, game_seed
from uno_env._engine.scoring import forfeit
from uno_env._engine.table import PUBLIC, Table, Tables
from uno_env._jit.decorators import (
    ByteRows,
    Bytes,
    DoubleRows,
    Doubles,
    Flags,
    IntegerRows,
    Integers,
    Masks,
    entry,
    inline,
    jit,
)
from uno_env._jit.intrinsics import count, lowest, prefetch

PENDING_COLUMNS = 9
# The asked seat's `noted` and the draw pile's size are there only to tell what to fetch ahead.
LEGAL_CARDS, LEGAL_OTHERS, ASKED, _NOTED, _DRAW_SIZE, MOVES, CHOICES, SEED, GAMES_DEALT = range(PENDING_COLUMNS)
NO_ACTION = -1
_TABLES_AT_ONCE = 8
_HALF = MAX_PLAYERS // 2  # The seats whose rows share a cache line.


@inline
def _note_question(table: Table, pending: Integers) -> None:
    pending[LEGAL_CARDS], pending[LEGAL_OTHERS] = legal_actions(table, table.asked)
    pending[ASKED] = table.asked


@jit
def _begin(table: Table, pending: Integers, potential: Doubles) -> None:
    _note_question(table, pending)
    pending[MOVES] = pending[CHOICES] = 0
    for seat in range(len(potential)):
        potential[seat] = 0


@jit
def _deal(table: Table, pending: Integers, seed: int, potential: Doubles) -> None:
    deal_game(table, seed)
    _begin(table, pending, potential)
    pending[SEED] = seed
    pending[GAMES_DEALT] += 1


@inline
def play(
    table: Table, pending: Integers, potential: Doubles, choices: Bytes, scheme: int, action: int, rewards: Doubles
) -> None:
    """Play an action and add what it pays. An illegal one, which only the lenient mode lets by, forfeits."""
    rounds_before = table.rounds_won
    cards, others = pending[LEGAL_CARDS], pending[LEGAL_OTHERS]
    if allows(cards, others, action):
        choices[pending[CHOICES]] = action
        pending[CHOICES] += count(cards) + count(others) > 1
        pending[MOVES] += 1
        apply_action(table, action)
    else:
        forfeit(table, table.asked)
    if may_pay(table, scheme, rounds_before):
        add_rewards(table, scheme, rounds_before, potential, rewards)
    _note_question(table, pending)


@jit
def only_action(pending: Integers) -> int:
    """The one legal action, or NO_ACTION if there is a choice or the game is over."""
    cards, others = pending[LEGAL_CARDS], pending[LEGAL_OTHERS]
    if count(cards) + count(others) != 1:
        return NO_ACTION
    return lowest(cards) if cards else FIRST_COLOR + lowest(others)


@entry
def first_refused(pending: IntegerRows, rows: Integers, actions: Integers) -> int:
    """The index of the first illegal action, or -1."""
    for index in range(len(rows)):
        if not allows(pending[rows[index], LEGAL_CARDS], pending[rows[index], LEGAL_OTHERS], actions[index]):
            return index
    return -1


@entry
def sample_actions(pending: IntegerRows, rng: int, actions: Integers) -> int:
    for row in range(len(actions)):
        rng = advance(rng)
        actions[row] = any_action(rng, pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS])
    return rng


@entry
def deal_rows(tables: Tables, pending: IntegerRows, potential: DoubleRows, rows: Integers, seeds: Integers) -> None:
    for index in range(len(rows)):
        row = rows[index]
        _deal(tables[row], pending[row], seeds[index], potential[row])


@entry
def begin_rows(tables: Tables, pending: IntegerRows, potential: DoubleRows) -> None:
    for row in range(len(tables)):
        _begin(tables[row], pending[row], potential[row])


@entry
def play_rows(
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    choices: ByteRows,
    scheme: int,
    rows: Integers,
    actions: Integers,
    skip_forced: bool,
    rewards: DoubleRows,
) -> None:
    """Play an action at each of some tables, and then, if asked to, every question with one answer."""
    for index in range(len(rows)):
        row, action = rows[index], actions[index]
        if action == NO_ACTION and skip_forced:
            action = only_action(pending[row])
        while action != NO_ACTION:
            play(tables[row], pending[row], potential[row], choices[row], scheme, action, rewards[row])
            action = only_action(pending[row]) if skip_forced else NO_ACTION


@entry
def observe_rows(
    tables: Tables, pending: IntegerRows, rows: Integers, seats: Integers, observations: ByteRows, masks: Masks
) -> None:
    for index in range(len(rows)):
        row = rows[index]
        write_observation(tables[row], seats[index], observations[index])
        asked = seats[index] == pending[row, ASKED]
        write_mask(pending[row, LEGAL_CARDS] * asked, pending[row, LEGAL_OTHERS] * asked, masks[index])


@inline
def _fetch_for_play(table: Table, pending: Integers, action: int, alike: Table) -> None:
    """Only what this action will read, as large batches are short of memory bandwidth. `alike` has the same rules."""
    seat, card, is_card = pending[ASKED], min(action, FIRST_COLOR - 1), action < FIRST_COLOR
    prefetch(table.answers, 0, True)
    prefetch(table.seats[0], 0, True)
    prefetch(table.seats[_HALF], 0, alike.num_players > _HALF)
    prefetch(table.held, 0, True)
    prefetch(table.held, _HALF, True)
    prefetch(table.hands[seat], 0, action != PASS)
    prefetch(table.discards, 0, True)
    prefetch(table.noted, seat, True)
    prefetch(table.draw_pile, pending[_DRAW_SIZE] - 1, action == DRAW)
    prefetch(table.drawn_by, pending[_DRAW_SIZE] - 1, action == DRAW)
    noted = is_card & has(pending[_NOTED], card)
    prefetch(table.first_copy, card, noted)
    prefetch(table.note_holder, alike.first_copy[card], noted)
    prefetch(table.note_seats, alike.first_copy[card], noted)
    prefetch(table.known_cards[seat], 0, noted)
    prefetch(table.known_colors[seat, seat], 0, noted)
    prefetch(table.known_cards[PUBLIC], 0, True)
    prefetch(table.known_colors[PUBLIC, seat], 0, True)


@inline
def _fetch_for_observing(table: Table, seat: int) -> None:
    prefetch(table.hands[seat], 0, True)
    prefetch(table.mini_pile, 0, True)
    prefetch(table.known_cards[seat], 0, True)
    prefetch(table.known_colors[seat, 0], 0, True)
    for row in (PUBLIC, seat):
        prefetch(table.known_colors[row, table.num_players - 1], 0, True)
    prefetch(table.known_colors[PUBLIC, 0], 0, True)


@entry
def step_tables(
    start: int,
    stop: int,
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    choices: ByteRows,
    scheme: int,
    actions: Integers,
    seed: int,
    observations: ByteRows,
    masks: Masks,
    seats: Integers,
    rewards: DoubleRows,
    terminated: Flags,
    truncated: Flags,
) -> None:
    """Play, deal again if that ended the game, and observe, a few tables at a time.

    Many tables do not fit in the processor's cache. Asking for each one's data a little before it is read
    hides most of the wait.
    """
    for first in range(start, stop, _TABLES_AT_ONCE):
        last = min(first + _TABLES_AT_ONCE, stop)
        for row in range(first, last):
            ahead = min(row + _TABLES_AT_ONCE, stop - 1)
            prefetch(tables, ahead, True)
            prefetch(choices[ahead], pending[ahead, CHOICES], True)
            _fetch_for_play(tables[ahead], pending[ahead], actions[ahead], tables[start])
            table = tables[row]
            play(table, pending[row], potential[row], choices[row], scheme, actions[row], rewards[row])
            if table.phase == OVER:
                truncated[row] = is_cut_off(table)
                terminated[row] = not truncated[row]
                _deal(table, pending[row], game_seed(seed, row, pending[row, GAMES_DEALT]), potential[row])
            pending[row, _NOTED], pending[row, _DRAW_SIZE] = table.noted[table.asked], table.draw_size
            _fetch_for_observing(table, table.asked)
        for row in range(first, last):
            seats[row] = pending[row, ASKED]
            write_observation(tables[row], seats[row], observations[row])
            write_mask(pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS], masks[row])
