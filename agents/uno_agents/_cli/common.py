"""What the subcommands share."""

import argparse
from typing import Any, NamedTuple

from uno_agents._arena.scoring import PLAYOUTS
from uno_env import Rules
from uno_env._toolkit import SMALL_GAMES, check_path, plain_name

REFUSED, INTERRUPTED = 2, 130


class Report(NamedTuple):
    """What a subcommand found: for --json, for people, and as an exit status."""

    data: dict[str, Any]
    text: str
    status: int = 0


def add_rules_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules",
        metavar="FILE",
        help="a TOML file of options, or a small game's name; --edition and --players win over it",
    )
    parser.add_argument(
        "--edition", help="party-2022 (the default), party-2025, classic, star-wars, zelda or spongebob"
    )
    parser.add_argument("--players", type=int, metavar="N", help="default: 8 in Party, else 4")


def add_method_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        default="wins",
        help="count wins (the default), or score each move by playouts, which takes fewer games",
    )
    parser.add_argument("--playouts", type=int, metavar="N", help=f"pairs of them for a move (default: {PLAYOUTS})")


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, and nothing else, on standard output"
    )


def gives_rules(arguments: argparse.Namespace) -> bool:
    return (arguments.rules, arguments.edition, arguments.players) != (None, None, None)


def rules_of(arguments: argparse.Namespace) -> Rules:
    flags = {"edition": arguments.edition, "num_players": arguments.players}
    options = {name: value for name, value in flags.items() if value is not None}
    if arguments.rules is None:
        return Rules(**options)
    if plain_name(arguments.rules) in SMALL_GAMES and not check_path(arguments.rules).is_file():
        return Rules.small(arguments.rules).replace(**options)
    return Rules.from_file(arguments.rules, **options)
