"""Our figures beside those of a separate implementation of the rules, for `party-2022`."""

import argparse

import numpy as np

import uno_agents
from uno_env import BatchEnv, Rules

REFERENCE = {
    "Questions per game, all casual": (146.9, 176.9, 334.8),
    "Questions per game, all heuristic": (136.5, 165.6, 300.4),
    "Lift of heuristic among casual": (1.66, 1.72, 1.99),
    "Lift of casual among heuristic": (0.60, 0.60, 0.60),
    "Share of random games cut off": (0.50, 0.48, 0.28),
}
PLAYERS = (6, 8, 16)


def first_games(name: str, rules: Rules, tables: int) -> tuple[np.ndarray, np.ndarray]:
    """The length of each table's first game, and whether it was cut off."""
    batch, agent = BatchEnv(tables, 0, rules=rules), uno_agents.load(name)
    step, lengths, cut_off, playing = batch.reset(), np.zeros(tables), np.zeros(tables, bool), np.ones(tables, bool)
    while playing.any():
        step = batch.step(agent.act(step.observation, step.action_mask))
        lengths += playing
        cut_off |= playing & step.truncated
        playing &= ~(step.terminated | step.truncated)
    return lengths, cut_off


def figures(rules: Rules, games: int) -> list[tuple[float, float]]:
    """Each row of REFERENCE, as a mean and the half-width of its 95% interval."""

    def mean(values: np.ndarray) -> tuple[float, float]:
        return values.mean(), 1.96 * values.std() / len(values) ** 0.5

    def lift(agent: str, against: str) -> tuple[float, float]:
        found = uno_agents.evaluate(agent, against, rules, games, seed=1)
        return found.lift, (found.interval[1] - found.interval[0]) / 2

    lengths = [mean(first_games(name, rules, games // 8)[0]) for name in ("casual", "heuristic")]
    cut_off = mean(first_games("random", rules, games // 32)[1])
    return [*lengths, lift("heuristic", "casual"), lift("casual", "heuristic"), cut_off]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=96_000, help="for a lift; fewer for the other rows")
    games = parser.parse_args().games
    for column, players in enumerate(PLAYERS):
        for (name, theirs), (ours, margin) in zip(
            REFERENCE.items(), figures(Rules(num_players=players), games), strict=True
        ):
            print(f"{name}, {players} players: {ours:.3f} ±{margin:.3f} (reference {theirs[column]})")
