"""A dataset's folder: numbered Parquet files, each written whole, which all say what made them."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from uno_agents._apps.dataset.played import Played
from uno_agents._apps.dataset.rows import row_groups, schema_of
from uno_agents._evaluation.progress import progress_bar
from uno_env import InputError
from uno_env._files import replacing
from uno_env._game.headers import check_header, header_of
from uno_env._jit.cores import map_on_cores, usable_cores

FORMAT = "uno-env-dataset"
VERSION = 4
GAMES_PER_PART = 256
_MOST_PARTS_AT_ONCE = 4  # Each takes its own memory, and Python's share of the work limits the gain.
_KEY = b"uno-env"
Data = dict[str, Any]


def _path(folder: Path, first: int) -> Path:
    return folder / f"part-{first // GAMES_PER_PART:06}.parquet"


def _about(path: Path) -> Data | None:
    """Return what a part says of itself, or None if it is damaged."""
    with (
        contextlib.suppress(OSError, ValueError, pa.ArrowException),
        parquet.ParquetFile(path, page_checksum_verification=True) as file,
    ):
        about = json.loads((file.schema_arrow.metadata or {}).get(_KEY, "{}"))
        return {**about, "rows": sum(len(rows) for rows in file.iter_batches(4096))}
    return None


def _first_game(folder: Path, path: Path) -> int | None:
    """Return the number of the first game that a part with this path holds, or None if no part has this path."""
    named = re.fullmatch(r"part-([0-9]{6})", path.stem)
    if named is None or path.parent != folder:
        return None
    return int(named[1]) * GAMES_PER_PART


def parts_in(folder: Path, games: int) -> dict[Path, Data]:
    """Return what each whole part of an earlier run says of itself. Any other Parquet file there is refused."""
    found = {}
    for path in sorted(folder.rglob("*.parquet")):
        if path.parent == folder and re.fullmatch(r"\.[0-9a-f]{8}", path.stem):  # A kill left it half written.
            path.unlink()
            continue
        first = _first_game(folder, path)
        about = _about(path)
        if about is None and first is not None and first < games:  # It is damaged, and will be written again.
            continue
        if about is None or first is None or about.get("format") != FORMAT or about["games"][0] != first:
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
    if any(part["games"][1] > games for part in kept.values()):
        raise InputError(f"{folder} already has more than {games:,} games. Raise --games, or give another --out.")
    rows = []
    unwritten: list[tuple[Path, Data, Sequence[Played]]] = []

    def write_all() -> None:
        """Agents play on this thread alone. Writing takes longer, so each core writes a part."""
        parts = unwritten.copy()
        unwritten.clear()
        rows.extend(map_on_cores(lambda part: _write(*part), parts))

    with progress_bar(games, "games") as bar:
        try:
            for first in range(0, games, GAMES_PER_PART):
                path = _path(folder, first)
                numbers = range(first, min(first + GAMES_PER_PART, games))
                wanted = header_of(FORMAT, VERSION) | about(numbers) | {"games": [first, numbers.stop]}
                part = kept.get(path)
                if part is not None and part == wanted | {"rows": part["rows"]}:
                    rows.append(part["rows"])
                else:
                    unwritten.append((path, wanted, play(numbers)))
                if len(unwritten) >= min(usable_cores(), _MOST_PARTS_AT_ONCE):
                    write_all()
                bar.update(len(numbers))
        finally:  # Games that have been played are kept, whatever stops the rest.
            write_all()
    return sum(rows)


def _write(path: Path, about: dict[str, Any], played: Sequence[Played]) -> int:
    """Write one part, and return its number of rows."""
    schema = schema_of(about["history"]).with_metadata({_KEY: json.dumps(about)})
    rows = 0
    with (
        replacing(path) as partial,
        partial.open("wb") as file,
        parquet.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for table in row_groups(played, about["history"]):
            writer.write_table(table)
            rows += len(table)
    return rows
