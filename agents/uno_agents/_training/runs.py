"""A training run in its folder: starting, resuming, its log and its checkpoints."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from uno_agents._policies.loading import MODEL_NAME
from uno_agents._training.checkpoint import Progress
from uno_agents._training.curve import draw_curve
from uno_agents._training.settings import Settings
from uno_agents._training.trainer import CHECKPOINT_NAME, Trainer
from uno_env import InputError
from uno_env._toolkit import check_destination, claimed, first_free, write_text

CURVE_NAME = "curve.png"
_SETTINGS_NAME = "settings.toml"
_CHECKPOINT_SECONDS = 30
_RECENT_UPDATES = 10


class Trained(NamedTuple):
    model: Path
    settings: Settings
    steps: int
    seconds: float
    interrupted: bool


Watcher = Callable[[Trainer, Path], None]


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


def _run(trainer: Trainer, out: Path, watch: Watcher | None = None) -> Trained:
    progress, settings = trainer.progress, trainer.progress.settings
    trainer.save(out)
    write_text(out / _SETTINGS_NAME, settings.toml())
    limit = f", or {settings.minutes:g} minutes of training if that is sooner" if settings.minutes else ""
    print(f"Training in {out} until {settings.steps:,} decisions{limit}.", file=sys.stderr)
    print("The bar moves after the first update, which on a new install compiles for a minute.", file=sys.stderr)
    log = SummaryWriter(str(out / "tensorboard"))
    saved, enough = time.monotonic(), progress.seconds + 60 * (settings.minutes or float("inf"))
    refresh = 0.5 if sys.stderr.isatty() else 15
    bar = tqdm(total=settings.steps, initial=progress.steps, unit=" decisions", unit_scale=True, mininterval=refresh)
    with _deferred_interrupts() as stop, bar, log:
        while progress.steps < settings.steps and not stop.is_set() and progress.seconds < enough:
            for name, value in trainer.update().items():
                log.add_scalar(name, value, progress.steps)
            if watch is not None:
                watch(trainer, out)
            bar.set_postfix_str(_recent_lift(progress), refresh=False)
            bar.update(min(progress.steps, settings.steps) - bar.n)
            if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                trainer.save(out)
                saved = time.monotonic()
        trainer.save(out)
    draw_curve(progress.curve, out / CURVE_NAME)
    return Trained(out / MODEL_NAME, settings, progress.steps, progress.seconds, stop.is_set())


def _check_unused(out: Path, settings: Settings) -> None:
    if any((out / name).exists() for name in (CHECKPOINT_NAME, MODEL_NAME)):
        raise InputError(f"{out} already holds a run. Give another --out, or go on with it by train --resume.")
    if (own := out / _SETTINGS_NAME).exists() and own.read_bytes() != settings.toml().encode():
        raise InputError(f"The run would replace {own} with its own full settings. Rename it, or give another --out.")


def train(
    settings: Settings, out: Path | None, device: str = "cpu", name: str = "run", watch: Watcher | None = None
) -> Trained:
    """Start a run in a folder that holds none, by default a new one in `runs`. `watch` is called after each update."""
    if out is not None:
        _check_unused(check_destination(out, is_folder=True), settings)
    trainer = Trainer(Progress(settings), device)
    with claimed(out := out or first_free(Path("runs", f"{name}-{{}}"), is_folder=True)):
        _check_unused(out, settings)
        return _run(trainer, out, watch)


def resume(out: Path, revised: Callable[[Settings], Settings], device: str = "cpu") -> Trained:
    """Go on with a run, under the settings that `revised` makes of its own."""
    if not (out / CHECKPOINT_NAME).is_file():
        raise InputError(f"There is no checkpoint at {out / CHECKPOINT_NAME}. Check --out, or leave out --resume.")
    with claimed(out):
        progress = Progress.load(out / CHECKPOINT_NAME)
        progress.settings = revised(progress.settings)
        return _run(Trainer(progress, device), out)
