"""Determinised search: try every legal move in worlds that fit what the seat knows, and pick the one that wins most.

Nothing is learned. "Untrained" is the agent that plays the worlds out, and "trained" is the search on top of it.
From this folder it enters the benchmark as `uno-party tournament determinised_search:Searcher --suite small`.
"""

import numpy as np

import uno_agents
from uno_env import Rules

VIEWS_AT_ONCE = 16


class Searcher:
    def __init__(self, worlds: int = 64) -> None:
        self.worlds = worlds
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def decide(self, views: uno_agents.Views) -> np.ndarray:
        parts = np.split(np.arange(len(views)), range(VIEWS_AT_ONCE, len(views), VIEWS_AT_ONCE))
        return np.concatenate([self.search(views.take(part)) for part in parts])

    def search(self, views: uno_agents.Views) -> np.ndarray:
        """A view's moves are all tried in the same worlds with the same luck, so that only the move differs."""
        view, action = np.nonzero(views.action_mask)
        world = (view[:, None] * self.worlds + np.arange(self.worlds)).ravel()
        seed = self.random.integers(2**32)
        games = views.resample(self.worlds, seed).take(world)
        games.step(action.repeat(self.worlds))
        winners = uno_agents.play_out(games, "casual", seed + world).reshape(-1, self.worlds)
        wins = np.full(views.action_mask.shape, -1)
        wins[view, action] = (winners == views.seat[view, None]).sum(axis=1)
        return wins.argmax(axis=1)


if __name__ == "__main__":
    rules = Rules("classic", num_players=2)
    print("untrained:", uno_agents.evaluate("casual", "casual", rules, games=1000, seed=0))
    print("trained:", uno_agents.evaluate(Searcher(), "casual", rules, games=400, seed=0))
