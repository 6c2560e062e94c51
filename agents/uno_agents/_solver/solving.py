"""The solver's public functions."""

import contextlib
import dataclasses
import itertools
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._evaluation.digests import source_of
from uno_agents._evaluation.progress import Interrupted, progress_bar
from uno_agents._loading.agents import POLICY_NAME, policy_of
from uno_agents._policies.tabular import TabularAgent, TabularPolicy
from uno_agents._solver.cfr import Solver
from uno_agents._solver.policies import policy_on_tree, tabular_agent, tree_for
from uno_agents._solver.values import best_policy, worth_of
from uno_env import InputError, Rules
from uno_env._checks import brief, check_integer, check_number, needs_extra
from uno_env._files import PathLike, check_destination, check_path, output_folder, write_text
from uno_env._game.headers import header_of
from uno_env._jit.decorators import Doubles
from uno_env._seats.adapter import AgentLike, adapt
from uno_env._tree import KEY, Tree, tree_of

FORMAT, VERSION = "uno-env-solution", 1
_CHECK_EVERY = 1.25  # Times as many iterations as at the last check.
_PARTS = 40  # A seat that sees the deal answers each deal by itself, so its much larger tree is walked in parts.
Data = dict[str, Any]


def _rules_of(given: Rules | PathLike) -> Rules:
    if isinstance(given, Rules):
        return given
    if isinstance(given, str) and not (check_path(given).exists() or Path(given).suffix):
        return Rules.small(given)
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"rules must be a Rules object, a small game's name or a rules file, not {brief(given)}.")
    return Rules.from_file(given)


def _with_choices(tree: Tree) -> Tree:
    if not len(tree.states):
        raise InputError("Nobody ever has a choice under these rules, so there is nothing to solve.")
    return tree


def nash_conv(agent: AgentLike, rules: Rules | PathLike) -> float:
    """The sum over the seats of what each could gain by changing its policy alone. It is exact, and 0 at equilibrium.

    The game is walked once, and kept for the next call.

    Args:
        agent: An agent with `probabilities(views)` or `assess`, or anything that `load` takes.
        rules: Of a small game: a `Rules` object, a name such as "duel-small", or a rules file.

    Raises:
        InputError: If the game is too large, or the agent gives no probabilities.
    """
    return worth_of(*policy_on_tree(policy_of(agent), _rules_of(rules))).nash_conv


def best_response(agent: AgentLike, rules: Rules | PathLike) -> TabularAgent:
    """The exact best response, in every seat, to copies of an agent.

    Args:
        agent: As for `nash_conv`.
        rules: As for `nash_conv`.

    Raises:
        InputError: If the game is too large, or the agent gives no probabilities.
    """
    tree, policy = policy_on_tree(policy_of(agent), _rules_of(rules))
    return tabular_agent(tree, best_policy(_with_choices(tree), policy))


@dataclasses.dataclass(frozen=True)
class Solution:
    """What `solve` returns.

    Attributes:
        agent: The policy, as an agent for these rules.
        nash_conv: Its exact NashConv.
        data: What `solution.json` holds.
    """

    agent: TabularAgent
    nash_conv: float
    data: Data = dataclasses.field(repr=False)

    def worth_of_seeing(self) -> float:
        """The reward that a seat gains, on average, if it sees every hand while the others keep to this policy."""
        rules, total = self.agent.rules, 0.0
        for seat, part in itertools.product(range(rules.num_players), range(_PARTS)):
            tree = tree_of(rules, peeker=seat, part=slice(part, None, _PARTS))
            table = adapt(self.agent)
            assert isinstance(table, TabularPolicy)
            policy = np.append(np.ones(rules.num_players), table.look_up(tree.states[:, KEY], tree.sizes())[0])
            total += worth_of(tree, policy).best_responses[seat]
        return total / rules.num_players - float(np.mean(self.data["best_responses"]))

    def __str__(self) -> str:
        data = self.data
        seats, among = enumerate(zip(data["values"], data["best_responses"], strict=True)), data.get("against")
        lines = [
            f"The game has {data['information_states']:,} information states and {data['histories']:,} histories.",
            f"NashConv: {self.nash_conv:.6f}. That is what all seats together could gain, each by changing alone.",
            *(f"Seat {seat} expects {own:+.4f}, and its best response {best:+.4f}." for seat, (own, best) in seats),
            f"Among {among or 'its copies'}, its lift is {data['lift']:.4f}, and the best possible "
            f"{data['best_response_lift']:.4f}.",
        ]
        lines += [f"After {data['iterations']:,} iterations."] if "iterations" in data else []
        return "\n".join(lines + [f"Policy: {data.get('policy')}"] * bool(data.get("policy")))


def _measured(tree: Tree, policy: Doubles, about: Data, others: Doubles | None = None) -> Solution:
    rewards, wins = worth_of(tree, policy), worth_of(tree, policy, wins_only=True, others=others)
    size = tree.rules.num_players // tree.rules.num_teams
    data = header_of(FORMAT, VERSION) | {"nash_conv": rewards.nash_conv, "information_states": len(tree.states)}
    data |= {"histories": tree.histories, "longest": tree.longest, **rewards._asdict(), "lift": sum(wins.values) / size}
    data |= {"best_response_lift": sum(wins.best_responses) / size, "rules": tree.rules.options()}
    return Solution(tabular_agent(tree, policy), rewards.nash_conv, data | about)


def _converge(tree: Tree, solver: Solver, target: float, iterations: int, curve: list[Data]) -> None:
    started = time.monotonic()
    with progress_bar(iterations, "iterations") as bar:
        while solver.iterations < iterations and not (curve and curve[-1]["nash_conv"] <= target):
            solver.iterate()
            if not curve or solver.iterations >= min(_CHECK_EVERY * curve[-1]["iteration"], iterations):
                found = worth_of(tree, solver.average_policy()).nash_conv
                curve.append(
                    {"iteration": solver.iterations, "nash_conv": found, "seconds": time.monotonic() - started}
                )
                bar.set_postfix_str(f"NashConv {found:.6f}", refresh=False)
            bar.update()


def _save(solution: Solution, folder: Path) -> None:
    solution.agent.save(folder / POLICY_NAME)
    write_text(folder / "solution.json", json.dumps(solution.data, indent=1) + "\n")
    try:
        from uno_agents._solver.convergence import draw_convergence
    except ImportError:
        print(f"The plot {needs_extra('render')}", file=sys.stderr)
    else:
        draw_convergence(solution.data["curve"], solution.data["game"] or "", folder / "convergence.png")


def _check_unused(out: PathLike | None) -> None:
    if out is not None and (check_destination(out, is_folder=True) / POLICY_NAME).exists():
        raise InputError(f"{out} already holds a policy. Give another --out.")


def solve(
    rules: Rules | PathLike,
    target: float = 1e-4,
    *,
    iterations: int = 1000,
    out: PathLike | None = None,
    agent: AgentLike | None = None,
    against: AgentLike | None = None,
) -> Solution:
    """Find an equilibrium of a small game, by predictive CFR+. Ctrl-C saves the policy so far.

    Args:
        rules: As for `nash_conv`.
        target: The NashConv to stop at.
        iterations: The most to make.
        out: A folder for the policy, `solution.json` and a plot.
        agent: Measure this one exactly, and solve nothing.
        against: Give that agent's lift among copies of this one, and not of itself.

    Raises:
        InputError: If an argument cannot be used, or the game is too large.
    """
    about: Data = {"game": None if isinstance(rules, Rules) else str(rules)}
    rules, target = _rules_of(rules), check_number("--target", target, 0, 100)
    iterations = check_integer("--iterations", iterations, 1, 10**9)
    if agent is not None:
        if out is not None:
            raise InputError("Measuring an agent saves nothing. Leave out --out, or --agent.")
        players = {name: policy_of(own) for name, own in (("agent", agent), ("against", against)) if own is not None}
        (tree, policy), *others = (policy_on_tree(player, rules) for player in players.values())
        about |= {name: source_of(player) for name, player in players.items()}
        return _measured(tree, policy, about, others[0][1] if others else None)
    if against is not None:
        raise InputError("--against needs an agent to measure. Add --agent.")
    _check_unused(out)
    solver, curve, stopped = Solver(tree := _with_choices(tree_for(rules, with_views=False))), list[Data](), False
    with contextlib.nullcontext() if out is None else output_folder(out) as folder:
        _check_unused(folder)
        try:
            _converge(tree, solver, target, iterations, curve)
        except KeyboardInterrupt:
            stopped = True
        about |= {"iterations": solver.iterations, "curve": curve, "policy": folder and str(folder / POLICY_NAME)}
        solution = _measured(tree, solver.average_policy(), about)
        if folder is not None:
            _save(solution, folder)
    if stopped:
        raise Interrupted(f"Stopped.\n{solution}", solution.data)
    return solution
