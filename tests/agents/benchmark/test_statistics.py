"""The statistics, on games whose winners are drawn from a known truth."""

import dataclasses

import numpy as np
import pytest

from uno_agents._benchmark.statistics.comparing import difference, find_cycles, mean_lift
from uno_agents._benchmark.statistics.findings import Findings
from uno_agents._benchmark.statistics.rating import fit_ratings
from uno_agents._benchmark.suites import Suite, alone
from uno_agents._evaluation.statistics import Tally

SETUPS = ("party-6", "classic-2")
SUITE = Suite("quick", 1, 0, 0, setups=SETUPS, champion="heuristic", learned=(), scripted=("casual",), held_out=())
PLANTED = {"heuristic": 0, "casual": -90, "a": 60, "b": 40, "c": -200}


def planted(ratings):
    return lambda name, matchup: 10 ** (ratings[name] / 400)


def tallied(matchups, strength, laps, seed, shared=0.0):
    """Matchups with the same deals share the luck of this part of their games. Position 0 wins on the lowest luck."""
    random = np.random.default_rng(seed)
    tallies = {}
    for matchup in matchups:
        weights = np.array([strength(name, matchup) for name in (matchup.agent, *matchup.others)])
        games = laps * len(weights)
        luck_of_deal = np.random.default_rng(SUITE.seed_of(matchup, seed)).random(games)
        luck = np.where(random.random(games) < shared, luck_of_deal, random.random(games))
        winners = np.take(matchup.lineup, np.searchsorted(weights.cumsum() / weights.sum(), luck))
        halves = [
            Tally.of(winners[half], len(matchup.roles), laps=half // len(weights))
            for half in np.array_split(np.arange(games), 2)
        ]
        tallies[matchup] = halves[0] + halves[1]
    return tallies


def findings(suite, tallies, entrants):
    return Findings(suite, tallies, entrants, dict.fromkeys(tallies, 0)).data()


def test_planted_ratings_are_recovered():
    matchups = SUITE.matchups(["a", "b", "c"])
    ratings = fit_ratings(tallied(matchups, planted(PLANTED), 20_000, 0), matchups, "heuristic")
    assert {name: rating.value for name, rating in ratings.items()} == pytest.approx(PLANTED, abs=3)


@pytest.mark.parametrize(("shared", "laps"), [(0.0, 120), (0.9, 500)])
def test_intervals_cover_the_truth_95_times_in_100(shared, laps):
    matchups, covered = SUITE.matchups(["a", "b"]), []
    first, second = (SUITE.among(name, ["heuristic"]) for name in "ab")
    strengths = (10 ** (PLANTED[name] / 400) for name in "ab")
    one, other = (np.mean([players * own / (own + players - 1) for players in (6, 2)]) for own in strengths)
    for seed in range(400):
        tallies = tallied(matchups, planted(PLANTED), laps, seed, shared)
        rating, gap = fit_ratings(tallies, matchups, "heuristic")["a"], difference(tallies, first, second)
        checks = (rating.interval, PLANTED["a"]), (mean_lift(tallies, first)[1], one), (gap.interval, one - other)
        covered.append([low <= truth <= high for (low, high), truth in checks])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_shared_luck_narrows_a_difference_and_not_a_score():
    first, second = (SUITE.columns(name)["score"] for name in "ab")
    apart, paired = (tallied(first + second, planted(PLANTED), 2000, 0, shared) for shared in (0.0, 0.9))
    assert difference(paired, first, second).error < 0.6 * difference(apart, first, second).error
    assert difference(paired, first).error == pytest.approx(difference(apart, first).error, rel=0.2)


def test_the_worst_lift_is_among_the_reference_that_the_agent_does_worst_against():
    def weak_against_casual(name, matchup):
        return 0.5 if name == "a" and "casual" in matchup.roles else 1

    (standing,) = findings(SUITE, tallied(SUITE.matchups(["a"]), weak_against_casual, 500, 0), ["a"])["leaderboard"]
    assert standing["worst"] == standing["scripted"] | {"among": "casual"}
    assert standing["worst"]["value"] < 0.7 and standing["score"]["value"] > 0.9


def test_the_advised_number_of_games_settles_it_four_times_in_five():
    suite = dataclasses.replace(SUITE, setups=("classic-2",), alone_only=True)
    matchups, strength = suite.matchups(["a", "b"]), planted(PLANTED)
    undecided = (
        findings(suite, tallied(matchups, strength, 200, seed), ["a", "b"])["differences"][0] for seed in range(1000)
    )
    true_gap = 2 / (1 + 10**-0.15) - 2 / (1 + 10**-0.1)
    gap = next(gap for gap in undecided if abs(gap["value"] - true_gap) < 0.002)
    assert gap["verdict"] == f"cannot tell; about {gap['more_games']:,} more games would settle it"
    longer = (tallied(matchups, strength, 200 + gap["more_games"] // 2, seed) for seed in range(300))
    gaps = [difference(tallies, suite.columns("a")["score"], suite.columns("b")["score"]) for tallies in longer]
    assert 0.7 < np.mean([own.interval[0] > 0 for own in gaps]) < 0.92


def test_a_planted_cycle_is_found_and_luck_seldom_makes_one():
    def circular(name, matchup):
        return 1.5 if {"a": "b", "b": "c", "c": "a"}.get(name) in matchup.roles else 1

    agents = ["a", "b", "c", "d"]
    matchups = [alone(setup, one, other) for setup in SUITE.setups for one in agents for other in agents]
    assert find_cycles(tallied(matchups, circular, 1000, 0), SUITE.setups, agents) == [["a", "b", "c"]]
    for seed in range(30):
        assert not find_cycles(tallied(matchups, lambda *_: 1, 60, seed), SUITE.setups, agents)


def test_an_agent_that_never_wins_has_a_finite_rating_and_an_interval():
    tallies = tallied(SUITE.matchups(["a"]), planted(PLANTED | {"a": -10_000}), 60, 0)
    (standing,) = findings(SUITE, tallies, ["a"])["leaderboard"]
    assert standing["score"]["value"] == 0 < standing["score"]["interval"][1]
    assert -3000 < standing["rating"]["interval"][0] < standing["rating"]["interval"][1] < -500


@pytest.mark.parametrize("score", [-0.5, 1.5])
def test_rollout_scores_beyond_any_win_rate_still_give_a_finite_rating(score):
    matchup = alone("classic-2", "a", "heuristic")
    tally = Tally.of(np.arange(400) % 2, 2, scores=np.full(400, score))
    rating = fit_ratings({matchup: tally}, [matchup], "heuristic")["a"]
    assert 500 < rating.value * np.sign(score) < 3000
