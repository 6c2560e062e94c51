"""The peers' workloads, each driven in the quickest way that it offers."""

import copy
import functools
import random
import time
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from uno_agents._apps.speed.interfaces import TABLES, aec_loop, parallel_loop
from uno_agents._apps.speed.timing import Work
from uno_agents._policies.scripted import ScriptedAgent
from uno_env import InputError, Rules
from uno_env.encoding import NUM_ACTIONS, OBSERVATION_SIZE

_MOST_RLCARD_PLAYERS = 10  # Its deck runs out at larger tables.
_MOST_CRAZY_EIGHTS_PLAYERS = 15


def _rlcard_env(rules: Rules) -> Any:
    import rlcard

    env = rlcard.make("uno", config={"seed": 0})
    env.num_players = min(rules.num_players, _MOST_RLCARD_PLAYERS)  # `make` ignores the number of players for UNO.
    env.game.configure({"game_num_players": env.num_players})
    return env


def rlcard_uno(rules: Rules) -> Work:
    env, chance = _rlcard_env(rules), random.Random(0)

    def work() -> int:
        (state, _), decisions = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(chance.choice(list(state["legal_actions"])))
            decisions += 1
        return decisions

    return work


def rlcard_seat(rules: Rules, among: str = "rules") -> Work:
    """The decisions of one random seat, among RLCard's rule agents or its untrained DQN."""
    env, chance = _rlcard_env(rules), random.Random(0)
    if among == "rules":
        from rlcard.models.uno_rule_models import UNORuleAgentV1

        agent = UNORuleAgentV1()
    else:
        from rlcard.agents.dqn_agent import DQNAgent

        agent = DQNAgent(num_actions=env.num_actions, state_shape=env.state_shape[0], mlp_layers=[64, 64], device="cpu")

    def work() -> int:
        (state, seat), decisions = env.reset(), 0
        while not env.is_over():
            move = agent.eval_step(state)[0] if seat else chance.choice(list(state["legal_actions"]))
            decisions += seat == 0
            state, seat = env.step(move, seat != 0 and agent.use_raw)
        return decisions

    return work


def parallel_holdem(rules: Rules) -> Work:
    """PettingZoo's own card games are all turn by turn, so this has its wrapper for them."""
    from pettingzoo.classic.rlcard_envs import texas_holdem
    from pettingzoo.utils.conversions import turn_based_aec_to_parallel

    env = turn_based_aec_to_parallel(texas_holdem.raw_env(num_players=rules.num_players))
    return parallel_loop(env)


def rlcard_copy(rules: Rules) -> Work:
    env = _rlcard_env(rules)
    env.reset()
    return lambda: int(copy.deepcopy(env) is not env)


def crazy_eights(rules: Rules) -> Work:
    """Whole games inside C++. Counting the players' decisions among the moves is not timed."""
    import pyspiel

    players = min(rules.num_players, _MOST_CRAZY_EIGHTS_PLAYERS)
    game, chance = pyspiel.load_game("crazy_eights", {"players": players}), random.Random(0)
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(players)]

    def work() -> tuple[int, float]:
        state, seed, started = game.new_initial_state(), chance.getrandbits(31), time.perf_counter()
        pyspiel.evaluate_bots(state, bots, seed)
        seconds = time.perf_counter() - started
        return sum(move.player >= 0 for move in state.full_history()), seconds

    return work


class _IdleEnv(AECEnv):  # type: ignore[misc]
    """Hands out new arrays of our sizes, and passes the turn."""

    def __init__(self, players: int) -> None:
        self.agents = [f"player_{seat}" for seat in range(players)]
        self._next = dict(zip(self.agents, self.agents[1:] + self.agents[:1], strict=True))
        self._mask = (np.arange(NUM_ACTIONS) < 4).astype(np.int8)

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.agent_selection = self.agents[0]
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Any]:
        return {"observation": np.zeros(OBSERVATION_SIZE, np.uint8), "action_mask": self._mask.copy()}

    def step(self, action: int) -> None:
        self.agent_selection = self._next[self.agent_selection]


def idle_aec(rules: Rules) -> Work:
    return aec_loop(_IdleEnv(rules.num_players))


def stock_ppo(rules: Rules) -> Work:
    import torch
    from sb3_contrib import MaskablePPO

    env = gymnasium.make("UnoParty-v0", opponents=ScriptedAgent("casual"), rules=rules)
    model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu")

    def work() -> int:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        model.learn(model.n_steps, reset_num_timesteps=False)
        torch.set_num_threads(threads)
        return model.n_steps

    return work


def _pgx(name: str, rules: Rules, tables: int = TABLES, device: str = "cpu") -> Work:
    """A batch of the same size as ours, with sampling and resets inside one jitted call."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    try:
        place = jax.devices(device)[0]
    except RuntimeError:
        raise InputError(f"This build of JAX has no device {device}.") from None
    env, steps = pgx.make(name), 16
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        state = step(state, act_randomly(key, state.legal_action_mask), jax.random.split(key, tables))
        return state, state.observation

    def play(state: Any, key: Any) -> Any:
        keys = jax.random.split(key, steps + 1)
        return jax.lax.scan(advance, state, keys[1:]), keys[0]

    with jax.default_device(place):
        key = jax.random.PRNGKey(0)
        carried, compiled = [jax.jit(jax.vmap(env.init))(jax.random.split(key, tables)), key], jax.jit(play)

    def work() -> int:
        (carried[0], _), carried[1] = jax.block_until_ready(compiled(*carried))
        return tables * steps

    return work


pgx_leduc = functools.partial(_pgx, "leduc_holdem")
pgx_sparrow = functools.partial(_pgx, "sparrow_mahjong")
