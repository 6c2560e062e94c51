"""What the tests of rendering, `play` and `replay` share."""

import functools
import re

import numpy as np

from support.games import EDITIONS, EVERY_WILD, PHASES, position, walk
from uno_agents._cli import main
from uno_env import Rules
from uno_env._engine.cards import CARD_NAMES
from uno_env._render.words import card_words

_SPOKEN = {card_words(card): card for card in sorted(CARD_NAMES, key=len, reverse=True)}


def finished(rules, seed):
    *_, game = walk(rules, seed)
    return game


@functools.cache
def in_every_phase(players):
    """A game for each phase, with a link if one was seen, and one just after the fingers have gone up."""
    found = {}
    rules = Rules(num_players=players, deck=EVERY_WILD, blank_rule="swap-hands", max_turns=120)
    for seed in range(100):
        last = None
        for game in walk(rules.replace(signals=seed == 1), seed):
            name = "pointed" if last == "point" != game.phase else game.phase
            if name not in found or (game.position()["link"] and not found[name].position()["link"]):
                found[name] = game.copy()
            last = game.phase
        if found.keys() > PHASES:
            return found
    raise AssertionError(f"Only reached {sorted(found)}")


def with_big_hand(players, size):
    hand = [CARD_NAMES[card * 5 % 63] for card in range(size)]
    return position([hand, *["red-1"] * (players - 1)], "blue-5", draw_pile=[], link=[0, 1])


def twins_for_seat_0():
    """Two games that seat 0 cannot tell apart. In the second, seat 2 is asked for a Speed Play and lets it go."""
    games = [position(["red-1 blue-2 blue-3", "red-7 green-1 green-2", f"{card} blue-9"]) for card in ("wild", "red-5")]
    assert [game.phase for game in games] == ["turn", "speed"]
    return games


def cards_named(text):
    """By their names for people, or by those of their moves."""
    spoken = re.findall(rf"\b(?:{'|'.join(_SPOKEN)})\b", text)
    return {_SPOKEN[name] for name in spoken} | {*re.findall(r"[a-z]+(?:-[a-z0-9]+)+", text)} & {*CARD_NAMES}


def engine_ids(text):
    """The names of moves, editions and agents, and seats by number."""
    names = [name for name in (*CARD_NAMES, *EDITIONS) if "-" in name] + [
        r"draw-\w+",
        "point-taken",
        "ppo",
        "bloc",
        "heuristic",
        "casual",
    ]
    return set(re.findall(rf"\b(?:{'|'.join(names)}|[Ss]eat[ :]\d+|color:\w+|null|undefined|NaN)\b", text))


def command(*words):
    return main([str(word) for word in words])


class Assessor:
    """An agent whose figures a test can work out: its odds rise with the action, and its value counts its moves."""

    def assess(self, observations, masks):
        odds = masks * np.arange(1.0, masks.shape[1] + 1)
        return odds / odds.sum(axis=1, keepdims=True), masks.sum(axis=1) / 100

    def act(self, observations, masks):
        return self.assess(observations, masks)[0].argmax(axis=1)
