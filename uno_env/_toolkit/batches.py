"""Batches of tables, the agents that play them, and the trees of small games."""

from uno_env._batch import kernels
from uno_env._batch.agents import Actor, Agent, AgentLike, Player, Seen
from uno_env._batch.driver import AgentFaultError, Driver
from uno_env._batch.history import catch_up, write_latest
from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.learners import Mixture, Outcome, check_weights
from uno_env._batch.origins import Moves
from uno_env._batch.tables import TableBatch
from uno_env._batch.tree import FIRST, KEY, PARENT, SEAT, Tree, tree_of
from uno_env._batch.views import NoAnswerError, View, Views
from uno_env._envs.batch import BatchEnv
from uno_env._envs.vector import UnoPartyVectorEnv


def tables_in(env: BatchEnv) -> TableBatch:
    return env._batch


def seat_at(env: BatchEnv, seats: Mixture) -> None:
    """In place of its `opponents`."""
    env._seats = seats
