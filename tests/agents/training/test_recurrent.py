"""Networks that carry a state from each decision of a seat to its next."""

import numpy as np
import pytest

import uno_agents
from uno_env import BatchEnv, Game, InputError, Rules, encoding

torch = pytest.importorskip("torch")

from support.networks import Counting, Recalling  # noqa: E402
from uno_agents._training.sequences import Sequences, first_rows  # noqa: E402

DUEL = Rules("classic", num_players=2, hand_size=3, max_turns=12)
QUICK = {"num_envs": 32, "rollout": 8, "minibatch": 128, "seed": 0}


def test_sequences_follow_each_seats_own_decisions():
    next_row = torch.tensor([2, 4, 3, -1, -1, -1])
    assert first_rows(next_row).tolist() == [0, 1, 5]
    sequences = Sequences.starting_at(torch.tensor([1, 5, 0]), next_row)
    assert sequences.rows.tolist() == [1, 5, 0, 4, 2, 3]

    def add_up(seen):
        return {"state": seen["state"] + seen["number"]}

    numbers = sequences.rows[:, None].float()
    outputs = sequences.unroll(add_up, {"number": numbers, "state": 100 * numbers})
    assert outputs["state"][:, 0].tolist() == [101, 505, 0, 105, 2, 5]


def _reward_for_recalling(transitions):
    """Pays a seat's second signal if it names the colour of the top card at its first, which it can no longer see."""
    decision = transitions.decision
    question = decision["observation"][:, encoding.SECTIONS["question"].start]
    color = decision["observation"][:, encoding.SECTIONS["color"].start].astype(int)
    is_signal = question == encoding.PHASE_NAMES.index("signal")
    rewards = np.zeros(len(question))
    for row in np.flatnonzero(is_signal):
        later = transitions.next_row[row]
        while later >= 0 and not is_signal[later]:
            later = transitions.next_row[later]
        if later >= 0 and decision["observation"][later, encoding.SECTIONS["color"].start] != color[row]:
            named = decision["action"][later] - encoding.ACTION_NAMES.index("color:red") + 1
            rewards[later] = 1 if named == color[row] else -1
    return rewards


def _share_recalled(network):
    scores = []

    def reward(transitions):
        rewards = _reward_for_recalling(transitions)
        scores.append((rewards > 0).sum() / (rewards != 0).sum())
        return rewards

    rules = Rules("classic", num_players=2, signals=True, max_turns=10)
    settings = {"num_envs": 256, "rollout": 16, "minibatch": 512, "learning_rate": 0.01, "entropy": 0.01, "seed": 0}
    settings |= {"gae_lambda": 0, "discount": 0, "normalize_advantages": True, "averaging": 0}
    uno_agents.train(network, rules, steps=160_000, opponents={"casual": 1}, reward=reward, **settings)
    return np.mean(scores[-3:])


def test_the_state_is_trained_through_time():
    """The task is to signal the colour that was in force at the seat's last signal. A guess is right one time in three.

    What the network writes to its state matters only at later decisions, so only gradients through time can train it.
    """
    found = {}
    for memory in ("trained", "cut from the gradients", "none"):
        torch.manual_seed(0)
        found[memory] = _share_recalled(Recalling(memory))
    assert found["trained"] > 0.8
    assert found["cut from the gradients"] < 0.5
    assert found["none"] < 0.5


def test_training_gives_each_seat_its_own_state_from_zero_and_replays_it_exactly():
    seen_counts = []

    def loss(batch):
        assert torch.equal(batch.outputs["state"], batch.seen["state"] + 1)
        seen_counts.append(batch.seen["state"][:, 0])
        return batch.value_loss

    def reward(transitions):
        counts = transitions.decision["state"][:, 0]
        goes_on = ~(transitions.terminated | transitions.truncated)
        assert np.array_equal(transitions.next_decision["state"][goes_on, 0], counts[goes_on] + 1)
        return transitions.reward

    rules = Rules(num_players=3, hand_size=2, max_turns=9)
    uno_agents.train(Counting(), rules, steps=3000, opponents={"self": 1}, algorithm=loss, reward=reward, **QUICK)
    counts = torch.cat(seen_counts[-6:])
    assert (counts == 0).sum() > 20
    assert 2 < counts.max() < 25


class Spy:
    """Plays as another agent does, and checks that its state counts the choices of that seat in that game."""

    def __init__(self, agent):
        self.agent = agent
        self.choices = {}
        self.most = 0

    def decide(self, views):
        actions = self.agent.decide(views)
        for slot, first, mask in zip(views.slot, views.first, views.action_mask, strict=True):
            self.choices[slot] = (0 if first else self.choices[slot]) + int(mask.sum() > 1)
        expected = [self.choices[slot] for slot in views.slot]
        assert self.agent._policy.states._rows[views.slot, 0].tolist() == expected
        self.most = max(self.most, *expected)
        return actions


@pytest.mark.parametrize("skip_forced", [False, True])
def test_an_opponents_state_advances_at_each_choice_and_runs_on_through_the_rounds(skip_forced):
    spy = Spy(uno_agents.TorchAgent(Counting()))
    rules = Rules("classic", num_players=3, hand_size=1, rounds=8, max_turns=30)
    batch = BatchEnv(8, 0, rules=rules, opponents={spy: 1}, skip_forced=skip_forced)
    batch.reset()
    for _ in range(60):
        batch.step(batch.sample_actions())
    assert spy.most > 10


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("recurrent")
    league = {"opponents": {"self": 1, "past": 1, "casual": 1}, "snapshot_steps": 512, "critic_sees_cards": True}

    def train(**more):
        return uno_agents.train(Recalling, DUEL, out=out, sample=False, **QUICK, **league, **more)

    train(steps=1024)
    return train(steps=2048, resume=True), out


def test_a_resumed_run_with_a_league_saves_a_file_that_plays_as_the_module_does(run):
    agent, out = run
    by_module, by_file = (uno_agents.play([player, "casual"], DUEL, 60, seed=0) for player in (agent, out))
    assert all(by_module.game(number).moves == by_file.game(number).moves for number in range(60))


def test_it_enters_a_tournament_and_answers_choose(run):
    agent, out = run
    results = uno_agents.tournament({"file": out}, "small", games=240, seed=0)
    assert not results["faults"]
    game = Game(DUEL, 0)
    while game.seat is not None:
        game.play(uno_agents.choose(agent, game))


def test_what_cannot_keep_a_state_says_so():
    agent = uno_agents.TorchAgent(Counting())
    step = BatchEnv(2, 0).reset()
    with pytest.raises(InputError, match=r"recurrent.*choose"):
        agent.act(step.observation, step.action_mask)
    with pytest.raises(InputError, match=r"recurrent.*exploit"):
        uno_agents.nash_conv(agent, "duel-small")
    with pytest.raises(InputError, match="cannot train a state"):
        uno_agents.train(Counting(), DUEL, loop="sb3", **QUICK)


@pytest.mark.parametrize(("size", "message"), [(0, "state_size"), (2, r"shape \(5, 2\), not \(5, 1\)")])
def test_a_state_of_another_size_is_refused(size, message):
    class Wrong(Counting):
        state_size = size

        def forward(self, seen):
            return super().forward(seen | {"state": seen["state"][:, :1]})

    with pytest.raises(InputError, match=message):
        uno_agents.TorchAgent(Wrong())


def test_hands_cannot_reach_the_policy_through_the_state():
    class Smuggling(Counting):
        sees_hands = True

        def forward(self, seen):
            return super().forward(seen) | {"state": seen["hands"][:, 1, :1].float()}

    with pytest.raises(InputError, match="reads the other players' hands"):
        uno_agents.evaluate(uno_agents.TorchAgent(Smuggling()), "casual", games=8)
