"""Saving the games of a measurement as records."""

from pathlib import Path

from uno_env import InputError
from uno_env._toolkit import PathLike, TableBatch, check_integer, check_path

MAX_RECORDS = 10_000


class Recorder:
    """Saves the first games of a lift, named by their number and the seat of the agent measured."""

    def __init__(self, folder: PathLike, count: int) -> None:
        self._folder, self._count = check_path(folder), check_integer("the number of records", count, 1, MAX_RECORDS)
        if self._folder.is_file() or any(self._folder.glob("game-*-seat-*.json")):
            raise InputError(f"{folder} is a file, or already has records. Name a new folder.")
        self.paths: list[Path] = []

    def save(self, played: TableBatch) -> None:
        for row in range(min(self._count - len(self.paths), played.size)):
            self.paths.append(self._folder / f"game-{len(self.paths):04}-seat-{row % played.num_players[row]}.json")
            played.game(row).save(self.paths[-1])
