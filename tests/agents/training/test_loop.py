"""Our own loop: its objective, its league, its losses and its checkpoints."""

import dataclasses
from unittest import mock

import numpy as np
import pytest
import torch

import uno_agents
from support.games import FIXTURES
from support.networks import Small
from uno_agents._loading.agents import load_model
from uno_agents._policies.network import memory
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.folder import RunFolder
from uno_agents._training.settings import Settings
from uno_agents._training.trainer import Trainer, torch_set_to
from uno_agents.networks import MaskedCategorical, Minibatch, mmd_loss, ppo_loss
from uno_env import Game, GameBatch, InputError, Rules
from uno_env.encoding import OBSERVATION_SIZE, split

SMALL = Settings(
    seed=0,
    steps=8192,
    num_envs=64,
    rollout=16,
    minibatch=512,
    widths=(8, 8, 8),
    tables=[{"num_players": 3, "hand_size": 2}],
    opponents={"self": 1},
)
EVERYTHING = dataclasses.replace(
    SMALL,
    opponents={"casual": 1, "self": 1, "past": 1, "responses": 1},
    snapshots=2,
    snapshot_steps=2048,
    response_steps=1024,
    history=32,
    critic_sees_cards=True,
)


def trained(settings, updates=1):
    trainer = Trainer(TrainState(settings))
    for _ in range(updates):
        trainer.update()
    return trainer


def paid_by(steps=12, **changes):
    """Each step that the training loop takes in the league's batch during one update."""
    trainer = Trainer(TrainState(dataclasses.replace(SMALL, rollout=steps, **changes)))
    env = trainer.league.env
    with mock.patch.object(env, "step", side_effect=recording(env.step, taken := [])):
        trainer.update()
    assert len(taken) == steps
    return taken


def recording(function, results):
    def recorded(*arguments):
        results.append(function(*arguments))
        return results[-1]

    return recorded


def learnt_returns(**changes):
    """The critic's targets in one update, where every value is a loss, which a discount leaves alone."""
    settings = dataclasses.replace(SMALL, tables=[Rules.small("party-small")], gae_lambda=1, **changes)
    trainer = Trainer(TrainState(settings))
    trainer.network.layers["value"].weight.data.zero_()
    trainer.network.layers["value"].bias.data.fill_(-0.5)
    if settings.loop == "auto":
        rollout, _ = trainer.loop.collect()
        return set(rollout.targets["returns"].tolist())
    trainer.update()
    return set(trainer.loop._ppo.rollout_buffer.returns.ravel().tolist())


@pytest.mark.parametrize("loop", ["auto", "sb3"])
@pytest.mark.parametrize(("cut_off", "paid"), [("auto", 0), ("game", 0), ("loss", -0.5)])
def test_a_turn_limit_that_the_rules_set_pays_what_the_game_pays(cut_off, paid, loop):
    steps = paid_by(tables=[Rules(num_players=3, max_turns=6)], cut_off=cut_off, loop=loop)
    assert {reward for step in steps for reward in step.rewards[step.truncated].ravel()} == {paid}


def test_the_costs_of_a_game_add_up_to_what_the_settings_say():
    steps = paid_by(40, tables=[Rules(num_players=3, max_turns=6)], cut_off="loss", cut_off_cost=1, turn_cost=0.01)
    totals = np.cumsum([step.rewards for step in steps], axis=0)
    ends = np.argmax([step.truncated for step in steps], axis=0)
    assert ends.all() and totals[ends, np.arange(SMALL.num_envs)] == pytest.approx(-0.5 * (2 + 0.01 * 6 / 3))


@pytest.mark.parametrize("loop", ["auto", "sb3"])
def test_with_whole_returns_each_decision_learns_its_own_seats_result(loop):
    assert learnt_returns(loop=loop, discount=1) == {1, 0, -0.5}
    discounted = learnt_returns(loop=loop, discount=0.5)
    assert {1, 0.25, 0, -0.25, -0.5} <= discounted and min(discounted) == -0.5 and 0.5 not in discounted


@pytest.mark.parametrize("loop", ["auto", "sb3"])
def test_the_learning_rate_falls_to_zero_over_the_steps(loop):
    trainer = Trainer(TrainState(dataclasses.replace(SMALL, loop=loop, steps=4096, minibatch=4096)))
    rates = []
    trainer.optimizer.register_step_pre_hook(lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"]))
    for _ in range(4):
        trainer.update()
    assert rates == pytest.approx([0.002, 0.0015, 0.001, 0.0005])


def minibatches(loss=ppo_loss, updates=1, **changes):
    """The trainer after some updates, and every minibatch that its loss was given."""
    given = []

    def watched(batch):
        given.append(batch)
        return loss(batch)

    settings = dataclasses.replace(SMALL, algorithm="<watched>", **changes)
    trainer = Trainer(TrainState(settings), objects={("algorithm", "<watched>"): watched})
    for _ in range(updates):
        trainer.update()
    return trainer, given


def test_the_entropy_bonus_decays_by_the_share_that_the_settings_give():
    _, given = minibatches(updates=4, steps=4096, minibatch=4096, entropy=0.1, entropy_decay=0.8)
    assert [batch.entropy_coef for batch in given] == pytest.approx([0.1, 0.08, 0.06, 0.04])


@pytest.mark.parametrize("normalised", [True, False])
def test_advantages_are_normalised_in_each_minibatch_only_if_asked(normalised):
    for batch in minibatches(normalize_advantages=normalised)[1]:
        moments = torch.std_mean(batch.advantage, correction=0)
        assert (moments == pytest.approx((1, 0), abs=1e-4)) == normalised


@pytest.mark.parametrize(("scale", "is_clipped"), [(1000, True), (0.001, False)])
def test_only_a_long_gradient_is_clipped(scale, is_clipped):
    trainer, _ = minibatches(lambda batch: scale * ppo_loss(batch))
    gradients = [weights.grad for weights in trainer.learner.parameters() if weights.grad is not None]
    norm = torch.nn.utils.get_total_norm(gradients).item()
    assert norm == pytest.approx(0.5, abs=1e-4) if is_clipped else 0 < norm < 0.01


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
@pytest.mark.parametrize("loop", ["auto", "sb3"])
def test_while_the_critic_warms_up_neither_the_policy_nor_its_optimiser_moves(loop, optimizer):
    trainer = Trainer(TrainState(dataclasses.replace(SMALL, loop=loop, optimizer=optimizer, warm_up_steps=2048)))
    layers = trainer.network.layers

    def layers_moved_by_an_update():
        before = {name: layer.weight.clone() for name, layer in layers.items()}
        trainer.update()
        return {name for name, layer in layers.items() if not torch.equal(layer.weight, before[name])}

    critic = {"critic_1", "critic_2", "value"}
    assert layers_moved_by_an_update() == layers_moved_by_an_update() == critic
    assert {name for name, layer in layers.items() if layer.weight in trainer.optimizer.state} == critic
    assert layers_moved_by_an_update() == set(layers)


def test_the_league_seats_whom_it_says():
    league = trained(dataclasses.replace(EVERYTHING, num_envs=512, rollout=2, mixed=0.2)).league
    names, learners = np.array([*league.entries, "mixed"])[league.drawn], (league.driver.lineups[:, :3] < 0).sum(axis=1)
    expected = {"self": {3}, "casual": {1}, "past": {1}, "responses": {2}, "mixed": {1, 2, 3}}
    assert {name: set(learners[names == name]) for name in set(names)} == expected
    assert all(0.13 < np.mean(names == name) < 0.27 for name in expected)


@pytest.mark.parametrize(
    ("loop", "seats"), [("auto", {"self": 6, "casual": 2, "past": 2, "responses": 4}), ("sb3", {})]
)
def test_with_teams_it_seats_and_pays_whole_teams(loop, seats):
    rules = Rules(num_players=6, teams=3, hand_size=1, max_turns=4)
    changes = {"tables": [rules], "cut_off": "loss", "loop": loop}
    league = Trainer(TrainState(dataclasses.replace(EVERYTHING, **changes))).league
    for name, lineup in zip(np.array(league.entries)[league.drawn], league.driver.lineups[:, :6], strict=True):
        assert (lineup < 0).sum() == seats.get(name, 1) and (loop == "sb3" or np.array_equal(lineup[:3], lineup[3:]))
    ends = {tuple(sorted(paid)) for step in paid_by(**changes) for paid in step.rewards[step.rewards.any(axis=1)]}
    assert ends == {(-0.5,) * 6, (-0.5,) * 4 + (1, 1)}


def test_the_policy_that_played_is_the_one_that_learns():
    settings = dataclasses.replace(SMALL, start_from="ppo-1", widths=load_model("ppo-1").widths, learning_rate=0)
    figures = Trainer(TrainState(dataclasses.replace(settings, history=16, precision="highest"))).update()
    assert figures["train/approx_kl"] < 1e-6 < figures["train/entropy"]


def test_the_masked_policy_is_torchs_own_with_its_gradients():
    torch.manual_seed(0)
    logits, mask = (30 * torch.randn(50, 89) + 1000).double().requires_grad_(), torch.rand(50, 89) < 0.05
    mask[:, 7], other = True, torch.randn(50, 89).double()
    logits.data[:25] /= 30
    ours = MaskedCategorical(logits, mask.to(torch.int8))
    theirs = torch.distributions.Categorical(logits=logits.masked_fill(~mask, -1e8))
    other, action = other.masked_fill(~mask, -1e8).log_softmax(1), ours.sample()
    kl = torch.distributions.kl_divergence(theirs, torch.distributions.Categorical(logits=other))
    for pair in ((ours.logprob(action), theirs.log_prob(action)), (ours.entropy, theirs.entropy())):
        torch.testing.assert_close(*pair)
        torch.testing.assert_close(*(torch.autograd.grad(own.sum(), logits, retain_graph=True) for own in pair))
    torch.testing.assert_close((ours.kl(other), ours.logprobs.exp()), (kl, theirs.probs))
    drawn = torch.stack([torch.nn.functional.one_hot(ours.sample(), 89) for _ in range(2000)]).double().mean(0)
    assert not drawn[~mask].any() and (drawn - theirs.probs).abs().max() < 0.05


def test_the_losses_of_a_worked_case():
    mask, old = torch.zeros(2, 89, dtype=torch.int8), torch.full((2, 89), -1e8)
    mask[:, :2], old[:, :2] = 1, torch.tensor([0.25, 0.75]).log()
    policy, ones, action = MaskedCategorical(torch.zeros(2, 89), mask), torch.ones(2), torch.zeros(2, dtype=torch.int64)
    batch = Minibatch(policy, 0 * ones, {}, action, old[:, 0], torch.tensor([1.0, -1]), ones, 0.1, SMALL, old)
    # The ratio is 2. It is clipped to 1.2 where the advantage is 1, and not where it is -1.
    assert ppo_loss(batch) == pytest.approx(-(1.2 - 2) / 2 + 0.5 - 0.1 * np.log(2))
    assert mmd_loss(batch) - ppo_loss(batch) == pytest.approx(SMALL.kl_coef * np.log(4 / 3) / 2, rel=1e-4)


def test_a_league_with_responses_and_a_memory_saves_resumes_and_plays(tmp_path):
    trainer = trained(EVERYTHING, 5)
    RunFolder(tmp_path, trainer)
    saved = TrainState.load(tmp_path / "checkpoint.pt")
    assert {name for update in saved.curve for name in update["results"]} == set(EVERYTHING.opponents)
    assert len(saved.responses) == 2 and not torch.equal(
        *(own[0]["layers.logit.weight"] for own in (saved.responses, saved.past))
    )
    torch.testing.assert_close(Trainer(saved).learner.state_dict(), trainer.learner.state_dict())
    assert uno_agents.evaluate(tmp_path, "casual", SMALL.tables[0], 30).games == 30
    with pytest.raises(InputError, match="set history to 32"):
        Trainer(TrainState(dataclasses.replace(SMALL, start_from=str(tmp_path))))


def test_the_stored_files_of_version_2_still_open(capsys):
    resumed = Trainer(stored := TrainState.load(FIXTURES / "checkpoint-v2.pt"))
    assert stored.settings == EVERYTHING and len(stored.responses) == 2 and "belief" in capsys.readouterr().err
    assert np.array_equal(resumed.network.export().flat(), load_model(FIXTURES / "model-v2.npz").flat())
    assert all(resumed.optimizer.state[own]["exp_avg"].shape == own.shape for own in resumed.learner.parameters())
    resumed.update()
    games = GameBatch([Game(Rules(num_players=3, hand_size=2, max_turns=60), seed) for seed in range(300)])
    assert (uno_agents.play_out(games, FIXTURES / "model-v2.npz") == 0).sum() == 57
    assert sum(len(game.history(0)) for game in games) == 26_915


@pytest.mark.parametrize("version", [3, 4])
def test_the_stored_checkpoint_of_a_users_network_resumes(version):
    stored = TrainState.load(FIXTURES / f"checkpoint-v{version}.pt")
    assert bool(stored.fingerprints) == (version == 4)
    resumed = Trainer(stored, fingerprints=True)
    assert type(resumed.network) is Small and (stored.steps, len(stored.past)) == (2048, 1)
    torch.testing.assert_close(resumed.learner.state_dict(), stored.learner)
    assert "lift/among past" in resumed.update()


def test_a_memory_counts_what_each_place_did():
    game, agent = Game(Rules(num_players=5), 3), uno_agents.load("heuristic")
    while game.seat is not None and len(game.history(0)) < 90:
        game.play(uno_agents.choose(agent, game))
    for seat in range(5):
        row = np.pad(game.observe(seat)["observation"][None], ((0, 0), (0, memory.ROW_SIZE - OBSERVATION_SIZE)))
        memory.write_memory(game.events(seat, 250).view(np.int64)[:, 0], row[0])
        direction = 1 if split(row[:, :OBSERVATION_SIZE])["clockwise"].item() else -1
        for place in range(5):
            own = [event.kind for event in game.history(seat) if event.seat == (seat + place * direction) % 5]
            played = sum(memory.recalled(row[0], place, memory.PLAYED + color) for color in range(5))
            assert played == sum(kind in ("play", "speed-play", "pile-add") for kind in own) > 0


def test_a_gpu_trains_with_deterministic_algorithms_and_the_callers_choice_is_restored():
    for on_gpu in (True, False):
        with torch_set_to(Settings(), on_gpu):
            assert torch.are_deterministic_algorithms_enabled() == on_gpu
        assert not torch.are_deterministic_algorithms_enabled()
