"""The players of a tournament: its entrants, and the suite's own opponents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._benchmark.run.host import UserAgent
from uno_agents._benchmark.run.isolation import host
from uno_agents._evaluation.digests import digest_of, source_of
from uno_agents._loading.agents import BUILT_IN, policy_of
from uno_agents._loading.names import runs_code
from uno_agents._policies.scripted_moves import STYLE_NAMES
from uno_env import InputError
from uno_env._checks import brief, plain_name
from uno_env._seats.adapter import AgentLike
from uno_env._seats.policy import Policy

MAX_ENTRANTS = 32
MAX_NAME = 200


class Entrant(NamedTuple):
    source: str
    digest: str | None
    player: Policy | UserAgent

    @property
    def stays_here(self) -> bool:
        """The caller's own object plays in the caller's process."""
        return isinstance(self.player, Policy) and self.player.name is None


def _plain(text: str) -> str:
    return plain_name(text) if plain_name(text) in BUILT_IN else text.strip()


def entrant_of(name: str, agent: AgentLike, timeout: float = 0) -> Entrant:
    if isinstance(agent, str) and runs_code(agent := _plain(agent)):
        user = UserAgent(name, agent, str(Path.cwd()), timeout)
        return Entrant(agent, host().load(user).digest, user)
    return Entrant(source_of(player := policy_of(agent)), digest_of(player), player)


def name_entrants(pairs: Sequence[tuple[Any, AgentLike]]) -> dict[str, AgentLike]:
    if not 1 <= len(pairs) <= MAX_ENTRANTS:
        raise InputError(f"A tournament takes 1 to {MAX_ENTRANTS} agents, not {len(pairs):,}.")
    named: dict[str, AgentLike] = {}
    for given, agent in pairs:
        if not isinstance(given, str) or not 0 < len(name := _plain(given)) <= MAX_NAME or not name.isprintable():
            raise InputError(f"The name {brief(given)} must be 1 to {MAX_NAME} printable characters.")
        if name in named:
            raise InputError(f"{brief(name)} is entered twice. Remove one, or give them different names.")
        if name in STYLE_NAMES and name != (_plain(agent) if isinstance(agent, str) else source_of(policy_of(agent))):
            raise InputError(f"{name} is the name of a scripted player. Call {brief(agent)} something else.")
        named[name] = agent
    return named
