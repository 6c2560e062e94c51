"""UNO Party and classic UNO as reinforcement-learning environments. The manual is in docs/."""

from typing import Any

from uno_env import encoding
from uno_env._batch.games import GameBatch
from uno_env._checks import IllegalMoveError, InputError
from uno_env._envs.aec import UnoAECEnv
from uno_env._envs.batch import BatchEnv, BatchStep
from uno_env._envs.collector import Collector, Transitions
from uno_env._envs.parallel import UnoParallelEnv
from uno_env._envs.registration import register_envs
from uno_env._game.game import Game
from uno_env._game.history import Event
from uno_env._game.rules import Rules

__all__ = [
    "BatchEnv",
    "BatchStep",
    "Collector",
    "Event",
    "Game",
    "GameBatch",
    "IllegalMoveError",
    "InputError",
    "Rules",
    "Transitions",
    "encoding",
    "env",
    "parallel_env",
]


def env(render_mode: str | None = None, **options: Any) -> UnoAECEnv:
    """Make the PettingZoo AEC environment.

    Args:
        render_mode: None, "ansi", "rgb_array" or "human".
        **options: The other arguments of `UnoAECEnv`, and the options of `Rules`.

    Returns:
        An environment that needs a `reset` before its first step.

    Raises:
        InputError: If an option is unknown or out of range.
    """
    return UnoAECEnv(render_mode, **options)


def parallel_env(render_mode: str | None = None, **options: Any) -> UnoParallelEnv:
    """Make the PettingZoo Parallel environment.

    Args:
        render_mode: None, "ansi", "rgb_array" or "human".
        **options: The other arguments of `UnoParallelEnv`, and the options of `Rules`.

    Returns:
        An environment that needs a `reset` before its first step.

    Raises:
        InputError: If an option is unknown or out of range.
    """
    return UnoParallelEnv(render_mode, **options)


register_envs()
