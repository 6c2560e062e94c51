"""Reading small text files, and writing files whole or not at all."""

import contextlib
import json
import os
import tomllib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from uno_env._checks import InputError, brief, plain_name

PathLike = str | os.PathLike[str]


def check_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not {brief(path)}.")
    return Path(path).expanduser()


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    try:
        with check_path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"The {what} {path} is too large: the limit is {limit:,} bytes.")
    return data


def plain_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keys spelt as Python names. Two that mean the same are refused, so that neither is silently lost."""
    result = {}
    for key, value in pairs:
        name = plain_name(key).replace("-", "_")
        if name in result:
            raise InputError(f"{brief(key)} is given twice. Remove one.")
        result[name] = value
    return result


def read_toml(path: PathLike, what: str, limit: int = 64_000) -> dict[str, Any]:
    data = read_bytes(path, what, limit)
    try:
        return plain_keys(tomllib.loads(data.decode("utf-8-sig")).items())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"The {what} {path} is not UTF-8 text, at line {line}. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        advice = 'Write true and false in lower case, and text in straight "quotes".'
        raise InputError(f"The {what} {path} is not valid TOML: {error}. {advice}") from None


def read_json(path: PathLike, what: str, limit: int) -> Any:
    data = read_bytes(path, what, limit)
    try:
        return json.loads(data, object_pairs_hook=plain_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The {what} {path} is cut short or is not valid JSON: {error}") from None


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only once the block has succeeded."""
    target = check_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")
