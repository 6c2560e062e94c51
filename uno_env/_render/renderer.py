"""The render modes of the one-table environments. Drawing libraries are imported only when a mode needs them."""

import warnings
from typing import Any

import numpy as np

from uno_env._checks import InputError, brief, check_choice, check_integer, is_integer, plain_name
from uno_env._game.game import Game
from uno_env._game.rules import Rules
from uno_env._render.ansi import say, scene_text
from uno_env._render.drawing import painter
from uno_env._render.drawing.window import NoWindowError, Window
from uno_env._render.scene import Scene, scene_of

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 2
EVERYTHING = "all"
ASKED = "asked"


def _check_seat(seat: Any, rules: Rules) -> int | str:
    if is_integer(seat):
        return check_integer("render_seat", seat, 0, rules.num_players - 1)
    if isinstance(seat, str) and plain_name(seat) in (EVERYTHING, ASKED):
        return plain_name(seat)
    raise InputError(f"render_seat must be {EVERYTHING!r}, {ASKED!r} or a seat's number, not {brief(seat)}.")


class Renderer:
    def __init__(self, mode: str | None, seat: int | str, rules: Rules) -> None:
        self.mode = check_choice("render_mode", mode, [None, *RENDER_MODES])
        self._seat = _check_seat(seat, rules)
        self._window = Window(RENDER_FPS) if self.mode == "human" else None
        self._shown: Scene | None = None
        if self.mode == "rgb_array":
            painter("raster", "render_mode='rgb_array'")

    def render(self, game: Game, asked: int) -> Any:
        if self.mode is None:
            warnings.warn("render() shows nothing without a render_mode, such as 'ansi'.", stacklevel=3)
            return None
        scene = scene_of(game, self._seat if isinstance(self._seat, int) else asked if self._seat == ASKED else None)
        if self.mode == "ansi":
            return scene_text(scene)
        if self.mode == "rgb_array":
            return np.array(painter("raster", "A picture").image_of(scene))
        return self._show(scene)

    def close(self) -> None:
        self._shown = None
        if self._window is not None:
            self._window.close()

    def _show(self, scene: Scene) -> None:
        """A move that the viewer does not see takes no frame, or the pause would give it away."""
        is_new, self._shown = scene != self._shown, scene
        if self._window is not None:
            try:
                self._window.show(scene if is_new else None)
                return
            except NoWindowError as error:
                self._window = None
                warnings.warn(f"render_mode='human' prints text, because a window {error}", stacklevel=4)
        if is_new:
            say(scene_text(scene))
