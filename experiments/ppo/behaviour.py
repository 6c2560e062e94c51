"""What an agent does differently from `heuristic`, asked the same questions among `heuristic` opponents; how its games
among its own copies go; what its signals say; and whether the score of a match changes its play.

python experiments/ppo/behaviour.py [AGENT]
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import uno_agents
from uno_env import BatchEnv, Rules
from uno_env.encoding import ACTION_NAMES, PHASE_NAMES, SECTIONS, split

DRAW, PASS, CHALLENGE, UNO, SELF, WILD, DRAW_FOUR, DRAWN_TOGETHER = map(
    ACTION_NAMES.index, ("draw", "pass", "challenge", "uno", "seat:+0", "wild", "wild-draw-four", "wild-drawn-together")
)


@dataclass(frozen=True)
class Settings:
    players: int = 8
    tables: int = 2000
    steps: int = 200
    own_games: int = 4000
    seed: int = 9001


def habits(observations: np.ndarray, masks: np.ndarray, actions: np.ndarray) -> Iterator[tuple]:
    """Each habit's name, the decisions at which it could show, and those at which it did."""
    seen, rows = split(observations.astype(int)), np.arange(len(actions))
    turn, drawn, speed, point, target, penalty, uno, color = (
        seen["question"][:, 0] == PHASE_NAMES.index(name)
        for name in ("turn", "drawn", "speed", "point", "target", "penalty", "uno", "color")
    )
    sizes = seen["hand_size"]
    hand_size, fewest = sizes[:, 0], np.where(sizes[:, 1:] > 0, sizes[:, 1:], 999).min(axis=1)
    place = np.clip(actions - SELF, 0, 15)
    by_color = seen["hand"][:, :WILD].reshape(-1, 4, 14).sum(axis=2)
    colored, wilds = masks[:, :WILD].any(axis=1), masks[:, WILD:64].any(axis=1)
    could_bluff = turn & (masks[:, DRAW_FOUR] > 0) & (by_color[rows, seen["color"][:, 0] - 1] > 0)
    linking = target & (seen["top"][:, 0] == DRAWN_TOGETHER)
    named = np.clip(actions - 64, 0, 3)
    yield "Points at a smallest hand", point, sizes[rows, place] == fewest
    yield "Links a smallest hand", linking & (seen["target"][:, 0] == 0), (sizes[rows, place] == fewest) & (place > 0)
    yield "Links itself", linking, place == 0
    yield "Bluffs a Wild Draw Four when it could", could_bluff, actions == DRAW_FOUR
    yield "Challenges a Wild Draw Four", penalty, actions == CHALLENGE
    yield "Draws with a coloured card playable", turn & colored, actions == DRAW
    yield "Draws with only wilds playable", turn & wilds & ~colored, actions == DRAW
    yield "Keeps a playable drawn wild", drawn & wilds, actions == PASS
    yield "Keeps a playable drawn coloured card", drawn & colored, actions == PASS
    yield "Plays a wild with a coloured card playable", turn & wilds & colored, (actions >= WILD) & (actions < 64)
    yield "Names a colour that it holds most of", color, by_color[rows, named] == by_color.max(axis=1)
    yield "Declines a Speed Play", speed, actions == PASS
    yield "Declines a Speed Play with four cards or more", speed & (hand_size >= 4), actions == PASS
    yield "Calls UNO", uno, actions == UNO


def among_copies(name, rules: Rules, games: int) -> dict[str, float]:
    agent = uno_agents.load(name)
    env = BatchEnv(games, Settings.seed, rules=rules, history=agent.history)
    step, going, (choices, largest), cut_off = env.reset(), np.ones(games, bool), np.zeros((2, games)), 0
    while going.any():
        choices += going & (step.action_mask.sum(axis=1) > 1)
        largest = np.maximum(largest, going * split(step.observation)["hand_size"].max(axis=1))
        actions, events = env.sample_actions(), env.events()[going] if agent.history else None
        actions[going] = agent.act(step.observation[going], step.action_mask[going], env.context()[going], events)
        step = env.step(actions)
        cut_off, going = cut_off + (going & step.truncated).sum(), going & ~step.truncated & ~step.terminated
    return {"cut off": int(cut_off), "median choices": np.median(choices), "median largest hand": np.median(largest)}


def decisions(agent, rules: Rules, steps: int) -> Iterator[tuple]:
    """The arguments of `act`, and its answer, for one seat of each table among `heuristic`."""
    env = BatchEnv(Settings.tables, Settings.seed, rules=rules, history=agent.history, opponents={"heuristic": 1})
    step = env.reset()
    for _ in range(steps):
        seen = step.observation, step.action_mask, env.context(), env.events() if agent.history else None
        yield seen, (actions := agent.act(*seen))
        step = env.step(actions)


def signals(agent, rules: Rules) -> dict[str, float]:
    """The share of its signals that are a pass. Of the rest, the shares that name a colour of each kind."""
    found = []
    for (observations, *_), actions in decisions(agent, rules, Settings.steps):
        seen = split(observations[asked := split(observations)["question"][:, 0] == PHASE_NAMES.index("signal")])
        held, named = seen["hand"][:, :WILD].reshape(-1, 4, 14).sum(axis=2), np.clip(actions[asked] - 64, 0, 3)
        of_named = held[np.arange(len(held)), named]
        found.append(
            [actions[asked] == PASS, of_named == held.max(axis=1), of_named == 0, named + 1 == seen["color"][:, 0]]
        )
    passes, *kinds = np.concatenate(found, axis=1)
    shares = (kind[~passes].mean() if not passes.all() else 0 for kind in kinds)
    return {"signals": len(passes), "pass": passes.mean()} | dict(
        zip(("most", "none", "in force"), shares, strict=True)
    )


def moved_by_score(agent, rules: Rules) -> dict[str, float]:
    """The share of its choices in a match that differ from what it would do in a single round."""
    changed = []
    for (observations, masks, *rest), actions in decisions(agent, rules, Settings.steps):
        single = observations.copy()
        single[:, SECTIONS["target_hundreds"]] = single[:, SECTIONS["target_units"]] = 0
        changed.append((agent.act(single, masks, *rest) != actions)[masks.sum(axis=1) > 1])
    return {"choices": len(np.concatenate(changed)), "changed": np.concatenate(changed).mean()}


def main(name: str, settings: Settings) -> None:
    agent, heuristic = uno_agents.load(name), uno_agents.load("heuristic")
    counts: dict[str, np.ndarray] = {}
    for (observations, masks, *_), played in decisions(agent, Rules(num_players=settings.players), settings.steps):
        for column, actions in enumerate((played, heuristic.act(observations, masks))):
            for habit, could, did in habits(observations, masks, actions):
                counts.setdefault(habit, np.zeros((2, 2)))[column] += could.sum(), (could & did).sum()
    print(f"| Habit | Decisions | `{name}` | `heuristic` |\n|---|--:|--:|--:|")
    for habit, ((chances, ours), (_, theirs)) in counts.items():
        print(f"| {habit} | {chances:,.0f} | {ours / chances:.1%} | {theirs / chances:.1%} |")
    for rules in (Rules("classic", num_players=2), *(Rules(num_players=players) for players in (2, 3, 8, 16))):
        print(rules.edition, rules.num_players, among_copies(name, rules, settings.own_games), flush=True)
    print("Signals:", signals(agent, Rules("classic", num_players=4, teams=2, signals=True)))
    print("The score:", moved_by_score(agent, Rules("classic", num_players=4, target_score=250)))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "ppo", Settings())
