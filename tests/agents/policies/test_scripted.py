import runpy
from collections import Counter

import numpy as np
import pytest

import uno_agents
from support.games import FILLER, ROOT, moments, play, position
from uno_agents._policies.scripted_moves import STYLE_NAMES
from uno_env import BatchEnv, InputError, Rules


def choices(name, game, times=600):
    seen = game.observe(game.seat)
    arrays = *seen.values(), game.context(game.seat)
    actions = uno_agents.load(name).act(*(np.tile(array, (times, 1)) for array in arrays))
    return Counter(game.move_of(action) for action in actions)


def assert_uniform(counts, moves):
    assert set(counts) == set(moves.split())
    assert all(times / counts.total() == pytest.approx(1 / len(counts), abs=0.07) for times in counts.values())


@pytest.mark.parametrize("name", [*STYLE_NAMES, "ppo"])
def test_every_agent_is_legal_in_every_phase_and_passes_when_not_asked(name):
    agent, games = uno_agents.load(name), [game for game in moments() if game.seat is not None]
    assert all(uno_agents.choose(agent, game) in game.legal_moves() for game in games)
    assert agent.act(games[0].observe(0)["observation"][None], np.zeros((1, 89), bool)).tolist() == [85]


def test_random_and_casual_are_uniform_over_moves_and_kinds():
    game = position(["red-1 red-1 red-1 wild blue-5 blue-6", FILLER])
    assert_uniform(choices("random", game), "red-1 wild blue-5 draw")
    assert_uniform(choices("casual", game), "red-1 wild blue-5")
    assert_uniform(choices("casual", play(game, "wild")), "color:red color:yellow color:green color:blue")
    linking = play(position(["wild-drawn-together red-1 red-2", FILLER, FILLER]), "wild-drawn-together")
    assert_uniform(choices("casual", linking), "seat:0 seat:1 seat:2")


@pytest.mark.parametrize("name", ["casual", "heuristic"])
@pytest.mark.parametrize(
    ("hands", "rules", "moves", "expected"),
    [
        (["red-1 red-2", FILLER], {}, ["red-1"], "uno"),
        (["red-1 red-2", FILLER], {}, ["red-1", "pass"], "catch"),
        (["wild-draw-four red-1 red-2", FILLER], {}, ["wild-draw-four", "color:red"], "pass"),
        ([FILLER, FILLER], {"speed_play": "everyone"}, [], "pass"),
        ([FILLER, "red-5 red-1 wild"], {"speed_play": "everyone"}, [], "red-5"),
        (["red-draw-two red-1 red-2", "blue-draw-two blue-1"], {"stacking": True}, ["red-draw-two"], "blue-draw-two"),
    ],
)
def test_what_casual_and_heuristic_always_do(name, hands, rules, moves, expected):
    assert set(choices(name, play(position(hands, rules=rules), *moves))) == {expected}


@pytest.mark.parametrize(
    ("hands", "moves", "expected"),
    [
        (["red-1 blue-5 blue-6 wild", FILLER], [], "blue-5"),
        (["red-1 red-2 red-skip red-reverse", FILLER], [], "red-skip red-reverse"),
        (["red-skip blue-5 blue-6", FILLER], [], "blue-5"),
        (["red-skip blue-5 blue-6", "green-1 green-2"], [], "red-skip"),
        (["wild wild-pile-up wild-draw-four", FILLER], [], "wild-pile-up"),
        (["wild wild-drawn-together wild-draw-four", FILLER], [], "wild wild-drawn-together"),
        (["wild blue-1 blue-1 green-1 green-2 red-1", FILLER], ["wild"], "color:blue color:green"),
        (["wild-force blue-1 blue-2", FILLER], ["wild-force", "seat:1"], "color:blue"),
        (["red-point-taken red-1 red-2", "green-1", FILLER, "blue-1"], ["red-point-taken"], "seat:1 seat:3"),
        (["wild-drawn-together red-1 red-2", FILLER], ["wild-drawn-together"], "seat:1"),
        (["wild-drawn-together red-1 red-2", FILLER], ["wild-drawn-together", "seat:1"], "seat:0"),
    ],
)
def test_heuristic_plays_as_defined(hands, moves, expected):
    assert_uniform(choices("heuristic", play(position(hands), *moves)), expected)


def test_each_other_style_has_its_habit():
    assert set(choices("counter", position(["red-1 red-1 red-2", FILLER]))) == {"red-1"}
    assert set(choices("bluffer", position(["wild-draw-four red-1 red-2", FILLER]))) == {"wild-draw-four"}
    accused = play(position(["wild-draw-four red-1 red-2 red-3 red-4", FILLER]), "wild-draw-four", "color:red")
    assert set(choices("bluffer", accused)) == {"challenge"}
    hands = ["red-point-taken red-1 red-2", "red-point-taken blue-1 blue-2 blue-3", FILLER + FILLER, FILLER]
    game = play(position(hands), "red-point-taken", "seat:2", "seat:2", "seat:1", "seat:2", "red-point-taken")
    assert set(choices("grudge", game)) == {"seat:2"}
    game = play(
        position([FILLER, FILLER, "red-point-taken red-1 red-2 red-3 red-4", FILLER], turn=2), "red-point-taken"
    )
    assert (set(choices("bloc", game)), set(choices("bloc", play(game, "seat:3", "seat:0")))) == (
        {"seat:3"},
        {"seat:3"},
    )


TEAMS, SEVEN_ZERO = {"teams": 2}, {"seven_zero": True, "turn_player_speed": 0}
BIG = FILLER * 2


@pytest.mark.parametrize("name", STYLE_NAMES[1:])
@pytest.mark.parametrize(
    ("hands", "rules", "moves", "allowed"),
    [
        (["red-point-taken red-1 red-2", FILLER, "wild", BIG], TEAMS, ["red-point-taken"], "seat:1 seat:3"),
        (["wild-drawn-together red-1 red-2", FILLER, "wild", BIG], TEAMS, ["wild-drawn-together", "seat:1"], "seat:3"),
        (["red-1 red-2", FILLER, FILLER, FILLER], TEAMS, ["red-1", "pass"], "catch"),
        (["red-1 red-2", FILLER, FILLER, FILLER], TEAMS, ["red-1", "pass", "pass"], "pass"),
        (["red-7 red-1 red-2", BIG, "wild", FILLER], SEVEN_ZERO, ["red-7"], "seat:2"),
        (["red-7 red-1 red-2", BIG, "wild", FILLER], SEVEN_ZERO | TEAMS, ["red-7"], "seat:3"),
        (["red-7 red-0 red-skip red-2", "wild", FILLER], SEVEN_ZERO, [], "red-7"),
        (["red-7 red-0 red-2", BIG, FILLER], SEVEN_ZERO, [], "red-2"),
        (["red-0 red-skip red-2", BIG, "wild"], SEVEN_ZERO, [], "red-0"),
        (["red-7 blue-2", BIG], SEVEN_ZERO, [], "draw"),
        (["red-7", BIG], SEVEN_ZERO, [], "red-7"),
        (["red-7 blue-2", BIG], {}, [], "red-7"),
        (
            ["red-draw-two red-1 red-2", "wild-draw-four blue-1"],
            {"stacking": "mixed"},
            ["red-draw-two"],
            "wild-draw-four",
        ),
    ],
)
def test_every_style_but_random_plays_the_variants_sensibly(name, hands, rules, moves, allowed):
    assert set(choices(name, play(position(hands, rules=rules), *moves))) <= set(allowed.split())


def test_the_signaller_signals_its_best_colour_and_heeds_a_partner_who_is_ahead():
    def after_signal(partner):
        hands = ["red-1 red-2 red-3 blue-5 wild", FILLER, partner, FILLER]
        return position(hands, rules=TEAMS | {"signals": True}, turn=2)

    game = after_signal("blue-1 blue-2")
    assert (set(choices("signaller", game)), set(choices("heuristic", game))) == ({"color:blue"}, {"pass"})
    to_seat_0 = "color:blue", "draw", "pass", "pass", "draw", "pass", "pass"
    assert set(choices("signaller", play(game, *to_seat_0))) == {"blue-5"}
    assert set(choices("heuristic", game)) == {"red-1", "red-2", "red-3"}
    assert set(choices("signaller", play(game, "wild"))) == {"color:blue"}
    assert set(choices("signaller", play(after_signal(BIG), *to_seat_0))) == {"red-1", "red-2", "red-3"}


def test_without_signals_the_signaller_is_heuristic():
    lifts = [uno_agents.evaluate(name, rules=Rules(teams=2), games=200, seed=0) for name in ("signaller", "heuristic")]
    assert lifts[0] == lifts[1]


@pytest.mark.expensive
@pytest.mark.parametrize("column", range(3))
def test_the_figures_of_a_separate_implementation_are_reproduced(column):
    script = runpy.run_path(str(ROOT / "experiments" / "studies" / "reference_figures.py"))
    found = script["figures"](Rules(num_players=script["PLAYERS"][column]), 24_000)
    for (name, theirs), (ours, margin) in zip(script["REFERENCE"].items(), found, strict=True):
        assert abs(ours - theirs[column]) < 1.5 * margin + 0.01, name


def test_an_agents_luck_follows_its_seed():
    step = BatchEnv(200, 0).reset()
    first, same, other = (uno_agents.load("random", seed).act(*step[:2]).tolist() for seed in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize("name", ["heuristic", "ppo"])
def test_act_takes_any_exact_dtype_and_refuses_other_arrays(name):
    observations, masks = BatchEnv(4, 0).reset()[:2]
    expected = uno_agents.load(name).act(observations, masks)
    assert np.array_equal(uno_agents.load(name).act(observations.astype(np.float32), masks.astype(bool)), expected)
    for bad, message in [
        ((observations[0], masks[0]), r"array\[None\]"),
        ((observations, masks[:3]), "Give one for each"),
        ((observations / 255, masks), "not scaled"),
        ((np.full_like(observations, 255), masks), "outside the observation space"),
        (({"observation": observations}, masks), "must be numbers"),
        *[((observations, masks, np.zeros((3, 128))), "rows of context")] * (name == "heuristic"),
    ]:
        with pytest.raises(InputError, match=message):
            uno_agents.load(name).act(*bad)


@pytest.mark.parametrize("name", [*STYLE_NAMES, "ppo"])
def test_every_agent_answers_inside_any_mask(name):
    """What it would play is forbidden, again and again, and so is a random part of the rest."""
    agent, random = uno_agents.load(name), np.random.default_rng(0)
    seen = [game.observe(game.seat) for game in moments() if game.seat is not None] * 8
    observations, masks = (np.stack([one[part] for one in seen]) for part in ("observation", "action_mask"))
    while len(masks):
        actions = agent.act(observations, masks)
        assert masks[np.arange(len(masks)), actions].all()
        masks[np.arange(len(masks)), actions] = 0
        masks[random.random(masks.shape) < 0.2] = 0
        observations, masks = observations[masks.any(axis=1)], masks[masks.any(axis=1)]
