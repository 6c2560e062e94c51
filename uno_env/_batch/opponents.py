"""The agents that fill the other seats around one learner."""

import os
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.driver import AgentFaultError, Driver, is_agent
from uno_env._batch.kernels import NO_AGENT
from uno_env._checks import InputError, brief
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


def check_opponents(opponents: Any) -> list[Any]:
    if opponents is None:
        return [CardFirst()]
    agents = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
    for index, agent in enumerate(agents):
        if isinstance(agent, str | os.PathLike):
            agents[index] = pkgutil.resolve_name(_LOADER)(agent)
    if not agents or not all(map(is_agent, agents)):
        raise InputError(
            "opponents must be a name such as 'heuristic', an object with act(observations, action_masks) or "
            f"decide(views), or a list of them, not {brief(opponents)}."
        )
    return agents


def reseed(agents: Sequence[Any], random: np.random.Generator) -> None:
    """Make the agents' random numbers follow the environment's seed, where they have a `reseed` method."""
    for agent, seed in zip(agents, random.integers(2**63, size=len(agents)).tolist(), strict=True):
        if hasattr(agent, "reseed"):
            agent.reseed(seed)


def draw_lineups(random: np.random.Generator, agents: int, learners: Integers, players: Integers) -> IntegerRows:
    """One agent for each other seat sits clockwise from the learner. Any other number is a pool to draw from."""
    in_order = (np.arange(MAX_PLAYERS) - learners[:, None] - 1) % players[:, None]
    drawn = random.integers(agents, size=in_order.shape)
    lineups = np.where(players[:, None] == agents + 1, in_order, drawn)
    lineups[np.arange(len(learners)), learners] = NO_AGENT
    return lineups


def move_opponents(driver: Driver, rows: Integers) -> None:
    try:
        driver.run(rows)
    except AgentFaultError as fault:
        raise RuntimeError(f"The opponent {brief(fault.agent)} {fault.reason} Reset the environment.") from None
