"""The fixed positions, each with what every legal move is worth. experiments/studies/positions.py made them."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from uno_agents._arena.lift import Z_95
from uno_env import Game, Rules

FORMAT = "uno-env-positions"
VERSION = 1
PATH = Path(__file__).with_name(f"positions-v{VERSION}.json")


class Position(NamedTuple):
    game: Game
    values: dict[str, float]
    """Each legal move's chance of winning."""

    def loss(self, move: str) -> float:
        return max(self.values.values()) - self.values[move]

    def expected_loss(self, agent: Any) -> float:
        seen = {name: array[None] for name, array in self.game.observe(self.game._asked).items()}
        odds = agent.probabilities(SimpleNamespace(**seen))[0]
        return float(sum(odds[self.game.action_of(move)] * self.loss(move) for move in self.values))


@functools.cache
def positions() -> list[Position]:
    """The phases take turns, so that the first few are a fair sample."""
    stored, found = json.loads(PATH.read_bytes()), []
    setups = [Rules(**options) for options in stored["setups"]]
    for own in stored["positions"]:
        game = Game(setups[own["setup"]], own["seed"])
        for action in bytes.fromhex(own["actions"]):
            game.play(game.move_of(action))
        found.append(Position(game, own["values"]))
    return found


def mean_of(values: Sequence[float]) -> dict[str, Any]:
    mean, margin = float(np.mean(values)), Z_95 * float(np.std(values, ddof=1)) / len(values) ** 0.5
    return {"value": mean, "interval": [mean - margin, mean + margin]}
