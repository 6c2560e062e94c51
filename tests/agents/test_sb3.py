"""The native `VecEnv`, and the models that Stable-Baselines3 saves."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import uno_agents
from uno_agents.sb3 import make_vec_env
from uno_env import InputError, Rules

RULES = Rules(num_players=3, hand_size=3, max_turns=20)


def trained(env, policy="MlpPolicy"):
    return MaskablePPO(policy, env, n_steps=16, n_epochs=1, seed=0).learn(256)


def test_it_plays_the_vector_environments_games_in_sb3s_terms():
    ours, endings = make_vec_env(16, 5, rules=RULES), set()
    theirs = gymnasium.make_vec("UnoParty-v0", 16, opponents="heuristic", autoreset_mode="SameStep", rules=RULES)
    assert np.array_equal(ours.reset(), theirs.reset(seed=5)[0])
    for _ in range(30):
        actions = np.stack(ours.env_method("action_masks")).argmax(axis=1)
        observations, rewards, dones, infos = ours.step(actions)
        seen, paid, terminated, truncated, info = theirs.step(actions)
        assert np.array_equal(observations, seen) and np.array_equal(rewards, paid)
        assert np.array_equal(dones, terminated | truncated)
        for row in np.flatnonzero(dones):
            assert np.array_equal(infos[row]["terminal_observation"], info["final_obs"][row])
            assert infos[row]["TimeLimit.truncated"] == truncated[row] and infos[row]["episode"]["r"] == paid[row]
            endings.add(truncated[row])
    assert endings == {True, False}
    assert not np.array_equal(ours.reset(), make_vec_env(16, 5, rules=RULES).reset())


def test_a_model_with_a_history_trains_is_evaluated_and_loads(tmp_path):
    model = trained(env := make_vec_env(8, rules=RULES, history=4), "MultiInputPolicy")
    assert -0.5 <= evaluate_policy(model, env, 8)[0] <= 1
    model.save(tmp_path / "model.zip")
    assert uno_agents.evaluate(tmp_path / "model.zip", "casual", RULES, 30).games == 30


def test_a_normalised_model_plays_with_its_statistics_or_not_at_all(tmp_path):
    model = trained(env := VecNormalize(make_vec_env(8, rules=RULES)))
    model.save(path := tmp_path / "model.zip")
    env.save(tmp_path / "stats.pkl")
    with pytest.raises(InputError, match=r"VecNormalize.*statistics="):
        uno_agents.load(path)
    plain = make_vec_env(200, rules=RULES)
    raw, masks = plain.reset(), plain.action_masks()
    right, wrong = (
        model.predict(seen, action_masks=masks, deterministic=True)[0] for seen in (env.normalize_obs(raw), raw)
    )
    assert (
        uno_agents.load(path, statistics=tmp_path / "stats.pkl").act(raw, masks).tolist()
        == right.tolist()
        != wrong.tolist()
    )
    with pytest.raises(InputError, match="statistics"):
        uno_agents.load(path, statistics=path)


@pytest.mark.parametrize(("key", "history"), [("observation", 128), ("context", 4)])
def test_a_model_with_one_normalised_part_needs_its_statistics_too(key, history, tmp_path):
    plain = make_vec_env(8, rules=RULES, history=history, context=True)
    env = VecNormalize(plain, norm_obs_keys=[key])
    model = trained(env, "MultiInputPolicy")
    model.save(path := tmp_path / "model.zip")
    env.save(tmp_path / "stats.pkl")
    with pytest.raises(InputError, match=r"VecNormalize.*statistics="):
        uno_agents.load(path)
    raw, masks = plain.reset(), plain.action_masks()
    theirs = model.predict(env.normalize_obs(raw), action_masks=masks, deterministic=True)[0]
    agent = uno_agents.load(path, statistics=tmp_path / "stats.pkl")
    assert agent.act(raw["observation"], masks, raw["context"], raw["events"]).tolist() == theirs.tolist()


def test_so_does_one_that_has_dropped_its_last_observations(tmp_path):
    trained(VecNormalize(make_vec_env(8, rules=RULES))).save(tmp_path / "model.zip")
    opened = MaskablePPO.load(tmp_path / "model.zip", make_vec_env(8, rules=RULES))
    opened.save(tmp_path / "again.zip")
    for model in (opened, tmp_path / "again.zip"):
        with pytest.raises(InputError, match=r"VecNormalize.*statistics="):
            uno_agents.load(model)


def test_a_model_whose_rewards_alone_were_normalised_needs_none(tmp_path):
    trained(VecNormalize(make_vec_env(8, rules=RULES), norm_obs=False)).save(tmp_path / "model.zip")
    assert uno_agents.evaluate(tmp_path / "model.zip", "casual", RULES, 30).games == 30


def test_options_that_would_be_ignored_are_refused():
    env = make_vec_env(2)
    env.set_options([{}, {"rules": RULES}])
    with pytest.raises(InputError, match="rules"):
        env.reset()
