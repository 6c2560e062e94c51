"""What the subcommands share."""

import argparse
from typing import Any, NamedTuple

from uno_agents._evaluation.scoring import PLAYOUTS
from uno_env import Rules
from uno_env._checks import plain_name
from uno_env._files import check_path
from uno_env._game.small_games import SMALL_GAMES

# Exit statuses.
REFUSED = 2
INTERRUPTED = 130

SEED_HELP = "default: a new one, which is reported"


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
        help="count wins (the default), or score each move by rollouts, which takes fewer games",
    )
    parser.add_argument("--playouts", type=int, metavar="N", help=f"pairs of rollouts for a move (default: {PLAYOUTS})")


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, and nothing else, on standard output"
    )


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return those of these flags that have a value, as keyword arguments."""
    values = {name: getattr(arguments, name) for name in names}
    return {name: value for name, value in values.items() if value is not None and value is not False}


def rule_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of the rules that have flags of their own, where those were given."""
    flags = {"edition": arguments.edition, "num_players": arguments.players}
    return {name: value for name, value in flags.items() if value is not None}


def rules_of(arguments: argparse.Namespace) -> Rules | None:
    """Return the rules that the flags give, or None if they give none."""
    options = rule_options(arguments)
    if arguments.rules is None:
        return Rules(**options) if options else None
    if plain_name(arguments.rules) in SMALL_GAMES and not check_path(arguments.rules).is_file():
        return Rules.small(arguments.rules).replace(**options)
    return Rules.from_file(arguments.rules, **options)
