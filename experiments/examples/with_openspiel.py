"""OpenSpiel's ISMCTS bot plays short games against a random one. With two simulations it has hardly searched.

python with_openspiel.py [GAMES]
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts
from scipy.stats import binomtest

from uno_env.openspiel import GAME_NAME

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 120

game = pyspiel.load_game(GAME_NAME, {"edition": "classic", "players": 2, "hand_size": 3, "max_turns": 30})
random, sampler = np.random.RandomState(0), pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)


def lift(simulations: int, games: int = GAMES) -> str:
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, random), 1.0, simulations, random_state=random)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, sampler))  # Its own has no seed.
    wins = 0
    for seat in [0, 1] * (games // 2):
        state = game.new_initial_state()
        while not state.is_terminal():  # Chance is uniform, so it is sampled as the opponent is.
            ours = state.current_player() == seat
            state.apply_action(bot.step(state) if ours else random.choice(state.legal_actions()))
        wins += state.returns()[seat] == 1
    low, high = binomtest(wins, games).proportion_ci(method="wilson")
    return f"{2 * wins / games:.3f} (95% interval {2 * low:.3f} to {2 * high:.3f}; {games} games)"


print("untrained:", lift(simulations=2))
print("trained:", lift(simulations=30))
