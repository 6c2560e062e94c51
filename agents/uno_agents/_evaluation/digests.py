"""Telling whether two agents are the same, so that earlier work is reused only by the agent that did it.

A digest covers the agent as it is once loaded, so it does not matter where weights came from. For those that are read
later, it also covers any file that a setting names, and what a copy of the agent reads and plays in a short trial.
"""

import hashlib
import os
import re
import sys
import types
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._evaluation.hashing import Hasher
from uno_agents._evaluation.trial import trial_of
from uno_agents._loading.names import runs_code, split_settings
from uno_agents._policies.text import Usage
from uno_env._files import check_path
from uno_env._game.headers import package_version
from uno_env._seats.policy import Policy

STATE_LENGTH = 8  # A digest starts with so many characters that do not depend on those files.
LOADED_LENGTH = 16  # So many do not depend on the trial.
_TRIAL_LENGTH = 8
_READS_FILES = re.compile(r"(?:^|_)(?:open|load|read|from_?file|genfromtxt|memmap)|File$|Session$")


class Fingerprint(NamedTuple):
    digest: str | None
    files: Sequence[str] = ()
    """The files that the agent is known to read while it plays."""


def files_named(values: Iterable[Any]) -> Iterator[bytes]:
    """A digest of each file that these values name, and of each in a folder that they name."""
    for value in values:
        if isinstance(value, str) and os.path.exists(path := check_path(value)):  # noqa: PTH110
            for one in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
                with one.open("rb") as file:
                    yield hashlib.file_digest(file, "sha256").digest()


def _runs_our_agents(hasher: Hasher) -> bool:
    """Whether what was hashed holds or calls code of this package, which may play differently in another release."""
    return any(text.partition(".")[0] == "uno_agents" for text in hasher.texts)


def _needs_trial(hasher: Hasher) -> bool:
    """Whether what was hashed has code of the user's that may read a file. A language model is never asked."""
    met = hasher.met()
    names = {name for value in met if isinstance(value, types.CodeType) for name in value.co_names}
    if not names or any(isinstance(value, Usage) for value in met):
        return False
    has_path = any(isinstance(value, os.PathLike) for value in met) or any(map(os.path.isfile, hasher.texts))
    return has_path or any(map(_READS_FILES.search, names))


def fingerprint_of(player: Policy) -> Fingerprint:
    """An agent's digest, as `digest_of` describes it, and the files that it reads in play."""
    known = player.digest()
    if known is not None and not (player.built_in_name and runs_code(player.name or "")):
        return Fingerprint(known[:LOADED_LENGTH])
    agent = player.agent
    player.reseed(0)
    hasher = Hasher(agent)
    try:
        state = hasher.hash(agent)
    except Exception:  # Such as a handle to memory outside Python.
        print(f"Part of {player} cannot be read, so no later run can tell that it is the same agent.", file=sys.stderr)
        return Fingerprint(None)
    if _runs_our_agents(hasher):
        state = hasher.hash([package_version(), state])
    named = files_named(split_settings(player.name or "")[1].values())
    loaded = state.hex()[:STATE_LENGTH] + hashlib.sha256(b"".join([state, *named])).hexdigest()
    trial = trial_of(player) if _needs_trial(hasher) else None
    if trial is None:
        return Fingerprint(loaded[:LOADED_LENGTH])
    played = hashlib.sha256(b"".join([trial.moves.encode(), *files_named(trial.files)])).hexdigest()
    return Fingerprint(loaded[:LOADED_LENGTH] + played[:_TRIAL_LENGTH], trial.files)


def digest_of(player: Policy) -> str | None:
    """Text that is the same in every process for the same agent, and changes if its policy does.

    It is empty for a scripted player, which never changes, and None if some part of the agent cannot be read.
    """
    return fingerprint_of(player).digest


def source_of(player: Policy) -> str:
    """What names the agent in results: the text that it was loaded from, or else its kind."""
    kind = player.agent_class
    return player.name or player.built_in_name or f"{kind.__module__}:{kind.__qualname__}"


def identity(source: str, digest: str | None) -> list[str]:
    """For a run's setting. An agent with no digest is never taken for one that played before."""
    return [source, uuid.uuid4().hex if digest is None else digest]
