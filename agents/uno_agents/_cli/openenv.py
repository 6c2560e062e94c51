"""Serve the game as text through OpenEnv, for training language models."""

import argparse

from uno_agents._apps.llm.hosting import openenv
from uno_agents._cli.common import add_rules_arguments, given, rules_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against", nargs="+", metavar="AGENT", help="default: heuristic. With self, the client plays every seat"
    )
    parser.add_argument("--reward", help="win (the default), or moves to pay each move by rollouts")
    parser.add_argument("--tries", type=int, help="replies for one choice (default: 3)")
    parser.add_argument("--playouts", type=int, metavar="N", help="for each legal move, with --reward moves")
    parser.add_argument("--sessions", type=int, metavar="N", help="clients at once (default: 256)")
    parser.add_argument("--host", help="default: 127.0.0.1, which only this machine can reach")
    parser.add_argument("--port", type=int, help="default: 8000")
    add_rules_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    openenv(
        rules_of(arguments), **given(arguments, "against", "reward", "tries", "playouts", "sessions", "host", "port")
    )
