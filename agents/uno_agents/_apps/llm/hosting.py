"""Starting the OpenEnv server."""

import functools
from collections.abc import Sequence

from uno_agents._apps.llm.env import TextEnv
from uno_agents._apps.sockets import listening_on
from uno_agents._evaluation.scoring import PLAYOUTS
from uno_env import InputError, Rules
from uno_env._checks import check_integer, check_list, needs_extra

SELF = "self"


def openenv(
    rules: Rules | None = None,
    against: Sequence[str] = ("heuristic",),
    reward: str = "win",
    *,
    tries: int = 3,
    playouts: int = PLAYOUTS,
    sessions: int = 256,
    host: str = "127.0.0.1",
    port: int = 8000,
) -> None:
    """Serve `TextEnv` through OpenEnv, until Ctrl-C. See docs/language-models.md. This needs the `openenv` extra.

    Args:
        rules: A `Rules` object, or None for the defaults.
        against: The names of the opponents, or `["self"]` for the client to play every seat.
        reward: As for `TextEnv`.
        tries: As for `TextEnv`.
        playouts: As for `TextEnv`.
        sessions: The most clients at once, up to 4,096. Each has a game of its own.
        host: The address to listen on. There is no password, so anyone who can reach it can play.
        port: 0 for any that is free.

    Raises:
        InputError: If an argument cannot be used.
    """
    names = check_list("against", against, 100)
    sessions = check_integer("--sessions", sessions, 1, 4096)
    if not all(isinstance(name, str) for name in names):
        raise InputError("Each client gets opponents of its own, so give their names, such as 'module:Class'.")
    opponents = None if names == [SELF] else names
    make_env = functools.partial(TextEnv, opponents, reward, tries=tries, playouts=playouts, rules=rules)
    trial = make_env()
    try:
        from uno_agents._apps.llm.server import serve
    except ImportError as error:
        raise InputError(f"Serving through OpenEnv {needs_extra('openenv')} ({error})") from None
    with listening_on(host, port) as listening:
        # One step now, so that no client waits for the compiler.
        _, info = trial.reset()
        trial.step(info["legal_moves"][0])
        name = f"[{host}]" if ":" in host else host
        print(f"OpenEnv is at http://{name}:{listening.getsockname()[1]}\nCtrl-C stops the server.", flush=True)
        serve(make_env, sessions, listening)
