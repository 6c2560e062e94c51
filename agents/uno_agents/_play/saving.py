"""Writing a file that a person has named."""

from collections.abc import Callable
from pathlib import Path

from uno_env import InputError


def save_as(path: Path, write: Callable[[Path], object]) -> None:
    """The error names the person's path, not the temporary file beside it."""
    if path.expanduser().is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    try:
        write(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
