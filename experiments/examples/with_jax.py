"""PPO by self-play in one file of JAX. A whole update, with its games, is one compiled function.

python with_jax.py [UPDATES]
"""

import sys
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

import uno_agents
from uno_env import BatchStep, Rules, encoding
from uno_env.jax import JaxEnv

RULES = Rules(num_players=6)
TABLES = 512
ROLLOUT = 64
MINIBATCHES = 32
UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 400
WIDTH = 128
DISCOUNT = 0.9
GAE_LAMBDA = 0.5
CLIP = 0.2
ENTROPY = 0.01
Weights = dict[str, Array]

env = JaxEnv(TABLES, rules=RULES, reward="dense", skip_forced=True)
schedule = optax.linear_schedule(0.003, 0, UPDATES * MINIBATCHES)
optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(schedule))


class Decision(NamedTuple):
    observation: Array
    mask: Array
    seat: Array
    action: Array
    log_probability: Array
    value: Array
    rewards: Array  # What the move paid each seat.
    ended: Array


def new_weights(key: Array) -> Weights:
    inputs = encoding.OBSERVATION_SIZE + encoding.NUM_ACTIONS
    return {
        "hidden": jax.random.normal(key, (inputs, WIDTH)) / inputs**0.5,
        "hidden_bias": jnp.zeros(WIDTH),
        "out": jnp.zeros((WIDTH, encoding.NUM_ACTIONS + 1)),
        "out_bias": jnp.zeros(encoding.NUM_ACTIONS + 1),
    }


def network(weights: Weights, observation: Array, mask: Array, xp: Any = jnp) -> tuple[Array, Array]:
    """Return the masked logits and the values."""
    inputs = xp.concatenate([xp.minimum(observation, 8) / 4, mask], axis=1)
    hidden = xp.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    out = hidden @ weights["out"] + weights["out_bias"]
    return xp.where(mask, out[:, 1:], -1e9), out[:, 0]


def chosen(log_probabilities: Array, action: Array) -> Array:
    return jnp.take_along_axis(log_probabilities, action[:, None], axis=1)[:, 0]


def play(weights: Weights, games: tuple[Any, BatchStep], key: Array) -> tuple[tuple[Any, BatchStep], Decision]:
    def move(games: tuple[Any, BatchStep], key: Array) -> tuple[tuple[Any, BatchStep], Decision]:
        state, step = games
        logits, value = network(weights, step.observation, step.action_mask)
        action = jax.random.categorical(key, logits)
        state, after = env.step(state, action)
        log_probability = chosen(jax.nn.log_softmax(logits), action)
        ended = after.terminated | after.truncated
        decision = Decision(
            step.observation, step.action_mask, step.seat, action, log_probability, value, after.rewards, ended
        )
        return (state, after), decision

    return jax.lax.scan(move, games, jax.random.split(key, ROLLOUT))


def advantages(rollout: Decision) -> tuple[Array, Array]:
    """Return GAE along each seat's own decisions, and whether the rollout has the end of each one's transition."""

    def back(later: tuple[Array, Array], now: Decision) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        """`later` has, by table and seat, the return from after this move, and whether that is known."""
        returns = jnp.where(now.ended[:, None], 0, later[0]) + now.rewards
        is_known = later[1] | now.ended[:, None]
        is_mover = jax.nn.one_hot(now.seat, RULES.num_players, dtype=bool)
        counts = (is_known & is_mover).any(axis=1)
        advantage = counts * ((returns * is_mover).sum(axis=1) - now.value)
        return_before = DISCOUNT * (now.value + GAE_LAMBDA * advantage)
        return (jnp.where(is_mover, return_before[:, None], returns), is_known | is_mover), (advantage, counts)

    nothing_later = jnp.zeros_like(rollout.rewards[0]), jnp.zeros_like(rollout.rewards[0], bool)
    return jax.lax.scan(back, nothing_later, rollout, reverse=True)[1]


def loss(weights: Weights, batch: Decision, advantage: Array, counts: Array) -> Array:
    logits, value = network(weights, batch.observation, batch.mask)
    log_probabilities = jax.nn.log_softmax(logits)
    ratio = jnp.exp(chosen(log_probabilities, batch.action) - batch.log_probability)
    normalized = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * normalized, ratio.clip(1 - CLIP, 1 + CLIP) * normalized)
    entropy = -(jnp.exp(log_probabilities) * log_probabilities).sum(axis=1)
    value_loss = (value - (batch.value + advantage)) ** 2
    return (counts * (0.5 * value_loss - gain - ENTROPY * entropy)).mean()


@jax.jit
def update(learner: tuple[Weights, Any], games: tuple[Any, BatchStep], key: Array) -> tuple[Any, Any]:
    play_key, shuffle_key = jax.random.split(key)
    games, rollout = play(learner[0], games, play_key)
    data = jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), (rollout, *advantages(rollout)))

    def gradient_step(learner: tuple[Weights, Any], rows: Array) -> tuple[tuple[Weights, Any], None]:
        weights, optimizer_state = learner
        gradients = jax.grad(loss)(weights, *jax.tree.map(lambda array: array[rows], data))
        changes, optimizer_state = optimizer.update(gradients, optimizer_state)
        return (optax.apply_updates(weights, changes), optimizer_state), None

    minibatches = jax.random.permutation(shuffle_key, TABLES * ROLLOUT).reshape(MINIBATCHES, -1)
    return jax.lax.scan(gradient_step, learner, minibatches)[0], games


class Agent:
    """Plays the likeliest move. It uses NumPy, since JAX would compile again for each new number of rows."""

    def __init__(self, weights: Weights) -> None:
        self.weights = jax.tree.map(np.asarray, weights)

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return network(self.weights, observations, masks, np)[0].argmax(axis=1)


weights_key, games_key, *update_keys = jax.random.split(jax.random.key(0), 2 + UPDATES)
weights = new_weights(weights_key)
print("untrained:", uno_agents.evaluate(Agent(weights), "casual", RULES, games=3000, seed=0))
learner = weights, optimizer.init(weights)
games = env.reset(games_key)
for update_key in update_keys:
    learner, games = update(learner, games, update_key)
print("trained:", uno_agents.evaluate(Agent(learner[0]), "casual", RULES, games=30_000, seed=1))
