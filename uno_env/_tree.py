"""The whole tree of a small game, walked once with the engine and kept in sequence form.

A *sequence* is one move of one information state, and stands for all of that seat's moves up to it. The first
sequences, one per seat, stand for no move yet. An *ending* is a way to win: each seat's last sequence, the winner, and
the probability of its chance events. A game that is cut off pays nothing, so it needs none.
"""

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
from uno_env._seats.views import Known, Views

MAX_DEALS, MAX_HISTORIES, MAX_STATES, MAX_ENDINGS = 2_000_000, 2_000_000_000, 24_000_000, 160_000_000
KEY, SEAT, PARENT, FIRST, _ENTRIES_END = range(5)  # The columns of an information state.
# A frame of the walk: the moves left to try, the sequence of the next, and the entries so far. Then for each seat
# the key of what it knows, and its last sequence.
_CARDS, _OTHERS, _SEQUENCE, _SIZE, _KEYS = range(5)
_LAST = _KEYS + MAX_PLAYERS
# The walk's counters. The first three start again whenever Python has emptied the buffers.
_NEW_STATES, _NEW_ENDINGS, _NEW_ENTRIES, _HISTORIES, _SEQUENCES, _LONGEST = range(6)
_MAX_DEPTH, _STATES_AT_ONCE, _ENDINGS_AT_ONCE, _HISTORIES_AT_ONCE = 128, 4096, 1 << 18, 1 << 20
_DONE, _TOO_DEEP = -1, -2
_LEAST_SHARE, _SLACK = 0.002, 3  # A walk stops once some deals have used this much more than their share of a limit.
_PROBES = 5000  # Random games, from which the size of a tree is estimated before it is walked.


class Tree(NamedTuple):
    rules: Rules
    states: IntegerRows
    """One row per information state, each after its parent: its KEY, SEAT, PARENT sequence and FIRST sequence."""
    sequences: int
    endings: list[tuple[NumberRows, Doubles]]
    histories: int
    """The points at which someone chooses or the game ends. Orders of dealing one hand count as one."""
    longest: int
    """The most rows of events that a seat can have."""
    packed_views: list[bytes]

    def sizes(self) -> Integers:
        """The number of moves in each information state."""
        return np.diff(self.states[:, FIRST], append=self.sequences)

    def views(self) -> Iterator[Views]:
        """A new view of every information state, in order, if they were kept."""
        for packed in self.packed_views:
            first, columns, varying, entries, ends = pickle.loads(zlib.decompress(packed))
            words = byte_rows(worlds := empty_tables(len(ends))).view(np.int64)
            words[:], words[:, columns] = first, varying.T
            rows, spans = np.arange(len(ends)), np.stack([np.append(0, ends[:-1]), ends], axis=1)
            yield Known(worlds, np.full(len(ends), self.rules, object), entries, spans).views(rows, rows >= 0)


@entry
def _list_deals(tables: Tables, entries: Integers, picks: ByteRows, keys: Integers, chances: Doubles) -> int:
    for number in range(len(keys)):
        tables[1] = tables[0]
        size = play_with_picks(tables, 1, DEAL, MAX_STEERED, entries, 0)
        if size == TOO_LONG:
            break
        copy_bytes(picks[number], 0, tables[0].picks, MAX_STEERED)
        keys[number], chances[number] = extend_key(0, entries[:size], 0, True), tables[1].likelihood
        if not pick_next_outcome(tables[0], tables[1]):
            return number + 1
    return TOO_LONG


@jit
def _slot_of(index: IntegerRows, key: int) -> int:
    """`index` is a hash table from an information state's key to its first sequence, with 0 for an empty slot."""
    slot = scramble(key) & (len(index) - 1)
    while index[slot, 1] != 0 and index[slot, 0] != key:
        slot = (slot + 1) & (len(index) - 1)
    return slot


@entry
def _move_index(old: IntegerRows, new: IntegerRows) -> None:
    for slot in range(len(old)):
        if old[slot, 1] != 0:
            free = _slot_of(new, old[slot, 0])
            new[free, 0], new[free, 1] = old[slot, 0], old[slot, 1]


@jit
def _note_ending(
    table: Table, frame: Integers, chance: float, counts: Integers, ends: NumberRows, odds: Doubles
) -> None:
    """One that differs from the one before only in its luck is merged with it."""
    row, same = counts[_NEW_ENDINGS], counts[_NEW_ENDINGS] > 0
    for column in range(table.num_players + 1):
        ends[row, column] = frame[_LAST + column] if column < table.num_players else table.winner
        same = same and ends[row, column] == ends[row - 1, column]
    if same:
        odds[row - 1] += chance
    else:
        odds[row], counts[_NEW_ENDINGS] = chance, row + 1


@jit
def _open(table: Table, frame: Integers, counts: Integers, index: IntegerRows, states: IntegerRows) -> bool:
    """Get ready to try each move. Returns whether the information state is a new one."""
    frame[_CARDS], frame[_OTHERS] = legal_actions(table, table.asked)
    for event in range(MAX_STEERED):
        table.picks[event] = 0
    key = frame[_KEYS + table.asked]
    slot, state = index[_slot_of(index, key)], states[counts[_NEW_STATES]]
    is_new = slot[1] == 0
    if is_new:
        slot[0], slot[1] = key, counts[_SEQUENCES]
        state[KEY], state[SEAT], state[PARENT], state[FIRST] = key, table.asked, frame[_LAST + table.asked], slot[1]
        counts[_NEW_STATES] += 1
        counts[_SEQUENCES] += count(frame[_CARDS]) + count(frame[_OTHERS])
    frame[_SEQUENCE] = slot[1]
    return bool(is_new)


@jit
def _descend(tables: Tables, frames: IntegerRows, depth: int, entries: Integers, peekers: int) -> bool:
    """Play a frame's next outcome into the frame below it. At depth 0 that is one deal. False if it is too long."""
    frame, child, table = frames[depth], frames[depth + 1], tables[depth]
    action, rest = pop_action(frame[_CARDS], frame[_OTHERS])
    tables[depth + 1] = table
    child[_SIZE] = play_with_picks(tables, depth + 1, action if depth else DEAL, MAX_STEERED, entries, frame[_SIZE])
    if child[_SIZE] == TOO_LONG or depth + 2 == len(frames):
        return False
    for seat in range(table.num_players):
        news = entries[frame[_SIZE] : child[_SIZE]]
        child[_KEYS + seat] = extend_key(frame[_KEYS + seat], news, seat, has(peekers, seat))
        child[_LAST + seat] = frame[_SEQUENCE] if depth and seat == table.asked else frame[_LAST + seat]
    if depth == 0 or not pick_next_outcome(table, tables[depth + 1]):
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
    ends: NumberRows,
    odds: Doubles,
    samples: Tables,
    seen: Integers,
) -> int:
    """Walk one deal depth first, until it is done or a buffer is full. Returns the depth to go on from.

    If `samples` has room, it gets a table of each new information state, and `seen` that seat's entries.
    """
    pause = counts[_HISTORIES] + _HISTORIES_AT_ONCE
    while counts[_NEW_STATES] < len(states) and counts[_NEW_ENDINGS] < len(odds) and counts[_HISTORIES] < pause:
        while frames[depth, _CARDS] | frames[depth, _OTHERS] == 0:
            if depth == 0:
                return _DONE
            depth -= 1
        if not _descend(tables, frames, depth, entries, peekers):
            return _TOO_DEEP
        table, frame, row = tables[depth + 1], frames[depth + 1], counts[_NEW_STATES]
        chances[depth + 1] = chances[depth] * table.likelihood
        counts[_HISTORIES], counts[_LONGEST] = counts[_HISTORIES] + 1, max(counts[_LONGEST], frame[_SIZE])
        if table.winner != NOBODY:
            _note_ending(table, frame, chances[depth + 1], counts, ends, odds)
        elif table.asked != NOBODY:
            depth += 1
            if _open(table, frame, counts, index, states) and len(samples):
                samples[row] = table
                counts[_NEW_ENTRIES] += keep_seen(
                    entries, NO_WRAP, frame[_SIZE], table.asked, seen[counts[_NEW_ENTRIES] :]
                )
                states[row, _ENTRIES_END] = counts[_NEW_ENTRIES]
    return depth


@jit
def _play_any_outcome(tables: Tables, action: int, entries: Integers, random: int) -> float:
    """Play table 0 into table 1, with a uniform pick at each chance event. Returns 1 over the odds of those picks."""
    before, after = tables[0], tables[1]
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
    """Knuth's unbiased estimate of the histories in the deal that table 0 picks, from one random game."""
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
    """About how many histories these deals have. It is the same every time."""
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
        "card, a lower hand_size and a lower max_turns."
    )


def _too_many_histories() -> InputError:
    return _too_large(f"they seem to have over {MAX_HISTORIES:,} histories")


def deals_of(rules: Rules) -> tuple[ByteRows, Integers]:
    """The picks of each different deal, in a random order, and the number of orders in which its cards can come."""
    picks = np.empty((MAX_DEALS, MAX_STEERED), np.uint8)
    keys = np.empty(MAX_DEALS, np.int64)
    chances = np.empty(MAX_DEALS)
    size = _list_deals(tables_from(empty_table(rules) * 2), np.empty(MAX_ENTRIES, np.int64), picks, keys, chances)
    if size == TOO_LONG:
        raise _too_large(f"the cards can be dealt in over {MAX_DEALS:,} ways")
    _, first, orders = np.unique(keys[:size], return_index=True, return_counts=True)
    return picks[first], orders


class _Walk:
    def __init__(self, rules: Rules, peekers: int, keep_views: bool) -> None:
        self._rules, self._peekers, self._views = rules, peekers, list[bytes]()
        self._tables = tables_from(empty_table(rules) * _MAX_DEPTH)
        self._frames = np.zeros((_MAX_DEPTH, _LAST + MAX_PLAYERS), np.int64)
        self._chances, self._entries = np.zeros(_MAX_DEPTH), np.empty(MAX_ENTRIES, np.int64)
        self._frames[0, _KEYS:] = np.tile(np.arange(MAX_PLAYERS), 2)
        self._counts, self._index = np.zeros(6, np.int64), np.zeros((4 * _STATES_AT_ONCE, 2), np.int64)
        self._counts[_SEQUENCES] = rules.num_players
        self._new_states = np.zeros((_STATES_AT_ONCE, 5), np.int64)
        self._ends = np.empty((_ENDINGS_AT_ONCE, rules.num_players + 1), np.int32)
        self._odds = np.empty(_ENDINGS_AT_ONCE)
        self._samples = empty_tables(_STATES_AT_ONCE * keep_views)
        self._seen = np.empty(len(self._samples) * MAX_ENTRIES, np.int64)
        self._states: list[IntegerRows] = []
        self._endings: list[tuple[NumberRows, Doubles]] = []

    def deal(self, picks: Any, orders: int, share: float) -> None:
        """Walk one deal. With it, `share` of them all will be done."""
        self._tables["picks"][0], self._frames[0, _CARDS], self._chances[0], depth = picks, 1, orders, 0
        while depth != _DONE:
            path = self._tables, self._frames, self._chances, self._entries, self._peekers, self._counts, self._index
            depth = _walk(depth, *path, self._new_states, self._ends, self._odds, self._samples, self._seen)
            if depth == _TOO_DEEP:
                raise _too_large("a game can be too long")
            if self._counts[_NEW_STATES] == _STATES_AT_ONCE:
                self._keep_states()
            if self._counts[_NEW_ENDINGS] == _ENDINGS_AT_ONCE:
                self._keep_endings()
            self._check_size(min(max(_SLACK * share, _LEAST_SHARE), 1))

    def _check_size(self, share: float) -> None:
        if self._counts[_HISTORIES] > share * MAX_HISTORIES:
            raise _too_many_histories()
        if len(self._endings) * _ENDINGS_AT_ONCE > share * MAX_ENDINGS:
            raise _too_large(f"they seem to have over {MAX_ENDINGS:,} ways to win")
        if len(self._states) * _STATES_AT_ONCE > MAX_STATES:
            raise _too_large(f"they have over {MAX_STATES:,} information states")

    def _keep_states(self) -> None:
        new = self._new_states[: self._counts[_NEW_STATES]]
        self._states.append(new[:, :_ENTRIES_END].copy())
        if len(self._samples) and len(new):
            self._views.append(self._packed_views(new))
        self._counts[[_NEW_STATES, _NEW_ENTRIES]] = 0
        if (len(self._states) + 1) * _STATES_AT_ONCE > 0.75 * len(self._index):
            old, self._index = self._index, np.zeros((2 * len(self._index), 2), np.int64)
            _move_index(old, self._index)

    def _packed_views(self, new: IntegerRows) -> bytes:
        """A table takes 8 KB, so only the words in which they differ are kept."""
        stop_enumerating(self._samples)
        rows, ends = np.arange(len(new)), new[:, _ENTRIES_END]
        words = byte_rows(resampled(self._samples, rows, new[:, SEAT].copy(), 0 * rows)).view(np.int64)
        columns = np.flatnonzero((words != words[0]).any(axis=0))
        kept = words[0], columns, words[:, columns].T.copy(), self._seen[: ends[-1]], ends
        return zlib.compress(pickle.dumps(kept), 1)

    def _keep_endings(self) -> None:
        size, self._counts[_NEW_ENDINGS] = self._counts[_NEW_ENDINGS], 0
        self._endings.append((self._ends[:size].copy(), self._odds[:size].copy()))

    def tree(self) -> Tree:
        self._keep_states()
        self._keep_endings()
        del self._index
        histories, sequences, longest = self._counts[_HISTORIES:].tolist()
        return Tree(
            self._rules, np.concatenate(self._states), sequences, self._endings, histories, longest, self._views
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
    picks, orders = deals_of(rules)
    picks = picks[part]
    orders = orders[part]
    if part == slice(None) and estimated_histories(rules, picks) > _SLACK * MAX_HISTORIES:
        raise _too_many_histories()
    walk = _Walk(rules, 0 if peeker is None else 1 << peeker, keep_views)
    for number in range(len(picks)):
        walk.deal(picks[number], orders[number], (number + 1) / len(picks))
        tell(number + 1, len(picks))
    return walk.tree()
