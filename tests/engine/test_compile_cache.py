import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import uno_env

# `penalty_of` is in one file, and takes a function and a constant from others.
PROBE = """
from uno_env._engine.compiler import entry
from uno_env._engine.penalties import penalty_of

@entry
def probe(card: int) -> int:
    return penalty_of(card)
"""


@pytest.fixture
def package(tmp_path):
    shutil.copytree(Path(uno_env.__file__).parent, tmp_path / "uno_env", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "uno_env" / "_probe.py").write_text(PROBE)
    return tmp_path / "uno_env"


def probe(package, **variables):
    """The penalty of red-draw-two in a new process, and whether it said that it was compiling."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    program = "from uno_env._probe import probe; print(probe(12))"
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=package.parent,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(done.stdout), done.stderr.count("compiling")


def test_it_compiles_once_and_again_after_an_edit_to_a_file_that_it_only_imports(package):
    assert probe(package) == (2, 1)
    assert probe(package) == (2, 0)
    cards = package / "_engine" / "cards.py"
    before = cards.stat()
    cards.write_text(cards.read_text().replace("SKIP, REVERSE, DRAW_TWO,", "SKIP, DRAW_TWO, REVERSE,"))
    os.utime(cards, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert probe(package) == (0, 1)


def test_it_falls_back_to_the_users_cache_and_then_to_none(package, tmp_path):
    (package / "_engine" / "__pycache__").touch()  # A file where the folder would be, which stops root too.
    assert [probe(package, XDG_CACHE_HOME=str(tmp_path / "cache")) for _ in range(2)] == [(2, 1), (2, 0)]
    assert probe(package, XDG_CACHE_HOME=str(package / "_probe.py")) == (2, 1)
