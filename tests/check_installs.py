"""The slow checks: real installs, both ends of the version range, and the heavy training stacks.

Run `python tests/check_installs.py`, with pytest's options if you like, such as `-k versions`. The checks download
packages and compile the engine anew for each install, so plain `pytest` leaves this file out.
"""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

CLONE = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((CLONE / "pyproject.toml").read_text())["project"]


def oldest(bounds):
    return [bound.replace(">=", "==").partition(",")[0] for bound in bounds if ">=" in bound]


VERSIONS = {
    "oldest": oldest(PROJECT["dependencies"]),
    "pinned": ["gymnasium==1.2.2", "pettingzoo<1.27"],  # By RLlib and by AgileRL.
    "newest": [],
}
PLAY = """
import sys, gymnasium, uno_agents, uno_env
assert uno_env.__file__.startswith(sys.prefix) and uno_agents.__file__.startswith(sys.prefix)
uno_agents.load("ppo")
env = gymnasium.make("uno_env:UnoParty-v0", opponents=uno_agents.load("heuristic"))
env.reset(seed=0)
while env.game.seat is not None:
    env.step(env.action_masks().argmax())
assert env.game.winner is not None
"""
WORKERS = """
import gymnasium
for method in ("fork", "spawn"):
    envs = gymnasium.make_vec("uno_env:UnoParty-v0", 2, "async", {"context": method})
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    envs.close()
"""


def run(*command, folder, **variables):
    """Run with nothing that points at the clone or a cache, unless given. Returns all that was printed."""
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NUMBA_CACHE_DIR")}
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, cwd=folder, env=kept | variables, check=False, **merged)
    assert done.returncode == 0, done.stdout
    return done.stdout


def install(folder, *requirements, base=sys.executable):
    """A new virtual environment in this folder. Returns its Python."""
    python = folder / "venv/bin/python"
    run(base, "-m", "venv", "--without-pip", folder / "venv", folder=folder)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *requirements, folder=folder)
    return python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", CLONE, folder=folder)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_only_our_two_packages(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"uno_env", "uno_agents"}
    assert {"uno_env/py.typed", "uno_agents/py.typed", "uno_agents/ppo-1.npz", "uno_agents/ppo-3.npz"} <= set(names)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_read_only_install_beside_openai_agents(source, wheel, tmp_path):
    python = install(tmp_path, "openai-agents", wheel if source == "wheel" else f"git+{CLONE.as_uri()}")
    # File modes do not bind root until it gives up the right to override them.
    user = ["setpriv", "--bounding-set=-dac_override", python] if os.geteuid() == 0 else [python]
    places = {"folder": tmp_path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run("chmod", "-R", "a-w", "venv", folder=tmp_path)
    try:
        run(*user, "-c", "import os, uno_env; assert not os.access(uno_env.__path__[0], os.W_OK)", **places)
        assert "compiling" in run(*user, "-c", f"from agents import Agent, Runner\n{PLAY}", **places)
        assert "compiling" not in run(*user, "-c", PLAY, **places)
        assert "evaluate" in run(*user, python.with_name("uno-party"), "--help", **places)
        run(*user, "-c", WORKERS, **places)
    finally:
        run("chmod", "-R", "u+w", "venv", folder=tmp_path)


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_a_plain_install_on_a_newer_python(version, tmp_path):
    base = shutil.which(f"python{version}") or pytest.skip(f"python{version} is not on the PATH.")
    run(install(tmp_path, CLONE, base=base), "-c", PLAY, folder=tmp_path)


@pytest.mark.parametrize("end", VERSIONS)
def test_versions(end, tmp_path):
    python = install(tmp_path, "pytest", *VERSIONS[end], "--editable", CLONE)
    print(run(sys.executable, "-m", "pip", "--python", python, "freeze", "--exclude-editable", folder=tmp_path))
    cache = {name: value for name, value in os.environ.items() if name == "NUMBA_CACHE_DIR"}
    tests = ["tests/env", "--ignore=tests/env/render"]
    if end != "newest":  # These also assert that a library's own check plays far enough, and older checks stop early.
        tests += ["-k", "not test_parallel_seed and not test_check_env"]
    print(run(python, "-m", "pytest", "-q", *tests, folder=CLONE, **cache))


def test_the_oldest_jax(tmp_path):
    """The usual tests have the newest."""
    python = install(tmp_path, "pytest", *oldest(PROJECT["optional-dependencies"]["jax"]), "--editable", CLONE)
    cache = {name: value for name, value in os.environ.items() if name == "NUMBA_CACHE_DIR"}
    printed = run(python, "-m", "pytest", "-q", "tests/env/test_jax.py", folder=CLONE, **cache)
    assert "skipped" not in printed


def test_the_oldest_extras(tmp_path):
    """torch comes from conda-forge, whose CPU build of any release is small."""
    micromamba = shutil.which("micromamba") or pytest.skip("micromamba is not on the PATH.")
    extras = oldest(bound for name in ("train", "ray", "dataset") for bound in PROJECT["optional-dependencies"][name])
    torch, python = next(bound for bound in extras if bound.startswith("torch")), tmp_path / "conda/bin/python"
    packages = "python=3.11", "pip", "setuptools<81", f"pytorch-cpu={torch.removeprefix('torch==')}.0"
    run(micromamba, "create", "-y", "-p", tmp_path / "conda", "-c", "conda-forge", *packages, folder=tmp_path)
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-compile",
        "pytest",
        "pandas",
        *extras,
        "--editable",
        CLONE,
        folder=tmp_path,
    )
    tests = ["training", "test_sb3.py", "test_dataset.py", "benchmark/test_scale.py"]
    cache = {name: value for name, value in os.environ.items() if name == "NUMBA_CACHE_DIR"}
    print(run(python, "-m", "pytest", "-q", *(f"tests/agents/{name}" for name in tests), folder=CLONE, **cache))


@pytest.mark.parametrize("name", ["with_rllib", "with_torchrl", "with_tianshou"])
def test_a_heavy_example(name):
    subprocess.run([sys.executable, CLONE / "experiments/examples/run_all.py", name], check=True)


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "-v", "-rsP", *sys.argv[1:]]))
