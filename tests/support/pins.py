"""Seeded games and their words, as digests. Only public names are used, so that any release can make them.

In tests/, `python -m support.pins` writes the stored digests anew. That is right only for a change that is meant to
alter seeded games or wording, and that the changelog announces.
"""

import functools
import hashlib
import json
import random
import tempfile
from pathlib import Path

import gymnasium
import numpy as np

import uno_agents
import uno_env
from support.games import EVERY_WILD, FIXTURES, VARIANTS, lively_move, walk
from uno_agents.apps import replay
from uno_env import BatchEnv, Rules, encoding

FILE = FIXTURES / "pins-v0.json"

# Observations are pinned only under the rules that they show in full.
PLAIN_RULES = {
    "party": Rules(num_players=6, max_turns=120),
    "duel": Rules("classic", num_players=2, stacking=True, target_score=60, max_turns=120),
}
RULES = PLAIN_RULES | {
    "teams": Rules(num_players=6, teams=2, signals=True, max_turns=120),
    "house": Rules("classic", seven_zero=True, draw_until_playable=True, stacking="mixed", max_turns=120),
}


class ByHand:
    """A Python agent whose choice depends on its hand."""

    def act(self, observations, action_masks):
        hands = observations[:, encoding.SECTIONS["hand"]]
        legal = [np.flatnonzero(mask) for mask in action_masks]
        return [actions[hand.argmax() % len(actions) // 2] for hand, actions in zip(hands, legal, strict=True)]


class ByHistory:
    """A Python agent that is given views."""

    def decide(self, views):
        return [self._move(view.legal_moves(), view.history()) for view in views]

    def _move(self, moves, history):
        return moves[len(history) % len(moves) // 2]


AGENTS = {
    "default": lambda: None,
    "act": ByHand,
    "decide": ByHistory,
    "search-heuristic": lambda: uno_agents.load("search", budget=16, prior="heuristic"),
    "search-ppo-2": lambda: uno_agents.load("search", budget=8, prior="ppo-2"),
    "ppo-2-sampling": lambda: uno_agents.load("ppo-2", sample=True),
}


def agent_named(name):
    return AGENTS[name]() if name in AGENTS else name


def digest(values):
    text = json.dumps(values, default=lambda array: array.tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def shown(observation, rules):
    return observation if rules in PLAIN_RULES.values() else None


def rounded(rewards):
    return np.round(np.asarray(rewards, float), 4) + 0.0  # The sum turns -0.0 into 0.0.


def pick(mask, chance):
    """One of the first two legal actions, which are cards if there are any."""
    return chance.choice(np.flatnonzero(mask)[:2].tolist())


def in_game(rules, agent, seed):
    for game in walk(rules, seed):
        yield game.seat, game.legal_moves(), shown(game.observe(0), rules)
    yield game.moves, game.winner


def with_choose(rules, agent, seed):
    game = uno_env.Game(rules, seed)
    agent = uno_agents.load(agent) if isinstance(agent, str) else agent
    for _ in range(60):
        if game.seat is not None:
            game.play(uno_agents.choose(agent, game))
    yield game.moves


def in_aec(rules, agent, seed):
    env = uno_env.env(rules=rules, reward="dense")
    chance = random.Random(seed)
    env.reset(seed=seed)
    for name in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        action = None if terminated or truncated else pick(seen["action_mask"], chance)
        yield name, action, rounded(reward), terminated, truncated, shown(seen, rules)
        env.step(action)
    yield env.unwrapped.game.winner


def in_gymnasium(rules, agent, seed):
    env = gymnasium.make("uno_env:UnoParty-v0", rules=rules, opponents=agent)
    chance = random.Random(seed)
    for start in (seed, None):
        observation, info = env.reset(seed=start)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, info = env.step(pick(info["action_mask"], chance))
            yield rounded(reward), terminated, truncated, shown(observation, rules)
        yield env.unwrapped.seat, env.unwrapped.game.moves, env.unwrapped.game.winner


def in_vector(rules, agent, seed):
    envs = gymnasium.make_vec("uno_env:UnoParty-v0", num_envs=3, rules=rules, opponents=agent, reward="dense")
    chance = random.Random(seed)
    observations, info = envs.reset(seed=seed)
    for _ in range(40):
        actions = np.array([pick(mask, chance) for mask in info["action_mask"]])
        observations, rewards, terminated, truncated, info = envs.step(actions)
        yield actions, rounded(rewards), terminated, truncated, shown(observations, rules)


def in_batch(rules, agent, seed):
    opponents = None if agent is None else {agent: 3, "self": 1}
    batch = BatchEnv(3, seed=seed, rules=rules, opponents=opponents, reward="dense")
    chance = random.Random(seed)
    step = batch.reset()
    for _ in range(200 if agent is None else 50):
        actions = np.array([pick(mask, chance) for mask in step.action_mask])
        step = batch.step(actions)
        yield actions, step.seat, rounded(step.rewards), step.terminated, step.truncated, shown(step.observation, rules)


def in_play(rules, agent, seed):
    others = ["heuristic", "casual", "bluffer", "counter", "random"][: rules.num_players - 1]
    results = uno_agents.play([agent, *others], rules, games=4, seed=seed)
    yield results.winners, results.turns, rounded(results.rewards)


def in_evaluate(rules, agent, seed):
    with tempfile.TemporaryDirectory() as folder:
        lift = uno_agents.evaluate(agent, "heuristic", rules, games=2, seed=seed, records=folder, record_games=2)
        games = [uno_env.Game.load(path) for path in sorted(Path(folder).glob("*.json"))]
    assert len(games) == 2
    yield lift.wins, lift.games, [(game.moves, game.winner) for game in games]


_OPPONENTS = ["default", "heuristic", "signaller", "ppo-2", "ppo-2-sampling", "act", "decide"]
_MEASURED = [
    "signaller",
    "grudge",
    "ppo-2",
    "ppo-2-sampling",
    "ppo-1",
    "search-heuristic",
    "search-ppo-2",
    "act",
    "decide",
]
WAYS = {
    "game": (in_game, ["default"]),
    "aec": (in_aec, ["default"]),
    "choose": (with_choose, ["signaller", "ppo-2", "ppo-2-sampling", "act", "decide"]),
    "gymnasium": (in_gymnasium, _OPPONENTS),
    "vector": (in_vector, _OPPONENTS),
    "batch": (in_batch, _OPPONENTS),
    "play": (in_play, _MEASURED),
    "evaluate": (in_evaluate, ["signaller", "ppo-2", "ppo-1", "search-heuristic"]),
}
CASES = [f"{way} {agent}" for way, (_, agents) in WAYS.items() for agent in agents]


def uses_a_network(case):
    return "ppo" in case


def games_of(case):
    """For each of the rules, a digest for each seed. A network has several seeds, as one may differ by rounding."""
    way, agent = case.split()
    run = WAYS[way][0]
    seeds = (1, 2, 3) if uses_a_network(case) else (1,)
    return {
        name: [digest(list(run(rules, agent_named(agent), seed))) for seed in seeds] for name, rules in RULES.items()
    }


_FEW_CARDS = dict.fromkeys(encoding.CARD_NAMES, 0) | {"red-1": 4, "blue-2": 4, "green-3": 3, "wild-draw-four": 12}
TOLD_RULES = {
    "party": Rules(num_players=5, hand_size=4, speed_play="everyone", max_turns=40),
    "wilds": Rules("zelda", num_players=3, hand_size=5, deck=EVERY_WILD, blank_rule="swap-hands", max_turns=40),
    "variants": Rules(num_players=4, hand_size=4, deck={"red-0": 8, "blue-7": 8}, max_turns=30, **VARIANTS),
    "few-cards": Rules("classic", num_players=3, hand_size=3, deck=_FEW_CARDS, stacking=True, max_turns=20),
    "match": Rules("party-2025", num_players=2, hand_size=2, must_play=True, turn_player_speed=0, target_score=60),
}


@functools.cache
def _told_games(name):
    """A few whole games, and every prompt in them."""
    env = uno_agents.TextEnv(None, rules=TOLD_RULES[name])
    games, prompts = [], []
    for seed in range(3):
        chance = random.Random(seed)
        prompts.append(env.reset(seed=seed)[0])
        while env.game.seat is not None:
            prompts.append(env.step(f"Move: {lively_move(env.game, chance)}")[0])
        games.append(env.game.copy())
    return [*games, _forfeited(TOLD_RULES[name])], prompts


def _forfeited(rules):
    env = uno_env.env(rules=rules, illegal_action="lose")
    env.reset(seed=0)
    env.step(encoding.ACTION_NAMES.index("catch"))
    return env.unwrapped.game


def events_of(name):
    games = _told_games(name)[0]
    return [event for game in games for seat in range(game.rules.num_players) for event in game.history(seat)]


def _story(game, seat):
    with tempfile.TemporaryDirectory() as folder:
        replay(game, Path(folder, "game.txt"), seat)
        return Path(folder, "game.txt").read_text(encoding="utf-8")


def _screens(game, seat):
    env = uno_env.env("ansi", rules=game.rules, render_seat=seat)
    env.reset(seed=game.seed)
    for move in game.moves:
        env.step(env.unwrapped.game.action_of(move))
        yield env.render()


def words_of(name):
    games, prompts = _told_games(name)
    return {
        "events": digest([str(event) for event in events_of(name)]),
        "prompts": digest(prompts),
        "stories": digest([_story(game, seat) for game in games for seat in (None, 0)]),
        "screens": digest([list(_screens(games[0], seat)) for seat in ("asked", "all")]),
    }


def examples():
    """The first sentence for each kind of event."""
    found = {}
    for name in TOLD_RULES:
        for event in events_of(name):
            found.setdefault(event.kind, str(event))
    return found


def _write():
    parts = {
        "games": {case: games_of(case) for case in CASES},
        "words": {name: words_of(name) for name in TOLD_RULES},
        "examples": examples(),
    }
    blocks = []
    for part, entries in parts.items():
        lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
        blocks.append(f'"{part}": {{\n{lines}\n}}')
    FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    _write()
