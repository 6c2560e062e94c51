"""Train a PPO agent, and measure its lift on new deals."""

import argparse
import dataclasses
import sys
from pathlib import Path
from typing import Any

from uno_agents._arena.lift import MAX_GAMES, evaluate
from uno_agents._cli.common import (
    INTERRUPTED,
    Report,
    add_json_argument,
    add_rules_arguments,
    first_free,
    gives_rules,
    rules_of,
)
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._toolkit import check_integer, needs_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="default: the first free runs/run-N")
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in --out, or else the latest in runs/"
    )
    parser.add_argument("--settings", metavar="FILE", help="a TOML file of settings; other flags win over it")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--steps", type=int, help=f"learner decisions in the whole run (default: {Settings.steps:,})")
    parser.add_argument(
        "--minutes", type=float, help=f"stop after this long; 0 for never (default: {Settings.minutes})"
    )
    parser.add_argument("--device", default="cpu", help="where torch learns, such as cuda (default: %(default)s)")
    parser.add_argument(
        "--games", type=int, default=40_000, help="for each closing lift; 0 for none (default: %(default)s)"
    )
    add_rules_arguments(parser)
    add_json_argument(parser)


def _overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    flags = {name: getattr(arguments, name) for name in ("seed", "steps", "minutes")}
    tables = {"tables": (rules_of(arguments),)} if gives_rules(arguments) else {}
    return {name: value for name, value in flags.items() if value is not None} | tables


def _default_folder(resuming: bool) -> Path:
    if resuming:
        checkpoints = list(Path("runs").glob("*/checkpoint.pt"))
        if not checkpoints:
            raise InputError("There is no run in runs/ to resume. Name its folder with --out.")
        return max(checkpoints, key=lambda path: path.stat().st_mtime).parent
    return first_free("runs/run-{}")


def _train(arguments: argparse.Namespace, out: Path) -> Any:
    overrides = _overrides(arguments)
    given = Settings.from_file(arguments.settings) if arguments.settings else Settings()
    settings = dataclasses.replace(given, **overrides)
    print("Loading torch, which takes some seconds.", file=sys.stderr)
    try:
        from uno_agents._training import checkpoint
        from uno_agents._training import trainer as training
    except ImportError as error:
        raise InputError(f"Training {needs_extra('train')} ({error})") from None
    if not arguments.resume:
        return training.train(settings, out, arguments.device)
    progress = checkpoint.Progress.load(out / training.CHECKPOINT_NAME)
    settings = settings if arguments.settings else dataclasses.replace(progress.settings, **overrides)
    budget = {"steps": settings.steps, "minutes": settings.minutes}
    if changed := [
        name for name, value in vars(progress.settings).items() if name not in budget and value != vars(settings)[name]
    ]:
        raise InputError(
            f"A resumed run can change only --steps and --minutes, not {', '.join(changed)}. See start_from."
        )
    progress.settings = settings
    return training.resume(progress, out, arguments.device)


def run(arguments: argparse.Namespace) -> Report:
    games = check_integer("--games", arguments.games, 0, MAX_GAMES)
    out = arguments.out or _default_folder(arguments.resume)
    trained = _train(arguments, out)
    finished = trained.steps >= trained.settings.steps
    data = {"model": str(trained.model), "steps": trained.steps, "seconds": trained.seconds, "finished": finished}
    lines = [f"Trained for {trained.steps:,} decisions in {trained.seconds:.0f} s. Model: {trained.model}"]
    if not finished:
        lines.append(f"To go on: uno-party train --out {out} --resume")
    if games and not trained.interrupted:
        rules = trained.settings.tables[0]
        print(f"Measuring on {games:,} new games against each of two baselines, in some seconds.", file=sys.stderr)
        lifts = {
            name: evaluate(trained.model, name, rules, games, trained.settings.seed) for name in ("heuristic", "casual")
        }
        data["lifts"] = {name: dataclasses.asdict(lift) for name, lift in lifts.items()}
        lines += [f"Lift among {name}, {rules.num_players} players: {lift}" for name, lift in lifts.items()]
    return Report(data, "\n".join(lines), INTERRUPTED if trained.interrupted else 0)
