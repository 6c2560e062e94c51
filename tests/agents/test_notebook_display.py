"""What Jupyter shows for a game and for a result."""

import importlib.util
import io
from xml.etree import ElementTree

from IPython.core.formatters import DisplayFormatter
from PIL import Image

import uno_agents
from uno_env import Game, Rules

DUEL = Rules("classic", num_players=2)


def shown(thing):
    return DisplayFormatter().format(thing)[0]


def rows_of(thing):
    table = ElementTree.fromstring(shown(thing)["text/html"])
    return [[cell.text.strip() for cell in row] for row in table.iter("tr")][1:]


def test_a_game_is_a_picture_that_follows_its_moves():
    game = Game(DUEL, 0)
    first = shown(game)["image/png"]
    assert Image.open(io.BytesIO(first)).width == 720
    game.play("draw")
    assert shown(game)["image/png"] != first


def test_without_the_render_extra_a_game_is_text(monkeypatch, capsys):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert shown(Game(DUEL, 0)).keys() == {"text/plain"}
    assert capsys.readouterr() == ("", "")


def test_a_lift_is_a_table_with_a_row_for_each_round():
    lift = uno_agents.evaluate("heuristic", "casual", DUEL.replace(rounds=2), games=40, seed=3)
    whole, *rounds = rows_of(lift)
    assert whole == ["All games", f"{lift.lift:.3f}", "{:.3f} to {:.3f}".format(*lift.interval), "40", "0", "3"]
    assert [row[1] for row in rounds] == [f"{one_round.lift:.3f}" for one_round in lift.by_round]


def test_an_unfair_lift_says_so():
    assert rows_of(uno_agents.Lift(1.2, (1.1, 1.3), 10, 6, 0, privileged=True))[0][0] == "With every hand shown"


def test_results_are_a_table_with_a_row_for_each_position():
    results = uno_agents.play(["heuristic", "random"], DUEL, games=40, seed=3)
    assert [row[1] for row in rows_of(results)] == [f"{results.lift(position).lift:.3f}" for position in (0, 1)]
