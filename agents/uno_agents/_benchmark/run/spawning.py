"""Child processes that do not run the caller's script again, so that it needs no `if __name__ == "__main__"`."""

import sys
import types
from multiprocessing import context
from typing import Any


class _Process(context.SpawnProcess):
    def start(self) -> None:
        main = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class Spawning(context.SpawnContext):
    """A multiprocessing context that starts such processes, and lists them in `children`."""

    def __init__(self) -> None:
        self.children: list[_Process] = []

    def Process(self, *arguments: Any, **keywords: Any) -> _Process:  # type: ignore[override]
        process = _Process(*arguments, **keywords)
        self.children = [child for child in self.children if child.is_alive()]
        self.children.append(process)
        return process
