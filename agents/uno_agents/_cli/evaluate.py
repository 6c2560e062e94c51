"""Measure an agent's lift among copies of one opponent."""

import argparse
import dataclasses

from uno_agents import evaluate
from uno_agents._cli.common import Report, add_json_argument, add_rules_arguments, rules_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help="a built-in name, a model's path, or module:object")
    parser.add_argument("--against", default="heuristic", metavar="AGENT", help="default: %(default)s")
    parser.add_argument("--games", type=int, default=20_000, help="rounded up to whole deals (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    add_rules_arguments(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    rules = rules_of(arguments)
    lift = evaluate(arguments.agent, arguments.against, rules, arguments.games, arguments.seed)
    setting = {"agent": arguments.agent, "against": arguments.against, "seed": arguments.seed}
    return Report(
        dataclasses.asdict(lift) | setting | {"players": rules.num_players, "rules": rules.options()},
        f"Lift of {arguments.agent} among {arguments.against}, {rules.num_players} players, {rules.edition}: {lift}",
    )
