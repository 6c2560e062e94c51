"""The finished shards of a run that is not over: a file each, with one signed byte for each game's winner."""

import contextlib
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from uno_agents._benchmark.run.shards import Shard, Winners
from uno_env._toolkit import replacing


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def _path(self, shard: Shard) -> Path:
        return self._folder / f"{shard.key}.shard"

    def load(self, shard: Shard) -> Winners | None:
        """None if it is missing or damaged, so that it is played again."""
        with contextlib.suppress(FileNotFoundError, zlib.error):
            winners = np.frombuffer(zlib.decompress(self._path(shard).read_bytes()), np.int8)
            return winners if len(winners) == shard.games else None
        return None

    def save(self, shard: Shard, winners: Winners) -> None:
        with replacing(self._path(shard)) as partial:
            partial.write_bytes(zlib.compress(winners.tobytes()))

    def remove(self, shards: Iterable[Shard]) -> None:
        """A finished run keeps none: an agent can change in ways that its digest does not show."""
        for shard in shards:
            self._path(shard).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._folder.rmdir()
