"""Rate agents on a fixed, versioned suite, and write the results as JSON, CSV and a report."""

import argparse
from pathlib import Path

from uno_agents._benchmark.report import wording, writing
from uno_agents._benchmark.suites import SUITES
from uno_agents._benchmark.tournament import tournament
from uno_agents._cli.common import SEED_HELP, Report, add_json_argument, add_method_arguments, given
from uno_agents._loading.names import AGENT_HELP
from uno_env import InputError
from uno_env._files import check_path

_MISBEHAVED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=AGENT_HELP)
    parser.add_argument("--names", nargs="+", metavar="NAME", help="what to call the agents, one name each")
    parser.add_argument("--suite", default="standard", help=f"{', '.join(SUITES)} (default: %(default)s)")
    parser.add_argument("--games", type=int, help="of each matchup, in place of the suite's own numbers")
    parser.add_argument("--seed", type=int, help=SEED_HELP)
    parser.add_argument(
        "--out",
        type=check_path,
        default=Path("runs", "tournament"),
        metavar="DIR",
        help="an unfinished run here is resumed, and a finished one is moved to earlier-N (default: %(default)s)",
    )
    parser.add_argument("--workers", type=int, metavar="N", help="processes on this machine (default: 1)")
    parser.add_argument("--ray", metavar="ADDRESS", help="play on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT")
    parser.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS", help="for one call of an agent (default: %(default)s)"
    )
    add_method_arguments(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    agents = arguments.agents
    names = arguments.names
    out = arguments.out
    if names and (len(names) != len(agents) or len(set(names)) < len(names)):
        raise InputError(f"--names needs {len(agents)} different names, one for each agent.")
    flags = given(arguments, "suite", "games", "seed", "out", "workers", "ray", "timeout", "method", "playouts")
    if names:
        agents = dict(zip(names, agents, strict=True))
    results = tournament(agents, **flags)
    lines = wording.summary(results)
    for fault in results["faults"]:
        lines += [wording.fault_line(fault), f"To see its game: uno-party replay {out / fault['record']}"]
    lines.append(f"Report: {out / writing.REPORT_NAME}")
    return Report(results, "\n".join(lines), _MISBEHAVED if results["faults"] else 0)
