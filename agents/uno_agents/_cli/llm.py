"""Rate a language model through Inspect, on fixed positions or on whole games."""

import argparse
import collections
import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from uno_agents._arena.lift import Lift, evaluate, lift_from_scores
from uno_agents._cli.common import Report, add_json_argument, add_rules_arguments, gives_rules, rules_of
from uno_agents._llm.positions import VERSION, mean_of, positions
from uno_agents._policies.loading import load
from uno_agents._policies.naming import split_settings
from uno_agents._policies.text import USAGE, usage_line
from uno_env import InputError
from uno_env._toolkit import (
    check_choice,
    check_destination,
    check_integer,
    claimed,
    first_free,
    needs_extra,
    write_text,
)

_FOR_SCALE = ("random", "heuristic", "ppo")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", help="as Inspect names it; the provider's settings follow commas, as in hf/NAME,device=cpu"
    )
    parser.add_argument("--method", default="positions", help="positions (the default) or games")
    parser.add_argument("--positions", type=int, metavar="N", help="only the first N (default: all)")
    parser.add_argument("--games", type=int, default=80, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the games")
    parser.add_argument("--tries", type=int, default=3, help="calls for one choice in a game (default: %(default)s)")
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


def _scores(task: Any, arguments: argparse.Namespace, out: Path, limit: int | None = None) -> tuple[list[Any], str]:
    """Each sample's score, and the path of Inspect's log."""
    import inspect_ai

    name, settings = split_settings(arguments.model)
    limits: dict[str, Any] = {
        "max_tokens": arguments.max_tokens,
        "max_connections": arguments.connections,
        "limit": limit,
    }
    os.environ["INSPECT_CACHE_DIR"] = str(out / "cache")
    try:
        logs = inspect_ai.eval(task, name, model_args=settings, log_dir=str(out / "logs"), display="plain", **limits)
    except Exception as error:  # Each provider has errors of its own.
        raise InputError(f"Inspect cannot use the model {name}: {error}") from None
    if not logs or logs[0].status == "cancelled":
        raise KeyboardInterrupt
    if logs[0].error is not None:
        raise InputError(f"The run stopped: {logs[0].error.message[:500]}. The same command resumes it.")
    return [next(iter((sample.scores or {}).values())) for sample in logs[0].samples or ()], logs[0].location


def _on_positions(scores: list[Any], name: str) -> tuple[dict[str, Any], list[str]]:
    asked = positions()[: len(scores)]
    losses = {name: [score.value for score in scores]}
    losses |= {
        own: [one.expected_loss(agent) for one in asked]
        for own, agent in zip(_FOR_SCALE, map(load, _FOR_SCALE), strict=True)
    }
    figures = {own: mean_of(values) for own, values in losses.items()}
    rows = [
        [own, *(f"{100 * value:.2f}" for value in (one["value"], *one["interval"]))] for own, one in figures.items()
    ]
    title = f"Wins in 100 that a move gives up, over {len(scores)} positions (version {VERSION}). Lower is better."
    table = tabulate(rows, ["Agent", "Given up", "95% from", "to"], "plain", disable_numparse=True)
    return {"positions": len(scores), "positions_version": VERSION, "loss": figures.pop(name), "for_scale": figures}, [
        title,
        table,
    ]


def _on_games(scores: list[Any], name: str, arguments: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    values, rules, games = np.array([score.value for score in scores]), rules_of(arguments), len(scores)
    wins, cut_off = (
        sum(one.metadata["winner"] == (one.metadata["seat"] if won else -1) for one in scores) for won in (1, 0)
    )
    lifts: dict[str, Lift] = {
        name: lift_from_scores(float(values.sum()), games * values.var(ddof=1), games, games, wins, cut_off)
    }
    lifts |= {own: evaluate(own, "heuristic", rules, games, arguments.seed, method="playouts") for own in _FOR_SCALE}
    data = {own: dataclasses.asdict(lift) for own, lift in lifts.items()}
    lines = [f"Lift among heuristic by playout scoring, {rules.num_players} players, {rules.edition}:"]
    lines += [f"{own}: {lift}" for own, lift in lifts.items()]
    return data.pop(name) | {"seed": arguments.seed, "rules": rules.options(), "for_scale": data}, lines


def run(arguments: argparse.Namespace) -> Report:
    method, out = (
        check_choice("method", arguments.method, ("positions", "games")),
        check_destination(arguments.out, True),
    )
    for flag in ("max_tokens", "connections"):
        if getattr(arguments, flag) is not None:
            check_integer(f"--{flag.replace('_', '-')}", getattr(arguments, flag), 1, 1_000_000)
    if method == "positions" and gives_rules(arguments):
        raise InputError(
            "The positions have their own rules. Leave out --rules, --edition and --players, or add --method games."
        )
    limit = (
        None if arguments.positions is None else check_integer("--positions", arguments.positions, 2, len(positions()))
    )
    try:
        from uno_agents._llm import tasks
    except ImportError as error:
        raise InputError(f"Rating a language model {needs_extra('llm')} ({error})") from None
    playing = {
        "games": arguments.games,
        "rules": rules_of(arguments).options(),
        "seed": arguments.seed,
        "tries": arguments.tries,
    }
    task = tasks.positions() if method == "positions" else tasks.games(**playing)
    with claimed(out):
        folder = first_free(out / f"{method}-{{}}", is_folder=True)
        task = task if method == "positions" else tasks.games(**playing, records=str(folder))
        scores, log = _scores(task, arguments, out, limit if method == "positions" else None)
        name, usage = split_settings(arguments.model)[0], collections.Counter(dict.fromkeys(USAGE, 0))
        for score in scores:
            usage.update(score.metadata["usage"])
        data, lines = _on_positions(scores, name) if method == "positions" else _on_games(scores, name, arguments)
        data = {"model": name, "method": method, **data, "usage": dict(usage), "log": log}
        write_text(folder / "result.json", json.dumps(data, indent=1) + "\n")
    return Report(data, "\n".join([*lines, usage_line(usage), f"Results: {folder}"]))
