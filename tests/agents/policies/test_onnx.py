"""A network as one file that runs no code."""

import json
import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

import uno_agents
from support.games import FIXTURES, ROOT
from support.networks import Small
from uno_agents.networks import Plain
from uno_env import BatchEnv, InputError, Rules

RULES = Rules(num_players=3, hand_size=3)


def views():
    env = BatchEnv(40, 3, rules=RULES, skip_forced=True)
    env.reset()
    for _ in range(6):
        env.step(env.sample_actions())
    return env.views()


def plain():
    torch.manual_seed(0)
    torch.nn.init.normal_((module := Plain(16, 8)).policy.weight)
    return uno_agents.TorchAgent(module)


@pytest.mark.parametrize(
    "make",
    [
        plain,
        lambda: uno_agents.TorchAgent(Small(dropout=0.5), sample=False),
        lambda: uno_agents.load(FIXTURES / "model-v2.npz", sample=True),
    ],
    ids=["plain", "greedy", "features"],
)
def test_the_file_plays_as_the_agent_does_and_holds_no_paths(make, tmp_path):
    (agent := make()).save(path := tmp_path / "mine.onnx")
    assert [*tmp_path.iterdir()] == [path] and str(ROOT).encode() not in path.read_bytes()
    for loaded in (uno_agents.load(path), pickle.loads(pickle.dumps(uno_agents.load(str(path))))):
        for some in (views(), views().take([3])):
            assert np.allclose(loaded.probabilities(some), agent.probabilities(some), atol=1e-4)
    assert set(uno_agents.load(f"{path},sample=false").probabilities(views()).ravel()) == {0, 1}
    assert hasattr(loaded, "act") == hasattr(agent, "act")


@pytest.mark.parametrize("version", [1, 2])
def test_the_stored_file_plays_without_torch_and_reports_to_nobody(version):
    path = str(FIXTURES / f"network-v{version}.onnx")
    program = f"""
import os, sys
sys.modules["torch"] = sys.modules["onnx"] = None
import uno_agents, uno_env
print(uno_agents.nash_conv({path!r}, "party-small"), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    nash_conv, switch = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert float(nash_conv) == pytest.approx(0.1980, abs=1e-4) and switch == "1"


def by_hand(path, name="observation", rows="n", actions=89, values=False, weight=0.01, **notes):
    """As another library would write it: with floats for inputs, and none of our metadata."""
    weights = numpy_helper.from_array(weight * np.random.default_rng(0).random((500, actions), np.float32), "weights")
    nodes = [helper.make_node("MatMul", [name, "weights"], ["logits"])]
    nodes += [helper.make_node("ReduceMean", ["logits"], ["values"], axes=[1], keepdims=0)] * values
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, 500])]
    outputs = [
        helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in ("logits", "values")[: 1 + values]
    ]
    graph = helper.make_graph(nodes, "mine", inputs, outputs, [weights])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, notes)
    onnx.save(model, path)
    return str(path)


def test_another_librarys_file_goes_wherever_a_model_goes(tmp_path):
    path, bare = by_hand(tmp_path / "jax.onnx", values=True), by_hand(tmp_path / "bare.onnx")
    assert uno_agents.evaluate(f"search,budget=8,prior={path}", bare, RULES.replace(max_turns=12), 3).games == 3
    assert uno_agents.evaluate(f"search,budget=8,prior={bare}", path, RULES.replace(max_turns=12), 3).games == 3
    uno_agents.train(rules=RULES, opponents={path: 1}, steps=64, num_envs=8, rollout=8)
    results = uno_agents.play([path, "casual", bare], RULES, 6, seed=0)
    assert np.array_equal(results.rewards, uno_agents.play([path, "casual", bare], RULES, 6, seed=0).rewards)


@pytest.mark.expensive
def test_it_gets_the_same_results_on_any_workers_and_its_weights_have_their_own_digest(tmp_path):
    entrants = {"one": by_hand(tmp_path / "one.onnx", weight=-0.02), "other": by_hand(tmp_path / "other.onnx")}
    one, two = (uno_agents.tournament(entrants, "small", 480, seed=0, workers=workers) for workers in (1, 2))
    assert (
        one["leaderboard"] == two["leaderboard"]
        and len({entrant["digest"] for entrant in one["entrants"].values()}) == 2
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"name": "obs"}, "inputs must be among observation, action_mask, events, context"),
        ({"rows": 5}, "any number of rows"),
        ({"actions": 64}, r"shape \(5, 89\).*not \(5, 64\)"),
        ({"weight": np.float32("nan")}, "NaN"),
        ({"uno-env": json.dumps({"format": "uno-env-network", "version": 3})}, "Upgrade"),
    ],
)
def test_a_file_that_cannot_play_is_refused_when_it_is_loaded(fault, message, tmp_path):
    with pytest.raises(InputError, match=message):
        uno_agents.load(by_hand(tmp_path / "bad.onnx", **fault))


def test_a_file_can_read_no_other_and_a_damaged_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole = onnx.load(by_hand("whole.onnx"))
    onnx.save(whole, "split.onnx", save_as_external_data=True, location="private.bin")
    (tmp_path / "cut.onnx").write_bytes((tmp_path / "whole.onnx").read_bytes()[:-100])
    for name, message in [("split.onnx", "weights in another file.*external_data=False"), ("cut.onnx", "Export it")]:
        with pytest.raises(InputError, match=message):
            uno_agents.load(name)
    assert (tmp_path / "private.bin").exists() and uno_agents.load("whole.onnx")


def test_the_two_files_that_torch_writes_by_default_load_and_lead_to_no_other(tmp_path):
    class Linear(torch.nn.Linear):
        def forward(self, observation):
            return super().forward(observation)

    module, path = Linear(500, 89).eval(), tmp_path / "mine.onnx"
    torch.onnx.export(module, (torch.zeros(5, 500),), path, output_names=["logits"], dynamic_shapes=[{0: "rows"}])
    logits = module(torch.tensor(views().observation).float()).detach().numpy()
    best = np.where(views().action_mask, logits, -np.inf).argmax(axis=1)
    agent = uno_agents.load(path, sample=False)
    weights = (tmp_path / "mine.onnx.data").rename(tmp_path / "private.bin")
    for loaded in (agent, pickle.loads(pickle.dumps(agent))):
        assert np.array_equal(loaded.decide(views()), best)
    with pytest.raises(InputError, match=r"weights in another file.*mine\.onnx\.data"):
        uno_agents.load(path)
    (tmp_path / "mine.onnx.data").symlink_to(weights)
    with pytest.raises(InputError, match="is no link"):
        uno_agents.load(path)


def test_any_damage_to_our_file_is_refused(tmp_path):
    plain().save(path := tmp_path / "mine.onnx")
    onnx.checker.check_model(path)
    whole = path.read_bytes()
    metadata = whole.index(b"uno-env", 100) - 4
    blocks = [whole[:start] + bytes(4096) + whole[start + 4096 :] for start in range(4096, len(whole) - 4096, 4096)]
    places = [*range(16), *range(metadata, len(whole))]
    flips = [whole[:place] + bytes([whole[place] ^ 3]) + whole[place + 1 :] for place in places]
    for damaged in (*blocks, *flips, whole[:metadata], whole[:-4096] + bytes(4096)):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="does not match its checksum"):
            uno_agents.load(path)


def test_a_file_that_was_changed_on_purpose_loads_once_it_no_longer_claims_to_be_ours(tmp_path):
    model = onnx.load(FIXTURES / "network-v2.onnx")
    model.doc_string = "Edited."
    onnx.save(model, path := tmp_path / "edited.onnx")
    with pytest.raises(InputError, match="clear its producer_name and remove its metadata entry uno-env-sha256"):
        uno_agents.load(path)
    model.producer_name = ""
    helper.set_model_props(model, {"uno-env": model.metadata_props[0].value})
    onnx.save(model, path)
    assert uno_agents.load(path).history == 8


class Typed(torch.nn.Module):
    """It names its type in each of the usual ways."""

    def __init__(self, dtype):
        super().__init__()
        self.hidden = torch.nn.Linear(500, 16, dtype=dtype)
        self.head = torch.nn.Linear(16, 90, dtype=dtype)
        self.shift = torch.linspace(0, 1, 16, dtype=dtype)
        self.dtype = dtype
        self.cast = {torch.bfloat16: "bfloat16", torch.float16: "half", torch.float64: "double"}[dtype]

    def forward(self, seen):
        inputs = seen["observation"].clamp(max=8)
        hidden = self.hidden(inputs.to(self.dtype)) + self.hidden(getattr(inputs, self.cast)()) + self.shift
        outputs = 4 * self.head(hidden.tanh() + torch.ones(inputs.shape[0], 16, dtype=self.dtype))
        return outputs[:, :89].masked_fill(seen["action_mask"] == 0, torch.finfo(self.dtype).min), outputs[:, 89]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64], ids=str)
def test_a_module_of_any_float_type_is_saved_in_float32(dtype, tmp_path):
    torch.manual_seed(0)
    agent = uno_agents.TorchAgent(Typed(dtype))
    agent.save(path := tmp_path / "mine.onnx")
    assert np.allclose(uno_agents.load(path).probabilities(views()), agent.probabilities(views()), atol=0.02)
    types = {weights.data_type for weights in onnx.load(path).graph.initializer}
    assert types.isdisjoint({TensorProto.BFLOAT16, TensorProto.FLOAT16, TensorProto.DOUBLE})
    assert agent.module.head.weight.dtype == dtype


class Scaled(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits * (9 if logits.shape[0] > 3 else 1), values


class Unsupported(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits.digamma().nan_to_num(), values


@pytest.mark.parametrize(("module", "advice"), [(Scaled, "number of rows"), (Unsupported, "digamma.*support")])
def test_a_refusal_gives_only_the_advice_that_applies(module, advice, tmp_path):
    with pytest.raises(InputError, match=advice) as refusal:
        uno_agents.TorchAgent(module()).save(tmp_path / "mine.onnx")
    assert "branch" not in str(refusal.value)


class Branching(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return (logits if seen["observation"].sum() > 9 else -logits), values


def test_a_module_that_cannot_be_exported_still_trains_and_replaces_no_file(tmp_path, capsys):
    agent = uno_agents.train(Branching(), RULES, out=tmp_path, steps=64, num_envs=8, rollout=8)
    assert "Its weights are in" in capsys.readouterr().err and not (tmp_path / "model.onnx").exists()
    (tmp_path / "mine.onnx").write_text("kept")
    with pytest.raises(InputError, match=r"Cannot save Branching as ONNX.*a branch"):
        agent.save(tmp_path / "mine.onnx")
    with pytest.raises(InputError, match=r"must end in \.onnx"):
        agent.save(tmp_path / "mine.pt")
    assert (tmp_path / "mine.onnx").read_text() == "kept"
