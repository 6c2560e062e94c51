"""What each move of a decision is worth, by playouts in worlds that fit what its seat knew. Nothing hidden is used."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_agents._evaluation.playing import play_out
from uno_agents._evaluation.statistics import mean_of
from uno_env import Game, GameBatch
from uno_env._batch.games import batch_of
from uno_env._game.internals import seat_asked

REFERENCE = "heuristic"
MAX_COSTLIEST = 50
_FIRST_LOOK, _SECOND_LOOK, _WORLDS_AT_ONCE = 128, 2048, 512
_CANDIDATES_PER_PLACE = 3


class Cost(NamedTuple):
    number: int
    """The moves before it."""
    seat: int
    move: str
    better: str
    cost: float
    """The chance of winning that it gave up."""
    margin: float
    """Half the width of the 95% interval."""


def wins_by_move(game: Game, moves: Sequence[str], worlds: int, seed: int) -> NDArray[np.bool_]:
    """By world and move: whether the team of the seat asked wins, with the reference playing on in every seat."""
    actions, parts = [game.action_of(move) for move in moves], []
    for first in range(0, worlds, _WORLDS_AT_ONCE):
        own = np.arange(size := min(_WORLDS_AT_ONCE, worlds - first)).repeat(len(moves))
        luck = np.random.default_rng([seed, first]).integers(2**62, size=size + 1)
        games = GameBatch([game]).take([0] * size).resample(game.seat, luck[-1]).take(own)
        games.step(np.tile(actions, size))
        play_out(games, REFERENCE, luck[own])
        batch = batch_of(games)
        parts.append(batch.won(batch.rows, seat_asked(game)).reshape(size, -1))
    return np.concatenate(parts)


def _cost(number: int, game: Game, move: str, others: Sequence[str], worlds: int) -> Cost:
    wins = wins_by_move(game, [move, *others], worlds, seed=worlds).astype(float)
    best = int(wins[:, 1:].mean(axis=0).argmax())
    cost = mean_of(wins[:, 1 + best] - wins[:, 0])
    return Cost(number, seat_asked(game), move, others[best], cost.value, cost.margin())


def costliest(decisions: Iterable[tuple[int, Game, str]], most: int) -> list[Cost]:
    """The worst moves whose cost is clear of the noise. A first look picks them, and new worlds measure them."""
    suspects: list[tuple[Cost, Game]] = []
    for number, game, move in decisions:
        if others := [other for other in game.legal_moves() if other != move]:
            suspects.append((_cost(number, game, move, others, _FIRST_LOOK), game.copy()))
            suspects = sorted(suspects, key=lambda pair: -pair[0].cost)[: _CANDIDATES_PER_PLACE * most]
    costs = [_cost(one.number, game, one.move, [one.better], _SECOND_LOOK) for one, game in suspects]
    return sorted((one for one in costs if one.cost > one.margin), key=lambda one: -one.cost)[:most]
