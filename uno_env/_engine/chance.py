"""The game's chance events: the next card of the draw pile, a card from a hand or a pool, and a race.

Usually the table's random numbers decide them. To list their outcomes, a solver steers the table instead: the n-th
event then has the outcome at place `picks[n]` among the possible ones, and notes their number in `options[n]`. The
first `chances_weighed` events multiply `likelihood` by their probabilities, and the last of those leaves its `outcome`.
"""

from uno_env._engine.cards import NUM_KINDS
from uno_env._engine.rng import advance, any_card, any_of, fraction, nth
from uno_env._engine.table import MAX_STEERED, NOBODY, Table
from uno_env._jit.decorators import Bytes, inline, jit
from uno_env._jit.intrinsics import bit, count, widen

FIRST_RACER = NUM_KINDS  # An outcome is a card, or this plus the seat that wins a race.


@jit
def _pick(table: Table, possible: int) -> int:
    event = table.chances_met
    table.chances_met += 1
    if event >= MAX_STEERED:
        return nth(possible, 0)
    table.options[event] = count(possible)
    return nth(possible, table.picks[event])


@jit
def _weigh(table: Table, outcome: int, probability: float) -> None:
    if table.chances_met <= table.chances_weighed:
        table.outcome = outcome
        table.likelihood *= probability


@jit
def steer_draw_pile(table: Table) -> None:
    """Bring the picked card to the top."""
    pile, top, kinds, copies = table.draw_pile, table.draw_size - 1, 0, 0
    for place in range(top + 1):
        kinds |= bit(widen(pile[place]))
    card, found = _pick(table, kinds), top
    for place in range(top + 1):
        if pile[place] == card:
            found, copies = place, copies + 1
    pile[found], pile[top] = pile[top], card
    _weigh(table, card, copies / (top + 1))


@jit
def random_card(table: Table, copies: Bytes, size: int) -> int:
    """One of `size` cards, which are given as the copies of each kind."""
    table.random = advance(table.random)
    if not table.steered:
        return any_card(table.random, copies, size)
    kinds = 0
    for card in range(NUM_KINDS):
        kinds |= bit(card) if copies[card] else 0
    card = _pick(table, kinds)
    _weigh(table, card, copies[card] / size)
    return card


@jit
def _steer_race(table: Table, claimants: int, total: float) -> int:
    winner = _pick(table, claimants | (bit(table.turn) if table.turn_player_speed > 0 else 0))
    _weigh(table, FIRST_RACER + winner, (table.turn_player_speed if winner == table.turn else 1) / total)
    return NOBODY if winner == table.turn else winner


@inline
def fastest_of(table: Table, claimants: int) -> int:
    """Each weighs 1 against the turn player's speed. Returns NOBODY if the turn player is quicker."""
    total = count(claimants) + table.turn_player_speed
    if table.steered:
        return _steer_race(table, claimants, total)
    table.random = advance(table.random)
    if fraction(table.random) * total >= count(claimants):
        return NOBODY
    table.random = advance(table.random)
    return any_of(table.random, claimants)
