"""Our other workloads. Every player picks uniformly among its legal moves, as the peers' do."""

import itertools
import random
from typing import Any

import numpy as np

import uno_env
from uno_agents._apps.speed.interfaces import STEPS_PER_CALL, TABLES, stepping
from uno_agents._apps.speed.timing import Work
from uno_agents._evaluation.lineup import Lineup
from uno_agents._loading.agents import policy_of
from uno_agents._policies.scripted import ScriptedAgent
from uno_env import Rules
from uno_env._batch.kernels import LOGGED
from uno_env._engine.actions import NUM_ACTIONS, OVER, any_action
from uno_env._engine.dealing import deal_game
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.rng import advance
from uno_env._engine.table import Tables, tables_from
from uno_env._game.rules import empty_table
from uno_env._jit.decorators import entry

_JAX_STEPS = 64
_PLAYOUTS = 256
_SALTS = np.random.default_rng(0).integers(2**32, size=NUM_ACTIONS, dtype=np.uint32)
_ODD_MULTIPLIER = np.uint32(0x9E3779B1)


def batch_with_variants(rules: Rules, context: bool = False) -> Work:
    teams = 2 if rules.num_players % 2 == 0 and rules.num_players > 2 else None
    options = {"teams": teams, "signals": True, "seven_zero": True, "draw_until_playable": True, "stacking": "mixed"}
    rules = rules.replace(blank_rule={"draw": 3, "who": "chosen", "skip": 1}, **options)
    return stepping(uno_env.BatchEnv(TABLES, 0, rules=rules, context=context))


def resampling(rules: Rules) -> Work:
    """Of games of all ages between `heuristic` players."""
    env, agent, seeds = uno_env.BatchEnv(TABLES, 0, rules=rules), ScriptedAgent("heuristic"), itertools.count()
    step = env.reset()
    for _ in range(500):
        step = env.step(agent.act(step.observation, step.action_mask))
    games = env.games()
    return lambda: len(games.resample(step.seat, next(seeds)))


def jax_batch(rules: Rules) -> Work:
    """Under `jit` and `scan`, with the moves picked in JAX, as Pgx's are."""
    import jax
    import jax.numpy as jnp

    from uno_env.jax import JaxEnv

    env = JaxEnv(TABLES, rules=rules)

    def move(games: Any, key: Any) -> tuple[Any, None]:
        state, step = games
        # Each action gets a hash of one random number for its table, which is far quicker than a number of its own.
        hashes = (jax.random.bits(key, (TABLES, 1)) ^ _SALTS) * _ODD_MULTIPLIER >> 8
        best = ((hashes << 8 | np.arange(NUM_ACTIONS, dtype=np.uint32)) * step.action_mask.astype(jnp.uint32)).max(
            axis=1
        )
        return env.step(state, best & 255), None

    def play(games: Any, key: Any) -> Any:
        keys = jax.random.split(key, _JAX_STEPS + 1)
        return jax.lax.scan(move, games, keys[1:])[0], keys[0]

    compiled = jax.jit(play, donate_argnums=0)
    carried = [env.reset(jax.random.key(0)), jax.random.key(1)]

    def work() -> int:
        carried[:] = jax.block_until_ready(compiled(*carried))
        return TABLES * _JAX_STEPS

    return work


def fill_outputs(rules: Rules) -> Work:
    """The limit for `BatchEnv`: making a step's arrays and writing to every byte."""
    step = uno_env.BatchEnv(TABLES, 0, rules=rules).reset()

    def work() -> int:
        arrays = [np.ones_like(array) for array in step]
        return len(arrays[0])

    return work


@entry
def _play_game(tables: Tables, rng: int) -> int:
    table, decisions = tables[0], 0
    deal_game(table, rng)
    while table.phase != OVER:
        rng = advance(rng)
        cards, others = legal_actions(table, table.asked)
        apply_action(table, any_action(rng, cards, others))
        decisions += 1
    return decisions


def playouts(rules: Rules) -> Work:
    tables, chance = tables_from(empty_table(rules)), random.Random(0)
    tables["deducing"] = False  # As in `play_out`.
    return lambda: _play_game(tables, chance.getrandbits(63))


def network_playouts(rules: Rules) -> Work:
    """Whole games among `ppo`, in choices."""
    lineup = Lineup(rules, [policy_of("ppo")], [0] * rules.num_players, seed=0)
    firsts = itertools.count(step=_PLAYOUTS)

    def work() -> int:
        first = next(firsts)
        return int(lineup.play(range(first, first + _PLAYOUTS)).pending[:, LOGGED].sum())

    return work


def game_copy(rules: Rules) -> Work:
    game = uno_env.Game(rules, 0)

    def work() -> int:
        for _ in range(STEPS_PER_CALL):
            game.copy()
        return STEPS_PER_CALL

    return work


def with_torch(name: str, rules: Rules, **options: Any) -> Work:
    from uno_agents._apps.speed import training

    return getattr(training, name)(rules, **options)  # type: ignore[no-any-return]
