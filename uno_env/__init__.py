"""UNO Party and classic UNO as reinforcement-learning environments. The manual is in docs/."""

from typing import Any

from uno_env import encoding
from uno_env._checks import IllegalMoveError, InputError
from uno_env._envs.aec import UnoAECEnv
from uno_env._envs.batch import BatchEnv, BatchStep
from uno_env._envs.parallel import UnoParallelEnv
from uno_env._envs.registration import register_envs
from uno_env._game.game import Game
from uno_env._game.history import Event
from uno_env._game.rules import Rules

__all__ = [
    "BatchEnv",
    "BatchStep",
    "Event",
    "Game",
    "IllegalMoveError",
    "InputError",
    "Rules",
    "encoding",
    "env",
    "parallel_env",
]


def env(render_mode: str | None = None, **options: Any) -> UnoAECEnv:
    """The PettingZoo AEC environment. It takes the options of `Rules`, and those in docs/environments.md."""
    return UnoAECEnv(render_mode, **options)


def parallel_env(render_mode: str | None = None, **options: Any) -> UnoParallelEnv:
    """The PettingZoo Parallel environment, with the same options as `env`."""
    return UnoParallelEnv(render_mode, **options)


register_envs()
