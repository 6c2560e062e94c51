"""Tallies that both kinds of network input draw on, made once for an observation.

Nothing in the inputs names a colour, a number or a seat, so the weights are shared across all three.
"""

from uno_agents._policies.features import (
    DECK,
    TEAM,
    hand_size_at,
    held,
    in_view,
    leaders,
    partners_in,
    players_in,
    seat_fact,
    unseen,
)
from uno_agents._policies.network.memory import CONTEXT
from uno_env._encoding import layout as at
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NO_COLOR, NUM_COLORS, NUM_FACES, NUM_KINDS, SKIP, WILD, has
from uno_env._jit.decorators import Bytes, Floats, jit
from uno_env._jit.intrinsics import widen

# Where each tally starts. The first four have an entry for each colour and one for wilds.
_COLORS = NUM_COLORS + 1
HELD, ACTIONS, TWINS, SHARE = (_COLORS * index for index in range(4))
HOLDS = SHARE + _COLORS  # By place and then colour: a rough chance that the seat holds the colour.
DANGER = HOLDS + MAX_PLAYERS * _COLORS  # By colour: that chance, weighted by how near each opponent is to out.
UNSEEN = DANGER + _COLORS  # By kind.
LEADER = UNSEEN + NUM_KINDS  # The place of the opponent with the fewest cards.
RUNNER_UP = LEADER + 1
PARTNERS = RUNNER_UP + 1  # A set of places.
ALLY = PARTNERS + 1  # The place of the partner with the fewest cards, or 0 without teams.
IN_HANDS = ALLY + 1  # The share of the unseen cards that is in hands, and not in the draw pile.
UNSEEN_TOTAL = IN_HANDS + 1
SURVEY_SIZE = UNSEEN_TOTAL + 1

SIZE_INPUTS = 5


@jit
def squash(amount: float) -> float:
    """Return a number from 0 towards 1, with the most detail at small amounts."""
    return amount / (1.0 + amount)


@jit
def color_in_force(observation: Bytes) -> int:
    return max(widen(observation[at.COLOR]) - 1, 0)


@jit
def holds(survey: Floats, place: int, color: int) -> float:
    """Return a rough probability that the seat at `place` holds a colour."""
    return float(survey[HOLDS + place * _COLORS + color])


@jit
def is_partner(survey: Floats, place: int) -> bool:
    return has(int(survey[PARTNERS]), place)


@jit
def write_size(size: int, out: Floats, index: int) -> int:
    """Write the inputs that describe a hand's size from `index` on, and return the next free index."""
    out[index] = size == 1
    out[index + 1] = size == 2
    out[index + 2] = size == 3
    out[index + 3] = 2.0 / max(size, 1)
    out[index + 4] = min(size, 24) / 8
    return index + SIZE_INPUTS


@jit
def _count_cards(observation: Bytes, survey: Floats) -> None:
    """Write the tallies of the observer's hand and of the unseen cards."""
    total = 0
    context = observation[CONTEXT:]
    # These loops over all the cards compile to vector instructions.
    if context[TEAM]:
        for card in range(NUM_KINDS):
            survey[UNSEEN + card] = max(widen(context[DECK + card]) - in_view(observation, card), 0)
    else:
        for card in range(NUM_KINDS):
            survey[UNSEEN + card] = unseen(observation, card)
    for color in range(_COLORS):
        in_hand = actions = twins = hidden = 0
        for face in range(NUM_KINDS - WILD if color == NO_COLOR else NUM_FACES):
            card = color * NUM_FACES + face
            copies = held(observation, card)
            in_hand += copies
            hidden += int(survey[UNSEEN + card])
            actions += copies * (face >= SKIP)
            twins += (copies > 1) * (face < SKIP)
        survey[HELD + color] = in_hand
        survey[ACTIONS + color] = actions
        survey[TWINS + color] = twins
        survey[SHARE + color] = hidden
        total += hidden
    for color in range(_COLORS):
        survey[SHARE + color] /= max(total, 1)
    survey[UNSEEN_TOTAL] = max(total, 1)
    survey[IN_HANDS] = max(1.0 - observation[at.DRAW_SIZE] / max(total, 1), 0.0)


@jit
def _guess_hand(observation: Bytes, place: int, survey: Floats) -> None:
    """Write how likely one seat is to hold each colour, and add an opponent's part of each colour's danger."""
    size = hidden = hand_size_at(observation, place)
    for color in range(_COLORS):
        hidden -= seat_fact(observation, place, at.KNOWN + color)
    for color in range(_COLORS):
        slots = hidden if color == NO_COLOR else min(hidden, seat_fact(observation, place, at.MAY_HOLD + color))
        known = seat_fact(observation, place, at.KNOWN + color)
        chance = 1.0 if known else squash(1.5 * max(slots, 0) * survey[SHARE + color])
        survey[HOLDS + place * _COLORS + color] = chance
        survey[DANGER + color] += chance / max(size * size, 1) if place and not is_partner(survey, place) else 0.0


@jit
def take_survey(observation: Bytes, survey: Floats) -> None:
    """Write all the tallies to `survey`. Here and in the inputs, an observation is the start of a whole row."""
    ally = 0
    partners = partners_in(observation, observation[CONTEXT:])
    survey[PARTNERS] = partners
    _count_cards(observation, survey)
    for color in range(_COLORS):
        survey[DANGER + color] = 0
    for place in range(players_in(observation)):
        _guess_hand(observation, place, survey)
        if has(partners, place) and (not ally or hand_size_at(observation, place) < hand_size_at(observation, ally)):
            ally = place
    survey[ALLY] = ally
    survey[LEADER], survey[RUNNER_UP] = leaders(observation, partners)
