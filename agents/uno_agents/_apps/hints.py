"""What an agent makes of a decision, from what the seat asked knows."""

from typing import NamedTuple

from uno_env import Game
from uno_env._render.scene import Scene
from uno_env._seats.choosing import choose_move
from uno_env._seats.policy import Policy


class Opinion(NamedTuple):
    odds: list[tuple[str, float]]
    """Moves with their probabilities, likeliest first. An agent that has no `assess` gives only its choice."""
    value: float | None
    """The reward that it expects."""

    def text(self, scene: Scene, most: int = 4) -> str:
        """The scene has the view of the seat asked."""
        likeliest = [(scene.words.deed(move, scene.view), odds) for move, odds in self.odds[:most]]
        if self.value is None:
            return likeliest[0][0]
        moves = ", ".join(f"{move} {odds:.0%}" for move, odds in likeliest if odds >= 0.005)
        return f"{moves}; value {self.value:+.2f}"


def opinion_of(player: Policy, game: Game) -> Opinion:
    if not player.has_value:
        return Opinion([(choose_move(player, game), 1.0)], None)
    probabilities, values = player.assess(player.observe(game))
    odds = [(move, float(probabilities[0][game.action_of(move)])) for move in game.legal_moves()]
    return Opinion(sorted(odds, key=lambda pair: -pair[1]), float(values[0]))
