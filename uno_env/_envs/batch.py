"""`BatchEnv`: every seat of many tables, stepped, observed and dealt again in one compiled call."""

import itertools
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._batch import kernels
from uno_env._batch.games import GameBatch
from uno_env._batch.tables import TableBatch, as_actions
from uno_env._checks import NOT_RESET, InputError, check_device, check_flag, check_integer, check_seed
from uno_env._encoding.layout import OBSERVATION_SIZE, observation_space
from uno_env._encoding.rewards import check_lenient, check_reward
from uno_env._encoding.state import hands_of, states_of
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.rng import advanced, game_seed
from uno_env._game.history import check_history
from uno_env._game.position import position_of
from uno_env._game.rules import Rules, check_rules
from uno_env._jit.devices import CPU, Device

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
        device: "cpu", or "cuda" with the `cuda` extra. There the games are the same, `num_threads` does nothing, and
            every array but `seeds` is a CuPy array, which `torch.from_dlpack` takes without a copy.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Raises:
        InputError: If an argument or option is unknown or out of range, or the device is missing.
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
        device: str = "cpu",
        **options: Any,
    ) -> None:
        self._rules = check_rules(rules, options)
        self._lenient = check_lenient(illegal_action)
        threads = check_integer("num_threads", num_threads, 1, MAX_THREADS)
        place = check_device(device)
        # Threads pay only for the step itself.
        self._stepper = Device(threads) if place is CPU else place
        self._batch = TableBatch.undealt([self._rules], num_envs, check_reward(reward))
        self._batch.restart(check_seed(seed))
        self._batch.move_to(place)
        self._history, self._events_unread = check_history("history", history, self.num_envs), False
        if self._history:
            self._batch.keep_events()
        self._skip_forced = check_flag("skip_forced", skip_forced)
        # What each game's forced opening moves paid, until its first step.
        self._owed = place.arrays.zeros(self._batch.potential.shape)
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
        return self._batch.events(self._batch.rows, None, self._history)

    def state(self) -> NDArray[np.uint8]:
        """One row per table, as the AEC environment's `state()`. This is privileged: never give it to a policy."""
        self._check_reset()
        return states_of(self._batch.tables, self._batch.device)

    def hands(self) -> NDArray[np.uint8]:
        """Every hand. This is privileged: for critics and labels, never for a policy.

        Returns:
            `uint8` of shape `(num_envs, 16, 64)`: the copies of each card, by place from the seat asked.
        """
        self._check_reset()
        return hands_of(self._batch.tables, self._batch.rows, self._batch.device)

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
        step, self._events_unread = self._new_step(batch.device.arrays.zeros), True
        games = batch.tables, batch.pending, batch.potential, batch.scheme, batch.seed, self._skip_forced, self._owed
        self._stepper.run(kernels.reset_tables, batch.size, *games, *step[:3])
        return step

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action per table, as `int64` of shape `(num_envs,)`."""
        batch, rng = self._batch, self._check_reset()
        actions: NDArray[np.int64] = batch.device.arrays.empty(batch.size, np.int64)
        batch.device.run(kernels.sample_actions, batch.size, batch.pending, rng, actions)
        self._rng = advanced(rng, batch.size)
        return actions

    def step(self, actions: Any, out: BatchStep | None = None) -> BatchStep:
        """Answer each table's question.

        Args:
            actions: Integers of shape `(num_envs,)`. On a GPU, any array there that has DLPack is read in place.
            out: An earlier step of this batch, whose arrays are written over. By default the arrays are new.

        Returns:
            The rewards and endings, and the next questions.

        Raises:
            InputError: If any action is refused, or `out` does not fit. No table has moved.
            RuntimeError: Before the first `reset`.
        """
        self._check_reset()
        batch, device = self._batch, self._batch.device
        checked = as_actions(actions, batch.size, device)
        if device.finds(kernels.find_refused, batch.size, batch.pending, checked, self._lenient):
            batch.check(batch.rows, device.on_host(device.view(actions)), self._lenient)  # It says which, and why.
        step = self._new_step(device.arrays.empty) if out is None else self._check_out(out, checked)
        if batch.histories is not None and self._events_unread:
            batch.histories.catch_up(batch.tables, batch.rows)
        self._events_unread = True
        moves = checked, batch.seed, self._skip_forced, self._owed
        self._stepper.run(kernels.step_tables, batch.size, *batch.for_play(), *moves, *step)
        return step

    def _new_step(self, make: Any) -> BatchStep:
        size = self._batch.size
        rest = make(size, np.int64), make(self._owed.shape), make(size, np.bool_), make(size, np.bool_)
        return BatchStep(*self._batch.empty_outputs(size), *rest)

    def _check_out(self, out: BatchStep, actions: NDArray[np.int64]) -> BatchStep:
        size, device = self.num_envs, self._batch.device
        shapes = [(size, OBSERVATION_SIZE), (size, NUM_ACTIONS), (size,), self._owed.shape, (size,), (size,)]
        fits = isinstance(out, BatchStep) and all(
            isinstance(array, device.arrays.ndarray) and array.shape == shape and device.plain(array, dtype) is array
            for array, shape, dtype in zip(out, shapes, _DTYPES, strict=True)
        )
        if not fits or any(device.arrays.may_share_memory(*two) for two in itertools.combinations((*out, actions), 2)):
            raise InputError("out must be a step that this environment returned, with arrays of its own.")
        return out

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied, because some unpicklers hand out arrays that cannot be written to.
        vars(self).update(state, _owed=state["_owed"].copy())

    def _check_reset(self) -> int:
        if self._rng is None:
            raise RuntimeError(NOT_RESET)
        return self._rng
