import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import uno_env
from support.games import ROOT
from uno_env._jit import cache

# `penalty_of` is in one file, and takes a function and a constant from others.
PROBE = """
from uno_env._jit.decorators import entry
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


def test_the_search_for_imports_finds_what_a_parser_does():
    def imports_in(source):
        return [ast.dump(node) for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]

    for path in [*ROOT.glob("uno_env/**/*.py"), *ROOT.glob("agents/**/*.py")]:
        source = path.read_bytes()
        assert imports_in(b"\n".join(cache._IMPORT.findall(source))) == imports_in(source), path


def test_it_falls_back_to_the_users_cache_and_then_to_none(package, tmp_path):
    (package / "_jit" / "__pycache__").touch()  # A file where the folder would be, which stops root too.
    assert [probe(package, XDG_CACHE_HOME=str(tmp_path / "cache")) for _ in range(2)] == [(2, 1), (2, 0)]
    assert probe(package, XDG_CACHE_HOME=str(package / "_probe.py")) == (2, 1)


@pytest.mark.expensive
def test_every_entry_loads_from_the_cache_without_numbas_compiler():
    command = [sys.executable, "-m", "support.entries"]
    for _ in range(2):
        done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True, check=True)
    entries, compiler_loaded = done.stdout.split()
    assert int(entries) > 20 and compiler_loaded == "False" and "compiling" not in done.stderr


def test_a_negative_index_fails_the_bounds_check(package):
    (package / "_probe.py").write_text(PROBE.replace("penalty_of(card)", "penalty_of(-card)"))
    with pytest.raises(subprocess.CalledProcessError) as failure:
        probe(package, NUMBA_BOUNDSCHECK="1")
    assert "IndexError" in failure.value.stderr


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-99] + bytes(99)])
def test_a_damaged_cache_is_compiled_again(package, damage):
    assert probe(package) == (2, 1)
    for path in package.glob("**/__pycache__/**/*.*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [probe(package), probe(package)] == [(2, 1), (2, 0)]
