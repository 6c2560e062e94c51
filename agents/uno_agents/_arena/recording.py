"""Saving the games of a measurement as records."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from uno_agents._arena.notes import Notes, keep_replies, replies_in
from uno_env import Game, InputError
from uno_env._toolkit import IntegerRows, PathLike, TableBatch, check_destination, check_integer, claimed

MAX_RECORDS = 10_000


class Recorder:
    """Saves the first games of a lift, named by their number and the seat of the agent measured."""

    def __init__(self, folder: PathLike, count: int, names: Sequence[str] = ("agent", "opponent")) -> None:
        self._names = names
        self._count = check_integer("the number of records", count, 1, MAX_RECORDS)
        self._folder = check_destination(folder, is_folder=True)
        self._check_unused()
        self.paths: list[Path] = []

    def _check_unused(self) -> None:
        if any(self._folder.glob("game-*-seat-*.json")):
            raise InputError(f"{self._folder} already has records. Name a new folder.")

    @contextlib.contextmanager
    def recording(self, agents: Sequence[Any]) -> Iterator[None]:
        with claimed(self._folder):
            self._check_unused()
            keep_replies(agents, True)
            yield

    def save(self, played: TableBatch, lineups: IntegerRows, agents: Sequence[Any]) -> None:
        for row in range(min(self._count - len(self.paths), played.size)):
            self.paths.append(self._folder / f"game-{len(self.paths):04}-seat-{row % played.num_players[row]}.json")
            save_with_replies(self.paths[-1], played.game(row), lineups[row], agents, self._names)
        keep_replies(agents, len(self.paths) < self._count)


def save_with_replies(path: Path, game: Game, lineup: Any, agents: Sequence[Any], names: Sequence[str]) -> None:
    game.save(path)
    if replies := replies_in(game, [agents[number] for number in lineup]):
        Notes([names[number] for number in lineup], replies).save(path, game)
