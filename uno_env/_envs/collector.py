"""Turning the steps of a `BatchEnv` into transitions for every seat.

Every decision is stored once, and known by its number in the store. A seat's decision opens a transition. That is
finished by the same seat's next decision or by the end of the game, and until then it gathers the seat's rewards.
"""

import collections
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.recycling import Recycler
from uno_env._checks import NOT_RESET, InputError, brief, check_number
from uno_env._envs.batch import BatchEnv, BatchStep, keep_last_observations
from uno_env._jit.decorators import ByteRows, Doubles, Integers, entry

Arrays = dict[str, NDArray[Any]]
_NONE = -1


@entry
def _accumulate(totals: Doubles, next_row: Integers, decay: float) -> None:
    """Turn each row's value, in place, into the discounted sum along its seat's later transitions."""
    for row in range(len(totals) - 1, -1, -1):
        if next_row[row] != _NONE:
            totals[row] += decay * totals[next_row[row]]


class Transitions(NamedTuple):
    """One row per transition, in the order of their decisions. Each runs from a seat's decision to its own next one.

    Attributes:
        decision: Arrays by name: `observation`, `action_mask`, `action`, `table`, `seat`, with a history `events`,
            and the extras that were given with the action.
        next_decision: The same at that seat's next decision, or zeros if the game ended first.
        reward: `float64`: all that the seat was paid in between. Its first transition also has what came before.
        terminated: `bool`: the game was won, by anyone, before the seat's next decision.
        truncated: `bool`: the game was truncated before it.
        next_row: `int64`: the row of the transition that starts from `next_decision`, or -1 if it is not among these.
        winner: `int64`: the winning seat where the game ended, and otherwise -1.
        last_observation: `uint8`, as wide as an observation: the seat's where the game ended, and otherwise zeros.
    """

    decision: Arrays
    next_decision: Arrays
    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    next_row: NDArray[np.int64]
    winner: NDArray[np.int64]
    last_observation: NDArray[np.uint8]

    def advantages(self, gamma: float = 1.0, gae_lambda: float = 0.95) -> NDArray[np.float64]:
        """Generalised advantage estimates along each seat's own decisions, from the extra called `value`.

        A game that was truncated is worth nothing further. Add a cost to those rows of `reward` first, or a learner
        may find stalling better than losing.

        Args:
            gamma: The discount for each of the seat's decisions.
            gae_lambda: From 0 for one-step errors to 1 for whole returns.

        Raises:
            InputError: If either is not from 0 to 1, or no `value` of shape `(num_envs,)` was given with the actions.
        """
        gamma = check_number("gamma", gamma, 0, 1)
        gae_lambda = check_number("gae_lambda", gae_lambda, 0, 1)
        if np.ndim(self.decision.get("value", 0)) != 1:
            raise InputError("Advantages need one value per table at each step: call step(actions, value=values).")
        totals = self.reward + gamma * self.next_decision["value"] - self.decision["value"]
        _accumulate(totals, self.next_row, gamma * gae_lambda)
        return totals


class _Finished(NamedTuple):
    """Finished transitions, with their decisions as numbers in the store. `end` is _NONE where the game ended."""

    start: Integers
    end: Integers
    reward: Doubles
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    winner: Integers


class _Decisions:
    """The store of decisions: rows of arrays by name. It reuses its memory, since the system clears any that is new."""

    def __init__(self) -> None:
        self.arrays: Arrays = {}
        self.size = 0
        self._recyclers = collections.defaultdict[str, Recycler](Recycler)

    def add(self, rows: Arrays) -> None:
        """Append rows. An array is replaced if it is too short, or if its type cannot hold the new values."""
        start = self.size
        self.size += len(rows["table"])
        for name, given in rows.items():
            array = self.arrays.get(name, given[:0])
            if len(array) < self.size or not np.can_cast(given.dtype, array.dtype):
                larger = np.empty((2 * self.size, *given.shape[1:]), np.result_type(array, given))
                larger[:start] = array[:start]
                array = self.arrays[name] = larger
            array[start : self.size] = given

    def take(self, name: str, rows: Integers) -> NDArray[Any]:
        """Return a copy of some rows of one array. The large arrays have one-byte items, and go in recycled memory."""
        array = self.arrays[name]
        if array.dtype.itemsize > 1:
            return array[rows]
        room = self._recyclers[name].empty(len(array), array[0].size, array.dtype.type).reshape(array.shape)
        return array.take(rows, axis=0, out=room[: len(rows)], mode="wrap")

    def keep(self, rows: Integers) -> None:
        """Drop all but these rows, which are numbered from 0 again."""
        for array in self.arrays.values():
            array[: len(rows)] = array[rows]
        self.size = len(rows)


class Collector:
    """Steps a batch for self-play, and gives every seat's transitions, with the losers' final rewards.

    Call `reset` and `step` here in place of the batch's own, and `take` after each rollout. Transitions that are
    unfinished then are carried over, so none is lost. A seat that a game never asks has none.

    Args:
        batch: The games. With `skip_forced=True`, only real choices become transitions.

    Raises:
        InputError: If that is not a `BatchEnv`.
    """

    def __init__(self, batch: BatchEnv, _keeps_endings: bool = True) -> None:
        if not isinstance(batch, BatchEnv):
            raise InputError(f"A Collector needs a BatchEnv, not {brief(batch)}.")
        self._batch = batch
        self._keeps_endings = _keeps_endings  # In a short game they take 5% of training, so our trainer can go without.
        if _keeps_endings:
            keep_last_observations(batch)
        self._asked: Arrays = {}  # The decisions that the tables are waiting at, so far without their actions.

    @property
    def seen(self) -> Arrays:
        """What the players to move see, and their decisions keep: `observation`, `action_mask` and any `events`."""
        if not self._asked:
            raise RuntimeError(NOT_RESET)
        return {name: array for name, array in self._asked.items() if name not in ("table", "seat")}

    def reset(self, seed: int | None = None) -> BatchStep:
        """Deal every game, and drop all that has not been taken.

        Args:
            seed: As for `BatchEnv.reset`.
        """
        step = self._batch.reset(seed)
        self._decisions = _Decisions()
        self._finished: list[_Finished] = []
        # For transitions that ended with their games: the decisions that they start from, and the last observations.
        self._endings: list[tuple[Integers, ByteRows]] = []
        # By table and seat: the decision that starts its open transition, or _NONE, and the rewards gathered for that.
        self._open = np.full(step.rewards.shape, _NONE)
        self._owed = np.zeros(step.rewards.shape)
        return self._noted(step)

    def step(self, actions: Any, **extras: Any) -> BatchStep:
        """Play one action in each game, as `BatchEnv.step` does.

        Args:
            actions: Integers of shape `(num_envs,)`.
            **extras: Arrays with one row per game to keep with each decision, such as `value`, `logprob` and
                `context`. Give the same names at every step.

        Raises:
            InputError: If an action or an extra is refused, or the batch has moved by itself. Nothing has changed.
            RuntimeError: Before the first `reset`.
        """
        if not self._asked:
            raise RuntimeError(NOT_RESET)
        if self._calls != self._batch._calls:
            raise InputError("The batch was reset or stepped apart from its Collector. Call the Collector's reset().")
        decision = self._asked | self._checked(extras)
        step = self._batch.step(actions)
        self._add_decisions(decision | {"action": np.asarray(actions).astype(np.int64)})
        self._owed += step.rewards
        self._end_games(step)
        return self._noted(step)

    def take(self, next_names: Collection[str] | None = None) -> Transitions:
        """The transitions that have finished since the last call.

        Args:
            next_names: The arrays that `next_decision` needs, such as `["value"]`, which saves copying. None is all.

        Raises:
            RuntimeError: If there has been no step since the last call or `reset`.
        """
        if not self._asked or not self._finished:
            raise RuntimeError("There is nothing to take. Call step() first.")
        stored = self._decisions
        finished = self._all_finished()
        decision = {name: stored.take(name, finished.start) for name in stored.arrays}
        next_decision = {
            name: stored.take(name, finished.end) for name in stored.arrays if next_names is None or name in next_names
        }
        for array in next_decision.values():
            array[finished.end == _NONE] = 0
        # For each stored decision, the transition that it starts. The extra last entry is what _NONE finds.
        row_of = np.full(stored.size + 1, _NONE)
        row_of[finished.start] = np.arange(len(finished.start))
        last_observation = np.zeros((len(finished.start), self._batch._last_observations.shape[1]), np.uint8)
        for starts, observations in self._endings:
            last_observation[row_of[starts]] = observations
        self._drop_finished()
        return Transitions(
            decision=decision,
            next_decision=next_decision,
            reward=finished.reward,
            terminated=finished.terminated,
            truncated=finished.truncated,
            next_row=row_of[finished.end],
            winner=finished.winner,
            last_observation=last_observation,
        )

    def _add_decisions(self, decisions: Arrays) -> None:
        """Store one decision per table. Each finishes its seat's open transition, and opens the next."""
        tables = decisions["table"]
        seats = decisions["seat"]
        numbers = self._decisions.size + tables
        self._decisions.add(decisions)
        not_ended = np.zeros(len(tables), np.bool_)
        no_winners = np.full(len(tables), _NONE)
        self._finish(tables, seats, numbers, not_ended, not_ended, no_winners)
        self._open[tables, seats] = numbers

    def _end_games(self, step: BatchStep) -> None:
        """Finish every seat's open transition at the tables where this step ended a game."""
        ended = step.terminated | step.truncated
        tables, seats = np.nonzero(ended[:, None] & (self._open != _NONE))
        if self._keeps_endings:
            last_observations = self._batch._last_observations[tables * step.rewards.shape[1] + seats]
            self._endings.append((self._open[tables, seats], last_observations))
        no_decisions = np.full(len(tables), _NONE)
        winners = self._batch._winners[tables]
        self._finish(tables, seats, no_decisions, step.terminated[tables], step.truncated[tables], winners)
        self._open[ended] = _NONE
        self._owed[ended] = 0

    def _finish(
        self,
        tables: Integers,
        seats: Integers,
        ends: Integers,
        terminated: NDArray[np.bool_],
        truncated: NDArray[np.bool_],
        winners: Integers,
    ) -> None:
        """Finish these seats' open transitions, where they have one, at the decisions numbered `ends`."""
        is_open = self._open[tables, seats] != _NONE
        places = (tables[is_open], seats[is_open])
        finished = _Finished(
            start=self._open[places],
            end=ends[is_open],
            reward=self._owed[places],
            terminated=terminated[is_open],
            truncated=truncated[is_open],
            winner=winners[is_open],
        )
        self._finished.append(finished)
        self._owed[places] = 0

    def _all_finished(self) -> _Finished:
        """Return the finished transitions as one set of arrays, in the order of their decisions."""
        columns = [np.concatenate(parts) for parts in zip(*self._finished, strict=True)]
        joined = _Finished._make(columns)
        order = np.argsort(joined.start)
        return _Finished._make(column[order] for column in joined)

    def _drop_finished(self) -> None:
        """Forget the finished transitions, and keep only the decisions that start open ones, under new numbers."""
        is_open = self._open != _NONE
        waiting = np.sort(self._open[is_open])
        self._open = np.where(is_open, np.searchsorted(waiting, self._open), _NONE)
        self._decisions.keep(waiting)
        self._finished = []
        self._endings = []

    def _noted(self, step: BatchStep) -> BatchStep:
        """Keep a copy of a step's questions, so that the caller may change its arrays, and return the step."""
        self._asked = {
            "observation": step.observation.copy(),
            "action_mask": step.action_mask.copy(),
            "table": np.arange(len(step.seat)),
            "seat": step.seat.copy(),
        }
        self._calls = self._batch._calls
        if self._batch._history:
            self._asked["events"] = self._batch.events()
        return step

    def _checked(self, extras: dict[str, Any]) -> Arrays:
        """Return copies of the extras as arrays, if their names and shapes can be stored."""
        arrays = {name: np.asarray(given).copy() for name, given in extras.items()}
        reserved = {"action", *self._asked}
        for name, array in arrays.items():
            if name in reserved or array.shape[:1] != (self._batch.num_envs,):
                raise InputError(f"The extra {name} needs one row per table, and a name other than {sorted(reserved)}.")
        shapes = {name: array.shape[1:] for name, array in arrays.items()}
        wanted = {name: stored.shape[1:] for name, stored in self._decisions.arrays.items() if name not in reserved}
        if self._decisions.arrays and shapes != wanted:
            raise InputError(f"Give the same extras at every step. Their rows had the shapes {wanted}, not {shapes}.")
        return arrays
