"""Built-in opponents play in compiled code, and make the moves that they would through `act`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import uno_agents
from uno_agents._policies.compiled import OpponentsDriver
from uno_env import Rules


def in_python(agent):
    """A subclass is asked through `act`."""
    twin = copy.copy(agent)
    twin.__class__ = type("Mine", (type(agent),), {})
    return twin


def played(env, steps, seed=0):
    found, (seen, info) = [], env.reset(seed=seed)
    for _ in range(steps):
        seen, *outcome, info = env.step(info["action_mask"].argmax(axis=-1))
        found.append([seen["observation"].tolist(), seen["events"].tolist(), np.array(outcome).tolist()])
        if isinstance(env, gymnasium.Env) and any(outcome[1:]):
            found.append(env.unwrapped.game.moves)
            seen, info = env.reset()
    return found


@pytest.mark.parametrize("names", ["casual", "bluffer casual ppo", "casual ppo casual"])
@pytest.mark.parametrize("rules", [Rules(num_players=4, hand_size=3), Rules(teams=2, signals=True, target_score=90)])
def test_at_one_table(names, rules):
    agents = {name: uno_agents.load(name, **{"sample": True} if name == "ppo" else {}) for name in names.split()}
    twins = {name: in_python(agent) for name, agent in agents.items()}
    envs = [
        gymnasium.make("UnoParty-v0", opponents=[*map(own.get, names.split())], rules=rules, history=9, reward="dense")
        for own in (agents, twins)
    ]
    assert [isinstance(env.unwrapped._learner.driver, OpponentsDriver) for env in envs] == [True, False]
    assert played(envs[0], 150) == played(envs[1], 150) == played(pickle.loads(pickle.dumps(envs[0])), 150)


@pytest.mark.parametrize(("name", "is_compiled"), [("ppo", True), ("casual", False)])
def test_at_many_tables(name, is_compiled):
    agent = uno_agents.load(name)
    envs = [gymnasium.make_vec("UnoParty-v0", 6, opponents=own, history=9) for own in (agent, in_python(agent))]
    assert isinstance(envs[0].unwrapped._learners.driver, OpponentsDriver) == is_compiled
    assert played(envs[0], 60) == played(envs[1], 60)


def test_a_move_made_on_the_game_itself_is_taken_in():
    env = gymnasium.make("UnoParty-v0", opponents="casual", num_players=2, speed_play="off", seat=0, must_play=False)
    env.reset(seed=1)
    game = env.unwrapped.game
    while True:
        game.play(game.legal_moves()[-1])
        if game.seat == 0 and game.phase == "turn":
            break
    before = game.moves
    env.step(game.action_of("draw"))
    assert game.moves[: len(before) + 1] == [*before, "draw"]
    assert np.array_equal(
        game.observe(0)["observation"], env.unwrapped._learner.driver.batch.observe(*np.zeros((2, 1), int))[0][0]
    )
