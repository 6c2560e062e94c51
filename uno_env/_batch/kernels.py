"""The compiled calls behind many tables. Those that take `start` and `stop` run on any device.

`pending` has one short row per table, which caches its current question. So checking and sampling actions need
not fetch the tables themselves from memory.

`answers` logs at least every choice of each current game, from which the game can be played again. It is a ring with
one column per table, so that tables that step together write side by side. A row per table costs 8% of a step.
"""

from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._encoding.observation import write_mask, write_observation
from uno_env._encoding.rewards import add_rewards, may_pay
from uno_env._engine.actions import (
    DRAW,
    FIRST_COLOR,
    MAX_PLAYERS,
    NO_ACTION,
    NUM_ACTIONS,
    OVER,
    PASS,
    PILE,
    POINT,
    SPEED,
    allows,
    any_action,
    only_action,
)
from uno_env._engine.cards import has
from uno_env._engine.dealing import deal_game
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.questions import is_cut_off
from uno_env._engine.rng import advanced, game_seed
from uno_env._engine.scoring import forfeit
from uno_env._engine.table import CACHE_LINE, NOBODY, PUBLIC, Table, Tables
from uno_env._game.kernels import FORCED
from uno_env._jit.decorators import (
    ByteRows,
    Bytes,
    DoubleRows,
    Doubles,
    Flags,
    IntegerRows,
    Integers,
    Mask,
    Masks,
    entry,
    inline,
    jit,
)
from uno_env._jit.intrinsics import bit, count, lowest, prefetch, widen, without_lowest

PENDING_COLUMNS = 10
# The asked seat's `noted` and the draw pile's size are there only to tell what to fetch ahead.
LEGAL_CARDS, LEGAL_OTHERS, ASKED, _NOTED, _DRAW_SIZE, MOVES, FIRST_LOGGED, LOGGED, SEED, GAMES_DEALT = range(
    PENDING_COLUMNS
)
NO_AGENT = -1
_TABLES_AT_ONCE = 64  # A set of them is the bits of one integer.
_ROWS_AHEAD = 4
_HALF = MAX_PLAYERS // 2  # The seats whose rows share a cache line.


@inline
def _note_question(table: Table, pending: Integers) -> None:
    pending[LEGAL_CARDS], pending[LEGAL_OTHERS] = legal_actions(table, table.asked)
    pending[ASKED] = table.asked


@jit
def _begin(table: Table, pending: Integers) -> None:
    _note_question(table, pending)
    pending[MOVES], pending[FIRST_LOGGED] = 0, pending[LOGGED]


@jit
def _deal(table: Table, pending: Integers, seed: int, potential: Doubles) -> None:
    table.log_next = 0
    deal_game(table, seed)
    _begin(table, pending)
    pending[SEED] = seed
    for seat in range(len(potential)):
        potential[seat] = 0


@inline
def log_answer(pending: Integers, answers: ByteRows, row: int, action: int) -> None:
    """Call before playing an action that may be a choice."""
    forced = count(pending[LEGAL_CARDS]) + count(pending[LEGAL_OTHERS]) == 1
    answers[pending[LOGGED] & (len(answers) - 1), row] = action | forced * FORCED
    pending[LOGGED] += 1


@inline
def play(table: Table, pending: Integers, potential: Doubles, scheme: int, action: int, rewards: Doubles) -> None:
    """Play an action and add what it pays. An illegal one, which only the lenient mode lets by, forfeits."""
    rounds_before = table.rounds_won
    if allows(pending[LEGAL_CARDS], pending[LEGAL_OTHERS], action):
        pending[MOVES] += 1
        apply_action(table, action)
    else:
        forfeit(table, table.asked)
    if may_pay(table, scheme, rounds_before):
        add_rewards(table, scheme, rounds_before, potential, rewards)
    _note_question(table, pending)


@jit
def forced_action(pending: Integers) -> int:
    return only_action(pending[LEGAL_CARDS], pending[LEGAL_OTHERS])


@jit
def _play_on(
    table: Table, pending: Integers, potential: Doubles, scheme: int, action: int, skip_forced: bool, rewards: Doubles
) -> None:
    """Play an action, unless it is NO_ACTION, and then, if asked to, every question with one answer."""
    while action != NO_ACTION:
        play(table, pending, potential, scheme, action, rewards)
        action = forced_action(pending) if skip_forced else NO_ACTION


@jit
def _deal_next(
    table: Table, pending: Integers, potential: Doubles, scheme: int, seed: int, skip_forced: bool, owed: Doubles
) -> None:
    """Skipping plays a game to its first choice. One that has none is dealt again, so that a step can end it."""
    pending[GAMES_DEALT] += 1
    for skipping in (skip_forced, False):
        _deal(table, pending, seed, potential)
        for seat in range(len(owed)):
            owed[seat] = 0
        if skipping:
            _play_on(table, pending, potential, scheme, forced_action(pending), True, owed)
        if not skipping or table.phase != OVER:
            break


@entry
def find_movers(pending: IntegerRows, lineups: IntegerRows, rows: Integers, movers: Integers) -> int:
    """Move to the front the rows at which an agent is asked, write down that agent, and return how many there are."""
    size = 0
    for row in rows:
        if pending[row, ASKED] != NOBODY and lineups[row, pending[row, ASKED]] != NO_AGENT:
            rows[size], movers[size] = row, lineups[row, pending[row, ASKED]]
            size += 1
    return size


@entry
def most_answers(pending: IntegerRows) -> int:
    """That any current game has logged."""
    most = 0
    for row in range(len(pending)):
        most = max(most, pending[row, LOGGED] - pending[row, FIRST_LOGGED])
    return most


@entry
def first_refused(pending: IntegerRows, rows: Integers, actions: Integers) -> int:
    for index in range(len(rows)):
        if not allows(pending[rows[index], LEGAL_CARDS], pending[rows[index], LEGAL_OTHERS], actions[index]):
            return index
    return -1


@entry
def find_refused(start: int, stop: int, pending: IntegerRows, actions: Integers, lenient: bool, found: Flags) -> None:
    for row in range(start, stop):
        is_legal = allows(pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS], actions[row])
        if not is_legal and not (lenient and 0 <= actions[row] < NUM_ACTIONS):
            found[0] = True


@entry
def sample_actions(start: int, stop: int, pending: IntegerRows, rng: int, actions: Integers) -> None:
    for row in range(start, stop):
        actions[row] = any_action(advanced(rng, row + 1), pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS])


@entry
def deal_rows(tables: Tables, pending: IntegerRows, potential: DoubleRows, rows: Integers, seeds: Integers) -> None:
    for index in range(len(rows)):
        row = rows[index]
        _deal(tables[row], pending[row], seeds[index], potential[row])
        pending[row, GAMES_DEALT] += 1


@entry
def begin_rows(tables: Tables, pending: IntegerRows) -> None:
    for row in range(len(tables)):
        _begin(tables[row], pending[row])


@entry
def play_rows(
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    answers: ByteRows,
    scheme: int,
    rows: Integers,
    actions: Integers,
    skip_forced: bool,
    rewards: DoubleRows,
) -> None:
    """Play any actions given, one at each of some tables, and then, if asked to, every question with one answer."""
    for index in range(len(rows)):
        row = rows[index]
        action = actions[index] if len(actions) else forced_action(pending[row])
        if len(actions):
            log_answer(pending[row], answers, row, action)
        _play_on(tables[row], pending[row], potential[row], scheme, action, skip_forced, rewards[row])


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
    """Only what this action will read, as large batches are short of memory bandwidth. `alike` is a table at hand."""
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
    prefetch(table.notes, alike.first_copy[card], noted)
    prefetch(table.known_cards[seat], 0, noted)
    prefetch(table.known_colors[seat, seat], 0, noted)
    prefetch(table.known_cards[PUBLIC], 0, True)
    prefetch(table.known_colors[PUBLIC, seat], 0, True)
    if alike.logging:
        prefetch(table.last_signals, 0, True)  # `log_next` is beside it.
        prefetch(table.log, 0, True)


@inline
def _fetch_outputs(observation: Bytes, mask: Mask) -> None:
    for start in range(0, OBSERVATION_SIZE, CACHE_LINE):
        prefetch(observation, start, True)
    for start in range(0, NUM_ACTIONS, CACHE_LINE):
        prefetch(mask, start, True)


@inline
def _alike_moves(
    tables: Tables, actions: Integers, first: int, last: int
) -> tuple[int, int, int, int, int, int, int, int]:
    """Sets of rows, counted from `first`, whose moves take much the same way through the rules. The last has all."""
    speed = point = pile = cards = draws = rows = 0
    for index in range(last - first):
        phase, action = tables[first + index].phase, actions[first + index]
        speed |= bit(index) * (phase == SPEED)
        point |= bit(index) * (phase == POINT)
        pile |= bit(index) * (phase == PILE)
        cards |= bit(index) * (action < FIRST_COLOR)
        draws |= bit(index) * (action == DRAW)
        rows |= bit(index)
    return speed & cards, speed, point, pile & cards, pile, cards, draws, rows


@inline
def _fetch_for_observing(table: Table, seat: int) -> None:
    prefetch(table.hands[seat], 0, True)
    prefetch(table.mini_pile, 0, True)
    prefetch(table.known_cards[seat], 0, True)
    prefetch(table.known_colors[seat, 0], 0, True)
    for row in (PUBLIC, seat):
        prefetch(table.known_colors[row, table.num_players - 1], 0, True)
    prefetch(table.known_colors[PUBLIC, 0], 0, True)


@inline
def _observe_asked(table: Table, pending: Integers, observation: Bytes, mask: Mask) -> int:
    write_observation(table, pending[ASKED], observation)
    write_mask(pending[LEGAL_CARDS], pending[LEGAL_OTHERS], mask)
    return widen(pending[ASKED])


@entry
def reset_tables(
    start: int,
    stop: int,
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    scheme: int,
    seed: int,
    skip_forced: bool,
    owed: DoubleRows,
    observations: ByteRows,
    masks: Masks,
    seats: Integers,
) -> None:
    for row in range(start, stop):
        own_seed = game_seed(seed, row, pending[row, GAMES_DEALT])
        _deal_next(tables[row], pending[row], potential[row], scheme, own_seed, skip_forced, owed[row])
        seats[row] = _observe_asked(tables[row], pending[row], observations[row], masks[row])


@entry
def step_tables(
    start: int,
    stop: int,
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    answers: ByteRows,
    scheme: int,
    actions: Integers,
    seed: int,
    skip_forced: bool,
    owed: DoubleRows,
    winners: Integers,
    observations: ByteRows,
    masks: Masks,
    seats: Integers,
    rewards: DoubleRows,
    terminated: Flags,
    truncated: Flags,
) -> None:
    """Play, deal again if that ended the game, and observe, a few tables at a time.

    What a new game's forced moves pay goes to `owed`, as `rewards` are those of the game that ended.

    Many tables do not fit in the processor's cache. Asking for each one's data a little before it is read
    hides most of the wait. And when alike moves are played together, the processor guesses more branches right.
    """
    for row in range(start, stop):
        log_answer(pending[row], answers, row, actions[row])
        terminated[row] = truncated[row] = False
        for seat in range(rewards.shape[1]):
            rewards[row, seat] = 0
        for seat in range(rewards.shape[1] if skip_forced else 0):
            rewards[row, seat], owed[row, seat] = owed[row, seat], 0
    for first in range(start, stop, _TABLES_AT_ONCE):
        last = min(first + _TABLES_AT_ONCE, stop)
        groups, group, members = _alike_moves(tables, actions, first, last), 0, 0
        left = groups[-1]
        for index in range(first, last):
            while not members:
                members, left, group = groups[group] & left, left & ~groups[group], group + 1
            row, members = first + lowest(members), without_lowest(members)
            ahead = min(index + _TABLES_AT_ONCE, stop - 1)
            prefetch(tables, ahead, True)
            _fetch_for_play(tables[ahead], pending[ahead], actions[ahead], tables[start])
            table = tables[row]
            play(table, pending[row], potential[row], scheme, actions[row], rewards[row])
            if skip_forced:
                _play_on(table, pending[row], potential[row], scheme, forced_action(pending[row]), True, rewards[row])
            if table.phase == OVER:
                truncated[row] = is_cut_off(table)
                terminated[row], winners[row] = not truncated[row], table.winner
                own_seed = game_seed(seed, row, pending[row, GAMES_DEALT])
                _deal_next(table, pending[row], potential[row], scheme, own_seed, skip_forced, owed[row])
            pending[row, _NOTED], pending[row, _DRAW_SIZE] = table.noted[table.asked], table.draw_size
            _fetch_for_observing(table, table.asked)
        for row in range(first, last):
            ahead = min(row + _ROWS_AHEAD, stop - 1)
            _fetch_outputs(observations[ahead], masks[ahead])
            seats[row] = _observe_asked(tables[row], pending[row], observations[row], masks[row])
