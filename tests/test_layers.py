"""The contracts that `make lint` enforces notice an import that breaks them."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.games import ROOT

pytest.importorskip("importlinter")


@pytest.mark.parametrize(
    ("file", "planted", "contract"),
    [
        ("uno_env/_engine/flow.py", "uno_env._game.game", "The layers of uno_env"),
        ("uno_env/_render/scene.py", "uno_env._envs.episodes", "The layers of uno_env"),
        ("uno_env/_engine/flow.py", "uno_env", "which imports all of them"),
        ("uno_agents/_policies/scripted.py", "uno_agents._evaluation.lineup", "The layers of uno_agents"),
        ("uno_agents/_search/agent.py", "uno_agents._loading.agents", "The layers of uno_agents"),
        ("uno_agents/_loading/names.py", "uno_agents._loading.agents", "in a circle"),
        (
            "uno_agents/_policies/scripted.py",
            "uno_env._engine.penalties",
            "only the modules of uno_env that are listed",
        ),
        ("uno_env/_envs/aec.py", "torch", "nor torch"),
        ("uno_env/_envs/aec.py", "numba", "touches Numba and CuPy"),
    ],
)
def test_a_planted_import_breaks_its_contract(file, planted, contract, tmp_path):
    for package in (ROOT / "uno_env", ROOT / "agents" / "uno_agents"):
        shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / file).open("a") as source:
        source.write(f"import {planted}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", ROOT / "pyproject.toml"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"COLUMNS": "200"}, capture_output=True, text=True)
    assert done.returncode == 1 and f"{contract} BROKEN" in done.stdout


@pytest.mark.parametrize(
    ("planted", "rule"),
    [
        ("from uno_agents._cli import main\n\nmain()", "PLC2701"),
        ("import uno_agents._cli\n\nuno_agents._cli.main()", "SLF001"),
        ("from uno_env import Game\n\nprint(Game()._actions)", "SLF001"),
        ("import subprocess\n\nsubprocess.run(['uno-party'])", "TID251"),
    ],
)
def test_experiments_keep_to_public_functions_except_to_time_internals(planted, rule):
    def complaints(name):
        command = [sys.executable, "-m", "ruff", "check", "--output-format", "json", "--stdin-filename", name]
        done = subprocess.run(command, input=planted, cwd=ROOT, capture_output=True, text=True)
        return {found["code"] for found in json.loads(done.stdout)}

    assert rule in complaints("experiments/studies/new.py") - complaints("experiments/speed/new.py")


def test_the_lower_bounds_are_versions_that_are_safe_and_work():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    torch, ray = (
        next(one for one in map(Requirement, extras[extra]) if one.name == name)
        for extra, name in (("train", "torch"), ("ray", "ray"))
    )
    assert "2.9.1" not in torch.specifier and "2.60.0" not in ray.specifier and "client" in ray.extras
