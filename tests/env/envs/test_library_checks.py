"""The conformance checks that PettingZoo, Gymnasium and Stable-Baselines3 ship."""

import functools

import gymnasium
import pettingzoo
import pytest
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

SHORT = {"hand_size": 3, "must_play": True}


def steered(env):
    """Several checks ignore masks, so this maps each action to a legal one. `env.games` lists the games stepped."""

    def legal(seat, action):
        actions = env.game._legal(seat)
        return actions[action % len(actions)] if actions else action

    class Steered(type(env)):
        def step(self, given):
            if self.game not in self.games:
                self.games.append(self.game)
            if isinstance(given, dict):
                return super().step({agent: legal(self._seat_of(agent), action) for agent, action in given.items()})
            return super().step(None if given is None else legal(self.game.seat, given))

    env.__class__, env.games = Steered, []
    return env


def played_to_a_win(env):
    return any(game.winner is not None and len(game._actions) > 3 for game in env.games)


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
    envs = [steered(uno_env.parallel_env(**SHORT, **options)) for _ in range(2)]
    checks.parallel_seed_test(iter(envs).__next__)
    assert all(map(played_to_a_win, envs))


@every_table
def test_state(options):
    env = steered(uno_env.env(**SHORT, **options))
    checks.state_test(env, uno_env.parallel_env(**SHORT, **options), num_cycles=1000)
    assert played_to_a_win(env)


@pytest.mark.parametrize("reward", ["win", "points", "dense"])
def test_api_through_whole_matches_with_masks_in_info(reward):
    options = {"num_players": 3, "hand_size": 2, "must_play": True, "target_score": 60, "mask_in_info": True}
    for check, make in ((checks.api_test, uno_env.env), (checks.parallel_api_test, uno_env.parallel_env)):
        env = steered(make(reward=reward, **options))
        check(env, num_cycles=5000)
        assert played_to_a_win(env)


@every_table
@pytest.mark.parametrize("library", ["gymnasium.utils", "stable_baselines3.common"])
def test_check_env(library, options):
    """These checks take a few steps by design. None of them may be a forfeit."""
    env = steered(gymnasium.make("uno_env:UnoParty-v0", **options))
    pytest.importorskip(f"{library}.env_checker").check_env(env, skip_render_check=True)
    assert sum(len(game._actions) for game in env.games) >= 10


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="This PettingZoo has no registry.")
@pytest.mark.parametrize(("kind", "base"), [("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)])
def test_pettingzoo_registry(kind, base):
    env = pettingzoo.make(kind, "uno_env/uno_party-v0", num_players=3)
    assert isinstance(env, base)
    assert env.possible_agents == ["player_0", "player_1", "player_2"]
