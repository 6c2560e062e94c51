"""How well one call uses two cores: its rate over that of two separate processes, each with one core.

python experiments/speed/cores.py [JOB ...]

Each job has eight players and built-in agents. Training has no separate processes to compare with, so its ratio is to
itself on one core.
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import uno_agents
from uno_agents._apps.speed import interfaces
from uno_agents._training.settings import QUICK_START
from uno_env import Rules

REPEATS = 3


def make_dataset() -> None:
    with tempfile.TemporaryDirectory() as folder:
        uno_agents.dataset(["ppo"], folder, games=1024, seed=0)


JOBS: dict[str, Callable[[], object]] = {
    "play": lambda: uno_agents.play(["ppo"] * 8, games=2048, seed=0),
    "evaluate": lambda: uno_agents.evaluate("ppo", "heuristic", games=8192, seed=0),
    "dataset": make_dataset,
    "tournament": lambda: uno_agents.tournament(["ppo-2"], "small", seed=0),
    "search": lambda: uno_agents.play(["search,budget=256"] + ["ppo"] * 7, games=8, seed=0),
}


def rate(job: str, cores: int) -> float:
    os.environ["OMP_NUM_THREADS"] = str(cores)
    if job == "train":
        decisions, seconds = interfaces.training(Rules(), **QUICK_START)()
        return decisions / seconds
    started = time.perf_counter()
    JOBS[job]()
    return 1 / (time.perf_counter() - started)


def main(jobs: list[str]) -> None:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context) as first, ProcessPoolExecutor(1, context) as second:
        for job in jobs:
            processes = [first] if job == "train" else [first, second]
            ratios = []
            for _ in range(1 + REPEATS):  # The first is for loading.
                apart = [process.submit(rate, job, 1) for process in processes]
                rate_apart = sum(running.result() for running in apart)
                ratios.append(first.submit(rate, job, 2).result() / rate_apart)
            print(f"{job}: {statistics.median(ratios[1:]):.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [*JOBS, "train"])
