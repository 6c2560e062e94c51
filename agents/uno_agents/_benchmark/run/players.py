"""The players of a tournament: its entrants, and the suite's own opponents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._benchmark.run.host import UserAgent
from uno_agents._benchmark.run.isolation import host
from uno_agents._policies.loading import BUILT_IN
from uno_agents._policies.naming import digest_of, is_users, load_named
from uno_agents._policies.scripted import STYLE_NAMES
from uno_env import InputError
from uno_env._toolkit import brief, plain_name

MAX_ENTRANTS = 32
MAX_NAME = 200


class Player(NamedTuple):
    source: str
    digest: str
    """Of its weights or its module's file, if it has any."""
    agent: Any


def plain_source(text: str) -> str:
    return plain_name(text) if plain_name(text) in BUILT_IN else text.strip()


def player_from(name: str, text: str, timeout: float) -> Player:
    if is_users(text):
        user = UserAgent(name, text, str(Path.cwd()), timeout)
        return Player(text, host().digest(user), user)
    agent = load_named(text)
    return Player(text, digest_of(text, agent), agent)


def name_entrants(sources: Sequence[str], names: Sequence[str] | None) -> dict[str, str]:
    """Each entrant's name, and what to load for it."""
    if not 1 <= len(sources) <= MAX_ENTRANTS:
        raise InputError(f"A tournament takes 1 to {MAX_ENTRANTS} agents, not {len(sources):,}.")
    if names is not None and len(names) != len(sources):
        raise InputError(f"There are {len(sources)} agents and {len(names)} names. Give --names one for each.")
    named: dict[str, str] = {}
    for given, text in zip(names or sources, sources, strict=True):
        name, source = plain_source(given), plain_source(text)
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise InputError(f"The name {brief(name)} must be 1 to {MAX_NAME} printable characters. See --names.")
        if name in named:
            raise InputError(f"{brief(name)} is entered twice. Remove one, or tell them apart with --names.")
        if name in STYLE_NAMES and name != source:
            raise InputError(f"{name} is the name of a scripted player. Call {brief(source)} something else.")
        named[name] = source
    return named
