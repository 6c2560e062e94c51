"""Measuring and searching with teams."""

import json
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import uno_agents
from support.games import FILLER, VARIANTS, arrays_at, play, position, views_of
from support.scenes import command
from uno_agents._evaluation.costs import wins_by_move
from uno_env import InputError, Rules

PAIRS, SMALL = Rules(num_players=6, teams=3), Rules.small("teams-small")


def test_a_lift_is_the_teams_win_rate_times_the_number_of_teams():
    results = uno_agents.play(["heuristic", "casual", "random"] * 2, PAIRS, 300, 0)
    for number in range(12):
        went_out = (results.game(number).winner - number) % 6
        assert results.rewards[number].tolist() == [1 if own % 3 == went_out % 3 else -0.5 for own in range(6)]
    wins = (results.rewards[:, 0] == 1).sum()
    assert results.lift(0) == results.lift(3) == results.lift([0, 3]) and results.lift(0).lift == 3 * wins / 300
    assert results.lift([0, 1]).lift == pytest.approx((results.lift(0).lift + results.lift(1).lift) / 2)


@pytest.mark.parametrize(("partner", "beside"), [(None, "casual"), ("self", "heuristic"), ("bluffer", "bluffer")])
def test_evaluate_seats_the_partner(partner, beside):
    lineup = ["heuristic", "casual", "casual", beside, "casual", "casual"]
    lift = uno_agents.evaluate("heuristic", "casual", PAIRS, 600, 0, partner=partner)
    assert lift == uno_agents.play(lineup, PAIRS, 600, 0).lift(0)


def test_the_command_takes_a_partner(capsys):
    assert command("evaluate", "heuristic", "--rules", "teams-small", "--partner", "self", "--seed", 0, "--json") == 0
    assert (
        json.loads(capsys.readouterr().out)["wins"]
        == uno_agents.evaluate("heuristic", rules=SMALL, seed=0, partner="self").wins
    )


def test_a_seating_that_makes_no_sense_is_refused():
    with pytest.raises(InputError, match="needs rules with teams"):
        uno_agents.evaluate("casual", partner="self")
    with pytest.raises(InputError, match="do not sit side by side"):
        uno_agents.evaluate("casual", rules=PAIRS, team=2)


def test_playout_scoring_gives_the_exact_lift_of_one_seat():
    exact = uno_agents.solve(SMALL, agent="random", against="heuristic").data["lift"]
    found = uno_agents.evaluate("random", "heuristic", SMALL, 600, 0, method="playouts", playouts=64)
    assert abs(found.lift - exact) < 0.8 * np.diff(found.interval) < 0.1


def test_playout_scoring_of_a_whole_team_agrees_with_counting_its_wins():
    best = uno_agents.best_response("casual", SMALL)
    counted = uno_agents.evaluate(best, "casual", SMALL, 20_000, 0, partner="self")
    scored = uno_agents.evaluate(best, "casual", SMALL, 600, 0, partner="self", method="playouts", playouts=64)
    alone = uno_agents.solve(SMALL, agent=best, against="casual").data["lift"]
    assert abs(scored.lift - counted.lift) < 0.8 * np.diff(scored.interval) < abs(alone - counted.lift)


def test_playout_scoring_runs_with_every_variant():
    rules = Rules("classic", hand_size=3, **VARIANTS)
    assert uno_agents.evaluate("signaller", "signaller", rules, 8, 0, method="playouts").interval == (1, 1)
    scored = uno_agents.evaluate("casual", "signaller", rules, 40, 0, method="playouts", playouts=16)
    counted = uno_agents.evaluate("casual", "signaller", rules, 4000, 0)
    assert abs(scored.lift - counted.lift) < np.diff(scored.interval) < 1


@pytest.mark.parametrize("name", ["search,prior=heuristic", "search"])
def test_search_plays_for_its_partners_win(name):
    """Every unseen card is green, so the partner goes out on green, and on any other colour nobody ever does."""
    hands = ["wild blue-6 blue-7 red-8 yellow-9", FILLER * 2, "green-1", "green-2"]
    rules = {"teams": 2, "speed_play": "off", "max_turns": 30}
    game = play(position(hands, rules=rules, draw_pile=FILLER * 9), "wild")
    assert wins_by_move(game, ["color:green", "color:blue"], 16, 0).mean(axis=0).tolist() == [1, 0]
    assert (uno_agents.choose("heuristic", game), uno_agents.choose(name, game)) == ("color:blue", "color:green")


@pytest.mark.parametrize("option", [{"teams": 2}, {"signals": True}, {"seven_zero": True}])
def test_a_scripted_player_knows_the_variants_in_python_and_in_compiled_code(option):
    rules, agent = Rules(num_players=4, max_turns=40, **option), uno_agents.load("signaller")
    env = gymnasium.make("UnoParty-v0", opponents=agent, rules=rules, seat=0)
    _, info = env.reset(seed=0)
    while info["action_mask"].any():
        *_, info = env.step(info["action_mask"].argmax())
    for record in (env.game, uno_agents.play([agent] * 4, rules, 1, 0).game(0)):
        for game, action in record._replay():
            assert game.seat == 0 or agent.probabilities(views_of(*arrays_at(game)))[0, action] > 0


def test_an_agent_is_given_contexts_only_if_it_asks():
    scripted, given = uno_agents.load("signaller"), []

    def act(observations, action_masks, context):
        given.append(context.shape == (len(observations), 128) and context[:, 64:70].tolist()[0] == [1, 2, 3] * 2)
        return scripted.act(observations, action_masks, context)

    plain = SimpleNamespace(act=lambda observations, action_masks: scripted.act(observations, action_masks))
    assert uno_agents.evaluate(SimpleNamespace(act=act), plain, PAIRS, 12, 0).games == 12 and given and all(given)
