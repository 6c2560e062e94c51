"""The `search` agent: Monte Carlo search in worlds that are dealt from a belief.

Every legal move is played out in the same worlds with the same random numbers, and is compared with the prior's move
world by world. A move is dropped once it is unlikely to be the best, and replaces the prior's only on clear evidence.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.agents import BuiltInAgent
from uno_agents._policies.masks import likeliest
from uno_agents._search.playouts import play_on
from uno_agents._search.values import playout_values
from uno_env import GameBatch
from uno_env._batch.games import batch_of
from uno_env._checks import check_integer, check_seed
from uno_env._encoding import layout as at
from uno_env._engine.actions import MAX_PLAYERS, SIGNAL
from uno_env._engine.cards import NUM_KINDS
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views, share_events

DEFAULT_BUDGET = 768
MAX_BUDGET = 10_000_000
_FIRST_WORLDS = 12  # For each view, before any move is dropped. Later passes have half as many as all before them.
_MOST_WORLDS = 128  # In one pass.
_VIEWS_AT_ONCE = 16
_LEAST_WORLDS = 4  # With fewer, a standard error means too little to leave the prior's move on.
_ERRORS_TO_DROP = 1.0  # A move is dropped if its mean gain, plus so many standard errors, is below _LEAST_GAIN.
_ERRORS_TO_PREFER = 1.0  # A move may replace the prior's if its mean gain is above so many standard errors.
_ERRORS_TO_SETTLE = 3.0  # A move that is so far above all that the others could gain needs no more playouts.
_LEAST_GAIN = 0.005  # In lift. Smaller gains are mostly the critic's errors.

Array = NDArray[Any]


class Believer(Protocol):
    def belief(self, views: Views, /) -> Any: ...


class CardCounting:
    """The belief that all deals that fit the rules are equally likely."""

    def belief(self, views: Views) -> Array:
        return np.zeros((len(views), MAX_PLAYERS, NUM_KINDS), np.float32)


class _Gains:
    """Running statistics, by view and action, of the gain in lift over the prior's move."""

    def __init__(self, num_views: int, num_actions: int) -> None:
        self.num_worlds = np.zeros(num_views, int)
        self._sums = np.zeros((num_views, num_actions))
        self._sums_of_squares = np.zeros((num_views, num_actions))

    def add(self, rows: Array, gains: Array, num_worlds: Array) -> None:
        """Add the gains of the views at `rows`, by view, world and action. They are zero where nothing was tried."""
        self._sums[rows] += gains.sum(axis=1)
        self._sums_of_squares[rows] += np.square(gains).sum(axis=1)
        self.num_worlds[rows] += num_worlds

    def bound(self, standard_errors: float) -> Array:
        """Return each move's mean gain, plus this many standard errors."""
        count = np.maximum(self.num_worlds, 1)[:, None]
        mean = self._sums / count
        variance = np.maximum(self._sums_of_squares / count - mean**2, 0)
        standard_error = np.sqrt(variance / np.maximum(count - 1, 1))
        return np.asarray(mean + standard_errors * standard_error)


class SearchPolicy(Policy):
    """Search from any prior.

    Args:
        prior: It makes the move to beat, and plays the team's later choices.
        opponents: It plays the other seats.
        believer: It gives the log odds that the worlds are dealt by.
        budget: The most playouts for one decision, over all its moves.
        seed: For the worlds and the playouts.
    """

    reads_views = True

    def __init__(self, prior: Policy, opponents: Policy, believer: Believer, budget: int, seed: int | None) -> None:
        self._prior = prior
        self._opponents = opponents
        self._believer = believer
        self._budget = check_integer("budget", budget, 1, MAX_BUDGET)
        self.members = (prior, opponents)
        self.has_memory = prior.has_memory or opponents.has_memory
        self.reseed(seed)

    def reseed(self, seed: int | None) -> bool:
        self._random = np.random.default_rng(check_seed(seed))
        self._prior.reseed(seed)
        return True

    def copy(self) -> Policy:
        prior = self._prior.copy()
        opponents = prior if self._opponents is self._prior else self._opponents.copy()
        return SearchPolicy(prior, opponents, self._believer, self._budget, seed=0)

    def decide(self, views: Views) -> Array:
        if not len(views):
            return np.zeros(0, int)
        actions = self._prior_moves(views)
        has_choice = views.action_mask.sum(axis=1) > 1
        is_signal = views.observation[:, at.QUESTION] == SIGNAL  # The partners know only the prior's code.
        searched = np.flatnonzero(has_choice & ~is_signal)
        for start in range(0, len(searched), _VIEWS_AT_ONCE):
            part = searched[start : start + _VIEWS_AT_ONCE]
            actions[part] = self._search(views.take(part), actions[part])
        return actions

    def _prior_moves(self, views: Views) -> Array:
        """A network is taken at its likeliest move, as it is in the playouts."""
        if self._prior.has_value:
            probabilities, _ = self._prior.assess(self._prior.observe_views(views))
            return likeliest(probabilities, views.action_mask)
        return np.array(self._prior.decide(views))

    def _search(self, views: Views, prior_moves: Array) -> Array:
        """Return a move for each view. Passes go on until each has one candidate left or has spent its budget."""
        log_odds = np.asarray(self._believer.belief(views))
        candidates = views.action_mask > 0
        is_prior_move = np.arange(candidates.shape[1]) == prior_moves[:, None]
        gains = _Gains(*candidates.shape)
        playouts_left = np.full(len(views), self._budget)
        while True:
            tried = candidates | is_prior_move  # The prior's move is the measure of the others to the end.
            num_moves = tried.sum(axis=1)
            wanted = (gains.num_worlds // 2).clip(_FIRST_WORLDS, _MOST_WORLDS)
            num_worlds = np.where(candidates.sum(axis=1) > 1, np.minimum(wanted, playouts_left // num_moves), 0)
            active = np.flatnonzero(num_worlds)
            if not len(active):
                break
            worlds = self._worlds(views.take(active), num_worlds.max(), log_odds[active])
            new_gains = self._sample_gains(worlds, tried[active], prior_moves[active], num_worlds[active])
            gains.add(active, new_gains, num_worlds[active])
            playouts_left -= num_worlds * num_moves

            assured = np.where(candidates, gains.bound(-_ERRORS_TO_SETTLE), 0).max(axis=1, keepdims=True)
            hoped = gains.bound(_ERRORS_TO_DROP)
            candidates &= (hoped >= assured) & ((hoped >= _LEAST_GAIN) | is_prior_move)
            candidates |= is_prior_move & ~candidates.any(axis=1, keepdims=True)

        is_measured = candidates & (gains.num_worlds >= _LEAST_WORLDS)[:, None]
        lower_bounds = np.where(is_measured, gains.bound(-_ERRORS_TO_PREFER), 0)
        return np.where(lower_bounds.max(axis=1) > 0, lower_bounds.argmax(axis=1), prior_moves)

    def _worlds(self, views: Views, copies: int, log_odds: Array) -> GameBatch:
        """Deal worlds for each view, in which the other seats' sealed answers are those that the opponents give."""
        seed = int(self._random.integers(2**62))
        worlds = views.resample(copies, seed, reopen=True, belief=log_odds)
        history = max(policy.inputs.history for policy in self.members)
        if history and all(policy.compiled is not None for policy in self.members):
            share_events(views, worlds)
        elif history:  # A world's events are found once, and shared by its copies.
            batch_of(worlds).events(np.arange(len(worlds)), None, history)
        play_on(worlds, self._opponents, seed, until=views.seat.repeat(copies))
        batch_of(worlds).end_with_this_round()
        return worlds

    def _sample_gains(self, worlds: GameBatch, tried: Array, prior_moves: Array, num_worlds: Array) -> Array:
        """Return each move's gain over the prior's, by view, world and action. It is zero where nothing is tried."""
        worlds_per_view = len(worlds) // len(tried)
        has_world = np.arange(worlds_per_view) < num_worlds[:, None]
        is_played = tried[:, None, :] & has_world[:, :, None]
        seeds = self._random.integers(2**62, size=len(worlds))

        # Each of these has an entry for each playout.
        view, world_of_view, action = np.nonzero(is_played)
        world = view * worlds_per_view + world_of_view
        games = worlds.take(world)
        seats = games.seat
        games.step(action)

        values = np.zeros(is_played.shape)
        batch = batch_of(games)
        lift_per_reward = batch.num_teams(batch.rows) - 1
        values[is_played] = lift_per_reward * playout_values(batch, seats, self._prior, self._opponents, seeds[world])
        prior_values = values[np.arange(len(tried)), :, prior_moves]
        return np.asarray((values - prior_values[:, :, None]) * is_played)

    def __repr__(self) -> str:
        return f"<search agent with a budget of {self._budget}>"


class SearchAgent(BuiltInAgent, native=True):
    """What `load` returns for "search"."""
