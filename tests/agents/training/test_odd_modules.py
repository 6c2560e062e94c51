"""Modules as people really write them either train correctly, or are refused before any training."""

import numpy as np
import pytest
import torch
from torch import nn

import uno_agents
from support.networks import Branching, Normalising, Small
from uno_agents.networks import ppo_loss
from uno_env import BatchEnv, InputError, Rules

RULES = Rules(num_players=3, hand_size=2)
SIZES = {"steps": 768, "num_envs": 32, "rollout": 8, "minibatch": 128, "seed": 0}


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.manual_seed(0)


def policy_of(agent):
    step = BatchEnv(20, 0, rules=RULES).reset()
    return agent.assess(step.observation, step.action_mask)[0]


class Editing(Small):
    def forward(self, seen):
        observation = seen["observation"]
        observation //= 2
        seen["action_mask"].zero_()
        return super().forward(seen)


class Recurrent(Small):
    def __init__(self):
        super().__init__()
        self.memory = nn.GRU(16, 16, num_layers=2, dropout=0.5, batch_first=True)

    def forward(self, seen):
        hidden = self.memory(self.hidden(seen["observation"].float())[:, None])[0][:, 0]
        return self.policy(hidden), self.value(hidden)[:, 0]


@pytest.mark.parametrize("make", [Editing, lambda: Small(dropout=0.1), Normalising, Recurrent])
def test_before_any_step_every_ratio_is_one(make):
    largest = []

    def watched(batch):
        if len(batch.action) > 32:  # Not the rehearsal's.
            largest.append(batch.logratio.abs().max().item())
        return ppo_loss(batch)

    uno_agents.train(make(), RULES, algorithm=watched, learning_rate=0, **SIZES | {"steps": 256})
    assert largest and max(largest) < 1e-5


@pytest.mark.parametrize("make", [Editing, lambda: Small(dropout=0.1), Normalising])
def test_so_it_is_in_the_sb3_loop(make, monkeypatch):
    from uno_agents._training.sb3_loop import Sb3Loop

    update, divergences = Sb3Loop.update, []

    def watched(loop, entropy_coef):
        result = update(loop, entropy_coef)
        divergences.append(loop._ppo.logger.name_to_value["train/approx_kl"])
        return result

    monkeypatch.setattr(Sb3Loop, "update", watched)
    uno_agents.train(make(), RULES, loop="sb3", learning_rate=0, **SIZES)
    assert len(divergences) == 3 and max(divergences) < 1e-7


class KeptFrozen(Normalising):
    def train(self, mode=True):
        super().train(mode)
        self.hidden[1].eval()
        return self


def test_batch_norm_follows_the_games_unless_it_was_frozen():
    free, frozen, overriding = Normalising(), Normalising(), KeptFrozen()
    frozen.hidden[1].eval()
    for module in (free, frozen, overriding):
        uno_agents.train(module, RULES, **SIZES)
    assert free.hidden[1].running_mean.any() and free.hidden[1].training
    assert not frozen.hidden[1].running_mean.any() and not frozen.hidden[1].training and frozen.training
    assert not overriding.hidden[1].running_mean.any()


def with_compiled_forward():
    module = Small()
    module.forward = torch.compile(module.forward, backend="eager")
    return module


class WithLambda(Small):
    def __init__(self):
        super().__init__()
        self.heads = lambda hidden: (self.policy(hidden), self.value(hidden)[:, 0])

    def forward(self, seen):
        return self.heads(self.hidden(seen["observation"].float()))


@pytest.mark.parametrize("make", [with_compiled_forward, WithLambda])
def test_snapshots_and_averages_do_not_follow_the_live_network(make):
    module, snapshots = make(), []
    settings = SIZES | {"averaging": 1, "learning_rate": 0.02}
    averaged = uno_agents.train(module, RULES, callback=lambda _, agent: snapshots.append(agent), **settings)
    before = [policy_of(agent) for agent in (snapshots[0], averaged)]
    assert not np.allclose(*before)
    nn.init.normal_(module.policy.bias)
    assert np.array_equal(before, [policy_of(agent) for agent in (snapshots[0], averaged)])


def test_averaging_leaves_a_mask_of_infinities_as_it_is():
    module = Small()
    module.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(4))
    assert torch.equal(uno_agents.train(module, RULES, averaging=0.5, **SIZES).module.mask, module.mask)


class Storing(Small):
    def forward(self, seen):
        self.last = self.hidden(seen["observation"].float() / 4)
        self.kept = [self.last]
        return self.policy(self.last), self.value(self.last)[:, 0]


def with_weight_norm():
    module = Small()
    with pytest.warns(FutureWarning):
        nn.utils.weight_norm(module.policy)
    return module


@pytest.mark.parametrize("make", [Storing, with_weight_norm])
def test_a_module_that_keeps_tensors_with_gradients_trains_and_saves(make, tmp_path):
    league = {"opponents": {"past": 1}, "snapshot_steps": 256}
    agent = uno_agents.train(make(), RULES, **SIZES | league)
    agent.save(tmp_path / "mine.onnx")
    assert np.allclose(policy_of(uno_agents.load(tmp_path / "mine.onnx")), policy_of(agent), atol=1e-5)


def test_a_loss_may_read_what_forward_stored(tmp_path):
    module = Storing()

    def penalised(batch):
        return ppo_loss(batch) + (module.last[:, 0] - batch.value).square().mean()

    for steps, resume in ((256, False), (512, True)):
        uno_agents.train(module, RULES, algorithm=penalised, out=tmp_path, resume=resume, **SIZES | {"steps": steps})
    assert (tmp_path / "model.onnx").exists()


def test_a_module_that_cannot_be_exported_is_announced_trains_and_keeps_its_weights(tmp_path, capsys):
    messages = []
    agent = uno_agents.train(Branching(), RULES, callback=lambda *_: messages.append(capsys.readouterr().err), **SIZES)
    assert "Cannot save Branching as ONNX" in messages[0]
    with pytest.raises(InputError, match=r"weights are in .*mine\.weights\.pt"):
        agent.save(tmp_path / "mine.onnx")
    rescued = Branching()
    rescued.load_state_dict(torch.load(tmp_path / "mine.weights.pt"))
    assert np.array_equal(policy_of(uno_agents.TorchAgent(rescued)), policy_of(agent))


class Squeezing(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits, values.squeeze()


class AlwaysDropping(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return nn.functional.dropout(logits, 0.1), values


class Centring(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits - logits.mean(0), values


class Attending(Small):
    """Its keys are the events, of which a hidden history has none."""

    def __init__(self):
        super().__init__(history=4)

    def forward(self, seen):
        logits, values = super().forward(seen)
        scores = values[:, None].expand(-1, 4).masked_fill(seen["events"][:, :, 0] == 0, -torch.inf)
        return logits, values * scores.softmax(1)[:, -1]


class Rooting(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits, (values - values).sqrt()


def reaching_its_layers_from_outside():
    module = Small()
    outside = [module.policy]
    module.register_forward_hook(lambda _, __, outputs: (outputs[0] + outside[0].bias, outputs[1]))
    return module


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (Squeezing, {}, r"squeeze\(-1\)"),
        (AlwaysDropping, {}, "other outputs for the same decision"),
        (Centring, {}, "other outputs for the same decision"),
        (Attending, {"hide_history": 0.01}, "keys are all masked"),
        (Rooting, {}, "gradients of Rooting are NaN"),
        (reaching_its_layers_from_outside, {}, "still uses the original's weights"),
    ],
)
def test_what_cannot_train_correctly_is_refused_before_any_work_with_its_cause(make, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as refusal:
        uno_agents.train(make(), RULES, out=tmp_path / "run", **SIZES | settings)
    assert "learning_rate" not in str(refusal.value) and not list(tmp_path.iterdir())


class Typed(Small):
    def forward(self, seen):
        hidden = self.hidden(seen["observation"].to(self.policy.weight.dtype) / 4)
        return self.policy(hidden), self.value(hidden)[:, 0]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_other_float_types_train_with_soap_and_resume(dtype, tmp_path):
    settings = SIZES | {"optimizer": "soap", "learning_rate": 0.05, "out": tmp_path}
    first = uno_agents.train(Typed().to(dtype), RULES, **settings)
    later = uno_agents.train(Typed().to(dtype), RULES, resume=True, **settings | {"steps": 1536})
    assert later.module.policy.weight.dtype == dtype and not np.array_equal(policy_of(first), policy_of(later))
    assert np.allclose(policy_of(uno_agents.load(tmp_path)), policy_of(later), atol=0.02)
