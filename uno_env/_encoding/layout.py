"""Where each thing stands in an observation. docs/observations.md says what each means."""

import numpy as np

from uno_env._engine.actions import MAX_PLAYERS, PHASE_NAMES
from uno_env._engine.cards import COLOR_NAMES, NUM_COLORS, NUM_FACES, NUM_KINDS, WILD_FACE, WILD_NAMES
from uno_env._engine.editions import EDITIONS

MOST = 255  # Counts stop here.

# Each entry is a name and its highest value.
_TABLE = {
    "question": len(PHASE_NAMES) - 1,
    "phase": len(PHASE_NAMES) - 1,
    "turn": MAX_PLAYERS - 1,
    "top": NUM_KINDS - 1,
    "top_face": WILD_FACE,
    "color": NUM_COLORS,
    "drawn": NUM_KINDS,
    "penalty": MOST,
    "bluff_color": NUM_COLORS,
    "target": MAX_PLAYERS,
    "draw_size": MOST,
    "discard_size": MOST,
    "mini_size": MOST,
    "turns_left": MOST,
    "clockwise": 1,
    "dealer": MAX_PLAYERS - 1,
    "winner": MAX_PLAYERS,
    "num_players": MAX_PLAYERS,
    "edition": len(EDITIONS) - 1,
    "speed_play": 2,
    "claim_percent": 100,
    "uno_call": 1,
    "uno_penalty": MOST,
    "link_mirrors": 2,
    "must_play": 1,
    "stacking": 1,
    "blank_rule": 2,
    "triforce_escape": 1,
    "target_hundreds": MOST,
    "target_units": 99,
}
(
    QUESTION,
    PHASE,
    TURN,
    TOP,
    TOP_FACE,
    COLOR,
    DRAWN,
    PENALTY,
    BLUFF_COLOR,
    TARGET,
    DRAW_SIZE,
    DISCARD_SIZE,
    MINI_SIZE,
    TURNS_LEFT,
    CLOCKWISE,
    DEALER,
    WINNER,
    NUM_PLAYERS,
    EDITION,
    SPEED_PLAY,
    CLAIM_PERCENT,
    UNO_CALL,
    UNO_PENALTY,
    LINK_MIRRORS,
    MUST_PLAY,
    STACKING,
    BLANK_RULE,
    TRIFORCE_ESCAPE,
    TARGET_HUNDREDS,
    TARGET_UNITS,
) = range(len(_TABLE))

HAND = len(_TABLE)
DISCARDS = HAND + NUM_KINDS
KNOWN_CARDS = DISCARDS + NUM_KINDS
MINI_FACES = KNOWN_CARDS + NUM_KINDS
MINI_WILDS = MINI_FACES + NUM_FACES
SEATS = MINI_WILDS + len(WILD_NAMES)

# A seat's row starts with the engine's own row for it.
_SEAT = {
    "hand_size": MOST,
    "drew_on": NUM_COLORS,
    "last_color": NUM_COLORS,
    "pointed_at": MAX_PLAYERS,
    **{f"may_hold_{color}": MOST for color in COLOR_NAMES},
    **{f"known_{color}": MOST for color in (*COLOR_NAMES, "wild")},
    "linked": 1,
    "score_hundreds": MOST,
    "score_units": 99,
}
HAND_SIZE, DREW_ON, LAST_COLOR, POINTED_AT, MAY_HOLD, KNOWN, LINKED, SCORE_HUNDREDS = (
    list(_SEAT).index(name)
    for name in (
        "hand_size",
        "drew_on",
        "last_color",
        "pointed_at",
        "may_hold_red",
        "known_red",
        "linked",
        "score_hundreds",
    )
)
SEAT_WIDTH = len(_SEAT)
OBSERVATION_SIZE = SEATS + MAX_PLAYERS * SEAT_WIDTH

SECTIONS = {
    **{name: slice(index, index + 1) for index, name in enumerate(_TABLE)},
    "hand": slice(HAND, DISCARDS),
    "discards": slice(DISCARDS, KNOWN_CARDS),
    "known_cards": slice(KNOWN_CARDS, MINI_FACES),
    "mini_faces": slice(MINI_FACES, MINI_WILDS),
    "mini_wilds": slice(MINI_WILDS, SEATS),
    **{name: slice(SEATS + column, OBSERVATION_SIZE, SEAT_WIDTH) for column, name in enumerate(_SEAT)},
}
HIGHEST = np.array([*_TABLE.values(), *[MOST] * (SEATS - HAND), *[*_SEAT.values()] * MAX_PLAYERS], np.uint8)
