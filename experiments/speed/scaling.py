"""Where a decision's time goes, and how it, memory and start-up time scale. Writes scaling.json and scaling.png."""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

import uno_env
from uno_agents._apps.speed.timing import interleaved
from uno_env._batch.kernels import SEED

HERE = Path(__file__).parent
FIRST_STEP = "import uno_env; e = uno_env.env(); e.reset(seed=0); e.step(int(e.last()[0]['action_mask'].argmax()))"
PEAK_MEMORY = """
import re, uno_env
env = uno_env.BatchEnv({}, 0)
step = env.reset()
for _ in range(3): step = env.step(env.sample_actions())
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@dataclass(frozen=True)
class Settings:
    players: tuple[int, ...] = (2, 4, 6, 8, 12, 16)
    tables: tuple[int, ...] = (64, 256, 1024, 8192, 32_768, 100_000)
    warm_up_steps: int = 300
    repeats: int = 21
    seconds: float = 0.15


def stepping(tables: int, players: int, warm_up_steps: int):
    env = uno_env.BatchEnv(tables, 0, num_players=players)
    env.reset()

    def work() -> int:
        return len(env.step(env.sample_actions()).seat)

    for _ in range(warm_up_steps):
        work()
    return work, 1


def nanoseconds(sizes: dict[int, tuple[int, int]], settings: Settings) -> dict[int, float]:
    works = {key: stepping(*size, settings.warm_up_steps) for key, size in sizes.items()}
    rates = interleaved(works, settings.repeats, settings.seconds)
    return {key: round(1e9 / statistics.median(measured), 1) for key, measured in rates.items()}


def profile(settings: Settings, tables: int = 1024, steps: int = 3000) -> dict[str, float]:
    """Nanoseconds per decision in each part of `BatchEnv.step`, which is here taken apart into separate calls."""
    env = uno_env.BatchEnv(tables, 0)
    env.reset()
    batch, rewards, spent = env._batch, env._batch.no_rewards(), defaultdict(list)

    def timed(part: str, function, *arguments):
        started = time.perf_counter_ns()
        result = function(*arguments)
        spent[part].append(time.perf_counter_ns() - started)
        return result

    for _ in range(settings.warm_up_steps + steps):
        actions = timed("picking actions", env.sample_actions)
        timed("checking actions", batch.check, batch.rows, actions)
        timed("new arrays", env._new_step, np.empty)
        timed("rules", batch.play, batch.rows, actions, False, rewards)
        batch.deal(ended := batch.rows[batch.asked < 0], batch.pending[ended, SEED] + 1)
        timed("observation and mask", batch.observe, batch.rows)
    return {part: round(statistics.median(times[-steps:]) / tables, 1) for part, times in spent.items()}


def run(program: str) -> tuple[float, str]:
    started = time.perf_counter()
    printed = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - started, printed


def start_up(settings: Settings) -> dict[str, float]:
    run(FIRST_STEP)
    pairs = [(run(FIRST_STEP)[0], run("import numba, gymnasium, pettingzoo")[0]) for _ in range(settings.repeats)]
    with TemporaryDirectory() as empty:
        cold, _ = run(f"import os; os.environ['NUMBA_CACHE_DIR'] = {empty!r}; {FIRST_STEP}")
    warm, imports = (round(statistics.median(times), 2) for times in zip(*pairs, strict=True))
    return {"first_compile": round(cold, 1), "warm": warm, "imports_alone": imports}


def plot(result: dict) -> None:
    figure = Figure(figsize=(10, 3.2), dpi=100, layout="constrained")
    panels = [
        ("ns_by_players", "players (1,024 tables)", "ns per decision"),
        ("ns_by_tables", "tables (8 players)", "ns per decision"),
        ("megabytes_by_tables", "tables (8 players)", "peak memory of the process, MB"),
    ]
    for axes, (name, across, up) in zip(figure.subplots(1, 3), panels, strict=True):
        axes.plot(list(result[name]), list(result[name].values()), marker="o")
        axes.set(xlabel=across, ylabel=up, xscale="log" if name == "ns_by_tables" else "linear")
        axes.set_ylim(0, 1.15 * max(result[name].values()))
        axes.grid(alpha=0.25)
        if name != "ns_by_tables":
            axes.locator_params(axis="x", nbins=4, integer=True)
    figure.savefig(HERE / "scaling.png")


def main(settings: Settings) -> None:
    result = {
        "version": 1,
        "settings": asdict(settings),
        "ns_by_players": nanoseconds({players: (1024, players) for players in settings.players}, settings),
        "ns_by_tables": nanoseconds({tables: (tables, 8) for tables in settings.tables}, settings),
        "ns_by_part": profile(settings),
        "megabytes_by_tables": {size: int(run(PEAK_MEMORY.format(size))[1]) // 1000 for size in settings.tables},
        "start_up_seconds": start_up(settings),
    }
    (HERE / "scaling.json").write_text(json.dumps(result, indent=1) + "\n")
    plot(result)
    print(json.dumps(result))


if __name__ == "__main__":
    main(Settings())
