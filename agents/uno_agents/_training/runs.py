"""A training run from start to end: starting, resuming, stopping and its progress bar."""

import contextlib
import dataclasses
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._arena.progress import progress_bar
from uno_agents._arena.store import is_unfinished
from uno_agents._loading.names import runs_code
from uno_agents._training.checkpoint import Progress
from uno_agents._training.folder import CHECKPOINT_NAME, SETTINGS_NAME, Folder, check_unused
from uno_agents._training.group import Group
from uno_agents._training.settings import Objects, Settings
from uno_agents._training.trainer import Trainer
from uno_env import InputError
from uno_env._toolkit.files import PathLike, check_destination, claimed, output_folder

_CHECKPOINT_SECONDS = 30
_RECENT_UPDATES = 10
_MAY_CHANGE = ("steps", "minutes")


class Trained(NamedTuple):
    trainer: Trainer
    folder: Path | None
    model: Path | None
    interrupted: bool


Watcher = Callable[[Trainer], object]


@contextlib.contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or `kill` into a request to stop after this update. A second acts as usual."""
    stop = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: signal.getsignal(number) for number in signals}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def request_stop(number: int, frame: object) -> None:
        stop.set()
        restore()

    for number in signals:
        signal.signal(number, request_stop)
    try:
        yield stop
    finally:
        restore()


def _recent_lift(progress: Progress) -> str:
    results = [result for update in progress.curve[-_RECENT_UPDATES:] for result in update["results"].values()]
    return f"lift {sum(total for _, total in results) / sum(games for games, _ in results):.2f}" if results else ""


def run_in(trainer: Trainer, out: Path | None, watch: Watcher | None = None) -> Trained:
    """Only the first process writes, prints and calls `watch`, which it does after each update."""
    progress, settings, leads = trainer.progress, trainer.progress.settings, trainer.group.rank == 0
    folder = Folder(out, trainer) if out is not None and leads else None
    if leads:
        limit = f", or {settings.minutes:g} minutes of training if that is sooner" if settings.minutes else ""
        until = f"Training{f' in {out}' if out else ''} until {settings.steps:,} decisions{limit}."
        print(until, settings.objective(), file=sys.stderr)
    saved, enough = time.monotonic(), progress.seconds + 60 * (settings.minutes or float("inf"))
    bar = progress_bar(settings.steps, "decisions", initial=progress.steps, disable=not leads)
    with _deferred_interrupts() as stop, bar, folder.log if folder else contextlib.nullcontext():
        while True:
            interrupted, late = trainer.group.gathered([stop.is_set(), progress.seconds >= enough]).sum(axis=0)
            if interrupted or late or progress.steps >= settings.steps:
                model = folder.finish() if folder else None
                trainer.group.gathered(0)  # No process goes on to read the files before they are written.
                return Trained(trainer, out, model, bool(interrupted))
            figures = trainer.update()
            if leads and watch is not None:
                watch(trainer)
            bar.set_postfix_str(_recent_lift(progress), refresh=False)
            bar.update(min(progress.steps, settings.steps) - bar.n)
            if folder is not None:
                for name, value in figures.items():
                    folder.log.add_scalar(name, value, progress.steps)
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    folder.save()
                    saved = time.monotonic()


def start(
    settings: Settings, out: PathLike | None, device: str, objects: Objects | None = None, watch: Watcher | None = None
) -> Trained:
    out = None if (group := Group.launched()).rank else out
    if out is not None:
        check_unused(check_destination(out, is_folder=True), settings)
    trainer = Trainer(Progress(settings), device, objects, group)
    if out is None:
        return run_in(trainer, None, watch)
    with output_folder(out) as folder:
        check_unused(folder, settings)
        return run_in(trainer, folder, watch)


def trainer_in(folder: Path, settings: Settings, device: str, objects: Objects) -> Trainer:
    """For a caller that knows any checkpoint there to be of these settings."""
    progress = Progress.load(path) if (path := folder / CHECKPOINT_NAME).exists() else Progress(settings)
    return Trainer(dataclasses.replace(progress, settings=settings), device, objects)


def _revised(old: Settings, new: Settings, advice: str) -> Settings:
    """A run keeps its objective where `new` leaves that to the default."""
    new = dataclasses.replace(new, cut_off=old.cut_off) if new.cut_off == "auto" else new
    if changed := [name for name in vars(old) if name not in _MAY_CHANGE and vars(old)[name] != vars(new)[name]]:
        raise InputError(f"A resumed run can change only --steps and --minutes, not {', '.join(changed)}. {advice}")
    return new


def resume(
    out: Path,
    given: Settings | None,
    overrides: dict[str, Any],
    device: str,
    objects: Objects | None = None,
    watch: Watcher | None = None,
) -> Trained:
    """Go on with a run under its own settings file, unless the user has `given` one."""
    if not (out / CHECKPOINT_NAME).is_file():
        raise InputError(f"There is no checkpoint at {out / CHECKPOINT_NAME}. Check --out, or leave out --resume.")
    if is_unfinished(out):
        raise InputError(f"{out} is an unfinished run of exploit. Give the command that began it again.")
    with contextlib.nullcontext() if (group := Group.launched()).rank else claimed(out):
        settings, own = (progress := Progress.load(out / CHECKPOINT_NAME)).settings, out / SETTINGS_NAME
        if own.exists():
            settings = _revised(settings, Settings.from_file(own), f"Undo that in {own}, or see start_from.")
        names = [settings.network, settings.algorithm, *settings.opponents]
        if given is None and (code := [name for name in names if runs_code(name) and name not in overrides.values()]):
            raise InputError(
                f"This run would import {', '.join(code)}, and a file may not ask for that. To allow it, name it again "
                "with --network or --algorithm, or add --settings with your own file that names it."
            )
        progress.settings = _revised(settings, dataclasses.replace(given or settings, **overrides), "See start_from.")
        return run_in(Trainer(progress, device, objects, group), out, watch)
