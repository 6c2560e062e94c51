"""Entrants meet the same deals, each only once, and cannot pass them on."""

import dataclasses

import numpy as np
import pytest

import uno_agents
from support import entrants
from uno_agents._benchmark.suites import SUITES, Suite
from uno_env import Rules

DUELS = Suite("duels", 1, 200, 30, None, ("classic-2",), "heuristic", (), ("casual",), (), alone_only=True)


@pytest.fixture(autouse=True)
def a_suite_of_duels(monkeypatch):
    monkeypatch.setitem(SUITES, "duels", DUELS)


def seeds_of(results, agent):
    return {row["seed"] for row in results["matchups"] if row["agent"] == agent}


@pytest.mark.parametrize("suite", SUITES.values(), ids=list(SUITES))
def test_entrants_share_the_deals_of_every_column_and_none_meets_a_deal_twice(suite):
    matchups = suite.matchups(["a", "b", "heuristic", "ppo-3"])
    for entrant in "ab":
        seeds = [suite.seed_of(matchup, 7) for matchup in matchups if entrant in matchup.roles]
        assert len(set(seeds)) == len(seeds)

    def seeds(entrant, column, unpaired=()):
        return [suite.seed_of(matchup, 7, unpaired) for matchup in suite.columns(entrant)[column]]

    for column in suite.columns("a"):
        assert seeds("a", column) == seeds("b", column)
        assert not set(seeds("a", column)) & set(seeds("b", column, unpaired=["b"]))
    assert seeds("a", "score") == seeds("ppo-3", "score")


def test_two_copies_of_an_agent_have_exactly_the_same_score():
    results = uno_agents.tournament({"one": "counter", "two": "counter"}, "duels", seed=1)
    assert results["differences"][0]["interval"] == [0, 0]
    low, high = results["leaderboard"][0]["score"]["interval"]
    assert high - low > 0.1


def test_the_interval_of_a_paired_difference_covers_the_truth_in_real_games():
    agents = ["counter", "bluffer"]
    duel = Rules("classic", num_players=2)
    first, second = (uno_agents.evaluate(agent, "heuristic", duel, 200_000, seed=0).lift for agent in agents)
    covered = []
    for seed in range(200):
        (gap,) = uno_agents.tournament(agents, "duels", seed=seed)["differences"]
        truth = first - second if gap["first"] == agents[0] else second - first
        covered.append(gap["interval"][0] <= truth <= gap["interval"][1])
    assert 0.91 <= np.mean(covered) <= 0.99


def test_named_entrants_cannot_tell_each_other_of_a_deal(monkeypatch):
    monkeypatch.setitem(SUITES, "duels", dataclasses.replace(DUELS, scored_games_per_team=30))
    gossips = {name: f"support.entrants:Gossip,name={name}" for name in ("one", "two")}
    results = uno_agents.tournament(gossips, "duels", seed=1)
    assert not results["faults"] and not results["unpaired"]
    assert seeds_of(results, "one") == seeds_of(results, "two")


def test_only_the_first_of_the_callers_objects_meets_the_shared_deals(monkeypatch):
    monkeypatch.setattr(entrants.Gossip, "first_seen_by", {})
    agents = {"one": entrants.Gossip("one"), "two": entrants.Gossip("two"), "built-in": uno_agents.load("counter")}
    results = uno_agents.tournament(agents, "duels", seed=1)
    assert not results["faults"] and results["unpaired"] == ["two"]
    assert seeds_of(results, "one") == seeds_of(results, "built-in")
    assert seeds_of(results, "one").isdisjoint(seeds_of(results, "two"))
