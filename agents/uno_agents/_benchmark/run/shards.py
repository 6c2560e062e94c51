"""A shard: some games of one matchup. It gives the same result wherever and whenever it is played."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from uno_agents._benchmark.run.entrants import Entrant
from uno_agents._benchmark.run.host import UserAgent, described
from uno_agents._benchmark.run.isolation import RemotePolicy, host_of
from uno_agents._benchmark.suites import SETUPS, Matchup
from uno_agents._evaluation.digests import STATE_LENGTH
from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.statistics import Tally
from uno_agents._evaluation.tallying import tally_of
from uno_env import Game, InputError
from uno_env._game.headers import package_version
from uno_env._jit.decorators import Integers
from uno_env._seats.driver import AgentFaultError
from uno_env._seats.inputs import Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views

_UNSTEADY: set[UserAgent] = set()  # Agents whose digests differ at every load, as if they noted the time.


class Shard(NamedTuple):
    matchup: Matchup
    entrants: tuple[Entrant, ...]
    """One for each of the matchup's roles."""
    seed: int
    numbers: range
    release: str
    """The caller's version of the package, which a worker must have too."""
    playouts: int


class Fault(NamedTuple):
    """An agent's failure to answer a question, which puts it out of the tournament."""

    agent: str
    reason: str
    game: Game
    """Up to the question that the agent failed."""


class _Guarded(Policy):
    """The caller's own object, whose errors put it out as those of any entrant do."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.reads_views = policy.reads_views
        self.has_memory = policy.has_memory

    @property
    def agent(self) -> Any:
        return self._policy.agent

    @property
    def inputs(self) -> Inputs:
        return self._policy.inputs

    def inputs_for(self, needs_context: bool) -> Inputs:
        return self._policy.inputs_for(needs_context)

    def reseed(self, seed: int | None) -> bool:
        return self._policy.reseed(seed)

    def act(self, seen: Seen) -> Integers:
        with _errors_as_faults():
            return self._policy.act(seen)

    def decide(self, views: Views) -> Integers:
        with _errors_as_faults():
            return self._policy.decide(views)

    def copy(self) -> Policy:
        return _Guarded(self._policy.copy())


@contextlib.contextmanager
def _errors_as_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        row = error.index if isinstance(error, NoAnswerError) else 0
        raise NoAnswerError(described(error), row) from None


def _loaded_state(user: UserAgent) -> str:
    """Load a user's agent in the isolated process, and return the part of its digest that depends on no files."""
    return str(host_of(user).load(user).digest)[:STATE_LENGTH]


def _check_unchanged(user: UserAgent, digest: str | None) -> None:
    """Refuse an agent that is not the one that was entered, unless no two loads of it are the same."""
    if user in _UNSTEADY:
        return
    state = _loaded_state(user)
    if state == str(digest)[:STATE_LENGTH]:
        return
    host_of(user).stop()  # So that it is loaded a second time.
    if _loaded_state(user) == state:
        raise InputError(f"{user.text} has changed, or differs between nodes. Keep its code and weights the same.")
    _UNSTEADY.add(user)


def _policy_for(entrant: Entrant) -> Policy:
    """Return the policy that plays an entrant's seats in one shard."""
    agent = entrant.agent
    if isinstance(agent, UserAgent):
        _check_unchanged(agent, entrant.digest)
        return RemotePolicy(agent)
    if entrant.stays_here and agent.compiled is None:
        return _Guarded(agent)
    return agent


def play_shard(shard: Shard, is_retry: bool = False) -> Tally | Fault:
    """Play a shard and return its tally, or the first fault in it.

    If an isolated process was killed from outside, which need not be an agent's fault, the shard gets one more try.
    """
    if shard.release != package_version():
        raise InputError(f"A worker has uno-env {package_version()}. Install {shard.release} on every node.")
    matchup = shard.matchup
    policies = [_policy_for(entrant) for entrant in shard.entrants]
    hosts = [host_of(entrant.agent) for entrant in shard.entrants if isinstance(entrant.agent, UserAgent)]
    lineup = Lineup(SETUPS[matchup.setup], policies, matchup.lineup, shard.seed)
    kills_before = sum(host.kills for host in hosts)
    try:
        return tally_of(lineup, shard.numbers, shard.playouts)
    except AgentFaultError as fault:
        if sum(host.kills for host in hosts) > kills_before and not is_retry:
            return play_shard(shard, is_retry=True)
        return Fault(matchup.roles[fault.number], fault.reason, fault.batch.game(fault.row))
