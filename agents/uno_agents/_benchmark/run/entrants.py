"""Naming and loading a tournament's entrants. The suite's opponents are loaded in the same way."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._benchmark.run.host import UserAgent
from uno_agents._benchmark.run.isolation import host_of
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
    """An agent as it is sent to wherever its shards are played."""

    source: str
    digest: str | None
    agent: Policy | UserAgent
    """A `UserAgent` is a user's code, which is loaded only in an isolated process."""

    @property
    def stays_here(self) -> bool:
        """Whether it is the caller's own object, which plays in the caller's process."""
        return isinstance(self.agent, Policy) and self.agent.name is None


def _tidied(text: str) -> str:
    """Return a built-in name in its usual spelling, and any other text without stray spaces."""
    return plain_name(text) if plain_name(text) in BUILT_IN else text.strip()


def entrant_of(name: str, agent: AgentLike, timeout: float = 0) -> Entrant:
    """Load an agent: in the isolated process if its text names code, and otherwise here."""
    if isinstance(agent, str):
        agent = _tidied(agent)
        if runs_code(agent):
            user = UserAgent(name, agent, str(Path.cwd()), timeout)
            return Entrant(agent, host_of(user).load(user).digest, user)
    policy = policy_of(agent)
    return Entrant(source_of(policy), digest_of(policy), policy)


def unpaired_entrants(entrants: Mapping[str, Entrant]) -> list[str]:
    """Return the entrants that must have deals of their own, since they could learn the shared ones from another.

    The caller's objects all play in one process, where two could share a memory. So only the first meets those deals.
    """
    sharing_a_process = []
    for name, entrant in entrants.items():
        if isinstance(entrant.agent, Policy) and entrant.stays_here and entrant.agent.has_memory:
            sharing_a_process.append(name)
    return sharing_a_process[1:]


def _is_built_in(agent: AgentLike, name: str) -> bool:
    """Whether an agent is the built-in one of that name."""
    if isinstance(agent, str) and runs_code(agent):
        return False
    given = policy_of(agent)
    built_in = policy_of(name)
    return given.built_in_name == built_in.built_in_name and given.digest() == built_in.digest()


def name_entrants(pairs: Sequence[tuple[Any, AgentLike]], opponents: Collection[str]) -> dict[str, AgentLike]:
    """Check the name that is paired with each agent, and return the agents by name. `opponents` are the suite's."""
    if not 1 <= len(pairs) <= MAX_ENTRANTS:
        raise InputError(f"A tournament takes 1 to {MAX_ENTRANTS} agents, not {len(pairs):,}.")
    named: dict[str, AgentLike] = {}
    for given, agent in pairs:
        name = _tidied(given) if isinstance(given, str) else ""
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise InputError(f"The name {brief(given)} must be 1 to {MAX_NAME} printable characters.")
        if name in named:
            raise InputError(f"{brief(name)} is entered twice. Remove one, or give them different names.")
        if name in (*STYLE_NAMES, *opponents) and not _is_built_in(agent, name):
            raise InputError(f"{name} is the name of a built-in player. Call {brief(agent)} something else.")
        named[name] = agent
    return named
