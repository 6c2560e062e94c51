"""A finished game, as each source of a dataset hands it over."""

from typing import NamedTuple

from uno_agents._evaluation.notes import Notes
from uno_env import Game


class Played(NamedTuple):
    number: int
    """Its place in the dataset."""
    game: Game
    notes: Notes
    record: str | None = None
    """The name of its record, if it came from one."""
