"""The adaptation suite, and the experiments behind its bounds."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import uno_agents
from uno_agents._benchmark.report.wording import summary
from uno_agents._loading.agents import POPULATIONS

EXPERIMENTS = Path(__file__).parents[3] / "experiments" / "adaptation"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("adaptation")
    return uno_agents.tournament(["casual", "ppo"], "adaptation", games=120, seed=0, out=out), out


def test_an_entrant_meets_each_population_and_is_scored_with_the_published_ones(played):
    results, _ = played
    matchups = {row.get("partner") or row["among"][0]: row for row in results["matchups"] if row["agent"] == "ppo"}
    assert matchups.keys() == POPULATIONS.keys()
    best, worst = results["leaderboard"]
    assert (best["agent"], worst["agent"], results["differences"][0]["ahead"]) == ("ppo", "casual", True)
    for column, suffix in (("score", ""), ("held_out", "-held-out")):
        lifts = [matchups[name + suffix]["value"] for name in ("duellists", "partners")]
        assert best[column]["value"] == pytest.approx(np.mean(lifts), abs=1e-4)
    for row in matchups.values():
        assert np.mean([figure["value"] for figure in row["by_round"]]) == pytest.approx(row["value"], abs=1e-3)
        assert len(row["by_round"]) == 10
        assert row["floor"]["interval"][1] < row["ceiling"]["interval"][0]


def test_the_report_and_the_summary_give_the_rounds_between_the_bounds(played):
    results, out = played
    for text in ((out / "report.html").read_text(encoding="utf-8"), "\n".join(summary(results))):
        assert text.count("a specialist for each member") == len(POPULATIONS)
        assert "All rounds" in text


def test_the_bounds_are_measured_with_the_populations_that_the_suite_seats(monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.syspath_prepend(EXPERIMENTS)
    members = importlib.import_module("bounds").MEMBERS
    assert members == {
        name: tuple(one.removeprefix("ppo-3,code=") for one in POPULATIONS[name]) for name in POPULATIONS
    }
