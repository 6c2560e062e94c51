import dataclasses

import numpy as np
import pytest
import torch

from support.games import FIXTURES
from uno_agents._loading.agents import load_model
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.folder import RunFolder
from uno_agents._training.learner import policy_and_value
from uno_agents._training.settings import Settings
from uno_agents._training.soap import Soap
from uno_agents._training.trainer import Trainer

AIDED = Settings(
    seed=0,
    num_envs=256,
    rollout=8,
    minibatch=256,
    widths=(16, 16, 16),
    tables=[{"num_players": 2, "hand_size": 2}, {"num_players": 16, "hand_size": 2}],
    optimizer="soap",
    learning_rate=0.02,
    critic_sees_cards=True,
)


@pytest.fixture(scope="module")
def trainer():
    trainer = Trainer(TrainState(AIDED))
    for _ in range(4):
        trainer.update()
    return trainer


@pytest.mark.parametrize("network", ["features", "support.networks:Small"])
@pytest.mark.parametrize("loop", ["auto", "sb3"])
def test_hidden_cards_reach_the_critic_and_neither_the_policy_nor_the_agent(loop, network):
    widths = AIDED.widths if network == "features" else Settings.widths
    trainer = Trainer(TrainState(dataclasses.replace(AIDED, loop=loop, network=network, widths=widths)))
    for _ in range(3):
        trainer.update()
    step = trainer.league.env.reset()
    seen = {"observation": torch.tensor(step.observation), "action_mask": torch.tensor(step.action_mask)}
    told = torch.tensor(trainer.league.privileged_inputs(step.observation))
    assert 0.6 < told.any(1).float().mean() < 0.9
    informed = seen | {"privileged": told}
    uninformed = seen | {"privileged": 0 * told}
    with torch.no_grad():
        policy, values = policy_and_value(trainer.learner(informed), informed)
        blind, guesses = policy_and_value(trainer.learner(uninformed), uninformed)
    assert torch.equal(policy.logprobs, blind.logprobs) and torch.equal(values != guesses, told.any(1).bool())
    agent_policy, agent_values = trainer.agent().assess(step.observation, step.action_mask)
    assert np.allclose(agent_policy, policy.logprobs.exp(), atol=1e-5) and np.allclose(agent_values, guesses, atol=1e-5)


@pytest.mark.parametrize("network", ["features", "plain"])
def test_bfloat16_precision_rounds_the_outputs_and_keeps_the_weights_whole(network):
    settings = Settings(seed=0, network=network, num_envs=32, rollout=4, critic_sees_cards=True)
    values = {}
    for precision in ("highest", "bfloat16"):
        trainer = Trainer(TrainState(dataclasses.replace(settings, precision=precision)))
        values[precision] = trainer.update()["train/value_loss"]
        assert {weights.dtype for weights in trainer.learner.parameters()} == {torch.float32}
    assert values["bfloat16"] != values["highest"]
    assert values["bfloat16"] == pytest.approx(values["highest"], rel=0.2)


def test_both_aids_survive_a_checkpoint(trainer, tmp_path):
    RunFolder(tmp_path, trainer)
    resumed = Trainer(TrainState.load(tmp_path / "checkpoint.pt"))
    assert trainer.learner.privileged_weights.any()
    torch.testing.assert_close(resumed.learner.state_dict(), trainer.learner.state_dict())
    torch.testing.assert_close(*(one.optimizer.state_dict()["state"] for one in (resumed, trainer)))
    resumed.update()
    assert not np.array_equal(resumed.network.export().flat(), load_model(tmp_path).flat())


def test_the_stored_checkpoint_with_both_aids_resumes():
    stored = TrainState.load(FIXTURES / "checkpoint-v1-aided.pt")
    resumed = Trainer(stored)
    assert stored.learner["privileged_weights"].any() and torch.equal(
        resumed.learner.privileged_weights, stored.learner["privileged_weights"]
    )
    resumed.update()
    # Eight before, and seven now. The logits' bias may miss a step, since its gradient is 0 but for rounding.
    assert {state["steps"] for weights, state in resumed.optimizer.state.items() if weights.ndim == 2} == {15}


def test_a_run_with_aids_starts_from_a_plain_model(trainer, tmp_path):
    RunFolder(tmp_path, trainer)
    started = Trainer(TrainState(dataclasses.replace(AIDED, start_from=str(tmp_path))))
    assert np.array_equal(started.network.export().flat(), trainer.network.export().flat())


def fit(optimizer_class, inputs, targets):
    """What a linear layer predicts after some steps of least squares on minibatches."""
    weights = torch.zeros(targets.shape[1], inputs.shape[1], requires_grad=True)
    optimizer = optimizer_class([weights], lr=0.05)
    for rows in torch.arange(len(inputs)).split(32):
        optimizer.zero_grad()
        (inputs[rows] @ weights.T - targets[rows]).square().mean().backward()
        optimizer.step()
    return inputs @ weights.detach().T


def test_soap_descends_and_unlike_adam_takes_the_same_path_in_any_basis():
    chance = torch.Generator().manual_seed(0)
    inputs = torch.randn(6400, 4, generator=chance) * torch.tensor([1, 2, 3, 4])
    targets, turn = (
        inputs @ torch.randn(4, 4, generator=chance),
        torch.linalg.qr(torch.randn(4, 4, generator=chance))[0],
    )
    assert (fit(Soap, inputs, targets) - targets).square().mean() < targets.square().mean() / 100
    soap, adam = (
        (fit(optimizer, inputs[:1500], targets[:1500]) - fit(optimizer, inputs[:1500] @ turn, targets[:1500]))
        .abs()
        .mean()
        for optimizer in (Soap, torch.optim.Adam)
    )
    assert soap < adam / 20


@pytest.mark.parametrize("loop", ["auto", "sb3"])
def test_the_history_is_hidden_in_a_share_of_the_games_from_start_to_end(loop):
    trainer = Trainer(TrainState(dataclasses.replace(AIDED, loop=loop, history=8, hide_history=0.25)))
    blank, games = [], []

    def note(network, inputs):
        if not torch.is_grad_enabled() and len(events := inputs[0]["events"]) == AIDED.num_envs:
            blank.append(~events.flatten(1).any(1).bool().numpy())
            games.append(trainer.league.batch.seeds.copy())

    trainer.network.register_forward_pre_hook(note)
    trainer.update()
    blank, games = np.array(blank), np.array(games)
    assert 0.15 < blank.mean() < 0.35 and not set(games[blank]) & set(games[~blank])
    assert len(trainer.agent().act(*trainer.league.env.reset()[:2])) == AIDED.num_envs
