"""A meta-game: every table of three drawn from four agents, ranked by OpenSpiel's alpha-Rank.

A strategy is an agent, and a payoff is its mean reward in that company. Who sits after whom matters in UNO, so each
position is a population of its own.
"""

import itertools

import numpy as np
from open_spiel.python.egt import alpharank

import uno_agents
from uno_env import Rules

AGENTS, RULES, GAMES = ("casual", "heuristic", "counter", "ppo"), Rules(num_players=3), 1500

tables = list(itertools.product(AGENTS, repeat=RULES.num_players))
rewards = [uno_agents.play(table, RULES, GAMES, seed).rewards.mean(axis=0) for seed, table in enumerate(tables)]
shape = (len(AGENTS),) * RULES.num_players
payoffs = [np.reshape(by_table, shape) for by_table in np.transpose(rewards)]

# The share of the time that evolution spends at each table. With a higher alpha, smaller gains count.
_, _, mass, _, _ = alpharank.compute(payoffs, m=50, alpha=1.0)
for index in np.argsort(-mass)[:3]:
    print(f"table {', '.join(tables[index])}: {mass[index]:.3f}")
seats = {agent: mass @ [table.count(agent) / RULES.num_players for table in tables] for agent in AGENTS}
for rank, agent in enumerate(sorted(AGENTS, key=seats.get, reverse=True), 1):
    print(f"{rank}. {agent}, with {seats[agent]:.1%} of the seats")
