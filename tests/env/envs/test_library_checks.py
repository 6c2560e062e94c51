"""The conformance checks that PettingZoo, Gymnasium and Stable-Baselines3 ship."""

import functools

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as checks

import uno_env
from support.games import EDITIONS

# Advice that the checkers give to every environment with a mask in its observation, or with seats that wait.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation (is not a NumPy array|space for each agent probably)",
    "ignore:Action mask numpy array is all zeros",
)

TABLES = [{"edition": edition} for edition in EDITIONS] + [{"num_players": players} for players in (2, 6, 16)]
every_table = pytest.mark.parametrize("options", TABLES, ids=lambda options: str(*options.values()))


@every_table
def test_api(options):
    checks.api_test(uno_env.env(max_turns=60, **options), num_cycles=200)


@every_table
def test_seed(options):
    checks.seed_test(functools.partial(uno_env.env, **options), num_cycles=50)


@every_table
def test_parallel_api(options):
    checks.parallel_api_test(uno_env.parallel_env(max_turns=40, **options), num_cycles=200)


@every_table
def test_parallel_seed(options):
    checks.parallel_seed_test(functools.partial(uno_env.parallel_env, illegal_action="lose", **options))


@every_table
def test_state(options):
    lenient = options | {"illegal_action": "lose"}
    checks.state_test(uno_env.env(**lenient), uno_env.parallel_env(**lenient))


@pytest.mark.parametrize("reward", ["win", "points", "dense"])
def test_api_through_whole_matches_with_masks_in_info(reward):
    options = {"num_players": 3, "hand_size": 2, "must_play": True, "target_score": 60, "mask_in_info": True}
    checks.api_test(uno_env.env(reward=reward, **options), num_cycles=500)
    checks.parallel_api_test(uno_env.parallel_env(reward=reward, **options), num_cycles=500)


@every_table
def test_gymnasium_check_env(options):
    check_env(gymnasium.make("uno_env:UnoParty-v0", illegal_action="lose", **options), skip_render_check=True)


@every_table
def test_stable_baselines_check_env(options):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make("uno_env:UnoParty-v0", illegal_action="lose", **options))


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="This PettingZoo has no registry.")
@pytest.mark.parametrize(("kind", "base"), [("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)])
def test_pettingzoo_registry(kind, base):
    env = pettingzoo.make(kind, "uno_env/uno_party-v0", num_players=3)
    assert isinstance(env, base)
    assert env.possible_agents == ["player_0", "player_1", "player_2"]
