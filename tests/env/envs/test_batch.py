import copy
import pickle

import numpy as np
import pytest

import uno_env
from uno_env import BatchEnv, Game, IllegalMoveError, InputError
from uno_env._batch import kernels


def equal_steps(first, second):
    return all(np.array_equal(one, other) for one, other in zip(first, second, strict=True))


def eager(batch, step):
    cards = step.action_mask[:, :64]
    return np.where(cards.any(axis=1), cards.argmax(axis=1), batch.sample_actions())


@pytest.mark.parametrize(
    "options",
    [
        {"num_players": 3, "max_turns": 40},
        {"edition": "spongebob", "target_score": 60, "hand_size": 2, "reward": "points"},
        {"hand_size": 2, "reward": "dense"},
    ],
)
def test_every_table_plays_the_game_of_its_seed_and_deals_again_by_itself(options):
    batch = BatchEnv(5, seed=7, **options)
    step = batch.reset()
    assert batch.seeds[0] == 7 and len(set(batch.seeds)) == 5
    envs, endings = [uno_env.env(**options) for _ in range(5)], 0
    for env, seed in zip(envs, batch.seeds, strict=True):
        env.reset(seed=seed)
    for _ in range(250):
        actions = eager(batch, step)
        step = batch.step(actions)
        for row, env in enumerate(envs):
            env.step(actions[row])
            assert step.rewards[row].tolist() == list(env.rewards.values())
            assert (step.terminated[row], step.truncated[row]) == env.last()[2:4]
            if env.game.seat is None:
                env.reset(seed=batch.seeds[row])
                endings += 1
            seen = env.last()[0]
            assert step.seat[row] == env.game.seat
            assert equal_steps((step.observation[row], step.action_mask[row]), seen.values())
    assert endings >= 5 and batch.position(4) == envs[4].game.position()


def test_results_do_not_depend_on_threads_or_on_the_other_tables():
    batches = [BatchEnv(40, 1, hand_size=2), BatchEnv(40, 1, hand_size=2, num_threads=3), BatchEnv(7, 1, hand_size=2)]
    steps = [batch.reset() for batch in batches]
    for _ in range(200):
        actions = eager(batches[0], steps[0])
        steps = [batch.step(actions[: batch.num_envs]) for batch in batches]
        assert equal_steps(steps[0], steps[1]) and equal_steps([part[:7] for part in steps[0]], steps[2])


def test_neighbouring_seeds_share_no_games_and_a_seed_starts_over():
    first, second = BatchEnv(500, 0), BatchEnv(500, 1)
    start = first.reset()
    second.reset()
    actions = first.sample_actions()
    assert not set(first.seeds) & set(second.seeds)
    assert not equal_steps(first.reset(), start)
    assert equal_steps(first.reset(seed=0), start) and np.array_equal(first.sample_actions(), actions)


def test_sampled_actions_are_uniform_among_the_legal_ones():
    batch = BatchEnv(1, 5)
    legal = np.flatnonzero(batch.reset().action_mask[0])
    counts = np.bincount([batch.sample_actions()[0] for _ in range(4000)], minlength=89)
    assert len(legal) > 2 and counts[legal].sum() == 4000
    assert counts[legal] / 4000 == pytest.approx(1 / len(legal), abs=0.03)


def test_a_later_step_never_overwrites_an_array_that_is_still_held():
    batch = BatchEnv(64, 0)
    held, copies = [], []
    batch.reset()
    for number in range(30):
        step = batch.step(batch.sample_actions())
        held.append(step[number % 6][3:])  # A view of one array, with the rest of the step let go.
        copies.append(held[-1].copy())
    assert equal_steps(held, copies)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda actions: actions[:-1], r"shape \(6,\)"),
        (lambda actions: actions[:, None], r"shape \(6,\)"),
        (lambda actions: None, r"shape \(6,\)"),
        (lambda actions: [[1], [2, 3]], "array of 6 integers"),
        (lambda actions: actions.astype(float), "must be integers"),
        (lambda actions: [*actions[:5], None], "must be integers"),
        (lambda actions: [*actions[:5], 10**30], "must be integers"),
        (lambda actions: [*actions[:5], -1], "At table 5.*not -1.*legal moves"),
        (lambda actions: [*actions[:5], 2**40], "At table 5.*legal moves"),
        (lambda actions: [*actions[:5], 88], "At table 5: catch .* not legal.*legal moves"),
    ],
)
def test_one_bad_action_moves_no_table(spoil, message):
    batch = BatchEnv(6, 0)
    batch.reset()
    actions = batch.sample_actions()
    before = pickle.dumps(batch)
    with pytest.raises(InputError, match=message):
        batch.step(spoil(actions))
    assert pickle.dumps(batch) == before


def test_any_array_of_integers_is_taken_without_compiling_again():
    batch = BatchEnv(6, 0)
    batch.reset()
    frozen = lambda actions: np.frombuffer(actions.tobytes(), np.int64)  # noqa: E731
    for convert in (
        list,
        frozen,
        lambda a: a.astype(np.uint8),
        lambda a: np.repeat(a, 2)[::2],
        lambda a: a.astype(">i4"),
    ):
        twin, actions = copy.deepcopy(batch), batch.sample_actions()
        assert equal_steps(batch.step(convert(actions)), twin.step(actions))
    assert len(kernels.step_tables.signatures) == 1


def test_the_lenient_mode_ends_only_the_offenders_game():
    batch = BatchEnv(3, 0, num_players=3, illegal_action="lose")
    seats, actions = batch.reset().seat, batch.sample_actions()
    with pytest.raises(IllegalMoveError):
        batch.step([actions[0], 89, actions[2]])
    step = batch.step([actions[0], 88, actions[2]])
    assert step.terminated.tolist() == [False, True, False]
    assert step.rewards[1].tolist() == [-1 if seat == seats[1] else 0.5 for seat in range(3)]
    assert batch.position(1) == Game(batch.rules, batch.seeds[1]).position()


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))], ids=["deepcopy", "pickle"]
)
def test_a_clone_has_the_same_future(clone):
    batch = BatchEnv(200, 0, hand_size=3, num_threads=2, reward="dense")
    step = clone(batch).reset()
    assert equal_steps(step, batch.reset())
    for _ in range(30):
        step = batch.step(eager(batch, step))
    twin = clone(batch)
    assert len({batch.position(row)["phase"] for row in range(200)}) >= 8
    for _ in range(100):
        assert equal_steps(batch.step(batch.sample_actions()), twin.step(twin.sample_actions()))


def test_out_writes_the_same_step_over_the_callers_arrays():
    batch, twin = (BatchEnv(50, 0, hand_size=2) for _ in range(2))
    out, _ = batch.reset(), twin.reset()
    for _ in range(100):
        actions = eager(batch, out)
        assert batch.step(actions, out=out) is out and equal_steps(out, twin.step(actions))
    other = BatchEnv(49, 0).reset()
    for wrong in (
        other,
        tuple(out),
        out._replace(seat=out.seat.astype(np.int32)),
        out._replace(truncated=out.terminated),
    ):
        with pytest.raises(InputError, match="out must be"):
            batch.step(batch.sample_actions(), out=wrong)


def test_bad_sizes_and_early_use_are_refused():
    for size in (0, -1, 2.0, "8", True, 10**12):
        with pytest.raises(InputError, match="num_envs"):
            BatchEnv(size)
    with pytest.raises(InputError, match="GB of memory"):
        BatchEnv(10**8)
    batch = BatchEnv(2)
    for call in (batch.sample_actions, lambda: batch.step([0, 0]), lambda: batch.position(0)):
        with pytest.raises(RuntimeError, match="reset"):
            call()


@pytest.mark.parametrize("keep", [lambda rows: rows, lambda rows: rows[7:9, :40].T, lambda rows: memoryview(rows[5])])
def test_a_large_batch_reuses_only_memory_that_nobody_can_reach(keep):
    env = uno_env.BatchEnv(8192, 0)
    env.reset()
    kept = keep(env.step(env.sample_actions()).observation)
    before = np.array(kept)
    places = {env.step(env.sample_actions()).observation.ctypes.data for _ in range(4)}
    assert len(places) == 1 and np.array_equal(kept, before)
    twin, actions = copy.deepcopy(env), env.sample_actions()
    ours, theirs = env.step(actions).observation, twin.step(actions).observation
    assert np.array_equal(ours, theirs) and not np.shares_memory(ours, theirs) and ours.flags.writeable
