"""Moving many agents at many tables. Built-in agents play inside one compiled call, from their observations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._policies.network.agent import NetworkAgent, new_scratch
from uno_agents._policies.network.forward import network_action
from uno_agents._policies.scripted import ScriptedAgent, decide
from uno_env._batch.cpu import ASKED, LEGAL_CARDS, LEGAL_OTHERS, NO_ACTION, only_action, play
from uno_env._batch.driver import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._encoding.observation import write_observation
from uno_env._engine.rng import advance
from uno_env._engine.table import NOBODY, Tables
from uno_env._jit.decorators import Bytes, DoubleRows, FloatRows, Floats, IntegerRows, Integers, entry, jit

# A roster has a row for each agent: its style, and for a network the span of its weights.
STYLE, START, STOP = range(3)
NETWORK, PYTHON_AGENT = -1, -2


@jit
def built_in_action(
    member: Integers, weights: Floats, rng: int, observation: Bytes, cards: int, others: int, scratch: FloatRows
) -> int:
    if member[STYLE] == NETWORK:
        return network_action(weights[member[START] : member[STOP]], rng, observation, cards, others, scratch)
    return decide(member[STYLE], rng, observation, cards, others)


@entry
def _play_built_in(
    tables: Tables,
    pending: IntegerRows,
    potential: DoubleRows,
    scheme: int,
    rewards: DoubleRows,
    rows: Integers,
    lineups: IntegerRows,
    rng: Integers,
    roster: IntegerRows,
    weights: Floats,
    observation: Bytes,
    scratch: FloatRows,
) -> None:
    for row in rows:
        table, question = tables[row], pending[row]
        while question[ASKED] != NOBODY:
            action = only_action(question)
            if action == NO_ACTION:
                agent = lineups[row, question[ASKED]]
                if agent == NO_AGENT or roster[agent, STYLE] == PYTHON_AGENT:
                    break
                write_observation(table, question[ASKED], observation)
                rng[row] = advance(rng[row])
                cards, others = question[LEGAL_CARDS], question[LEGAL_OTHERS]
                action = built_in_action(roster[agent], weights, rng[row], observation, cards, others, scratch)
            play(table, question, action, scheme, potential[row], rewards[row])


class Roster:
    def __init__(self, agents: Sequence[Any]) -> None:
        self.members = np.full((len(agents), 3), PYTHON_AGENT, np.int64)
        weights = [np.zeros(0, np.float32)]
        for member, agent in zip(self.members, agents, strict=True):
            if type(agent) is ScriptedAgent:
                member[STYLE] = agent._style
            elif type(agent) is NetworkAgent:
                start = sum(map(len, weights))
                member[:] = NETWORK, start, start + len(agent._weights)
                weights += [agent._weights, np.zeros(-len(agent._weights) % 16, np.float32)]
        self.weights = np.concatenate(weights)

    def play(self, batch: TableBatch, rows: Integers, lineups: IntegerRows, rng: Integers, rewards: DoubleRows) -> None:
        """Play until each table is over or offers a choice to a seat that has no built-in agent.

        `rng` has the agents' random state for each table, so a game does not depend on the rest of its batch.
        """
        game = batch.tables, batch.pending, batch.potential, batch.scheme, rewards
        observation = np.empty(OBSERVATION_SIZE, np.uint8)
        _play_built_in(*game, rows, lineups, rng, self.members, self.weights, observation, new_scratch())
