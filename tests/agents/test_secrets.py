"""Nothing that measures an agent, and no saved file, gives away a deal."""

import io
import json
import os
from pathlib import Path

import pytest

import uno_agents
from support.scenes import command, finished
from uno_env import Game, Rules


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_measurement_deals_every_game_anew(tmp_path):
    assert command("evaluate", "casual", "--games", 80, "--seed", 0, "--records", ".", "--record-games", 80) == 0
    assert len({Game.load(path).seed for path in tmp_path.glob("*.json")}) == 80


def test_a_tournament_deals_an_entrant_every_game_anew(monkeypatch):
    from uno_env._batch.tables import TableBatch

    dealt, deal = [], TableBatch.deal
    monkeypatch.setattr(TableBatch, "deal", lambda batch, rows, seeds: dealt.extend(seeds) or deal(batch, rows, seeds))
    assert command("tournament", "counter", "--suite", "small", "--games", 240, "--seed", 0) == 0
    assert len(set(dealt)) == len(dealt) == 4 * 240


@pytest.mark.parametrize(
    ("words", "figure"),
    [
        ("evaluate casual --games 800", "wins"),
        ("tournament casual --suite small --games 240", "leaderboard"),
        ("dataset casual --games 8 --history 0", "rows"),
        pytest.param("exploit casual --players 4 --steps 1 --games 800", "wins", marks=pytest.mark.expensive),
    ],
)
def test_a_seed_is_drawn_afresh_reported_and_can_be_given_back(words, figure, capsys, tmp_path, monkeypatch):
    def run(name, *more):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        assert command(*words.split(), "--json", *more) == 0
        return json.loads(capsys.readouterr().out)

    first, second = run("first"), run("second")
    assert first["seed"] != second["seed"] and run("again", "--seed", first["seed"])[figure] == first[figure]


def test_functions_draw_a_seed_too():
    first, second = (uno_agents.evaluate("casual", games=8) for _ in range(2))
    assert first.seed != second.seed and f"seed {first.seed}" in str(first)


def terminal(monkeypatch, capsys, *words):
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    status = command("play", *words)
    return status, "".join(capsys.readouterr())


def test_a_resumed_game_keeps_the_persons_seat_and_opponents(monkeypatch, capsys):
    words = ["--players", 4, "--seed", 1, "--against", "casual", "bloc"]
    first = terminal(monkeypatch, capsys, *words, "--seat", 2, "--save", "g.json")[1]
    moves, again = Game.load("g.json").position(), terminal(monkeypatch, capsys, "--resume", "g.json")[1]
    assert again.splitlines()[0] == first.splitlines()[0] and "You are seat 2" in again
    assert Game.load("uno-game-1.json").position() == moves
    Path("g.notes").unlink()
    assert "You are seat 2" in terminal(monkeypatch, capsys, "--resume", "g.json")[1]


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_a_game_in_progress_is_private_and_a_finished_one_is_not(tmp_path, monkeypatch, capsys, request):
    usual = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(usual))
    (tmp_path / "old.json").write_text("")
    for name in ("new.json", "old.json"):
        Game(seed=1).save(name)
    finished(Rules(num_players=2, hand_size=2), 0).save("over.json")
    terminal(monkeypatch, capsys, "--against", "casual")
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes.pop("over.json") == 0o644 and set(modes.values()) == {0o600} and len(modes) == 4
