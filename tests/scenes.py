"""Games to look at, for the tests of rendering, `play` and `replay`."""

import functools
import random
import re

import uno_agents
from uno_env import Game, Rules
from uno_env._engine.cards import CARD_NAMES
from uno_env._engine.moves import PHASE_NAMES

EVERY_CARD = {"wild-force": 5, "wild-triforce": 3, "wild-super-absorbency": 3}


def walk(rules, seed, whims=0.15):
    """A game at each of its positions, the last too. Mostly `casual` plays; the whims reach the rare questions."""
    game, agent, chance = Game(rules, seed), uno_agents.load("casual", seed), random.Random(seed)
    while game.seat is not None:
        yield game
        whim = chance.random() < (0.5 if game.phase in ("uno", "penalty") else whims)
        game.play(chance.choice(game.legal_moves()) if whim else uno_agents.choose(agent, game))
    yield game


def finished(rules, seed):
    *_, game = walk(rules, seed)
    return game


@functools.cache
def in_every_phase(players):
    """A game for each phase, and one just after the fingers have gone up."""
    found = {}
    for seed in range(100):
        last = None
        for game in walk(Rules(num_players=players, deck=EVERY_CARD, blank_rule="swap-hands"), seed):
            name = "pointed" if last == "point" != game.phase else game.phase
            if name not in found or (game.position()["link"] and not found[name].position()["link"]):
                found[name] = game.copy()
            last = game.phase
        if len(found) > len(PHASE_NAMES):
            return found
    raise AssertionError(f"Only reached {sorted(found)}")


def with_big_hand(players, size):
    hands = [[CARD_NAMES[card * 5 % 63] for card in range(size)], *[["red-1"]] * (players - 1)]
    return Game.from_position(Rules(num_players=players), hands, "blue-5", draw_pile=[], link=[0, 1])


def cards_named(text):
    return set(re.findall(r"[a-z]+(?:-[a-z0-9]+)*", text)) & set(CARD_NAMES)
