"""A dataset's folder: numbered Parquet files, each written whole, which all carry the setting that made them."""

import contextlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from uno_agents._dataset.rows import Played, schema_of, tables_of
from uno_env import InputError
from uno_env._toolkit import claimed, replacing
from uno_env.encoding import ENV_VERSION

FORMAT = "uno-env-dataset"
VERSION = 1
GAMES_PER_PART = 256
_KEY = b"uno-env"


def _path(folder: Path, first: int) -> Path:
    return folder / f"part-{first // GAMES_PER_PART:06}.parquet"


def _about(path: Path) -> dict[str, Any] | None:
    """What a part says of itself, or None if it is missing or damaged."""
    with (
        contextlib.suppress(OSError, ValueError, pa.ArrowException),
        parquet.ParquetFile(path, page_checksum_verification=True) as file,
    ):
        about = json.loads((file.schema_arrow.metadata or {}).get(_KEY, "{}"))
        return {**about, "rows": sum(len(rows) for rows in file.iter_batches(4096))}
    return None


def _games_kept(folder: Path, setting: dict[str, Any], games: int) -> dict[Path, dict[str, Any]]:
    """The whole parts that an earlier run left. Any that this run would not have written is refused."""
    found = {path: about for path in sorted(folder.glob("*.parquet")) if (about := _about(path)) is not None}
    for path, about in found.items():
        others = [name for name in setting if about.get(name) != setting[name]]
        if others:
            raise InputError(f"{path} is of another dataset, which differs in {', '.join(others)}. Give another --out.")
        if about["games"][1] > games:
            raise InputError(f"{folder} already has more than {games:,} games. Raise --games, or give another --out.")
    return found


def write_dataset(folder: Path, setting: dict[str, Any], games: int, play: Callable[[range], Sequence[Played]]) -> int:
    """Write the parts that are missing, and return the number of rows in all. `setting` is plain JSON data."""
    setting, total = {"format": FORMAT, "version": VERSION, "env_version": ENV_VERSION, **setting}, 0
    with claimed(folder):
        kept = _games_kept(folder, setting, games)
        for first in range(0, games, GAMES_PER_PART):
            path, span = _path(folder, first), [first, min(first + GAMES_PER_PART, games)]
            if path in kept and kept[path]["games"] == span:
                total += kept[path]["rows"]
            else:
                total += _write(path, setting | {"games": span}, play(range(*span)))
    return total


def _write(path: Path, about: dict[str, Any], played: Sequence[Played]) -> int:
    schema, rows = schema_of(about["history"]).with_metadata({_KEY: json.dumps(about)}), 0
    with (
        replacing(path) as partial,
        partial.open("wb") as file,
        parquet.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for table in tables_of(played, about["history"]):
            writer.write_table(table)
            rows += len(table)
    return rows
