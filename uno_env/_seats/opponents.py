"""The agents that fill the other seats of an environment."""

import os
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.adapter import adapt
from uno_env._seats.driver import Driver
from uno_env._seats.inputs import Seen
from uno_env._seats.policy import Policy

_LOADER = "uno_agents:load"  # Looked up only when an opponent is given by name, as Gymnasium does its entry points.


class CardFirst(Policy):
    """The default opponent: a random legal card, or failing that a random legal move."""

    def __init__(self) -> None:
        self.reseed(0)

    def reseed(self, seed: int | None) -> bool:
        self._random = np.random.default_rng(seed)
        return True

    def act(self, seen: Seen) -> Integers:
        masks = seen["action_mask"]
        preferences = 1 + self._random.random(masks.shape, np.float32)
        preferences[:, :NUM_KINDS] += 2
        return np.asarray((preferences * masks).argmax(axis=1), np.int64)


def opponent_of(given: Any) -> Policy:
    """The policy of an agent, or of a name for one."""
    if isinstance(given, str | os.PathLike):
        load = pkgutil.resolve_name(_LOADER)
        return adapt(load(given), os.fspath(given))
    return adapt(given)


def check_opponents(opponents: Any) -> list[Policy]:
    """The policies for an environment's argument `opponents`."""
    if opponents is None:
        return [CardFirst()]
    if not isinstance(opponents, list | tuple):
        return [opponent_of(opponents)]
    if not opponents:
        raise InputError("opponents must be a name such as 'heuristic', an agent, or a list of one or more.")
    return [opponent_of(opponent) for opponent in opponents]


def driver_for(batch: TableBatch, policies: Sequence[Policy], skip_forced: bool) -> Driver:
    """The policies' compiled driver if they all have it and it makes the same moves as Python, or else the plain one.

    In Python a policy's random numbers depend on which tables ask it together. So at more than one table, the moves are
    the same only for policies that use none.
    """
    forms = [policy.compiled for policy in policies if policy.compiled is not None]
    all_compiled = 0 < len(forms) == len(policies)
    same_moves = batch.size == 1 or not any(form.is_random for form in forms)
    if skip_forced and all_compiled and same_moves:
        driver: Driver = forms[0].driver(batch, policies)
        return driver
    return Driver(batch, policies, skip_forced)


def draw_lineups(random: np.random.Generator, agents: int, learner_seats: Integers, players: Integers) -> IntegerRows:
    """Seat so many agents round each table's learner.

    If there is one for each other seat, they sit clockwise from the learner. Any other number is a pool to draw from.
    """
    clockwise = (np.arange(MAX_PLAYERS) - learner_seats[:, None] - 1) % players[:, None]
    drawn = random.integers(agents, size=clockwise.shape)
    lineups = np.where(players[:, None] == agents + 1, clockwise, drawn)
    lineups[np.arange(len(learner_seats)), learner_seats] = NO_AGENT
    return lineups
