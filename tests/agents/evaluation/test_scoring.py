import collections
import dataclasses
import json
from types import SimpleNamespace

import numpy as np
import pytest

import uno_agents
from support.games import position
from support.scenes import command
from uno_agents._benchmark import suites
from uno_agents._evaluation.costs import costliest
from uno_agents._evaluation.posterior_sampling import posterior_worlds
from uno_env import Game, GameBatch, InputError, Rules
from uno_env._seats.adapter import adapt


def exact_lift(rules, agent, reference):
    return uno_agents.solve(rules, agent=agent, against=reference).data["lift"]


@pytest.mark.parametrize(
    ("name", "agent", "reference"),
    [("duel-small", "random", "heuristic"), ("party-small", "random", "casual"), ("duel-small", "casual", "ppo")],
)
def test_it_is_unbiased_for_an_agent_whose_probabilities_are_known_or_not(name, agent, reference):
    rules, exact = Rules.small(name), exact_lift(Rules.small(name), agent, reference)
    for given in (agent, SimpleNamespace(act=uno_agents.load(agent).act)):
        found = uno_agents.evaluate(given, reference, rules, 600, 0, method="playouts", playouts=64)
        assert abs(found.lift - exact) < 0.8 * (found.interval[1] - found.interval[0]) < 0.15


@pytest.mark.expensive
def test_its_intervals_cover_the_exact_lift():
    rules, exact = Rules.small("duel-small"), exact_lift(Rules.small("duel-small"), "random", "heuristic")
    found = [
        uno_agents.evaluate("random", "heuristic", rules, 50, seed, method="playouts", playouts=64)
        for seed in range(200)
    ]
    assert 184 <= sum(one.interval[0] < exact < one.interval[1] for one in found) <= 196


def test_it_needs_far_fewer_games_and_is_the_same_on_any_threads(monkeypatch):
    scored, counted = (
        uno_agents.evaluate("bluffer", games=48, seed=0, method=method) for method in ("playouts", "wins")
    )
    assert np.diff(counted.interval) ** 2 > 8 * np.diff(scored.interval) ** 2
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert uno_agents.evaluate("bluffer", games=48, seed=0, method="playouts") == scored
    assert uno_agents.evaluate("heuristic", games=16, method="playouts").interval == (1, 1)


def test_sampled_worlds_are_as_likely_as_real_ones_with_the_same_view():
    """Which card `heuristic` leads with says something of its other cards of that colour."""
    rules, agent, shares = (
        Rules("classic", num_players=2, hand_size=5),
        uno_agents.load("heuristic"),
        collections.defaultdict(list),
    )
    for seed in range(500):
        game = Game(rules, seed)
        if (game.phase, game.seat) == ("turn", 0):
            game.play(move := uno_agents.choose(agent, game))
            if game.seat == 1 and move[-1].isdigit() and not game._table.returned_size:
                color = slice(start := game.action_of(move) // 14 * 14, start + 14)
                worlds = posterior_worlds(game, adapt(agent).compiled, 200, seed)
                assert all(
                    Game._world(rules, worlds[row : row + 1], game._entries()).observe(1)["observation"].tobytes()
                    == game.observe(1)["observation"].tobytes()
                    for row in (1, -2)
                )
                for name, tables in (
                    ("true", worlds[:1]),
                    ("sampled", worlds[4:]),
                    ("blind", GameBatch([game] * 20).resample(1, seed)._batch.tables),
                ):
                    shares[name].append(tables["hands"][:, 0, color].sum(axis=1).mean())
    true, drawn, blind = map(np.array, shares.values())
    assert abs(true.mean() - drawn.mean()) < 0.08 < 0.15 < abs(true.mean() - blind.mean())
    assert drawn.var() < true.var() / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "search"}, "not a scripted player or a model"),
        ({"team": 2}, "one seat"),
        ({"playouts": 0}, "playouts must be"),
        ({"method": "playout"}, "Did you mean 'playouts'"),
        ({"method": "wins", "playouts": 5}, "needs the method"),
    ],
)
def test_what_it_cannot_score_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        uno_agents.evaluate("casual", **{"method": "playouts"} | options)


def test_the_small_suite_scores_by_playouts_as_evaluate_does(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(suites, "SCORED_SMALL", dataclasses.replace(suites.SCORED_SMALL, setups=("classic-2",)))
    words = "tournament casual support.entrants:Plain --suite small --method playouts --playouts 2 --json --out"
    assert command(*words.split(), tmp_path) == 0
    results = json.loads(capsys.readouterr().out)
    played, table = results["matchups"][0], results["tables"]["classic-2"]
    again = uno_agents.evaluate(
        "casual", "ppo-3", Rules(**table["rules"]), games=60, seed=played["seed"], method="playouts", playouts=2
    )
    assert (results["suite"]["version"], played["wins"], played["value"]) == (6, again.wins, round(again.lift, 4))
    assert "scored by rollouts" in (tmp_path / "report.html").read_text("utf-8") and len(results["leaderboard"]) == 2
    assert command("tournament", "casual", "--method", "playouts") == 2


def test_the_costliest_move_is_found_from_its_seats_view_alone(tmp_path, capsys):
    def blunder(other):
        return position(["red-1", other], rules={"speed_play": "off"}, draw_pile=None)

    found = [
        costliest([(0, blunder(other), "draw"), (1, blunder(other), "red-1")], 5) for other in ("red-2", "yellow-9")
    ]
    assert [[(cost.move, cost.better) for cost in own] for own in found] == [[("draw", "red-1")]] * 2
    game = Game.from_position(Rules("classic", num_players=2), [["red-1"], ["red-2"]], "red-5")
    assert costliest([(0, game, "draw")], 1) == costliest([(0, game.resample(0, 1), "draw")], 1)
    game.play("draw")
    game.save(tmp_path / "game.json")
    assert command("replay", tmp_path / "game.json", "--costliest") == 0
    assert "1  Turn 1, holding 1 card with red 5 on top: Seat 0 chose to draw" in capsys.readouterr().out
    assert command("replay", tmp_path / "game.json", "--costliest", "--seat", 1) == 0
    assert "No move is clearly worse" in capsys.readouterr().out
