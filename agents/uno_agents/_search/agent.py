"""The `search` agent: Monte Carlo search over games resampled from what its seat knows.

Every candidate move is played out in the same worlds with the same random numbers, and is compared with the prior's
own move world by world. A candidate is dropped once it is unlikely to gain much, and replaces the prior's move only on
clear evidence. With a model, a playout stops a few choices later, where the critic says what it is worth.
A model need not know of partners, so with teams every move is tried, and a playout goes on to the end of the round.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.agents import BuiltInAgent
from uno_agents._search.playouts import play_on
from uno_agents._search.worlds import likely_worlds
from uno_env import GameBatch, encoding
from uno_env._batch.games import batch_of
from uno_env._checks import check_integer, check_seed
from uno_env._encoding import layout as at
from uno_env._encoding.rewards import loss_of
from uno_env._engine.actions import SIGNAL
from uno_env._seats.inputs import Seen, take_rows
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views

MAX_BUDGET = 10_000_000
# With a trained prior, moves that it finds this much less likely than its own are not tried.
_LEAST_ODDS = math.exp(-3)
_WORLDS_PER_ROUND, _VIEWS_AT_ONCE = 16, 24
_TO_DROP, _TO_PREFER = -1.0, 1.5  # In standard errors of the gain over the prior's move.
_LEAST_GAIN = 0.005  # In reward. Smaller gains are mostly the critic's errors.
_HORIZON = 3  # In the seat's own choices. After just one, the critic's errors are as large as the gaps between moves.

Array = NDArray[Any]


def _scores(observations: Array) -> Array:
    """The observer's score, and the sum of all seats'. They change when a round ends."""
    sections = encoding.SECTIONS
    scores = 100 * observations[:, sections["score_hundreds"]].astype(int) + observations[:, sections["score_units"]]
    return np.stack([scores[:, 0], scores.sum(axis=1)], axis=1)


def _of_the_round(seen: Seen) -> Seen:
    """What a critic values as a single round. With no legal move, it is spared the policy."""
    seen["observation"][:, [at.TARGET_HUNDREDS, at.TARGET_UNITS]] = 0
    seen["action_mask"][:] = 0
    return seen


def _margins(gains: Array, squares: Array, worlds: Array, errors: float) -> Array:
    """Each move's mean gain, less this many standard errors."""
    mean = gains / np.maximum(worlds, 1)
    variance = np.maximum(squares / np.maximum(worlds, 1) - mean**2, 0) / np.maximum(worlds - 1, 1)
    return np.asarray(mean - errors * np.sqrt(variance))


class SearchPolicy(Policy):
    """Search from a prior, which is a model or `heuristic`.

    Args:
        prior: It proposes the moves, and plays the seat's later choices.
        opponents: It plays the other seats.
        budget: The most playouts for one decision, over all its moves.
        seed: For the worlds and the playouts.
    """

    reads_views = True

    def __init__(self, prior: Policy, opponents: Policy, budget: int, seed: int | None) -> None:
        self._prior = prior
        self._opponents = opponents
        self._budget = check_integer("budget", budget, 1, MAX_BUDGET)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> bool:
        self._random = np.random.default_rng(check_seed(seed))
        if not self._prior.has_value:  # A model plays its likeliest move, and needs no random numbers.
            self._prior.reseed(seed)
        return True

    def decide(self, views: Views) -> Array:
        actions = np.arange(len(views))
        for part in np.array_split(actions.copy(), math.ceil(len(views) / _VIEWS_AT_ONCE)) if len(views) else ():
            actions[part] = self._search(views.take(part))
        return actions

    def _candidates(self, views: Views) -> tuple[Array, Array]:
        """The prior's move for each view, and a mask of the moves to try."""
        if not self._prior.has_value:
            return self._prior.decide(views), views.action_mask > 0
        odds, _ = self._prior.assess(self._prior.observe_views(views))
        has_teams = views.context[:, encoding.CONTEXT_SECTIONS["teams"]] > 0
        is_likely = odds > _LEAST_ODDS * odds.max(axis=1, keepdims=True)
        return odds.argmax(axis=1), np.where(has_teams, views.action_mask > 0, is_likely)

    def _search(self, views: Views) -> Array:
        usual, trying = self._candidates(views)
        trying[views.observation[:, at.QUESTION] == SIGNAL] = False  # It has no effect, so it is left to the prior.
        gains, squares = np.zeros((2, *trying.shape))
        worlds, left = np.zeros((len(views), 1), int), np.full(len(views), self._budget)
        while True:
            moves = trying.sum(axis=1)
            copies = np.where(moves > 1, np.minimum(left // np.maximum(moves, 1), _WORLDS_PER_ROUND), 0)
            if not len(active := np.flatnonzero(copies)):
                break
            wanted = trying[active, None] & (np.arange(copies.max()) < copies[active, None])[:, :, None]
            worth = self._try_moves(views.take(active), wanted)
            gain = (worth - worth[np.arange(len(active)), :, usual[active], None]) * wanted
            gains[active] += gain.sum(axis=1)
            squares[active] += np.square(gain).sum(axis=1)
            worlds, left = worlds + copies[:, None], left - copies * moves
            trying &= _margins(gains, squares, worlds, _TO_DROP) >= _LEAST_GAIN
            trying[np.arange(len(views)), usual] = True
        margins = _margins(gains, squares, worlds, _TO_PREFER) * trying * (worlds > 1)
        return np.where(margins.max(axis=1) > 0, margins.argmax(axis=1), usual)

    def _try_moves(self, views: Views, wanted: Array) -> Array:
        """By view, world and action: what the move is worth there, where `wanted` asks for it."""
        view, copy, action = np.nonzero(wanted)
        world, worth = view * wanted.shape[1] + copy, np.zeros(wanted.shape)
        seeds = self._random.integers(2**62, size=len(views) * wanted.shape[1] + 1)
        worlds = likely_worlds(views, wanted.shape[1], seeds[-1], self._opponents)
        if history := max(
            self._prior.inputs.history, self._opponents.inputs.history
        ):  # Found once, and shared by the copies.
            batch_of(worlds).events(np.unique(world), None, history)
        (games := worlds.take(world)).step(action)
        worth[wanted] = self._worth(games, views.seat[view], views.observation[view], seeds[world])
        return worth

    def _worth(self, games: GameBatch, seats: Array, before: Array, seeds: Array) -> Array:
        """The reward of the round for each seat, or with a model its critic's estimate at the horizon."""
        facts, worth, rows = encoding.split(before), np.zeros(len(games)), np.arange(len(games))
        teams, scores = batch_of(games).num_teams(rows), _scores(before)
        has_critic = (teams == facts["num_players"][:, 0]) & self._prior.has_value
        stops = has_critic.any() or facts["target_hundreds"].any() or facts["target_units"].any()
        for choices in itertools.count(1):
            winners = play_on(games, self._opponents, seeds[rows], until=seats[rows] if stops else None)
            batch = batch_of(games)
            seen = self._prior.inputs.read(batch, batch.rows, seats[rows])
            scored, anyone_scored = (_scores(seen["observation"]) != scores[rows]).T
            ended = (winners >= 0) | anyone_scored
            worth[rows] = np.where(batch.won(batch.rows, seats[rows]) | scored, 1, loss_of(teams[rows]) * ended)
            is_going = ~ended & (games.seat >= 0)
            if choices == _HORIZON and len(last := np.flatnonzero(is_going & has_critic[rows])):
                worth[rows[last]] = self._prior.assess(_of_the_round(take_rows(seen, last)))[1]
                is_going[last] = False
            if not len(going := np.flatnonzero(is_going)):
                break
            games, rows, seeds = games.take(going), rows[going], seeds + 1
            games.step(self._prior.act(take_rows(seen, going)))
        return worth

    def __repr__(self) -> str:
        return f"<search agent with a budget of {self._budget}>"


class SearchAgent(BuiltInAgent, native=True):
    """What `load` returns for "search"."""
