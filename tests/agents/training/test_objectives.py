"""A run's reward, its loss's labels and figures, and its partners."""

import numpy as np
import pytest

import uno_agents
from uno_env import InputError, Rules, encoding

torch = pytest.importorskip("torch")

from uno_agents.networks import Plain, ppo_loss  # noqa: E402

DUEL = Rules("classic", num_players=2, hand_size=2, max_turns=30)
PAIRS = Rules("classic", num_players=4, teams=2, hand_size=2, max_turns=30)
QUICK = {"num_envs": 64, "rollout": 8, "minibatch": 256, "steps": 2048, "seed": 0}


class Believing(Plain):
    def __init__(self):
        super().__init__(width=8, history=0, context=True)
        self.belief = torch.nn.Parameter(torch.zeros(64))

    def forward(self, seen):
        assert "hands" not in seen
        logits, values = super().forward(seen)
        return {"logits": logits, "values": values, "belief": self.belief.expand(values.shape[0], 64)}


def returns_under(reward, rules=DUEL, **settings):
    """The whole returns of a run's decisions. With no critic, they are sums of rewards."""
    found = []

    class NoCritic(Believing):
        def forward(self, seen):
            outputs = super().forward(seen)
            return outputs | {"values": 0 * outputs["values"]}

    def loss(batch):
        found.append(batch.returns)
        return ppo_loss(batch)

    torch.manual_seed(0)
    uno_agents.train(NoCritic(), rules, algorithm=loss, reward=reward, gae_lambda=1, **QUICK | settings)
    return {round(value, 4) for value in torch.cat(found).tolist()}


def test_each_reward_reaches_the_returns():
    assert returns_under("win") == {-1, 0, 1}
    assert {0.95, -1.05} <= returns_under("dense")
    in_hundreds = returns_under("points")
    assert len(in_hundreds) > 10
    assert -5 < min(in_hundreds) < -1
    assert returns_under(lambda transitions: 3 * transitions.reward) == {-3, 0, 3}


def test_a_cut_off_loses_the_rounds_that_are_left():
    rules = DUEL.replace(rounds=4, max_turns=3, hand_size=1)
    paid = set()

    def reward(transitions):
        played = transitions.decision["context"][:, encoding.CONTEXT_SECTIONS["rounds_played"].start]
        cut_off = transitions.truncated
        paid.update(zip(played[cut_off].tolist(), transitions.reward[cut_off].tolist(), strict=True))
        return transitions.reward

    uno_agents.train("plain", rules, reward=reward, cut_off="loss", opponents={"casual": 1}, **QUICK)
    assert {(0, -1), (1, -0.75), (2, -0.5)} <= paid
    assert min(reward for _, reward in paid) == -1


@pytest.mark.parametrize("bad", [lambda transitions: 1.0, lambda transitions: transitions.reward * np.nan, "wins"])
def test_a_bad_reward_is_refused(bad):
    with pytest.raises(InputError, match="reward"):
        uno_agents.train("plain", DUEL, reward=bad, **QUICK)


def test_a_loss_has_named_outputs_and_the_hands_and_its_figures_are_logged(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    hand_sizes_agree = []

    def loss(batch):
        observation = batch.seen["observation"]
        hand_sizes_agree.append(torch.equal(batch.hands.sum(2), observation[:, encoding.SECTIONS["hand_size"]].float()))
        error = (batch.outputs["belief"] - batch.hands[:, 1]).square().mean()
        return {"loss": ppo_loss(batch) + error, "belief_error": error, "seven": 7}

    network = Believing()
    logged = []
    uno_agents.train(network, DUEL, algorithm=loss, log=logged.append, out=tmp_path, **QUICK)
    assert all(hand_sizes_agree[1:])  # The first call has made-up numbers.
    assert network.belief.abs().sum() > 0
    assert [figures["steps"] for figures in logged] == [512, 1024, 1536, 2048]
    assert all(type(figure) in (int, float) for figure in logged[-1].values())
    assert logged[-1]["seven"] == 7
    assert 0 < logged[-1]["belief_error"] < 1
    tags = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"]
    assert {"loss", "belief_error", "train/clip_fraction", "train/explained_variance"} <= set(tags)


def test_the_clip_fraction_and_the_explained_variance_mean_what_they_say():
    def figures_with(**settings):
        logged = []
        uno_agents.train("plain", DUEL, log=logged.append, **QUICK | settings)
        return logged[-1]

    assert figures_with(learning_rate=0)["train/clip_fraction"] == 0
    assert figures_with(clip=0)["train/clip_fraction"] > 0.5
    assert figures_with(learning_rate=0, gae_lambda=1)["train/explained_variance"] < 0.05
    assert figures_with(steps=30_000, gae_lambda=1, learning_rate=0.01)["train/explained_variance"] > 0.05


def test_the_value_coefficient_and_the_gradient_limit_are_obeyed():
    def moved(**settings):
        torch.manual_seed(0)
        network = Believing()
        before = network.value.weight.clone()
        uno_agents.train(network, DUEL, **QUICK | settings)
        return (network.value.weight - before).abs().max().item()

    assert moved(value_coef=0) == 0
    assert moved(max_grad_norm=1e-6) < moved() / 2


@pytest.mark.parametrize("returned", [lambda loss: {"total": loss}, lambda loss: {"loss": loss, "rows": torch.ones(3)}])
def test_a_bad_dict_from_a_loss_is_refused(returned):
    with pytest.raises(InputError, match="one number"):
        uno_agents.train("plain", DUEL, algorithm=lambda batch: returned(ppo_loss(batch)), **QUICK)


class Marked:
    """Always gives the same signal."""

    def __init__(self, color):
        self.action = encoding.ACTION_NAMES.index(f"color:{color}")
        self.casual = uno_agents.load("casual")

    def act(self, observations, masks):
        is_signal = observations[:, 0] == encoding.PHASE_NAMES.index("signal")
        return np.where(is_signal, self.action, self.casual.act(observations, masks))


def test_the_labels_say_which_opponent_and_partner_were_seated():
    found = set()

    def loss(batch):
        signals = batch.seen["context"][:, encoding.CONTEXT_SECTIONS["signal"]]
        rows = torch.column_stack([batch.opponent, batch.partner, signals[:, 1], signals[:, 2]])
        found.update(tuple(row) for row in rows.tolist() if all(row[2:]))
        return ppo_loss(batch)

    company = {
        "opponents": {Marked("red"): 1, Marked("yellow"): 1},
        "partners": {Marked("green"): 1, Marked("blue"): 1},
    }
    uno_agents.train(Believing(), PAIRS.replace(signals=True), algorithm=loss, **company, **QUICK)
    assert found == {(opponent, partner, 1 + opponent, 3 + partner) for opponent in (0, 1) for partner in (0, 1)}


def test_partners_need_teams():
    with pytest.raises(InputError, match="needs rules with teams"):
        uno_agents.train("plain", DUEL, partners={"casual": 1}, **QUICK)


@pytest.mark.parametrize(("hand_size", "warnings"), [(30, 1), (1, 0)])
def test_a_run_that_has_won_nothing_says_so_once(capsys, hand_size, warnings):
    rules = DUEL.replace(hand_size=hand_size, max_turns=4)
    sizes = {"num_envs": 4096, "rollout": 16, "minibatch": 65_536, "steps": 300_000, "widths": (8, 8, 8)}
    uno_agents.train("features", rules, seed=0, **sizes)
    assert capsys.readouterr().err.count("has won no game") == warnings
