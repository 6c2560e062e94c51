"""What each move of a decision is worth, by rollouts in worlds that fit what its seat knew. Nothing hidden is used."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_agents._evaluation.playing import play_out
from uno_agents._evaluation.statistics import mean_of
from uno_agents._policies.belief.network import shipped_belief
from uno_env import Game
from uno_env._batch.games import batch_of
from uno_env._game.internals import seat_asked
from uno_env._seats.views import views_at

REFERENCE = "heuristic"
MAX_COSTLIEST = 50
_SCREENING_WORLDS = 128
_MEASURING_WORLDS = 2048
_WORLDS_AT_ONCE = 512
_CANDIDATES_PER_PLACE = 3


class Cost(NamedTuple):
    """A move that was made, compared with the best of the others."""

    number: int
    """The number of moves before it."""
    seat: int
    move: str
    better: str
    cost: float
    """The probability of winning that it gave up."""
    margin: float
    """Half the width of the 95% interval."""


def wins_by_move(game: Game, moves: Sequence[str], worlds: int, seed: int, belief: Any = None) -> NDArray[np.float64]:
    """Return, by world and move, whether the team of the seat asked wins when the reference plays on in every seat.

    The moves are compared with common random numbers: within a world, all have the same cards and the same seed. The
    worlds follow any `belief`, which is log odds as `Views.resample` takes them.
    """
    actions = [game.action_of(move) for move in moves]
    views = views_at(game)
    wins = []
    for first in range(0, worlds, _WORLDS_AT_ONCE):
        size = min(_WORLDS_AT_ONCE, worlds - first)
        seeds = np.random.default_rng([seed, first]).integers(2**62, size=size + 1)  # The last one deals the worlds.
        sampled = views.resample(size, seeds[-1], belief=belief)
        world_of_rollout = np.arange(size).repeat(len(moves))
        rollouts = sampled.take(world_of_rollout)
        rollouts.step(np.tile(actions, size))
        play_out(rollouts, REFERENCE, seeds[world_of_rollout])
        batch = batch_of(rollouts)
        wins.append(batch.won(batch.rows, seat_asked(game)).reshape(size, -1))
    return np.concatenate(wins)


def _cost(number: int, game: Game, move: str, alternatives: Sequence[str], worlds: int) -> Cost:
    """Compare a move with whichever of the alternatives wins most often."""
    belief = shipped_belief().belief(views_at(game))
    wins = wins_by_move(game, [move, *alternatives], worlds, seed=worlds, belief=belief)
    move_wins = wins[:, 0]
    alternative_wins = wins[:, 1:]
    best = int(alternative_wins.mean(axis=0).argmax())
    cost = mean_of(alternative_wins[:, best] - move_wins)
    return Cost(number, seat_asked(game), move, alternatives[best], cost.value, cost.margin())


def costliest(decisions: Iterable[tuple[int, Game, str]], most: int) -> list[Cost]:
    """Return the worst moves whose cost is clear of the noise. A few worlds pick them, and new worlds measure them."""
    candidates: list[tuple[Cost, Game]] = []
    for number, game, move in decisions:
        alternatives = [other for other in game.legal_moves() if other != move]
        if not alternatives:
            continue
        candidates.append((_cost(number, game, move, alternatives, _SCREENING_WORLDS), game.copy()))
        candidates.sort(key=lambda candidate: -candidate[0].cost)
        del candidates[_CANDIDATES_PER_PLACE * most :]
    measured = [_cost(rough.number, game, rough.move, [rough.better], _MEASURING_WORLDS) for rough, game in candidates]
    clear = [mistake for mistake in measured if mistake.cost > mistake.margin]
    return sorted(clear, key=lambda mistake: -mistake.cost)[:most]
