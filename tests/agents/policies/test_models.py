"""Loading agents, model files and the network."""

import hashlib
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import uno_agents
from support.games import FILLER, FIXTURES, ROOT, arrays_at, moments, position, views_of
from uno_agents._loading.agents import load_model
from uno_agents._policies.network import survey, table_inputs
from uno_agents._policies.network.forward import network_action
from uno_agents._policies.network.kernels import new_scratch
from uno_agents._policies.network.memory import write_memory
from uno_env import Game, InputError, Rules, encoding
from uno_env._encoding import layout
from uno_env._engine.actions import ANY_COLOR
from uno_env._engine.rng import advance


def decisions():
    seen = [game.observe(game.seat) for game in moments() if game.seat is not None]
    return tuple(np.stack([one[name] for one in seen]) for name in ("observation", "action_mask"))


def test_the_compiled_network_agrees_with_the_torch_policy():
    from uno_agents.networks import Features

    compiled, agent = uno_agents.load("ppo-2"), uno_agents.TorchAgent(Features.of(load_model("ppo-2")), sample=False)
    parts = [arrays_at(game, compiled.history) for game in moments() if game.seat is not None]
    seen = [np.concatenate(arrays) for arrays in zip(*parts, strict=True) if arrays[0] is not None]
    (probabilities, values), rows = compiled.assess(*seen), np.arange(len(parts))
    for ours, theirs in zip(agent.assess(*seen), (probabilities, values), strict=True):
        assert np.allclose(ours, theirs, atol=1e-4)
    assert np.allclose(*(probabilities[rows, each.act(*seen)] for each in (agent, compiled)), atol=1e-4)


def test_the_network_treats_all_colours_alike():
    def odds(first, second):
        hands = [[f"{first}-1", f"{second}-5", f"{second}-skip", "wild"], FILLER]
        game = position(hands, top=f"{first}-5")
        probabilities, _ = uno_agents.load("ppo").assess(*(array[None] for array in game.observe(0).values()))
        return [probabilities[0, game.action_of(move)] for move in (*hands[0], "draw")]

    assert odds("red", "blue") == pytest.approx(odds("blue", "yellow"), abs=1e-5)


def test_the_table_inputs_fill_their_row():
    row, (tallies, out, *_) = new_scratch()
    write_memory(Game(seed=0).events(0, 8).view(np.int64)[:, 0], row)
    survey.take_survey(row, tallies)
    assert table_inputs.write_table_inputs(row, tallies, out, 0) == table_inputs.TABLE_INPUTS[2]


def test_a_sampling_network_has_new_luck_at_each_decision():
    """With shared luck, seats that point one after another would all favour the same seat."""
    weights = load_model(FIXTURES / "model-v1.npz").flat(temperature=1000.0)
    (observation, scratch), rng, picks = new_scratch(), 0, []
    observation[: encoding.OBSERVATION_SIZE] = Game(seed=0).observe(0)["observation"]
    for _ in range(120):
        rng = advance(rng)
        picks.append(network_action(weights, rng, observation, 0, ANY_COLOR, scratch))
    assert len(set(picks)) == 4 and np.mean(np.diff(picks) == -1) < 0.35


def test_any_observation_in_the_space_gives_finite_odds():
    random = np.random.default_rng(0)
    observations = random.integers(0, layout.HIGHEST.astype(int) + 1, (500, len(layout.HIGHEST)))
    observations[:100] *= random.random(observations[:100].shape) < 0.1
    probabilities, values = uno_agents.load("ppo").assess(observations, np.ones((500, 89), np.int8))
    assert np.isfinite(values).all() and np.allclose(probabilities.sum(axis=1), 1, atol=1e-4)


def test_the_shipped_agent_is_small_strong_and_needs_no_torch():
    assert sum(path.stat().st_size for path in ROOT.glob("agents/uno_agents/*.npz")) <= 5_000_000
    assert uno_agents.evaluate("ppo", "ppo-2", Rules("classic", num_players=2), 8000, seed=5).interval[0] > 1.03
    assert uno_agents.evaluate("ppo", "heuristic", games=16_000, seed=5).interval[0] > 1.1
    program = "import sys, uno_agents as a, uno_env; a.choose(a.load('ppo'), uno_env.Game())\n"
    program += "sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_stored_model_still_opens_and_means_the_same():
    expected = np.load(FIXTURES / "model-v1-answers.npz")
    probabilities, values = uno_agents.load(FIXTURES / "model-v1.npz").assess(
        expected["observations"], expected["masks"]
    )
    assert np.allclose(probabilities, expected["probabilities"], atol=1e-4)
    assert np.allclose(values, expected["values"], atol=1e-4)


def samples(agent):
    return bool((agent.probabilities(views_of(*decisions())).max(axis=1) < 1).any())


@pytest.mark.parametrize("sample", [False, True])
def test_a_saved_model_plays_as_its_agent_did_unless_load_is_told_otherwise(sample, tmp_path):
    agent, seen = uno_agents.load(FIXTURES / "model-v1.npz", sample=sample), views_of(*decisions())
    agent.save(tmp_path / "model.npz")
    assert samples(agent) == sample
    assert np.array_equal(uno_agents.load(tmp_path).probabilities(seen), agent.probabilities(seen))
    assert samples(uno_agents.load(tmp_path, sample=not sample)) != sample


def test_stored_models_sample_only_if_they_say_so():
    expected = np.load(FIXTURES / "model-v1-answers.npz")
    stored = uno_agents.load(FIXTURES / "model-v4.npz")
    probabilities = stored.probabilities(views_of(expected["observations"], expected["masks"]))
    assert np.allclose(probabilities, expected["probabilities"], atol=1e-4) and samples(stored)
    for name in (FIXTURES / "model-v1.npz", FIXTURES / "model-v3.npz", "ppo", "ppo-1"):
        assert not samples(uno_agents.load(name))


@pytest.mark.parametrize(
    ("name", "digest"), [("ppo-1", "350c38f918254deb"), ("ppo-2", "2e3f189700b78429"), ("ppo-3", "ba09be1598130d06")]
)
def test_a_numbered_model_never_changes(name, digest):
    stored = (ROOT / f"agents/uno_agents/{name}.npz").read_bytes()
    assert hashlib.sha256(stored).hexdigest().startswith(digest)


def test_ppo_is_the_champion_and_names_are_read_loosely():
    assert np.array_equal(uno_agents.load("ppo").weights, uno_agents.load(" PPO_3 ").weights)


def about(**changes):
    return lambda stored: stored | {"about": json.dumps(json.loads(str(stored["about"])) | changes)}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (about(env_version=1), "env_version 1 is newer"),
        (about(version=5), "Upgrade"),
        (about(format="other"), "not a uno-env-model"),
        (about(widths=[8, 8, 10**9]), "width"),
        (about(widths=None), "damaged"),
        (about(sample="no"), "sample"),
        (lambda stored: stored | {"logit.bias": np.array([np.nan])}, "damaged"),
        (lambda stored: stored | {"head_1.weight": np.zeros((3, 3))}, "damaged"),
        (lambda stored: {name: values for name, values in stored.items() if name != "value.bias"}, "damaged"),
        (lambda stored: stored | {"logit.bias": np.array([{}], object)}, "damaged.*allow_pickle"),
    ],
)
def test_a_mismatched_or_damaged_model_is_refused(tmp_path, edit, message):
    np.savez(tmp_path / "model.npz", **edit(dict(np.load(FIXTURES / "model-v1.npz"))))
    with pytest.raises(InputError, match=message):
        uno_agents.load(tmp_path)


def test_a_model_that_is_cut_short_changed_or_oversized_is_refused(tmp_path):
    data, path = (FIXTURES / "model-v1.npz").read_bytes(), tmp_path / "model.npz"
    for content in (b"", data[: len(data) // 2], data[:6000] + b"\x55\xaa" + data[6002:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            uno_agents.load(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.npy", bytes(65_000_000))
    with pytest.raises(InputError, match="unpacks"):
        uno_agents.load(path)


def test_agents_load_from_modules(tmp_path, monkeypatch):
    source = (
        "class Mine:\n    def __init__(self, seed): self.seed = seed\n    def act(self, o, m): return m.argmax(1)\n"
    )
    (tmp_path / "my_agents.py").write_text(source + "ready = Mine(9)\nnumber = 3\ndef needy(size): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert (uno_agents.load("my_agents:Mine", seed=4).seed, uno_agents.load("my_agents:ready").seed) == (4, 9)
    for name, message in [
        ("my_agents:number", "needs a method act"),
        ("my_agents:needy", "Cannot call"),
        ("my_agents:absent", "Cannot find"),
        ("heuristik", "Did you mean 'heuristic'"),
        ("runs/absent.npz", "Cannot read"),
        (None, "named by a string"),
    ]:
        with pytest.raises(InputError, match=message):
            uno_agents.load(name)


def test_a_stock_zip_model_loads(tmp_path):
    import gymnasium
    from sb3_contrib import MaskablePPO

    MaskablePPO("MlpPolicy", gymnasium.make("UnoParty-v0"), seed=0).save(tmp_path / "stock.zip")
    observations, masks = decisions()
    assert masks[np.arange(len(masks)), uno_agents.load(tmp_path / "stock.zip").act(observations, masks)].all()


def test_a_new_phase_would_not_move_the_networks_inputs():
    script = """
import sys, uno_env
uno_env._engine.actions.PHASE_NAMES = uno_env.encoding.PHASE_NAMES = (*uno_env.encoding.PHASE_NAMES, *sys.argv[1:])
import uno_agents
modules = [module for name, module in sorted(sys.modules.items()) if ".network." in name and "uno_" in name]
print([[value for value in vars(module).values() if type(value) is int] for module in modules])
"""
    usual, with_one_more = (subprocess.check_output([sys.executable, "-c", script, *new]) for new in ([], ["signal"]))
    assert usual == with_one_more and len(usual) > 100
