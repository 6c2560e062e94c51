"""What the environments with one table share: their run of games, and showing it."""

from typing import Any

from uno_env._envs.episodes import Episodes
from uno_env._game.game import Game
from uno_env._game.rules import Rules
from uno_env._render.renderer import RENDER_FPS, RENDER_MODES, Renderer

RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}


class OneTable:
    def __init__(self, episodes: Episodes, render_mode: str | None, render_seat: int | str) -> None:
        self._episodes = episodes
        self._renderer = Renderer(render_mode, render_seat, episodes.rules)
        self.render_mode = self._renderer.mode

    @property
    def rules(self) -> Rules:
        """The rules of every game here."""
        return self._episodes.rules

    @property
    def game(self) -> Game:
        """The game being played. It is privileged: read it, and move through `step`.

        Raises:
            RuntimeError: Before the first `reset`.
        """
        return self._episodes.game

    def render(self) -> Any:
        """Show the table as `render_mode` and `render_seat` say.

        Returns:
            Text for "ansi", a `uint8` array of shape `(864, 1200, 3)` for "rgb_array", and None for "human".
        """
        return self._renderer.render(self.game, self._seat_asked())

    def close(self) -> None:
        """Close the window, if there is one."""
        self._renderer.close()

    def _seat_asked(self) -> int:
        return self.game._counting_from()

    def _show(self) -> None:
        """The `human` mode shows every deal and move without being asked."""
        if self.render_mode == "human":
            self.render()
