"""The benchmark runs and reports. Nothing here depends on how fast anything is."""

import json
import runpy
import sys

from support.games import ROOT
from uno_agents._apps.speed import suite, timing
from uno_agents._cli import main


def test_every_usual_comparison_is_reported(capsys):
    assert main(["speed", "--repeats", "1", "--seconds", "0", "--players", "4", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {
        "batch/rlcard",
        "events/batch",
        "batch/resample",
        "aec/rlcard",
        "aec/idle_aec",
        "gymnasium/rlcard_seat",
        "parallel/holdem",
        "decide/act",
        "vector/rlcard_seat",
        "playouts/crazy_eights",
        "copy/rlcard_copy",
    } <= set(result["ratios"])
    assert result["ratios"]["aec/rlcard"] == result["per_second"]["aec"] / result["per_second"]["rlcard"]
    assert "| RLCard's UNO" in suite.table_of(result)


def test_a_missing_peer_is_named_and_the_rest_is_measured(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "rlcard", None)
    assert main(["speed", "--only", "batch", "rlcard", "--repeats", "1", "--seconds", "0"]) == 0
    printed = capsys.readouterr().out
    assert "BatchEnv" in printed and "rlcard is not installed" in printed


def test_rates_count_only_the_time_that_a_work_claims():
    assert timing.rate_of(lambda: (10, 2.0), 0) == 5
    assert timing.median_ratio([2, 30, 8], [1, 1, 2]) == 4


def test_the_scaling_script_takes_a_step_apart():
    script = runpy.run_path(str(ROOT / "experiments" / "speed" / "scaling.py"))
    parts = script["profile"](script["Settings"](warm_up_steps=0), tables=64, steps=600)
    assert len(parts) == 5 and min(parts.values()) > 0
