"""The same results on any workers, whatever is killed. The only processes killed are the tests' own."""

import contextlib
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import entrants
from uno_agents._benchmark.pools import check_address
from uno_env import InputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")
AGENTS = ["entrants:Trapped", "counter", "entrants:Faulty,how=raise"]
FILES = ("results.json", "leaderboard.csv", "matchups.csv", "report.html", "fault-3.json")
PATHS = [str(Path(entrants.__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(PATHS)}


def play(folder, *words, environment=ENVIRONMENT):
    command = [sys.executable, "-m", "uno_agents", "tournament", *AGENTS, "--suite", "small", "--out", ".", *words]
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
    assert len(saved) >= 20
    saved[0].write_bytes(saved[0].read_bytes()[:-3])
    assert f"Resumed: {len(saved) - 1} shards" in play(trapped).stderr
    assert files(trapped) == on_one_worker
    assert not (trapped / "shards").exists()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def offline_environment(home):
    """Left alone, Ray finds its address by a route to a public server, and asks cloud metadata services where it
    runs, even with usage statistics off. The last variable stops the first, and a cluster file the second."""
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    caches = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))}
    offline = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    return {name: value for name, value in ENVIRONMENT.items() if not name.startswith("RAY_")} | caches | offline


@contextlib.contextmanager
def ray_node(log, environment, *words):
    command = [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
    command += ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--num-gpus=0", "--object-store-memory=100000000"]
    command += ["--min-worker-port=0", "--max-worker-port=0", f"--dashboard-agent-listen-port={free_port()}"]
    with log.open("w") as output:
        node = subprocess.Popen([*command, *words], env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while "Ray runtime started" not in log.read_text():
            assert node.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        node.terminate()
        node.wait()


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
def test_two_ray_nodes_with_a_worker_killed(on_one_worker, trapped):
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # Short, since Ray keeps sockets in it.
        environment, port = offline_environment(home) | {"RAY_TMPDIR": home}, free_port()
        head = ["--head", f"--port={port}", "--include-dashboard=false", f"--ray-client-server-port={free_port()}"]
        with (
            ray_node(Path(home, "head.log"), environment, *head),
            ray_node(Path(home, "node.log"), environment, f"--address=127.0.0.1:{port}"),
        ):
            ran = play(trapped, "--ray", f"127.0.0.1:{port}", environment=environment)
    assert ran.returncode == 1, ran.stderr
    assert files(trapped) == on_one_worker


def test_a_wrong_address_is_refused_at_once():
    with pytest.raises(InputError, match="HOST:PORT"):
        check_address("local")
    with socket.socket() as deaf, pytest.raises(InputError, match="No Ray cluster answers"):
        deaf.bind(("127.0.0.1", 0))
        check_address(f"127.0.0.1:{deaf.getsockname()[1]}")
