"""A model of several networks plays each table with the right one, however it is run."""

import dataclasses

import numpy as np
import pytest

import uno_agents
from uno_agents._loading.agents import load_model
from uno_agents._policies.model_agent import ModelAgent
from uno_env import BatchEnv, InputError, Rules

RULES = {
    "general": Rules("classic", num_players=3),
    "duels": Rules("classic", num_players=2),
    "teams": Rules("classic", num_players=4, teams=2, signals=True),
}


@pytest.fixture(scope="module")
def networks():
    """Three agents that play differently."""
    start = load_model("ppo-2")
    random = np.random.default_rng(0)
    found = {}
    for name in RULES:
        arrays = {
            layer: array + random.normal(0, 0.03, array.shape).astype("f") for layer, array in start.arrays.items()
        }
        found[name] = ModelAgent(dataclasses.replace(start, arrays=arrays))
    return found


@pytest.fixture(scope="module")
def together(networks):
    return networks["general"].with_experts(duels=networks["duels"], teams=networks["teams"])


def decisions(rules):
    env = BatchEnv(64, 1, rules=rules, history=96, context=False)
    step = env.reset()
    for _ in range(10):
        step = env.step(env.sample_actions())
    return step.observation, step.action_mask, env.context(), env.events()


@pytest.mark.parametrize("table", RULES)
def test_each_table_gets_the_outputs_and_the_games_of_its_own_network(table, networks, together):
    seen = decisions(RULES[table])
    for name, network in networks.items():
        same = [np.array_equal(*pair) for pair in zip(together.assess(*seen), network.assess(*seen), strict=True)]
        assert same == [name == table] * 2
    seats = RULES[table].num_players
    ours, its = (uno_agents.play([agent] * seats, RULES[table], 20, seed=0) for agent in (together, networks[table]))
    assert np.array_equal(ours.turns, its.turns)


def test_a_table_with_no_expert_gets_the_general_network(networks):
    partial = networks["general"].with_experts(teams=networks["teams"])
    for table, player in (("duels", "general"), ("teams", "teams")):
        seen = decisions(RULES[table])
        assert np.array_equal(partial.assess(*seen)[1], networks[player].assess(*seen)[1])


@pytest.mark.parametrize("name", ["model.npz", "model.onnx"])
def test_it_is_saved_as_one_file(name, together, tmp_path):
    together.save(tmp_path / name)
    seen = decisions(list(RULES.values()))
    for found, expected in zip(uno_agents.load(tmp_path / name).assess(*seen), together.assess(*seen), strict=True):
        assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("tables", "player"), [(["duels"], "duels"), (["teams"], "teams"), (["duels", "teams"], "general")]
)
def test_training_starts_from_the_network_for_its_tables(tables, player, networks, together, tmp_path):
    together.save(tmp_path / "start.npz")
    settings = {"widths": [96, 96, 160], "history": 96, "num_envs": 4, "rollout": 2, "steps": 1, "learning_rate": 0}
    rules = [RULES[table] for table in tables]
    started = uno_agents.train("features", rules, start_from=str(tmp_path / "start.npz"), sample=False, **settings)
    assert np.array_equal(started.weights, networks[player].weights)


def test_an_expert_of_another_shape_or_kind_is_refused(networks):
    with pytest.raises(InputError, match="widths, history and inputs"):
        networks["general"].with_experts(duels=uno_agents.load("ppo-1"))
    with pytest.raises(InputError, match="must be a `features` agent"):
        networks["general"].with_experts(teams=uno_agents.load("heuristic"))
    with pytest.raises(InputError, match="must read the context"):
        uno_agents.load("ppo-1").with_experts(duels=uno_agents.load("ppo-1"))
