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
        return max(self.values.values()) - self.values[move]

    def expected_loss(self, player: Policy) -> float:
        odds = player.distribution(player.observe(self.game))[0]
        return float(sum(odds[self.game.action_of(move)] * self.loss(move) for move in self.values))


@functools.cache
def positions() -> list[Position]:
    """The phases take turns, so that the first few are a fair sample."""
    stored, found = json.loads(PATH.read_bytes()), []
    check_header(stored, FORMAT, VERSION)
    setups = [Rules(**options) for options in stored["setups"]]
    for own in stored["positions"]:
        game = Game(setups[own["setup"]], own["seed"])
        for action in bytes.fromhex(own["actions"]):
            game.play(game.move_of(action))
        found.append(Position(game, own["values"]))
    return found
