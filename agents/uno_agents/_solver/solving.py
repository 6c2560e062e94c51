"""The solver's public functions."""

import contextlib
import dataclasses
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._evaluation.digests import source_of
from uno_agents._evaluation.playing import seat_agents
from uno_agents._evaluation.progress import Interrupted, progress_bar
from uno_agents._loading.agents import POLICY_NAME, policy_of
from uno_agents._policies.tabular import TabularAgent, TabularPolicy
from uno_agents._solver.cfr import Solver
from uno_agents._solver.policies import policy_on_tree, tabular_agent, tree_for
from uno_agents._solver.values import best_policy, rewards_of, values_of
from uno_env import InputError, Rules
from uno_env._checks import brief, check_integer, check_list, check_number, needs_extra
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._files import PathLike, check_destination, check_path, output_folder, write_text
from uno_env._game.headers import header_of
from uno_env._jit.decorators import Doubles
from uno_env._seats.adapter import AgentLike, adapt
from uno_env._tree import KEY, Tree, tree_of

FORMAT = "uno-env-solution"
VERSION = 1
_CHECK_EVERY = 1.25  # Times as many iterations as at the last check.
_PARTS = 40  # A seat that sees the deal answers each deal by itself, so its much larger tree is walked in parts.
Data = dict[str, Any]


def _rules_of(given: Rules | PathLike) -> Rules:
    """Return the rules that a `Rules` object, a small game's name or a rules file stands for."""
    if isinstance(given, Rules):
        return given
    if isinstance(given, str) and not (check_path(given).exists() or Path(given).suffix):
        return Rules.small(given)
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"rules must be a Rules object, a small game's name or a rules file, not {brief(given)}.")
    return Rules.from_file(given)


def _check_has_choices(tree: Tree) -> None:
    if not len(tree.states):
        raise InputError("Nobody ever has a choice under these rules, so there is nothing to solve.")


def nash_conv(agent: AgentLike, rules: Rules | PathLike) -> float:
    """The sum over the seats of what each could gain by changing its policy alone. It is exact, and 0 at equilibrium.

    The game is walked once, and kept for the next call.

    Args:
        agent: An agent with `probabilities(views)` or `assess`, a `mixture` of those, or anything that `load` takes.
        rules: Of a small game: a `Rules` object, a name such as "duel-small", or a rules file.

    Raises:
        InputError: If the game is too large, or the agent gives no probabilities.
    """
    tree, policy = policy_on_tree(policy_of(agent), _rules_of(rules))
    return values_of(tree, policy).nash_conv


def best_response(agent: AgentLike, rules: Rules | PathLike) -> TabularAgent:
    """The exact best response, in every seat, to copies of an agent.

    Args:
        agent: As for `nash_conv`.
        rules: As for `nash_conv`.

    Raises:
        InputError: If the game is too large, or the agent gives no probabilities.
    """
    tree, policy = policy_on_tree(policy_of(agent), _rules_of(rules))
    _check_has_choices(tree)
    return tabular_agent(tree, best_policy(tree, policy))


def payoffs(agents: Sequence[AgentLike], rules: Rules | PathLike) -> NDArray[np.float64]:
    """Each seat's exact mean "win" reward in a small game, as an array of shape `(players,)`.

    Args:
        agents: One for each seat, each as for `nash_conv`. They keep to their seats.
        rules: As for `nash_conv`.

    Raises:
        InputError: If there is not one agent for each seat, the game is too large, or an agent gives no probabilities.
    """
    rules = _rules_of(rules)
    if len(check_list("agents", agents, MAX_PLAYERS)) != rules.num_players:
        raise InputError(f"There are {len(agents)} agents for {rules.num_players} seats. Give one for each seat.")
    different_agents, order = seat_agents(agents)
    policies = [policy_on_tree(agent, rules)[1] for agent in different_agents]
    return rewards_of(tree_for(rules, with_views=True), [policies[number] for number in order])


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
        rules = self.agent.rules
        table = adapt(self.agent)
        assert isinstance(table, TabularPolicy)
        total = 0.0
        for seat in range(rules.num_players):
            for part in range(_PARTS):
                tree = tree_of(rules, peeker=seat, part=slice(part, None, _PARTS))
                probabilities = table.look_up(tree.states[:, KEY], tree.sizes())[0]
                policy = np.append(np.ones(rules.num_players), probabilities)
                total += values_of(tree, policy).best_responses[seat]
        return total / rules.num_players - float(np.mean(self.data["best_responses"]))

    def __str__(self) -> str:
        data = self.data
        lines = [
            f"The game has {data['information_states']:,} information states and {data['histories']:,} histories.",
            f"NashConv: {self.nash_conv:.6f}. That is what all seats together could gain, each by changing alone.",
        ]
        for seat, value in enumerate(data["values"]):
            best = data["best_responses"][seat]
            lines.append(f"Seat {seat} expects {value:+.4f}, and its best response {best:+.4f}.")
        opponents = data.get("against") or "its copies"
        lines.append(
            f"Among {opponents}, its lift is {data['lift']:.4f}, and the best possible "
            f"{data['best_response_lift']:.4f}."
        )
        if "iterations" in data:
            lines.append(f"After {data['iterations']:,} iterations.")
        if data.get("policy"):
            lines.append(f"Policy: {data['policy']}")
        return "\n".join(lines)


def _solution_of(tree: Tree, policy: Doubles, about: Data, others: Doubles | None = None) -> Solution:
    """Measure a policy exactly. Its lift is among `others`, if given, and `about` is added to the data."""
    rewards = values_of(tree, policy)
    wins = values_of(tree, policy, wins_only=True, others=others)
    team_size = tree.rules.num_players // tree.rules.num_teams
    data = {
        **header_of(FORMAT, VERSION),
        "nash_conv": rewards.nash_conv,
        "information_states": len(tree.states),
        "histories": tree.histories,
        "longest": tree.longest,
        "values": rewards.values,
        "best_responses": rewards.best_responses,
        "lift": sum(wins.values) / team_size,
        "best_response_lift": sum(wins.best_responses) / team_size,
        "rules": tree.rules.options(),
        **about,
    }
    return Solution(tabular_agent(tree, policy), rewards.nash_conv, data)


def _measure_agent(rules: Rules, agent: AgentLike, against: AgentLike | None, about: Data) -> Solution:
    """Measure an agent exactly, with its lift among copies of `against` or else of itself."""
    measured = policy_of(agent)
    opponent = None if against is None else policy_of(against)
    tree, policy = policy_on_tree(measured, rules)
    sources = {"agent": source_of(measured)}
    others = None
    if opponent is not None:
        _, others = policy_on_tree(opponent, rules)
        sources["against"] = source_of(opponent)
    return _solution_of(tree, policy, about | sources, others)


def _converge(tree: Tree, solver: Solver, target: float, iterations: int, curve: list[Data]) -> None:
    """Iterate until NashConv reaches the target or the iterations run out. Each check adds a point to `curve`."""
    started = time.monotonic()
    next_check = 1.0
    with progress_bar(iterations, "iterations") as bar:
        reached_target = False
        while solver.iterations < iterations and not reached_target:
            solver.iterate()
            if solver.iterations >= next_check:
                gap = values_of(tree, solver.average_policy()).nash_conv
                seconds = time.monotonic() - started
                curve.append({"iteration": solver.iterations, "nash_conv": gap, "seconds": seconds})
                bar.set_postfix_str(f"NashConv {gap:.6f}", refresh=False)
                reached_target = gap <= target
                next_check = min(_CHECK_EVERY * solver.iterations, iterations)
            bar.update()


def _save(solution: Solution, folder: Path) -> None:
    """Write the policy, `solution.json` and, if matplotlib is installed, the plot."""
    solution.agent.save(folder / POLICY_NAME)
    write_text(folder / "solution.json", json.dumps(solution.data, indent=1) + "\n")
    try:
        from uno_agents._solver.convergence import draw_convergence
    except ImportError:
        print(f"The plot {needs_extra('render')}", file=sys.stderr)
    else:
        draw_convergence(solution.data["curve"], solution.data["game"] or "", folder / "convergence.png")


def _check_unused(out: PathLike | None) -> None:
    """Refuse a folder that already holds a policy."""
    if out is not None and (check_destination(out, is_folder=True) / POLICY_NAME).exists():
        raise InputError(f"{out} already holds a policy. Give another --out.")


def _find_equilibrium(rules: Rules, target: float, iterations: int, out: PathLike | None, about: Data) -> Solution:
    """Run the solver, and save what it has found to `out`, even after Ctrl-C."""
    _check_unused(out)
    tree = tree_for(rules, with_views=False)
    _check_has_choices(tree)
    solver = Solver(tree)
    curve: list[Data] = []
    was_interrupted = False
    with contextlib.nullcontext() if out is None else output_folder(out) as folder:
        _check_unused(folder)  # Another run may have written there while the tree was walked.
        try:
            _converge(tree, solver, target, iterations, curve)
        except KeyboardInterrupt:
            was_interrupted = True
        policy_path = None if folder is None else str(folder / POLICY_NAME)
        progress = {"iterations": solver.iterations, "curve": curve, "policy": policy_path}
        solution = _solution_of(tree, solver.average_policy(), about | progress)
        if folder is not None:
            _save(solution, folder)
    if was_interrupted:
        raise Interrupted(f"Stopped.\n{solution}", solution.data)
    return solution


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
        against: Give that agent's lift against this one, in place of its own copies.

    Raises:
        InputError: If an argument cannot be used, or the game is too large.
    """
    about: Data = {"game": None if isinstance(rules, Rules) else str(rules)}
    rules = _rules_of(rules)
    target = check_number("--target", target, 0, 100)
    iterations = check_integer("--iterations", iterations, 1, 10**9)
    if agent is not None:
        if out is not None:
            raise InputError("Measuring an agent saves nothing. Leave out --out, or --agent.")
        return _measure_agent(rules, agent, against, about)
    if against is not None:
        raise InputError("--against needs an agent to measure. Add --agent.")
    return _find_equilibrium(rules, target, iterations, out, about)
