"""No command replaces work, shares a folder, or ends in a traceback because it cannot write."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.games import FIXTURES
from support.scenes import command
from uno_env import Game

RECORD, TINY = FIXTURES / "record-v1.json", FIXTURES / "settings-v1.toml"
WRITERS = [
    f"train --settings {TINY} --games 0 --out",
    "exploit casual --steps 1 --games 8 --start-from scratch --out",
    "tournament casual --suite small --games 480 --out",
    "dataset casual --games 2 --out",
    "evaluate casual --games 8 --records",
]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("sys.stdin", io.StringIO(""))


def test_play_replaces_a_saved_game_only_when_asked_to(capsys):
    Game(seed=1).save("mine.json")
    before, play = Path("mine.json").read_bytes(), ("play", "--against", "casual", "--save", "~/mine.json")
    assert command(*play) == 2 and "--overwrite" in capsys.readouterr().err
    assert Path("mine.json").read_bytes() == before
    assert command(*play, "--resume", "mine.json") == 0 and Game.load("mine.json").seed == 1
    assert command(*play, "--overwrite", "--seed", 2) == 0 and Game.load("mine.json").seed == 2


def test_replay_does_not_write_over_its_record(capsys):
    Game(seed=1).save("game.txt")
    assert command("replay", "game.txt", "--out", "~/game.txt") == 2 and Game.load("game.txt").seed == 1


@pytest.mark.parametrize("name", ["checkpoint.pt", "model.npz", "settings.toml"])
@pytest.mark.parametrize("words", WRITERS[:2])
def test_training_leaves_what_is_in_its_folder_alone(words, name):
    Path("run").mkdir()
    Path("run", name).write_text("mine")
    assert command(*words.split(), "~/run") == 2
    assert [(path.name, path.read_text()) for path in Path("run").iterdir()] == [(name, "mine")]


@pytest.mark.parametrize("words", WRITERS)
def test_a_folder_has_one_writer_and_a_tilde_means_home(words, capsys):
    import filelock

    Path("run").mkdir()
    with filelock.FileLock("run/.lock"):
        assert command(*words.split(), "~/run") == 2
    assert "Another command is writing" in capsys.readouterr().err and not list(Path("run").glob("[!.]*"))
    assert command(*words.split(), "~/run") == 0
    assert list(Path("run").glob("[!.]*")) and not Path("~").exists()


@pytest.mark.expensive
def test_of_two_runs_started_together_one_is_refused():
    words = [sys.executable, "-m", "uno_agents", *WRITERS[0].split(), "run", "--seed"]
    runs = [subprocess.Popen([*words, seed]) for seed in "12"]
    assert sorted(run.wait() for run in runs) == [0, 2]


def test_a_tournament_sets_earlier_results_aside():
    for seed in (1, 2):
        assert command(*WRITERS[2].split(), "run", "--seed", seed) == 0
    assert [json.loads(Path(name, "results.json").read_text())["seed"] for name in ("run/earlier-1", "run")] == [1, 2]


@pytest.mark.parametrize("words", [*WRITERS, "play --against casual --save", f"replay {RECORD} --out"])
def test_a_destination_is_checked_before_any_game_is_played(words, capsys, monkeypatch):
    Path("file").touch()
    monkeypatch.setattr("uno_env._seats.driver.Driver.run", None)
    assert command(*words.split(), "file/below.txt") == 2
    assert "Cannot write file/below.txt: Not a directory" in capsys.readouterr().err


def run(words, **streams):
    given = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.run([sys.executable, "-m", "uno_agents", *words.split()], **given | streams, timeout=300)


@pytest.fixture
def unread():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("words", ["evaluate casual --games 8", f"replay {RECORD}", "play --against casual", "--help"])
def test_a_reader_that_has_gone_is_no_error(words, unread):
    done = run(words, stdout=unread)
    assert done.returncode == 0 and "Error" not in done.stderr and "Broken" not in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_result_that_cannot_be_written_goes_to_standard_error():
    with Path("/dev/full").open("w") as full:
        done = run("evaluate casual --games 8", stdout=full)
    assert done.returncode == 2 and "Lift of casual" in done.stderr and "Traceback" not in done.stderr


def test_progress_that_cannot_be_shown_stops_no_work(unread):
    assert run(f"{WRITERS[0]} run", stderr=unread).returncode == 0 and Path("run/model.npz").exists()


def test_a_name_that_the_terminal_cannot_show_is_escaped():
    done = run("evaluate casual --games 8 --records \u00e9", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and r"\xe9" in done.stdout
