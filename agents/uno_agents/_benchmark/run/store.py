"""The finished shards of a run that is not over: a file each, with each game's outcome."""

import contextlib
import json
import zlib
from collections.abc import Iterable
from pathlib import Path

from uno_agents._arena.play import Outcomes
from uno_agents._benchmark.run.shards import Shard
from uno_env._toolkit import replacing


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def _path(self, shard: Shard) -> Path:
        return self._folder / f"{shard.key}.shard"

    def load(self, shard: Shard) -> Outcomes | None:
        """None if it is missing or damaged, so that it is played again."""
        with contextlib.suppress(FileNotFoundError, ValueError, zlib.error):
            outcomes = Outcomes(*json.loads(zlib.decompress(self._path(shard).read_bytes())))
            return outcomes if len(outcomes.winners) == shard.games else None
        return None

    def save(self, shard: Shard, outcomes: Outcomes) -> None:
        with replacing(self._path(shard)) as partial:
            partial.write_bytes(zlib.compress(json.dumps(outcomes).encode()))

    def remove(self, shards: Iterable[Shard]) -> None:
        """A finished run keeps none: an agent can change in ways that its digest does not show."""
        for shard in shards:
            self._path(shard).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._folder.rmdir()
