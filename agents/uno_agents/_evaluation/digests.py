"""Telling whether two agents are the same, so that earlier work is reused only by the agent that did it.

A digest covers the agent as it is once loaded, so it does not matter where weights came from. For weights that are read
later, it also covers any file that a setting names, and what a copy of the agent reads and plays in a short trial.
"""

import hashlib
import os
import re
import sys
import types
import uuid
from collections.abc import Iterable, Iterator, Sequence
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
    """Yield a digest of each file that these values name, and of each in a folder that they name."""
    for value in values:
        if not isinstance(value, str):
            continue
        named = check_path(value)
        if not os.path.exists(named):  # noqa: PTH110
            continue
        for path in [named, *sorted(named.rglob("*"))]:
            if path.is_file():
                with path.open("rb") as file:
                    yield hashlib.file_digest(file, "sha256").digest()


def _digest_with_files(start: bytes, values: Iterable[Any]) -> str:
    """Return one digest of some bytes and of the files that these values name."""
    return hashlib.sha256(b"".join([start, *files_named(values)])).hexdigest()


def _runs_our_agents(hasher: Hasher) -> bool:
    """Whether what was hashed holds or calls code of this package, which may play differently in another release."""
    return any(text.partition(".")[0] == "uno_agents" for text in hasher.texts)


def _needs_trial(hasher: Hasher) -> bool:
    """Whether what was hashed has code of the user's that may read a file. A language model is never asked."""
    objects = hasher.met()
    names_in_code = {name for value in objects if isinstance(value, types.CodeType) for name in value.co_names}
    is_text_agent = any(isinstance(value, Usage) for value in objects)
    if not names_in_code or is_text_agent:
        return False
    if any(isinstance(value, os.PathLike) for value in objects):
        return True
    return any(_READS_FILES.search(name) for name in names_in_code)


def fingerprint_of(policy: Policy) -> Fingerprint:
    """Return an agent's digest, as `digest_of` describes it, and the files that it reads in play."""
    known = policy.digest()
    # A scripted player that the user's code made is hashed like any other object of theirs.
    if known is not None and not (policy.built_in_name and runs_code(policy.name or "")):
        return Fingerprint(known[:LOADED_LENGTH])

    agent = policy.agent
    policy.reseed(0)
    hasher = Hasher(agent)
    try:
        state = hasher.hash(agent)
    except Exception:  # Such as a handle to memory outside Python.
        print(f"Part of {policy} cannot be read, so no later run can tell that it is the same agent.", file=sys.stderr)
        return Fingerprint(None)
    if _runs_our_agents(hasher):
        state = hasher.hash([package_version(), state])

    _, settings = split_settings(policy.name or "")
    with_files = _digest_with_files(state, settings.values())
    digest = (state.hex()[:STATE_LENGTH] + with_files)[:LOADED_LENGTH]

    trial = trial_of(policy) if _needs_trial(hasher) else None
    if trial is None:
        return Fingerprint(digest)
    played = _digest_with_files(trial.moves.encode(), trial.files)
    return Fingerprint(digest + played[:_TRIAL_LENGTH], trial.files)


def digest_of(policy: Policy) -> str | None:
    """Return text that is the same in every process for the same agent, and changes if its play does.

    It is empty for a scripted player, which never changes, and None if some part of the agent cannot be read.
    """
    return fingerprint_of(policy).digest


def source_of(policy: Policy) -> str:
    """Return what names the agent in results: the text that it was loaded from, or else its class."""
    agent_class = policy.agent_class
    return policy.name or policy.built_in_name or f"{agent_class.__module__}:{agent_class.__qualname__}"


def identity(source: str, digest: str | None) -> list[str]:
    """Return the agent's entry in a run's settings. One with no digest is never taken for one that played before."""
    return [source, uuid.uuid4().hex if digest is None else digest]
