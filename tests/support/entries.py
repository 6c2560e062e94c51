"""Compiles every function that Python calls, or loads it from the cache. It needs no extra.

It prints their number, and whether Numba's compiler was imported.
"""

import importlib
import sys
from pathlib import Path

from uno_env._jit.decorators import _Entry

ROOT = Path(__file__).parents[2]


def entries():
    for folder in (ROOT, ROOT / "agents"):
        for path in sorted(folder.glob("uno_*/**/*.py")):
            if "\n@entry\n" in path.read_text("utf-8"):
                module = importlib.import_module(".".join(path.relative_to(folder).with_suffix("").parts))
                for value in vars(module).values():
                    if type(value) is _Entry and value.__module__ == module.__name__:
                        yield value


if __name__ == "__main__":
    functions = list(entries())
    for function in functions:
        function._compile_once()
    print(len(functions), "numba.np.arraymath" in sys.modules)
