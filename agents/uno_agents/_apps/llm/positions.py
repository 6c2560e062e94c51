"""The fixed positions, each with what every legal move is worth. experiments/studies/positions.py made them."""

import functools
import json
from pathlib import Path
from typing import NamedTuple

from uno_env import Game, Rules
from uno_env._game.headers import check_header
from uno_env._seats.policy import Policy

FORMAT = "uno-env-positions"
VERSION = 1
PATH = Path(__file__).with_name(f"positions-v{VERSION}.json")


class Position(NamedTuple):
    game: Game
    values: dict[str, float]
    """Each legal move's chance of winning."""

    def loss(self, move: str) -> float:
        """Return the chance of winning that a move gives up, compared with the best move."""
        return max(self.values.values()) - self.values[move]

    def expected_loss(self, policy: Policy) -> float:
        """Return the mean loss of the moves, weighted by the policy's probabilities."""
        probabilities = policy.distribution(policy.observe(self.game))[0]
        return float(sum(probabilities[self.game.action_of(move)] * self.loss(move) for move in self.values))


@functools.cache
def positions() -> list[Position]:
    """Load the positions. Their phases alternate, so that the first few are a fair sample."""
    stored = json.loads(PATH.read_bytes())
    check_header(stored, FORMAT, VERSION)
    setups = [Rules(**options) for options in stored["setups"]]
    found = []
    for entry in stored["positions"]:
        game = Game(setups[entry["setup"]], entry["seed"])
        for action in bytes.fromhex(entry["actions"]):
            game.play(game.move_of(action))
        found.append(Position(game, entry["values"]))
    return found
