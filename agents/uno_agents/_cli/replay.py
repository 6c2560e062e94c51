"""Print a saved game, or write it as a GIF, a picture or an HTML page."""

import argparse

from uno_agents._apps.replay.showing import replay
from uno_agents._cli.common import given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", help="a file from play, evaluate or Game.save")
    parser.add_argument("--out", metavar="FILE", help="a .html, .gif, .png or .txt file (default: print the game)")
    parser.add_argument("--seat", type=int, metavar="N", help="show only what this seat knew (default: everything)")
    parser.add_argument("--agent", help="show its view of each decision (default: ppo in a page, else none)")
    parser.add_argument("--moves", default=":", metavar="A:B", help="from the position after A moves to that after B")
    parser.add_argument(
        "--costliest",
        type=int,
        nargs="?",
        const=5,
        metavar="N",
        help="list the N (%(const)s) moves that gave up most, by rollouts",
    )
    parser.add_argument("--width", type=int, default=900, help="of a GIF or picture, in pixels (default: %(default)s)")
    parser.add_argument("--pause", type=float, default=0.8, metavar="SECONDS", help="a move (default: %(default)s)")
    parser.add_argument("--rules", metavar="FILE", help="refuse a record that was not played under these rules")


def run(arguments: argparse.Namespace) -> None:
    replay(**given(arguments, "record", "out", "seat", "agent", "moves", "costliest", "width", "pause", "rules"))
    if arguments.out is not None:
        print(f"Wrote {arguments.out}")
