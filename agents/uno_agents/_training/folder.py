"""The files of a training run."""

import contextlib
import errno
import sys
from collections.abc import Iterator
from pathlib import Path

from uno_agents._loading.agents import CHECKPOINT_NAME, EARLIER_ONNX_NAME, MODEL_NAME, ONNX_NAME
from uno_agents._policies.onnx_export import ExportError
from uno_agents._training.curve import draw_curve
from uno_agents._training.scalar_log import ScalarLog
from uno_agents._training.settings import Settings
from uno_agents._training.trainer import Trainer
from uno_env import InputError
from uno_env._files import rename, write_text

SETTINGS_NAME = "settings.toml"
CURVE_NAME = "curve.png"


def check_unused(out: Path, settings: Settings | None = None) -> None:
    """Refuse a folder in which a new run would replace anything. With no settings, it is a run of `exploit`."""
    if any((out / name).exists() for name in (CHECKPOINT_NAME, MODEL_NAME, ONNX_NAME)):
        advice = "Give another --out." if settings is None else "Give another --out, or add --resume."
        raise InputError(f"{out} already holds a run. {advice}")
    path = out / SETTINGS_NAME
    if path.exists() and (settings is None or path.read_bytes() != settings.toml().encode()):
        raise InputError(f"The run would replace {path} with its own full settings. Rename it, or give another --out.")


class RunFolder:
    """Keeps a run's files up to date. Making one writes the settings and a checkpoint.

    A model in the folder is never older than the checkpoint beside it. A `features` model is written with each
    checkpoint. An ONNX file takes seconds to make, so it is written at the end, and an earlier one is renamed first.
    """

    def __init__(self, path: Path, trainer: Trainer) -> None:
        self.path = path
        self._trainer = trainer
        settings_file = path / SETTINGS_NAME
        if not settings_file.exists() or Settings.from_file(settings_file) != trainer.settings:
            write_text(settings_file, trainer.settings.toml())
        self.save()
        self.log = ScalarLog(path / "tensorboard")
        if (path / ONNX_NAME).exists():
            rename(path / ONNX_NAME, path / EARLIER_ONNX_NAME)

    def save(self) -> None:
        """Write the checkpoint, and a `features` model."""
        with _unless_open():
            self._trainer.checkpoint().save(self.path / CHECKPOINT_NAME)
        if self._trainer.is_features:
            with _unless_open():
                self._trainer.agent().save(self.path / MODEL_NAME)

    def finish(self) -> Path | None:
        """Write everything. Returns the model's path, or None if the network could not be exported."""
        self._trainer.note_opponents()
        with _unless_open():
            self._trainer.checkpoint().save(self.path / CHECKPOINT_NAME)
        with _unless_open():
            draw_curve(self._trainer.state.curve, self.path / CURVE_NAME)
        model = self.path / (MODEL_NAME if self._trainer.is_features else ONNX_NAME)
        try:
            self._trainer.agent().save(model)
        except ExportError as error:
            print(error, file=sys.stderr)
            return None
        if model.name == ONNX_NAME:
            (self.path / EARLIER_ONNX_NAME).unlink(missing_ok=True)
        return model


@contextlib.contextmanager
def _unless_open() -> Iterator[None]:
    """Go on without replacing a file that another program has open, which Windows does not allow."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        print(f"{error.strerror} It keeps its earlier contents, and the run goes on.", file=sys.stderr)
