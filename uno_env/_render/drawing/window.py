"""The window of the `human` mode. It holds no pygame object, so an environment can still be copied and pickled."""

import os
import time
from typing import Any

from uno_env._checks import needs_extra
from uno_env._render.scene import Scene

_UNSEEN_DRIVERS = ("dummy", "offscreen")
_SHARE_OF_SCREEN = 0.85


class NoWindowError(Exception):
    """Its text goes on from the words "a window"."""


def _libraries() -> tuple[Any, Any]:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Or SIGTERM would close the window and not the program.
    try:
        import pygame

        from uno_env._render.drawing import raster
    except ImportError:
        raise NoWindowError(needs_extra("render")) from None
    return pygame, raster


def _open(pygame: Any, width: int, height: int) -> None:
    try:
        pygame.display.init()
        if pygame.display.get_driver() in _UNSEEN_DRIVERS and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error("none was found")
        across, down = pygame.display.get_desktop_sizes()[0]
        fitting = int(min(width, _SHARE_OF_SCREEN * across, _SHARE_OF_SCREEN * down * width / height))
        pygame.display.set_mode((fitting, round(height * fitting / width)))
    except pygame.error as error:
        pygame.display.quit()
        raise NoWindowError(f"needs a screen ({error}).") from None
    pygame.display.set_caption("uno-env")


class Window:
    def __init__(self, frames_per_second: float) -> None:
        self._pause = 1 / frames_per_second
        self._shown_at = 0.0
        self._is_open = False
        self._dismissed = False

    def show(self, scene: Scene | None) -> None:
        """Show a scene when its time comes; None only keeps the window responsive. Closed by hand, it stays shut."""
        if self._dismissed:
            return
        pygame, raster = _libraries()
        if not self._is_open or pygame.display.get_surface() is None:
            _open(pygame, raster.WIDTH, raster.HEIGHT)
            self._is_open = True
        if scene is not None:
            screen = pygame.display.get_surface()
            image = raster.image_of(scene, screen.get_width())
            screen.blit(pygame.image.frombuffer(image.tobytes(), image.size, "RGB"), (0, 0))
            time.sleep(min(max(self._shown_at + self._pause - time.monotonic(), 0), self._pause))
            self._shown_at = time.monotonic()
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
            self._dismissed = True

    def close(self) -> None:
        if self._is_open:
            _libraries()[0].display.quit()
        self._is_open = self._dismissed = False
