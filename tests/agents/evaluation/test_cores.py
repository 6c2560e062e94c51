"""Built-in agents play on every core, and nothing depends on how many there are."""

import os
import threading

import numpy as np
import pytest

import uno_agents
from uno_env import BatchEnv, Rules
from uno_env._jit import cores

RULES = Rules(num_players=4, hand_size=3, max_turns=30)


@pytest.fixture
def on_cores(monkeypatch):
    """Run a function as if the process could use so many cores."""

    def run(count, function):
        monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(count), raising=False)
        monkeypatch.delenv(cores.LIMIT_VARIABLE, raising=False)
        return function()

    return run


@pytest.mark.parametrize(("limit", "expected"), [(None, 6), ("2", 2), ("3,1", 3), ("64", 6), ("0", 1), ("many", 6)])
def test_the_cores_are_those_that_the_process_may_use_up_to_one_limit(on_cores, monkeypatch, limit, expected):
    def count():
        if limit is not None:
            monkeypatch.setenv(cores.LIMIT_VARIABLE, limit)
        return cores.usable_cores()

    assert on_cores(6, count) == expected


def test_work_is_shared_once_keeps_its_order_and_passes_errors_on(on_cores):
    all_started = threading.Barrier(3, timeout=60)

    def work(number):
        all_started.wait()
        return number, threading.get_ident(), cores.usable_cores()

    numbers, threads, nested = zip(*on_cores(3, lambda: cores.map_on_cores(work, range(3))), strict=True)
    assert (numbers, len(set(threads)), nested) == ((0, 1, 2), 3, (1, 1, 1))
    with pytest.raises(ZeroDivisionError):
        on_cores(3, lambda: cores.map_on_cores(lambda number: 1 / (number - 7), range(20)))
    assert on_cores(3, cores.usable_cores) == 3


def test_games_are_the_same_and_a_users_agent_stays_on_one_thread(on_cores):
    threads = set()

    class Mine:
        def act(self, observations, masks):
            threads.add(threading.get_ident())
            return masks.argmax(axis=1)

    def games():
        results = uno_agents.play([Mine(), "ppo,sample=true", "casual", "ppo-1"], RULES, 1200, seed=0)
        return results.winners.tolist(), results.turns.tolist()

    assert on_cores(1, games) == on_cores(3, games)
    assert threads == {threading.get_ident()}


def test_a_networks_answers_and_a_search_are_the_same(on_cores):
    batch = BatchEnv(600, 0, rules=RULES, history=96)
    step = batch.reset()

    def answers():
        agent = uno_agents.load("ppo", sample=True)
        inputs = step.observation, step.action_mask, None, batch.events()
        searched = uno_agents.load("search", budget=96).decide(batch.views().take(range(16)))
        return agent.act(*inputs), *agent.assess(*inputs), searched

    for one, three in zip(on_cores(1, answers), on_cores(3, answers), strict=True):
        assert np.array_equal(one, three)


@pytest.mark.parametrize("play_ahead", [False, True])
def test_training_gives_the_same_weights(on_cores, play_ahead):
    pytest.importorskip("torch")

    def weights():
        sizes = {"num_envs": 1024, "rollout": 2, "steps": 8192, "widths": (8, 8, 8), "play_ahead": play_ahead}
        return uno_agents.train("features", RULES, seed=0, **sizes).weights

    assert np.array_equal(on_cores(1, weights), on_cores(3, weights))
