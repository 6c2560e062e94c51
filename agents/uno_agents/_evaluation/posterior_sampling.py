"""Games that one seat cannot tell from a true one, drawn as likely as they are given how the others play.

Averaging over them takes the luck of the others' deals and draws out of a score, as AIVAT's imaginary observations do.
They come from a Metropolis chain over the order of the deck. A step swaps a card that another seat holds with any other
hidden card, plays the same moves again, and is accepted by how much more likely the others were to make them. The chain
starts at the true game, which is itself a fair draw, so every game along it is one too, however slowly it mixes.
"""

import math

import numpy as np

from uno_agents._policies.compiled_play import action_probability, history_in, new_workspace
from uno_env import Game
from uno_env._encoding.events import NO_WRAP, add_entries, extend_key, write_rows
from uno_env._engine.actions import MAX_PLAYERS, allows
from uno_env._engine.dealing import clear_game, deal_cards, prepare_round
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.rng import advance, below, fraction
from uno_env._engine.table import LOG_SIZE, Table, Tables, bytes_of, tables_from
from uno_env._game.internals import actions_of, tables_of
from uno_env._game.rules import empty_table, needs_context
from uno_env._jit.decorators import Bytes, FloatRows, Floats, Integers, entry, jit
from uno_env._jit.intrinsics import bit, count, signed, widen
from uno_env._seats.policy import CompiledForm

_DECK, _PRESENT, _TRIAL = range(3)  # The chain's tables: before the deal, now, and as a step would have it now.
_STEPS_PER_WORLD = 100
_MAX_WORLDS = 1024
_PLAYOUTS_PER_WORLD = 4


@jit
def _log_likelihood(
    table: Table,
    seat: int,
    actions: Bytes,
    trace: Integers,
    is_true: bool,
    style: int,
    weights: Floats,
    needs_context: bool,
    entries: Integers,
    recent: Integers,
    seen: Bytes,
    scratch: FloatRows,
) -> float:
    """Deal, and make the moves. The true game writes the trace, and any other must follow it.

    The trace has a hash for each move, of what the seat has seen and of who was asked.
    """
    table.logging, table.log_next, key, total, size = True, 0, 0, 0.0, 0
    deal_cards(table)
    for move in range(len(trace)):
        if table.log_next > LOG_SIZE:
            return -math.inf
        first, size = size, add_entries(table.log[: table.log_next], table.num_players, entries, NO_WRAP, size)
        table.log_next, asked = 0, widen(table.asked)
        key = extend_key(key + asked, entries[first:size], seat, False)
        trace[move] = key if is_true else trace[move]
        if key != trace[move]:
            return -math.inf
        if move < len(actions):
            cards, others = legal_actions(table, asked)
            if not allows(cards, others, actions[move]):
                return -math.inf
            if asked != seat and count(cards) + count(others) > 1:
                write_rows(
                    entries, NO_WRAP, 0, size, table.num_players, asked, bit(asked), recent[: history_in(weights)]
                )
                chance = action_probability(style, weights, table, needs_context, actions[move], recent, seen, scratch)
                if chance == 0:
                    return -math.inf
                total += math.log(chance)
            apply_action(table, actions[move])
    table.logging = False
    return total


@jit
def _is_hidden(table: Table, seat: int, place: int) -> bool:
    """Whether a place in the deck is still in the draw pile, or its card may still be in another seat's hand."""
    if place < table.draw_size:
        return True
    holder = widen(table.drawn_by[place])
    return bool(holder != seat and holder < MAX_PLAYERS and table.hands[holder, table.draw_pile[place]] > 0)


@entry
def _run_chain(
    tables: Tables,
    seed: int,
    actions: Bytes,
    rng: int,
    trace: Integers,
    style: int,
    weights: Floats,
    needs_context: bool,
    entries: Integers,
    recent: Integers,
    seen: Bytes,
    scratch: FloatRows,
    worlds: Tables,
) -> None:
    """`worlds` starts as copies of the true table, and stays so if the game cannot be traced."""
    deck, present, trial, seat = tables[_DECK], tables[_PRESENT], tables[_TRIAL], widen(worlds[0].asked)
    clear_game(deck, seed)
    prepare_round(deck)
    tables[_PRESENT] = deck
    likely = _log_likelihood(
        present, seat, actions, trace, True, style, weights, needs_context, entries, recent, seen, scratch
    )
    if likely == -math.inf:
        return
    for world in range(1, len(worlds)):
        for _ in range(_STEPS_PER_WORLD):
            rng = advance(advance(advance(rng)))
            one = present.draw_size + below(rng, deck.draw_size - present.draw_size)
            other, pile = below(advance(rng), deck.draw_size), deck.draw_pile
            if pile[one] == pile[other] or not (_is_hidden(present, seat, one) and _is_hidden(present, seat, other)):
                continue
            tables[_TRIAL] = deck
            trial.draw_pile[one], trial.draw_pile[other] = pile[other], pile[one]
            new = _log_likelihood(
                trial, seat, actions, trace, False, style, weights, needs_context, entries, recent, seen, scratch
            )
            can_go_back = new > -math.inf and _is_hidden(trial, seat, one) and _is_hidden(trial, seat, other)
            if can_go_back and fraction(advance(advance(rng))) < math.exp(new - likely):
                pile[one], pile[other], likely = pile[other], pile[one], new
                tables[_PRESENT] = trial
        worlds[world] = present


def posterior_worlds(game: Game, others: CompiledForm, playouts: int, rng: int) -> Tables:
    """Tables for the seat asked, as many as are worth having for some playouts. The first is the true one.

    Once the first draw pile has run out, the order of the deck no longer says where the cards are, so that is all.
    """
    table, seed = tables_of(game)[0], game.seed
    assert seed is not None
    if table.rounds_won or table.shuffled_size < table.deck.sum() or table.returned_size:
        return tables_of(game)
    size = min(-(-playouts // _PLAYOUTS_PER_WORLD), _MAX_WORLDS)
    worlds, actions = tables_from(bytes_of(tables_of(game)) * size), np.array(actions_of(game), np.uint8)
    chain, trace = tables_from(empty_table(game.rules) * 3), np.empty(len(actions) + 1, np.int64)
    entries = np.empty(LOG_SIZE * len(trace), np.int64)
    _run_chain(
        chain,
        signed(seed),
        actions,
        rng,
        trace,
        others.style,
        others.weights,
        needs_context(game.rules),
        entries,
        *new_workspace(),
        worlds,
    )
    return worlds
