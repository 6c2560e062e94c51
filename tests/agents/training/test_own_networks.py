"""A researcher's own network, loss and opponents get all that ours do."""

import json

import numpy as np
import pytest
import torch

import uno_agents
from support.entrants import Plain, Remembering
from support.networks import Small, Spying
from uno_agents._cli import main
from uno_agents._training.checkpoint import TrainState
from uno_agents.networks import ppo_loss
from uno_env import BatchEnv, InputError, Rules
from uno_env.encoding import ACTION_NAMES, split

RULES = Rules(num_players=3, hand_size=2)
SIZES = {"steps": 1024, "num_envs": 32, "rollout": 8, "minibatch": 128, "seed": 0}
LEAGUE = {"snapshots": 2, "snapshot_steps": 256, "response_steps": 256, "mixed": 0.2, "critic_sees_cards": True}


def seeded(network=Small, **sizes):
    torch.manual_seed(0)
    return network(**sizes)


def weights_of(agent):
    return torch.nn.utils.parameters_to_vector(agent.module.parameters())


@pytest.mark.parametrize("loop", ["auto", pytest.param("sb3", marks=pytest.mark.expensive)])
def test_it_trains_in_a_league_with_opponents_of_every_kind_and_resumes(loop, tmp_path):
    def train(steps, **more):
        opponents = {"self": 1, "past": 1, "responses": 1, "ppo": 1, Plain(): 1, Plain(): 1, Remembering(): 1}
        settings = SIZES | LEAGUE | {"steps": steps, "loop": loop, "opponents": opponents, "warm_up_steps": 256}
        return uno_agents.train(
            seeded(history=4),
            [RULES.replace(num_players=players, max_turns=8) for players in (3, 4)],
            out=tmp_path,
            **settings | more,
        )

    first = train(1024)
    assert {path.name for path in tmp_path.iterdir()} >= {"model.onnx", "checkpoint.pt", "curve.png", "tensorboard"}
    assert torch.equal(weights_of(train(1024, resume=True)), weights_of(first))
    assert not torch.equal(weights_of(train(1280, resume=True)), weights_of(first))
    saved = TrainState.load(tmp_path / "checkpoint.pt")
    assert [update["steps"] for update in saved.curve] == [256, 512, 768, 1024, 1280]
    met = {name for update in saved.curve for name in update["results"]}
    assert met == {"self", "past", "responses", "mixed", "ppo", "<Plain>", "<Plain 2>", "<Remembering>"}


def test_the_module_is_trained_in_place_the_same_each_time_and_each_callback_gets_its_own_agent():
    module, agents, state = seeded(dropout=0.1), [], torch.get_rng_state()
    agent = uno_agents.train(module, RULES, callback=lambda steps, own: agents.append(own), **SIZES)
    assert torch.equal(state, torch.get_rng_state()) and torch.equal(module.policy.weight, agent.module.policy.weight)
    assert len({weights_of(own).sum().item() for own in agents}) == 4
    again, other = (uno_agents.train(seeded(dropout=0.1), RULES, **SIZES | {"seed": seed}) for seed in (0, 1))
    assert torch.equal(weights_of(agent), weights_of(again)) and not torch.equal(weights_of(agent), weights_of(other))


def test_the_agent_gets_the_average_of_the_weights_and_a_resumed_run_keeps_it(tmp_path):
    module, latest, settings = seeded(), [], SIZES | {"averaging": 1, "out": tmp_path}
    agent = uno_agents.train(module, RULES, callback=lambda *_: latest.append(module.value.bias.item()), **settings)
    assert agent.module.value.bias.item() == pytest.approx(np.mean(latest)) != latest[-1]
    assert torch.equal(weights_of(uno_agents.train(Small, RULES, resume=True, **settings)), weights_of(agent))


def test_a_tied_weight_is_averaged_once():
    module, latest = seeded(), []
    module.alias = module.value
    settings = SIZES | {"averaging": 1}
    agent = uno_agents.train(module, RULES, callback=lambda *_: latest.append(module.value.bias.item()), **settings)
    assert agent.module.value.bias.item() == pytest.approx(np.mean(latest))


class OneHead(Small):
    def forward(self, seen):
        logits, _ = super().forward(seen)
        return logits * (torch.arange(89) > 0), logits[:, 0].tanh()


@pytest.mark.parametrize("network", [Small, OneHead])
def test_the_critic_starts_by_expecting_a_loss_and_the_policy_starts_as_it_was_given(network):
    step, before = BatchEnv(50, 0, rules=RULES).reset(), uno_agents.TorchAgent(seeded(network))
    after = uno_agents.train(seeded(network), RULES, learning_rate=0, **SIZES)
    (policy, values), (given, _) = (own.assess(*step[:2]) for own in (after, before))
    assert np.array_equal(policy, given) and values.mean() == pytest.approx(-0.5, abs=0.05)


def test_it_learns_to_win_rather_than_to_stall():
    rules, sizes = Rules("classic", num_players=2, hand_size=3), {"num_envs": 256, "minibatch": 512, "seed": 0}
    agent = uno_agents.train(seeded(width=64), rules, steps=100_000, opponents={"casual": 1}, **sizes)
    assert uno_agents.evaluate(agent, "casual", rules, 400, seed=0).lift > 0.8


def test_a_loss_of_ones_own_is_the_one_that_is_minimised():
    def always_draw(batch):
        assert batch.old_logprobs.shape == (len(batch.action), 89) and "privileged" not in batch.seen
        return -(batch.policy.logprobs[:, draw] * batch.seen["action_mask"][:, draw]).mean()

    draw = ACTION_NAMES.index("draw")
    settings = SIZES | {"learning_rate": 0.05, "critic_sees_cards": True}
    drawing, usual = (uno_agents.train(seeded(), RULES, algorithm=own, **settings) for own in (always_draw, ppo_loss))
    step = BatchEnv(200, 0, rules=RULES, skip_forced=True).reset()
    shares = [np.mean(own.act(*step[:2])[step.action_mask[:, draw] > 0] == draw) for own in (drawing, usual)]
    assert shares[0] > 0.97 and shares[1] < 0.8


def test_a_network_is_shown_the_hands_only_in_training_and_only_if_it_asks():
    plain, open_handed = seeded(Spying, history=2), seeded(Spying)
    open_handed.sees_hands = True
    for module in (plain, open_handed):
        agent = uno_agents.train(module, RULES, critic_sees_cards=True, **SIZES)
    assert {name for seen in plain.shown for name in seen} == {"observation", "action_mask", "context", "events"}
    seen = open_handed.shown[-1]
    assert np.array_equal(seen["hands"].sum(2), split(seen["observation"].numpy())["hand_size"])
    agent.module.shown.clear()
    uno_agents.evaluate(agent, "casual", RULES, 6)
    assert agent.module.shown and not any(seen["hands"].any() for seen in agent.module.shown)


class Aware(Small):
    def forward(self, seen):
        logits, values = super().forward(seen)
        return logits * seen["context"].float().mean(1, keepdim=True), values


def test_a_network_reads_the_context_in_training_in_play_and_from_its_file(tmp_path):
    rules = Rules("classic", num_players=4, teams=2, signals=True, hand_size=2, max_turns=40)
    agent = uno_agents.train(seeded(Aware), rules, out=tmp_path, **SIZES)
    step = (batch := BatchEnv(9, 0, rules=rules, context=False)).reset()
    for own in (agent, uno_agents.load(tmp_path)):
        assert np.allclose(
            own.assess(*step[:2], context=batch.context())[0], agent.probabilities(batch.views()), atol=1e-4
        )
        assert uno_agents.evaluate(own, "casual", rules, 8).games == 8
        with pytest.raises(InputError, match="Pass context= to act"):
            own.act(*step[:2])


class Faulty(Small):
    def __init__(self, change, after=0):
        super().__init__()
        self.change, self.after = change, after

    def forward(self, seen):
        self.after -= 1
        return super().forward(seen) if self.after >= 0 else self.change(*super().forward(seen))


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda logits, values: logits, r"not \(5, 89\)\."),
        (lambda logits, values: (logits, values[:, None]), r"not \(5, 89\) and \(5, 1\)"),
        (lambda logits, values: (logits[:, :64], values), r"not \(5, 64\) and \(5,\)"),
        (lambda logits, values: {"logits": logits}, r"not \(5, 89\) and no values"),
        (lambda logits, values: (logits * torch.nan, values), "NaN"),
        (lambda logits, values: (logits, values / 0), "NaN or infinity"),
    ],
)
def test_wrong_outputs_are_refused_at_once_with_the_shapes_that_were_expected(change, found, tmp_path):
    with pytest.raises(InputError, match=rf"logits of shape \(5, 89\) and values of shape \(5,\).*{found}"):
        uno_agents.train(Faulty(change), RULES, out=tmp_path / "run", **SIZES)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["outputs", "loss"])
def test_a_run_that_turns_to_nan_overwrites_nothing(fault, tmp_path, monkeypatch):
    def loss(batch):
        return ppo_loss(batch) * (torch.nan if spoilt and fault == "loss" else 1)

    def spoil(logits, values):
        return logits * (torch.nan if spoilt and fault == "outputs" else 1), values

    monkeypatch.setattr("uno_agents._training.runs._CHECKPOINT_SECONDS", 0)
    spoilt = []
    with pytest.raises(InputError, match="finite"):
        settings = SIZES | {"algorithm": loss, "minibatch": 1000}
        uno_agents.train(Faulty(spoil), RULES, out=tmp_path, callback=lambda *_: spoilt.append(1), **settings)
    saved = TrainState.load(tmp_path / "checkpoint.pt")
    assert saved.steps == 256 and all(own.isfinite().all() for own in saved.learner.values())


@pytest.mark.parametrize(
    ("network", "settings", "message"),
    [
        (object(), {}, "must be a torch.nn.Module"),
        (torch.nn.Identity(), {}, "with weights to train"),
        ("support.networks:Missing", {}, "Cannot find the network"),
        ("support.networks:Small,depth=2", {}, "unexpected keyword argument 'depth'"),
        ("plain", {"start_from": "ppo"}, "start_from is for"),
        ("plain", {"widths": [8, 8, 8]}, "plain,width=256"),
        (Small, {"history": 8}, "its own history"),
        (Small, {"algorithm": 3}, "a loss function"),
        (Small, {"algorithm": lambda batch: batch.value}, "one number"),
        (Small, {"algorithm": "mmd", "loop": "sb3"}, "only PPO"),
        (Small, {"minibatch": 255, "loop": "sb3"}, "minibatch of one"),
        (Small, {"resume": True}, "Give that folder"),
        (Small, {"opponents": {3: 1}}, "is not an agent"),
    ],
)
def test_bad_arguments_are_named(network, settings, message):
    with pytest.raises(InputError, match=message):
        uno_agents.train(network, RULES, **SIZES | settings)


def test_the_command_takes_a_class_and_a_loss_and_imports_them_again_only_if_named(tmp_path, capsys):
    (tmp_path / "own.toml").write_text("num_envs = 32\nrollout = 8\ntables = [{ num_players = 2, hand_size = 2 }]")
    words = ["train", "--out", str(tmp_path / "run"), "--games", "20", "--json"]
    named = ["--network", "support.networks:Small,width=8", "--algorithm", "support.networks:doubled"]
    assert main([*words, *named, "--settings", str(tmp_path / "own.toml"), "--steps", "256"]) == 0
    assert json.loads(capsys.readouterr().out)["model"].endswith("model.onnx")
    for some in (named[:2], named[2:]):
        assert main([*words, *some, "--resume"]) == 2 and "would import" in capsys.readouterr().err
    assert main([*words, *named, "--resume", "--steps", "512"]) == 0
    assert TrainState.load(tmp_path / "run/checkpoint.pt").learner["network.policy.weight"].shape == (89, 8)


def test_a_checkpoint_of_another_network_is_refused_and_kept(tmp_path):
    uno_agents.train(Small(), RULES, out=tmp_path, **SIZES)
    before = (tmp_path / "checkpoint.pt").read_bytes()
    with pytest.raises(InputError, match="does not fit this network"):
        uno_agents.train(Small(width=8), RULES, out=tmp_path, resume=True, **SIZES)
    assert main(["train", "--resume", "--out", str(tmp_path)]) == 2
    assert (tmp_path / "checkpoint.pt").read_bytes() == before


@pytest.mark.expensive
@pytest.mark.parametrize(
    ("algorithm", "game", "steps"), [("ppo", "duel-small", 1_200_000), ("mmd", "party-small", 400_000)]
)
def test_self_play_nears_the_equilibrium_of_a_small_game(algorithm, game, steps):
    agent = uno_agents.train(
        "plain", Rules.small(game), steps=steps, opponents={"self": 1}, algorithm=algorithm, seed=0
    )
    assert uno_agents.nash_conv(agent, game) < 0.45 * uno_agents.nash_conv("heuristic", game)
