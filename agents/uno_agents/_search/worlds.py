"""Resampled games, weighted by how likely the other seats' moves were in them.

A resampling deals the unseen cards uniformly. But a player seldom draws while it holds the colour in force, so it
stays short of that colour for a while. This model of play is simple, so that it holds for most players.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._search.playouts import play_on
from uno_env import GameBatch, encoding
from uno_env._batch.games import batch_of
from uno_env._engine.cards import COLOR_NAMES, NUM_COLORS, NUM_FACES
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views

_CANDIDATES = 16  # For each world that is kept.
_NEEDLESS_DRAW = 0.02  # The chance of drawing with a card of the colour in force.
_STILL_SHORT = 0.6  # The weight of each card of the colour last drawn on. Fitted to `ppo` and `heuristic`, which agree.


def log_likelihoods(views: Views, worlds: GameBatch) -> NDArray[np.float64]:
    """Return the log likelihood of the other seats' draws in each world.

    `worlds` has the same number for each view, one view's after another's.
    """
    copies = len(worlds) // len(views)
    seen: dict[str, Any] = encoding.split(views.observation.astype(int))
    num_players = seen["num_players"][:, 0]
    direction = 2 * seen["clockwise"][:, 0] - 1
    batch = batch_of(worlds)
    total = np.zeros(len(worlds))
    for place in range(1, num_players.max()):
        seats = (views.seat + place * direction) % num_players
        observations = batch.observe(batch.rows, seats.repeat(copies))[0]
        colored_cards = observations[:, encoding.SECTIONS["hand"]][:, : NUM_COLORS * NUM_FACES]

        # These are by view, world and colour.
        held = colored_cards.reshape(len(views), copies, NUM_COLORS, NUM_FACES).sum(axis=3, dtype=int)
        may_hold = np.stack([seen[f"may_hold_{color}"][:, place] for color in COLOR_NAMES], axis=1)[:, None]
        drew_on = (seen["drew_on"][:, place, None] == 1 + np.arange(NUM_COLORS))[:, None]
        log_weights = (held > may_hold) * np.log(_NEEDLESS_DRAW) + held * drew_on * np.log(_STILL_SHORT)

        is_seated = place < num_players
        total += (log_weights.sum(axis=2) * is_seated[:, None]).ravel()
    return total


def likely_worlds(views: Views, copies: int, seed: int, opponents: Policy) -> GameBatch:
    """Return worlds as `views.resample` does, but drawn by likelihood from many more.

    The other seats' sealed answers are those that `opponents` gives.
    """
    candidates_per_view = copies * _CANDIDATES
    candidates = views.resample(candidates_per_view, seed, reopen=True)

    # Keeping the highest scores after adding Gumbel noise is sampling without replacement.
    noise = np.random.default_rng(seed).gumbel(size=len(candidates))
    scores = (log_likelihoods(views, candidates) + noise).reshape(len(views), candidates_per_view)
    kept = np.sort(np.argsort(scores)[:, -copies:])
    first_of_view = np.arange(len(views))[:, None] * candidates_per_view
    worlds = candidates.take((first_of_view + kept).ravel())

    play_on(worlds, opponents, seed, until=views.seat.repeat(copies))
    return worlds
