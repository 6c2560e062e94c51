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
    """`worlds` has the same number for each view, one view's after another's."""
    copies, total = len(worlds) // len(views), np.zeros(len(worlds))
    seen: dict[str, Any] = encoding.split(views.observation.astype(int))
    players, direction = seen["num_players"][:, 0], 2 * seen["clockwise"][:, 0] - 1
    batch = batch_of(worlds)
    for place in range(1, players.max()):
        seats = (views.seat + place * direction) % players
        hands = batch.observe(batch.rows, seats.repeat(copies))[0][:, encoding.SECTIONS["hand"]]
        held = hands[:, : NUM_COLORS * NUM_FACES].reshape(len(views), copies, NUM_COLORS, NUM_FACES).sum(3, int)
        most = np.stack([seen[f"may_hold_{color}"][:, place] for color in COLOR_NAMES], axis=1)[:, None]
        lacked = (seen["drew_on"][:, place, None] == 1 + np.arange(NUM_COLORS))[:, None]
        odds = (held > most) * np.log(_NEEDLESS_DRAW) + held * lacked * np.log(_STILL_SHORT)
        total += (odds.sum(axis=2) * (place < players)[:, None]).ravel()
    return total


def likely_worlds(views: Views, copies: int, seed: int, others: Policy) -> GameBatch:
    """As `views.resample`, but drawn by likelihood from many more, and with the sealed answers that `others` gives."""
    candidates = views.resample(copies * _CANDIDATES, seed, reopen=True)
    scores = log_likelihoods(views, candidates) + np.random.default_rng(seed).gumbel(size=len(candidates))
    drawn = np.sort(np.argsort(scores.reshape(len(views), -1))[:, -copies:])
    worlds = candidates.take((drawn + np.arange(len(views))[:, None] * copies * _CANDIDATES).ravel())
    play_on(worlds, others, seed, until=views.seat.repeat(copies))
    return worlds
