"""A shard: some games of one matchup. It gives the same result wherever and whenever it is played."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from uno_agents._benchmark.run.host import UserAgent, described
from uno_agents._benchmark.run.isolation import RemotePolicy, host
from uno_agents._benchmark.run.players import Entrant
from uno_agents._benchmark.suites import SETUPS, Matchup
from uno_agents._evaluation.digests import STATE_LENGTH
from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.scoring import tally_of
from uno_agents._evaluation.statistics import Tally
from uno_env import Game, InputError
from uno_env._game.headers import package_version
from uno_env._jit.decorators import Integers
from uno_env._seats.driver import AgentFaultError
from uno_env._seats.inputs import Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views

_UNSTEADY: set[UserAgent] = set()  # Their digests differ at every load, as if they noted the time.


class Shard(NamedTuple):
    matchup: Matchup
    entrants: tuple[Entrant, ...]
    """One for each of the matchup's roles."""
    seed: int
    numbers: range
    release: str
    playouts: int


class Fault(NamedTuple):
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
        raise NoAnswerError(described(error), error.index if isinstance(error, NoAnswerError) else 0) from None


def _seated(entrant: Entrant) -> Policy:
    user = entrant.player
    if not isinstance(user, UserAgent):
        return _Guarded(user) if entrant.stays_here and user.compiled is None else user

    def state() -> str:
        return str(host().load(user).digest)[:STATE_LENGTH]

    if user not in _UNSTEADY and (found := state()) != str(entrant.digest)[:STATE_LENGTH]:
        host().stop()
        if state() == found:
            raise InputError(f"{user.text} has changed, or differs between nodes. Keep its code and weights the same.")
        _UNSTEADY.add(user)
    return RemotePolicy(user)


def play_shard(shard: Shard, is_retry: bool = False) -> Tally | Fault:
    if shard.release != package_version():
        raise InputError(f"A worker has uno-env {package_version()}. Install {shard.release} on every node.")
    matchup, players = shard.matchup, list(map(_seated, shard.entrants))
    for user in (own.player for own in shard.entrants if isinstance(own.player, UserAgent)):
        host().load(user)  # Checking a later one may have started the host again.
    kills = host().kills
    try:
        return tally_of(
            Lineup(SETUPS[matchup.setup], players, matchup.lineup, shard.seed), shard.numbers, shard.playouts
        )
    except AgentFaultError as fault:
        if host().kills > kills and not is_retry:
            return play_shard(shard, is_retry=True)
        return Fault(matchup.roles[fault.number], fault.reason, fault.batch.game(fault.row))
