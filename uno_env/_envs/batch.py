"""`BatchEnv`: every seat of many tables, stepped, observed and dealt again in one compiled call."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._batch import kernels
from uno_env._batch.games import GameBatch, games_in
from uno_env._batch.tables import MAX_TABLES, TableBatch, as_actions
from uno_env._checks import NOT_RESET, InputError, check_device, check_flag, check_integer, check_seed
from uno_env._encoding.context import write_contexts
from uno_env._encoding.rewards import check_lenient, check_reward
from uno_env._encoding.state import hands_of, states_of
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.rng import advanced, game_seed
from uno_env._envs.spaces import Spaces
from uno_env._game.history import check_history
from uno_env._game.position import position_of
from uno_env._game.rules import Rules, check_rules
from uno_env._jit.cores import MAX_THREADS
from uno_env._jit.decorators import IntegerRows
from uno_env._jit.devices import CPU, Device
from uno_env._jit.intrinsics import unsigned
from uno_env._seats.views import Known, Views
from uno_env._seats.weighted import WeightedOpponents

_DTYPES = (np.uint8, np.int8, np.int64, np.float64, np.bool_, np.bool_)  # Of the arrays in a `BatchStep`.


class BatchStep(NamedTuple):
    """One row per game. A row that reports an ending has that game's rewards and the next game's observation.

    Attributes:
        observation: `uint8` of shape `(num_envs, 500)`, for the player to move, or 628 wide with the context.
        action_mask: `int8` of shape `(num_envs, 89)`, 1 for each legal action.
        seat: `int64` of shape `(num_envs,)`: the player to move.
        rewards: `float64` of shape `(num_envs, num_players)`: what the step paid each absolute seat. With a
            list of rules it is as wide as the most players.
        terminated: `bool` of shape `(num_envs,)`: a game was won or forfeited.
        truncated: `bool` of shape `(num_envs,)`: a game was truncated at `max_turns`.
    """

    observation: NDArray[np.uint8]
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class BatchEnv:
    """Many games, in which you play every seat, or those that `opponents` leave. It deals again when a game ends.

    Args:
        num_envs: The number of games. A batch that would not fit in memory is refused.
        seed: From 0 to 2**64 - 1, or None for a new one.
        rules: A `Rules` object, a list of them for the games to take in turn, or None for the defaults. Options beside
            it override it.
        opponents: Weights by agent or name, such as `{"self": 1, "heuristic": 1}`. Each game draws one. With "self" the
            caller plays every seat, and otherwise one random seat and any partners' seats, among copies of that agent.
            It runs on the CPU.
        reward: "win", "points" or "dense".
        illegal_action: "raise", or "lose" to end the game against whoever gives one.
        num_threads: From 1 to 256. The results do not depend on it.
        history: The number of rows that `events` gives for each game. 0 keeps none, and costs nothing.
        context: Whether each observation has the context appended. None is true if any of the rules needs it.
        skip_forced: Whether a move is made without a step when it is the only legal one. The games are the same, and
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
        rules: Rules | Sequence[Rules] | None = None,
        opponents: Mapping[Any, float] | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        num_threads: int = 1,
        history: int = 0,
        context: bool | None = None,
        skip_forced: bool = False,
        device: str = "cpu",
        **options: Any,
    ) -> None:
        is_list = isinstance(rules, list | tuple)
        given: Any = rules if is_list else [rules]
        setups = [check_rules(table_rules, options) for table_rules in given]
        if not 0 < len(setups) <= check_integer("num_envs", num_envs, 1, MAX_TABLES):
            raise InputError(
                f"rules must have 1 to {num_envs:,} entries, so that each gets a table, not {len(setups)}."
            )
        self._rules = setups if is_list else setups[0]
        self._lenient = check_lenient(illegal_action)

        threads = check_integer("num_threads", num_threads, 1, MAX_THREADS)
        batch_device = check_device(device)
        # The device that runs the step itself, which is the only call long enough to gain from threads.
        self._stepper = Device(threads) if batch_device is CPU else batch_device
        self._batch = TableBatch.undealt(setups, num_envs, check_reward(reward))
        self._batch.restart(check_seed(seed))
        self._batch.move_to(batch_device)

        self._history = check_history("history", history, self.num_envs)
        self._events_unread = False  # Whether the tables' logs must be emptied before the next step.
        if self._history:
            self._batch.keep_events()

        self._skip_forced = check_flag("skip_forced", skip_forced)
        # By table and seat, what each game's forced opening moves paid, until its first step.
        self._owed = batch_device.arrays.zeros(self._batch.potential.shape)
        self._winners = batch_device.arrays.zeros(self.num_envs, np.int64)  # Of each table's last game.
        # What each seat saw at the end of that game. It has no rows until `keep_last_observations`.
        self._last_observations = batch_device.arrays.zeros((0, 0), np.uint8)

        # With opponents, this plays and deals through a `Driver`, in place of the kernels that reset and step.
        self._seats: WeightedOpponents | None = None
        if opponents is not None:
            self._seats = WeightedOpponents.of(self._batch, opponents, skip_forced, self._lenient)
        if self._seats is not None and batch_device is not CPU:
            raise InputError("A batch seats opponents only on the CPU. Leave out opponents, or device.")

        self._rng: int | None = None  # For `sample_actions`. It is None until the first reset.
        self._calls = 0  # The resets and steps so far.
        # By table and seat: the last game in which `views` showed that seat, and the call at which it first did.
        self._first_views: tuple[IntegerRows, IntegerRows] | None = None

        spaces = Spaces(setups, 0, context, context_apart=False)
        self._appends_context = spaces.inputs.appends_context
        self.single_observation_space = spaces.box("observation")
        (self._width,) = spaces.inputs.shape("observation")
        self.single_action_space: gymnasium.spaces.Discrete[np.int64] = gymnasium.spaces.Discrete(NUM_ACTIONS)

    @property
    def rules(self) -> Any:
        """The `Rules` of every game, or if a list was given that list: game i has `rules[i % len(rules)]`."""
        return self._rules

    @property
    def num_envs(self) -> int:
        """The number of games."""
        return self._batch.size

    @property
    def seeds(self) -> NDArray[np.uint64]:
        """`uint64` of shape `(num_envs,)`: each row's current game is `Game(rules, seed)`. This is privileged."""
        self._check_reset()
        return self._batch.seeds

    def position(self, table: int) -> dict[str, Any]:
        """The whole truth of one game, as `Game.position` gives it. This is privileged.

        Args:
            table: From 0 to `num_envs - 1`. Any other raises `InputError`.
        """
        self._check_reset()
        return position_of(self._batch.tables[check_integer("table", table, 0, self.num_envs - 1)])

    def events(self) -> NDArray[np.uint8]:
        """What each player to move has seen of its game, as `Game.events` gives it.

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

    def context(self) -> NDArray[np.uint8]:
        """The context of each player to move, as `Game.context` gives it.

        Returns:
            `uint8` of shape `(num_envs, encoding.CONTEXT_SIZE)`.
        """
        self._check_reset()
        return self._batch.context(self._batch.rows)

    def views(self) -> Views:
        """What each player to move knows, for an agent with `decide`. `first` marks the first view of each player."""
        self._check_reset()
        batch = self._batch
        is_first = self._note_views_shown()
        # The caller's slots are numbered as the opponents' are, in case one agent plays both.
        opponents_slots = None if self._seats is None else self._seats.driver.slots
        first_slot = 0 if opponents_slots is None else opponents_slots.start
        seats_per_table = self._owed.shape[1]
        slots = first_slot + batch.rows * seats_per_table + batch.asked
        return Known.at(batch, batch.rows).views(slots, is_first)

    def _note_views_shown(self) -> NDArray[np.bool_]:
        """Record that the seats asked are being shown, and return for which this is the first decision shown in a game.

        The answer stays the same until the next step, however often it is asked for.
        """
        batch = self._batch
        if self._first_views is None:
            self._first_views = np.full(self._owed.shape, -1), np.full(self._owed.shape, -1)
        last_games, first_calls = self._first_views
        asked = (batch.rows, batch.asked)
        current_games = batch.pending[:, kernels.GAMES_DEALT]
        was_shown = last_games[asked] == current_games
        first_calls[asked] = np.where(was_shown, first_calls[asked], self._calls)
        last_games[asked] = current_games
        return np.asarray(first_calls[asked] == self._calls)

    def state(self) -> NDArray[np.uint8]:
        """One row per game, as the AEC environment's `state()`. This is privileged: never give it to a policy."""
        self._check_reset()
        return states_of(self._batch.tables, self._batch.device)

    def hands(self) -> NDArray[np.uint8]:
        """Every hand. This is privileged: for critics and labels, never for a policy.

        Returns:
            `uint8` of shape `(num_envs, 16, 64)`: the copies of each card, by seat, counted from the player to move.
        """
        self._check_reset()
        return hands_of(self._batch.tables, self._batch.rows, None, self._batch.device)

    def games(self) -> GameBatch:
        """A copy of every game, with its history. This is privileged, until it is resampled."""
        self._check_reset()
        self._batch.keep_deductions(self._batch.rows)
        return games_in(self._batch.copy(self._batch.rows))

    def reset(self, seed: int | None = None) -> BatchStep:
        """Deal every game.

        Args:
            seed: From 0 to 2**64 - 1, to start a new run of games. None deals each row's next game.

        Returns:
            The first step.
        """
        batch = self._batch
        if seed is not None:
            batch.restart(check_seed(seed))
        is_new_run = seed is not None or self._rng is None
        if is_new_run:
            self._rng = game_seed(batch.seed, -1, 0)
        step = self._new_step(batch.device.arrays.zeros)
        self._events_unread = True
        self._calls += 1
        self._first_views = None
        if self._seats is not None:
            self._seats.reset(unsigned(batch.seed) if is_new_run else None)
            return self._observed(step)
        self._stepper.run(
            kernels.reset_tables,
            batch.size,
            batch.tables,
            batch.pending,
            batch.potential,
            batch.scheme,
            batch.seed,
            self._skip_forced,
            self._owed,
            step.observation,
            step.action_mask,
            step.seat,
        )
        return self._with_context(step)

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action per game, as `int64` of shape `(num_envs,)`."""
        rng = self._check_reset()
        batch = self._batch
        actions: NDArray[np.int64] = batch.device.arrays.empty(batch.size, np.int64)
        batch.device.run(kernels.sample_actions, batch.size, batch.pending, rng, actions)
        self._rng = advanced(rng, batch.size)
        return actions

    def step(self, actions: Any, out: BatchStep | None = None) -> BatchStep:
        """Play one action in each game.

        Args:
            actions: Integers of shape `(num_envs,)`. On a GPU, any array there that has DLPack is read in place.
            out: An earlier step of this batch, whose arrays are written over. By default the arrays are new.

        Returns:
            The rewards and endings, and the next observations.

        Raises:
            InputError: If any action is refused, or `out` does not fit. No game has moved.
            RuntimeError: Before the first `reset`.
        """
        self._check_reset()
        batch = self._batch
        device = batch.device
        checked = as_actions(actions, batch.size, device)
        if device.finds(kernels.find_refused, batch.size, batch.pending, checked, self._lenient):
            batch.check(batch.rows, device.on_host(device.view(actions)), self._lenient)  # Raises the full error.
        step = self._new_step(device.arrays.empty) if out is None else self._check_out(out, checked)
        self._calls += 1
        if self._seats is not None:
            outcome = self._seats.step(checked, last_observations=self._last_observations)
            step.rewards[:] = outcome.paid
            step.terminated[:] = outcome.terminated
            step.truncated[:] = outcome.truncated
            self._winners[outcome.ended] = outcome.winners
            return self._observed(step)
        if batch.histories is not None and self._events_unread:
            batch.histories.catch_up(batch.tables, batch.rows)
        self._events_unread = True
        self._stepper.run(
            kernels.step_tables,
            batch.size,
            *batch.for_play(),
            checked,
            batch.seed,
            self._skip_forced,
            self._owed,
            self._winners,
            self._last_observations,
            *step,
        )
        return self._with_context(step)

    def _observed(self, step: BatchStep) -> BatchStep:
        """Fill in the seats asked, with their observations and masks."""
        batch = self._batch
        step.seat[:] = batch.asked
        kernels.observe_rows(batch.tables, batch.pending, batch.rows, step.seat, step.observation, step.action_mask)
        return self._with_context(step)

    def _with_context(self, step: BatchStep) -> BatchStep:
        """Fill in the end of each observation, if the context goes there."""
        if self._appends_context:
            batch = self._batch
            write_contexts(batch.tables, batch.rows, None, step.observation, self._stepper)
        return step

    def _new_step(self, make: Any) -> BatchStep:
        """Return new arrays for a step. `make` is the device's `zeros` or `empty`, for all but the two large ones."""
        size = self._batch.size
        observations, masks = self._batch.empty_outputs(size, self._width)
        seats = make(size, np.int64)
        rewards = make(self._owed.shape)
        terminated = make(size, np.bool_)
        truncated = make(size, np.bool_)
        return BatchStep(observations, masks, seats, rewards, terminated, truncated)

    def _check_out(self, out: BatchStep, actions: NDArray[np.int64]) -> BatchStep:
        """Return `out`, if a kernel can write to it: its arrays must fit, and not overlap each other or the actions."""
        size = self.num_envs
        device = self._batch.device
        shapes = [(size, self._width), (size, NUM_ACTIONS), (size,), self._owed.shape, (size,), (size,)]
        fits = isinstance(out, BatchStep) and all(
            isinstance(array, device.arrays.ndarray) and array.shape == shape and device.plain(array, dtype) is array
            for array, shape, dtype in zip(out, shapes, _DTYPES, strict=True)
        )
        if fits:
            pairs = itertools.combinations((*out, actions), 2)
            if not any(device.arrays.may_share_memory(first, second) for first, second in pairs):
                return out
        raise InputError("out must be a step that this environment returned, with arrays of its own.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied, because some unpicklers hand out arrays that cannot be written to.
        written = {name: state[name].copy() for name in ("_owed", "_winners", "_last_observations")}
        vars(self).update(state | written)

    def _check_reset(self) -> int:
        """Refuse a call before the first reset, and otherwise return the state of the generator of random actions."""
        if self._rng is None:
            raise RuntimeError(NOT_RESET)
        return self._rng


def tables_in(env: BatchEnv) -> TableBatch:
    """Return the tables inside an environment."""
    return env._batch


def keep_last_observations(env: BatchEnv) -> None:
    """Have an environment record what each seat sees at the end of a game, before it deals again."""
    env._last_observations = env._batch.device.arrays.zeros((env._owed.size, env._width), np.uint8)


def seat_at(env: BatchEnv, seats: WeightedOpponents) -> None:
    """Have these seats take the place of the environment's `opponents`."""
    env._seats = seats
