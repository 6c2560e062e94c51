"""What follows from the declarations of options."""

import random

import numpy as np
import pytest

from support.games import walk
from uno_env import Game, InputError, Rules, encoding
from uno_env._game.rules import OPTIONS, needs_context, needs_variant_inputs, needs_wide_spaces, options_needing_context
from uno_env._testing.soak import random_rules

CLASSIC = Rules("classic")
RULE_BYTES = slice(encoding.SECTIONS["num_players"].start, encoding.SECTIONS["hand"].start)


@pytest.mark.parametrize(
    ("options", "hidden", "is_variant"),
    [
        ({}, [], False),
        ({"speed_play": "everyone", "uno_call": False, "triforce_escape": True, "max_turns": 9}, [], False),
        ({"hand_size": 3}, [], False),
        ({"target_score": 100}, [], True),
        ({"must_play": True}, [], True),
        ({"stacking": True}, [], True),
        ({"blank_rule": "swap-hands"}, [], True),
        ({"deck": {"wild": 4, "wild-force": 0}}, [], True),
        ({"blank_rule": "swap-hands", "deck": {"wild-blank": 4}}, [], True),
        ({"hand_size": 3, "target_score": 100}, ["hand_size"], True),
        ({"deck": {"wild": 5}}, ["deck"], True),
        ({"stacking": "mixed"}, ["stacking"], True),
        ({"blank_rule": {}}, ["blank_rule"], True),
        ({"teams": 2, "signals": True}, ["teams", "signals"], True),
        ({"seven_zero": True}, ["seven_zero"], True),
        ({"draw_until_playable": True}, ["draw_until_playable"], True),
    ],
)
def test_what_some_rules_need(options, hidden, is_variant):
    rules = CLASSIC.replace(**options)
    assert options_needing_context(rules) == hidden
    assert needs_context(rules) == bool(hidden)
    assert needs_variant_inputs(rules) == is_variant


def _matches_that_differ_in(name):
    """In a game of several rounds the size of a deal matters too."""
    match = CLASSIC.replace(rounds=2) if name == "rounds" else CLASSIC.replace(target_score=500)
    found = {match}
    for seed in range(40):
        try:
            found.add(match.replace(**{name: OPTIONS[name].sample(random.Random(seed))}))
        except InputError:
            continue
    return found


@pytest.mark.parametrize("name", OPTIONS)
def test_the_context_is_declared_wherever_it_says_more_than_the_observation(name):
    """Among rules that an observation cannot tell apart, those that need no context must all have the same one."""
    candidates = _matches_that_differ_in(name)
    assert len(candidates) > 1
    contexts = {}
    for rules in candidates:
        game = Game(rules, 0)
        shown = game.observe(0)["observation"][RULE_BYTES].tobytes()
        if not needs_context(rules):
            context = game.context(0).tobytes()
            assert contexts.setdefault(shown, context) == context, f"{name} must declare Needs(context=...)."


def test_wide_spaces_are_declared_wherever_a_game_goes_beyond_the_narrow_ones():
    first_wide_kind = encoding.EVENT_NAMES.index("signal")
    went_beyond = []
    for seed in range(100):
        rules = random_rules(random.Random(seed)).replace(max_turns=20, target_score=None)
        *_, game = walk(rules, seed)
        if np.any(game.events(0, 2000)[:, 0] > first_wide_kind):
            went_beyond.append(rules)
    assert went_beyond
    assert all(needs_wide_spaces(rules) for rules in went_beyond)
    assert not needs_wide_spaces(CLASSIC.replace(teams=2, draw_until_playable=True, stacking="mixed"))
