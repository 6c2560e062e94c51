"""The batch as pure functions for JAX."""

import numpy as np
import pytest

from uno_env import BatchEnv, InputError, Rules

jax = pytest.importorskip("jax")

from uno_env._jax import ffi, operation  # noqa: E402
from uno_env.jax import JaxEnv  # noqa: E402

SHORT = Rules(num_players=3, hand_size=2, max_turns=12)
MIXED = [SHORT, Rules("classic", teams=2, signals=True, hand_size=2, rounds=2)]


def first_legal(step):
    return step.action_mask.argmax(axis=1)


def rollout(env, key, length=60):
    def move(games, _):
        games = env.step(games[0], first_legal(games[1]))
        return games, games[1]

    return jax.lax.scan(move, env.reset(key), length=length)[1]


def assert_same(first, second):
    for one, other in zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True):
        np.testing.assert_array_equal(one, np.asarray(other).astype(one.dtype))


@pytest.mark.parametrize("seed", [0, 2**31 - 1])
@pytest.mark.parametrize("options", [{"rules": SHORT}, {"rules": MIXED, "reward": "dense", "skip_forced": True}])
def test_it_plays_the_batchs_games_under_jit_and_scan(options, seed):
    env = JaxEnv(7, **options)
    batch = BatchEnv(7, seed, **options)
    steps = [batch.reset()]
    for _ in range(60):
        steps.append(batch.step(first_legal(steps[-1])))
    assert_same(env.reset(jax.random.key(seed))[1], steps[0])
    played = jax.jit(lambda key: rollout(env, key))(jax.random.key(seed))
    assert_same(played, [np.stack(arrays) for arrays in zip(*steps[1:], strict=True)])
    assert played.terminated.any()
    assert (played.seat.dtype, played.rewards.dtype) == (np.int32, np.float32)


def test_vmap_over_keys_gives_each_keys_own_games():
    env = JaxEnv(5, rules=MIXED)
    keys = jax.random.split(jax.random.key(1), 6)
    together = jax.jit(jax.vmap(jax.vmap(lambda key: rollout(env, key))))(keys.reshape(2, 3))
    assert_same(jax.tree.map(lambda array: array[1, 2], together), rollout(env, keys[5]))
    assert not np.array_equal(together.observation[0, 0], together.observation[0, 1])


@pytest.mark.parametrize("wrap", [lambda step: step, jax.jit])
def test_an_old_state_can_be_stepped_again(wrap):
    env = JaxEnv(5, rules=SHORT)
    state, step = env.reset(jax.random.PRNGKey(3))
    before = jax.tree.map(np.array, state)
    first, other, again = (
        wrap(env.step)(state, actions) for actions in (first_legal(step), np.full(5, 84), first_legal(step))
    )
    assert_same(state, before)
    assert_same(first, again)
    assert not np.array_equal(first[1].observation, other[1].observation)
    branches = jax.vmap(env.step, (None, 0))(state, np.stack([first_legal(step), np.full(5, 84)]))
    assert_same(jax.tree.map(lambda array: array[1], branches), other)


@pytest.mark.parametrize("action", [88, 89, -1, 2**31 - 1, -(2**31)])
def test_an_illegal_action_loses_the_game(action):
    env = JaxEnv(2, rules=SHORT)
    state, step = env.reset(jax.random.key(0))
    _, after = env.step(state, np.array([action, first_legal(step)[1]], np.int32))
    assert after.terminated.tolist() == [True, False]
    assert after.rewards[0, step.seat[0]] == -1


def test_bad_input_is_refused():
    env = JaxEnv(2, rules=SHORT)
    state, _ = env.reset(jax.random.key(0))
    for actions in (np.zeros(3, int), np.zeros(2)):
        with pytest.raises(InputError, match="actions must be integers of shape"):
            env.step(state, actions)
    for other in (None, JaxEnv(3).reset(jax.random.key(0))[0]):
        with pytest.raises(InputError, match="state must be"):
            env.step(other, np.zeros(2, int))
    with pytest.raises(InputError, match="vmap"):
        env.reset(jax.random.split(jax.random.key(0)))
    with pytest.raises(InputError, match="history"):
        JaxEnv(2, history=8)


def test_an_interrupt_inside_a_step_is_an_error_and_not_a_half_written_result(monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    env = JaxEnv(2)
    monkeypatch.setattr(operation, "_run_one", interrupted)
    with pytest.raises(Exception, match="stopped with KeyboardInterrupt"):
        jax.block_until_ready(env.reset(jax.random.key(0)))


def test_a_version_of_the_interface_that_was_not_tested_is_refused(monkeypatch):
    monkeypatch.setattr(ffi, "TESTED_VERSIONS", ((0, 0),))
    with pytest.raises(ImportError, match="not been tested"):
        ffi.installed_version()
