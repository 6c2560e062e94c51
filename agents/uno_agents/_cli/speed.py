"""Measure speed beside other card-game libraries, where they are installed."""

import argparse

from uno_agents._cli.common import Report, add_json_argument, add_rules_arguments, rules_of
from uno_env._toolkit import check_choice, check_integer, check_number

_SLOW = ("train", "stock_ppo", "pgx_leduc", "pgx_sparrow", "gpu_train", "gpu_pgx")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="also measure training and Pgx, which takes minutes")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="just these, such as: batch rlcard")
    parser.add_argument("--repeats", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=0.4, help="for each in a repeat (default: %(default)s)")
    add_rules_arguments(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    from uno_agents._speed.suite import WORKLOADS, measure, table_of

    usual = [name for name in WORKLOADS if arguments.full or name not in _SLOW]
    names = [check_choice("workload", name, list(WORKLOADS)) for name in arguments.only or usual]
    repeats, seconds = (
        check_integer("--repeats", arguments.repeats, 1, 1000),
        check_number("--seconds", arguments.seconds, 0, 600),
    )
    result = measure(names, rules_of(arguments), repeats, seconds)
    return Report(result, table_of(result))
