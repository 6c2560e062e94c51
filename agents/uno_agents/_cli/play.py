"""Take a seat in the terminal or the browser, and play against agents."""

import argparse

from uno_agents._apps.local import terminal
from uno_agents._apps.session import PRINTED_MATCH
from uno_agents._apps.web.hosting import web
from uno_agents._cli.common import add_rules_arguments, given, rules_of
from uno_env import InputError, Rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against", nargs="+", metavar="AGENT", help="they fill the other seats in turn (default: ppo)"
    )
    parser.add_argument("--seat", type=int, metavar="N", help="yours (default: 0, or the one that you had)")
    parser.add_argument("--seed", type=int, help="default: a new deal each time")
    parser.add_argument(
        "--match",
        type=int,
        nargs="?",
        const=PRINTED_MATCH,
        metavar="SCORE",
        help="play to a score (%(const)s), not one round",
    )
    parser.add_argument("--coach", metavar="AGENT", help="who gives hints (default: ppo)")
    parser.add_argument(
        "--save", metavar="FILE", help="where the record goes (default: the first free uno-game-N.json)"
    )
    parser.add_argument("--overwrite", action="store_true", help="let --save replace a file that is already there")
    parser.add_argument("--resume", metavar="RECORD", help="go on with a saved game")
    add_rules_arguments(parser)
    group = parser.add_argument_group("in the browser")
    group.add_argument(
        "--web", action="store_true", help="start a server and open the table, for one person or several"
    )
    group.add_argument("--host", metavar="ADDRESS", help="to listen on (default: 127.0.0.1)")
    group.add_argument(
        "--hostname",
        metavar="NAME",
        help="by which others reach this machine, if not --host; for a proxy, NAME:PORT or its https:// address",
    )
    group.add_argument("--port", type=int, help="0 for any that is free (default: 8765)")
    group.add_argument("--out", metavar="DIR", help="where games are kept (default: runs/web)")
    group.add_argument(
        "--window", type=float, metavar="SECONDS", help="for a Speed Play, with several people (default: 3)"
    )
    group.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> None:
    terminal_only = ("seat", "coach", "save", "overwrite", "resume")
    web_only = ("out", "host", "hostname", "port", "window", "no_browser")
    other_mode = terminal_only if arguments.web else web_only
    if unused := given(arguments, *other_mode):
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in unused)
        raise InputError(
            f"{'With' if arguments.web else 'Without'} --web, {flags} would have no effect. Leave that out."
        )
    rules = rules_of(arguments)
    if arguments.match is not None:
        rules = (rules or Rules()).replace(target_score=arguments.match)
    if arguments.web:
        web(rules, **given(arguments, "against", "seed", *web_only))
    else:
        terminal(rules, **given(arguments, "against", "seed", *terminal_only))
