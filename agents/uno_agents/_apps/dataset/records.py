"""Saved games as the source of a dataset."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from uno_agents._evaluation.notes import Notes
from uno_env import Game, InputError
from uno_env._files import PathLike, check_path
from uno_env._game.internals import arrangement_of
from uno_env._game.records import is_record

Data = dict[str, Any]


def _in_natural_order(path: Path) -> list[str | int]:
    """So that game-2 comes before game-10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", path.name))]


def _files_in(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"There is no record or folder {path}. Check the path.")
    yield from sorted(path.glob("[!.]*.[jJ][sS][oO][nN]"), key=_in_natural_order) if path.is_dir() else [path]


def _described(path: Path) -> Data:
    """Raises `InputError` for any file that is of no use."""
    if not is_record(path):
        raise InputError("It is not a game record.")
    if (game := Game.load(path)).winner is None and not game.cut_off:
        raise InputError("It was not played to the end.")
    contents = [game.seed, game.moves], Notes.beside(path, game)
    digest, notes = (hashlib.sha256(json.dumps(own).encode()).hexdigest()[:16] for own in contents)
    return {"digest": digest, "notes": notes, "rules": game.rules.options(), "position": arrangement_of(game)}


class Records:
    """A record is named by its path from the folder that holds them all."""

    def __init__(self, given: Sequence[PathLike]) -> None:
        self.left_out: dict[str, str] = {}
        usable = {}
        for path in {one.resolve(): one for own in given for one in _files_in(check_path(own))}.values():
            try:
                usable[path.parent.resolve() / path.name] = _described(path)
            except InputError as error:
                self.left_out[str(path)] = str(error)
                print(f"Leaving out {path}. {error}", file=sys.stderr)
        if not usable:
            raise InputError(
                f"There is no finished game in {', '.join(map(str, given))}. Name records, or their folder."
            )
        root = os.path.commonpath([path.parent for path in usable])
        self._paths, self.games = [*usable], len(usable)
        self._about = [{"file": path.relative_to(root).as_posix()} | own for path, own in usable.items()]

    def setting(self, kept: Sequence[Data]) -> Data:
        """Parts are written again only if that loses no game."""
        ours = {own["digest"] for own in self._about}
        for part in kept:
            if not isinstance(theirs := part.get("records"), list):
                raise InputError("The folder has a dataset that does not list these records. Give another --out.")
            if lost := [own["file"] for own in theirs if own["digest"] not in ours]:
                raise InputError(
                    f"The folder has a dataset with the game of {lost[0]}, which is not among these records. "
                    "Put that record back, or give another --out."
                )
        return {}

    def about(self, numbers: range) -> Data:
        return {"records": json.loads(json.dumps(self._about[numbers.start : numbers.stop]))}

    def play(self, numbers: range) -> list[tuple[Any, ...]]:
        found = []
        for number in numbers:
            game = Game.load(self._paths[number])
            notes = Notes.beside(self._paths[number], game) or Notes.unknown(game)
            found.append((number, game, notes, self._about[number]["file"]))
        return found
