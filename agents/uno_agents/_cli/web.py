"""The part of `uno-party play` that serves the table to browsers."""

import argparse
import ipaddress
import secrets
import socket
import threading
import webbrowser

from uno_agents._play.session import Session
from uno_agents._policies.naming import load_named
from uno_agents._policies.scripted import STYLE_NAMES
from uno_env import Game, InputError, Rules
from uno_env._toolkit import check_destination, check_integer, check_number, check_seed, claimed, needs_extra, scene_of

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    web = parser.add_argument_group("in the browser")
    web.add_argument("--web", action="store_true", help="start a server and open the table, for one person or several")
    web.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="to listen on (default: %(default)s)")
    web.add_argument("--hostname", metavar="NAME", help="by which others reach this machine, if that is not --host")
    web.add_argument("--port", type=int, default=8765, help="0 for any that is free (default: %(default)s)")
    web.add_argument("--out", default="runs/web", metavar="DIR", help="where games are kept (default: %(default)s)")
    web.add_argument(
        "--window", type=float, default=3, metavar="SECONDS", help="for a Speed Play, with several people (default: 3)"
    )
    web.add_argument("--no-browser", action="store_true", help="only print the address")


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, check_integer("--port", port, 0, 65_535)), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None


def _warm_up() -> None:
    """So that nobody's first move waits for the compiler."""
    for name in ("ppo", "casual"):
        game = Game(Rules(num_players=3, max_turns=10), 0)
        Session(game, dict.fromkeys(range(3), load_named(name))).advance()
        scene_of(game, 0)


def run(arguments: argparse.Namespace, rules: Rules) -> None:
    if (arguments.save, arguments.resume, arguments.seat) != (None, None, 0):
        raise InputError(
            "With --web, games are saved in --out and resumed by their links. Leave out --save, --resume and --seat."
        )
    try:
        from uno_agents._play.web.server import Offer, serve
    except ImportError as error:
        raise InputError(f"The table in the browser {needs_extra('web')} ({error})") from None
    out, window = check_destination(arguments.out, is_folder=True), check_number("--window", arguments.window, 0.01, 60)
    seed = None if arguments.seed is None else check_seed(arguments.seed)
    for name in arguments.against:
        load_named(name)
    with _listening(arguments.host, arguments.port) as listening, claimed(out):
        address, port = listening.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        name = (arguments.hostname or (socket.gethostname() if bound.is_unspecified else arguments.host)).lower()
        name, key = (
            f"[{name}]" if ":" in name else name,
            "" if bound.is_loopback and not arguments.hostname else secrets.token_urlsafe(16),
        )
        link = f"http://{name}:{port}/" + f"#start={key}" * bool(key)
        _warm_up()
        print(f"The table is at {link}\nGames are saved in {out}. Ctrl-C stops the server.", flush=True)
        if not arguments.no_browser:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        opponents = list(dict.fromkeys([*arguments.against, "ppo", *STYLE_NAMES]))
        serve(Offer(out, rules, opponents, seed, window, key), listening, {name, *_LOOPBACK_NAMES})
