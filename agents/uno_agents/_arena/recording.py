"""Saving the games of a measurement as records."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from uno_env import InputError
from uno_env._toolkit import PathLike, TableBatch, check_destination, check_integer, claimed

MAX_RECORDS = 10_000


class Recorder:
    """Saves the first games of a lift, named by their number and the seat of the agent measured."""

    def __init__(self, folder: PathLike, count: int) -> None:
        self._count = check_integer("the number of records", count, 1, MAX_RECORDS)
        self._folder = check_destination(folder, is_folder=True)
        self._check_unused()
        self.paths: list[Path] = []

    def _check_unused(self) -> None:
        if any(self._folder.glob("game-*-seat-*.json")):
            raise InputError(f"{self._folder} already has records. Name a new folder.")

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with claimed(self._folder):
            self._check_unused()
            yield

    def save(self, played: TableBatch) -> None:
        for row in range(min(self._count - len(self.paths), played.size)):
            self.paths.append(self._folder / f"game-{len(self.paths):04}-seat-{row % played.num_players[row]}.json")
            played.game(row).save(self.paths[-1])
