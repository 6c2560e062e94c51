"""Train an agent, and measure its lift on new deals."""

import argparse
import dataclasses
import shlex
import sys
from pathlib import Path
from typing import Any

from uno_agents._cli.common import (
    INTERRUPTED,
    Report,
    add_json_argument,
    add_rules_arguments,
    given,
    rule_options,
    rules_of,
)
from uno_agents._evaluation.evaluate import MAX_GAMES, evaluate
from uno_agents._evaluation.statistics import Lift
from uno_agents._evaluation.store import is_unfinished
from uno_agents._loading.agents import CHAMPION, CHECKPOINT_NAME
from uno_agents._loading.names import runs_code
from uno_agents._training.settings import FEATURES, QUICK_START, Overrides, Settings
from uno_agents._training.train import import_runs
from uno_env import InputError
from uno_env._checks import check_integer
from uno_env._files import check_destination, check_path

_FAR_SHORT = 0.5
_OPPONENTS = (CHAMPION, "heuristic", "casual")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=check_path, metavar="FOLDER", help="default: the first free runs/run-N")
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in --out, or else the latest in runs/"
    )
    parser.add_argument("--settings", metavar="FILE", help="a TOML file of settings; other flags win over it")
    parser.add_argument("--network", help="features (the default), plain, or your torch module as module:Class")
    parser.add_argument("--algorithm", help="ppo (the default), mmd, or your loss as module:function")
    parser.add_argument(
        "--seed", type=int, help="for the training and its closing lifts (default: a new one, which is reported)"
    )
    parser.add_argument("--steps", type=int, help=f"learner decisions in the whole run (default: {Settings.steps:,})")
    parser.add_argument(
        "--minutes", type=float, help=f"stop after training this long; 0 for never (default: {Settings.minutes})"
    )
    parser.add_argument("--device", default="cpu", help="where to train, such as cuda (default: %(default)s)")
    parser.add_argument(
        "--games", type=int, default=40_000, help="for each closing lift; 0 for none (default: %(default)s)"
    )
    add_rules_arguments(parser)
    add_json_argument(parser)


def _latest_run() -> Path:
    checkpoints = [path for path in Path("runs").glob(f"*/{CHECKPOINT_NAME}") if not is_unfinished(path.parent)]
    if not checkpoints:
        raise InputError("There is no run in runs/ to resume. Name its folder with --out.")
    return max(checkpoints, key=lambda path: path.stat().st_mtime).parent


def _overrides(arguments: argparse.Namespace) -> Overrides:
    """`--rules` replaces the setups. Without it, `--edition` and `--players` change only those options of each."""
    settings = given(arguments, "seed", "steps", "minutes", "network", "algorithm")
    if arguments.rules is not None:
        return Overrides(settings | {"tables": [rules_of(arguments)]})
    return Overrides(settings, rule_options(arguments))


def _new_settings(overrides: Overrides) -> Settings:
    """The settings of a run that has no settings file."""
    settings = Settings.from_data(overrides.applied_to({}))
    if settings.network == FEATURES:
        return dataclasses.replace(settings, **QUICK_START)
    return settings


def _train(arguments: argparse.Namespace) -> Any:
    overrides = _overrides(arguments)
    settings = None
    if arguments.settings:
        settings = Settings.from_file(arguments.settings, overrides)
    elif not arguments.resume:
        settings = _new_settings(overrides)
    check_destination(arguments.out or "runs", is_folder=True)
    print("Loading torch, which takes some seconds. A new install then compiles for a minute.", file=sys.stderr)
    runs = import_runs("Training")
    if arguments.resume:
        return runs.resume(arguments.out or _latest_run(), settings, overrides, arguments.device)
    return runs.start(settings, arguments.out or "runs/run-{}", arguments.device)


def _resume_command(arguments: argparse.Namespace, folder: Path) -> str:
    words = ["uno-party", "train", "--out", str(folder), "--resume"]
    for flag, name in given(arguments, "network", "algorithm").items():
        if runs_code(name):
            words.append(f"--{flag}={name}")
    return shlex.join(words)


def _closing_lifts(agent: Any, settings: Settings, games: int) -> dict[str, Lift]:
    """The agent's lift among each of those opponents, under the first setup. With teams it plays a whole one.

    A network that reads the hands is shown them, as it was in training, and its lifts say so.
    """
    print(f"Measuring on {games:,} new games against each of {', '.join(_OPPONENTS)}.", file=sys.stderr)
    rules = settings.tables[0]
    partner = "self" if rules.teams else None
    return {
        name: evaluate(agent, name, rules, games, settings.seed, partner=partner, privileged=True)
        for name in _OPPONENTS
    }


def run(arguments: argparse.Namespace) -> Report | None:
    games = check_integer("--games", arguments.games, 0, MAX_GAMES)
    trainer, folder, model, interrupted = _train(arguments)
    if not trainer.processes.is_first:
        return None
    state = trainer.state
    settings = trainer.settings
    share_done = state.steps / settings.steps
    data = {
        "model": None if model is None else str(model),
        "seed": settings.seed,
        "steps": state.steps,
        "seconds": state.seconds,
        "finished": share_done >= 1,
    }
    where = f"Run: {folder}" if model is None else f"Model: {model}"
    lines = [f"Trained for {state.steps:,} decisions in {state.seconds:.0f} s, with seed {settings.seed}. {where}"]
    if share_done < 1:
        lines.append(f"To go on: {_resume_command(arguments, folder)}")
    if interrupted:
        return Report(data, "\n".join(lines), INTERRUPTED)
    if share_done < _FAR_SHORT:
        print(
            f"Warning: the time limit stopped this run at {share_done:.0%} of its steps, so the agent is undertrained. "
            "Raise --minutes, or free the machine.",
            file=sys.stderr,
        )
    if games:
        lifts = _closing_lifts(model or trainer.agent(), settings, games)
        data["lifts"] = {name: dataclasses.asdict(lift) for name, lift in lifts.items()}
        players = settings.tables[0].num_players
        lines += [f"Lift against {name}, {players} players: {lift}" for name, lift in lifts.items()]
    return Report(data, "\n".join(lines))
