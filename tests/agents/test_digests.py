"""A digest changes with an agent's policy, and finding it costs the agent nothing."""

import socket
import subprocess
import sys

import pytest

import uno_agents
from support import readers
from support.entrants import Weighted
from support.games import FIXTURES, ROOT
from uno_agents._evaluation.digests import digest_of, source_of
from uno_agents._loading.agents import policy_of
from uno_env import InputError, Rules

RULES = Rules(num_players=2, hand_size=3)


@pytest.fixture(autouse=True)
def weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w.json").write_text("1")
    return tmp_path / "w.json"


def digest(agent):
    return digest_of(policy_of(agent))


def test_it_covers_a_file_that_is_read_in_play_but_no_log_and_leaves_the_agent_alone(weights, tmp_path):
    (tmp_path / "log.txt").write_text("one")
    luck = readers.RANDOM.bit_generator.state
    before = digest(readers.Logging())
    assert (tmp_path / "log.txt").read_text() == "one"
    assert not readers.CALLS and readers.RANDOM.bit_generator.state == luck
    (tmp_path / "log.txt").write_text("two")
    assert digest(readers.Logging()) == before
    weights.write_text("1.0001")
    assert digest(readers.Logging()) != before


def test_it_covers_a_file_that_compiled_code_reads(weights):
    pytest.importorskip("pyarrow")
    before = digest(readers.Native())
    assert digest(readers.Native()) == before
    weights.write_text("2")
    assert digest(readers.Native()) != before


def test_no_server_is_called():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        assert digest(readers.Paying(server.getsockname()[1]))
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_language_model_is_not_asked(monkeypatch):
    monkeypatch.setattr("subprocess.run", lambda *arguments, **keywords: pytest.fail("A copy was started."))
    agent = uno_agents.TextAgent(readers.reply)
    assert digest(agent) and agent.usage["calls"] == 0


def test_it_is_the_same_in_another_process_and_scripted_objects_differ_by_source():
    names = ["support.entrants:Weighted,late=true", "search,budget=8", "ppo,sample=true"]
    program = f"""
import sys
sys.path.append({str(ROOT / "tests")!r})
from uno_agents._evaluation import digests
from uno_agents._loading import agents
print(*(digests.digest_of(agents.policy_of(name)) for name in {names!r}))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [*map(digest, names)]
    assert [source_of(policy_of(uno_agents.load(name))) for name in ("random", "heuristic")] == ["random", "heuristic"]


def test_only_agents_that_run_our_code_change_with_the_release(monkeypatch):
    pytest.importorskip("onnxruntime")
    names = ["support.entrants:Deciding", FIXTURES / "network-v1.onnx", "search"]
    before = [*map(digest, names)]
    monkeypatch.setattr("uno_agents._evaluation.digests.package_version", lambda: "99.0")
    assert [digest(name) == old for name, old in zip(names, before, strict=True)] == [True, True, False]


def test_a_dataset_stops_when_a_file_changes_under_it(weights, tmp_path, monkeypatch):
    store = pytest.importorskip("uno_agents._apps.dataset.store")
    write = store._write

    def write_and_edit(*arguments):
        weights.write_text("2")
        return write(*arguments)

    monkeypatch.setattr(store, "GAMES_PER_PART", 2)
    monkeypatch.setattr(store, "_write", write_and_edit)
    with pytest.raises(InputError, match=r"w\.json, which has changed.*first 2 games"):
        uno_agents.dataset([Weighted(late=True)], "out", RULES, games=6, history=0)
    assert [path.name for path in tmp_path.glob("out/*.parquet")] == ["part-000000.parquet"]


def test_a_dataset_is_extended_only_while_the_file_that_its_agent_reads_is_the_same(weights):
    pytest.importorskip("pyarrow")
    stored = uno_agents.dataset([Weighted(late=True)], "out", RULES, games=8, seed=0, history=0)
    assert uno_agents.dataset([Weighted(late=True)], "out", RULES, games=9, history=0)["rows"] > stored["rows"]
    weights.write_text("2")
    with pytest.raises(InputError, match="differs in digests"):
        uno_agents.dataset([Weighted(late=True)], "out", RULES, games=10, history=0)
