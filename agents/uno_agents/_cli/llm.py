"""Rate a language model through Inspect, on fixed positions or on whole games."""

import argparse

from uno_agents._apps.llm.rating import llm
from uno_agents._apps.llm.report import has_score, text_of
from uno_agents._cli.common import SEED_HELP, Report, add_json_argument, add_rules_arguments, given, rules_of

_NO_SCORE = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        help="as Inspect names it. Settings follow commas: base_url, temperature, reasoning_effort, timeout, Inspect's "
        "other options for generating, and the provider's own, as in hf/NAME,temperature=0.5,device=cpu",
    )
    parser.add_argument("--method", default="positions", help="positions (the default) or games")
    parser.add_argument("--positions", type=int, metavar="N", help="only the first N (default: all)")
    parser.add_argument("--games", type=int, help="default: 80")
    parser.add_argument("--seed", type=int, help=SEED_HELP)
    parser.add_argument("--tries", type=int, help="calls for one choice in a game (default: 3)")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="of a reply (default: the provider's)")
    parser.add_argument("--connections", type=int, metavar="N", help="calls at once (default: the provider's)")
    parser.add_argument(
        "--out",
        default="runs/llm",
        metavar="DIR",
        help="calls that are cached here are not made again (default: %(default)s)",
    )
    add_rules_arguments(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    flags = given(
        arguments, "model", "method", "positions", "out", "max_tokens", "connections", "games", "seed", "tries"
    )
    data = llm(rules=rules_of(arguments), **flags)
    return Report(data, text_of(data), 0 if has_score(data) else _NO_SCORE)
