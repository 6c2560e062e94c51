"""Playout scoring: an unbiased estimate of an agent's win rate, with far less variance than counting its wins.

The *reference policy* is the opponent, which has all the other seats. Let Q(a) be the probability that the agent's team
wins if the agent takes action a at a decision, and the reference policy then plays on in every seat. The *advantage* of
the agent's choice is its expected Q, less the reference policy's expected Q at the same decision. By the performance
difference lemma:

    agent's win rate = reference policy's win rate in that seat + expected sum of the advantages of the agent's choices

So a game is first played as usual. `score_of` then replays it and returns a sample of the right-hand side, in which who
really won plays no part. One game's score can be below 0 or above 1. Each Q is estimated by *playouts*, which
are games played from the decision to the end. Four things keep the variance low:

- The baseline. Averaged over the seats, the reference policy wins an equal share of the games that have a winner, so
  the first term does not depend on the deal. This is why the agent must take every seat equally often.
- Only the difference between the two policies is sampled. A decision at which they agree costs no playouts and adds
  no noise. The probabilities of a scripted player or a `.npz` model replace the one action that it happened to take.
- *Common random numbers*. Playouts come in pairs, one with an action of each policy, which start from the same hidden
  cards and have the same draw pile and the same seed.
- *Posterior sampling*. The pairs are spread over many *worlds*, which are states of the game that the seat cannot tell
  from the true one, so that the estimate averages over the others' cards. See `posterior_sampling`.

With teams the wins are the team's, and the sum is over the choices of all its seats that the reference does not have.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from uno_agents._evaluation.posterior_sampling import posterior_worlds
from uno_agents._search.playouts import play_on
from uno_env import Game, InputError, Rules
from uno_env._batch.games import games_in
from uno_env._batch.tables import TableBatch
from uno_env._checks import check_choice, check_integer
from uno_env._engine.resampling import redraw_futures
from uno_env._engine.table import NOBODY, Tables, taken
from uno_env._game.internals import entries_of, game_after, replayed, seat_asked, tables_of
from uno_env._jit.decorators import Doubles, Integers
from uno_env._seats.policy import Policy
from uno_env.encoding import NUM_ACTIONS

METHODS = ("wins", "playouts")
PLAYOUTS = 512  # By default, the pairs of playouts for a decision at which the two policies share no action.
MAX_PLAYOUTS = 20_000
_PLAYOUTS_PER_BASELINE_GAME = 4
_SCORING_STREAM = 9  # Keeps the random numbers of scoring apart from any others that come from a game's seed.
_ROUNDING = 1e-9  # Probabilities that differ by no more than this are equal.


def check_playouts(method: Any, playouts: Any) -> int:
    """Return the pairs of playouts for a decision that these options ask for, or 0 if wins are to be counted."""
    if check_choice("method", method, METHODS) == "playouts":
        return PLAYOUTS if playouts is None else check_integer("playouts", playouts, 1, MAX_PLAYOUTS)
    if playouts is not None:
        raise InputError("A number of playouts needs the method 'playouts'. Add that, or leave the number out.")
    return 0


def check_reference(agent: Policy, rules: Rules) -> Policy:
    """Return the agent if it can be the reference policy, whose probabilities are needed in compiled code."""
    if rules.rounds:
        raise InputError(
            "Rollout scoring rates one win, and with rounds a game has many. Count wins, or leave rounds out."
        )
    if agent.compiled is None:
        raise InputError(
            f"Rollout scoring needs opponents with known probabilities, and {agent} is not a "
            "scripted player or a model. Play against one of those, or count wins."
        )
    return agent


def score_of(game: Game, scored: Mapping[int, Policy], reference: Policy, playouts: int) -> float:
    """Return a game's score: the baseline, plus the estimated advantage of each choice that the scored agents made.

    The mean score, over games in which these agents take all seats equally often, estimates their team's win rate.

    Args:
        game: A finished game. Its seed also seeds the playouts, so the same game always has the same score.
        scored: By seat, the agents to score, all of one team.
        reference: The policy that had every other seat.
        playouts: The most pairs of playouts for a decision.
    """
    assert game.seed is not None
    random = np.random.default_rng([_SCORING_STREAM, game.seed])
    # Posterior sampling weighs a world by the reference policy's probabilities, so it must have had all other seats.
    samples_worlds = len(scored) == 1
    score = _baseline(game, reference, playouts, random)
    for decision, action in replayed(game):
        agent = scored.get(seat_asked(decision))
        if agent is None or len(decision.legal_moves()) <= 1:
            continue
        difference = _agent_probabilities(agent, decision, action) - _probabilities(reference, decision)
        if abs(difference).max() > _ROUNDING:
            score += _advantage(decision, difference, reference, playouts, random, samples_worlds)
    return score


def _baseline(game: Game, reference: Policy, playouts: int, random: np.random.Generator) -> float:
    """Estimate the reference policy's win rate among copies of itself, averaged over the seats.

    By symmetry that is an equal share of the games that have a winner. New deals are played only to estimate how many
    games are cut off without one.
    """
    batch = TableBatch.undealt([game.rules], math.ceil(playouts / _PLAYOUTS_PER_BASELINE_GAME))
    batch.deal(batch.rows, random.integers(2**63, size=batch.size))
    winners = play_on(games_in(batch), reference, random.integers(2**62, size=batch.size))
    share_with_winner = (winners != NOBODY).mean()
    return float(share_with_winner / game.rules.num_teams)


def _probabilities(policy: Policy, decision: Game) -> Doubles:
    """Return the probability that a policy gives each action, as the seat asked."""
    probabilities: Doubles = policy.distribution(policy.observe(decision))[0]
    return probabilities


def _agent_probabilities(agent: Policy, decision: Game, action_taken: int) -> Doubles:
    """Return a compiled policy's probabilities, and for any other an unbiased sample: 1 for the action that it took."""
    if agent.compiled is not None:
        return _probabilities(agent, decision)
    one_hot = np.zeros(NUM_ACTIONS)
    one_hot[action_taken] = 1
    return one_hot


def _advantage(
    decision: Game,
    difference: Doubles,
    reference: Policy,
    playouts: int,
    random: np.random.Generator,
    samples_worlds: bool,
) -> float:
    """Estimate the gain in win rate from using the agent's policy, and not the reference policy, at one decision.

    That is the sum of `difference[a] * Q(a)`, where `difference` is the agent's probabilities less the reference's.
    Its positive and negative parts have the same total, the total variation distance between the two policies. So the
    sum is that distance times the expected gap in Q between an action drawn from each part.

    Without `samples_worlds`, all playouts start from the true hands, which is as unbiased but has more variance.
    """
    agent_excess = np.maximum(difference, 0)
    reference_excess = np.maximum(-difference, 0)
    distance = agent_excess.sum()
    pairs = math.ceil(distance * playouts)  # The less the policies differ, the less the estimate's noise counts.
    agent_actions = random.choice(NUM_ACTIONS, pairs, p=agent_excess / distance)
    reference_actions = random.choice(NUM_ACTIONS, pairs, p=reference_excess / reference_excess.sum())

    if samples_worlds:
        assert reference.compiled is not None
        worlds = posterior_worlds(decision, reference.compiled, pairs, int(random.integers(2**62)))
    else:
        worlds = tables_of(decision)

    # Common random numbers: playouts i and `pairs + i` have the same world and seed, and differ in their first action.
    world_of_pair = np.arange(pairs) % len(worlds)
    seed_of_pair = random.integers(2**62, size=pairs)
    won = _play_out(
        decision,
        reference,
        worlds,
        world_numbers=np.tile(world_of_pair, 2),
        seeds=np.tile(seed_of_pair, 2),
        first_actions=np.concatenate([agent_actions, reference_actions]),
    )
    return float(distance * (won[:pairs].mean() - won[pairs:].mean()))


def _play_out(
    decision: Game, reference: Policy, worlds: Tables, world_numbers: Integers, seeds: Integers, first_actions: Integers
) -> Any:
    """Play playouts from a decision, and return for each whether the team of the seat asked won.

    Playout i starts in world `world_numbers[i]` with the action `first_actions[i]`, and then the reference policy plays
    every seat. `seeds[i]` shuffles the draw pile, and seeds both the game's later chance and the policy's.
    """
    tables = taken(worlds, world_numbers)
    redraw_futures(tables, seeds)

    def starting_game(row: int) -> Game:
        """Build a playout's start as a `Game`, which the batch asks for only if it has to replay that playout."""
        table = taken(worlds, world_numbers[row : row + 1])
        redraw_futures(table, seeds[row : row + 1])
        return game_after(decision.rules, table, entries_of(decision))

    batch = TableBatch(tables, np.full(len(seeds), decision.rules, object), starting_game)
    if reference.inputs.history:
        # The true game's events serve for every world, as a compiled policy remembers only what is public.
        batch.keep_events().begin(batch.tables, entries_of(decision))
    games = games_in(batch)
    games.step(first_actions)
    play_on(games, reference, seeds)
    return batch.won(batch.rows, seat_asked(decision))
