"""Commands that are killed at random moments. The only processes killed are the tests' own children."""

import io
import multiprocessing
import os
import random
import signal
import sys
import time

import pytest

from support.games import FIXTURES
from support.scenes import command
from uno_agents._loading.agents import load_model
from uno_env import Game

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, to skip each start-up")
KILLS = 10


def killed_runs(run, folder):
    """Runs to the end in `whole`, and yields a folder for each run that was killed."""

    def started(name):
        (folder / name).mkdir()
        child = multiprocessing.get_context("fork").Process(target=run, args=(folder / name,))
        child.start()
        return child

    (folder / "warm").mkdir()
    run(folder / "warm")
    began = time.monotonic()
    started("whole").join()
    seconds, chance, kills = time.monotonic() - began, random.Random(0), 0
    for number in range(10 * KILLS):
        child = started(str(number))
        child.join(chance.uniform(0, seconds))
        child.kill()
        child.join()
        if child.exitcode == -signal.SIGKILL:
            yield folder / str(number)
            if (kills := kills + 1) == KILLS:
                return
    raise AssertionError(f"Only {kills} runs were killed in time.")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


class Typist(io.TextIOBase):
    """Makes the first legal move of the saved game, so that game must be up to date. It notes how far it has come."""

    def __init__(self, folder, hang_up_at=None):
        self.folder, self.hang_up_at = folder, hang_up_at

    def readline(self):
        game = Game.load(self.folder / "game.json")
        (self.folder / f"seen-{len(game._actions)}").touch()
        if self.hang_up_at is not None and len(game._actions) > self.hang_up_at:
            signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
            os.kill(os.getpid(), signal.SIGHUP)
        moves = game.legal_moves()
        return f"{'uno' if 'uno' in moves else moves[0].rpartition(':')[2]}\n"


def play(folder, hang_up_at=None):
    sys.stdin = Typist(folder, hang_up_at)
    assert (
        command(
            "play", "--against", "casual", "--seed", 3, "--match", 100, "--players", 3, "--save", folder / "game.json"
        )
        == 0
    )


def moves_seen(folder):
    return max((int(path.name[5:]) for path in folder.glob("seen-*")), default=-1)


def test_closing_the_terminal_keeps_the_game(tmp_path):
    child = multiprocessing.get_context("fork").Process(target=play, args=(tmp_path, 20))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == -signal.SIGHUP
    assert len(Game.load(tmp_path / "game.json")._actions) == moves_seen(tmp_path) > 20


@pytest.mark.expensive
def test_play(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    for folder in killed_runs(play, tmp_path):
        if moves_seen(folder) >= 0 or (folder / "game.json").exists():
            record, sys.stdin = folder / "game.json", Typist(folder)
            saved = Game.load(record)
            assert Game.load(tmp_path / "whole/game.json")._actions.startswith(saved._actions)
            assert len(saved._actions) >= moves_seen(folder)
            if saved.seat is not None:
                assert command("play", "--against", "casual", "--resume", record, "--save", record) == 0
            assert Game.load(record).winner is not None


@pytest.mark.expensive
def test_train(tmp_path, monkeypatch):
    monkeypatch.setattr("uno_agents._training.runs._CHECKPOINT_SECONDS", 0)

    def train(folder, *more):
        assert command("train", "--settings", FIXTURES / "settings-v1.toml", "--games", 0, "--out", folder, *more) == 0

    for folder in killed_runs(train, tmp_path):
        if (folder / "model.npz").exists():
            load_model(folder)
        train(folder, *["--resume"] * (folder / "checkpoint.pt").exists())
        assert load_model(folder).notes["steps"] == 4096


@pytest.mark.expensive
@pytest.mark.parametrize(
    "words",
    [
        "tournament casual counter --suite small --games 240",
        "dataset casual counter --players 2 --games 12 --history 4",
    ],
)
def test_a_command_that_resumes_by_itself(words, tmp_path, monkeypatch, scripted_suites):
    monkeypatch.setattr("uno_agents._apps.dataset.store.GAMES_PER_PART", 2)

    def run(folder):
        assert command(*words.split(), "--seed", 0, "--out", folder) == 0

    for folder in killed_runs(run, tmp_path):
        whole = files_in(tmp_path / "whole")
        assert whole and files_in(folder).items() <= whole.items()
        run(folder)
        assert files_in(folder) == whole
