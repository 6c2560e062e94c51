"""Standard output and standard error that may be closed, full, or a pipe whose reader has gone."""

import contextlib
import io
import os
from collections.abc import Callable
from typing import Any, TextIO


class Stream:
    """Wraps a text stream. It remembers the first failure to write, and discards what it is given after that.

    Only a `vital` one raises that failure. Progress messages are not worth stopping any work for.
    """

    def __init__(self, stream: TextIO | None, vital: bool) -> None:
        self._stream = stream or io.StringIO()
        self._vital = vital
        self.failure: OSError | None = None
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, call: Callable[..., object], *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            self.failure = error
            with contextlib.suppress(OSError):  # Or Python would complain again when it flushes at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if self._vital:
                raise
