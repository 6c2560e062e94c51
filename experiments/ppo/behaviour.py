"""What an agent does differently from `heuristic`, asked the same questions among `heuristic` opponents,
and how its games among its own copies go.

python experiments/ppo/behaviour.py [AGENT]
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import gymnasium
import numpy as np

import uno_agents
from uno_env import BatchEnv, Rules
from uno_env.encoding import ACTION_NAMES, PHASE_NAMES, split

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
    own, fewest = sizes[:, 0], np.where(sizes[:, 1:] > 0, sizes[:, 1:], 999).min(axis=1)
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
    yield "Declines a Speed Play with four cards or more", speed & (own >= 4), actions == PASS
    yield "Calls UNO", uno, actions == UNO


def among_copies(name, rules: Rules, games: int) -> dict[str, float]:
    agent, env = uno_agents.load(name), BatchEnv(games, Settings.seed, rules=rules)
    env.reset()
    going, rows, (choices, largest), cut_off = env.games(), np.arange(games), np.zeros((2, games)), 0
    while len(rows):
        observations, masks = going.observe()
        choices[rows] += masks.sum(axis=1) > 1
        largest[rows] = np.maximum(largest[rows], split(observations)["hand_size"].max(axis=1))
        going.step(agent.act(observations, masks * (going.seat >= 0)[:, None]))
        if (going.seat < 0).mean() > 0.2:
            cut_off += ((going.seat < 0) & (going.winner < 0)).sum()
            rows, going = rows[going.seat >= 0], going.take(np.flatnonzero(going.seat >= 0))
    return {"cut off": int(cut_off), "median choices": np.median(choices), "median largest hand": np.median(largest)}


def main(name: str, settings: Settings) -> None:
    agent, heuristic = uno_agents.load(name), uno_agents.load("heuristic")
    envs = gymnasium.make_vec(
        "uno_env:UnoParty-v0", settings.tables, opponents=uno_agents.load("heuristic"), num_players=settings.players
    )
    observations, info = envs.reset(seed=settings.seed)
    counts: dict[str, np.ndarray] = {}
    for _ in range(settings.steps):
        masks = info["action_mask"]
        answers = [player.act(observations, masks) for player in (agent, heuristic)]
        for column, actions in enumerate(answers):
            for habit, could, did in habits(observations, masks, actions):
                counts.setdefault(habit, np.zeros((2, 2)))[column] += could.sum(), (could & did).sum()
        observations, _, _, _, info = envs.step(answers[0])
    print(f"| Habit | Decisions | `{name}` | `heuristic` |\n|---|--:|--:|--:|")
    for habit, ((chances, ours), (_, theirs)) in counts.items():
        print(f"| {habit} | {chances:,.0f} | {ours / chances:.1%} | {theirs / chances:.1%} |")
    for rules in (Rules("classic", num_players=2), *(Rules(num_players=players) for players in (2, 3, 8, 16))):
        print(rules.edition, rules.num_players, among_copies(name, rules, settings.own_games), flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "ppo", Settings())
