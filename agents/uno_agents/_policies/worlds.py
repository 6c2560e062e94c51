"""Resampled games, weighted by how likely the other seats' moves were in them.

A resampling deals the unseen cards uniformly. But a player seldom draws while it holds the colour in force, and tends
to play and name its long colours. This model of play is simple, so that it holds for most players.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env import GameBatch, encoding
from uno_env._toolkit import COLOR_NAMES, NUM_COLORS, NUM_FACES, Views

_CANDIDATES = 8
_NEEDLESS_DRAW = 0.1  # The chance of drawing with a card of the colour in force.
_LEANING = 0.25  # How much more likely a colour was played or named, for each card of it still held.


def log_likelihoods(views: Views, worlds: GameBatch) -> NDArray[np.float64]:
    """`worlds` has the same number for each view, one view's after another's."""
    copies, total = len(worlds) // len(views), np.zeros(len(worlds))
    seen: dict[str, Any] = encoding.split(views.observation.astype(int))
    players, direction = seen["num_players"][:, 0], 2 * seen["clockwise"][:, 0] - 1
    for place in range(1, players.max()):
        seats = (views.seat + place * direction) % players
        hands = worlds.observe(seats.repeat(copies))[0][:, encoding.SECTIONS["hand"]]
        held = hands[:, : NUM_COLORS * NUM_FACES].reshape(len(views), copies, NUM_COLORS, NUM_FACES).sum(3, int)
        most = np.stack([seen[f"may_hold_{color}"][:, place] for color in COLOR_NAMES], axis=1)[:, None]
        favoured = (seen["last_color"][:, place, None] == 1 + np.arange(NUM_COLORS))[:, None]
        odds = (held > most) * np.log(_NEEDLESS_DRAW) + np.log1p(_LEANING * held * favoured)
        total += (odds.sum(axis=2) * (place < players)[:, None]).ravel()
    return total


def likely_worlds(views: Views, copies: int, seed: int) -> GameBatch:
    """As `views.resample`, but each world is drawn by its likelihood from a few candidates of its own."""
    candidates = views.resample(copies * _CANDIDATES, seed)
    scores = log_likelihoods(views, candidates) + np.random.default_rng(seed).gumbel(size=len(candidates))
    return candidates.take(scores.reshape(-1, _CANDIDATES).argmax(axis=1) + np.arange(0, len(scores), _CANDIDATES))
