"""Playout scoring: an unbiased estimate of an agent's chance of winning, with far less luck in it than a win has.

Let the reference be the agent in the other seats. The agent's win rate, less the one that the reference would have in
its seat, is the expected sum over its choices of what its move wins beyond the reference's move, with the reference
playing on in every seat. With teams the wins are the team's, and the sum is over the choices of all of its seats that
the reference does not have. docs/benchmark.md has the method.
"""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.posterior_sampling import posterior_worlds
from uno_agents._evaluation.statistics import Tally
from uno_agents._policies.text import usage_of, usage_since
from uno_agents._search.playouts import play_on
from uno_env import Game, InputError
from uno_env._batch.games import games_in
from uno_env._batch.tables import TableBatch
from uno_env._checks import check_choice, check_integer
from uno_env._engine.resampling import redraw_futures
from uno_env._engine.table import NOBODY, taken
from uno_env._game.internals import entries_of, game_after, replayed, seat_asked, tables_of
from uno_env._seats.policy import Policy
from uno_env.encoding import NUM_ACTIONS

METHODS = ("wins", "playouts")
PLAYOUTS, MAX_PLAYOUTS = 512, 20_000
_SCORING_STREAM = 9
_ROUNDING = 1e-9


def check_playouts(method: Any, playouts: Any) -> int:
    """The pairs of playouts for a move, which are none when wins are counted."""
    if check_choice("method", method, METHODS) == "playouts":
        return PLAYOUTS if playouts is None else check_integer("playouts", playouts, 1, MAX_PLAYOUTS)
    if playouts is not None:
        raise InputError("A number of playouts needs the method 'playouts'. Add that, or leave the number out.")
    return 0


def check_reference(agent: Policy) -> Policy:
    if agent.compiled is None:
        raise InputError(
            f"Playout scoring needs opponents with known probabilities, and {agent} is not a "
            "scripted player or a model. Play against one of those, or count wins."
        )
    return agent


def _gain(
    game: Game, more: Any, reference: Policy, playouts: int, random: np.random.Generator, is_alone: bool
) -> float:
    """What it wins to play each move with `more` probability. Each pair of playouts has one world and the same luck.

    Other worlds are weighed by the reference's play, so they can be used only if it has had all the other seats.
    """
    others, weight = reference.compiled, np.maximum(more, 0).sum()
    assert others is not None
    pairs = math.ceil(weight * playouts)
    actions = np.concatenate(
        [random.choice(NUM_ACTIONS, pairs, p=own / own.sum()) for own in np.maximum([more, -more], 0)]
    )
    worlds = posterior_worlds(game, others, pairs, int(random.integers(2**62))) if is_alone else tables_of(game)
    seeds = np.tile(random.integers(2**62, size=pairs), 2)
    redraw_futures(tables := taken(worlds, np.tile(np.arange(pairs) % len(worlds), 2)), seeds)

    def start(row: int) -> Game:
        """The true past serves for every world, as a built-in agent remembers only what is public."""
        redraw_futures(world := taken(worlds, np.array([row % pairs % len(worlds)])), seeds[row : row + 1])
        return game_after(game.rules, world, entries_of(game))

    batch = TableBatch(tables, np.full(2 * pairs, game.rules, object), start)
    if reference.inputs.history:
        batch.keep_events().begin(batch.tables, entries_of(game))
    (games := games_in(batch)).step(actions)
    play_on(games, reference, seeds)
    won = batch.won(batch.rows, seat_asked(game))
    return float(weight * (won[:pairs].mean() - won[pairs:].mean()))


def _equal_share(game: Game, reference: Policy, playouts: int, random: np.random.Generator) -> float:
    """The reference's own win rate, over all seats. Only the share of games that are cut off needs estimating."""
    batch = TableBatch.undealt([game.rules], -(-playouts // 4))
    batch.deal(batch.rows, random.integers(2**63, size=batch.size))
    winners = play_on(games_in(batch), reference, random.integers(2**62, size=batch.size))
    return float((winners != NOBODY).mean() / game.rules.num_teams)


def score_of(game: Game, scored: Mapping[int, Policy], reference: Policy, playouts: int) -> float:
    """`scored` has one team's agents by seat. Where they take all seats equally often, the mean is its win rate.

    A built-in agent's probabilities are known, and stand in for the moves that it happened to make.
    """
    assert game.seed is not None
    random = np.random.default_rng([_SCORING_STREAM, game.seed])
    score = _equal_share(game, reference, playouts, random)
    for before, action in replayed(game):
        if (agent := scored.get(seat_asked(before))) is not None and len(before.legal_moves()) > 1:
            own = np.arange(NUM_ACTIONS) == action
            if agent.compiled is not None:
                own = agent.distribution(agent.observe(before))[0]
            more = own - reference.distribution(reference.observe(before))[0]
            if abs(more).max() > _ROUNDING:
                score += _gain(before, more, reference, playouts, random, len(scored) == 1)
    return score


def tally_of(lineup: Lineup, numbers: range, playouts: int, threads: int = 1, play: Any = Lineup.play) -> Tally:
    """Play some games. With `playouts`, the first player's team is scored among copies of the second player."""
    before = list(map(usage_of, lineup.players))
    played, seated = play(lineup, numbers), lineup.seated(numbers)

    def score(row: int) -> float:
        scored = {seat: lineup.players[own] for seat, own in enumerate(seated[row].tolist()) if own != 1}
        return score_of(played.game(row), scored, lineup.players[1], playouts)

    with ThreadPoolExecutor(threads) as pool:
        scores = np.array(list(pool.map(score, range(played.size)))) if playouts else None
    positions = lineup.winners(played, numbers)
    winners = np.where(positions == NOBODY, NOBODY, np.take(lineup.order, positions % lineup.rules.num_teams))
    return Tally.of(winners, len(lineup.players), scores, list(map(usage_since, before, lineup.players)))
