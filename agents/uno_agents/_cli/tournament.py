"""Rate agents on a fixed, versioned suite, and write the results as JSON, CSV and a report."""

import argparse
from pathlib import Path

from uno_agents._arena.lift import check_playouts
from uno_agents._benchmark.suites import SUITES, suite_named
from uno_agents._cli.common import Report, add_json_argument, add_method_arguments
from uno_agents._policies.naming import AGENT_HELP
from uno_env import InputError
from uno_env._toolkit import check_destination, check_integer, check_number, check_path, check_seed

_MISBEHAVED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=AGENT_HELP)
    parser.add_argument("--names", nargs="+", metavar="NAME", help="what to call the agents, one name each")
    parser.add_argument("--suite", default="standard", help=f"{', '.join(SUITES)} (default: %(default)s)")
    parser.add_argument("--games", type=int, help="of each matchup, in place of the suite's own number")
    parser.add_argument("--seed", type=int, default=0)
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
    from uno_agents._benchmark import tournament
    from uno_agents._benchmark.report import wording, writing
    from uno_agents._benchmark.run import isolation, players, pools

    playouts = check_playouts(arguments.method, arguments.playouts)
    suite, seed = suite_named(arguments.suite, arguments.games, playouts), check_seed(arguments.seed)
    timeout, out = (
        check_number("--timeout", arguments.timeout, 0.1, 86_400),
        check_destination(arguments.out, is_folder=True),
    )
    workers = check_integer("--workers", 1 if arguments.workers is None else arguments.workers, 1, pools.MAX_WORKERS)
    if arguments.ray is not None and arguments.workers is not None:
        raise InputError("--ray uses all of the cluster's CPUs. Leave out --workers, or --ray.")
    sources = players.name_entrants(arguments.agents, arguments.names)
    try:
        entrants = {name: players.player_from(name, source, timeout) for name, source in sources.items()}
        if workers > 1 or arguments.ray is not None:
            isolation.host().stop()  # Each worker starts its own.
        with pools.local_pool(workers) if arguments.ray is None else pools.ray_pool(arguments.ray) as pool:
            results = tournament.Tournament(suite, entrants, seed, out).play(pool)
    finally:
        isolation.host().stop()
    lines = wording.summary(results)
    for fault in results["faults"]:
        lines += [wording.fault_line(fault), f"To see its game: uno-party replay {out / fault['record']}"]
    lines.append(f"Report: {out / writing.REPORT_NAME}")
    return Report(results, "\n".join(lines), _MISBEHAVED if results["faults"] else 0)
