"""What is measured beside what."""

import functools
import os
import platform
import statistics
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from tabulate import tabulate

from uno_agents._apps.speed import interfaces, ours, peers
from uno_agents._apps.speed.timing import Workload, interleaved, median_ratio, on_cores
from uno_env import InputError, Rules
from uno_env._checks import check_choice, check_integer, check_number
from uno_env._game.rules import check_rules

VERSION = 1
_LARGE = 8192
_GPU_BATCH: dict[str, Any] = {"device": "cuda", "tables": 262_144}
GPU_TRAINING: dict[str, Any] = {"device": "cuda", "num_envs": 16_384, "minibatch": 16_384}
WORKLOADS = {
    "batch": Workload("BatchEnv, 1,024 tables", interfaces.batch),
    "events": Workload("BatchEnv, reading 64 events", interfaces.batch_with_events),
    "variants": Workload("BatchEnv, with every variant on", ours.batch_with_variants),
    "context": Workload(
        "BatchEnv, with those and their context", functools.partial(ours.batch_with_variants, context=True)
    ),
    "jax": Workload("JaxEnv, 1,024 tables", ours.jax_batch),
    "resample": Workload("GameBatch.resample, in games", ours.resampling),
    "fill": Workload("filling its output arrays", ours.fill_outputs),
    "aec": Workload("AEC loop", interfaces.aec),
    "idle_aec": Workload("an AEC env that does nothing", peers.idle_aec),
    "rlcard": Workload("RLCard's UNO", peers.rlcard_uno),
    "gymnasium": Workload("Gymnasium, one game against heuristic", interfaces.one_seat),
    "rlcard_seat": Workload("RLCard's UNO against its rule agents", peers.rlcard_seat),
    "parallel": Workload("Parallel, in steps", interfaces.parallel),
    "holdem": Workload("PettingZoo's Texas hold'em", peers.parallel_holdem),
    "decide": Workload("evaluate, with decide", interfaces.evaluation),
    "act": Workload("the same agent with act", functools.partial(interfaces.evaluation, through="act")),
    "vector": Workload("The vector environment against ppo-1", interfaces.vector),
    "rlcard_dqn": Workload("RLCard's UNO against its DQN agents", functools.partial(peers.rlcard_seat, among="dqn")),
    "playouts": Workload("Compiled rollouts", ours.playouts),
    "ppo": Workload("Games between copies of ppo, in decisions", ours.network_playouts),
    "crazy_eights": Workload("OpenSpiel's Crazy Eights", peers.crazy_eights),
    "one_thread": Workload("the same on one thread", functools.partial(interfaces.batch, tables=_LARGE)),
    "two_threads": Workload(
        "BatchEnv, 8,192 tables, two threads", functools.partial(interfaces.batch, tables=_LARGE, threads=2), 2
    ),
    "copy": Workload("Game.copy()", ours.game_copy),
    "rlcard_copy": Workload("deepcopy of RLCard's env", peers.rlcard_copy),
    "train": Workload("uno-party train", functools.partial(ours.with_torch, "quick_start")),
    "mlp": Workload("Self-play with an MLP", functools.partial(ours.with_torch, "mlp")),
    "mlp_alone": Workload("its network and optimiser alone", functools.partial(ours.with_torch, "mlp_alone")),
    "mlp_two": Workload("The same in two processes", functools.partial(ours.with_torch, "mlp_in_two_processes"), 2),
    "stock_ppo": Workload("stock MaskablePPO", peers.stock_ppo),
    "gpu_batch": Workload("BatchEnv on the GPU, 262,144 tables", functools.partial(interfaces.batch, **_GPU_BATCH)),
    "gpu_train": Workload(
        "uno-party train on the GPU", functools.partial(ours.with_torch, "quick_start", **GPU_TRAINING)
    ),
    "gpu_pgx": Workload("Pgx's Leduc hold'em on the GPU", functools.partial(peers.pgx_leduc, **_GPU_BATCH)),
    "pgx_leduc": Workload("Pgx's Leduc hold'em", peers.pgx_leduc),
    "pgx_sparrow": Workload("Pgx's Sparrow Mahjong", peers.pgx_sparrow),
}
_SLOW = (
    "train",
    "mlp",
    "mlp_alone",
    "mlp_two",
    "stock_ppo",
    "jax",
    "pgx_leduc",
    "pgx_sparrow",
    "gpu_train",
    "gpu_pgx",
    "rlcard_dqn",
)
COMPARISONS = (
    ("batch", "rlcard"),
    ("batch", "pgx_leduc"),
    ("batch", "pgx_sparrow"),
    ("jax", "pgx_leduc"),
    ("jax", "pgx_sparrow"),
    ("jax", "batch"),
    ("batch", "fill"),
    ("events", "batch"),
    ("variants", "batch"),
    ("context", "batch"),
    ("batch", "resample"),
    ("playouts", "crazy_eights"),
    ("ppo", "rlcard"),
    ("aec", "rlcard"),
    ("aec", "idle_aec"),
    ("gymnasium", "rlcard_seat"),
    ("parallel", "holdem"),
    ("decide", "rlcard_seat"),
    ("decide", "act"),
    ("vector", "rlcard_seat"),
    ("vector", "rlcard_dqn"),
    ("two_threads", "one_thread"),
    ("train", "stock_ppo"),
    ("mlp", "mlp_alone"),
    ("mlp_two", "mlp"),
    ("copy", "rlcard_copy"),
    ("gpu_batch", "batch"),
    ("gpu_batch", "gpu_pgx"),
    ("gpu_train", "train"),
)


def _processor() -> str:
    facts = Path("/proc/cpuinfo")
    lines = facts.read_text().splitlines() if facts.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def _versions() -> dict[str, str]:
    wanted = ("uno-env", "numba", "numpy", "pettingzoo", "rlcard", "open-spiel", "pgx", "jax", "sb3-contrib", "torch")
    found = {package.name.lower().replace("_", "-"): package.version for package in metadata.distributions()}
    return {"python": platform.python_version()} | {name: found[name] for name in wanted if name in found}


def speed(
    rules: Rules | None = None, only: Sequence[str] = (), *, full: bool = False, repeats: int = 5, seconds: float = 0.4
) -> dict[str, Any]:
    """Measure speed beside the other card-game libraries that are installed, and return the rates and ratios.

    Args:
        rules: A `Rules` object, or None for the defaults.
        only: Just these workloads, such as "batch" and "rlcard".
        full: Also measure training, JAX and Pgx, which takes minutes.
        repeats: The result is their median.
        seconds: For each workload in a repeat.
    """
    rules, usual = check_rules(rules), [name for name in WORKLOADS if full or name not in _SLOW]
    names = [check_choice("workload", name, list(WORKLOADS)) for name in only or usual]
    repeats, seconds = check_integer("--repeats", repeats, 1, 1000), check_number("--seconds", seconds, 0, 600)
    works, missing = {}, {}
    for name in names:
        print(f"Preparing {name}.", file=sys.stderr)
        try:
            with on_cores(WORKLOADS[name].cores):
                works[name] = WORKLOADS[name].make(rules), WORKLOADS[name].cores
        except ImportError as error:
            missing[name] = f"{error.name} is not installed"
        except InputError as error:
            missing[name] = str(error)[0].lower() + str(error)[1:].partition(". ")[0]
    rates = interleaved(works, repeats, seconds)
    pairs = [(one, other) for one, other in COMPARISONS if one in rates and other in rates]
    return {
        "version": VERSION,
        "players": rules.num_players,
        "rules": rules.options(),
        "repeats": repeats,
        "seconds": seconds,
        "per_second": {name: statistics.median(measured) for name, measured in rates.items()},
        "ratios": {f"{one}/{other}": median_ratio(rates[one], rates[other]) for one, other in pairs},
        "not_measured": missing,
        "processor": _processor(),
        "cores": os.cpu_count(),
        "versions": _versions(),
    }


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def table_of(result: dict[str, Any]) -> str:
    """As Markdown, which reads well in a terminal too."""
    rates = result["per_second"]
    rows = [("What", "Per second", "Beside", "Per second", "Ratio")]
    for pair, ratio in result["ratios"].items():
        one, other = pair.split("/")
        rows.append(
            (WORKLOADS[one].label, _figure(rates[one]), WORKLOADS[other].label, _figure(rates[other]), _figure(ratio))
        )
    compared = {name for pair in result["ratios"] for name in pair.split("/")}
    rows += [(WORKLOADS[name].label, _figure(rate), "", "", "") for name, rate in rates.items() if name not in compared]
    lines = [tabulate(rows, "firstrow", "github", disable_numparse=True), ""]
    lines.append(
        f"{result['players']} players; medians of {result['repeats']} interleaved repeats; {result['processor']}."
    )
    lines += [f"Not measured: {WORKLOADS[name].label}, since {why}." for name, why in result["not_measured"].items()]
    return "\n".join(lines)
