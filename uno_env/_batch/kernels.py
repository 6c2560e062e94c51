"""The compiled calls behind many tables. Those that take `start` and `stop` run on any device.

Beside the tables, these calls keep two arrays up to date.

`pending` has one short row of integers per table, with the columns that are listed below. It caches the question that
the table is waiting at: who is asked, and which actions are legal. So checking and sampling actions need not fetch the
tables themselves from memory. Every call that deals or plays refreshes it. A function that takes one `table` takes
that table's row as `pending`.

`answers` logs the actions from which each table's current game can be played again (see `provenance.py`). Every choice
is logged. A forced move may be left out, and otherwise has the flag FORCED, so that a replay can skip it. The array is
a ring with one column per table: a table's answer number `n`, counted over all of its games, is at
`answers[n % len(answers), table]`, and its length is a power of two. Only earlier games' answers are written over,
since `TableBatch.for_play` grows the ring in time. With columns, tables that step together write side by side. A row
per table costs 8% of a step.

`scheme` is the reward scheme and `potential` the dense scheme's memory, as in `_encoding/rewards.py`.
"""

from uno_env._encoding.context import write_context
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

# The columns of `pending`.
LEGAL_CARDS = 0  # The legal actions that play a card, as a set of bits.
LEGAL_OTHERS = 1  # The other legal actions, as a set of bits.
ASKED = 2  # The seat that must answer, or NOBODY if the game is over.
_NOTED = 3  # The asked seat's `table.noted`. Only `step_tables` keeps it, to tell what to prefetch.
_DRAW_SIZE = 4  # The size of the draw pile, for the same purpose.
MOVES = 5  # The moves, forced ones too, since the game was dealt or came into this batch.
FIRST_LOGGED = 6  # What LOGGED was then: the number of the current game's first answer.
LOGGED = 7  # The answers logged at this table in all of its games: the number of the next one.
SEED = 8  # The seed that the current game was dealt from.
GAMES_DEALT = 9  # The games dealt at this table since the batch was last seeded.
PENDING_COLUMNS = 10

NO_AGENT = -1  # In a lineup, a seat that the driver's caller plays.
_TABLES_AT_ONCE = 64  # A set of them is the bits of one integer.
_ROWS_AHEAD = 4
_SEATS_PER_LINE = MAX_PLAYERS // 2  # The seats whose rows share a cache line.


@inline
def _note_question(table: Table, pending: Integers) -> None:
    """Cache who is asked and what is legal."""
    pending[LEGAL_CARDS], pending[LEGAL_OTHERS] = legal_actions(table, table.asked)
    pending[ASKED] = table.asked


@jit
def _begin(table: Table, pending: Integers) -> None:
    """Cache the table's question, and count its moves and answers from here."""
    _note_question(table, pending)
    pending[MOVES] = 0
    pending[FIRST_LOGGED] = pending[LOGGED]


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
    """Append an action to a table's column of `answers`. Call it before playing any action that may be a choice."""
    is_forced = count(pending[LEGAL_CARDS]) + count(pending[LEGAL_OTHERS]) == 1
    position = pending[LOGGED] & (len(answers) - 1)
    answers[position, row] = action | is_forced * FORCED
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
    """Return the only legal action, or NO_ACTION if there is a choice or the game is over."""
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
    """Deal a table's next game. With `skip_forced`, play it to its first choice, and put what that pays in `owed`.

    A game that ends without any choice is dealt a second time and left at its start, so that a step can end it.
    """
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
    """Find which of `rows` are waiting for an agent, and return how many are.

    Those rows are moved to the front of `rows`, in order, and the same places of `movers` get their agents' numbers.
    """
    found = 0
    for row in rows:
        seat = pending[row, ASKED]
        if seat != NOBODY and lineups[row, seat] != NO_AGENT:
            movers[found] = lineups[row, seat]
            rows[found] = row
            found += 1
    return found


@entry
def most_answers(pending: IntegerRows) -> int:
    """Return the most answers that any table has logged in its current game."""
    most = 0
    for row in range(len(pending)):
        most = max(most, pending[row, LOGGED] - pending[row, FIRST_LOGGED])
    return most


@entry
def first_refused(pending: IntegerRows, rows: Integers, actions: Integers) -> int:
    """Return the index of the first action that is illegal at its table, or -1."""
    for index in range(len(rows)):
        row = rows[index]
        if not allows(pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS], actions[index]):
            return index
    return -1


@entry
def find_refused(start: int, stop: int, pending: IntegerRows, actions: Integers, lenient: bool, found: Flags) -> None:
    """Set `found[0]` if any action is illegal or, in the lenient mode, outside the action space."""
    for row in range(start, stop):
        is_legal = allows(pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS], actions[row])
        if not is_legal and not (lenient and 0 <= actions[row] < NUM_ACTIONS):
            found[0] = True


@entry
def sample_actions(start: int, stop: int, pending: IntegerRows, rng: int, actions: Integers) -> None:
    """Write a uniformly random legal action for each table."""
    for row in range(start, stop):
        actions[row] = any_action(advanced(rng, row + 1), pending[row, LEGAL_CARDS], pending[row, LEGAL_OTHERS])


@entry
def deal_rows(tables: Tables, pending: IntegerRows, potential: DoubleRows, rows: Integers, seeds: Integers) -> None:
    """Deal a game at each of `rows` from its seed."""
    for index in range(len(rows)):
        row = rows[index]
        _deal(tables[row], pending[row], seeds[index], potential[row])
        pending[row, GAMES_DEALT] += 1


@entry
def begin_rows(tables: Tables, pending: IntegerRows) -> None:
    """Fill in `pending` for tables whose games were copied in, not dealt."""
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
    """Play one action at each of `rows`, and then, with `skip_forced`, every question with one answer.

    If `actions` is empty, each table starts with its forced move, if it has one.
    """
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
    """Write an observation and a mask for one seat at each of `rows`. The mask is empty unless that seat is asked."""
    for index in range(len(rows)):
        row = rows[index]
        write_observation(tables[row], seats[index], observations[index])
        is_asked = seats[index] == pending[row, ASKED]
        write_mask(pending[row, LEGAL_CARDS] * is_asked, pending[row, LEGAL_OTHERS] * is_asked, masks[index])


@inline
def _fetch_for_play(table: Table, pending: Integers, action: int, cached_table: Table) -> None:
    """Prefetch only what this action will read, as large batches are short of memory bandwidth.

    Reading `table` itself would wait for memory. So its rules are guessed from `cached_table`, which is at hand.
    """
    seat = pending[ASKED]
    card = min(action, FIRST_COLOR - 1)
    is_card = action < FIRST_COLOR
    prefetch(table.answers, 0, True)
    prefetch(table.seats[0], 0, True)
    prefetch(table.seats[_SEATS_PER_LINE], 0, cached_table.num_players > _SEATS_PER_LINE)
    prefetch(table.held, 0, True)
    prefetch(table.held, _SEATS_PER_LINE, True)
    prefetch(table.hands[seat], 0, action != PASS)
    prefetch(table.discards, 0, True)
    prefetch(table.noted, seat, True)
    prefetch(table.draw_pile, pending[_DRAW_SIZE] - 1, action == DRAW)
    prefetch(table.drawn_by, pending[_DRAW_SIZE] - 1, action == DRAW)
    noted = is_card & has(pending[_NOTED], card)
    prefetch(table.first_copy, card, noted)
    prefetch(table.notes, cached_table.first_copy[card], noted)
    prefetch(table.known_cards[seat], 0, noted)
    prefetch(table.known_colors[seat, seat], 0, noted)
    prefetch(table.known_cards[PUBLIC], 0, True)
    prefetch(table.known_colors[PUBLIC, seat], 0, True)
    if cached_table.logging:
        prefetch(table.last_signals, 0, True)  # `log_next` is beside it.
        prefetch(table.log, 0, True)


@inline
def _fetch_outputs(observation: Bytes, mask: Mask) -> None:
    for start in range(0, OBSERVATION_SIZE, CACHE_LINE):
        prefetch(observation, start, True)
    for start in range(0, NUM_ACTIONS, CACHE_LINE):
        prefetch(mask, start, True)


@inline
def _group_similar_moves(
    tables: Tables, actions: Integers, first: int, last: int
) -> tuple[int, int, int, int, int, int, int, int]:
    """Return groups of rows whose moves take much the same way through the rules.

    Each group is a set of bits, in which bit 0 is row `first`. They overlap, and the last has all the rows.
    Multiplying by a condition avoids a branch that the processor could not predict.
    """
    speed = point = pile = cards = draws = rows = 0
    for index in range(last - first):
        phase = tables[first + index].phase
        action = actions[first + index]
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
    """Write the observation and mask of the seat asked, and return that seat."""
    write_observation(table, pending[ASKED], observation)
    write_mask(pending[LEGAL_CARDS], pending[LEGAL_OTHERS], mask)
    return widen(pending[ASKED])


@jit
def _observe_ending(table: Table, row: int, seats_per_table: int, last_observations: ByteRows) -> None:
    """Write what every seat sees of a finished game. `last_observations` has a row for each seat of each table."""
    for seat in range(table.num_players):
        out = last_observations[row * seats_per_table + seat]
        write_observation(table, seat, out)
        if len(out) > OBSERVATION_SIZE:
            write_context(table, seat, out[OBSERVATION_SIZE:])


@entry
def observe_endings(tables: Tables, rows: Integers, seats_per_table: int, last_observations: ByteRows) -> None:
    for row in rows:
        _observe_ending(tables[row], row, seats_per_table, last_observations)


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
    """Deal each table's next game of the run that `seed` names, and observe it."""
    for row in range(start, stop):
        deal_seed = game_seed(seed, row, pending[row, GAMES_DEALT])
        _deal_next(tables[row], pending[row], potential[row], scheme, deal_seed, skip_forced, owed[row])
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
    last_observations: ByteRows,
    observations: ByteRows,
    masks: Masks,
    seats: Integers,
    rewards: DoubleRows,
    terminated: Flags,
    truncated: Flags,
) -> None:
    """Play, deal again if that ended the game, and observe, a few tables at a time.

    What a new game's forced moves pay goes to `owed`, as `rewards` are those of the game that ended. The next step
    pays it out. A game that ends leaves its winner in `winners`, and fills in `last_observations` unless that is empty.

    Many tables do not fit in the processor's cache. Prefetching each one's data a little before it is read hides most
    of the wait. And when similar moves are played together, the processor predicts more branches.
    """
    # Log the actions, and start each table's outputs.
    for row in range(start, stop):
        log_answer(pending[row], answers, row, actions[row])
        terminated[row] = truncated[row] = False
        for seat in range(rewards.shape[1]):
            rewards[row, seat] = 0
        if skip_forced:
            for seat in range(rewards.shape[1]):
                rewards[row, seat] = owed[row, seat]
                owed[row, seat] = 0

    for first in range(start, stop, _TABLES_AT_ONCE):
        last = min(first + _TABLES_AT_ONCE, stop)

        # Play this block of tables, group by group. A row is played with the first group that has it.
        groups = _group_similar_moves(tables, actions, first, last)
        next_group = 0
        members = 0  # The rows of the current group that have yet to be played.
        remaining = groups[-1]  # The rows that no group has taken yet.
        for index in range(first, last):
            while not members:
                members = groups[next_group] & remaining
                remaining = remaining & ~groups[next_group]
                next_group += 1
            row = first + lowest(members)
            members = without_lowest(members)

            ahead = min(index + _TABLES_AT_ONCE, stop - 1)  # A table of the next block.
            prefetch(tables, ahead, True)
            _fetch_for_play(tables[ahead], pending[ahead], actions[ahead], tables[start])

            table = tables[row]
            play(table, pending[row], potential[row], scheme, actions[row], rewards[row])
            if skip_forced:
                _play_on(table, pending[row], potential[row], scheme, forced_action(pending[row]), True, rewards[row])
            if table.phase == OVER:
                truncated[row] = is_cut_off(table)
                terminated[row] = not truncated[row]
                winners[row] = table.winner
                if len(last_observations):
                    _observe_ending(table, row, rewards.shape[1], last_observations)
                deal_seed = game_seed(seed, row, pending[row, GAMES_DEALT])
                _deal_next(table, pending[row], potential[row], scheme, deal_seed, skip_forced, owed[row])
            pending[row, _NOTED] = table.noted[table.asked]
            pending[row, _DRAW_SIZE] = table.draw_size
            _fetch_for_observing(table, table.asked)

        # Observe the block while it is still in the cache.
        for row in range(first, last):
            ahead = min(row + _ROWS_AHEAD, stop - 1)
            _fetch_outputs(observations[ahead], masks[ahead])
            seats[row] = _observe_asked(tables[row], pending[row], observations[row], masks[row])
