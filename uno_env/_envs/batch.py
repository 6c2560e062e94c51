"""`BatchEnv`: every seat of many tables, stepped, observed and dealt again in one compiled call."""

import functools
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._batch import cpu as kernels
from uno_env._batch.recycling import Recycler
from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError, check_integer, check_seed
from uno_env._encoding.rewards import check_lenient, check_reward
from uno_env._engine.rng import game_seed
from uno_env._envs.episodes import NOT_RESET
from uno_env._game.position import position_of
from uno_env._game.rules import Rules, check_rules
from uno_env.encoding import NUM_ACTIONS, OBSERVATION_SIZE, observation_space

MAX_THREADS = 256
_DTYPES = (np.uint8, np.int8, np.int64, np.float64, np.bool_, np.bool_)


class BatchStep(NamedTuple):
    """One row per table. A row that reports an ending has that game's rewards and the next game's question."""

    observation: NDArray[np.uint8]
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


@functools.cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Kept by process, because a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(count, "uno-env")


class BatchEnv:
    """Many tables with the same rules. Results do not depend on `num_threads`."""

    def __init__(
        self,
        num_envs: int = 1024,
        seed: int | None = None,
        *,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        num_threads: int = 1,
        **options: Any,
    ) -> None:
        self._rules = check_rules(rules, options)
        self._lenient = check_lenient(illegal_action)
        threads = check_integer("num_threads", num_threads, 1, MAX_THREADS)
        self._batch = TableBatch([self._rules], num_envs, check_seed(seed), check_reward(reward))
        self._spans = list(itertools.pairwise(self.num_envs * part // threads for part in range(threads + 1)))
        self._observations = Recycler((self.num_envs, OBSERVATION_SIZE), np.uint8)
        self._masks = Recycler((self.num_envs, NUM_ACTIONS), np.int8)
        self._rng: int | None = None
        self.single_observation_space = observation_space()
        self.single_action_space: gymnasium.spaces.Discrete[np.int64] = gymnasium.spaces.Discrete(NUM_ACTIONS)

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def num_envs(self) -> int:
        return self._batch.size

    @property
    def seeds(self) -> NDArray[np.uint64]:
        """Each table's current game is `Game(rules, seed)` for its seed here. This is privileged."""
        self._check_reset()
        return self._batch.seeds

    def position(self, table: int) -> dict[str, Any]:
        """The whole truth at one table, as `Game.position` gives it."""
        self._check_reset()
        return position_of(self._batch.tables[check_integer("table", table, 0, self.num_envs - 1)])

    def reset(self, seed: int | None = None) -> BatchStep:
        """Deal each table's next game, or with a seed the first of a new run."""
        batch = self._batch
        if seed is not None:
            batch.restart(check_seed(seed))
        if seed is not None or self._rng is None:
            self._rng = game_seed(batch.seed, -1, 0)
        batch.deal(batch.rows)
        observations, masks = batch.observe(batch.rows)
        return BatchStep(observations, masks, batch.asked.copy(), *self._no_endings())

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action per table."""
        actions = np.empty(self._batch.size, np.int64)
        self._rng = kernels.sample_actions(self._batch.pending, self._check_reset(), actions)
        return actions

    def step(self, actions: Any, out: BatchStep | None = None) -> BatchStep:
        """Answer each table's question. If any action is refused, no table moves.

        The arrays returned are new, unless `out` gives an earlier step's to write over.
        """
        self._check_reset()
        batch = self._batch
        checked = batch.check(batch.rows, actions, self._lenient)
        step = self._new_step() if out is None else self._cleared(out, checked)
        work = batch.tables, batch.pending, batch.potential, checked, batch.scheme, batch.seed, *step
        if len(self._spans) == 1:
            kernels.step_tables(0, batch.size, *work)
        else:
            self._share(work)
        return step

    def _share(self, work: tuple[Any, ...]) -> None:
        pool = _helpers(os.getpid(), len(self._spans) - 1)
        others = [pool.submit(kernels.step_tables, *span, *work) for span in self._spans[1:]]
        kernels.step_tables(*self._spans[0], *work)
        for other in others:
            other.result()

    def _new_step(self) -> BatchStep:
        seats = np.empty(self._batch.size, np.int64)
        return BatchStep(self._observations.empty(), self._masks.empty(), seats, *self._no_endings())

    def _cleared(self, out: BatchStep, actions: NDArray[np.int64]) -> BatchStep:
        size, players = self.num_envs, self._rules.num_players
        shapes = [(size, OBSERVATION_SIZE), (size, NUM_ACTIONS), (size,), (size, players), (size,), (size,)]
        fits = isinstance(out, BatchStep) and all(
            isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype and array.flags.carray
            for array, shape, dtype in zip(out, shapes, _DTYPES, strict=True)
        )
        if not fits or any(np.may_share_memory(*pair) for pair in itertools.combinations((*out, actions), 2)):
            raise InputError("out must be a step that this environment returned, with arrays of its own.")
        for array in (out.rewards, out.terminated, out.truncated):
            array.fill(0)
        return out

    def _no_endings(self) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
        batch = self._batch
        return batch.no_rewards(), np.zeros(batch.size, np.bool_), np.zeros(batch.size, np.bool_)

    def _check_reset(self) -> int:
        if self._rng is None:
            raise RuntimeError(NOT_RESET)
        return self._rng
