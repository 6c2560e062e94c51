"""A dataset's folder: numbered Parquet files, each written whole, which all say what made them."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from uno_agents._apps.dataset.rows import Played, row_groups, schema_of
from uno_agents._evaluation.progress import progress_bar
from uno_env import InputError
from uno_env._files import replacing
from uno_env._game.headers import check_header, header_of

FORMAT, VERSION = "uno-env-dataset", 4
GAMES_PER_PART = 256
_KEY = b"uno-env"
Data = dict[str, Any]


def _path(folder: Path, first: int) -> Path:
    return folder / f"part-{first // GAMES_PER_PART:06}.parquet"


def _about(path: Path) -> Data | None:
    """What a part says of itself, or None if it is damaged."""
    with (
        contextlib.suppress(OSError, ValueError, pa.ArrowException),
        parquet.ParquetFile(path, page_checksum_verification=True) as file,
    ):
        about = json.loads((file.schema_arrow.metadata or {}).get(_KEY, "{}"))
        return {**about, "rows": sum(len(rows) for rows in file.iter_batches(4096))}
    return None


def parts_in(folder: Path, games: int) -> dict[Path, Data]:
    """The whole parts that an earlier run left. Any other file that a reader would take for one is refused."""
    found = {}
    for path in sorted(folder.rglob("*.parquet")):
        if path.parent == folder and re.fullmatch(r"\.[0-9a-f]{8}", path.stem):  # A kill left it half written.
            path.unlink()
            continue
        named = re.fullmatch(r"part-([0-9]{6})", path.stem) if path.parent == folder else None
        first, about = int(named[1]) * GAMES_PER_PART if named else games, _about(path)
        if about is None and first < games:
            continue
        if about is None or not named or about.get("format") != FORMAT or about["games"][0] != first:
            raise InputError(f"{path} is damaged, or is no part of this dataset. Move it away, or give another --out.")
        try:
            check_header(about, FORMAT, VERSION)
        except InputError as error:
            raise InputError(f"Cannot add to {path}: {error}") from None
        found[path] = about
    return found


def write_parts(
    folder: Path,
    kept: dict[Path, Data],
    games: int,
    about: Callable[[range], Data],
    play: Callable[[range], Sequence[Played]],
) -> int:
    """Write each part that is not already just what `about` says. Returns the number of rows in all."""
    if any(own["games"][1] > games for own in kept.values()):
        raise InputError(f"{folder} already has more than {games:,} games. Raise --games, or give another --out.")
    total = 0
    with progress_bar(games, "games") as bar:
        for first in range(0, games, GAMES_PER_PART):
            path, numbers = _path(folder, first), range(games)[first : first + GAMES_PER_PART]
            wanted = header_of(FORMAT, VERSION) | about(numbers) | {"games": [first, numbers.stop]}
            is_kept = path in kept and wanted | {"rows": kept[path]["rows"]} == kept[path]
            total += kept[path]["rows"] if is_kept else _write(path, wanted, play(numbers))
            bar.update(len(numbers))
    return total


def _write(path: Path, about: dict[str, Any], played: Sequence[Played]) -> int:
    schema, rows = schema_of(about["history"]).with_metadata({_KEY: json.dumps(about)}), 0
    with (
        replacing(path) as partial,
        partial.open("wb") as file,
        parquet.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for table in row_groups(played, about["history"]):
            writer.write_table(table)
            rows += len(table)
    return rows
