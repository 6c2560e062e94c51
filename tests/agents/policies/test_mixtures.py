"""Agents that draw a member for each game, their exact measures, and the populations of the adaptation suite."""

import numpy as np
import pytest

import uno_agents
from uno_agents._loading.agents import POPULATIONS
from uno_env import BatchEnv, InputError, Rules, encoding

DUEL = Rules.small("duel-small")
PAIRS = Rules("classic", num_players=4, teams=2, signals=True)


class Signalling:
    def __init__(self, color):
        self.move = f"color:{color}"
        self.casual = uno_agents.load("casual")

    def act(self, observations, masks):
        is_signal = observations[:, 0] == encoding.PHASE_NAMES.index("signal")
        return np.where(is_signal, encoding.ACTION_NAMES.index(self.move), self.casual.act(observations, masks))


def _signals_by_game_and_seat(seed):
    agent = uno_agents.mixture({Signalling("red"): 1, Signalling("blue"): 3, Signalling("green"): 0})
    results = uno_agents.play([agent, agent], Rules("classic", num_players=2, signals=True, rounds=2), 200, seed)
    signals = []
    for number in range(200):
        history = [event for event in results.game(number).history(0) if event.kind == "signal"]
        signals.append([{event.value for event in history if event.seat == seat} for seat in (0, 1)])
    return signals


def test_each_seat_of_each_game_keeps_one_member_that_is_drawn_by_weight_from_the_secret_seed():
    signals = _signals_by_game_and_seat(0)
    assert all(colors in ({"red"}, {"blue"}) for game in signals for colors in game)
    is_blue = np.array(signals) == {"blue"}
    assert is_blue.mean() == pytest.approx(0.75, abs=0.06)
    assert (is_blue[:, 0] != is_blue[:, 1]).mean() == pytest.approx(2 * 0.75 * 0.25, abs=0.1)
    assert signals == _signals_by_game_and_seat(0)
    assert (is_blue != (np.array(_signals_by_game_and_seat(1)) == {"blue"})).mean() > 0.25


@pytest.fixture(scope="module")
def members():
    first = uno_agents.best_response("heuristic", DUEL)
    return {"heuristic": 1, first: 2, uno_agents.best_response(first, DUEL): 1}


def test_a_mixtures_payoffs_are_the_mean_of_its_members(members):
    agent = uno_agents.mixture(members)
    pairs = [(first, second) for first in members for second in members]
    weights = [members[first] * members[second] for first, second in pairs]
    expected = np.average([uno_agents.payoffs(pair, DUEL) for pair in pairs], axis=0, weights=weights)
    assert uno_agents.payoffs([agent, agent], DUEL) == pytest.approx(expected, abs=1e-12)


def test_its_nash_conv_is_what_a_best_response_gains_and_not_that_of_averaged_probabilities(members):
    agent = uno_agents.mixture(members)
    response = uno_agents.best_response(agent, DUEL)
    gains = [
        uno_agents.payoffs([response, member], DUEL)[0] + uno_agents.payoffs([member, response], DUEL)[1]
        for member in members
    ]
    exact = uno_agents.nash_conv(agent, DUEL)
    assert exact == pytest.approx(np.average(gains, weights=list(members.values())))

    class Averaged:
        decide = agent.decide

        def probabilities(self, views):
            agents = [uno_agents.load(member) if isinstance(member, str) else member for member in members]
            return np.average([one.probabilities(views) for one in agents], axis=0, weights=list(members.values()))

    assert abs(uno_agents.nash_conv(Averaged(), DUEL) - exact) > 0.005


@pytest.mark.parametrize("name", ["duel-small", "party-small"])
def test_payoffs_agree_with_games(name):
    rules = Rules.small(name)
    nested = uno_agents.mixture({uno_agents.mixture({"random": 1, "casual": 1}): 1, "heuristic": 1})
    lineup = ["heuristic", nested, "random"][: rules.num_players]
    played = uno_agents.play(lineup, rules, 20_000, seed=0, rotate=False).rewards.mean(axis=0)
    assert uno_agents.payoffs(lineup, rules) == pytest.approx(played, abs=0.025)


@pytest.mark.parametrize("bad", [{}, ["casual"], {"casual": -1}, {"casual": 0}, {"nobody": 1}, {3: 1}])
def test_bad_members_are_refused(bad):
    with pytest.raises(InputError):
        uno_agents.mixture(bad)


def test_payoffs_needs_an_agent_for_each_seat():
    with pytest.raises(InputError, match="1 agents for 2 seats"):
        uno_agents.payoffs(["casual"], DUEL)


def test_a_code_renames_a_teams_signals_and_changes_nothing_else():
    def games(agent):
        results = uno_agents.play([agent, "ppo-1", agent, "ppo-1"], PAIRS, 12, seed=0, rotate=False)
        return [results.game(number).history(0) for number in range(12)]

    renamed = dict(zip(("red", "yellow", "green", "blue"), ("green", "red", "blue", "yellow"), strict=True))
    for plain, coded in zip(games("ppo-3"), games("ppo-3,code=grby"), strict=True):
        for event, found in zip(plain, coded, strict=True):
            is_ours = event.kind == "signal" and event.seat in (0, 2)
            assert found == (event._replace(value=renamed.get(event.value, event.value)) if is_ours else event)


def test_a_coded_agents_probabilities_are_its_moves():
    batch = BatchEnv(64, 0, rules=PAIRS, history=96)
    batch.reset()
    agent = uno_agents.load("ppo-3", code="grby")
    for _ in range(6):
        actions = agent.decide(batch.views())
        assert np.array_equal(agent.probabilities(batch.views()).argmax(axis=1), actions)
        batch.step(actions)


@pytest.mark.parametrize("code", ["rrgb", "ryg", 3, ""])
def test_a_bad_code_is_refused(code):
    with pytest.raises(InputError, match="letters rygb"):
        uno_agents.load("ppo", code=code)


def test_in_each_population_of_partners_a_signal_stands_for_every_colour():
    published, held_out = ([name[-4:] for name in POPULATIONS[key]] for key in ("partners", "partners-held-out"))
    assert not set(published) & set(held_out)
    assert all(
        sorted(letters) == sorted("rygb") for codes in (published, held_out) for letters in zip(*codes, strict=True)
    )
