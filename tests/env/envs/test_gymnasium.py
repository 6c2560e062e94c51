"""The one-seat environment, and its native vector form."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import uno_env
from uno_env import Game, IllegalMoveError, InputError, Rules
from uno_env._seats.opponents import CardFirst
from uno_env.encoding import ACTION_NAMES, split

ID = "uno_env:UnoParty-v0"
SHORT = {"num_players": 3, "hand_size": 3}
NEVER_LEGAL = ACTION_NAMES.index("seat:+15")


class FirstLegal:
    def __init__(self):
        self.hands = []

    def act(self, observations, masks):
        self.hands += [hand.nonzero()[0].tolist() for hand in split(observations)["hand"]]
        return masks.argmax(axis=1)


class Cheat:
    def act(self, observations, masks):
        return np.full(len(masks), NEVER_LEGAL)


def play(env, seed=None):
    """The steps of one game in which the learner takes its first legal action."""
    _, info = env.reset(seed=seed)
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        assert np.array_equal(info["action_mask"], env.action_masks())
        steps.append(env.step(info["action_mask"].argmax()))
        info = steps[-1][4]
    return steps


def run(envs, steps, seed=0):
    _, info = envs.reset(seed=seed)
    for _ in range(steps):
        step = envs.step(info["action_mask"].argmax(axis=1))
        info = step[4]
        yield step


def test_the_learner_takes_every_seat_and_sees_wins_and_losses():
    env, seats, totals = gymnasium.make(ID, **SHORT), set(), set()
    for game in range(30):
        total = sum(step[1] for step in play(env, None if game else 0))
        assert total == (1 if env.game.winner == env.seat else -0.5)
        seats, totals = seats | {env.seat}, totals | {total}
    assert seats == {0, 1, 2} and totals == {1, -0.5}


@pytest.mark.parametrize("skip_forced", [True, False])
def test_questions_with_one_answer_are_skipped_by_default(skip_forced):
    env = gymnasium.make(ID, **{} if skip_forced else {"skip_forced": False})
    fewest = min(step[4]["action_mask"].sum() for seed in range(5) for step in play(env, seed)[:-1])
    assert fewest == (2 if skip_forced else 1)


def test_dense_rewards_add_up_to_the_win():
    env = gymnasium.make(ID, reward="dense", num_players=3, seat=2)
    rewards = [step[1] for step in play(env, 0)]
    assert any(rewards[:-1])
    assert sum(rewards) == pytest.approx(1 if env.game.winner == 2 else -0.5)


def test_one_opponent_a_seat_sits_clockwise_and_sees_only_its_own_hand():
    rules, left, right = Rules(edition="classic", num_players=3), FirstLegal(), FirstLegal()
    hands = [["red-1", "red-2", "red-4"], ["red-5", "red-6", "red-7"], ["red-8", "red-9", "red-0"]]
    env = gymnasium.make(ID, opponents=[left, right], seat=1, rules=rules)
    env.reset(options={"game": Game.from_position(rules, hands, "red-3", turn=2)})
    assert left.hands == [sorted(map(ACTION_NAMES.index, hands[2]))]
    assert right.hands == [sorted(map(ACTION_NAMES.index, hands[0]))]


def test_a_seed_repeats_games_and_a_pickle_goes_on_alike():
    env = gymnasium.make(ID, **SHORT)
    play(env, 5)
    first, twin = env.game.position(), pickle.loads(pickle.dumps(env))
    play(env), play(twin)
    assert env.game.position() == twin.game.position() != first
    play(env, 5)
    assert env.game.position() == first


def test_an_illegal_action_raises_or_loses():
    env = gymnasium.make(ID, **SHORT)
    env.reset(seed=0)
    before = env.game.position()
    with pytest.raises(IllegalMoveError, match="legal moves are"):
        env.step(NEVER_LEGAL)
    assert env.game.position() == before
    env = gymnasium.make(ID, illegal_action="lose", **SHORT)
    env.reset(seed=0)
    assert env.step(NEVER_LEGAL)[1:4] == (-1, True, False)
    with pytest.raises(RuntimeError, match="over"):
        env.step(0)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
class TestBothForms:
    @pytest.mark.parametrize("illegal_action", ["raise", "lose"])
    def test_an_opponents_illegal_action_is_never_the_learners_win(self, make, illegal_action):
        with pytest.raises(RuntimeError, match="The opponent"):
            make(ID, opponents=Cheat(), seat=7, illegal_action=illegal_action).reset(seed=0)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"opponents": "heurstic"}, "Did you mean 'heuristic'"),
            ({"history": -1}, "history must be"),
            ({"opponents": []}, "opponents must be"),
            ({"seat": 8}, "from 0 to 7"),
            ({"skip_forced": "no"}, "true or false"),
            ({"players": 4}, "num_players"),
        ],
    )
    def test_bad_options_are_refused(self, make, options, message):
        with pytest.raises(InputError, match=message):
            make(ID, **options)

    def test_a_step_needs_a_reset(self, make):
        with pytest.raises(RuntimeError, match="reset"):
            make(ID).step(np.zeros(1, int))

    def test_a_learner_that_is_never_asked_is_an_error(self, make):
        with pytest.raises(RuntimeError, match="no decision"):
            make(ID, edition="classic", num_players=10, seat=5, max_turns=1).reset(seed=0)


def test_make_vec_is_native_and_keeps_to_its_spaces():
    envs = gymnasium.make_vec(ID, 4, **SHORT)
    assert not isinstance(envs.unwrapped, gymnasium.vector.SyncVectorEnv)
    for observations, *_, info in run(envs, 40):
        assert observations in envs.observation_space
        assert info["action_mask"].any(axis=1).all()
        assert np.array_equal(info["action_mask"], envs.action_masks())


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_env_resets_as_gymnasiums_own_does(mode):
    options = {"opponents": FirstLegal(), "seat": 1, "reward": "dense", **SHORT}
    native = gymnasium.make_vec(ID, 1, autoreset_mode=mode, **options)
    stock = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] == mode
    endings = 0
    for ours, theirs in zip(run(native, 300), run(stock, 300), strict=True):
        for found, expected in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-12)
        endings += ours[2][0]
        if mode == AutoresetMode.SAME_STEP and ours[2][0]:
            assert np.array_equal(ours[4]["final_obs"][0], theirs[4]["final_obs"][0])
    assert endings > 3


def test_gymnasiums_episode_statistics_see_whole_games():
    infos = [step[4] for step in run(RecordEpisodeStatistics(gymnasium.make_vec(ID, 8, reward="dense", **SHORT)), 60)]
    totals = np.concatenate([info["episode"]["r"][info["_episode"]] for info in infos if "episode" in info])
    assert set(totals.round(5)) == {1, -0.5}


def test_a_refused_vector_step_moves_no_table():
    envs, twin = gymnasium.make_vec(ID, 3), gymnasium.make_vec(ID, 3)
    actions = envs.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    twin.reset(seed=0)
    with pytest.raises(IllegalMoveError, match="At table 2"):
        envs.step([*actions[:2], NEVER_LEGAL])
    assert np.array_equal(envs.step(actions)[0], twin.step(actions)[0])


def test_copies_that_share_an_opponent_play_as_if_each_had_its_own():
    shared = gymnasium.make_vec(ID, 2, "sync", opponents=CardFirst(), **SHORT)
    apart = gymnasium.make_vec(ID, 2, "sync", **SHORT)
    for one, other in zip(run(shared, 30), run(apart, 30), strict=True):
        assert np.array_equal(one[0], other[0])


MAKERS = [gymnasium.make, lambda name, **options: gymnasium.make_vec(name, 4, **options)]


def first_steps(env, **seed):
    observation, info = env.reset(**seed)
    return [observation, env.step(info["action_mask"].argmax(axis=-1))[0]]


@pytest.mark.parametrize("make", MAKERS)
def test_an_unseeded_game_can_be_repeated_from_np_random_seed(make):
    env = make(ID)
    played = first_steps(env)
    assert np.array_equal(played, first_steps(make(ID), seed=env.np_random_seed))
    assert np.array_equal(played, first_steps(env, seed=env.np_random_seed))
    assert not np.array_equal(played, first_steps(make(ID)))


@pytest.mark.parametrize("make", MAKERS)
def test_a_step_that_is_interrupted_asks_for_a_reset(make):
    class Interrupted(FirstLegal):
        def act(self, observations, masks):
            if self.hands is None:
                raise KeyboardInterrupt
            return super().act(observations, masks)

    opponent = Interrupted()
    env = make(ID, opponents=opponent)
    played, opponent.hands = first_steps(env, seed=0), None
    with pytest.raises(KeyboardInterrupt):
        for _ in range(20):
            actions = env.unwrapped.action_masks().argmax(axis=-1)
            env.step(actions)
    opponent.hands = []
    with pytest.raises(RuntimeError, match="Call reset"):
        env.step(actions)
    assert np.array_equal(played, first_steps(env, seed=0))


def test_a_spec_with_named_opponents_survives_json():
    env = gymnasium.make(ID, opponents=["heuristic", "Casual"], **SHORT)
    again = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert np.array_equal(first_steps(env, seed=1), first_steps(again, seed=1))
    with pytest.raises(InputError, match="Did you mean 'heuristic'"):
        gymnasium.make(ID, opponents="heurstic")


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_time_limit_a_list_of_seeds_and_final_info_work_as_in_gymnasiums_own(mode):
    options = {"opponents": "ppo", "num_players": 2, "hand_size": 2, "max_episode_steps": 5}
    ours = gymnasium.make_vec("UnoParty-v0", 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec("UnoParty-v0", 3, "sync", {"autoreset_mode": mode}, **options)
    (seen, info), (expected, _) = (envs.reset(seed=[7, 2**70, 7]) for envs in (ours, theirs))
    assert np.array_equal(seen, expected) and np.array_equal(seen[0], seen[2])
    endings = np.zeros(2)
    for _ in range(60):
        actions = info["action_mask"].argmax(axis=1)
        (*found, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, found, expected)) and ("final_info" in info) == ("final_info" in their_info)
        for name, value in their_info.get("final_info", {}).items():
            assert np.array_equal(info["final_info"][name], value)
        endings += found[2].sum(), found[3].sum()
    assert endings.all()
    with pytest.raises(InputError, match="2 seeds for 3 tables"):
        ours.reset(seed=[1, 2])


@pytest.mark.parametrize(
    "make",
    [
        uno_env.env,
        uno_env.parallel_env,
        lambda: gymnasium.make("UnoParty-v0"),
        lambda: gymnasium.make_vec("UnoParty-v0"),
    ],
)
def test_reset_refuses_options_that_it_would_ignore_but_lets_strangers_pass(make):
    env = make()
    env.reset(options={"options": 1})
    for options in ({"rules": Rules("classic")}, {"num_players": 3}, {"reward": "dense"}):
        with pytest.raises(InputError, match=next(iter(options))):
            env.reset(options=options)
