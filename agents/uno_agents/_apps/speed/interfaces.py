"""The workloads of the environments and of `evaluate`. They use only public names, so they can time any release."""

import itertools
import pkgutil
import random
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import uno_env
from uno_env import Rules

Work = Callable[[], int]
TABLES, STEPS_PER_CALL = 1024, 200


def any_move(mask: Any, chance: random.Random) -> int:
    """`Discrete.sample(mask)` alone takes longer than a step."""
    return int(chance.choice(mask.nonzero()[0].tolist()))


def batch(rules: Rules, tables: int = TABLES, threads: int = 1, device: str = "cpu") -> Work:
    return stepping(uno_env.BatchEnv(tables, 0, rules=rules, num_threads=threads, device=device))


def stepping(env: uno_env.BatchEnv) -> Work:
    tables = env.num_envs
    env.reset()

    def work() -> int:
        env.step(env.sample_actions())
        return tables

    return work


def batch_with_events(rules: Rules) -> Work:
    env = uno_env.BatchEnv(TABLES, 0, rules=rules, history=64)
    env.reset()

    def work() -> int:
        env.step(env.sample_actions())
        return len(env.events())

    return work


def aec_loop(env: Any) -> Work:
    chance = random.Random(0)
    env.reset(seed=0)

    def work() -> int:
        decisions = 0
        for _ in env.agent_iter(STEPS_PER_CALL):
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.reset()
                break
            env.step(any_move(seen["action_mask"], chance))
            decisions += 1
        return decisions

    return work


def aec(rules: Rules) -> Work:
    return aec_loop(uno_env.env(rules=rules))


def parallel_loop(env: Any) -> Work:
    chance, seen = random.Random(0), env.reset(seed=0)[0]

    def work() -> int:
        nonlocal seen
        for _ in range(STEPS_PER_CALL):
            masks = [(name, arrays["action_mask"]) for name, arrays in seen.items()]
            seen = env.step({name: any_move(mask, chance) for name, mask in masks if 1 in mask.tobytes()})[0]
            seen = seen if env.agents else env.reset()[0]
        return STEPS_PER_CALL

    return work


def parallel(rules: Rules) -> Work:
    return parallel_loop(uno_env.parallel_env(rules=rules))


def one_seat(rules: Rules, opponents: str | None = "heuristic") -> Work:
    env, chance = gymnasium.make("UnoParty-v0", opponents=opponents, rules=rules), random.Random(0)
    info = env.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        for _ in range(STEPS_PER_CALL):
            _, _, terminated, truncated, info = env.step(any_move(info["action_mask"], chance))
            info = env.reset()[1] if terminated or truncated else info
        return STEPS_PER_CALL

    return work


def vector(rules: Rules, opponents: str = "ppo-1") -> Work:
    """The learners play their lowest action, which is a card if they can."""
    env = gymnasium.make_vec("UnoParty-v0", TABLES, opponents=opponents, rules=rules)
    info = env.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        info = env.step(info["action_mask"].argmax(axis=1))[-1]
        return TABLES

    return work


class _Acting:
    decisions = 0

    def act(self, observations: Any, action_masks: Any) -> Any:
        self.decisions += len(action_masks)
        return np.argmax(action_masks, axis=1)


class _Deciding:
    decisions = 0

    def decide(self, views: Any) -> Any:
        self.decisions += len(views)
        return np.argmax(views.action_mask, axis=1)


def games_among(rules: Rules, agent: str = "ppo", games: int = 1024) -> Work:
    """Whole games, with one built-in agent in every seat."""
    seeds = itertools.count()
    play = pkgutil.resolve_name("uno_agents:play")
    lineup = [pkgutil.resolve_name("uno_agents:load")(agent)] * rules.num_players
    return lambda: len(play(lineup, rules, games, next(seeds)).winners)


def training(rules: Rules, network: str = "features", **settings: Any) -> Work:
    """The decisions of a few updates, without the time that a run takes to start."""
    train = pkgutil.resolve_name("uno_agents:train")

    def work() -> Any:
        marks = []

        def note(steps: int, agent: Any) -> None:
            marks.append((steps, time.perf_counter()))

        train(network, rules, seed=0, callback=note, **{"steps": 300_000} | settings)
        return tuple(np.subtract(marks[-1], marks[0]))

    return work


def evaluation(rules: Rules, through: str = "decide", games: int = 2048) -> Work:
    """The decisions of an agent that plays its lowest action, among `heuristic`."""
    seeds, evaluate = itertools.count(), pkgutil.resolve_name("uno_agents:evaluate")

    def work() -> int:
        agent = _Deciding() if through == "decide" else _Acting()
        evaluate(agent, "heuristic", rules, games, next(seeds))
        return agent.decisions

    return work
