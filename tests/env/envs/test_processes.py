"""What `import uno_env` loads, and environments in worker processes."""

import multiprocessing
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import uno_env

HEAVY = {"torch", "ray", "PIL", "pygame", "matplotlib", "pyspiel", "stable_baselines3", "uno_agents"}
METHODS = [method for method in ("fork", "spawn") if method in multiprocessing.get_all_start_methods()]


def test_importing_and_playing_load_nothing_heavy(tmp_path):
    script = (
        "import sys, gymnasium, uno_env; uno_env.env().reset(); gymnasium.make('UnoParty-v0').reset();"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split())
    assert "uno_env" in loaded
    assert not loaded & HEAVY


def observations(mode, **vector_kwargs):
    envs = gymnasium.make_vec("uno_env:UnoParty-v0", 2, mode, vector_kwargs, num_players=3, hand_size=3)
    try:
        steps = [envs.reset(seed=0)]
        for _ in range(40):
            steps.append(envs.step(steps[-1][-1]["action_mask"].argmax(axis=1)))
        return [step[0] for step in steps]
    finally:
        envs.close()


@pytest.mark.parametrize("method", METHODS)
def test_workers_play_the_games_that_one_process_plays(method):
    assert np.array_equal(observations("sync"), observations("async", context=method))


@pytest.mark.parametrize("method", METHODS)
def test_a_threaded_batch_goes_on_in_a_worker(method):
    batch = uno_env.BatchEnv(num_envs=8, seed=0, num_threads=2)
    batch.reset()
    batch.step(batch.sample_actions())  # The threads are running now, and a forked child does not inherit them.
    actions = batch.sample_actions()
    with multiprocessing.get_context(method).Pool(1) as pool:
        theirs = pool.apply_async(batch.step, [actions]).get(timeout=600)
    assert np.array_equal(theirs.observation, batch.step(actions).observation)
