"""Rows of events: the same from a `Game`, a batch and every environment, and all that a history tells."""

import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import uno_env
from support.games import EDITIONS, VARIED_RULES, moments
from uno_env import BatchEnv, Game, InputError, Rules, encoding
from uno_env._batch.history import Histories

ALL_RULES = [*VARIED_RULES, *(Rules(edition, max_turns=80) for edition in EDITIONS)]


def lively_actions(step, random):
    taste = np.where(np.arange(encoding.NUM_ACTIONS) < 64, 3, 1)
    return (step.action_mask * (taste * random.random(step.action_mask.shape) + 0.01)).argmax(axis=1)


def check_batch(rules, length=24, steps=160, every=1, **options):
    """Each table is shadowed by a `Game` that is given the same moves. Returns the phases that were compared."""
    batch, random = BatchEnv(3, 5, rules=rules, history=length, **options), np.random.default_rng(0)
    step, phases = batch.reset(), set()
    games = [Game(rules, int(seed)) for seed in batch.seeds]
    for number in range(steps):
        if number % every == 0:
            for game, rows in zip(games, batch.events(), strict=True):
                assert np.array_equal(rows, game.events(game.seat, length))
                assert np.array_equal(rows, game.resample(game.seat, number).events(game.seat, length))
                phases.add(game.phase)
        actions = lively_actions(step, random)
        step = batch.step(actions)
        for row, game in enumerate(games):
            game.play(game.move_of(actions[row]))
            if game.seat is None:
                games[row] = Game(rules, int(batch.seeds[row]))
    return phases


def test_a_batchs_events_are_those_of_its_games_and_their_resamplings_in_every_phase_and_edition():
    phases = set().union(*(check_batch(rules, steps=300) for rules in ALL_RULES))
    assert phases == set(encoding.PHASE_NAMES) - {"over"}


@pytest.mark.parametrize(("length", "every"), [(1, 1), (64, 97), (700, 13)])
def test_any_length_may_be_read_however_seldom(length, every):
    for rules in (*VARIED_RULES[::2], Rules(num_players=2, hand_size=70)):  # That deal overflows the engine's log.
        check_batch(rules, length, 600, every, num_threads=2)


def test_a_leak_planted_in_a_batchs_events_is_caught(monkeypatch):
    honest = Histories.latest

    def leaking(self, tables, game_at, rows, seats, length):
        seats = tables["asked"].astype(int)
        seen = honest(self, tables, game_at, rows, seats, length)
        theirs = honest(self, tables, game_at, rows, (seats + 1) % 6, length)
        return np.where(seen[..., -1:] > 0, theirs, seen)

    monkeypatch.setattr(Histories, "latest", leaking)
    with pytest.raises(AssertionError):
        check_batch(VARIED_RULES[0])


def test_the_rows_tell_the_whole_history_and_lie_in_their_space():
    for game in moments(2):
        players = game.rules.num_players
        space = uno_env.env(rules=game.rules, history=5000).observation_space("player_0")["events"]
        for seat in {0, players - 1}:
            rows = game.events(seat, 5000)
            assert not rows[0].any() and rows in space
            assert encoding.decode_events(rows, seat, players) == game.history(seat)
            assert np.array_equal(game.events(seat, 7), rows[-7:])


def test_a_row_counts_seats_from_the_observer_and_hides_cards_that_it_did_not_see():
    hands = [["blue-1", "blue-2"], ["red-1", "red-2"], ["red-3", "red-4"]]
    game = Game.from_position(Rules("classic", num_players=3), hands, "red-5", draw_pile=["green-7", "green-8"])
    game.play("draw")
    draw, card = encoding.EVENT_NAMES.index("draw") + 1, encoding.CARD_NAMES.index("green-7") + 1
    assert game.events(0, 1).tolist() == [[draw, 1, 0, card, 0, 0, 0, 0]]
    assert game.events(1, 1).tolist() == [[draw, 3, 0, 0, 0, 0, 0, 1]]


def test_every_environment_adds_the_rows_to_what_it_observes():
    options = {"num_players": 3, "history": 9, "must_play": True, "max_turns": 30}
    aec, parallel = uno_env.env(**options), uno_env.parallel_env(**options)
    aec.reset(seed=2)
    seen = parallel.reset(seed=2)[0]
    for seat, agent in enumerate(aec.possible_agents):
        for env, observation in ((aec, aec.observe(agent)), (parallel, seen[agent])):
            assert observation in env.observation_space(agent)
            assert np.array_equal(observation["events"], aec.game.events(seat, 9))

    first_legal = type("First", (), {"act": lambda self, observations, masks: masks.argmax(axis=1)})()
    options |= {"seat": 1, "opponents": first_legal}
    one, many = gymnasium.make("UnoParty-v0", **options), gymnasium.make_vec("UnoParty-v0", 2, **options)
    (observation, info), (rows, infos), ended = one.reset(seed=2), many.reset(seed=2), False
    while not ended:
        observation, _, terminated, truncated, info = one.step(info["action_mask"].argmax())
        rows, _, _, _, infos = many.step(infos["action_mask"].argmax(axis=1))
        assert observation in one.observation_space and rows in many.observation_space
        assert np.array_equal(observation["events"], one.unwrapped.game.events(1, 9))
        assert np.array_equal(observation["events"], rows["events"][0])
        ended = terminated or truncated


def events_with_no_history():
    batch = BatchEnv(1)
    batch.reset()
    batch.events()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: BatchEnv(100_000, history=1_000_000), "history=1,000,000 at 100,000 tables need .* Lower history"),
        (lambda: gymnasium.make_vec("UnoParty-v0", 100_000, history=10**6), "Lower history"),
        (lambda: uno_env.env(history=10**12), "history must be a whole number"),
        (lambda: BatchEnv(1, history=-1), "history must be a whole number"),
        (lambda: Game().events(8, 4), "seat must be"),
        (events_with_no_history, "Make it with a history"),
        (lambda: encoding.decode_events(np.zeros((2, 4, 8), int), 0, 2), r"shape \(length, 8\)"),
        (lambda: encoding.decode_events(np.full((1, 8), 99), 0, 2), "one seat's events"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_the_rows_are_the_same_without_the_compiler():
    program = """
import uno_env
batch = uno_env.BatchEnv(2, 0, history=30, num_players=16, hand_size=2, skip_forced=True)
batch.reset()
for _ in range(40):
    batch.step(batch.sample_actions())
print(batch.events().tolist(), batch.games().resample(15)[0].events(15, 30).tolist())
"""
    outputs = [
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"NUMBA_DISABLE_JIT": flag})
        for flag in "01"
    ]
    assert outputs[0] == outputs[1]
