"""The collector, against a plain account of every seat's decisions and rewards."""

import numpy as np
import pytest

from uno_env import BatchEnv, Collector, InputError


def expected_transitions(steps, actions):
    """By (step, table) of the decision: the step of that seat's next one, the reward, and how the game ended."""
    expected = {}
    for table in range(len(steps[0].seat)):
        waiting, owed = {}, np.zeros(steps[0].rewards.shape[1])
        for number in range(len(actions)):
            seat, after = steps[number].seat[table], steps[number + 1]
            if seat in waiting:
                expected[waiting[seat], table], owed[seat] = (number, owed[seat], False, False), 0
            waiting[seat], owed = number, owed + after.rewards[table]
            if after.terminated[table] or after.truncated[table]:
                for seat, start in waiting.items():
                    expected[start, table] = (0, owed[seat], after.terminated[table], after.truncated[table])
                waiting, owed = {}, owed * 0
    return expected


@pytest.mark.parametrize("options", [{"reward": "dense", "skip_forced": True}, {"history": 4, "max_turns": 20}])
def test_every_seat_gets_each_transition_once_across_rollouts(options):
    collector = Collector(BatchEnv(5, 0, num_players=3, hand_size=3, **options))
    steps, actions, found = [collector.reset()], [], {}
    for rollout in (1, 7, 100, 2, 150):
        for _ in range(rollout):
            actions.append(steps[-1].action_mask.argmax(axis=1))
            steps.append(collector.step(actions[-1], number=np.full(5, len(actions) - 1)))
        now, later, *outcome, next_row, winner, _ = collector.take()
        assert np.array_equal(winner >= 0, outcome[1])
        assert np.array_equal((winner == now["seat"])[outcome[1]], outcome[0][outcome[1]] > 0.25)
        assert ("events" in now) == ("history" in options)
        for row, (number, table) in enumerate(zip(now["number"], now["table"], strict=True)):
            assert (number, table) not in found
            found[number, table] = (later["number"][row], *(column[row] for column in outcome))
            assert np.array_equal(now["observation"][row], steps[number].observation[table])
            assert (now["action"][row], now["seat"][row]) == (actions[number][table], steps[number].seat[table])
            assert next_row[row] == -1 or now["number"][next_row[row]] == later["number"][row]
    assert found == expected_transitions(steps, actions)
    assert any(reward < 0 and terminated for _, reward, terminated, _ in found.values())
    assert any(truncated for *_, truncated in found.values()) == ("max_turns" in options)


def test_advantages_follow_each_seats_own_decisions():
    collector, random = Collector(BatchEnv(4, 0, num_players=3, hand_size=2, reward="dense")), np.random.default_rng(0)
    step = collector.reset()
    for _ in range(120):
        step = collector.step(step.action_mask.argmax(axis=1), value=random.random(4))
    taken = collector.take()

    def advantage(row):
        error = taken.reward[row] + 0.9 * taken.next_decision["value"][row] - taken.decision["value"][row]
        return error + (0 if taken.next_row[row] < 0 else 0.9 * 0.5 * advantage(taken.next_row[row]))

    assert (taken.next_row >= 0).sum() > 300
    assert taken.advantages(0.9, 0.5) == pytest.approx([advantage(row) for row in range(len(taken.reward))])


def test_misuse_is_refused_and_changes_nothing():
    batch = BatchEnv(2, 0)
    collector = Collector(batch)
    with pytest.raises(RuntimeError, match="reset"):
        collector.step([0, 0])
    step = collector.step(collector.reset().action_mask.argmax(axis=1), mine=[1, 2])
    before = batch.state()
    for extras, words in (({}, "same extras"), ({"mine": [1]}, "one row per table"), ({"seat": [1, 2]}, "a name")):
        with pytest.raises(InputError, match=words):
            collector.step(step.action_mask.argmax(axis=1), **extras)
    assert np.array_equal(batch.state(), before)
    with pytest.raises(InputError, match="value=values"):
        collector.take().advantages()


@pytest.mark.parametrize("meddle", [BatchEnv.reset, lambda batch: batch.step(batch.sample_actions())])
def test_moving_the_batch_behind_its_back_is_refused(meddle):
    batch = BatchEnv(2, 0)
    collector = Collector(batch)
    collector.reset()
    meddle(batch)
    with pytest.raises(InputError, match="reset"):
        collector.step(batch.sample_actions())
    collector.step(collector.reset().action_mask.argmax(axis=1))


def test_what_was_taken_survives_later_rollouts_and_an_extra_keeps_its_values_when_its_type_widens():
    collector, taken, copies = Collector(BatchEnv(2048, 0, num_players=2)), [], []
    step = collector.reset()
    for number in (1, 0.5, 0.25):
        for _ in range(6):
            assert np.array_equal(collector.seen["observation"], step.observation)
            step = collector.step(step.action_mask.argmax(axis=1), value=np.full(2048, number))
        taken.append(collector.take(["value"]))
        copies.append(taken[-1].decision["observation"].copy())
    assert all(
        np.array_equal(transitions.decision["observation"], copy)
        for transitions, copy in zip(taken, copies, strict=True)
    )
    assert set(taken[1].decision["value"]) == {1, 0.5} and [*taken[1].next_decision] == ["value"]
