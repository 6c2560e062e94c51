"""Worlds that are dealt from a belief."""

import collections
import itertools

import numpy as np
import pytest

from support.games import FILLER, moments, play, position
from uno_env import BatchEnv, GameBatch, InputError, Rules, encoding
from uno_env._engine.table import bytes_of
from uno_env._seats.views import views_at
from uno_env._testing import invariants, soak

SHAPE = (1, 16, 64)


def made_up_belief(seed, spread=1.0, views=1):
    return np.random.default_rng(seed).normal(0, spread, (views, 16, 64))


def enumerated(game, belief):
    """The exact chance of each other hand and next card in a duel, from every order of the cards that are unseen."""
    truth = game.position()
    hand = truth["hands"][1 - game.seat]
    chances = collections.Counter()
    for order in itertools.permutations(hand + truth["draw_pile"]):
        cards = sorted(encoding.CARD_NAMES.index(name) for name in order[: len(hand)])
        chances[tuple(cards), order[len(hand)]] += np.exp(belief[0, 1, cards].sum())
    return {outcome: weight / chances.total() for outcome, weight in chances.items()}


@pytest.mark.parametrize("spread", [0, 1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_worlds_have_the_stated_distribution_in_the_small_duel(seed, spread):
    batch = BatchEnv(1, seed, rules=Rules.small("duel-small"))
    batch.reset()
    game = batch.games()[0]
    belief = made_up_belief(seed, spread)
    worlds = batch.views().resample(20_000, seed, belief=belief)
    hands = worlds.hands(game.seat)[:, 1]
    next_cards = worlds._batch.tables["draw_pile"][:, len(game.position()["draw_pile"]) - 1]
    outcomes, counts = np.unique(np.column_stack([hands, next_cards]), axis=0, return_counts=True)
    found = {
        (tuple(np.repeat(np.arange(64), row[:-1])), encoding.CARD_NAMES[row[-1]]): count / 20_000
        for row, count in zip(outcomes, counts, strict=True)
    }
    expected = enumerated(game, belief)
    assert found.keys() <= expected.keys()
    assert {outcome: found.get(outcome, 0) for outcome in expected} == pytest.approx(expected, abs=0.012)


def _later_views(rules, steps):
    batch = BatchEnv(6, 0, rules=rules)
    batch.reset()
    for _ in range(steps):
        batch.step(batch.sample_actions())
    return batch.views()


@pytest.mark.parametrize(
    ("rules", "steps"),
    [
        (Rules.small("duel-small"), 3),
        (Rules.small("party-large"), 4),
        (Rules.small("teams-small"), 3),
        (Rules("classic", num_players=3, hand_size=2, must_play=True, draw_until_playable=True), 6),
    ],
)
def test_with_deductions_and_several_hands_they_are_uniform_worlds_weighted_by_the_belief(rules, steps):
    views = _later_views(rules, steps)
    belief = made_up_belief(0, 0.25 if rules.draw_until_playable else 0.5, len(views))  # Large hands have wide weights.
    for row in range(len(views)):
        view = views.take([row])
        uniform = view.resample(12_000, 1).hands(view.seat[0]).astype(float)
        weights = np.exp((uniform[:, 1:] * belief[row, 1:]).sum(axis=(1, 2)))
        believed = view.resample(6000, 2, belief=belief[row : row + 1]).hands(view.seat[0])
        assert believed.mean(axis=0) == pytest.approx(np.average(uniform, 0, weights), abs=0.05)


def test_zeros_give_the_same_distribution_as_no_belief():
    views = _later_views(Rules.small("teams-small"), 3)
    for row in range(len(views)):
        view = views.take([row])
        without, flat = (view.resample(8000, belief=belief).hands() for belief in (None, np.zeros(SHAPE)))
        assert without.mean(axis=0) == pytest.approx(flat.mean(axis=0), abs=0.025)


def test_a_belief_that_knows_the_hands_deals_them_at_a_full_table():
    batch = BatchEnv(4, 0, num_players=8, speed_play="off")
    batch.reset()
    truth = batch.hands()
    worlds = batch.views().resample(10, belief=np.where(truth > 0, 0, -np.inf))
    hands = worlds.hands().reshape(4, 10, 16, 64)
    assert (hands * (truth[:, None] == 0)).sum() / hands.sum() < 0.01


def test_any_belief_gives_worlds_that_fit_what_the_seat_knows_and_keep_no_secret():
    scratch = np.zeros(invariants.SCRATCH_SHAPE, np.uint8)
    for number, game in enumerate(moments(2)):
        if game.seat is None:
            continue
        belief = made_up_belief(number, 20)
        worlds = views_at(game).resample(3, number, belief=belief)
        through_another = views_at(game.resample(game.seat, number)).resample(3, number, belief=belief)
        assert bytes_of(worlds._batch.tables) == bytes_of(through_another._batch.tables)
        for row, world in enumerate(worlds):
            assert bytes_of(world._tables) == bytes_of(worlds._batch.tables[row : row + 1])
            assert world.history(game.seat) == game.history(game.seat)
            assert np.array_equal(world.observe(game.seat)["observation"], game.observe(game.seat)["observation"])
            assert soak._play(world._tables, number, soak.MIXED, 1, scratch)[0] == invariants.NO_FAULT


def test_a_card_that_the_rules_rule_out_stays_out_however_likely_the_belief_finds_it():
    game = position(
        [FILLER, ["red-1", "red-2"]], rules={"must_play": True}, draw_pile=["blue-9", "blue-8", "red-7"] * 4
    )
    play(game, "draw", "pass")
    belief = np.zeros(SHAPE)
    belief[0, 1, :14] = 30
    hands = views_at(game).resample(200, belief=belief).hands()
    assert hands[:, 1, :14].sum(axis=1).max() <= 1  # Only the card that it has just drawn could be red.


def test_hands_are_by_place_from_the_seats_given():
    batch = BatchEnv(8, 0, num_players=3)
    step = batch.reset()
    games = batch.games()
    assert np.array_equal(games.hands(), batch.hands())
    following = (step.seat + 2 * step.observation[:, encoding.SECTIONS["clockwise"].start].astype(int) - 1) % 3
    assert np.array_equal(games.hands(following)[:, :3], batch.hands()[:, [1, 2, 0]])
    assert not GameBatch([play(position(["red-1", FILLER], rules={"uno_call": False}), "red-1")]).hands().any()


@pytest.mark.parametrize("bad", [np.zeros((16, 64)), np.full(SHAPE, np.nan), "ppo"])
def test_a_bad_belief_is_refused(bad):
    with pytest.raises(InputError, match="belief"):
        views_at(position([FILLER, FILLER])).resample(1, belief=bad)
