"""A run that is stopped reports what it has, and earlier work is reused only if this run would have made it."""

import json
import pkgutil
import signal
import sys

import pytest

import uno_agents
from support.games import FIXTURES
from support.scenes import command
from uno_env import Rules

WEIGHTED = [
    "support.entrants:Weighted,weights=w.json",
    "support.entrants:Weighted,weights=w.json,late=true",
    "support.entrants:Weighted",
    "support.entrants:Weighted,late=true",
]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w.json").write_text("1")

    def run(words, status=0):
        assert command(*words.split(), "--json") == status
        printed = capfd.readouterr()
        return json.loads(printed.out or "{}") | {"said": printed.err}

    return run


@pytest.fixture
def stop(monkeypatch):
    """Kills this process gently, once, at some call of a method. Without the command's handler it is an error."""

    def stop(name, calls):
        method, left = pkgutil.resolve_name(name), [calls]

        def stopping(*arguments):
            left[0] -= 1
            if left[0] == 0:
                assert callable(signal.getsignal(signal.SIGTERM))
                signal.raise_signal(signal.SIGTERM)
            return method(*arguments)

        monkeypatch.setattr(name, stopping)

    return stop


DEAL = "uno_env._batch.tables.TableBatch.deal"


@pytest.mark.parametrize("agent", WEIGHTED)
def test_a_dataset_is_extended_by_the_same_weights_and_no_others(agent, run, tmp_path):
    pytest.importorskip("pyarrow")
    words = f"dataset {agent} heuristic --players 2 --history 0 --games"
    assert run(f"{words} 2")["seed"] == run(f"{words} 4")["seed"]
    (tmp_path / "w.json").write_text("2")
    assert "differs in digests" in run(f"{words} 6", 2)["said"]


@pytest.mark.expensive
@pytest.mark.parametrize("agent", [WEIGHTED[0], WEIGHTED[-1]])
def test_a_stopped_tournament_is_not_finished_by_other_weights(agent, run, stop, tmp_path, scripted_suites):
    words = f"tournament {agent} --suite small --games 240 --seed 0 --out"
    before = run(f"{words} before")
    stop(DEAL, 5)
    stopped = run(f"{words} out", 130)
    (tmp_path / "w.json").write_text("2")
    after, fresh = run(f"{words} out"), run(f"{words} fresh")
    assert after["matchups"] == fresh["matchups"] != before["matchups"] and after["entrants"] != before["entrants"]
    assert stopped["scores"][agent]["value"] > 0


def test_evaluate_gives_the_lift_so_far_and_resumes_with_its_seed(run, stop, tmp_path):
    words = "evaluate counter --games 2000 --out out"
    stop(DEAL, 3)
    stopped = run(words, 130)
    assert stopped["games"] == 512 and stopped["interrupted"]
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "out").rglob("*") if path.is_file()} == {0}
    done, stored = run(words), json.loads((tmp_path / "out/lift.json").read_text())
    assert "Resumed: 2 shards" in done["said"] and done["seed"] == stopped["seed"] != run(words)["seed"]
    assert stored["wins"] == done["wins"] == uno_agents.evaluate("counter", games=2000, seed=done["seed"]).wins
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["earlier-1", "lift.json"]


@pytest.mark.parametrize("version", [1, 2])
def test_the_stored_lift_can_be_made_again(version, run, tmp_path):
    stored = {"privileged": False, "by_round": []} | json.loads((FIXTURES / f"lift-v{version}.json").read_text())
    run(f"evaluate counter --against casual --players 3 --games {stored['games']} --seed {stored['seed']} --out .")
    again = json.loads((tmp_path / "lift.json").read_text())
    assert Rules(**again.pop("rules")) == Rules(**stored.pop("rules"))
    assert again | {"package_version": stored["package_version"], "version": version} == stored


def test_a_killed_solver_saves_its_policy(run, stop):
    stop("uno_agents._solver.cfr.Solver.iterate", 6)
    stopped = run("solve duel-small --target 0", 130)
    assert stopped["iterations"] == 5
    assert run(f"solve duel-small --agent {stopped['policy']}")["nash_conv"] == pytest.approx(
        stopped["nash_conv"], abs=1e-6
    )


def test_the_same_command_finishes_a_killed_exploit(run, stop, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    words = "exploit casual --players 2 --steps 3000 --games 100"
    monkeypatch.setattr("uno_agents._exploit.training._FOR_FULL_GAMES", {"num_envs": 50})
    stop("uno_agents._training.trainer.Trainer.update", 2)
    assert len(run(words, 130)["validation"]) == 2
    assert "unfinished run of exploit" in run("train --resume --out runs/exploit-1", 2)["said"]
    done = run(words)
    assert [check["steps"] for check in done["validation"]] == [1200, 2400, 3600]
    assert [path.parent.name for path in tmp_path.glob("runs/*/exploit.json")] == ["exploit-1"]


def test_an_edit_to_a_runs_settings_is_applied_or_refused_and_never_lost(run, tmp_path):
    pytest.importorskip("torch")
    run(f"train --settings {FIXTURES / 'settings-v1.toml'} --games 0 --out run")
    path = tmp_path / "run/settings.toml"
    path.write_text(longer := "# Mine.\n" + path.read_text().replace("steps = 4096", "steps = 5120"))
    assert run("train --resume --games 0 --out run")["steps"] == 5120 and path.read_text() == longer
    path.write_text(other := longer.replace("clip = 0.2", "clip = 0.1"))
    assert "not clip" in run("train --resume --games 0 --out run", 2)["said"] and path.read_text() == other
