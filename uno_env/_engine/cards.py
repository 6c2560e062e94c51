"""The 64 kinds of card. A card is a number: 14 faces in each of four colours, then eight wilds."""

import numpy as np

from uno_env._jit.decorators import jit
from uno_env._jit.intrinsics import bit, signed

COLOR_NAMES = ("red", "yellow", "green", "blue")
FACE_NAMES = (*"0123456789", "skip", "reverse", "draw-two", "point-taken")
WILD_NAMES = (
    "wild",
    "wild-draw-four",
    "wild-pile-up",
    "wild-drawn-together",
    "wild-force",
    "wild-triforce",
    "wild-super-absorbency",
    "wild-blank",
)
CARD_NAMES = (*(f"{color}-{face}" for color in COLOR_NAMES for face in FACE_NAMES), *WILD_NAMES)

NUM_COLORS = len(COLOR_NAMES)
NUM_FACES = len(FACE_NAMES)
NUM_KINDS = len(CARD_NAMES)
NO_COLOR = NUM_COLORS  # The colour of a wild.

SKIP, REVERSE, DRAW_TWO, POINT_TAKEN, WILD_FACE = range(10, 15)
WILD, DRAW_FOUR, PILE_UP, DRAWN_TOGETHER, FORCE, TRIFORCE, ABSORBENCY, BLANK = range(56, NUM_KINDS)

WILDS = signed(sum(1 << card for card in range(WILD, NUM_KINDS)))
_REDS = (1 << NUM_FACES) - 1
_ZEROS = sum(1 << (color * NUM_FACES) for color in range(NUM_COLORS))

POINTS = np.array([*range(10), 20, 20, 20, 20] * NUM_COLORS + [50] * 7 + [40], dtype=np.int64)
# Looked up, because a division and a branch cost more than a load.
_COLORS = np.array([card // NUM_FACES for card in range(NUM_KINDS)], dtype=np.uint8)
_FACES = np.array([*range(NUM_FACES)] * NUM_COLORS + [WILD_FACE] * len(WILD_NAMES), dtype=np.uint8)


@jit
def color_of(card: int) -> int:
    return _COLORS[card]  # type: ignore[no-any-return]


@jit
def face_of(card: int) -> int:
    return _FACES[card]  # type: ignore[no-any-return]


@jit
def is_number(card: int) -> bool:
    return face_of(card) < SKIP


@jit
def has(members: int, member: int) -> bool:
    """Whether a set of cards, seats or actions has this member."""
    return (members & bit(member)) != 0


@jit
def cards_of_color(color: int) -> int:
    return _REDS << (color * NUM_FACES) if color != NO_COLOR else 0


@jit
def cards_of_face(face: int) -> int:
    return _ZEROS << face if face != WILD_FACE else 0


@jit
def playable_on(top: int, color: int) -> int:
    """Wilds, the colour in force, and the top card's number or symbol."""
    return WILDS | cards_of_color(color) | cards_of_face(face_of(top))
