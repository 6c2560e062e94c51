"""The belief's inputs: for each other hand, what can be seen of it now, and the latest moves that were made from it.

No input names a colour, or a number card's face. A move only points at the colours and faces that it concerns, so the
network treats them all alike.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from uno_env import encoding
from uno_env._engine import events
from uno_env._engine.actions import FIRST_COLOR, MAX_PLAYERS
from uno_env._engine.cards import COLOR_NAMES, NO_COLOR, NUM_COLORS, NUM_FACES, NUM_KINDS, SKIP, WILD, color_of, face_of
from uno_env._jit.decorators import Bytes, FloatRows, Floats, IntegerRows, Integers, entry, jit
from uno_env._jit.intrinsics import widen
from uno_env._seats.views import Views

HISTORY = 192
MOVES = 24
"""The most moves that are read for one hand."""
COLORS = NUM_COLORS + 1
"""The wilds count as a colour."""
FACES = NUM_FACES + NUM_KINDS - WILD
"""Each wild is a face of its own."""
COLOR_OF_CARD = np.array([color_of(card) for card in range(NUM_KINDS)], np.int64)
FACE_OF_CARD = np.array([face_of(card) if card < WILD else NUM_FACES + card - WILD for card in range(NUM_KINDS)])
TYPE_OF_FACE = np.array([0] * SKIP + [1, 2, 3, 4, 5, 6] + [7] * (FACES - NUM_FACES - 2))
"""Numbers are all of one type. So are the wilds, but for the plain one and the Wild Draw Four."""
FACE_TYPES = 8

_PLAYS = (events.PLAY, events.SPEED_PLAY, events.PILE_ADD)
_DRAWS = (events.DRAW, events.FORCED_DRAW, events.PILE_TAKE)
_OTHER_MOVES = (
    events.COLOR,
    events.KEEP,
    events.SIGNAL,
    events.ACCEPT,
    events.CHALLENGE,
    events.GUILTY,
    events.INNOCENT,
)
_MOVE_KINDS = _PLAYS + _DRAWS + _OTHER_MOVES
_NONE = -1
_PLACE_IN_KINDS = np.array([_MOVE_KINDS.index(kind) if kind in _MOVE_KINDS else _NONE for kind in range(64)])

# A move's inputs are its kind, the type of its card, and then what `_write_move` lists.
_FIRST_TYPE = len(_MOVE_KINDS)
_FIRST_FACT = _FIRST_TYPE + FACE_TYPES
MOVE_INPUTS = _FIRST_FACT + 20
HAND_INPUTS = 12
COLOR_INPUTS = 10

# The columns of a parsed event. Its colour is the one that it plays, names or signals.
_KIND, _PLACE, _CARDS, _COLOR, _FACE, _COLOR_BEFORE, _FACE_BEFORE, _EVENT_COLUMNS = range(8)
# The columns of a place's tallies, which count what came after the event being read.
_SIZE, _MOVES_SINCE, _PLAYS_SINCE, _DRAWS_SINCE, _PLAYED = range(5)
_DREW_ON = _PLAYED + COLORS
_TALLY_COLUMNS = _DREW_ON + COLORS


class BeliefInputs(NamedTuple):
    """Arrays or tensors with a row for each other hand of each view.

    Attributes:
        hands: Facts about the hand and the table.
        colors: By colour, facts about the hand.
        moves: By move, newest first, its inputs. They are zeros where a hand has made fewer.
        move_colors: By colour and move, 1 for the move's own colour. Then the same for the colour in force before it.
        move_faces: The same for faces.
        is_move: By move, 1 if there is one.
    """

    hands: Any
    colors: Any
    moves: Any
    move_colors: Any
    move_faces: Any
    is_move: Any


@jit
def _parse(history: Integers, players: int, is_clockwise: bool, parsed: IntegerRows) -> int:
    """Parse the events since the hands were last dealt or changed owners, and return their number."""
    size = 0
    color = face = _NONE
    for word in history:
        # Each field is a byte of the word, and is stored plus one.
        kind = (widen(word) & 255) - 1
        seat = (widen(word) >> 8 & 255) - 1
        action = (widen(word) >> 24 & 255) - 1
        if kind == events.HAND or kind == events.SWAP or kind == events.ROTATE:
            size = 0
        if kind == _NONE:
            continue
        event = parsed[size]
        event[_KIND] = kind
        event[_PLACE] = seat if is_clockwise or seat <= 0 else players - seat
        event[_CARDS] = max(widen(word) >> 56 & 255, 1)
        event[_COLOR] = event[_FACE] = _NONE
        if 0 <= action < NUM_KINDS:
            event[_COLOR] = COLOR_OF_CARD[action]
            event[_FACE] = FACE_OF_CARD[action]
        elif FIRST_COLOR <= action < FIRST_COLOR + NUM_COLORS:
            event[_COLOR] = action - FIRST_COLOR
        event[_COLOR_BEFORE] = color
        event[_FACE_BEFORE] = face
        size += seat >= 0 and _PLACE_IN_KINDS[kind] != _NONE

        if kind == events.PLAY or kind == events.SPEED_PLAY or kind == events.TURN_UP:
            color = event[_COLOR]
            face = event[_FACE]
        elif kind == events.COLOR or (kind == events.PILE_START and event[_COLOR] != NO_COLOR):
            color = event[_COLOR]
    return size


@jit
def _is_kind(parsed: IntegerRows, size: int, index: int, kind: int, place: int) -> bool:
    return bool(0 <= index < size and parsed[index, _KIND] == kind and parsed[index, _PLACE] == place)


@jit
def _count_at(tallies: Integers, start: int, color: int) -> float:
    return 0.0 if color == _NONE else math.log1p(tallies[start + color])


@jit
def _write_move(
    parsed: IntegerRows, size: int, index: int, players: int, all_tallies: IntegerRows, out: Floats
) -> None:
    event = parsed[index]
    place = event[_PLACE]
    tallies = all_tallies[place]
    out[_PLACE_IN_KINDS[event[_KIND]]] = 1
    if event[_FACE] != _NONE:
        out[_FIRST_TYPE + TYPE_OF_FACE[event[_FACE]]] = 1
    smallest_rival = all_tallies[0, _SIZE]
    for other in range(1, players):
        smallest_rival = smallest_rival if other == place else min(smallest_rival, all_tallies[other, _SIZE])
    hand_size = max(tallies[_SIZE], 1)

    facts = out[_FIRST_FACT:]
    facts[0] = event[_COLOR] == event[_COLOR_BEFORE]
    facts[1] = event[_FACE] == event[_FACE_BEFORE]
    facts[2] = event[_FACE_BEFORE] >= NUM_FACES
    facts[3] = math.log(event[_CARDS])
    facts[4] = _is_kind(parsed, size, index - 1, events.DRAW, place)
    facts[5] = _is_kind(parsed, size, index + 1, events.PLAY, place)
    facts[6] = _is_kind(parsed, size, index - 1, events.PLAY, place)
    facts[7] = math.log(hand_size) - 1.5
    facts[8] = 2 / hand_size
    facts[9] = 2 / max(smallest_rival, 1)
    facts[10] = math.log(max(smallest_rival, 1)) - 1.5
    facts[11] = 2 / (1 + tallies[_MOVES_SINCE])
    facts[12] = math.log1p(tallies[_PLAYS_SINCE])
    facts[13] = math.log1p(tallies[_DRAWS_SINCE])
    facts[14] = 2 * hand_size / (hand_size + tallies[_DRAWS_SINCE]) - 1
    facts[15] = min(tallies[_PLAYS_SINCE] / hand_size, 2)
    facts[16] = _count_at(tallies, _PLAYED, event[_COLOR])
    facts[17] = _count_at(tallies, _PLAYED, event[_COLOR_BEFORE])
    facts[18] = _count_at(tallies, _DREW_ON, event[_COLOR])
    facts[19] = _count_at(tallies, _DREW_ON, event[_COLOR_BEFORE])


@jit
def _tally(event: Integers, tallies: Integers) -> None:
    """Count an event that has been read, and undo its change of the hand's size."""
    tallies[_MOVES_SINCE] += 1
    place_in_kinds = _PLACE_IN_KINDS[event[_KIND]]
    if place_in_kinds < len(_PLAYS):
        tallies[_SIZE] += 1
        tallies[_PLAYS_SINCE] += 1
        tallies[_PLAYED + event[_COLOR]] += 1
    elif place_in_kinds < len(_PLAYS) + len(_DRAWS):
        tallies[_SIZE] -= event[_CARDS]
        tallies[_DRAWS_SINCE] += event[_CARDS]
        if event[_KIND] == events.DRAW and event[_COLOR_BEFORE] != _NONE:
            tallies[_DREW_ON + event[_COLOR_BEFORE]] += 1


@entry
def _write_moves(
    histories: IntegerRows,
    hand_sizes: IntegerRows,
    players: Integers,
    is_clockwise: Bytes,
    parsed: IntegerRows,
    tallies: IntegerRows,
    moves: FloatRows,
    concerned: IntegerRows,
) -> None:
    """Write MOVES rows of `moves` and `concerned` for each other hand of each view.

    `concerned` has a move's columns from _COLOR on. `parsed` and `tallies` are working space.
    """
    first_hand = 0
    for view in range(len(histories)):
        size = _parse(histories[view], players[view], is_clockwise[view] != 0, parsed)
        for place in range(players[view]):
            for column in range(_TALLY_COLUMNS):
                tallies[place, column] = 0
            tallies[place, _SIZE] = hand_sizes[view, place]
        for index in range(size - 1, -1, -1):
            place = parsed[index, _PLACE]
            if place > 0 and tallies[place, _MOVES_SINCE] < MOVES:
                row = (first_hand + place - 1) * MOVES + tallies[place, _MOVES_SINCE]
                _write_move(parsed, size, index, players[view], tallies, moves[row])
                for column in range(_COLOR, _EVENT_COLUMNS):
                    concerned[row, column - _COLOR] = parsed[index, column]
            _tally(parsed[index], tallies[place])
        first_hand += players[view] - 1


def other_hands(views: Views) -> tuple[Integers, Integers]:
    """Return the view and the place of each other hand, in the order of the inputs' rows."""
    players = views.observation[:, encoding.SECTIONS["num_players"]]
    view, place_less_one = np.nonzero(np.arange(1, MAX_PLAYERS) < players)
    return view, place_less_one + 1


def _stacked(facts: list[Any], shape: tuple[int, ...]) -> Any:
    return np.stack([np.broadcast_to(fact, shape) for fact in facts], axis=-1, dtype=np.float32)


def _hand_and_color_facts(views: Views) -> tuple[Any, Any]:
    view, place = other_hands(views)
    seen = encoding.split(views.observation)
    contexts = views.context
    context = {name: contexts[:, section] for name, section in encoding.CONTEXT_SECTIONS.items()}
    size = np.maximum(seen["hand_size"][view, place], 1).astype(np.float32)
    players = seen["num_players"][view, 0]
    hand_facts = [
        np.log(size) - 1.5,
        2 / size,
        players == 2,
        4 / players,
        context["teams"][view, 0] > 0,
        context["team"][view, place] == 1,
        context["signals"][view, 0],
        context["draw_until_playable"][view, 0],
        seen["must_play"][view, 0],
        seen["speed_play"][view, 0] > 0,
        seen["turn"][view, 0] == place,
        seen["draw_size"][view, 0] / 100,
    ]

    color_plus_one = np.arange(1, COLORS + 1)
    may_hold = np.stack([*(seen[f"may_hold_{color}"][view, place] for color in COLOR_NAMES), size], axis=1)
    known = np.stack([seen[f"known_{color}"][view, place] for color in (*COLOR_NAMES, "wild")], axis=1)
    is_colored = color_plus_one <= NUM_COLORS
    unseen = context["deck"].astype(np.float32) - seen["hand"] - seen["discards"]
    unseen_by_color = unseen.clip(0) @ np.eye(COLORS, dtype=np.float32)[COLOR_OF_CARD] + 1
    color_facts = [
        ~is_colored,
        may_hold / size[:, None],
        may_hold == 0,
        may_hold == 1,
        known / size[:, None],
        seen["drew_on"][view, place, None] == color_plus_one,
        seen["last_color"][view, place, None] == color_plus_one,
        context["signal"][view, place, None] == color_plus_one,
        seen["color"][view] == color_plus_one,
        (4 * unseen_by_color / unseen_by_color.sum(axis=1, keepdims=True))[view],
    ]
    return _stacked(hand_facts, (len(view),)), _stacked(color_facts, (len(view), COLORS))


def inputs_of(views: Views) -> BeliefInputs:
    hands, colors = _hand_and_color_facts(views)
    seen = encoding.split(views.observation)
    moves = np.zeros((len(hands), MOVES, MOVE_INPUTS), np.float32)
    concerned = np.full((len(hands) * MOVES, _EVENT_COLUMNS - _COLOR), _NONE)
    _write_moves(
        views.events(HISTORY).view(np.int64)[:, :, 0].copy(),
        seen["hand_size"].astype(np.int64, order="C"),
        seen["num_players"][:, 0].astype(np.int64),
        seen["clockwise"][:, 0].copy(),
        np.empty((HISTORY, _EVENT_COLUMNS), np.int64),
        np.empty((MAX_PLAYERS, _TALLY_COLUMNS), np.int64),
        moves.reshape(-1, MOVE_INPUTS),
        concerned,
    )
    own_color, own_face, color_before, face_before = concerned.T.reshape(4, len(hands), 1, MOVES)
    move_colors = np.concatenate([own_color, color_before], axis=2) == np.arange(COLORS)[:, None]
    move_faces = np.concatenate([own_face, face_before], axis=2) == np.arange(FACES)[:, None]
    is_move = moves[:, None, :, :_FIRST_TYPE].sum(axis=3)
    return BeliefInputs(hands, colors, moves, move_colors.astype(np.float32), move_faces.astype(np.float32), is_move)
