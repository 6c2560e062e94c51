"""The light examples. tests/check_installs.py runs the others."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import uno_agents

RUNNER = runpy.run_path(str(Path(__file__).parents[2] / "experiments/examples/run_all.py"))
NEEDS = {"own_agent": "numpy", "with_jax": "optax", "with_sb3": "sb3_contrib", "with_openspiel": "pyspiel"}
# These take the length of their run as an argument, and learn clearly in a fraction of the default.
BRIEFLY = {
    "belief_model": ["200"],
    "clone_and_tune": ["200000"],
    "dqn": ["100"],
    "recurrent_belief": ["--steps", "50000"],
    "with_jax": ["10"],
    "with_openspiel": ["40"],
}
BEFORE = "untrained: 0.500 (95% interval 0.400 to 0.600; 100 games)\n"


@pytest.mark.expensive
@pytest.mark.parametrize("name", RUNNER["LIGHT"])
def test_a_light_example_learns(name, tmp_path):
    pytest.importorskip(NEEDS.get(name, "torch"))
    assert RUNNER["passes"](name, tmp_path, *BRIEFLY.get(name, []))


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ("trained: 0.800 (95% interval 0.700 to 0.900; 100 games)", True),
        ("trained: 0.650 (95% interval 0.550 to 0.750; 100 games)", False),
        ("trained: 0.200 (95% interval 0.100 to 0.300; log loss)", True),
        ("trained: 0.800 (95% interval 0.700 to 0.900; log loss)", False),
        ("", False),
    ],
)
def test_only_intervals_that_are_apart_count_as_learning(after, verdict):
    assert RUNNER["improved"](BEFORE + after) is verdict


def output_of(name, *words):
    path = RUNNER["HERE"] / f"{name}.py"
    assert len(path.read_text().splitlines()) < 80
    return subprocess.check_output([sys.executable, path, *words], text=True)


@pytest.mark.expensive
def test_the_tabular_learner_ends_far_less_exploitable_than_heuristic(tmp_path):
    pytest.importorskip("matplotlib")
    first, last = map(float, re.findall(r"\d\.\d{3}", output_of("tabular_learner", tmp_path / "plot.png"))[:2])
    assert first == 1.124 and last < 0.25 and (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.expensive
def test_alpha_rank_puts_the_trained_agent_first_and_the_casual_one_last():
    pytest.importorskip("pyspiel")
    ranking = re.findall(r"^\d\. (\w+)", output_of("meta_game"), re.MULTILINE)
    assert (len(ranking), ranking[0], ranking[-1]) == (4, "ppo", "casual")


@pytest.mark.expensive
def test_a_transformer_is_trained_saved_entered_and_exploited():
    assert len((RUNNER["HERE"] / "own_network.py").read_text().splitlines()) < 60
    printed = output_of("own_network", "--steps", "60000")
    assert float(re.search(r"NashConv (\S+)", printed)[1]) < 0.8  # A random player has 1.124.
    assert "'transformer': " in printed and "Lift of the best response" in printed


def test_psro_lowers_nash_conv():
    found = [float(value) for value in re.findall(r"NashConv (\S+)", output_of("psro", "0.1"))]
    assert found[0] == pytest.approx(0.504, abs=0.001)
    assert found[-1] <= 0.1


def test_the_runner_knows_every_example():
    examples = {path.stem for path in RUNNER["HERE"].glob("*.py")} - {
        "run_all",
        "local_ray",
        "tabular_learner",
        "meta_game",
        "psro",
        "own_network",
    }
    assert examples == {*RUNNER["LIGHT"], *RUNNER["HEAVY"]}


@pytest.mark.expensive
def test_the_recurrent_agent_and_the_searcher_get_the_same_results_on_any_workers(tmp_path):
    import torch

    torch.manual_seed(0)
    network = runpy.run_path(str(RUNNER["HERE"] / "recurrent_belief.py"))["Network"]()
    uno_agents.TorchAgent(network).save(tmp_path / "recurrent.onnx")
    agents = [str(tmp_path / "recurrent.onnx"), "determinised_search:Searcher,worlds=2"]
    command = [
        sys.executable,
        "-m",
        "uno_agents",
        "tournament",
        *agents,
        "--suite",
        "small",
        "--games",
        "240",
        "--json",
        "--seed",
        "0",
    ]
    one, two = (
        subprocess.check_output([*command, "--workers", workers, "--out", tmp_path / workers], cwd=RUNNER["HERE"])
        for workers in "12"
    )
    assert one == two and {row["agent"] for row in json.loads(one)["leaderboard"]} == set(agents)
