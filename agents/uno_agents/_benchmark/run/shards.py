"""A shard: some deals of one matchup. It gives the same result wherever and whenever it is played."""

import functools
import hashlib
import importlib.metadata
import json
from typing import NamedTuple

from uno_agents._arena.play import Outcomes, games_for, play_and_score
from uno_agents._benchmark.run.host import UserAgent
from uno_agents._benchmark.run.isolation import host
from uno_agents._benchmark.run.players import Player
from uno_agents._benchmark.suites import SETUPS, Matchup
from uno_env import Game, InputError
from uno_env._toolkit import AgentFaultError
from uno_env.encoding import ENV_VERSION

FORMAT_VERSION = 3  # Of the results that a killed run leaves behind. Those of another version are played again.


@functools.cache
def package_version() -> str:
    try:
        return importlib.metadata.version("uno-env")
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


class Shard(NamedTuple):
    matchup: Matchup
    players: tuple[Player, ...]
    """One for each of the matchup's roles."""
    seed: int
    deals: range
    release: str
    playouts: int

    @property
    def games(self) -> int:
        return len(self.deals) * SETUPS[self.matchup.setup].num_players

    @property
    def key(self) -> str:
        """Names all that the result depends on, so that a saved one is never taken for another's."""
        versions = FORMAT_VERSION, ENV_VERSION, self.release
        games = SETUPS[self.matchup.setup].options(), self.seed, self.deals.start, self.deals.stop, self.playouts
        players = self.matchup, [(player.source, player.digest) for player in self.players]
        return hashlib.sha256(json.dumps([versions, games, players]).encode()).hexdigest()[:32]


class Fault(NamedTuple):
    agent: str
    reason: str
    game: Game
    """Up to the question that the agent failed."""


def _check_worker(shard: Shard) -> None:
    if shard.release != package_version():
        raise InputError(f"A worker has uno-env {package_version()}. Install {shard.release} on every node.")
    for player in shard.players:
        if isinstance(player.agent, UserAgent) and host().digest(player.agent) != player.digest:
            raise InputError(f"A worker has another version of {player.source}. Keep it the same on every node.")


def play_shard(shard: Shard) -> Outcomes | Fault:
    _check_worker(shard)
    rules, agents = SETUPS[shard.matchup.setup], [player.agent for player in shard.players]
    games = games_for(shard.seed, shard.deals, shard.matchup.lineup, shard.playouts)
    play = host().play_and_score if any(isinstance(agent, UserAgent) for agent in agents) else play_and_score
    try:
        return play(rules, agents, games, shard.playouts)
    except AgentFaultError as fault:
        return Fault(shard.matchup.roles[fault.number], fault.reason, fault.batch.game(fault.row))
