"""Saved games as the source of a dataset."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from uno_agents._apps.dataset.played import Played
from uno_agents._evaluation.notes import Notes
from uno_env import Game, InputError
from uno_env._files import PathLike, check_path
from uno_env._game.internals import arrangement_of
from uno_env._game.records import is_record

Data = dict[str, Any]


def _in_natural_order(path: Path) -> list[str | int]:
    """Return a sort key by which game-2 comes before game-10."""
    parts = re.split(r"([0-9]+)", path.name)  # Every second part is a number.
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _files_named(given: Sequence[PathLike]) -> list[Path]:
    """Return these files, and the JSON files in these folders, each once."""
    files = {}
    for name in given:
        path = check_path(name)
        if not path.exists():
            raise InputError(f"There is no record or folder {path}. Check the path.")
        found = sorted(path.glob("[!.]*.[jJ][sS][oO][nN]"), key=_in_natural_order) if path.is_dir() else [path]
        for file in found:
            files[file.resolve()] = file
    return list(files.values())


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]


def _described(path: Path) -> Data:
    """Return what a part says of a record that it holds. Raises `InputError` for any file that is of no use."""
    if not is_record(path):
        raise InputError("It is not a game record.")
    game = Game.load(path)
    if game.winner is None and not game.cut_off:
        raise InputError("It was not played to the end.")
    return {
        "digest": _digest([game.seed, game.moves]),
        "notes": _digest(Notes.beside(path, game)),
        "rules": game.rules.options(),
        "position": arrangement_of(game),
    }


class Records:
    """The finished games in some files and folders. A record is named by its path from the folder that holds them all.

    Attributes:
        games: How many there are.
        left_out: The reason for each file that is not used.
    """

    def __init__(self, given: Sequence[PathLike]) -> None:
        self.left_out: dict[str, str] = {}
        usable = {}
        for path in _files_named(given):
            try:
                usable[path.parent.resolve() / path.name] = _described(path)
            except InputError as error:
                self.left_out[str(path)] = str(error)
                print(f"Leaving out {path}. {error}", file=sys.stderr)
        if not usable:
            names = ", ".join(str(name) for name in given)
            raise InputError(f"There is no finished game in {names}. Name records, or their folder.")
        root = os.path.commonpath([path.parent for path in usable])
        self.games = len(usable)
        self._paths = list(usable)
        self._about = [{"file": path.relative_to(root).as_posix()} | about for path, about in usable.items()]

    def setting(self, kept: Sequence[Data]) -> Data:
        """Check that writing the kept parts again would lose no game. Records have no setting in common to return."""
        digests = {record["digest"] for record in self._about}
        for part in kept:
            kept_records = part.get("records")
            if not isinstance(kept_records, list):
                raise InputError("The folder has a dataset that does not list these records. Give another --out.")
            lost = [record["file"] for record in kept_records if record["digest"] not in digests]
            if lost:
                raise InputError(
                    f"The folder has a dataset with the game of {lost[0]}, which is not among these records. "
                    "Put that record back, or give another --out."
                )
        return {}

    def about(self, numbers: range) -> Data:
        """Return what a part with these games says of itself, as it reads back from JSON."""
        return {"records": json.loads(json.dumps(self._about[numbers.start : numbers.stop]))}

    def play(self, numbers: range) -> list[Played]:
        """Load these games, with their notes."""
        played = []
        for number in numbers:
            path = self._paths[number]
            game = Game.load(path)
            notes = Notes.beside(path, game) or Notes.unknown(game)
            played.append(Played(number, game, notes, self._about[number]["file"]))
        return played
