"""Solve a small game, or find an agent's exact exploitability in it."""

import argparse

from uno_agents._cli.common import Report, add_json_argument, given
from uno_agents._loading.names import AGENT_HELP
from uno_agents._solver.solving import solve
from uno_env._game.small_games import SMALL_GAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rules", metavar="GAME", help=f"{', '.join(SMALL_GAMES)}, or a rules file")
    parser.add_argument("--agent", help=f"measure this one, and solve nothing: {AGENT_HELP}")
    parser.add_argument("--against", metavar="AGENT", help="give that agent's exact lift against copies of this one")
    parser.add_argument("--target", type=float, default=1e-4, help="the NashConv to stop at (default: %(default)s)")
    parser.add_argument("--iterations", type=int, default=1000, metavar="N", help="the most (default: %(default)s)")
    parser.add_argument("--out", metavar="DIR", help="default: the first free runs/solve-N")
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    flags = given(arguments, "rules", "target", "iterations", "out", "agent", "against")
    if not arguments.agent:
        flags.setdefault("out", "runs/solve-{}")
    solution = solve(**flags)
    return Report(solution.data, str(solution))
