"""A run is the one that was asked for, its files are of that run, and resuming cannot blend it with another."""

import errno
import json
import os
import re
import shutil
import threading
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import uno_agents
from support.entrants import Remembering
from support.games import FIXTURES
from support.networks import Normalising, Small
from uno_agents._cli import main
from uno_agents._loading.agents import load_model
from uno_agents.networks import ppo_loss
from uno_env import BatchEnv, InputError, Rules

RULES = Rules(num_players=3, hand_size=2)
SIZES = {"steps": 256, "num_envs": 32, "rollout": 8, "minibatch": 128}
FEATURES = SIZES | {"widths": (8, 8, 8)}
LONGER = {"steps": 512, "resume": True}


def probabilities(agent):
    batch = BatchEnv(30, 0, rules=RULES)
    batch.reset()
    return agent.probabilities(batch.views())


@pytest.mark.parametrize(("network", "sample"), [("features", True), ("features", False), ("plain", False)])
def test_the_runs_model_plays_as_the_agent_that_was_returned(network, sample, tmp_path):
    agent = uno_agents.train(network, RULES, out=tmp_path, sample=sample, **SIZES)
    assert np.allclose(probabilities(uno_agents.load(tmp_path)), probabilities(agent), atol=1e-4)
    assert main(["train", "--resume", "--out", str(tmp_path), "--games", "0"]) == 0
    assert np.allclose(probabilities(uno_agents.load(tmp_path)), probabilities(agent), atol=1e-4)


def test_a_resumed_run_that_dies_does_not_pass_off_the_earlier_model_as_its_own(tmp_path):
    def die(steps, agent):
        raise MemoryError

    first = uno_agents.train(Small, RULES, out=tmp_path, **SIZES)
    with pytest.raises(MemoryError):
        uno_agents.train(Small, RULES, out=tmp_path, callback=die, **SIZES | LONGER)
    with pytest.raises(InputError, match=r"Resume it.*earlier\.onnx"):
        uno_agents.load(tmp_path)
    assert np.allclose(probabilities(uno_agents.load(tmp_path / "earlier.onnx")), probabilities(first), atol=1e-4)
    last = uno_agents.train(Small, RULES, out=tmp_path, **SIZES | LONGER)
    assert np.allclose(probabilities(uno_agents.load(tmp_path)), probabilities(last), atol=1e-4)
    assert not (tmp_path / "earlier.onnx").exists()


def test_resuming_refuses_another_opponent_under_the_same_name(tmp_path):
    def train(opponent, **more):
        uno_agents.train("features", RULES, out=tmp_path / "run", opponents={opponent: 1}, **FEATURES | more)

    train(uno_agents.load("heuristic"))
    with pytest.raises(InputError, match="the opponent <ScriptedAgent> has changed"):
        train(uno_agents.load("random"), **LONGER)
    train(uno_agents.load("heuristic", seed=5), **LONGER)

    shutil.rmtree(tmp_path / "run")
    train(shutil.copy(FIXTURES / "model-v1.npz", tmp_path / "rival.npz"))
    shutil.copy(FIXTURES / "model-v2.npz", tmp_path / "rival.npz")
    with pytest.raises(InputError, match=r"rival\.npz has changed"):
        train(tmp_path / "rival.npz", **LONGER)


def test_an_opponent_that_remembers_the_first_part_of_the_run_is_still_the_same_one(tmp_path):
    settings = FEATURES | {"out": tmp_path, "opponents": {Remembering(): 1}}
    uno_agents.train("features", RULES, **settings)
    uno_agents.train("features", RULES, **settings | LONGER)
    assert torch.load(tmp_path / "checkpoint.pt")["steps"] == 512


def test_resuming_refuses_another_loss_but_not_the_same_one_written_differently(tmp_path):
    def train(loss, **more):
        uno_agents.train("features", RULES, out=tmp_path, algorithm=loss, **FEATURES | more)

    train(lambda batch: ppo_loss(batch))
    before = (tmp_path / "checkpoint.pt").read_bytes()
    for other in (lambda batch: -ppo_loss(batch), lambda batch: ppo_loss(batch) - 0.01 * batch.policy.entropy.mean()):
        with pytest.raises(InputError, match="the loss has changed"):
            train(other, **LONGER)
    assert (tmp_path / "checkpoint.pt").read_bytes() == before
    train(lambda minibatch: 2 * ppo_loss(minibatch) / 2, **LONGER)


def test_resuming_refuses_a_network_with_the_same_weights_and_another_forward(tmp_path):
    uno_agents.train(Small(), RULES, out=tmp_path, seed=0, **SIZES)
    other = Small()
    other.hidden[1] = torch.nn.Tanh()
    with pytest.raises(InputError, match="the network has changed"):
        uno_agents.train(other, RULES, out=tmp_path, **SIZES | LONGER)


class Weighing(Normalising):
    """It learns the weight of the critic's loss, and keeps a term for a loss to add."""

    def __init__(self):
        super().__init__()
        self.log_weight = torch.nn.Parameter(torch.zeros(()))

    def forward(self, seen):
        logits, values = super().forward(seen)
        self.extra = values.square().mean()
        return logits, values

    def loss(self, coefficient):
        def total(batch):
            learnt = batch.value_loss * (-self.log_weight).exp() + self.log_weight
            return ppo_loss(batch) + learnt + coefficient * self.extra

        return total


def test_a_loss_that_reads_the_network_resumes_unless_one_of_its_terms_has_changed(tmp_path):
    def train(module, coefficient, **more):
        uno_agents.train(module, RULES, out=tmp_path, algorithm=module.loss(coefficient), **SIZES | more)

    module = Weighing()
    train(module, 1)
    with pytest.raises(InputError, match="the loss has changed"):
        train(Weighing(), -100, **LONGER)
    train(module, 1, **LONGER)
    assert module.log_weight != 0 and torch.load(tmp_path / "checkpoint.pt")["steps"] == 512


def test_a_run_with_no_seed_draws_one_which_repeats_it_and_is_kept_for_resuming(tmp_path, capsys):
    first = uno_agents.train("features", RULES, out=tmp_path, **FEATURES)
    seed = int(re.search(r"seed (\d+)", capsys.readouterr().err)[1])
    second, repeated = (uno_agents.train("features", RULES, **FEATURES | more) for more in ({}, {"seed": seed}))
    assert np.array_equal(first.weights, repeated.weights) and not np.array_equal(first.weights, second.weights)
    uno_agents.train("features", RULES, out=tmp_path, **FEATURES | LONGER)
    assert tomllib.loads((tmp_path / "settings.toml").read_text())["seed"] == seed


@pytest.fixture
def command(tmp_path, capsys):
    """Runs `train` on a settings file with these setups. Returns its status, and its report or its error."""

    def run(tables, *flags):
        (tmp_path / "mine.toml").write_text(f"steps = 64\nnum_envs = 8\nrollout = 8\ntables = [{tables}]")
        status = main(["train", "--settings", str(tmp_path / "mine.toml"), "--games", "12", "--json", *map(str, flags)])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if printed.out else printed.err

    return run


def test_the_commands_one_seed_repeats_its_training_and_its_lifts(command, tmp_path):
    _, first = command("{ hand_size = 2 }", "--out", tmp_path / "first")
    _, again = command("{ hand_size = 2 }", "--out", tmp_path / "again", "--seed", first["seed"])
    assert first["lifts"] == again["lifts"] and {lift["seed"] for lift in first["lifts"].values()} == {first["seed"]}


def test_a_flag_changes_one_option_of_each_setup_and_keeps_the_rest(command, tmp_path, capsys):
    def setups():
        return [Rules(**table) for table in tomllib.loads((tmp_path / "run/settings.toml").read_text())["tables"]]

    tables = '{ edition = "classic", num_players = 6, teams = 2, seven_zero = true }, { hand_size = 3 }'
    assert command(tables, "--out", tmp_path / "run", "--players", 4)[0] == 0
    assert setups() == [Rules("classic", num_players=4, teams=2, seven_zero=True), Rules(num_players=4, hand_size=3)]
    assert main(["train", "--resume", "--out", str(tmp_path / "run"), "--players", "4", "--games", "0"]) == 0
    capsys.readouterr()
    shutil.rmtree(tmp_path / "run")
    assert command("{ hand_size = 3 }", "--out", tmp_path / "run", "--edition", "classic")[0] == 0
    assert setups() == [Rules("classic", hand_size=3)]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_ends_the_run_with_one_message_and_it_can_resume(command, tmp_path, monkeypatch):
    from uno_agents._training.trainer import Trainer

    update, crashes = Trainer.update, []

    def fill_the_disk(trainer):
        log = next((tmp_path / "run/tensorboard").iterdir())
        log.unlink()
        log.symlink_to("/dev/full")
        return update(trainer)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "update", fill_the_disk)
        patch.setattr(threading, "excepthook", crashes.append)
        status, message = command("{}", "--out", tmp_path / "run")
    assert status == 2 and re.search(r"Cannot write .*tensorboard.*Make room", message) and not crashes
    assert command("{}", "--out", tmp_path / "run", "--resume")[1]["finished"]


@pytest.mark.parametrize("until", [1, 2])
def test_a_checkpoint_that_another_program_has_open_does_not_end_the_run(until, tmp_path, monkeypatch, capsys):
    replace, updates = os.replace, []

    def as_on_windows(source, target):
        if 1 <= len(updates) <= until and Path(target).name == "checkpoint.pt":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr("os.replace", as_on_windows)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr("uno_agents._training.runs._CHECKPOINT_SECONDS", 0)
    uno_agents.train(
        "features", RULES, out=tmp_path, callback=lambda *_: updates.append(1), **FEATURES | {"steps": 512}
    )
    assert load_model(tmp_path).notes["steps"] == 512 and "the run goes on" in capsys.readouterr().err
    assert torch.load(tmp_path / "checkpoint.pt")["steps"] == {1: 512, 2: 0}[until]


def test_tensorboard_reads_the_figures_of_a_run_and_of_its_resumption(tmp_path):
    for more in ({}, LONGER):
        uno_agents.train("features", RULES, out=tmp_path, **FEATURES | more)
    entropies = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/entropy")
    assert [event.step for event in entropies] == [256, 512] and all(event.value > 0 for event in entropies)
