"""What a run that is not over keeps in its folder, so that the same call can finish it: its seed, and its shards."""

import contextlib
import hashlib
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from uno_env import InputError
from uno_env._checks import MAX_SEED, check_integer, check_seed
from uno_env._files import PathLike, check_path, is_numbered, output_folder, read_json, replacing, write_text
from uno_env._game.headers import package_version


class Store:
    """The finished shards of one run, as plain data by number. With no folder it keeps nothing.

    Attributes:
        folder: The run's output folder, if it has one.
        seed: The run's seed.
        resumed: How many shards have been loaded from an earlier run.
    """

    def __init__(self, folder: Path | None, run: str, seed: int) -> None:
        self.folder = folder
        self.seed = seed
        self.resumed = 0
        self._run = run

    def load(self, number: int) -> Any:
        """Return a saved shard, or None if it is missing, damaged or from another seed, so that it is played again."""
        if self.folder is None:
            return None
        try:
            compressed = self._path(self.folder, number).read_bytes()
            seed, shard = json.loads(zlib.decompress(compressed))
        except (FileNotFoundError, ValueError, zlib.error):
            return None
        if seed != self.seed:
            return None
        self.resumed += 1
        return shard

    def save(self, number: int, shard: Any) -> None:
        if self.folder is None:
            return
        with replacing(self._path(self.folder, number), private=True) as partial:
            partial.write_bytes(zlib.compress(json.dumps([self.seed, shard]).encode()))

    def _path(self, folder: Path, number: int) -> Path:
        return folder / "shards" / f"{self._run}-{number}.shard"


def is_unfinished(folder: Path) -> bool:
    """Whether a folder has the seed file of a run, which is there only until the run ends."""
    return any(folder.glob(".seed-*"))


def _claim(out: Path, seed_name: str, stack: contextlib.ExitStack) -> Path:
    """Claim the output folder until the stack closes. Of numbered folders, one with this run unfinished comes first."""
    if is_numbered(out):
        for seed_file in sorted(out.parent.glob(f"{out.name.format('*')}/{seed_name}")):
            with contextlib.suppress(InputError):  # It is still running there.
                return stack.enter_context(output_folder(seed_file.parent))
    return stack.enter_context(output_folder(out))


def _run_name(setting: Any, given_seed: int | None) -> str:
    """Return a hash that two calls share only if one may resume the other."""
    described = json.dumps([package_version(), setting, given_seed])
    return hashlib.sha256(described.encode()).hexdigest()[:24]


@contextlib.contextmanager
def resumable(
    out: PathLike | None, setting: Any, seed: int | None, if_new: Callable[[], object] = lambda: None
) -> Iterator[Store]:
    """Yield the store of a new or an unfinished run, and delete its files if the block ends without an error.

    Args:
        out: The output folder, or None to keep nothing.
        setting: Plain data that names all that the results depend on.
        seed: The user's seed. None takes the unfinished run's, or else draws one.
        if_new: Called unless a run is being resumed. It may refuse to start, by raising an error.
    """
    is_seed_given = seed is not None
    seed = check_seed(seed)
    if out is None:
        if_new()
        yield Store(None, "", seed)
        return
    run = _run_name(setting, seed if is_seed_given else None)
    seed_name = f".seed-{run}"
    with contextlib.ExitStack() as stack:
        folder = _claim(check_path(out), seed_name, stack)
        seed_file = folder / seed_name
        if seed_file.exists():
            seed = check_integer(f"The seed in {seed_file}", read_json(seed_file, "seed", 100), 0, MAX_SEED)
        else:
            if_new()
            write_text(seed_file, str(seed), private=True)
        store = Store(folder, run, seed)
        yield store

        for path in (seed_file, *folder.glob(f"shards/{run}-*.shard")):
            path.unlink()
        with contextlib.suppress(OSError):  # Another run may have shards there.
            (folder / "shards").rmdir()
        if store.resumed:
            print(f"Resumed: {store.resumed:,} shards came from an earlier run.", file=sys.stderr)
