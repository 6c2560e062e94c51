"""The `search` agent: Monte Carlo search over games resampled from what its seat knows.

Every candidate move is played out in the same worlds with the same random numbers, and is compared with the prior's
move world by world. A candidate is dropped once it is unlikely to gain much, and replaces the prior's move only on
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
# With a trained prior, moves that it finds this much less likely than its favourite are not tried.
_LEAST_PROBABILITY_RATIO = math.exp(-3)
_WORLDS_PER_PASS = 16  # After so many worlds for each view, moves are dropped.
_VIEWS_AT_ONCE = 24
_ERRORS_TO_DROP = 1.0  # A move is dropped if its mean gain, plus so many standard errors, is below _LEAST_GAIN.
_ERRORS_TO_PREFER = 1.5  # A move may replace the prior's if its mean gain is above so many standard errors.
_LEAST_GAIN = 0.005  # In reward. Smaller gains are mostly the critic's errors.
_HORIZON = 3  # In the seat's own choices. After just one, the critic's errors are as large as the gaps between moves.

Array = NDArray[Any]


def _scores(observations: Array) -> Array:
    """Return two columns: the observer's score, and the sum of all seats'. They change when a round ends."""
    hundreds = observations[:, encoding.SECTIONS["score_hundreds"]].astype(int)
    units = observations[:, encoding.SECTIONS["score_units"]]
    scores = 100 * hundreds + units
    return np.stack([scores[:, 0], scores.sum(axis=1)], axis=1)


class _Gains:
    """Running statistics, by view and action, of the gain in reward over the prior's move."""

    def __init__(self, num_views: int, num_actions: int) -> None:
        self.num_worlds = np.zeros((num_views, 1), int)
        self._sums = np.zeros((num_views, num_actions))
        self._sums_of_squares = np.zeros((num_views, num_actions))

    def add(self, rows: Array, gains: Array, num_worlds: Array) -> None:
        """Add the gains of the views at `rows`, by view, world and action. They are zero where nothing was tried."""
        self._sums[rows] += gains.sum(axis=1)
        self._sums_of_squares[rows] += np.square(gains).sum(axis=1)
        self.num_worlds[rows, 0] += num_worlds

    def bound(self, standard_errors: float) -> Array:
        """Return each move's mean gain, plus this many standard errors."""
        count = np.maximum(self.num_worlds, 1)
        mean = self._sums / count
        variance = np.maximum(self._sums_of_squares / count - mean**2, 0)
        standard_error = np.sqrt(variance / np.maximum(self.num_worlds - 1, 1))
        return np.asarray(mean + standard_errors * standard_error)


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
        actions = np.zeros(len(views), int)
        if not len(views):
            return actions
        num_parts = math.ceil(len(views) / _VIEWS_AT_ONCE)
        for part in np.array_split(np.arange(len(views)), num_parts):
            actions[part] = self._search(views.take(part))
        return actions

    def _candidates(self, views: Views) -> tuple[Array, Array]:
        """Return the prior's move for each view, and a mask of the moves to try."""
        if not self._prior.has_value:
            return self._prior.decide(views), views.action_mask > 0
        probabilities, _ = self._prior.assess(self._prior.observe_views(views))
        has_teams = views.context[:, encoding.CONTEXT_SECTIONS["teams"]] > 0
        is_likely = probabilities > _LEAST_PROBABILITY_RATIO * probabilities.max(axis=1, keepdims=True)
        return probabilities.argmax(axis=1), np.where(has_teams, views.action_mask > 0, is_likely)

    def _search(self, views: Views) -> Array:
        """Return a move for each view. Passes go on until each has one candidate left or has spent its budget."""
        prior_moves, candidates = self._candidates(views)
        # A signal has no effect, so it is left to the prior.
        candidates[views.observation[:, at.QUESTION] == SIGNAL] = False
        gains = _Gains(*candidates.shape)
        playouts_left = np.full(len(views), self._budget)
        while True:
            num_moves = candidates.sum(axis=1)
            affordable = playouts_left // np.maximum(num_moves, 1)
            num_worlds = np.where(num_moves > 1, np.minimum(affordable, _WORLDS_PER_PASS), 0)
            active = np.flatnonzero(num_worlds)
            if not len(active):
                break
            new_gains = self._sample_gains(
                views.take(active), candidates[active], prior_moves[active], num_worlds[active]
            )
            gains.add(active, new_gains, num_worlds[active])
            playouts_left -= num_worlds * num_moves
            candidates &= gains.bound(_ERRORS_TO_DROP) >= _LEAST_GAIN
            candidates[np.arange(len(views)), prior_moves] = True

        is_measured = candidates & (gains.num_worlds > 1)
        lower_bounds = np.where(is_measured, gains.bound(-_ERRORS_TO_PREFER), 0)
        return np.where(lower_bounds.max(axis=1) > 0, lower_bounds.argmax(axis=1), prior_moves)

    def _sample_gains(self, views: Views, candidates: Array, prior_moves: Array, num_worlds: Array) -> Array:
        """Return each candidate's gain over the prior's move in new worlds, by view, world and action."""
        has_world = np.arange(num_worlds.max()) < num_worlds[:, None]
        wanted = candidates[:, None, :] & has_world[:, :, None]
        values = self._try_moves(views, wanted)
        prior_values = values[np.arange(len(views)), :, prior_moves]
        return np.asarray((values - prior_values[:, :, None]) * wanted)

    def _try_moves(self, views: Views, wanted: Array) -> Array:
        """Return the result of one playout wherever `wanted` is set, by view, world and action, and zero elsewhere."""
        worlds_per_view = wanted.shape[1]
        # One seed for each world's playouts, and a last one for drawing the worlds.
        seeds = self._random.integers(2**62, size=len(views) * worlds_per_view + 1)
        worlds = likely_worlds(views, worlds_per_view, seeds[-1], self._opponents)

        # Each of these has an entry for each playout.
        view, world_of_view, action = np.nonzero(wanted)
        world = view * worlds_per_view + world_of_view

        history = max(self._prior.inputs.history, self._opponents.inputs.history)
        if history:  # A world's events are found once, and shared by its copies.
            batch_of(worlds).events(np.unique(world), None, history)
        games = worlds.take(world)
        games.step(action)
        values = np.zeros(wanted.shape)
        values[wanted] = self._play_out(games, views.seat[view], views.observation[view], seeds[world])
        return values

    def _play_out(self, games: GameBatch, seats: Array, start_observations: Array, seeds: Array) -> Array:
        """Return the reward of the round for one seat in each game, or the critic's estimate of it at the horizon."""
        values = np.zeros(len(games))
        rows = np.arange(len(games))  # For each game that is still being played, its index in the arguments.
        start = encoding.split(start_observations)
        start_scores = _scores(start_observations)
        num_teams = batch_of(games).num_teams(rows)
        uses_critic = (num_teams == start["num_players"][:, 0]) & self._prior.has_value
        is_match = start["target_hundreds"].any() or start["target_units"].any()
        # To see the horizon or the end of a match's round, play must pause at each of the seat's choices.
        pauses = uses_critic.any() or is_match

        for depth in itertools.count(1):
            winners = play_on(games, self._opponents, seeds[rows], until=seats[rows] if pauses else None)
            batch = batch_of(games)
            seen = self._prior.inputs.read(batch, batch.rows, seats[rows])
            seat_scored, anyone_scored = (_scores(seen["observation"]) != start_scores[rows]).T
            has_ended = (winners >= 0) | anyone_scored
            has_won = (batch.won(batch.rows, seats[rows]) > 0) | seat_scored
            values[rows] = np.where(has_won, 1, loss_of(num_teams[rows]) * has_ended)

            goes_on = ~has_ended & (games.seat >= 0)
            if depth == _HORIZON:
                cut_off = np.flatnonzero(goes_on & uses_critic[rows])
                if len(cut_off):
                    values[rows[cut_off]] = self._value_of_round(take_rows(seen, cut_off))
                    goes_on[cut_off] = False

            remaining = np.flatnonzero(goes_on)
            if not len(remaining):
                break
            games = games.take(remaining)
            rows = rows[remaining]
            seeds = seeds + 1
            games.step(self._prior.act(take_rows(seen, remaining)))
        return values

    def _value_of_round(self, seen: Seen) -> Array:
        """Return the critic's values, as if each game were a single round. It changes `seen`."""
        seen["observation"][:, [at.TARGET_HUNDREDS, at.TARGET_UNITS]] = 0
        seen["action_mask"][:] = 0  # With no legal move, the network skips its policy head.
        _, values = self._prior.assess(seen)
        return np.asarray(values)

    def __repr__(self) -> str:
        return f"<search agent with a budget of {self._budget}>"


class SearchAgent(BuiltInAgent, native=True):
    """What `load` returns for "search"."""
