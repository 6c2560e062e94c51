"""The statistics, on games whose winners are drawn from a known truth."""

import numpy as np
import pytest

from uno_agents._benchmark.statistics.comparing import difference, find_cycles, mean_lift
from uno_agents._benchmark.statistics.findings import Findings
from uno_agents._benchmark.statistics.rating import fit_ratings
from uno_agents._benchmark.suites import Suite, alone
from uno_agents._evaluation.statistics import Tally

SUITE = Suite("quick", 1, 0, ("party-6", "classic-2"), ("casual", "heuristic"), ())
PLANTED = {"heuristic": 0, "casual": -90, "a": 60, "b": 40, "c": -200}


def planted(ratings):
    return lambda name, matchup: 10 ** (ratings[name] / 400)


def tallied(matchups, strength, laps, seed):
    random, tallies = np.random.default_rng(seed), {}
    for matchup in matchups:
        weights = np.array([strength(name, matchup) for name in (matchup.agent, *matchup.others)])
        winners = random.choice(matchup.lineup, (2, laps // 2 * len(weights)), p=weights / weights.sum())
        tallies[matchup] = Tally.of(winners[0], len(matchup.roles)) + Tally.of(winners[1], len(matchup.roles))
    return tallies


def test_planted_ratings_are_recovered():
    matchups = SUITE.matchups(["a", "b", "c"])
    ratings = fit_ratings(tallied(matchups, planted(PLANTED), 20_000, 0), matchups, "heuristic")
    assert {name: rating.value for name, rating in ratings.items()} == pytest.approx(PLANTED, abs=3)


def test_intervals_cover_the_truth_95_times_in_100():
    matchups, covered = SUITE.matchups(["a", "b"]), []
    first, second = (SUITE.among(name, ["heuristic"]) for name in "ab")
    strengths = (10 ** (PLANTED[name] / 400) for name in "ab")
    one, other = (np.mean([players * own / (own + players - 1) for players in (6, 2)]) for own in strengths)
    for seed in range(400):
        tallies = tallied(matchups, planted(PLANTED), 120, seed)
        rating, gap = fit_ratings(tallies, matchups, "heuristic")["a"], difference(tallies, first, second)
        checks = (rating.interval, PLANTED["a"]), (mean_lift(tallies, first)[1], one), (gap.interval, one - other)
        covered.append([low <= truth <= high for (low, high), truth in checks])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_the_advised_number_of_games_settles_it_four_times_in_five():
    suite = Suite("small", 1, 0, ("classic-2",), ("heuristic",), (), alone_only=True)
    matchups, strength = suite.matchups(["a", "b"]), planted(PLANTED)
    undecided = (
        Findings(suite, tallied(matchups, strength, 200, seed), ["a", "b"], 0).data()["differences"][0]
        for seed in range(1000)
    )
    true_gap = 2 / (1 + 10**-0.15) - 2 / (1 + 10**-0.1)
    gap = next(gap for gap in undecided if abs(gap["value"] - true_gap) < 0.002)
    assert gap["verdict"] == f"cannot tell; about {gap['more_games']:,} more games would settle it"
    longer = (tallied(matchups, strength, 200 + gap["more_games"] // 2, seed) for seed in range(300))
    gaps = [difference(tallies, matchups[:1], matchups[1:]) for tallies in longer]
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
    (standing,) = Findings(SUITE, tallies, ["a"], 0).data()["leaderboard"]
    assert standing["score"]["value"] == 0 < standing["score"]["interval"][1]
    assert -3000 < standing["rating"]["interval"][0] < standing["rating"]["interval"][1] < -500
