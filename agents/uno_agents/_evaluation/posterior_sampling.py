"""Posterior sampling of the hidden cards, given all that one seat has seen and the policy of the other seats.

A *world* is a state of the game that the seat cannot tell from the true one. Playout scoring spreads its playouts over
many worlds, which removes the variance that comes from the others' deals and draws, as AIVAT's imaginary observations
do. To add no bias, worlds must be drawn from the posterior, and not uniformly: the others' moves say what they hold.

Every world has the true game's moves, so it is fixed by the order of the deck before the deal. That conditions on a
little more than the seat knows: any sealed answers, who was asked in secret, and the game's later random numbers. An
average over worlds is unbiased whatever it is conditioned on, so this costs only some variance.

The prior over orders is uniform. An order's likelihood is 0 if the seat would have seen anything different, and
otherwise the probability that the others, playing the reference policy, make the moves that they made. The seat's own
moves depend only on what it saw, so their probability is the same in every world and is left out.

The samples come from a Metropolis chain over orders. A step proposes to swap a card that another seat holds with any
other hidden card, replays the game from that deck, and accepts by the ratio of the likelihoods. The chain starts at the
true order, which is itself a sample from the posterior. So it needs no burn-in, and every world along it is a sample
too, however slowly it mixes.
"""

import math

import numpy as np

from uno_agents._policies.compiled_play import action_probability, history_in, workspace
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

# The three tables that the chain works on.
_UNDEALT = 0  # Before the deal. The order of its draw pile is the chain's state.
_CURRENT = 1  # The world that this order leads to.
_PROPOSED = 2  # The world that a proposed order leads to.
_CHAIN_TABLES = 3

_STEPS_PER_WORLD = 100
_MAX_WORLDS = 1024
_PAIRS_PER_WORLD = 4


def posterior_worlds(game: Game, reference: CompiledForm, pairs: int, rng: int) -> Tables:
    """Return worlds for the seat asked, as many as are worth having for so many pairs of playouts.

    The first is the true one. It is the only one if the first order of the deck no longer says where the cards are:
    after a match's first round, once the discards have been shuffled into a new draw pile, or if a Wild Draw Four was
    turned up at the start and shuffled back.

    Args:
        game: The true game, at the seat's decision.
        reference: The policy that has played all the other seats.
        pairs: The pairs of playouts that will share the worlds.
        rng: The seed of the chain's random numbers.
    """
    assert game.seed is not None
    table = tables_of(game)[0]
    was_reshuffled = table.shuffled_size < table.deck.sum()
    if table.rounds_won or was_reshuffled or table.returned_size:
        return tables_of(game)

    num_worlds = min(math.ceil(pairs / _PAIRS_PER_WORLD), _MAX_WORLDS)
    worlds = tables_from(bytes_of(tables_of(game)) * num_worlds)
    chain = tables_from(empty_table(game.rules) * _CHAIN_TABLES)
    actions = np.array(actions_of(game), np.uint8)
    trace = np.empty(len(actions) + 1, np.int64)
    entries = np.empty(LOG_SIZE * len(trace), np.int64)
    recent, inputs, scratch = workspace()
    _run_chain(
        chain,
        signed(game.seed),
        actions,
        rng,
        trace,
        reference.style,
        reference.weights,
        needs_context(game.rules),
        entries,
        recent,
        inputs,
        scratch,
        worlds,
    )
    return worlds


@jit
def _log_likelihood(
    table: Table,
    seat: int,
    actions: Bytes,
    trace: Integers,
    is_true_game: bool,
    style: int,
    weights: Floats,
    needs_context: bool,
    entries: Integers,
    recent: Integers,
    inputs: Bytes,
    scratch: FloatRows,
) -> float:
    """Deal an undealt table, replay the actions on it, and return the log probability of the other seats' choices.

    That is minus infinity if `seat` could tell this game from the true one, or if an action is impossible in it.

    `trace` has a hash for each question so far, of who was asked and of all that `seat` had seen by then. The true game
    writes it, and any other must match it. `style`, `weights` and `needs_context` give the reference policy. The last
    four arrays are working space: `entries` for the game's events, and the others for `action_probability`.
    """
    table.logging = True
    table.log_next = 0
    seen_hash = 0
    num_entries = 0
    log_likelihood = 0.0
    deal_cards(table)
    for move in range(len(trace)):
        # Collect the events since the last move, and compare what the seat saw of them with the true game.
        if table.log_next > LOG_SIZE:  # The log has overflowed, so they cannot be compared.
            return -math.inf
        first_new = num_entries
        num_entries = add_entries(table.log[: table.log_next], table.num_players, entries, NO_WRAP, num_entries)
        table.log_next = 0
        asked = widen(table.asked)
        seen_hash = extend_key(seen_hash + asked, entries[first_new:num_entries], seat, False)
        if is_true_game:
            trace[move] = seen_hash
        elif seen_hash != trace[move]:
            return -math.inf
        if move == len(actions):  # This question is the decision that the worlds are for.
            break

        action = actions[move]
        legal_cards, legal_others = legal_actions(table, asked)
        if not allows(legal_cards, legal_others, action):
            return -math.inf
        if asked != seat and count(legal_cards) + count(legal_others) > 1:
            history = recent[: history_in(weights)]
            write_rows(entries, NO_WRAP, 0, num_entries, table.num_players, asked, bit(asked), history)
            probability = action_probability(style, weights, table, needs_context, action, recent, inputs, scratch)
            if probability == 0:
                return -math.inf
            log_likelihood += math.log(probability)
        apply_action(table, action)
    table.logging = False
    return log_likelihood


@jit
def _is_hidden(table: Table, seat: int, place: int) -> bool:
    """Whether a place in the deck is still in the draw pile, or its card may still be in another seat's hand."""
    if place < table.draw_size:
        return True
    holder = widen(table.drawn_by[place])
    return bool(holder != seat and holder < MAX_PLAYERS and table.hands[holder, table.draw_pile[place]] > 0)


@entry
def _run_chain(
    chain: Tables,
    game_seed: int,
    actions: Bytes,
    rng: int,
    trace: Integers,
    style: int,
    weights: Floats,
    needs_context: bool,
    entries: Integers,
    recent: Integers,
    inputs: Bytes,
    scratch: FloatRows,
    worlds: Tables,
) -> None:
    """Run the Metropolis chain, and write a sample into each of `worlds` but the first.

    `worlds` starts as copies of the true table, and stays so if the true game cannot be traced. The arguments from
    `trace` to `scratch` are those of `_log_likelihood`.
    """
    undealt = chain[_UNDEALT]
    current = chain[_CURRENT]
    proposed = chain[_PROPOSED]
    seat = widen(worlds[0].asked)

    # Start at the true order, by shuffling with the game's seed. Replaying it writes the trace.
    clear_game(undealt, game_seed)
    prepare_round(undealt)
    chain[_CURRENT] = undealt
    current_log_likelihood = _log_likelihood(
        current, seat, actions, trace, True, style, weights, needs_context, entries, recent, inputs, scratch
    )
    if current_log_likelihood == -math.inf:
        return

    order = undealt.draw_pile
    for world in range(1, len(worlds)):
        for _ in range(_STEPS_PER_WORLD):
            # A step has three random numbers: two pick the places to swap, and one accepts or rejects.
            rng = advance(advance(advance(rng)))
            second_rng = advance(rng)
            third_rng = advance(second_rng)

            # Cards are drawn from the end of the pile, so the places from `draw_size` on have been dealt or drawn.
            drawn_place = current.draw_size + below(rng, undealt.draw_size - current.draw_size)
            other_place = below(second_rng, undealt.draw_size)
            drawn_card = order[drawn_place]
            other_card = order[other_place]
            if drawn_card == other_card:
                continue
            if not (_is_hidden(current, seat, drawn_place) and _is_hidden(current, seat, other_place)):
                continue

            chain[_PROPOSED] = undealt
            proposed.draw_pile[drawn_place] = other_card
            proposed.draw_pile[other_place] = drawn_card
            proposed_log_likelihood = _log_likelihood(
                proposed, seat, actions, trace, False, style, weights, needs_context, entries, recent, inputs, scratch
            )
            if proposed_log_likelihood == -math.inf:
                continue
            # The Metropolis rule needs symmetric proposals, so the swap back must be one that could be proposed.
            if not (_is_hidden(proposed, seat, drawn_place) and _is_hidden(proposed, seat, other_place)):
                continue

            if fraction(third_rng) < math.exp(proposed_log_likelihood - current_log_likelihood):
                order[drawn_place] = other_card
                order[other_place] = drawn_card
                chain[_CURRENT] = proposed
                current_log_likelihood = proposed_log_likelihood
        worlds[world] = current
