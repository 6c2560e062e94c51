"""A batch's views, its opponents, and its mix of rules."""

import numpy as np
import pytest

from support.entrants import Remembering
from uno_env import BatchEnv, Collector, Game, InputError, Rules

MIX = [Rules(num_players=3, hand_size=3), Rules("classic", num_players=2, hand_size=2, max_turns=30)]


def test_each_table_plays_its_own_rules_and_its_views_are_its_seats():
    batch = BatchEnv(4, 0, rules=MIX)
    step = batch.reset()
    games = [Game(MIX[table % 2], int(seed)) for table, seed in enumerate(batch.seeds)]
    for _ in range(150):
        views, actions = batch.views(), step.action_mask.argmax(axis=1)
        assert views.rules == MIX * 2 and np.array_equal(views.observation, step.observation)
        assert [view.history() for view in views] == [game.history(game.seat) for game in games]
        step = batch.step(actions)
        for table, game in enumerate(games):
            game.play(game.move_of(actions[table]))
            assert (game.winner is not None) == step.terminated[table] and not step.rewards[1::2, 2].any()
            games[table] = game if game.seat is not None else Game(game.rules, int(batch.seeds[table]))


def test_a_key_is_equal_exactly_when_the_seat_has_seen_and_done_the_same():
    batch, found = BatchEnv(256, 0, rules=Rules.small("duel-small")), set()
    batch.reset()
    for _ in range(8):
        views = batch.views()
        found |= {(key, (view.seat, *view.history())) for key, view in zip(views.information_state, views, strict=True)}
        batch.step(batch.sample_actions())
    assert len(dict(found)) == len({history for _, history in found}) == len(found) < 1500


def test_one_agent_with_a_memory_can_be_both_the_caller_and_an_opponent():
    agent, ended = Remembering(), 0
    batch = BatchEnv(6, 0, rules=MIX, opponents={"self": 1, agent: 1}, skip_forced=True)
    batch.reset()
    for _ in range(120):
        ended += batch.step(agent.decide(batch.views())).terminated.sum()
    assert ended > 10 and agent.calls > 120


@pytest.mark.parametrize(
    ("opponents", "low", "high"), [({"heuristic": 1}, 0, 0), ({"self": 1, "heuristic": 3}, 0.2, 0.3)]
)
def test_the_caller_is_asked_only_for_its_own_seats(opponents, low, high):
    def run():
        collector = Collector(BatchEnv(64, 0, rules=MIX[0], opponents=opponents, skip_forced=True))
        step, endings = collector.reset(), []
        for _ in range(300):
            step = collector.step(step.action_mask.argmax(axis=1))
            taken = collector.take()
            endings += [*np.unique(taken.decision["table"][taken.terminated], return_counts=True)[1]]
            assert np.array_equal(
                taken.reward, taken.terminated * np.where(taken.winner == taken.decision["seat"], 1, -0.5)
            )
        return np.array(endings)

    seats = run()
    assert len(seats) > 500 and low <= (seats > 1).mean() <= high and np.array_equal(seats, run())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"opponents": "heuristic"}, "a weight"),
        ({"opponents": {"heuristic": 0}}, "weight is 0"),
        ({"opponents": {"heurstic": 1}}, "Did you mean"),
        ({"opponents": {5: 1}}, "5 is not an agent"),
        ({"rules": []}, "rules must have 1 to"),
        ({"rules": ["classic"]}, "rules must be"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(InputError, match=words):
        BatchEnv(4, **options)
