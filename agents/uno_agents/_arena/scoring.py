"""Playout scoring: an unbiased estimate of an agent's chance of winning, with far less luck in it than a win has.

Let the reference be the agent in the other seats. The agent's win rate, less the one that the reference would have in
its seat, is the expected sum over its choices of what its move wins beyond the reference's move, with the reference
playing on in every seat. docs/benchmark.md has the method.
"""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from uno_agents._arena.imagined import imagined
from uno_agents._policies.compiled import built_in
from uno_agents._policies.playouts import play_out
from uno_env import Game, GameBatch, InputError
from uno_env._toolkit import NOBODY, NUM_ACTIONS, Integers, TableBatch, brief, redraw_futures, taken

PLAYOUTS, MAX_PLAYOUTS = 512, 20_000
_SCORING_STREAM = 9
_ROUNDING = 1e-9


def check_reference(agent: Any) -> Any:
    if built_in(agent) is None:
        raise InputError(
            f"Playout scoring needs opponents with no memory and known probabilities, and {brief(agent)} is not a "
            "scripted player or a model. Play against one of those, or count wins."
        )
    return agent


def _winners(batch: TableBatch, reference: Any, seeds: Integers, actions: Integers | None = None) -> Integers:
    games = GameBatch._of(batch)
    if actions is not None:
        games.step(actions)
    return play_out(games, reference, seeds)


def _gain(game: Game, more: Any, reference: Any, playouts: int, random: np.random.Generator) -> float:
    """What it wins to play each move with `more` probability. Each pair of playouts has one world and the same luck."""
    others, weight = built_in(reference), np.maximum(more, 0).sum()
    assert others is not None
    pairs = math.ceil(weight * playouts)
    actions = np.concatenate(
        [random.choice(NUM_ACTIONS, pairs, p=np.maximum(own, 0) / weight) for own in (more, -more)]
    )
    worlds, seeds = (
        imagined(game, others, pairs, int(random.integers(2**62))),
        np.tile(random.integers(2**62, size=pairs), 2),
    )
    redraw_futures(tables := taken(worlds, np.tile(np.arange(pairs) % len(worlds), 2)), seeds)
    batch = TableBatch(tables, np.full(2 * pairs, game.rules, object), lambda row: game)
    won = _winners(batch, reference, seeds, actions) == game.seat
    return float(weight * (won[:pairs].mean() - won[pairs:].mean()))


def _equal_share(game: Game, reference: Any, playouts: int, random: np.random.Generator) -> float:
    """The reference's own win rate, over all seats. Only the share of games that are cut off needs estimating."""
    batch = TableBatch.undealt([game.rules], -(-playouts // 4))
    batch.deal(batch.rows, random.integers(2**63, size=batch.size))
    return float(
        (_winners(batch, reference, random.integers(2**62, size=batch.size)) != NOBODY).mean() / game.rules.num_players
    )


def score_of(game: Game, seat: int, agent: Any, reference: Any, playouts: int) -> float:
    """Over games in which the agent takes every seat equally often, the mean of this is its win rate.

    A built-in agent's probabilities are known, and stand in for the moves that it happened to make.
    """
    assert game.seed is not None
    random = np.random.default_rng([_SCORING_STREAM, game.seed])
    score = _equal_share(game, reference, playouts, random)
    for before, action in game._replay():
        if before.seat == seat and (seen := before.observe(seat))["action_mask"].sum() > 1:
            views = SimpleNamespace(**{name: array[None] for name, array in seen.items()})
            own = np.arange(NUM_ACTIONS) == action if built_in(agent) is None else agent.probabilities(views)[0]
            if abs(more := own - reference.probabilities(views)[0]).max() > _ROUNDING:
                score += _gain(before, more, reference, playouts, random)
    return score
