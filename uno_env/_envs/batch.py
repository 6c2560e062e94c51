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
from uno_env._batch.games import GameBatch
from uno_env._batch.tables import TableBatch
from uno_env._checks import NOT_RESET, InputError, check_flag, check_integer, check_seed
from uno_env._encoding.layout import OBSERVATION_SIZE, observation_space
from uno_env._encoding.rewards import check_lenient, check_reward
from uno_env._encoding.state import hands_of, states_of
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.rng import game_seed
from uno_env._game.history import check_history
from uno_env._game.position import position_of
from uno_env._game.rules import Rules, check_rules

MAX_THREADS = 256
_DTYPES = (np.uint8, np.int8, np.int64, np.float64, np.bool_, np.bool_)


class BatchStep(NamedTuple):
    """One row per table. A row that reports an ending has that game's rewards and the next game's question.

    Attributes:
        observation: `uint8` of shape `(num_envs, 500)`, for the seat asked.
        action_mask: `int8` of shape `(num_envs, 89)`, 1 for each legal action.
        seat: `int64` of shape `(num_envs,)`: the seat asked.
        rewards: `float64` of shape `(num_envs, num_players)`: what the step paid each absolute seat.
        terminated: `bool` of shape `(num_envs,)`: a game was won or forfeited.
        truncated: `bool` of shape `(num_envs,)`: a game was cut off at `max_turns`.
    """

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
    """Every seat of many tables with the same rules. It deals again by itself.

    Args:
        num_envs: The number of tables. A batch that would not fit in memory is refused.
        seed: From 0 to 2**64 - 1, or None for a new one.
        rules: A `Rules` object, or None for the defaults. Options given beside it win.
        reward: "win", "points" or "dense".
        illegal_action: "raise", or "lose" to end the game against whoever gives one.
        num_threads: From 1 to 256. The results do not depend on it.
        history: The number of rows that `events` gives for each table. 0 keeps none, and costs nothing.
        skip_forced: Whether questions with one legal answer are answered without a step. The games are the same, and
            what those moves pay is added to a step of the same game.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """

    def __init__(
        self,
        num_envs: int = 1024,
        seed: int | None = None,
        *,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        num_threads: int = 1,
        history: int = 0,
        skip_forced: bool = False,
        **options: Any,
    ) -> None:
        self._rules = check_rules(rules, options)
        self._lenient = check_lenient(illegal_action)
        threads = check_integer("num_threads", num_threads, 1, MAX_THREADS)
        self._batch = TableBatch.undealt([self._rules], num_envs, check_reward(reward))
        self._batch.restart(check_seed(seed))
        self._history, self._events_unread = check_history("history", history, self.num_envs), False
        if self._history:
            self._batch.keep_events()
        self._skip_forced = check_flag("skip_forced", skip_forced)
        self._owed = np.zeros((0, 0))  # What each game's forced opening moves paid, until its first step.
        self._spans = list(itertools.pairwise(self.num_envs * part // threads for part in range(threads + 1)))
        self._rng: int | None = None
        self.single_observation_space = observation_space()
        self.single_action_space: gymnasium.spaces.Discrete[np.int64] = gymnasium.spaces.Discrete(NUM_ACTIONS)

    @property
    def rules(self) -> Rules:
        """The rules at every table."""
        return self._rules

    @property
    def num_envs(self) -> int:
        """The number of tables."""
        return self._batch.size

    @property
    def seeds(self) -> NDArray[np.uint64]:
        """`uint64` of shape `(num_envs,)`: each table's current game is `Game(rules, seed)`. This is privileged."""
        self._check_reset()
        return self._batch.seeds

    def position(self, table: int) -> dict[str, Any]:
        """The whole truth at one table, as `Game.position` gives it. This is privileged.

        Args:
            table: From 0 to `num_envs - 1`. Any other raises `InputError`.
        """
        self._check_reset()
        return position_of(self._batch.tables[check_integer("table", table, 0, self.num_envs - 1)])

    def events(self) -> NDArray[np.uint8]:
        """What each seat asked has seen of its game, as `Game.events` gives it.

        Returns:
            `uint8` of shape `(num_envs, history, encoding.EVENT_SIZE)`.

        Raises:
            InputError: If the batch was made with no `history`.
        """
        self._check_reset()
        if not self._history:
            raise InputError("This batch keeps no events. Make it with a history, as in BatchEnv(history=64).")
        self._events_unread = False
        return self._batch.events(self._batch.rows, self._batch.asked.copy(), self._history)

    def state(self) -> NDArray[np.uint8]:
        """One row per table, as the AEC environment's `state()`. This is privileged: never give it to a policy."""
        self._check_reset()
        return states_of(self._batch.tables)

    def hands(self) -> NDArray[np.uint8]:
        """Every hand. This is privileged: for critics and labels, never for a policy.

        Returns:
            `uint8` of shape `(num_envs, 16, 64)`: the copies of each card, by place from the seat asked.
        """
        self._check_reset()
        return hands_of(self._batch.tables, self._batch.rows)

    def games(self) -> GameBatch:
        """A copy of every table's game, with its history. This is privileged, until it is resampled."""
        self._check_reset()
        return GameBatch._of(self._batch.copy(self._batch.rows))

    def reset(self, seed: int | None = None) -> BatchStep:
        """Deal at every table.

        Args:
            seed: From 0 to 2**64 - 1, to start a new run of games. None deals each table's next game.

        Returns:
            The first questions.
        """
        batch = self._batch
        if seed is not None:
            batch.restart(check_seed(seed))
        if seed is not None or self._rng is None:
            self._rng = game_seed(batch.seed, -1, 0)
        batch.deal(batch.rows)
        if self._skip_forced:
            self._owed = batch.no_rewards()
            kernels.skip_openings(batch.tables, batch.pending, batch.potential, batch.scheme, self._owed)
        self._events_unread = True
        observations, masks = batch.observe(batch.rows)
        return self._new_step()._replace(observation=observations, action_mask=masks, seat=batch.asked.copy())

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action per table, as `int64` of shape `(num_envs,)`."""
        actions = np.empty(self.num_envs, np.int64)
        self._rng = kernels.sample_actions(self._batch.pending, self._check_reset(), actions)
        return actions

    def step(self, actions: Any, out: BatchStep | None = None) -> BatchStep:
        """Answer each table's question.

        Args:
            actions: Integers of shape `(num_envs,)`.
            out: An earlier step of this batch, whose arrays are written over. By default the arrays are new.

        Returns:
            The rewards and endings, and the next questions.

        Raises:
            InputError: If any action is refused, or `out` does not fit. No table has moved.
            RuntimeError: Before the first `reset`.
        """
        self._check_reset()
        batch = self._batch
        checked = batch.check(batch.rows, actions, self._lenient)
        step = self._new_step() if out is None else self._cleared(out, checked)
        owed = step.rewards  # Not written to without skip_forced.
        if self._skip_forced:
            step.rewards[:] = self._owed
            owed = self._owed = batch.no_rewards()
        if batch.histories is not None and self._events_unread:
            batch.histories.catch_up(batch.tables, batch.rows)
        self._events_unread = True
        work: Any = *batch.for_play(), checked, batch.seed, self._skip_forced, owed, *step
        own, *others = self._spans
        running = [_helpers(os.getpid(), len(others)).submit(kernels.step_tables, *span, *work) for span in others]
        kernels.step_tables(*own, *work)
        for other in running:
            other.result()
        return step

    def _new_step(self) -> BatchStep:
        batch, size = self._batch, self._batch.size
        observations, masks = batch.empty_outputs(size)
        endings = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
        return BatchStep(observations, masks, np.empty(size, np.int64), batch.no_rewards(), *endings)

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

    def _check_reset(self) -> int:
        if self._rng is None:
            raise RuntimeError(NOT_RESET)
        return self._rng
