"""The network's description of one legal action: its sort, and the card, colour and seat that it concerns."""

from uno_agents._policies.features import hand_size_at, held, players_in, seat_fact
from uno_agents._policies.network import memory
from uno_agents._policies.network.memory import recalled, remembers
from uno_agents._policies.network.survey import (
    ACTIONS,
    DANGER,
    HELD,
    IN_HANDS,
    LEADER,
    SHARE,
    SIZE_INPUTS,
    TWINS,
    UNSEEN,
    UNSEEN_TOTAL,
    color_in_force,
    holds,
    squash,
    write_size,
)
from uno_agents._policies.network.variant_inputs import ACTION_VARIANTS, write_action_variants
from uno_env._encoding import layout as at
from uno_env._engine.actions import FIRST_COLOR, FIRST_SEAT, FIRST_WORD, PILE, WORD_NAMES
from uno_env._engine.cards import (
    DRAW_FOUR,
    DRAW_TWO,
    FORCE,
    NO_COLOR,
    NUM_COLORS,
    NUM_FACES,
    NUM_KINDS,
    REVERSE,
    SKIP,
    TRIFORCE,
    WILD,
    color_of,
    face_of,
    is_number,
)
from uno_env._jit.decorators import Bytes, Floats, jit
from uno_env._jit.intrinsics import widen

# Sorts: a number, four action faces, four wilds, any themed wild, a colour, a seat, and the words.
_FIRST_WILD_SORT = 5
_COLOR_SORT = 10
_SEAT_SORT = 11
_FIRST_WORD_SORT = 12
# Where each group of inputs starts.
_CARD = _FIRST_WORD_SORT + len(WORD_NAMES)
_COLOR = _CARD + 7
_SEAT = _COLOR + 18
_TARGET = _SEAT + SIZE_INPUTS + 3
_SCARCITY = _TARGET + 10
_MEMORY = _SCARCITY + 4
_VARIANTS = _MEMORY + 10
ACTION_INPUTS = (_SCARCITY, _MEMORY, _VARIANTS, _VARIANTS + ACTION_VARIANTS)  # As TABLE_INPUTS.


@jit
def _sort_of(action: int) -> int:
    """Return the index of the input that marks this sort of action."""
    if action < WILD:
        return max(face_of(action) - SKIP + 1, 0)
    if action < NUM_KINDS:
        return _FIRST_WILD_SORT + min(action, FORCE) - WILD
    if action < FIRST_WORD:
        return _COLOR_SORT if action < FIRST_SEAT else _SEAT_SORT
    return _FIRST_WORD_SORT + action - FIRST_WORD


@jit
def _write_card(observation: Bytes, survey: Floats, card: int, out: Floats) -> None:
    """Write the inputs for the card that the action plays. A cousin has the same face in another colour."""
    out[_CARD] = held(observation, card) > 1
    if color_of(card) == NO_COLOR:
        out[_CARD + 1] = card == DRAW_FOUR and survey[HELD + color_in_force(observation)] > 0
        return
    for color in range(NUM_COLORS):
        cousin = color * NUM_FACES + face_of(card)
        if cousin != card:
            out[_SCARCITY] += observation[at.KNOWN_CARDS + cousin] > 0
            out[_CARD + 2] += held(observation, cousin) > 0
            out[_CARD + 3] += survey[UNSEEN + cousin] / 6 * (1 if survey[HELD + color] > 0 else 0)
            out[_CARD + 4] += survey[UNSEEN + cousin] / 6 * (0 if survey[HELD + color] > 0 else 1)
    if is_number(card) and observation[at.SPEED_PLAY]:
        out[_CARD + 5] = min(survey[UNSEEN + card] * survey[IN_HANDS], 3)
        out[_CARD + 6] = min(observation[at.KNOWN_CARDS + card], 3)


@jit
def _write_color(observation: Bytes, survey: Floats, color: int, spent: int, place: int, out: Floats) -> None:
    """Write the inputs for the colour that the action leaves in force, for the seat at `place` to play on."""
    players = players_in(observation)
    leader = int(survey[LEADER])
    left = survey[HELD + color] - spent
    most = max(survey[HELD], survey[HELD + 1], survey[HELD + 2], survey[HELD + 3])
    out[_COLOR] = left == 0
    out[_COLOR + 1] = left == 1
    out[_COLOR + 2] = min(left, 9) / 3
    out[_COLOR + 3] = survey[HELD + color] == most
    out[_COLOR + 4] = min(survey[ACTIONS + color], 4) / 2
    out[_COLOR + 5] = survey[TWINS + color]
    out[_COLOR + 6] = color == color_in_force(observation)
    out[_COLOR + 7] = 8 * survey[SHARE + color] - 1.8
    out[_COLOR + 8] = min(survey[DANGER + color], 3)
    out[_COLOR + 9] = holds(survey, leader, color)
    out[_COLOR + 10] = seat_fact(observation, leader, at.LAST_COLOR) == color + 1
    out[_COLOR + 11] = holds(survey, place, color)
    out[_COLOR + 12] = seat_fact(observation, place, at.LAST_COLOR) == color + 1
    out[_COLOR + 13] = seat_fact(observation, place, at.DREW_ON) == color + 1
    out[_COLOR + 14] = holds(survey, (place + 1) % players, color)
    out[_COLOR + 15] = holds(survey, players - 1, color)
    out[_COLOR + 16] = seat_fact(observation, players - 1, at.LAST_COLOR) == color + 1
    for other in range(1, players):
        out[_COLOR + 17] += 2 * holds(survey, other, color) / (players - 1)
    out[_SCARCITY + 1] = max(1 - survey[SHARE + color] * survey[UNSEEN_TOTAL] / 6, 0)
    out[_SCARCITY + 2] = max(left - 6, 0) / 6
    out[_SCARCITY + 3] = squash(seat_fact(observation, place, at.KNOWN + color) / 2)
    if remembers(observation):
        out[_MEMORY] = squash(recalled(observation, place, memory.PLAYED + color) / 2)
        out[_MEMORY + 1] = squash(recalled(observation, leader, memory.PLAYED + color) / 2)
        out[_MEMORY + 2] = squash(recalled(observation, players - 1, memory.PLAYED + color) / 2)


@jit
def _write_seat(observation: Bytes, survey: Floats, place: int, out: Floats) -> None:
    """Write the inputs for the seat that the action concerns."""
    index = write_size(hand_size_at(observation, place), out, _SEAT)
    out[index] = place == 0
    out[index + 1] = seat_fact(observation, place, at.LINKED)
    out[index + 2] = holds(survey, place, NO_COLOR)
    if remembers(observation):
        out[_MEMORY + 3] = squash(recalled(observation, place, memory.RUN) / 2)
        out[_MEMORY + 4] = squash(recalled(observation, place, memory.FRESH) / 2)
        out[_MEMORY + 5] = squash(recalled(observation, place, memory.DRAWS) / 3)
        out[_MEMORY + 6] = squash(recalled(observation, place, memory.PLAYED + NO_COLOR))
        out[_MEMORY + 7] = squash(recalled(observation, place, memory.AT_OBSERVER))
        out[_MEMORY + 8] = squash(recalled(observation, place, memory.CHALLENGES))
        out[_MEMORY + 9] = squash(recalled(observation, place, memory.BLUFFS))


@jit
def _write_target(observation: Bytes, survey: Floats, place: int, out: Floats) -> None:
    """Write where a chosen seat sits and how it stands, which tells how many other fingers it can expect."""
    players = players_in(observation)
    size = hand_size_at(observation, place)
    smaller = level = fingers = 0
    for other in range(players):
        smaller += hand_size_at(observation, other) < size
        level += hand_size_at(observation, other) == size and other != place
        fingers += seat_fact(observation, other, at.POINTED_AT) == place + 1
    out[_TARGET] = smaller == 0
    out[_TARGET + 1] = smaller == 1
    out[_TARGET + 2] = squash(smaller / 2)
    out[_TARGET + 3] = min((players - 2) / (5 * (level + 1)), 2) * (smaller == 0)
    out[_TARGET + 4] = squash(level)
    out[_TARGET + 5] = (place - widen(observation[at.TURN])) % players / players
    out[_TARGET + 6] = place == 1
    out[_TARGET + 7] = place == players - 1
    out[_TARGET + 8] = fingers / players + (seat_fact(observation, place, at.POINTED_AT) == 1)
    out[_TARGET + 9] = holds(survey, place, color_in_force(observation))


@jit
def _next_to_play(observation: Bytes, card: int) -> int:
    """Return the place that plays after this card, if nobody jumps in."""
    players = players_in(observation)
    face = face_of(card)
    if observation[at.QUESTION] == PILE:
        return 1
    if face == REVERSE:
        return players - 1 if players > 2 else 0
    return 2 % players if face == SKIP or face == DRAW_TWO or card == DRAW_FOUR or card == TRIFORCE else 1


@jit
def write_action_inputs(observation: Bytes, survey: Floats, action: int, out: Floats, size: int) -> None:
    """Write the inputs for one action to `out`: `size` of them or more."""
    for index in range(_VARIANTS):
        out[index] = 0
    out[_sort_of(action)] = 1
    color = NO_COLOR
    if action < NUM_KINDS:
        place = _next_to_play(observation, action)
        color = color_of(action)
        _write_card(observation, survey, action, out)
    elif action < FIRST_SEAT:
        place = _next_to_play(observation, observation[at.TOP])
        color = action - FIRST_COLOR
    elif action < FIRST_WORD:
        place = action - FIRST_SEAT
        _write_target(observation, survey, place, out)
    else:
        place = observation[at.TURN] or 1
    if color != NO_COLOR:
        _write_color(observation, survey, color, widen(action < NUM_KINDS), place, out)
    _write_seat(observation, survey, place, out)
    if size > _VARIANTS:
        write_action_variants(observation, survey, action, color, place, out[_VARIANTS:])
