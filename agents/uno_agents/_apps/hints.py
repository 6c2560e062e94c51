"""Hints: an agent's assessment of a decision, made only from what the seat asked knows."""

from typing import NamedTuple

from uno_env import Game
from uno_env._render.scene import Scene
from uno_env._seats.choosing import choose_move
from uno_env._seats.policy import Policy


class Hint(NamedTuple):
    probabilities: list[tuple[str, float]]
    """Moves with their probabilities, likeliest first. An agent that has no `assess` gives only its choice."""
    value: float | None
    """The reward that the agent expects."""

    def text(self, scene: Scene, most: int = 4) -> str:
        """Describe the likeliest moves and the value. The scene must have the view of the seat asked."""
        likeliest = [(scene.words.deed(move, scene.view), chance) for move, chance in self.probabilities[:most]]
        if self.value is None:
            return likeliest[0][0]
        moves = ", ".join(f"{move} {chance:.0%}" for move, chance in likeliest if chance >= 0.005)
        return f"{moves}; value {self.value:+.2f}"


def hint_from(policy: Policy, game: Game) -> Hint:
    """Return the policy's hint for the seat asked."""
    if not policy.has_value:
        return Hint([(choose_move(policy, game), 1.0)], None)
    probabilities, values = policy.assess(policy.observe(game))
    moves = [(move, float(probabilities[0][game.action_of(move)])) for move in game.legal_moves()]
    moves.sort(key=lambda pair: -pair[1])
    return Hint(moves, float(values[0]))
