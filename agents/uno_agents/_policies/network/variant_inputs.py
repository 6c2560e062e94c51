"""The network's inputs for house rules, partners, signals and the score of a match.

But for the first, which says whether it has events, all are zero in a single round with no variant.
"""

from uno_agents._policies.features import LAST_SIGNAL, SEVEN_ZERO, SIGNALS, hand_size_at, held, players_in, seat_fact
from uno_agents._policies.network.memory import CONTEXT, remembers
from uno_agents._policies.network.survey import (
    ALLY,
    LEADER,
    SIZE_INPUTS,
    UNSEEN,
    UNSEEN_TOTAL,
    color_in_force,
    holds,
    is_partner,
    squash,
    write_size,
)
from uno_env._encoding import layout as at
from uno_env._engine.actions import SIGNAL, TARGET
from uno_env._engine.cards import BLANK, NO_COLOR, NUM_COLORS, NUM_FACES, NUM_KINDS, POINTS, face_of
from uno_env._engine.passing import SEVEN, ZERO
from uno_env._engine.table import CHOSEN_DRAWS, OTHERS_DRAW, STACK_MIXED, SWAP_HANDS
from uno_env._jit.decorators import Bytes, Floats, jit
from uno_env._jit.intrinsics import widen
from uno_env.encoding import CONTEXT_SECTIONS

_STACKING = CONTEXT_SECTIONS["stacking"].start
_LONG_DRAW = CONTEXT_SECTIONS["draw_until_playable"].start
_BLANK_DRAW = CONTEXT_SECTIONS["blank_draw"].start
_BLANK_WHO = CONTEXT_SECTIONS["blank_who"].start
_BLANK_SKIP = CONTEXT_SECTIONS["blank_skip"].start
_BLANK_REVERSE = CONTEXT_SECTIONS["blank_reverse"].start

# Where each group starts among the table's inputs.
_RULES = 1
_PASSING = 13
_TEAM = 19
_SIGNALS = 35
_MATCH = 41
TABLE_VARIANTS = 48
HAS_TEAMS = _TEAM + SIZE_INPUTS  # The input that is 1 with teams.

# Where each group starts among an action's inputs.
_CARD = 0
_SEAT = 8
_COLOR = 14
ACTION_VARIANTS = 22


@jit
def _lead(row: Bytes, place: int, other: int) -> float:
    """Return by how much the hand at `place` is smaller than that at `other`, from -2 to 2."""
    cards = hand_size_at(row, other) - hand_size_at(row, place)
    return 2 * cards / (3 + abs(cards))


@jit
def _target_score(row: Bytes) -> int:
    return 100 * widen(row[at.TARGET_HUNDREDS]) + widen(row[at.TARGET_UNITS])


@jit
def _progress(row: Bytes, place: int) -> float:
    """Return a seat's share of the score that wins the match."""
    score = 100 * seat_fact(row, place, at.SCORE_HUNDREDS) + seat_fact(row, place, at.SCORE_HUNDREDS + 1)
    return min(score / _target_score(row), 1.0) if _target_score(row) else 0.0


@jit
def _signalled(row: Bytes, place: int, color: int) -> bool:
    return bool(row[CONTEXT + LAST_SIGNAL + place] == color + 1)


@jit
def _is_swapping(row: Bytes) -> bool:
    is_swap = row[at.TOP_FACE] == SEVEN or (row[at.TOP] == BLANK and row[at.BLANK_RULE] == SWAP_HANDS)
    return bool(row[at.QUESTION] == TARGET and is_swap)


@jit
def _write_rules(row: Bytes, out: Floats) -> None:
    context = row[CONTEXT:]
    out[0] = row[at.STACKING]
    out[1] = context[_STACKING] == STACK_MIXED
    out[2] = context[_LONG_DRAW]
    out[3] = row[at.MUST_PLAY]
    out[4] = _is_swapping(row)
    out[5] = row[at.BLANK_RULE] > 0
    out[6] = min(held(row, BLANK), 3)
    out[7] = squash(context[_BLANK_DRAW] / 2)
    out[8] = context[_BLANK_WHO] == CHOSEN_DRAWS
    out[9] = context[_BLANK_WHO] == OTHERS_DRAW
    out[10] = squash(context[_BLANK_SKIP] / 1)
    out[11] = context[_BLANK_REVERSE]


@jit
def _write_passing(row: Bytes, survey: Floats, out: Floats) -> None:
    out[0] = 1
    for color in range(NUM_COLORS):
        seven = color * NUM_FACES + SEVEN
        zero = color * NUM_FACES + ZERO
        out[1] += min(held(row, seven), 2) / 2
        out[2] += min(held(row, zero), 2) / 2
        out[3] += 5 * (survey[UNSEEN + seven] + survey[UNSEEN + zero]) / survey[UNSEEN_TOTAL]
    out[4] = _lead(row, int(survey[LEADER]), 0)
    out[5] = _lead(row, players_in(row) - 1, 0)


@jit
def _write_team(row: Bytes, survey: Floats, ally: int, out: Floats) -> None:
    players = players_in(row)
    size = 1
    ours = everyone = 1 / (hand_size_at(row, 0) + 1) ** 2
    for place in range(1, players):
        strength = 1 / (hand_size_at(row, place) + 1) ** 2
        everyone += strength
        if is_partner(survey, place):
            ours += strength
            size += 1
    index = write_size(hand_size_at(row, ally), out, 0)
    out[index] = 1
    out[index + 1] = 2 * size / players
    out[index + 2] = 4 * (ours / everyone - size / players)
    out[index + 3] = 2 / ally
    out[index + 4] = 2 / (players - ally)
    out[index + 5] = _lead(row, ally, 0)
    out[index + 6] = _lead(row, ally, int(survey[LEADER]))
    out[index + 7] = holds(survey, ally, color_in_force(row))
    out[index + 8] = seat_fact(row, ally, at.LINKED)
    out[index + 9] = is_partner(survey, row[at.TURN])
    out[index + 10] = holds(survey, ally, NO_COLOR)


@jit
def _write_signals(row: Bytes, survey: Floats, ally: int, out: Floats) -> None:
    color = color_in_force(row)
    out[0] = 1
    out[1] = row[at.QUESTION] == SIGNAL
    out[2] = ally > 0 and row[CONTEXT + LAST_SIGNAL + ally] > 0
    out[3] = ally > 0 and _signalled(row, ally, color)
    out[4] = _signalled(row, 1, color)
    out[5] = _signalled(row, int(survey[LEADER]), color)


@jit
def _write_match(row: Bytes, survey: Floats, out: Floats) -> None:
    best = points = 0.0
    for place in range(1, players_in(row)):
        best = best if is_partner(survey, place) else max(best, _progress(row, place))
    for card in range(NUM_KINDS):
        points += held(row, card) * POINTS[card]
    out[0] = 1
    out[1] = 2 * _progress(row, 0)
    out[2] = 2 * best
    out[3] = 2 * _progress(row, int(survey[LEADER]))
    out[4] = 2 * _progress(row, 1)
    out[5] = 2 * squash(2 * points / _target_score(row))
    out[6] = 2 * squash(40 * players_in(row) / _target_score(row))


@jit
def write_table_variants(row: Bytes, survey: Floats, out: Floats) -> None:
    """Write the table's inputs for the variants. The group of one that is off stays zero."""
    context = row[CONTEXT:]
    ally = int(survey[ALLY])
    for index in range(TABLE_VARIANTS):
        out[index] = 0
    out[0] = remembers(row)
    _write_rules(row, out[_RULES:])
    if context[SEVEN_ZERO]:
        _write_passing(row, survey, out[_PASSING:])
    if ally:
        _write_team(row, survey, ally, out[_TEAM:])
    if context[SIGNALS]:
        _write_signals(row, survey, ally, out[_SIGNALS:])
    if _target_score(row):
        _write_match(row, survey, out[_MATCH:])


@jit
def _write_card(row: Bytes, survey: Floats, card: int, out: Floats) -> None:
    ally = int(survey[ALLY])
    passes = row[CONTEXT + SEVEN_ZERO] != 0
    if (passes and face_of(card) == SEVEN) or (card == BLANK and row[at.BLANK_RULE] == SWAP_HANDS):
        out[0] = 1
        out[1] = _lead(row, int(survey[LEADER]), 0)
    elif passes and face_of(card) == ZERO:
        out[2] = 1
        out[3] = _lead(row, players_in(row) - 1, 0)
        out[4] = _lead(row, ally - 1, ally) if ally else 0
    out[5] = card == BLANK
    out[6] = (out[0] + out[2]) * 2 / max(hand_size_at(row, 0) - 1, 1)
    out[7] = POINTS[card] / 50 if _target_score(row) else 0


@jit
def _write_color(row: Bytes, survey: Floats, color: int, place: int, out: Floats) -> None:
    if row[at.QUESTION] == SIGNAL:
        out[0] = 1
        out[1] = _signalled(row, 0, color)
    out[2] = _signalled(row, place, color)
    out[3] = _signalled(row, int(survey[LEADER]), color)
    ally = int(survey[ALLY])
    if ally:
        out[4] = _signalled(row, ally, color)
        out[5] = holds(survey, ally, color)
        out[6] = seat_fact(row, ally, at.LAST_COLOR) == color + 1
        out[7] = seat_fact(row, ally, at.DREW_ON) == color + 1


@jit
def write_action_variants(row: Bytes, survey: Floats, action: int, color: int, place: int, out: Floats) -> None:
    """Write an action's inputs for the variants.

    `color` is the one that the action leaves in force or names, if any, and `place` the seat that it concerns.
    """
    for index in range(ACTION_VARIANTS):
        out[index] = 0
    if action < NUM_KINDS:
        _write_card(row, survey, action, out[_CARD:])
    if color != NO_COLOR:
        _write_color(row, survey, color, place, out[_COLOR:])
    out[_SEAT] = is_partner(survey, place)
    out[_SEAT + 1] = out[_SEAT] * 2 / max(hand_size_at(row, place), 1)
    out[_SEAT + 2] = is_partner(survey, (place + 1) % players_in(row))
    out[_SEAT + 3] = 2 * _progress(row, place)
    if _is_swapping(row):
        out[_SEAT + 4] = _lead(row, place, 0)
        out[_SEAT + 5] = out[_SEAT]
