"""A training run from start to end: starting, resuming, stopping and its progress bar."""

import contextlib
import dataclasses
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from uno_agents._evaluation.progress import progress_bar
from uno_agents._evaluation.store import is_unfinished
from uno_agents._loading.agents import CHECKPOINT_NAME
from uno_agents._loading.names import runs_code
from uno_agents._policies.torch_agent import TorchAgent
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.distributed import Processes
from uno_agents._training.folder import SETTINGS_NAME, RunFolder, check_unused
from uno_agents._training.plain import Plain
from uno_agents._training.rehearsal import warn_if_unexportable
from uno_agents._training.settings import Objects, Overrides, Settings
from uno_agents._training.trainer import Trainer
from uno_env import InputError
from uno_env._checks import check_seed
from uno_env._files import PathLike, check_destination, claimed, output_folder

_CHECKPOINT_SECONDS = 30
_RECENT_UPDATES = 10
_FIRST_DECISIONS = 200_000
_MAY_CHANGE = ("steps", "minutes")

Callback = Callable[[Trainer], object]


class Run(NamedTuple):
    """How a run stands when it stops."""

    trainer: Trainer
    folder: Path | None
    model: Path | None
    interrupted: bool


def start(
    settings: Settings,
    out: PathLike | None,
    device: str,
    objects: Objects | None = None,
    callback: Callback | None = None,
    sample: bool | None = None,
) -> Run:
    """Train from the beginning. Nothing is written until everything has been built and tried."""
    processes = Processes.launched()
    if not processes.is_first:
        out = None
    if settings.seed is None:
        settings = dataclasses.replace(settings, seed=processes.broadcast(check_seed(None)))
    if out is not None:
        check_unused(check_destination(out, is_folder=True), settings)
    trainer = Trainer(TrainState(settings, sample=sample), device, objects, processes, fingerprints=out is not None)
    if processes.is_first:
        print(f"This run has seed {settings.seed}.", file=sys.stderr)
    if out is None:
        return run(trainer, None, callback)
    with output_folder(out) as folder:
        check_unused(folder, settings)
        return run(trainer, folder, callback)


def resume(
    out: Path,
    given: Settings | None,
    overrides: Overrides,
    device: str,
    objects: Objects | None = None,
    callback: Callback | None = None,
    sample: bool | None = None,
) -> Run:
    """Go on with the run in a folder, under its own settings file unless the user has `given` settings."""
    if not (out / CHECKPOINT_NAME).is_file():
        raise InputError(f"There is no checkpoint at {out / CHECKPOINT_NAME}. Check --out, or leave out --resume.")
    if is_unfinished(out):
        raise InputError(f"{out} is an unfinished run of exploit. Give the command that began it again.")
    processes = Processes.launched()
    with claimed(out) if processes.is_first else contextlib.nullcontext():
        state = TrainState.load(out / CHECKPOINT_NAME)
        state.settings = _settings_to_resume_with(state.settings, out / SETTINGS_NAME, given, overrides)
        if sample is not None:
            state.sample = sample
        trainer = Trainer(state, device, objects, processes, fingerprints=True)
        return run(trainer, out, callback)


def trainer_in(folder: Path, settings: Settings, device: str, objects: Objects, fingerprints: bool) -> Trainer:
    """A trainer that goes on from any checkpoint in the folder, which the caller knows to have these settings."""
    state = TrainState(settings)
    if (folder / CHECKPOINT_NAME).exists():
        state = dataclasses.replace(TrainState.load(folder / CHECKPOINT_NAME), settings=settings)
    return Trainer(state, device, objects, fingerprints=fingerprints)


def run(trainer: Trainer, out: Path | None, callback: Callback | None = None) -> Run:
    """Update until the steps or the minutes are used up, or the user stops it.

    Only the first process writes, prints, and calls the callback after each update.
    """
    state = trainer.state
    processes = trainer.processes
    folder = None
    if processes.is_first:
        _announce(trainer, out)
        if out is not None:
            folder = RunFolder(out, trainer)

    last_second = state.seconds + 60 * (trainer.settings.minutes or math.inf)
    last_saved = time.monotonic()
    bar = progress_bar(trainer.settings.steps, "decisions", initial=state.steps, disable=not processes.is_first)
    with _deferred_interrupts() as stop_request, bar:
        while True:
            reasons = [stop_request.is_set(), state.seconds >= last_second]
            interrupted, out_of_time = processes.gather(reasons).max(axis=0)  # All must stop at the same update.
            if interrupted or out_of_time or state.steps >= trainer.settings.steps:
                break
            figures = trainer.update()
            if processes.is_first:
                _warn_if_winless(state)
                if callback is not None:
                    callback(trainer)
            bar.set_postfix_str(_recent_lift(state), refresh=False)
            bar.update(min(state.steps, trainer.settings.steps) - bar.n)
            if folder is not None:
                folder.log.write(figures, state.steps)
                if time.monotonic() - last_saved > _CHECKPOINT_SECONDS:
                    folder.save()
                    last_saved = time.monotonic()
        model = None if folder is None else folder.finish()
        processes.wait_for_all()  # No process goes on to read the files before they are written.
    return Run(trainer, out, model, bool(interrupted))


def _announce(trainer: Trainer, out: Path | None) -> None:
    settings = trainer.settings
    agent = trainer.agent()
    if isinstance(agent, TorchAgent) and type(agent.module) is not Plain:
        warn_if_unexportable(agent)
    plan = "Training" if out is None else f"Training in {out}"
    plan += f" until {settings.steps:,} decisions"
    if settings.minutes:
        plan += f", or {settings.minutes:g} minutes of training if that is sooner"
    print(f"{plan}. {settings.objective()}", file=sys.stderr)


def _warn_if_winless(state: TrainState) -> None:
    """Say so once, at the update that ends the run's first decisions, if the learner won no game in them."""
    steps_before = state.curve[-2]["steps"] if len(state.curve) > 1 else 0
    if not steps_before < _FIRST_DECISIONS <= state.steps:
        return
    if not any(lift_sum for update in state.curve for _, lift_sum in update["results"].values()):
        print(
            f"\nThe learner has won no game in its first {state.steps:,} decisions, so it has no win to learn from. "
            "If its lift stays at 0, try reward='dense', a weaker opponent such as 'random', a lower hand_size, or "
            "another seed.",
            file=sys.stderr,
        )


def _recent_lift(state: TrainState) -> str:
    results = [result for update in state.curve[-_RECENT_UPDATES:] for result in update["results"].values()]
    if not results:
        return ""
    games = sum(games for games, _ in results)
    lift_sum = sum(lift_sum for _, lift_sum in results)
    return f"lift {lift_sum / games:.2f}"


@contextlib.contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or `kill` into a request to stop after this update. A second acts as usual."""
    stop_request = threading.Event()
    usual_handlers = {}
    if threading.current_thread() is threading.main_thread():
        usual_handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)

    def request_stop(number: int, frame: object) -> None:
        stop_request.set()
        restore()

    for number in usual_handlers:
        signal.signal(number, request_stop)
    try:
        yield stop_request
    finally:
        restore()


def _settings_to_resume_with(
    stored: Settings, settings_file: Path, given: Settings | None, overrides: Overrides
) -> Settings:
    """The checkpoint's settings, changed by the run's settings file and then by what the user has given."""
    settings = stored
    if settings_file.exists():
        advice = f"Undo that in {settings_file}, or see start_from."
        settings = _check_changes(settings, Settings.from_file(settings_file), advice)
    if given is None:
        _check_imports_are_named(settings, overrides)
        given = Settings.from_data(overrides.applied_to(settings.data()))
    return _check_changes(settings, given, "See start_from.")


def _check_changes(old: Settings, new: Settings, advice: str) -> Settings:
    """Return the new settings, with the run's seed and objective where they leave those to the default."""
    if new.seed is None:
        new = dataclasses.replace(new, seed=old.seed)
    if new.cut_off == "auto":
        new = dataclasses.replace(new, cut_off=old.cut_off)
    changed = [name for name in vars(old) if name not in _MAY_CHANGE and getattr(old, name) != getattr(new, name)]
    if changed:
        raise InputError(f"A resumed run can change only --steps and --minutes, not {', '.join(changed)}. {advice}")
    return new


def _check_imports_are_named(stored: Settings, overrides: Overrides) -> None:
    """A stored file may not run code, so the user must name again whatever it would import."""
    names = [stored.network, stored.algorithm, stored.reward, *stored.opponents, *stored.partners]
    imports = [name for name in names if runs_code(name) and name not in overrides.settings.values()]
    if imports:
        raise InputError(
            f"This run would import {', '.join(imports)}, and a file may not ask for that. To allow it, name it again "
            "with --network or --algorithm, or add --settings with your own file that names it."
        )
