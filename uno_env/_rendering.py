"""The render modes of the one-table environments."""

from typing import Any

from uno_env._checks import check_choice
from uno_env._game import Game

RENDER_MODES = ["ansi"]


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self.mode = check_choice("render_mode", mode, [None, *RENDER_MODES])

    def render(self, game: Game) -> Any:
        """The view of the seat asked."""
        return None if self.mode is None else game.text(game._counting_from())

    def close(self) -> None:
        """Text holds nothing open."""
