"""Starting the server."""

import contextlib
import ipaddress
import secrets
import shlex
import socket
import threading
import urllib.parse
import webbrowser
from collections.abc import Sequence
from pathlib import Path

from uno_agents._apps.replay.mistakes import mistakes_in
from uno_agents._apps.session import Session
from uno_agents._apps.sockets import listening_on
from uno_agents._apps.web.labels import LEVELS
from uno_agents._apps.web.offer import Offer, Sharing
from uno_agents._apps.web.rooms import finish_left_tables
from uno_agents._loading.agents import policy_of
from uno_env import Game, InputError, Rules
from uno_env._checks import brief, check_list, check_number, check_seed, needs_extra
from uno_env._encoding.events import extend_key
from uno_env._files import PathLike, check_destination, claimed
from uno_env._game.internals import entries_of
from uno_env._game.rules import check_rules
from uno_env._render.scene import scene_of

_WINDOW = 3


def _address(given: str, port: int) -> tuple[str, str]:
    """Return the host name in an address, and the URL of the start page. A name alone gets the server's port."""
    text = given.strip()
    with contextlib.suppress(ValueError):
        text = f"[{ipaddress.IPv6Address(text)}]"
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(text if "://" in text else f"http://{text}")
        place = parts.netloc.lower()
        if parts.port is None and "://" not in text:
            place += f":{port}"
        if parts.hostname and parts.scheme in ("http", "https") and " " not in text:
            return parts.hostname, f"{parts.scheme}://{place}{parts.path.rstrip('/')}/"
    raise InputError(f"--hostname must look like uno.local, uno.local:8443 or https://uno.local, not {brief(given)}.")


def _command_to_share(port: int, out: Path, window: float, against: Sequence[str]) -> str:
    words = ["uno-party", "play", "--web", "--host", "0.0.0.0", "--port", str(port), "--out", str(out)]
    if window != _WINDOW:
        words += ["--window", f"{window:g}"]
    if against:
        words += ["--against", *against]
    return shlex.join(words)


def _warm_up() -> None:
    """Compile all that a table needs, since compiling later would hold up every table."""
    for name in ("ppo", "casual"):
        game = Game(Rules(num_players=3, max_turns=10), 0)
        Session(game, dict.fromkeys(range(3), policy_of(name))).advance()
        scene_of(game, 0)
    extend_key(0, entries_of(game), 0, False)
    mistakes_in(game, range(len(game.moves)), 0, (), 1)


def web(
    rules: Rules | None = None,
    against: Sequence[str] = (),
    seed: int | None = None,
    *,
    out: PathLike = "runs/web",
    host: str = "127.0.0.1",
    hostname: str | None = None,
    port: int = 8765,
    window: float = _WINDOW,
    no_browser: bool = False,
) -> None:
    """Serve tables to browsers, until Ctrl-C. See docs/web-table.md. This needs the `web` extra.

    Args:
        rules: Those that the start page suggests, or None for the defaults.
        against: Names of agents to offer, beside the three levels. The first is suggested.
        seed: The deal of every table, or None for new ones.
        out: The folder where games are kept.
        host: The address to listen on.
        hostname: By which others reach this machine, if that is not `host`. Behind a proxy, add its port or
            give its whole address, as in `https://uno.local:8443`.
        port: 0 for any that is free.
        window: The seconds for a Speed Play, with several people.
        no_browser: Only print the address.
    """
    try:
        from uno_agents._apps.web.server import server_of
    except ImportError as error:
        raise InputError(f"The table in the browser {needs_extra('web')} ({error})") from None
    out = check_destination(out, is_folder=True)
    window = check_number("--window", window, 0.01, 60)
    rules = check_rules(rules)
    if seed is not None:
        seed = check_seed(seed)
    added = [str(policy_of(name)) for name in check_list("against", against, 100)]
    opponents = list(dict.fromkeys([*LEVELS, *added]))
    suggested = added[0] if added else "ppo"
    with listening_on(host, port) as listening:
        address, port = listening.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        default_name = socket.gethostname() if bound.is_unspecified else host
        name, link = _address(hostname or default_name, port)
        sharing = Sharing(link, _command_to_share(port, out, window, added))
        key = ""
        if hostname or not bound.is_loopback:
            key = secrets.token_urlsafe(16)
            link += f"#start={key}"
        offer = Offer(out, rules, opponents, suggested, seed, window, key, sharing)
        server = server_of(offer, name, is_public=bool(hostname))
        with claimed(out):
            _warm_up()
            finish_left_tables(out, opponents)
            print(f"The table is at {link}\nGames are saved in {out}. Ctrl-C stops the server.", flush=True)
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
            server.run([listening])
