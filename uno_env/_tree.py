"""The whole tree of a small game, walked once with the engine and kept in sequence form.

A *sequence* is one move of one information state, and stands for all of that seat's moves up to it. The first
sequences, one per seat, stand for no move yet. An *ending* is a way to win: each seat's last sequence, the winner, and
the probability of its chance events. A game that is cut off pays nothing, so it needs none.

The walk goes through each deal depth first, in compiled code. `tables`, `frames` and `chances` are its stack, with one
row for each depth: the position, what is left to try from it, and the probability of the chance events that led to it.
New information states and endings go to buffers. The compiled call returns when one is full, and `_Walk` empties it.
"""

import math
import pickle
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from uno_env._checks import InputError
from uno_env._encoding.events import NO_WRAP, extend_key, keep_seen
from uno_env._engine.actions import MAX_PLAYERS, any_action, pop_action
from uno_env._engine.cards import has
from uno_env._engine.flow import legal_actions
from uno_env._engine.resampling import resampled
from uno_env._engine.rng import advance, below, scramble
from uno_env._engine.table import MAX_STEERED, NOBODY, Table, Tables, byte_rows, empty_tables, tables_from
from uno_env._game.chance_enumeration import (
    DEAL,
    MAX_ENTRIES,
    TOO_LONG,
    pick_next_outcome,
    play_with_picks,
    stop_enumerating,
)
from uno_env._game.rules import Rules, empty_table
from uno_env._jit.decorators import ByteRows, Doubles, IntegerRows, Integers, NumberRows, entry, jit
from uno_env._jit.intrinsics import copy_bytes, count
from uno_env._seats.views import Known, Views, spans_from

MAX_DEALS = 2_000_000
MAX_HISTORIES = 2_000_000_000
MAX_STATES = 24_000_000
MAX_ENDINGS = 160_000_000

# The columns of an information state.
KEY = 0  # A hash of all that its seat knows.
SEAT = 1
PARENT = 2  # The sequence that leads to it.
FIRST = 3  # The sequence of its first move. Those of its other moves follow.
_ENTRIES_END = 4  # Only in the buffer: where its seat's entries end in `seen`.
_STATE_COLUMNS = 5

# The columns of a frame.
_CARDS = 0  # The card actions that are left to try, as a set of bits.
_OTHERS = 1  # The other actions that are left to try.
_SEQUENCE = 2  # The sequence of the next action to try.
_SIZE = 3  # The number of entries in the game so far.
_KEYS = 4  # One column for each seat: the key of what it knows.
_LAST = _KEYS + MAX_PLAYERS  # One column for each seat: its last sequence.
_FRAME_COLUMNS = _LAST + MAX_PLAYERS

# The walk's counters. The first three say how full the buffers are, and the others are totals.
_NEW_STATES = 0
_NEW_ENDINGS = 1
_NEW_ENTRIES = 2
_HISTORIES = 3
_SEQUENCES = 4
_LONGEST = 5
_NUM_COUNTERS = 6

# The columns of `index`, a hash table of information states.
_INDEX_KEY = 0
_INDEX_FIRST = 1  # The state's first sequence, or 0 in an empty slot.

_MAX_DEPTH = 128
_STATES_AT_ONCE = 4096
_ENDINGS_AT_ONCE = 1 << 18
_HISTORIES_AT_ONCE = 1 << 20

# What `_walk` returns in place of a depth.
_DONE = -1
_TOO_DEEP = -2

_SLACK = 3  # A walk stops once the deals so far have used this many times their share of a limit.
_LEAST_SHARE = 0.002  # But it may always use this much of a limit.
_PROBES = 5000  # Random games, from which the size of a tree is estimated before it is walked.


class Tree(NamedTuple):
    """A small game in sequence form."""

    rules: Rules
    states: IntegerRows
    """One row per information state, each after its parent: its KEY, SEAT, PARENT sequence and FIRST sequence."""
    sequences: int
    endings: list[tuple[NumberRows, Doubles]]
    """In chunks: a row for each ending, with each seat's last sequence and then the winner, and its probability."""
    histories: int
    """The points at which someone chooses or the game ends. Orders of dealing one hand count as one."""
    longest: int
    """The most rows of events that a seat can have."""
    packed_views: list[bytes]

    def sizes(self) -> Integers:
        """Return the number of moves in each information state."""
        return np.diff(self.states[:, FIRST], append=self.sequences)

    def views(self) -> Iterator[Views]:
        """Yield a new view of every information state, in order and in chunks, if they were kept."""
        for packed in self.packed_views:
            first_table, columns, varying, entries, ends = pickle.loads(zlib.decompress(packed))
            size = len(ends)
            worlds = empty_tables(size)
            words = byte_rows(worlds).view(np.int64)
            words[:] = first_table
            words[:, columns] = varying.T
            known = Known(worlds, np.full(size, self.rules, object), entries, spans_from(ends))
            yield known.views(slot=np.arange(size), first=np.ones(size, np.bool_))


@entry
def _list_deals(tables: Tables, entries: Integers, picks: ByteRows, keys: Integers, chances: Doubles) -> int:
    """Write the picks, key and probability of every way to deal. Return their number, or TOO_LONG."""
    for number in range(len(keys)):
        tables[1] = tables[0]
        size = play_with_picks(tables, 1, DEAL, MAX_STEERED, entries, 0)
        if size == TOO_LONG:
            break
        copy_bytes(picks[number], 0, tables[0].picks, MAX_STEERED)
        keys[number] = extend_key(0, entries[:size], 0, True)
        chances[number] = tables[1].likelihood
        if not pick_next_outcome(tables[0], tables[1]):
            return number + 1
    return TOO_LONG


@jit
def _slot_of(index: IntegerRows, key: int) -> int:
    """Return the slot of the hash table that has this key, or else the empty one where it belongs."""
    slot = scramble(key) & (len(index) - 1)
    while index[slot, _INDEX_FIRST] != 0 and index[slot, _INDEX_KEY] != key:
        slot = (slot + 1) & (len(index) - 1)
    return slot


@entry
def _move_index(old: IntegerRows, new: IntegerRows) -> None:
    """Copy a hash table into a larger, empty one."""
    for slot in range(len(old)):
        if old[slot, _INDEX_FIRST] != 0:
            free = _slot_of(new, old[slot, _INDEX_KEY])
            new[free, _INDEX_KEY] = old[slot, _INDEX_KEY]
            new[free, _INDEX_FIRST] = old[slot, _INDEX_FIRST]


@jit
def _note_ending(
    table: Table, frame: Integers, chance: float, counts: Integers, endings: NumberRows, probabilities: Doubles
) -> None:
    """Add an ending to the buffer. If it differs from the one before only in chance events, the two are merged."""
    row = counts[_NEW_ENDINGS]
    is_repeat = row > 0
    for column in range(table.num_players + 1):
        endings[row, column] = frame[_LAST + column] if column < table.num_players else table.winner
        is_repeat = is_repeat and endings[row, column] == endings[row - 1, column]
    if is_repeat:
        probabilities[row - 1] += chance
    else:
        probabilities[row] = chance
        counts[_NEW_ENDINGS] = row + 1


@jit
def _open(table: Table, frame: Integers, counts: Integers, index: IntegerRows, states: IntegerRows) -> bool:
    """Set up a frame to try each legal move. If its information state is new, add it to the buffer and return True."""
    frame[_CARDS], frame[_OTHERS] = legal_actions(table, table.asked)
    for event in range(MAX_STEERED):
        table.picks[event] = 0
    key = frame[_KEYS + table.asked]
    slot = index[_slot_of(index, key)]
    state = states[counts[_NEW_STATES]]
    is_new = slot[_INDEX_FIRST] == 0
    if is_new:
        slot[_INDEX_KEY] = key
        slot[_INDEX_FIRST] = counts[_SEQUENCES]
        state[KEY] = key
        state[SEAT] = table.asked
        state[PARENT] = frame[_LAST + table.asked]
        state[FIRST] = slot[_INDEX_FIRST]
        counts[_NEW_STATES] += 1
        counts[_SEQUENCES] += count(frame[_CARDS]) + count(frame[_OTHERS])
    frame[_SEQUENCE] = slot[_INDEX_FIRST]
    return bool(is_new)


@jit
def _descend(tables: Tables, frames: IntegerRows, depth: int, entries: Integers, peekers: int) -> bool:
    """Play a frame's next move and chance outcome into the frame below it. Return False if the game is too long.

    At depth 0 the only move is the deal. `peekers` is the set of seats that see every card.
    """
    frame = frames[depth]
    child = frames[depth + 1]
    table = tables[depth]
    action, rest = pop_action(frame[_CARDS], frame[_OTHERS])
    tables[depth + 1] = table
    child[_SIZE] = play_with_picks(tables, depth + 1, action if depth else DEAL, MAX_STEERED, entries, frame[_SIZE])
    if child[_SIZE] == TOO_LONG or depth + 2 == len(frames):
        return False
    for seat in range(table.num_players):
        new_entries = entries[frame[_SIZE] : child[_SIZE]]
        child[_KEYS + seat] = extend_key(frame[_KEYS + seat], new_entries, seat, has(peekers, seat))
        child[_LAST + seat] = frame[_SEQUENCE] if depth and seat == table.asked else frame[_LAST + seat]
    if depth == 0 or not pick_next_outcome(table, tables[depth + 1]):
        # That was this move's last outcome, so go on to the next move.
        frame[_CARDS], frame[_OTHERS] = rest
        frame[_SEQUENCE] += 1
    return True


@entry
def _walk(
    depth: int,
    tables: Tables,
    frames: IntegerRows,
    chances: Doubles,
    entries: Integers,
    peekers: int,
    counts: Integers,
    index: IntegerRows,
    states: IntegerRows,
    endings: NumberRows,
    probabilities: Doubles,
    samples: Tables,
    seen: Integers,
) -> int:
    """Walk one deal depth first, until it is done or a buffer is full. Returns the depth to go on from.

    If `samples` has room, it gets a table of each new information state, and `seen` that seat's entries.
    """
    pause = counts[_HISTORIES] + _HISTORIES_AT_ONCE
    while (
        counts[_NEW_STATES] < len(states) and counts[_NEW_ENDINGS] < len(probabilities) and counts[_HISTORIES] < pause
    ):
        # Go back up to the nearest frame that has a move left to try.
        while frames[depth, _CARDS] | frames[depth, _OTHERS] == 0:
            if depth == 0:
                return _DONE
            depth -= 1
        if not _descend(tables, frames, depth, entries, peekers):
            return _TOO_DEEP
        table = tables[depth + 1]
        frame = frames[depth + 1]
        row = counts[_NEW_STATES]
        chances[depth + 1] = chances[depth] * table.likelihood
        counts[_HISTORIES] += 1
        counts[_LONGEST] = max(counts[_LONGEST], frame[_SIZE])
        if table.winner != NOBODY:
            _note_ending(table, frame, chances[depth + 1], counts, endings, probabilities)
        elif table.asked != NOBODY:
            depth += 1
            is_new = _open(table, frame, counts, index, states)
            if is_new and len(samples):
                samples[row] = table
                free = seen[counts[_NEW_ENTRIES] :]
                counts[_NEW_ENTRIES] += keep_seen(entries, NO_WRAP, frame[_SIZE], table.asked, free)
                states[row, _ENTRIES_END] = counts[_NEW_ENTRIES]
    return depth


@jit
def _play_any_outcome(tables: Tables, action: int, entries: Integers, random: int) -> float:
    """Play table 0 into table 1, with a uniform pick at each chance event. Return 1 over those picks' probability."""
    before = tables[0]
    after = tables[1]
    for event in range(MAX_STEERED):
        before.picks[event] = 0
    outcomes = 1.0
    for event in range(MAX_STEERED):  # An event's options are known only once those before it have been picked.
        tables[1] = before
        play_with_picks(tables, 1, action, MAX_STEERED, entries, 0)
        if event >= after.chances_met:
            break
        random = advance(random)
        before.picks[event] = below(random, after.options[event])
        outcomes *= after.options[event]
    return outcomes


@entry
def _probe(tables: Tables, entries: Integers, random: int) -> float:
    """Return Knuth's unbiased estimate of the histories in the deal that table 0 picks, from one random game."""
    table = tables[0]
    play_with_picks(tables, 0, DEAL, MAX_STEERED, entries, 0)
    histories = width = 1.0
    for _ in range(_MAX_DEPTH):
        if table.asked == NOBODY:
            break
        cards, others = legal_actions(table, table.asked)
        random = advance(random)
        action = any_action(random, cards, others)
        width *= (count(cards) + count(others)) * _play_any_outcome(tables, action, entries, scramble(random))
        histories += width
        tables[0] = tables[1]
    return histories


def estimated_histories(rules: Rules, deals: ByteRows) -> float:
    """Return about how many histories these deals have. It is the same every time."""
    entries = np.empty(MAX_ENTRIES, np.int64)
    empty = tables_from(empty_table(rules) * 2)
    tables = tables_from(empty_table(rules) * 2)
    total = 0.0
    for probe in range(_PROBES):
        byte_rows(tables)[:] = byte_rows(empty)
        tables["picks"][0] = deals[probe % len(deals)]
        total += _probe(tables, entries, probe)
    return total / _PROBES * len(deals)


def _too_large(reason: str) -> InputError:
    return InputError(
        f"These rules are too large to solve: {reason}. Name a small game such as duel-small, or use fewer kinds of "
        "card, a lower hand_size, a lower max_turns and no target_score."
    )


def _too_many_histories() -> InputError:
    return _too_large(f"they seem to have over {MAX_HISTORIES:,} histories")


def _too_many_deals() -> InputError:
    return _too_large(f"the cards can be dealt in over {MAX_DEALS:,} ways")


def _fewest_deals(rules: Rules) -> int:
    """Return a lower bound on the ways to deal. It counts only the ways to begin with cards of different kinds."""
    kinds = len(rules.cards())
    dealt = rules.num_players * rules.hand_size
    return math.perm(kinds, min(kinds, dealt))


def deals_of(rules: Rules) -> tuple[ByteRows, Integers]:
    """Return the picks of each different deal, in a random order, and in how many orders its cards can come."""
    if _fewest_deals(rules) > MAX_DEALS:  # Listing that many would take seconds.
        raise _too_many_deals()
    picks = np.empty((MAX_DEALS, MAX_STEERED), np.uint8)
    keys = np.empty(MAX_DEALS, np.int64)
    chances = np.empty(MAX_DEALS)
    tables = tables_from(empty_table(rules) * 2)
    entries = np.empty(MAX_ENTRIES, np.int64)
    size = _list_deals(tables, entries, picks, keys, chances)
    if size == TOO_LONG:
        raise _too_many_deals()
    _, first, orders = np.unique(keys[:size], return_index=True, return_counts=True)
    return picks[first], orders


class _Walk:
    """The arrays that `_walk` works in, and the parts of the tree that it has found so far."""

    def __init__(self, rules: Rules, peekers: int, keep_views: bool) -> None:
        self._rules = rules
        self._peekers = peekers

        # The stack. At its root, each seat's key and its empty sequence are both that seat's number.
        self._tables = tables_from(empty_table(rules) * _MAX_DEPTH)
        self._frames = np.zeros((_MAX_DEPTH, _FRAME_COLUMNS), np.int64)
        self._frames[0, _KEYS:_LAST] = np.arange(MAX_PLAYERS)
        self._frames[0, _LAST:] = np.arange(MAX_PLAYERS)
        self._chances = np.zeros(_MAX_DEPTH)
        self._entries = np.empty(MAX_ENTRIES, np.int64)

        self._counts = np.zeros(_NUM_COUNTERS, np.int64)
        self._counts[_SEQUENCES] = rules.num_players
        self._index = np.zeros((4 * _STATES_AT_ONCE, 2), np.int64)

        # The buffers.
        self._new_states = np.zeros((_STATES_AT_ONCE, _STATE_COLUMNS), np.int64)
        self._new_endings = np.empty((_ENDINGS_AT_ONCE, rules.num_players + 1), np.int32)
        self._new_probabilities = np.empty(_ENDINGS_AT_ONCE)
        self._samples = empty_tables(_STATES_AT_ONCE if keep_views else 0)
        self._seen = np.empty(len(self._samples) * MAX_ENTRIES, np.int64)

        # What has been taken out of them, in chunks.
        self._states: list[IntegerRows] = []
        self._endings: list[tuple[NumberRows, Doubles]] = []
        self._views: list[bytes] = []

    def deal(self, picks: Any, orders: int, share: float) -> None:
        """Walk one deal, whose cards can come in so many `orders`. With it, `share` of all the deals will be done."""
        self._tables["picks"][0] = picks
        self._frames[0, _CARDS] = 1  # One move to try, which stands for the deal.
        self._chances[0] = orders
        depth = 0
        while depth != _DONE:
            depth = _walk(
                depth,
                self._tables,
                self._frames,
                self._chances,
                self._entries,
                self._peekers,
                self._counts,
                self._index,
                self._new_states,
                self._new_endings,
                self._new_probabilities,
                self._samples,
                self._seen,
            )
            if depth == _TOO_DEEP:
                raise _too_large("a game can be too long")
            if self._counts[_NEW_STATES] == _STATES_AT_ONCE:
                self._keep_states()
            if self._counts[_NEW_ENDINGS] == _ENDINGS_AT_ONCE:
                self._keep_endings()
            self._check_size(min(max(_SLACK * share, _LEAST_SHARE), 1))

    def _check_size(self, share: float) -> None:
        """Refuse the rules if the walk has used over `share` of the histories or endings allowed, or all the states."""
        if self._counts[_HISTORIES] > share * MAX_HISTORIES:
            raise _too_many_histories()
        if len(self._endings) * _ENDINGS_AT_ONCE > share * MAX_ENDINGS:
            raise _too_large(f"they seem to have over {MAX_ENDINGS:,} ways to win")
        if len(self._states) * _STATES_AT_ONCE > MAX_STATES:
            raise _too_large(f"they have over {MAX_STATES:,} information states")

    def _keep_states(self) -> None:
        """Empty the buffer of states, and double the hash table if another buffer's worth would crowd it."""
        new = self._new_states[: self._counts[_NEW_STATES]]
        self._states.append(new[:, :_ENTRIES_END].copy())
        if len(self._samples) and len(new):
            self._views.append(self._packed_views(new))
        self._counts[[_NEW_STATES, _NEW_ENTRIES]] = 0
        if (len(self._states) + 1) * _STATES_AT_ONCE > 0.75 * len(self._index):
            larger = np.zeros((2 * len(self._index), 2), np.int64)
            _move_index(self._index, larger)
            self._index = larger

    def _packed_views(self, new: IntegerRows) -> bytes:
        """Return the new states' views, compressed. A table takes 8 KB, so only the words that vary are kept."""
        stop_enumerating(self._samples)
        rows = np.arange(len(new))
        worlds = resampled(self._samples, rows, new[:, SEAT].copy(), np.zeros_like(rows))
        words = byte_rows(worlds).view(np.int64)
        columns = np.flatnonzero((words != words[0]).any(axis=0))
        varying = words[:, columns].T.copy()
        ends = new[:, _ENTRIES_END]
        entries = self._seen[: ends[-1]]
        return zlib.compress(pickle.dumps((words[0], columns, varying, entries, ends)), 1)

    def _keep_endings(self) -> None:
        """Empty the buffer of endings."""
        size = self._counts[_NEW_ENDINGS]
        self._endings.append((self._new_endings[:size].copy(), self._new_probabilities[:size].copy()))
        self._counts[_NEW_ENDINGS] = 0

    def tree(self) -> Tree:
        """End the walk, and return all that it found."""
        self._keep_states()
        self._keep_endings()
        del self._index  # To make room for joining the states.
        return Tree(
            rules=self._rules,
            states=np.concatenate(self._states),
            sequences=int(self._counts[_SEQUENCES]),
            endings=self._endings,
            histories=int(self._counts[_HISTORIES]),
            longest=int(self._counts[_LONGEST]),
            packed_views=self._views,
        )


def tree_of(
    rules: Rules,
    keep_views: bool = False,
    tell: Callable[[int, int], object] = lambda done, total: None,
    peeker: int | None = None,
    part: slice = slice(None),
) -> Tree:
    """Walk the game, or a `part` of its deals.

    `tell` is given the deals done. A `peeker` sees every card that is dealt or drawn, though no sealed answer.
    """
    if rules.rounds:
        raise InputError("Only a single round can be solved exactly. Leave out the rule rounds.")
    picks, orders = deals_of(rules)
    picks = picks[part]
    orders = orders[part]
    if part == slice(None) and estimated_histories(rules, picks) > _SLACK * MAX_HISTORIES:
        raise _too_many_histories()
    peekers = 0 if peeker is None else 1 << peeker
    walk = _Walk(rules, peekers, keep_views)
    for number in range(len(picks)):
        walk.deal(picks[number], orders[number], (number + 1) / len(picks))
        tell(number + 1, len(picks))
    return walk.tree()
