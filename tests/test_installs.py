"""Every documented install resolves on the systems that people have, and the oldest one runs. An index is needed."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from support.games import ROOT

uv = pytest.importorskip("uv")
pytestmark = pytest.mark.expensive

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LINUX, LINUX_ARM = "x86_64-manylinux_2_28", "aarch64-manylinux_2_28"
SYSTEMS = (LINUX, LINUX_ARM, "aarch64-apple-darwin", "x86_64-pc-windows-msvc")
CORE = [Requirement(text) for text in PROJECT["dependencies"]]
# Only the engine is compiled, since an agent would double the time. check_installs.py tests much more.
PLAY = """
import uno_agents, uno_env

env = uno_env.env(num_players=2)
env.reset(seed=0)
while env.game.seat is not None:
    env.step(env.observe(env.agent_selection)["action_mask"].argmax())
assert env.game.winner is not None
"""


def resolve(system, python, extras, constraints=ROOT / "constraints.txt"):
    """uv takes no notice of the installed torch or of pip's settings, so it finds the wheel that most people get."""
    command = [uv.find_uv_bin(), "pip", "compile", "pyproject.toml", "--constraints", constraints, "--no-config"]
    command += ["--python-platform", system, "--python-version", python, *(f"--extra={name}" for name in extras)]
    command += ["--only-binary", ":all:", "--no-binary", "rlcard", "--no-binary", "uno-env"]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("python", ["3.11.0", "3.12.0", "3.13.0"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_all_extras_resolve_together_and_so_does_any_part_of_them(system, python):
    extras = [name for name in PROJECT["optional-dependencies"] if name != "cuda" or system in (LINUX, LINUX_ARM)]
    done = resolve(system, python, extras)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^torch==[\d.]+$", done.stdout, re.MULTILINE)
    assert ("nvidia-cudnn" in done.stdout) == (system in (LINUX, LINUX_ARM))


def test_the_documented_installs_name_extras_that_exist():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "Makefile"]
    lists = [found for page in pages for found in re.findall(r"pip install .*?\.\[(.+?)\]", page.read_text("utf-8"))]
    assert {"all", "train", "cuda"} <= set(",".join(lists).split(",")) <= PROJECT["optional-dependencies"].keys()


def test_a_pin_that_only_the_cpu_wheel_allows_is_caught(tmp_path):
    (pins := tmp_path / "pins.txt").write_text("torch==2.13.0\ncuda-toolkit==13.5.1\n")
    assert "depends on cuda-toolkit" in " ".join(resolve(LINUX, "3.11.0", ["train"], pins).stderr.split())


def output_of(*command, **variables):
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="The oldest versions have wheels for the oldest Python.")
def test_a_game_is_played_on_the_oldest_versions(tmp_path):
    python = tmp_path / "venv/bin/python"
    output_of(uv.find_uv_bin(), "venv", "--no-config", "--python", sys.executable, tmp_path / "venv")
    install = [uv.find_uv_bin(), "pip", "install", "--no-config", "--python", python, "--resolution=lowest-direct"]
    output_of(*install, "--only-binary", ":all:", *map(str, CORE))

    frozen = output_of(uv.find_uv_bin(), "pip", "freeze", "--no-config", "--python", python)
    installed = dict(line.split("==") for line in frozen.splitlines())
    for requirement in CORE:
        floor = next(bound.version for bound in requirement.specifier if bound.operator == ">=")
        assert Version(installed[requirement.name]) == Version(floor), f"{requirement} cannot be met at its floor."

    sources = os.pathsep.join([str(ROOT), str(ROOT / "agents")])
    cache = str(tmp_path / "cache")
    output_of(python, "-c", PLAY, PYTHONPATH=sources, NUMBA_CACHE_DIR=cache)


@pytest.mark.parametrize(("name", "version"), [("numpy", "1.26.4"), ("onnxruntime", "1.23.2")])
def test_a_version_whose_fault_no_game_here_would_show_is_not_allowed(name, version):
    onnx = map(Requirement, PROJECT["optional-dependencies"]["onnx"])
    requirement = next(one for one in [*CORE, *onnx] if one.name == name)
    assert version not in requirement.specifier
