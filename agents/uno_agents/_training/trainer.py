"""A training run: MaskablePPO against the league, with its log and checkpoints."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from tqdm import tqdm

from uno_agents._policies.loading import MODEL_NAME, load_model
from uno_agents._policies.network.model import Model
from uno_agents._training.checkpoint import Progress
from uno_agents._training.curve import draw_curve
from uno_agents._training.league import League
from uno_agents._training.policy import SharedPolicy
from uno_agents._training.settings import Settings
from uno_agents._training.vec_env import LeagueVecEnv
from uno_env import InputError
from uno_env._toolkit import brief, check_destination, claimed, compiling_left_out, first_free, write_text

CHECKPOINT_NAME = "checkpoint.pt"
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


def _check_device(device: str) -> torch.device:
    try:
        return torch.zeros(1, device=device).add(1).cpu().to(device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"Cannot use the device {brief(device)}: {str(error).splitlines()[0]}. Try --device cpu."
        ) from None


def _starting_model(settings: Settings) -> Model | None:
    if not settings.start_from:
        return None
    model = load_model(settings.start_from)
    if model.widths != settings.widths:
        raise InputError(f"To start from {settings.start_from}, set widths to {list(model.widths)}.")
    return model


@contextlib.contextmanager
def _torch_set_to(settings: Settings) -> Iterator[None]:
    threads, precision = torch.get_num_threads(), torch.get_float32_matmul_precision()
    torch.set_num_threads(settings.threads)
    torch.set_float32_matmul_precision(settings.precision)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_float32_matmul_precision(precision)


class Trainer:
    """One rollout and update at a time. Nothing is written until `save`."""

    def __init__(self, progress: Progress, device: str = "cpu") -> None:
        self.progress, settings = progress, progress.settings
        # A resumed run deals new games, rather than the first ones again.
        deals, weights = np.random.SeedSequence([settings.seed, progress.steps]).generate_state(2).tolist()
        self._league = League(settings)
        self._env = LeagueVecEnv(self._league, deals, settings.critic_sees_cards, settings.discount)
        self.ppo = MaskablePPO(
            SharedPolicy,
            self._env,
            learning_rate=lambda _: settings.learning_rate * max(1 - progress.steps / settings.steps, 0),
            n_steps=settings.rollout,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip,
            ent_coef=settings.entropy,
            policy_kwargs={"widths": settings.widths, "soap": settings.optimizer == "soap"},
            seed=weights,
            device=_check_device(device),
        )
        self.ppo.set_logger(Logger(None, []))
        assert isinstance(self.ppo.policy, SharedPolicy)
        self.policy = self.ppo.policy
        if start := progress.model or _starting_model(settings):
            self.policy.adopt(start)
        else:
            self.policy.expect(float(self._env.losses.mean()))
        if progress.privileged_weights is not None:
            self.policy.get_parameter("privileged_weights").data.copy_(progress.privileged_weights)
        if progress.optimizer:
            self.policy.optimizer.load_state_dict(progress.optimizer)
        self.ppo.num_timesteps = progress.steps

    def update(self) -> None:
        progress, settings, started = self.progress, self.progress.settings, time.monotonic()
        compiling: list[float] = []
        self.policy.critic_only = progress.steps < settings.warm_up_steps
        self._league.enlist(self.policy.export(), progress.past)
        with _torch_set_to(settings), compiling_left_out(compiling.append):
            self.ppo.learn(settings.num_envs * settings.rollout, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        if self.ppo.num_timesteps // settings.snapshot_steps > progress.steps // settings.snapshot_steps:
            progress.past = [self.policy.export(), *progress.past][: settings.snapshots]
        progress.steps = self.ppo.num_timesteps
        progress.seconds += time.monotonic() - started - sum(compiling)
        progress.curve.append({"steps": progress.steps, "results": self._env.take_results()})
        for name, (games, total) in progress.curve[-1]["results"].items():
            self.ppo.logger.record(f"lift/among {name}", total / games)
        self.ppo.logger.dump(progress.steps)

    def save(self, out: Path) -> None:
        progress = self.progress
        progress.model = self.policy.export({"steps": progress.steps, "settings": progress.settings.data()})
        if not np.isfinite(progress.model.flat()).all():
            raise InputError(f"Training diverged, so {out} keeps its last good model. Lower learning_rate.")
        progress.optimizer = self.policy.optimizer.state_dict()
        progress.privileged_weights = self.policy.privileged_weights
        progress.save(out / CHECKPOINT_NAME)
        progress.model.save(out / MODEL_NAME)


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
    logger = Logger(None, [TensorBoardOutputFormat(str(out / "tensorboard"))])
    trainer.ppo.set_logger(logger)
    saved, enough = time.monotonic(), progress.seconds + 60 * (settings.minutes or float("inf"))
    refresh = 0.5 if sys.stderr.isatty() else 15
    bar = tqdm(total=settings.steps, initial=progress.steps, unit=" decisions", unit_scale=True, mininterval=refresh)
    with _deferred_interrupts() as stop, bar, contextlib.closing(logger):
        while progress.steps < settings.steps and not stop.is_set() and progress.seconds < enough:
            trainer.update()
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
