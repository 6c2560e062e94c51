"""A whole game as one NumPy record, with the dtype derived from the class so that mypy checks field names."""

import inspect
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_COLORS, NUM_KINDS, WILD_FACE
from uno_env._jit.decorators import Bytes, array_type, inline, jit
from uno_env._jit.intrinsics import bit

MAX_CARDS = 256
MAX_ROUNDS = 64  # Their winners fill one cache line.
NOBODY = -1
LOG_SIZE = 128  # Holds a usual deal, and makes a table an odd number of cache lines, which spreads it over the cache.
MAX_STEERED = 48
CACHE_LINE = 64

SPEED_PLAY_NAMES = ("off", "holders", "everyone")
SPEED_OFF, SPEED_HOLDERS, SPEED_EVERYONE = range(3)
LINK_MIRRORS_NAMES = ("penalties", "forced", "all")
MIRROR_PENALTIES, MIRROR_FORCED, MIRROR_ALL = range(3)
BLANK_RULE_NAMES = (None, "swap-hands", "shuffle-hands")
NO_BLANKS, SWAP_HANDS, SHUFFLE_HANDS, OWN_BLANK = range(4)
BLANK_WHO_NAMES = ("next", "chosen", "others")
NEXT_DRAWS, CHOSEN_DRAWS, OTHERS_DRAW = range(3)
STACKING_NAMES = (False, True, "mixed")
NO_STACKING, STACK_ALIKE, STACK_MIXED = range(3)
MAX_SHOWN_OPTIONS = 32

# The columns of `Table.seats`: what everyone can see or remember of a seat. Colours and seats are stored plus
# one, with 0 for none. A row is eight bytes, which an observation copies with one instruction.
HAND_SIZE = 0
DREW_ON = 1  # The colour in force when it last drew on its turn or took a mini-pile.
LAST_COLOR = 2  # The colour that it last played on the discards, or named.
POINTED_AT = 3
MAY_HOLD = 4  # One column per colour: the most that it can hold, if it only ever drew for want of a card.
SEAT_COLUMNS = MAY_HOLD + NUM_COLORS
KNOWN_COLUMNS = 8  # Of `Table.known_colors`: the colours and the wilds, padded to one instruction's worth.
PUBLIC = MAX_PLAYERS  # In place of a seat: someone who only watches.
GROUPS = NUM_COLORS + 1 + WILD_FACE + 1  # The columns of `Table.lacks`: each colour, then each face, with the wilds.
MAX_HOLDINGS = 24

Tiny = Annotated[int, np.int8, ()]
Small = Annotated[int, np.int16, ()]
Number = Annotated[int, np.int32, ()]
Seats = Annotated[int, np.uint16, ()]
Wide = Annotated[int, np.int64, ()]
Flag = Annotated[bool, np.bool_, ()]
Array = NDArray[Any]


class Table:
    """The fields of a game. Those that every move reads come first, to share cache lines."""

    dtype: ClassVar[np.dtype[Any]]

    random: Wide  # The state of the game's random numbers.
    phase: Small
    asked: Small  # The seat that answers next, or NOBODY.
    turn: Small  # The turn player, or whoever played the card being resolved, or holds the mini-pile.
    direction: Small  # 1 clockwise, -1 anticlockwise.
    top: Small
    color: Small
    draw_size: Small
    discard_size: Small
    mini_size: Small
    penalty: Small  # The cards that the next player is about to draw.
    target: Small  # The seat that the top card's player has named, or NOBODY.
    first_linked: Small
    second_linked: Small
    drawn: Small  # Secret: in DRAWN, the card just drawn.
    bluffed: Flag  # Secret: whether the last Wild Draw Four's player held `bluff_color`.
    logging: Flag  # Whether events are written to `log`.
    bluff_color: Small  # The colour in force when the last Wild Draw Four was played.
    size_after_play: Small  # The hand size that the last card left its player with.
    num_holdings: Small
    waiting: Number  # The set of seats that have yet to answer. Secret in SPEED among holders.
    turns: Number  # Turns begun in this round.

    # The rules, as in `Rules`.
    num_players: Small
    uno_penalty: Small
    speed_play: Tiny
    link_mirrors: Tiny
    blank_rule: Tiny
    stacking: Tiny
    uno_call: Flag
    must_play: Flag
    signals: Flag
    seven_zero: Flag
    draw_until_playable: Flag
    triforce_escape: Flag
    start_on_number: Flag  # Party turns cards until a number shows.
    steered: Flag  # Not a rule: whether chance follows `picks`. See chance.py.
    target_score: Number  # 0 for a single round.
    max_turns: Number
    lacking: Seats  # Not a rule: the seats whose row of `lacks` is not all zero.
    deducing: Flag  # Nor this: whether deductions are recorded. See deductions.py.
    turn_player_speed: Annotated[float, np.float64, ()]

    rounds_won: Number
    dealer: Small
    winner: Small
    offender: Small  # Who lost the game by an illegal action.
    shown_rules: Annotated[Array, np.uint8, (14,)]  # The rules as observations have them, up to a cache line.
    answers: Annotated[Array, np.uint8, (MAX_PLAYERS,)]  # Secret: to the last sealed question.
    seats: Annotated[Array, np.uint8, (MAX_PLAYERS, SEAT_COLUMNS)]
    held: Annotated[Array, np.int64, (MAX_PLAYERS,)]  # Secret: the set of kinds in each hand.
    noted: Annotated[Array, np.int64, (MAX_PLAYERS,)]  # Secret: those of them that have a note.
    discards: Annotated[Array, np.uint8, (NUM_KINDS,)]  # Copies of each kind under the top card.
    mini_pile: Annotated[Array, np.uint8, (NUM_KINDS,)]
    hands: Annotated[Array, np.uint8, (MAX_PLAYERS, NUM_KINDS)]  # Secret.
    # Secret: drawn from the end. Cards stay in the array once drawn, and `drawn_by` says who saw them.
    draw_pile: Annotated[Array, np.uint8, (MAX_CARDS,)]
    drawn_by: Annotated[Array, np.uint8, (MAX_CARDS,)]

    # Who knows of which cards in other hands: see knowledge.py. The first index of a tally is who knows.
    known_cards: Annotated[Array, np.uint8, (PUBLIC + 1, NUM_KINDS)]
    known_colors: Annotated[Array, np.uint8, (PUBLIC + 1, MAX_PLAYERS, KNOWN_COLUMNS)]
    notes: Annotated[Array, np.int32, (MAX_CARDS,)]
    # What the rules have shown everyone about hands: see deductions.py.
    lacks: Annotated[Array, np.uint8, (MAX_PLAYERS, GROUPS)]
    holdings: Annotated[Array, np.int64, (MAX_HOLDINGS,)]
    first_copy: Annotated[Array, np.int16, (NUM_KINDS + 1,)]  # How many cards in play are of a lower kind.

    picks: Annotated[Array, np.uint8, (MAX_STEERED,)]
    options: Annotated[Array, np.uint8, (MAX_STEERED,)]
    chances_met: Number
    chances_weighed: Small
    outcome: Small
    likelihood: Annotated[float, np.float64, ()]
    edition: Small
    hand_size: Small
    shuffled_size: Small  # The draw pile's size when it was last made.
    returned_size: Small  # Its size once a Wild Draw Four turned up at the start had gone back, else 0.
    round_winner: Small  # Who won the last round that ended.
    holders: Annotated[Array, np.uint8, (MAX_HOLDINGS,)]  # The seat that each of `holdings` is about.
    shown_options: Annotated[Array, np.uint8, (MAX_SHOWN_OPTIONS,)]  # The options as a context has them.
    rounds: Small  # The rule: how many are played, or 0 for one round or a match.
    round_winners: Annotated[Array, np.int8, (MAX_ROUNDS,)]  # With that rule, of the `rounds_won` rounds so far.
    deck: Annotated[Array, np.int16, (NUM_KINDS,)]  # Copies of each kind that a round is dealt from.
    scores: Annotated[Array, np.int32, (MAX_PLAYERS,)]
    points_lost: Annotated[Array, np.int16, (MAX_PLAYERS,)]  # Secret: what each hand gave the last round's winner.
    log_next: Number  # Where in `log` the next event goes; events outside it are only counted.
    last_signals: Annotated[Array, np.uint8, (MAX_PLAYERS,)]  # Each seat's in this round: a colour plus one, or 0.
    # The rules that few moves read.
    teams: Small  # 0 for none.
    blank_draw: Small
    blank_who: Small
    blank_skip: Small
    blank_reverse: Flag
    log: Annotated[Array, np.int32, (LOG_SIZE,)]  # Secret.


def _record_dtype() -> np.dtype[Any]:
    """Large fields start on a cache line, so that a hand is one line to fetch rather than two."""
    annotations = inspect.get_annotations(Table)
    formats = {name: np.dtype(kind.__metadata__) for name, kind in annotations.items() if name != "dtype"}
    offsets, size = [], 0
    for field in formats.values():
        offsets.append(size + -size % (CACHE_LINE if field.itemsize >= CACHE_LINE else field.alignment))
        size = offsets[-1] + field.itemsize
    layout = {"names": list(formats), "formats": list(formats.values()), "offsets": offsets}
    return np.dtype((np.record, np.dtype(layout | {"itemsize": size + -size % CACHE_LINE}, align=True)))  # type: ignore[call-overload]


Table.dtype = _record_dtype()
Tables = Annotated[NDArray[Any], array_type(Table.dtype)]


def tables_from(data: bytes) -> Tables:
    """New tables with a copy of these bytes."""
    return np.frombuffer(bytearray(data), Table.dtype)


def copy_of(tables: Tables) -> Tables:
    """For tables made by `tables_from`. NumPy's own copy goes field by field, many times slower."""
    return np.frombuffer(bytearray(tables.base), Table.dtype)  # type: ignore[arg-type]


def empty_tables(size: int) -> Tables:
    """Memory for tables, which starts on a cache line."""
    memory = np.empty(size * Table.dtype.itemsize + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start - CACHE_LINE].view(Table.dtype)


def byte_rows(tables: Tables) -> NDArray[np.uint8]:
    return tables.view(np.uint8).reshape(len(tables), Table.dtype.itemsize)


def taken(tables: Tables, rows: NDArray[np.int64]) -> Tables:
    """New tables with copies of these rows, which must exist."""
    copies = empty_tables(len(rows))
    byte_rows(tables).take(rows, 0, byte_rows(copies), "clip")  # Any other mode copies twice.
    return copies


def bytes_of(tables: Tables) -> bytes:
    return tables.view(np.uint8).tobytes()


@jit
def hand_size(table: Table, seat: int) -> int:
    return table.seats[seat, HAND_SIZE]  # type: ignore[no-any-return]


@jit
def on_table(table: Table, seat: int) -> int:
    """A seat number that is less than one lap out, brought back to the table without a slow division."""
    seat += table.num_players if seat < 0 else 0
    return seat - (table.num_players if seat >= table.num_players else 0)


@jit
def seat_after(table: Table, seat: int, steps: int) -> int:
    """The seat `steps` further in the direction of play, for at most one lap."""
    return on_table(table, seat + steps * table.direction)


@jit
def next_seat(table: Table) -> int:
    return seat_after(table, table.turn, 1)


@jit
def place_of(table: Table, observer: int, seat: int) -> int:
    """How many steps after `observer` the seat is, in the direction of play."""
    return on_table(table, (seat - observer) * table.direction)


@jit
def all_seats(table: Table) -> int:
    return bit(table.num_players) - 1


@jit
def num_teams(table: Table) -> int:
    """Without teams, each seat is one of its own. Team t has seats t, t + num_teams, and so on."""
    return table.teams if table.teams else table.num_players


@jit
def same_team(table: Table, seat: int, other: int) -> bool:
    return seat == other or (table.teams > 0 and (seat - other) % table.teams == 0)


@inline
def swap_bytes(first: Bytes, second: Bytes, size: int) -> None:
    for index in range(size):
        first[index], second[index] = second[index], first[index]
