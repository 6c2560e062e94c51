"""The whole truth as one flat array, for centralised critics. No player may be given it."""

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._encoding.layout import BLUFF_COLOR, HIGHEST, MOST
from uno_env._engine.actions import MAX_PLAYERS, NUM_ACTIONS, PHASE_NAMES
from uno_env._engine.cards import NUM_KINDS
from uno_env._engine.table import MAX_CARDS
from uno_env._game.game import Game
from uno_env._game.position import sealed_answers

_HIGHEST = np.concatenate(
    [
        HIGHEST,
        [MAX_PLAYERS - 1, len(PHASE_NAMES) - 1, 1],
        np.ones(MAX_PLAYERS),
        np.full(MAX_PLAYERS, NUM_ACTIONS),
        np.full(MAX_PLAYERS * NUM_KINDS, MOST),
        np.full(MAX_CARDS, NUM_KINDS),
    ]
).astype(np.uint8)


def state_space() -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(np.zeros_like(_HIGHEST), _HIGHEST, dtype=np.uint8)


def state_of(game: Game) -> NDArray[np.uint8]:
    """The turn player's observation, and then the secrets, with seats counted from that player."""
    table, sealed = game._table, sealed_answers(game._table)
    turn, players = int(table.turn), int(table.num_players)
    seats = (turn + table.direction * np.arange(players)) % players
    waiting, answers = np.zeros((2, MAX_PLAYERS), np.uint8)
    hands, pile = np.zeros((MAX_PLAYERS, NUM_KINDS), np.uint8), np.zeros(MAX_CARDS, np.uint8)
    waiting[:players] = (int(table.waiting) >> seats) & 1
    answers[:players] = [sealed.get(seat, -1) + 1 for seat in seats.tolist()]
    hands[:players] = table.hands[seats]
    pile[: table.draw_size] = table.draw_pile[: table.draw_size][::-1] + 1
    observation = game._observe(turn, False)["observation"]
    facts = np.array([turn, table.phase, table.bluffed and observation[BLUFF_COLOR] > 0], np.uint8)
    return np.concatenate([observation, facts, waiting, answers, hands.ravel(), pile])
