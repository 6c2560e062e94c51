"""The network's summary of the table. Each writer takes the next free index and returns the new one."""

import math

from uno_agents._policies.features import hand_size_at, held, players_in, seat_fact
from uno_agents._policies.network import memory
from uno_agents._policies.network.memory import recalled, remembers
from uno_agents._policies.network.survey import (
    ACTIONS,
    DANGER,
    HELD,
    IN_HANDS,
    LEADER,
    RUNNER_UP,
    SHARE,
    SIZE_INPUTS,
    TWINS,
    UNSEEN,
    UNSEEN_TOTAL,
    color_in_force,
    holds,
    is_partner,
    squash,
    write_size,
)
from uno_agents._policies.network.variant_inputs import HAS_TEAMS, TABLE_VARIANTS, write_table_variants
from uno_env._encoding import layout as at
from uno_env._encoding.layout import MOST
from uno_env._engine.cards import (
    DRAW_FOUR,
    DRAWN_TOGETHER,
    FORCE,
    NO_COLOR,
    NUM_COLORS,
    NUM_FACES,
    PILE_UP,
    POINT_TAKEN,
    SKIP,
    WILD,
    WILD_FACE,
    playable_on,
)
from uno_env._jit.decorators import Bytes, Floats, jit
from uno_env._jit.intrinsics import bit, count, widen

# A model reads the first so many: in a file of version 1, in a newer one, with a memory, and with the context too.
_WITHOUT_VARIANTS = 200
TABLE_INPUTS = (160, 168, _WITHOUT_VARIANTS, _WITHOUT_VARIANTS + TABLE_VARIANTS)
# The indices of those that a new network has.
PLAIN_INPUTS = 1
ALL_INPUTS = 3
_QUESTIONS = 12  # The phases that stored models have an input for. A later one has none, and moves no other.
# The inputs that are 1 at these sorts of table, and otherwise 0.
IS_DUEL = _QUESTIONS
IS_TEAM_GAME = _WITHOUT_VARIANTS + HAS_TEAMS


@jit
def _write_situation(observation: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write the question, the size of the table, whose turn it is and the top card."""
    if observation[at.QUESTION] < _QUESTIONS:
        out[index + observation[at.QUESTION]] = 1
    index += _QUESTIONS
    players = players_in(observation)
    out[index] = players == 2
    out[index + 1] = 4 / players
    out[index + 2] = players / 8
    out[index + 3] = observation[at.SPEED_PLAY] > 0
    out[index + 4] = observation[at.TURN] / players
    out[index + 5] = observation[at.TURN] == 1
    out[index + 6] = observation[at.TURN] == players - 1
    out[index + 7] = min(observation[at.PENALTY], 16) / 4
    out[index + 8] = min(observation[at.MINI_SIZE], 16) / 4
    out[index + 9] = survey[IN_HANDS]
    out[index + 10] = observation[at.TARGET] > 0
    out[index + 11] = observation[at.TOP_FACE] < SKIP
    out[index + 12] = observation[at.TOP] == DRAW_FOUR
    out[index + 13] = observation[at.TOP] == DRAWN_TOGETHER
    out[index + 14] = observation[at.TOP] >= FORCE
    bluff_color = max(widen(observation[at.BLUFF_COLOR]) - 1, 0)
    out[index + 15] = holds(survey, observation[at.TURN], bluff_color) * (observation[at.BLUFF_COLOR] > 0)
    return index + 16


@jit
def _write_hand(observation: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write what the observer holds. A bridge is a face that it has in several colours."""
    index = write_size(hand_size_at(observation, 0), out, index)
    kinds = bridges = 0
    for face in range(NUM_FACES):
        colors = 0
        for color in range(NUM_COLORS):
            copies = held(observation, color * NUM_FACES + face)
            kinds |= bit(color * NUM_FACES + face) if copies else 0
            colors += copies > 0
            if face >= SKIP:
                out[index + face - SKIP] += copies
        bridges += colors > 1
    index += WILD_FACE - SKIP
    for card in range(WILD, FORCE):
        out[index + card - WILD] = held(observation, card)
    index += FORCE - WILD
    out[index] = survey[HELD + NO_COLOR]
    out[index + 1] = survey[HELD + NO_COLOR] > 0
    out[index + 2] = survey[HELD + NO_COLOR] / max(hand_size_at(observation, 0), 1)
    out[index + 3] = bridges / 2
    out[index + 4] = squash(count(kinds & playable_on(observation[at.TOP], color_in_force(observation))))
    out[index + 5] = seat_fact(observation, 0, at.LINKED)
    return index + 6


@jit
def _write_colors(observation: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write the colour in force first, and then the others from most held to least."""
    in_force = color_in_force(observation)
    for color in range(NUM_COLORS):
        rank = 0 if color == in_force else 1
        for other in range(NUM_COLORS):
            other_key = (survey[HELD + other], survey[ACTIONS + other], other)
            ahead = other_key > (survey[HELD + color], survey[ACTIONS + color], color)
            rank += color != in_force and other != in_force and ahead
        start = index + 6 * rank
        out[start] = survey[HELD + color] > 0
        out[start + 1] = min(survey[HELD + color], 9) / 3
        out[start + 2] = min(survey[ACTIONS + color], 4) / 2
        out[start + 3] = survey[TWINS + color]
        out[start + 4] = 8 * survey[SHARE + color] - 1.8
        out[start + 5] = min(survey[DANGER + color], 3)
    return index + 6 * NUM_COLORS


@jit
def _write_seat(observation: Bytes, survey: Floats, place: int, out: Floats, index: int) -> int:
    index = write_size(hand_size_at(observation, place), out, index)
    out[index] = seat_fact(observation, place, at.LINKED)
    out[index + 1] = holds(survey, place, color_in_force(observation))
    out[index + 2] = min(seat_fact(observation, place, at.KNOWN + NO_COLOR), 3)
    return index + 3


@jit
def _write_neighbors(observation: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write the next three seats, the two before the observer, and the two leaders."""
    players = players_in(observation)
    for steps in (1, 2, 3, -1, -2):
        if abs(steps) < players:
            _write_seat(observation, survey, steps % players, out, index)
        index += SIZE_INPUTS + 3
    for place in (int(survey[LEADER]), int(survey[RUNNER_UP])):
        index = _write_seat(observation, survey, place, out, index)
        out[index] = place / players
        out[index + 1] = 1 / place
        out[index + 2] = 1 / (players - place)
        index += 3
    return index


@jit
def _write_field(observation: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write all opponents together, and the observer's standing among them."""
    hand_size = hand_size_at(observation, 0)
    players = players_in(observation)
    ahead = level = 0
    strength = 1e-6
    for place in range(1, players):
        if is_partner(survey, place):
            continue
        size = max(hand_size_at(observation, place), 1)
        out[index + min(size, 6) - 1] += 0.5 if size < 6 else 0.125
        ahead += size < hand_size
        level += size == hand_size
        strength += 1 / (size + 1) ** 2
        out[index + 6] += min(size, 24) / (8 * (players - 1))
        out[index + 7] += seat_fact(observation, place, at.LINKED) / size
        out[index + 8] += (seat_fact(observation, place, at.POINTED_AT) == 1) / (players - 1)
        out[index + 9] += (1 - place / players) / size**2
    out[index + 10] = ahead == 0
    out[index + 11] = ahead + level == 0
    out[index + 12] = squash(ahead / 2)
    out[index + 13] = squash(level)
    out[index + 14] = math.log(strength) / 2 + 0.5
    out[index + 15] = 3 / (1 + strength * (hand_size + 1) ** 2)
    return index + 16


@jit
def _write_threats(survey: Floats, out: Floats, index: int) -> int:
    """Write how common each dangerous card is among those not yet seen."""
    scale = 20 / survey[UNSEEN_TOTAL]
    for face in range(SKIP, POINT_TAKEN + 1):
        for color in range(NUM_COLORS):
            out[index + face - SKIP] += min(survey[UNSEEN + color * NUM_FACES + face] * scale, 1)
    index += WILD_FACE - SKIP
    for card in (DRAW_FOUR, PILE_UP, DRAWN_TOGETHER):
        out[index] = min(survey[UNSEEN + card] * scale, 3)
        index += 1
    return index


@jit
def _write_agreement(observation: Bytes, out: Floats, index: int) -> int:
    """Write how far the opponents agreed when they last pointed, which tells what sort of players they are."""
    players = players_in(observation)
    most = 0
    for place in range(players):
        fingers = 0
        for pointer in range(1, players):
            fingers += seat_fact(observation, pointer, at.POINTED_AT) == place + 1
        most = max(most, fingers)
        out[index] += fingers * (fingers - 1) / max((players - 1) * (players - 2), 1)
        out[index + 1] += (fingers > 0) / (players - 1)
    out[index + 2] = most > 0
    out[index + 3] = min(observation[at.DISCARD_SIZE] / (4 * players), 3)
    return index + 4


@jit
def _write_long_game(observation: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write the turn limit, and what matters once hands are large and few cards are left to draw."""
    left = widen(observation[at.TURNS_LEFT])
    hand_size = hand_size_at(observation, 0)
    to_draw = widen(observation[at.DRAW_SIZE]) + widen(observation[at.DISCARD_SIZE])
    out[index] = 1 - left / MOST
    out[index + 1] = 1 - squash(left / (4 * players_in(observation))) if left < MOST else 0
    out[index + 2] = max(1 - to_draw / 24, 0)
    out[index + 3] = max(1 - observation[at.DRAW_SIZE] / 8, 0)
    out[index + 4] = max(hand_size - 12, 0) / 16
    out[index + 5] = max(hand_size_at(observation, 1) - 12, 0) / 16
    out[index + 6] = 12 * survey[SHARE + NO_COLOR] - 1
    out[index + 7] = survey[SHARE + color_in_force(observation)] == 0
    return index + 8


@jit
def _write_memories(row: Bytes, survey: Floats, out: Floats, index: int) -> int:
    """Write what the neighbours, the leader and the observer have done lately, and then the opponents' habits."""
    players = players_in(row)
    for place in (1, players - 1, int(survey[LEADER]), 0):
        out[index] = squash(recalled(row, place, memory.RUN) / 2)
        out[index + 1] = squash(recalled(row, place, memory.FRESH) / 2)
        out[index + 2] = squash(recalled(row, place, memory.DRAWS) / 3)
        out[index + 3] = squash(recalled(row, place, memory.PLAYED + NO_COLOR))
        out[index + 4] = squash(recalled(row, place, memory.PLAYED + color_in_force(row)) / 2)
        out[index + 5] = squash(recalled(row, place, memory.POINTED_AT) / 2)
        index += 6
    fingers = at_leader = at_observer = challenges = bluffs = draws = wilds = 0
    for place in range(1, players):
        fingers += recalled(row, place, memory.FINGERS)
        at_leader += recalled(row, place, memory.AT_LEADER)
        at_observer += recalled(row, place, memory.AT_OBSERVER)
        challenges += recalled(row, place, memory.CHALLENGES)
        bluffs += recalled(row, place, memory.BLUFFS)
        draws += recalled(row, place, memory.DRAWS)
        wilds += recalled(row, place, memory.PLAYED + NO_COLOR)
    out[index] = 2 * at_leader / (fingers + 2)
    out[index + 1] = 2 * (fingers - at_leader) / (fingers + 2)
    out[index + 2] = 2 * at_observer / (fingers + 2)
    out[index + 3] = fingers > at_leader
    out[index + 4] = squash(challenges)
    out[index + 5] = squash(bluffs)
    out[index + 6] = squash(draws / 16)
    out[index + 7] = squash(wilds / 4)
    return index + 8


@jit
def write_table_inputs(observation: Bytes, survey: Floats, out: Floats, size: int) -> int:
    """Write `size` of the table's inputs or more, and return how many come before those of the variants."""
    for index in range(_WITHOUT_VARIANTS):
        out[index] = 0
    if size > _WITHOUT_VARIANTS:
        write_table_variants(observation, survey, out[_WITHOUT_VARIANTS:])
    index = _write_situation(observation, survey, out, 0)
    index = _write_hand(observation, survey, out, index)
    index = _write_colors(observation, survey, out, index)
    index = _write_neighbors(observation, survey, out, index)
    index = _write_field(observation, survey, out, index)
    index = _write_threats(survey, out, index)
    index = _write_agreement(observation, out, index)
    index = _write_long_game(observation, survey, out, index)
    return _write_memories(observation, survey, out, index) if remembers(observation) else index
