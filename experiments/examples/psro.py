"""PSRO with exact best responses on `duel-small`, which is the double oracle algorithm.

Each round solves the game between the agents so far, and adds the best response to that solution's mixture. The seats
differ, so an agent's payoff is its mean over both.
"""

import sys

import numpy as np
from scipy import optimize

import uno_agents

GAME = "duel-small"


def advantage(first: uno_agents.Agent, second: uno_agents.Agent) -> float:
    return (uno_agents.payoffs([first, second], GAME)[0] + uno_agents.payoffs([second, first], GAME)[1]) / 2


def equilibrium(payoffs: np.ndarray) -> np.ndarray:
    """Weights that no agent gains against. The game is symmetric and zero-sum, so its value is 0."""
    size = len(payoffs)
    solved = optimize.linprog(np.zeros(size), payoffs, np.zeros(size), np.ones((1, size)), [1], method="highs-ipm")
    return solved.x.clip(0)


def main(target: float = 0.001) -> None:
    population = [uno_agents.load("heuristic")]
    payoffs = np.zeros((1, 1))
    while True:
        mixture = uno_agents.mixture(dict(zip(population, equilibrium(payoffs), strict=True)))
        nash_conv = uno_agents.nash_conv(mixture, GAME)
        print(f"{len(population)} agents: NashConv {nash_conv:.5f}", flush=True)
        if nash_conv <= target:
            return
        response = uno_agents.best_response(mixture, GAME)
        gains = np.array([advantage(response, agent) for agent in population])
        payoffs = np.block([[payoffs, -gains[:, None]], [gains, 0]])
        population.append(response)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
