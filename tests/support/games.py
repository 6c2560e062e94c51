"""Games for tests to look at."""

import functools
import random
import types
from pathlib import Path

import numpy as np

from uno_env import Game, Rules

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
EDITIONS = ["party-2022", "party-2025", "classic", "star-wars", "zelda", "spongebob"]
PHASES = {"speed", "turn", "drawn", "uno", "catch", "target", "guess", "color", "penalty", "pile", "point", "over"}
PHASES |= {"signal"}
EVERY_WILD = {"wild-force": 4, "wild-triforce": 4, "wild-super-absorbency": 4}
VARIANTS = {"teams": 2, "signals": True, "seven_zero": True, "draw_until_playable": True, "stacking": "mixed"}
VARIANTS |= {"blank_rule": {"draw": 3, "who": "chosen", "skip": 1, "reverse": True}}
VARIED_RULES = [
    Rules(num_players=6),
    Rules(num_players=16, hand_size=3),
    Rules(num_players=4, turn_player_speed=0, deck=EVERY_WILD, blank_rule="swap-hands", stacking=True),
    Rules("party-2025", num_players=3, speed_play="everyone", deck=EVERY_WILD, triforce_escape=True, max_turns=60),
    Rules("classic", num_players=2, blank_rule="shuffle-hands", target_score=120, hand_size=4),
    Rules("spongebob", num_players=5, hand_size=14, blank_rule="shuffle-hands", speed_play="holders", max_turns=150),
    Rules(num_players=4, deck={"red-0": 4, "blue-0": 4}, max_turns=80, **VARIANTS),
    Rules("classic", num_players=6, teams=3, seven_zero=True, draw_until_playable=True, must_play=True, max_turns=80),
]
FILLER = ["green-1", "green-2", "green-4"]
PILE = ["yellow-1", "yellow-2", "yellow-4", "yellow-6", "yellow-7", "yellow-8", "yellow-9"] * 2


def position(hands, top="red-5", rules=None, **given):
    """A game with these hands and a dull draw pile. A hand may be written as text."""
    hands = [hand.split() if isinstance(hand, str) else hand for hand in hands]
    return Game.from_position(Rules(num_players=len(hands), **rules or {}), hands, top, **{"draw_pile": PILE} | given)


def play(game, *moves):
    for move in moves:
        game.play(move)
    return game


def lively_move(game, chance):
    """Mostly a card when there is one, so that games end, but sometimes anything."""
    moves = game.legal_moves()
    cards = [move for move in moves if game.action_of(move) < 64]
    if game.phase == "speed" and chance.random() < 0.8:
        return chance.choice([move for move in moves if move in ("pass", game.position()["top"])])
    return chance.choice(cards if cards and chance.random() < 0.9 else moves)


def walk(rules, seed):
    """One game object, before each of its moves and at its end."""
    game, chance = Game(rules, seed), random.Random(seed)
    while game.seat is not None:
        yield game
        game.play(lively_move(game, chance))
    yield game


@functools.cache
def moments(per_phase=4):
    """A seeded sample of games from every phase of every one of VARIED_RULES."""
    chance, chosen = random.Random(0), []
    for rules in VARIED_RULES:
        by_phase = {}
        for seed in range(4):
            for game in walk(rules, seed):
                by_phase.setdefault(game.phase, []).append(game.copy())
        for games in by_phase.values():
            chosen += chance.sample(games, min(per_phase, len(games)))
    assert {game.phase for game in chosen} == PHASES
    return chosen


def all_cards(game):
    found = game.position()
    piles = [*found["hands"], [found["top"]], found["draw_pile"], found["discards"], found["mini_pile"]]
    return sorted(card for pile in piles for card in pile)


def same_arrays(first, second):
    return all(np.array_equal(first[name], second[name]) for name in ("observation", "action_mask"))


def views_of(observation, action_mask, context=None, events=None):
    """Stands in for `Views`, for an agent that reads only arrays."""
    recent = None if events is None else lambda length: events
    return types.SimpleNamespace(observation=observation, action_mask=action_mask, context=context, events=recent)


def arrays_at(game, history=0):
    """The arguments of `act` for the seat asked: its observation, mask, context and any events, as a batch of one."""
    seen = game.observe(game.seat)
    events = game.events(game.seat, history)[None] if history else None
    return seen["observation"][None], seen["action_mask"][None], game.context(game.seat)[None], events
