"""Loading agents, model files, the network and the searcher."""

import hashlib
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import uno_agents
from support.games import FILLER, FIXTURES, ROOT, arrays_at, moments, play, position, views_of
from uno_agents._loading.agents import load_model, policy_of
from uno_agents._policies.network import survey, table_inputs
from uno_agents._policies.network.forward import network_action
from uno_agents._policies.network.kernels import new_scratch
from uno_agents._policies.network.memory import write_memory
from uno_agents._search.agent import SearchPolicy
from uno_agents._search.worlds import likely_worlds, log_likelihoods
from uno_env import Game, GameBatch, InputError, Rules, encoding
from uno_env._encoding import layout
from uno_env._engine.actions import ANY_COLOR
from uno_env._engine.rng import advance
from uno_env._seats.adapter import adapt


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


@pytest.mark.parametrize("prior", ["ppo", "heuristic"])
def test_search_is_legal_and_blind_to_what_its_seat_cannot_know(prior):
    for number, game in enumerate(moments(2)):
        if game.seat is not None:
            before, other = game.position(), game.resample(game.seat, number)
            moves = [
                uno_agents.choose(uno_agents.load("search", 3, budget=48, prior=prior), one) for one in (game, other)
            ]
            assert moves[0] == moves[1] and moves[0] in game.legal_moves()
            assert game.position() == before


def test_search_leaves_its_prior_on_clear_evidence():
    """The opponent's last card is probably blue, which is the colour that `heuristic` names."""
    game = position(["wild blue-1 blue-2", "blue-9"], draw_pile=["blue-8"] * 8 + ["green-2"] * 2)
    play(game, "wild")
    assert uno_agents.choose(uno_agents.load("heuristic"), game) == "color:blue"
    assert uno_agents.choose(uno_agents.load("search", prior="heuristic", budget=2000), game) != "color:blue"
    assert uno_agents.choose(uno_agents.load("search", prior="heuristic", budget=1), game) == "color:blue"


def test_search_refuses_bad_settings_and_plays_in_the_arena():
    for options, message in [({"budget": 0}, "budget"), ({"budjet": 5}, "Did you mean 'budget'")]:
        with pytest.raises(InputError, match=message):
            uno_agents.load("search", **options)
    lift = uno_agents.evaluate(uno_agents.load("search", budget=16), "random", Rules("classic", num_players=2), 40, 0)
    assert lift.wins >= 36


def test_weighted_worlds_follow_what_a_draw_says_of_a_hand():
    game = position(
        ["blue-1 blue-2 green-3 green-4 yellow-6", "red-1 red-2 wild"],
        top="red-5",
        draw_pile=["green-9", "green-8", "yellow-8", "red-7"] * 3 + ["green-9"],
    )
    play(game, "draw", "pass")

    class Counter:
        def decide(self, views):
            def share_with_a_red(worlds):
                return np.mean(encoding.split(worlds.observe(0)[0])["hand"][:, :14].any(axis=1))

            assert (
                share_with_a_red(likely_worlds(views, 500, 0, policy_of("casual")))
                < share_with_a_red(views.resample(500)) / 2
            )
            assert log_likelihoods(views, GameBatch([game])) == [0]
            return ["wild"]

    assert uno_agents.choose(Counter(), game) == "wild"


def test_the_fingers_in_a_searchs_worlds_are_those_that_its_opponents_would_point():
    game = position([["red-point-taken", *FILLER], FILLER, ["blue-1"], FILLER])
    play(game, "red-point-taken", "seat:1", "seat:3", "seat:0")

    class Pointer:
        def decide(self, views):
            for world in likely_worlds(views, 20, 0, policy_of("heuristic")):
                assert (world.seat, *(world.position()["answers"][seat] for seat in (0, 1))) == (3, "seat:2", "seat:2")
            return ["seat:0"]

    assert uno_agents.choose(Pointer(), game) == "seat:0"


def test_search_judges_a_move_by_the_critic_at_its_third_choice_from_now():
    """From seven cards it plays one or draws one. Then it draws and passes in turn, so its hand counts its choices."""
    deck = dict.fromkeys(Rules("classic").cards(), 0) | {"red-1": 200}
    game = Game(Rules("classic", num_players=2, deck=deck), 0)
    judged = []

    class Drawer:
        def act(self, observations, masks):
            return np.where(masks[:, game.action_of("draw")], game.action_of("draw"), game.action_of("pass"))

        def assess(self, observations, masks):
            if not masks.any():
                judged.extend(encoding.split(observations)["hand"].sum(axis=1).tolist())
            return masks / 2, np.zeros(len(masks))

    prior = adapt(Drawer())
    uno_agents.choose(SearchPolicy(prior, prior, budget=2, seed=0), game)
    assert sorted(judged) == [7, 9]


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
