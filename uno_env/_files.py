"""Reading small text files as people really save them, and writing files whole or not at all."""

import codecs
import contextlib
import json
import os
import re
import tomllib
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from uno_env._checks import InputError, brief, plain_name

PathLike = str | os.PathLike[str]
_UNQUOTED = re.compile(r"""("[^"\n]*"|'[^'\n]*')|\w+""")
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''", "\ufeff\u200b")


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


def _read_text(path: PathLike, what: str, limit: int) -> str:
    """The text with plain spaces, quotes and line ends."""
    data = read_bytes(path, what, limit)
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    # Every name is ASCII, so another code page can only differ in a comment.
    text = unicodedata.normalize("NFKC", data.decode(encoding, errors="replace"))
    return text.translate(_STRAIGHT_QUOTES).replace("\r\n", "\n").replace("\r", "\n")


def plain_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keys spelt as Python names. Two that mean the same are refused, so that neither is silently lost."""
    result = {}
    for key, value in pairs:
        name = plain_name(key).replace("-", "_")
        if name in result:
            raise InputError(f"{brief(key)} is given twice. Remove one.")
        result[name] = value
    return result


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:  # Perhaps for True or FALSE. Quoted text keeps its case: it may be a path.
        return tomllib.loads(_UNQUOTED.sub(lambda part: part[1] or part[0].lower(), text))


def read_toml(path: PathLike, what: str, limit: int = 64_000) -> dict[str, Any]:
    text = _read_text(path, what, limit)
    try:
        return plain_keys(_parse_toml(text).items())
    except (ValueError, RecursionError) as error:
        raise InputError(f"The {what} {path} is not valid TOML: {error}") from None


def read_json(path: PathLike, what: str, limit: int) -> Any:
    text = _read_text(path, what, limit)
    try:
        return json.loads(text.lower(), object_pairs_hook=plain_keys)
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
