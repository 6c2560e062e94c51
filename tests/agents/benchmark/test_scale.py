"""The same results on any workers, whatever is killed. The only processes killed are the tests' own."""

import importlib.util
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import entrants
from uno_agents._benchmark.run.pools import check_address
from uno_env import InputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")
AGENTS = ["support.entrants:Trapped", "counter", "support.entrants:Faulty,how=raise", "support.entrants:Deciding"]
FILES = ("results.json", "leaderboard.csv", "matchups.csv", "report.html", "fault-3.json")
PATHS = [str(Path(entrants.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(PATHS)}


def play(folder, *words, environment=ENVIRONMENT):
    command = [sys.executable, "-m", "uno_agents", "tournament", *AGENTS, "--suite", "small", "--out", ".", *words]
    command += ["--seed", "0", "--games", "240"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)


def files(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


@pytest.fixture(scope="module")
def on_one_worker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    ran = play(folder)
    assert ran.returncode == 1, ran.stderr
    return files(folder)


@pytest.fixture
def trapped(tmp_path):
    (tmp_path / entrants.TRAP).touch()
    yield tmp_path
    assert not (tmp_path / entrants.TRAP).exists(), "nothing was killed"


def test_two_workers_of_which_one_is_killed(on_one_worker, trapped):
    ran = play(trapped, "--workers", "2")
    assert ran.returncode == 1, ran.stderr
    assert files(trapped) == on_one_worker


def test_a_killed_run_resumes_and_plays_a_damaged_shard_again(on_one_worker, trapped):
    assert play(trapped).returncode == -signal.SIGKILL
    saved = list((trapped / "shards").iterdir())
    assert len(saved) >= 4
    saved[0].write_bytes(saved[0].read_bytes()[:-3])
    assert f"Resumed: {len(saved) - 1} shards" in play(trapped).stderr
    assert files(trapped) == on_one_worker
    assert not (trapped / "shards").exists()


def offline_environment(home):
    """Even with usage statistics off, Ray would reach outside in three ways."""
    offline = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0"}
    offline["RAY_USAGE_STATS_REPORT_URL"] = "nowhere"  # It reports that they are off. This is no URL, so it cannot.
    offline["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # It finds its own address by a route to a public server.
    # Without a cluster file, it asks the clouds' metadata services where it is running.
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    offline["RAY_worker_niceness"] = "0"  # Or its workers would wait for all the other tests.
    caches = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))}
    return {name: value for name, value in ENVIRONMENT.items() if not name.startswith("RAY_")} | caches | offline


@pytest.mark.expensive
@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
def test_two_ray_nodes_with_a_worker_killed(on_one_worker, trapped):
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # Short, since Ray keeps sockets in it.
        environment, command = (
            offline_environment(home) | {"RAY_TMPDIR": home},
            [sys.executable, "-m", "support.ray_cluster"],
        )
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cluster:
            address = cluster.stdout.readline().decode().strip()
            assert address.startswith("127.0.0.1:")
            ran = play(trapped, "--ray", address, environment=environment)
    assert ran.returncode == 1, ran.stderr
    assert files(trapped) == on_one_worker


def test_a_wrong_address_is_refused_at_once():
    with pytest.raises(InputError, match="HOST:PORT"):
        check_address("local")
    with socket.socket() as deaf, pytest.raises(InputError, match="No Ray cluster answers"):
        deaf.bind(("127.0.0.1", 0))
        check_address(f"127.0.0.1:{deaf.getsockname()[1]}")
