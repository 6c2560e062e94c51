"""Contexts and teams' rewards, in every environment."""

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test

import uno_env
from support.games import FILLER, ROOT, VARIANTS, moments, play, position
from uno_env import BatchEnv, GameBatch, InputError, Rules, encoding

RULES = Rules("classic", max_turns=60, **VARIANTS)


def sections(game, seat):
    return {name: game.context(seat)[part].tolist() for name, part in encoding.CONTEXT_SECTIONS.items()}


def test_a_context_has_the_deck_the_options_and_each_places_team_and_signal():
    rules = VARIANTS | {"teams": 3, "deck": {"wild": 9}}
    game = play(position([FILLER] * 6, rules=rules, turn=1, direction=-1), "color:green")
    seen = sections(game, 3)
    assert seen["deck"] == [game.rules.cards().get(name, 0) for name in encoding.CARD_NAMES]
    assert (seen["team"], seen["signal"]) == ([1, 2, 3, 1, 2, 3] + [0] * 10, [0, 0, 3] + [0] * 13)
    expected = {"teams": 3, "signals": 1, "seven_zero": 1, "draw_until_playable": 1, "stacking": 2, "hand_size": 7}
    expected |= {"blank_rule": 3, "blank_draw": 3, "blank_who": 1, "blank_skip": 1, "blank_reverse": 1}
    assert {name: seen[name][0] for name in expected} == expected
    plain = sections(position([FILLER] * 3), 0)
    assert plain["team"] == [1, 2, 3] + [0] * 13 and not any(plain[name][0] for name in expected.keys() - {"hand_size"})


def test_the_manual_gives_every_section_of_a_context_at_its_place():
    manual = (ROOT / "docs" / "observations.md").read_text().partition("## The context")[2]
    assert all(f"`{name}` | {part.start}" in manual for name, part in encoding.CONTEXT_SECTIONS.items())
    covered = [index for part in encoding.CONTEXT_SECTIONS.values() for index in range(part.start, part.stop)]
    assert covered == [*range(encoding.CONTEXT_SIZE)]


def test_batches_and_views_have_the_contexts_of_their_games():
    batch = BatchEnv(12, 0, rules=[RULES, Rules(num_players=3)])
    batch.reset()
    for _ in range(25):
        batch.step(batch.sample_actions())
    expected = [game.context(game.seat) for game in batch.games()]
    assert all(
        np.array_equal(found, expected) for found in (batch.context(), batch.views().context, batch.games().context())
    )
    assert batch.context()[:, encoding.CONTEXT_SECTIONS["signal"]].any()
    games = GameBatch(moments(1))
    assert np.array_equal(games.context(1), [game.context(1) for game in moments(1)])
    assert np.array_equal(games.context().any(axis=1), games.seat >= 0)


@pytest.mark.parametrize("history", [0, 5])
@pytest.mark.parametrize("make", [uno_env.env, uno_env.parallel_env])
def test_pettingzoo_gives_a_seat_its_context(make, history):
    game = play(position([FILLER] * 4, rules=VARIANTS), "color:blue")
    for flat in (False, True):
        env = make(rules=game.rules, context=True, history=history, flat=flat)
        first = env.reset(options={"game": game})
        seen = env.observe("player_2") if first is None else first[0]["player_2"]
        assert seen in env.observation_space("player_2")
        assert np.array_equal(seen[-encoding.CONTEXT_SIZE :] if flat else seen["context"], game.context(2))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("context", [False, True])
def test_pettingzoos_own_checks_pass_with_every_variant(context):
    api_test(uno_env.env(rules=RULES, context=context, history=8), num_cycles=300)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_gymnasium_gives_the_learner_its_context(mode):
    options = {"rules": RULES.replace(max_turns=8), "context": True, "opponents": "signaller", "seat": 3}
    one, many = (
        gymnasium.make("UnoParty-v0", **options),
        gymnasium.make_vec("UnoParty-v0", 3, autoreset_mode=mode, **options),
    )
    seen, _ = one.reset(seed=0)
    assert seen in one.observation_space and np.array_equal(seen["context"], one.game.context(3))
    assert seen["context"][encoding.CONTEXT_SECTIONS["signal"]].any()
    rows, info = many.reset(seed=0)
    for _ in range(20):
        assert rows in many.observation_space and rows["context"][:, encoding.CONTEXT_SECTIONS["teams"]].all()
        rows, *_, info = many.step(info["action_mask"].argmax(axis=1))
    with pytest.raises(InputError, match="reset cannot change context"):
        one.reset(options={"context": False})


def test_spaces_grow_only_for_those_who_ask_so_that_saved_models_still_fit():
    def highest(**options):
        space = gymnasium.make("UnoParty-v0", history=1, **options).observation_space
        return *space["observation"].high[:2], space["events"].high[0, 0]

    assert highest() == highest(teams=2, stacking="mixed") == (11, 11, 35)
    assert highest(signals=True) == highest(seven_zero=True) == highest(context=True) == (12, 12, 38)


def paid(reward, move, **rules):
    hands = ["red-1", "green-1 green-2", "green-4", "wild", "blue-skip", "green-6 green-7 green-8"]
    game = position(hands, rules={"teams": 3, "speed_play": "off"} | rules)
    env = uno_env.env(rules=game.rules, reward=reward, illegal_action="lose")
    env.reset(options={"game": game})
    env.step(game.action_of(move))
    return [*env.rewards.values()]


def test_partners_are_paid_alike_and_the_rewards_sum_to_zero():
    assert paid("win", "red-1") == [1, -0.5, -0.5] * 2
    assert paid("win", "red-1", teams=2) == [1, -1] * 3
    assert paid("win", "catch") == [-1, 0.5, 0.5] * 2
    assert paid("points", "red-1") == [48, -23, -25] * 2
    assert paid("points", "catch") == [-99, 49.5, 49.5] * 2
    assert paid("dense", "draw") == pytest.approx([0.0125, 0.0125, -0.025] * 2)


def test_with_opponents_the_caller_has_one_whole_team():
    batch = BatchEnv(8, 0, rules=Rules(num_players=6, teams=3), opponents={"heuristic": 1})
    step, seats = batch.reset(), []
    for _ in range(12):
        seats.append(step.seat)
        step = batch.step(batch.sample_actions())
        assert not step.terminated.any()
    for table in np.transpose(seats):
        asked = set(table)
        assert len(asked) == 2 and max(asked) - min(asked) == 3
