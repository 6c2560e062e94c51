"""Solve a small game, or find an agent's exact exploitability in it."""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

from uno_agents._arena.progress import Progress
from uno_agents._cli.common import INTERRUPTED, Report, add_json_argument, rules_of
from uno_agents._policies.loading import POLICY_NAME
from uno_agents._policies.naming import AGENT_HELP, load_named
from uno_agents._solver.cfr import Solver
from uno_agents._solver.policies import agent_of, tree_with
from uno_agents._solver.values import worth_of
from uno_env import InputError, Rules
from uno_env._toolkit import (
    SMALL_GAMES,
    Doubles,
    Tree,
    check_destination,
    check_integer,
    check_number,
    check_path,
    claimed,
    first_free,
    needs_extra,
    write_text,
)
from uno_env.encoding import ENV_VERSION

FORMAT = "uno-env-solution"
VERSION = 1
_CHECK_EVERY = 1.25  # Times as many iterations as at the last check.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rules", metavar="GAME", help=f"{', '.join(SMALL_GAMES)}, or a rules file")
    parser.add_argument("--agent", help=f"measure this one, and solve nothing: {AGENT_HELP}")
    parser.add_argument("--target", type=float, default=1e-4, help="the NashConv to stop at (default: %(default)s)")
    parser.add_argument("--iterations", type=int, default=1000, metavar="N", help="the most (default: %(default)s)")
    parser.add_argument("--out", type=check_path, metavar="DIR", help="default: the first free runs/solve-N")
    parser.set_defaults(edition=None, players=None)
    add_json_argument(parser)


def _rules(arguments: argparse.Namespace) -> Rules:
    is_name = not check_path(arguments.rules).exists() and not Path(arguments.rules).suffix
    return Rules.small(arguments.rules) if is_name else rules_of(arguments)


def _measured(tree: Tree, policy: Doubles) -> tuple[dict[str, Any], list[str]]:
    rewards, wins = worth_of(tree, policy), worth_of(tree, policy, wins_only=True)
    data = {"format": FORMAT, "version": VERSION, "env_version": ENV_VERSION, "nash_conv": rewards.nash_conv}
    data |= {"information_states": len(tree.states), "histories": tree.histories, **rewards._asdict()}
    data |= {"lift": sum(wins.values), "best_response_lift": sum(wins.best_responses), "rules": tree.rules.options()}
    return data, [
        f"The game has {len(tree.states):,} information states and {tree.histories:,} histories.",
        f"NashConv: {rewards.nash_conv:.6f}. That is what all seats together could gain, each by changing alone.",
        *(
            f"Seat {seat} expects {value:+.4f}, and its best response {best:+.4f}."
            for seat, (value, best) in enumerate(zip(*rewards, strict=True))
        ),
        f"Among its copies, its lift is {data['lift']:.4f}, and the best possible {data['best_response_lift']:.4f}.",
    ]


def _converge(tree: Tree, solver: Solver, arguments: argparse.Namespace, curve: list[dict[str, Any]]) -> None:
    progress, started = Progress(arguments.iterations, "iterations"), time.monotonic()
    while solver.iterations < arguments.iterations and not (curve and curve[-1]["nash_conv"] <= arguments.target):
        solver.iterate()
        if not curve or solver.iterations >= min(_CHECK_EVERY * curve[-1]["iteration"], arguments.iterations):
            found = worth_of(tree, solver.average_policy()).nash_conv
            curve.append({"iteration": solver.iterations, "nash_conv": found, "seconds": time.monotonic() - started})
        progress.tell(solver.iterations, f" NashConv was {curve[-1]['nash_conv']:.6f} at {curve[-1]['iteration']:,}.")


def _solve(tree: Tree, arguments: argparse.Namespace, out: Path) -> Report:
    solver, curve, status = Solver(tree), list[dict[str, Any]](), 0
    try:
        _converge(tree, solver, arguments, curve)
    except KeyboardInterrupt:
        print("Stopping. The policy so far is saved.", file=sys.stderr)
        status = INTERRUPTED
    agent_of(tree, policy := solver.average_policy()).save(out / POLICY_NAME)
    data, lines = _measured(tree, policy)
    data |= {"game": arguments.rules, "iterations": solver.iterations, "curve": curve, "policy": str(out / POLICY_NAME)}
    write_text(out / "solution.json", json.dumps(data, indent=1) + "\n")
    lines.append(f"After {solver.iterations:,} iterations. Policy: {out / POLICY_NAME}")
    try:
        from uno_agents._solver.convergence import draw_convergence
    except ImportError:
        lines.append(f"The plot {needs_extra('render')}")
    else:
        draw_convergence(curve, arguments.rules, out / "convergence.png")
    return Report(data, "\n".join(lines), status)


def _check_unused(out: Path) -> None:
    if (check_destination(out, is_folder=True) / POLICY_NAME).exists():
        raise InputError(f"{out} already holds a policy. Give another --out.")


def run(arguments: argparse.Namespace) -> Report:
    rules, agents = _rules(arguments), [] if arguments.agent is None else [load_named(arguments.agent)]
    check_integer("--iterations", arguments.iterations, 1, 10**9)
    check_number("--target", arguments.target, 0, 100)
    if agents and arguments.out is not None:
        raise InputError("Measuring an agent saves nothing. Leave out --out, or --agent.")
    if not agents:
        _check_unused(arguments.out or Path("runs", "solve-0"))
    walking = Progress(100, "per cent of the tree")
    tree, policies = tree_with(rules, agents, lambda done, deals: walking.tell(100 * done // deals))
    if agents:
        data, lines = _measured(tree, policies[0])
        return Report(data | {"game": arguments.rules, "agent": arguments.agent}, "\n".join(lines))
    if not len(tree.states):
        raise InputError("Nobody ever has a choice under these rules, so there is nothing to solve.")
    with claimed(out := arguments.out or first_free(Path("runs", "solve-{}"), is_folder=True)):
        _check_unused(out)
        return _solve(tree, arguments, out)
