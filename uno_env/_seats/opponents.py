"""The agents that fill the other seats around one learner."""

import os
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._seats.adapter import Player
from uno_env._seats.driver import AgentFaultError, Driver
from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS
from uno_env._jit.decorators import IntegerRows, Integers

_LOADER = "uno_agents:load"  # Looked up only when an opponent is given by name, as Gymnasium does its entry points.


class CardFirst:
    """The default opponent: a random legal card, or failing that a random legal move."""

    def __init__(self) -> None:
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def act(self, observations: NDArray[np.uint8], action_masks: NDArray[np.int8]) -> Integers:
        ranks = 1 + self._random.random(action_masks.shape, np.float32)
        ranks[:, :NUM_KINDS] += 2
        return np.asarray((ranks * action_masks).argmax(axis=1), np.int64)


def opponent_of(given: Any) -> Player:
    is_name = isinstance(given, str | os.PathLike)
    return Player(pkgutil.resolve_name(_LOADER)(given), os.fspath(given)) if is_name else Player(given)


def check_opponents(opponents: Any) -> list[Player]:
    given = [CardFirst()] if opponents is None else opponents if isinstance(opponents, list | tuple) else [opponents]
    if not given:
        raise InputError("opponents must be a name such as 'heuristic', an agent, or a list of one or more.")
    return [opponent_of(own) for own in given]


def driver_for(batch: TableBatch, players: Sequence[Player], skip_forced: bool) -> Driver:
    """Our own agents name a driver that makes the same moves for them in compiled code.

    An agent's luck depends on which tables ask it together, so at many tables that holds only for agents with none.
    """
    names = {vars(type(player.agent)).get("_DRIVER") for player in players}
    name = names.pop() if skip_forced and len(names) == 1 else None
    if name is None or (batch.size > 1 and any(player.agent._sample for player in players)):
        return Driver(batch, players, skip_forced)
    return pkgutil.resolve_name(name)(batch, players)  # type: ignore[no-any-return]


def draw_lineups(random: np.random.Generator, agents: int, learners: Integers, players: Integers) -> IntegerRows:
    """One agent for each other seat sits clockwise from the learner. Any other number is a pool to draw from."""
    in_order = (np.arange(MAX_PLAYERS) - learners[:, None] - 1) % players[:, None]
    drawn = random.integers(agents, size=in_order.shape)
    lineups = np.where(players[:, None] == agents + 1, in_order, drawn)
    lineups[np.arange(len(learners)), learners] = NO_AGENT
    return lineups


class OpponentError(InputError, RuntimeError):
    """An opponent gave a bad action, halfway through a step."""


def move_opponents(driver: Driver, rows: Integers) -> None:
    try:
        driver.run(rows)
    except AgentFaultError as fault:
        raise OpponentError(f"The opponent {fault.player} {fault.reason} Its games cannot go on.") from None
