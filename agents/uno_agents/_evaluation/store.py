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
    """With no folder it keeps nothing."""

    def __init__(self, folder: Path | None, run: str, seed: int) -> None:
        self.folder, self._run, self.seed, self.resumed = folder, run, seed, 0

    def load(self, number: int) -> Any:
        """None if it is missing or damaged, so that it is played again."""
        if self.folder is not None:
            with contextlib.suppress(FileNotFoundError, ValueError, zlib.error):
                seed, shard = json.loads(zlib.decompress(self._path(self.folder, number).read_bytes()))
                self.resumed += seed == self.seed
                return shard if seed == self.seed else None
        return None

    def save(self, number: int, shard: Any) -> None:
        if self.folder is not None:
            with replacing(self._path(self.folder, number), private=True) as partial:
                partial.write_bytes(zlib.compress(json.dumps([self.seed, shard]).encode()))

    def _path(self, folder: Path, number: int) -> Path:
        return folder / "shards" / f"{self._run}-{number}.shard"


def is_unfinished(folder: Path) -> bool:
    return any(folder.glob(".seed-*"))


def _claim(out: Path, mark: str, stack: contextlib.ExitStack) -> Path:
    """Of numbered folders, one that has this run unfinished comes before a new one."""
    for found in sorted(out.parent.glob(f"{out.name.format('*')}/{mark}")) if is_numbered(out) else ():
        with contextlib.suppress(InputError):  # It is still running there.
            return stack.enter_context(output_folder(found.parent))
    return stack.enter_context(output_folder(out))


@contextlib.contextmanager
def resumable(
    out: PathLike | None, setting: Any, seed: int | None, if_new: Callable[[], object] = lambda: None
) -> Iterator[Store]:
    """`setting` is plain data that names all that the results depend on. `if_new` may refuse to start."""
    given, seed = seed, check_seed(seed)
    if out is None:
        if_new()
        yield Store(None, "", seed)
        return
    named = json.dumps([package_version(), setting, None if given is None else seed])
    run = hashlib.sha256(named.encode()).hexdigest()[:24]
    with contextlib.ExitStack() as stack:
        mark = (folder := _claim(check_path(out), f".seed-{run}", stack)) / f".seed-{run}"
        if mark.exists():
            seed = check_integer(f"The seed in {mark}", read_json(mark, "seed", 100), 0, MAX_SEED)
        else:
            if_new()
            write_text(mark, str(seed), private=True)
        yield (store := Store(folder, run, seed))
        for path in (mark, *folder.glob(f"shards/{run}-*.shard")):
            path.unlink()
        with contextlib.suppress(OSError):
            (folder / "shards").rmdir()
        if store.resumed:
            print(f"Resumed: {store.resumed:,} shards came from an earlier run.", file=sys.stderr)
