"""The figures of docs/solving.md: the small games solved, `exploit` checked, and self-play's exact NashConv.

Each result is a file in results/small-games. Those that exist are kept, so delete one to measure it again.
"""

import argparse
import functools
import json
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

import uno_agents
from uno_env import Rules

RESULTS = Path(__file__).resolve().parents[1] / "results" / "small-games"
DECISIONS = {"duel-small": 10_000_000, "duel-large": 10_000_000, "party-small": 3_000_000, "party-large": 10_000_000}
GAMES = (*DECISIONS, "teams-small")
BASELINES = ("random", "heuristic")
FROZEN, RESPONSE_DECISIONS = ("casual", "heuristic", "ppo-2"), 500_000
ALGORITHMS = ("ppo", "mmd")


def measure(name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        started, solution = time.monotonic(), uno_agents.solve(name, out=folder)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        cost = {"seconds": round(time.monotonic() - started), "gigabytes": round(peak / 1e6, 1)}
        if name.endswith("large"):
            shutil.copy(Path(folder, "convergence.png"), RESULTS / f"{name}.png")
    baselines = {agent: uno_agents.nash_conv(agent, name) for agent in BASELINES}
    return (
        solution.data | cost | {"policy": None, "baselines": baselines, "worth_of_seeing": solution.worth_of_seeing()}
    )


def measure_apart(name: str) -> dict[str, Any]:
    """In a new process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(measure, name).result()


def calibrate(name: str) -> dict[str, Any]:
    """All lifts here are exact, that of the trained response too."""
    found = {}
    for agent in FROZEN:
        response = uno_agents.exploit(agent, Rules.small(name), RESPONSE_DECISIONS, seed=1).agent
        frozen = uno_agents.solve(name, agent=agent).data
        baseline, best = frozen["lift"], frozen["best_response_lift"]
        reached = uno_agents.solve(name, agent=response, against=agent).data["lift"]
        found[agent] = {"steps": RESPONSE_DECISIONS, "baseline": baseline, "best": best, "found": reached}
        found[agent]["share"] = (reached - baseline) / (best - baseline)
    return found


def self_play(name: str, algorithm: str, seed: int) -> dict[str, list[float]]:
    """One run with the default settings. A point on a large game takes minutes, so it has few."""
    shares = [0.3, 1] if name.endswith("large") else [0.03, *(tenth / 10 for tenth in range(1, 11))]
    marks, curve = [share * DECISIONS[name] for share in shares], {}

    def note(steps: int, agent: uno_agents.Agent) -> None:
        if steps >= marks[len(curve)]:
            curve[steps] = uno_agents.nash_conv(agent, name)

    torch.set_num_threads(1)
    settings = {"steps": DECISIONS[name], "opponents": {"self": 1}, "algorithm": algorithm, "seed": seed}
    uno_agents.train("plain", Rules.small(name), callback=note, **settings)
    return {"decisions": [*curve], "nash_conv": [*curve.values()]}


def jobs() -> dict[str, Callable[[], Any]]:
    """By the name of its file."""
    found: dict[str, Callable[[], Any]] = {name: functools.partial(measure_apart, name) for name in GAMES}
    for name in DECISIONS:
        if name.endswith("small"):
            found[f"{name}-exploit"] = functools.partial(calibrate, name)
        for algorithm in ALGORITHMS:
            for seed in (1, 2, 3) if name.endswith("small") and algorithm == "ppo" else (1,):
                found[f"{name}-{algorithm}-{seed}"] = functools.partial(self_play, name, algorithm, seed)
    return found


def plot() -> None:
    """A run starts from the uniform policy. A band spans the seeds, round their median."""
    figure = Figure(figsize=(8, 5.6), dpi=100, layout="constrained")
    for name, axes in zip(DECISIONS, figure.subplots(2, 2).flat, strict=True):
        baselines = json.loads((RESULTS / f"{name}.json").read_text())["baselines"]
        for algorithm in ALGORITHMS:
            runs = [json.loads(path.read_text()) for path in sorted(RESULTS.glob(f"{name}-{algorithm}-*.json"))]
            points = [[baselines["random"]], *zip(*(run["nash_conv"] for run in runs), strict=True)]
            millions = [0, *(steps / 1e6 for run in runs[:1] for steps in run["decisions"])]
            axes.semilogy(millions, [*map(statistics.median, points)], marker=".", label=algorithm.upper())
            axes.fill_between(millions, [*map(min, points)], [*map(max, points)], alpha=0.2)
        axes.axhline(baselines["heuristic"], color="grey", linestyle="--", linewidth=0.8, label="heuristic")
        axes.set(title=name, xlabel="decisions (millions)", ylabel="exact NashConv")
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(RESULTS / "self-play.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these of {', '.join(jobs())}")
    for name in parser.parse_args().names or jobs():
        if not (path := RESULTS / f"{name}.json").exists():
            path.write_text(json.dumps(jobs()[name]()) + "\n")
            print(name, path.read_text(), end="", flush=True)
    plot()


if __name__ == "__main__":
    main()
