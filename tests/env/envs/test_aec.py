import copy
import pickle
import random

import numpy as np
import pytest

import uno_env
from support.games import FILLER, lively_move, moments, position, same_arrays
from uno_env import Game, IllegalMoveError, Rules


def run(env, seed):
    """Play one game. Returns what `last` reported in all to each agent, and each step's rewards."""
    env.reset(seed=seed)
    chance, totals, steps = random.Random(seed), dict.fromkeys(env.agents, 0.0), []
    for agent in env.agent_iter():
        _, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        if terminated or truncated:
            env.step(None)
        else:
            env.step(env.game.action_of(lively_move(env.game, chance)))
            steps.append(list(env.rewards.values()))
    return list(totals.values()), np.array(steps)


def started_from(game, **options):
    env = uno_env.env(rules=game.rules, **options)
    env.reset(options={"game": game})
    return env


@pytest.mark.parametrize(
    "options", [{"num_players": 2}, {"num_players": 16}, {"edition": "zelda", "target_score": 300}]
)
def test_win_pays_once_at_the_end_and_dense_pays_the_same_in_all(options):
    env = uno_env.env(**options)
    totals, steps = run(env, 3)
    players = env.rules.num_players
    assert totals == [1 if seat == env.game.winner else -1 / (players - 1) for seat in range(players)]
    assert not steps[:-1].any()
    dense_totals, dense_steps = run(uno_env.env(reward="dense", **options), 3)
    assert dense_totals == pytest.approx(totals)
    assert dense_steps[:-1].any() and np.allclose(dense_steps.sum(axis=1), 0)


def test_dense_pays_for_shedding_a_card():
    env = started_from(position(["red-1 red-2 red-3", FILLER, FILLER]), reward="dense")
    env.step(1)
    assert list(env.rewards.values()) == pytest.approx([0.05, -0.025, -0.025])


def test_points_are_paid_by_each_hand_after_every_round():
    env = started_from(position(["red-1", "wild green-2", "blue-skip"], rules={"target_score": 500}), reward="points")
    env.step(1)
    assert (list(env.rewards.values()), any(env.terminations.values())) == ([72, -52, -20], False)
    env.step(env.game.action_of(env.game.legal_moves()[-1]))
    assert not any(env.rewards.values())


@pytest.mark.parametrize("reward", ["win", "points", "dense"])
def test_a_game_that_is_cut_off_is_truncated_and_pays_nothing(reward):
    env = uno_env.env(max_turns=5, reward=reward)
    assert run(env, 0)[0] == pytest.approx([0] * 8)
    env.reset(seed=0)
    while not any(env.truncations.values()):
        env.step(env.game.action_of(env.game.legal_moves()[0]))
    assert all(env.truncations.values()) and not any(env.terminations.values())


def test_the_seed_is_the_games_and_later_games_follow_from_it():
    first, second = uno_env.env(), uno_env.env()
    for env in (first, second):
        env.reset(seed=11)
        assert env.unwrapped.game.position() == Game(Rules(), 11).position()
        env.reset()
    assert first.game.position() == second.game.position() != Game(Rules(), 11).position()


@pytest.mark.parametrize("action", [0, -1, 89, 10**40, 1.0, None, "red-1", True, np.array([1]), float("nan")], ids=repr)
def test_a_bad_action_names_the_legal_moves_and_changes_nothing(action):
    env = started_from(position(["red-1 red-2 blue-3", FILLER]))
    before = pickle.dumps(env)
    with pytest.raises(IllegalMoveError, match=r"legal moves are: red-1 \(1\), red-2 \(2\), draw \(84\)"):
        env.step(action)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize("action", [np.int8(1), np.uint64(1), np.array(1)], ids=repr)
def test_numpy_integers_are_actions(action):
    env = started_from(position(["red-1 red-2 blue-3", FILLER]))
    env.step(action)
    assert env.game.position()["top"] == "red-1"


@pytest.mark.parametrize(("reward", "paid"), [("win", [-1, 0.5, 0.5]), ("points", [-17, 8.5, 8.5])])
def test_the_lenient_mode_ends_the_game_against_the_offender(reward, paid):
    env = started_from(position(["red-1 red-2", FILLER, FILLER]), illegal_action="lose", reward=reward)
    with pytest.raises(IllegalMoveError):
        env.step(None)
    env.step(0)
    assert list(env.rewards.values()) == paid
    assert all(env.terminations.values()) and not any(env.truncations.values())
    assert str(env.game.history(1)[-1]) == "Seat 0 makes an illegal move and loses."


def test_use_before_reset_or_after_the_end_is_refused():
    env = uno_env.env(num_players=2)
    for call in (lambda: env.step(0), env.last, lambda: env.observe("player_0"), env.agent_iter, env.state):
        with pytest.raises(RuntimeError, match=r"reset\(\) first"):
            call()
    env = started_from(position(["red-1", FILLER]))
    env.step(1)
    with pytest.raises(IllegalMoveError, match="None"):
        env.step(1)
    env.step(None)
    env.step(None)
    with pytest.raises(RuntimeError, match="game is over"):
        env.step(None)
    with pytest.raises(ValueError, match="player_1"):
        env.observe("player_2")


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))], ids=["deepcopy", "pickle"]
)
def test_games_and_envs_can_be_cloned_in_any_phase(clone):
    for game in moments(1):
        for original in (game, game.resample(0, 1)):
            twin = clone(original)
            assert (twin.position(), twin.history(1)) == (original.position(), original.history(1))
        if game.seat is None:
            continue
        env = started_from(game, reward="dense")
        twin, chance = clone(env), random.Random(0)
        for _ in range(20):
            if env.game.seat is not None:
                action = env.game.action_of(lively_move(env.game, chance))
                env.step(action)
                twin.step(action)
                assert same_arrays(env.last()[0], twin.last()[0]) and env.last()[1:] == twin.last()[1:]
        assert twin.game.position() == env.game.position()


def test_a_damaged_pickle_is_refused():
    data = bytearray(pickle.dumps(Game(Rules(), 0)))
    data[len(data) // 2] ^= 1
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(data)
