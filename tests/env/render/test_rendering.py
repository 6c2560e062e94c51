import copy
import itertools
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import render_test

import uno_env
from support.games import moments, play, position
from support.scenes import cards_named, in_every_phase, twins_for_seat_0, with_big_hand
from uno_env import Event, InputError
from uno_env._engine.cards import CARD_NAMES
from uno_env._engine.events import EVENT_NAMES
from uno_env._render.ansi import scene_text
from uno_env._render.drawing import cards, theme, window
from uno_env._render.drawing.picture import picture_of
from uno_env._render.drawing.raster import _sprite, image_of
from uno_env._render.drawing.seating import HEIGHT, WIDTH
from uno_env._render.drawing.shapes import Box, Figure, Label, Placed, bounds_of
from uno_env._render.narration import sentence_of, tell
from uno_env._render.scene import Arrow, scene_of

LINES = ("backdrop", "tracker", "link", "arrows")


@pytest.fixture
def no_screen(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "linux":
        monkeypatch.setenv("SDL_VIDEODRIVER", "no-such-driver")


@pytest.fixture
def pygame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(window.time, "sleep", lambda seconds: None)
    import pygame

    yield pygame
    pygame.display.quit()


def step_any(env):
    env.step(int(env.last()[0]["action_mask"].argmax()))


def overlap(one, other):
    return min(one.right, other.right) > max(one.left, other.left) and min(one.bottom, other.bottom) > max(
        one.top, other.top
    )


def inside(one, outer):
    return one.left >= outer.left and one.top >= outer.top and one.right <= outer.right and one.bottom <= outer.bottom


def assert_tidy(scene):
    parts = {name: part for name, part in picture_of(scene).items() if name not in LINES}
    piles = parts.pop("piles")
    for number, shape in enumerate(piles.figure.shapes):
        spot = bounds_of(piles._replace(figure=Figure([shape])))
        assert not [name for name, part in parts.items() if overlap(spot, bounds_of(part))], number
    for name, part in picture_of(scene).items():
        assert inside(bounds_of(part), bounds_of(Box(0, 0, WIDTH, HEIGHT, 0, None))), name
    for (name, part), (other_name, other) in itertools.combinations(parts.items(), 2):
        assert not overlap(bounds_of(part), bounds_of(other)), (name, other_name)
    for name, part in parts.items():
        if name.startswith(("plate", "hand", "log", "mini-pile")):
            frame, *contents = part.figure.shapes
            assert all(inside(bounds_of(shape), bounds_of(frame)) for shape in contents), name
            boxes = [bounds_of(shape) for shape in contents if isinstance(shape, Label | Placed)]
            assert not any(itertools.starmap(overlap, itertools.combinations(boxes, 2))), name


@pytest.mark.parametrize("players", [2, 6, 16])
def test_nothing_overlaps_or_is_cut_off_in_any_phase(players):
    for game in in_every_phase(players).values():
        for viewer in (None, 0, game.seat or 1):
            scene = scene_of(game, viewer)
            assert_tidy(scene)
            assert max(map(len, scene_text(scene).splitlines())) <= 80


@pytest.mark.parametrize("players", range(2, 17))
def test_the_mini_pile_and_the_widest_badges_fit_at_every_seat(players):
    for turn in range(players):
        hands = ["wild-pile-up red-1 red-2"] * players
        game = position(hands, turn=turn, link=[turn, (turn + 1) % players], rules={"target_score": 1_000_000})
        scene = scene_of(play(game, "wild-pile-up"), None)
        assert "mini-pile" in picture_of(scene)
        assert_tidy(scene)
    fingers = [Arrow(seat, players - 1) for seat in range(players - 1)]
    assert_tidy(scene_of(position([["red-1"] * 12] * players, "red-5", draw_pile=[]), None)._replace(arrows=fingers))


@pytest.mark.parametrize("players", [4, 16])
def test_teams_and_signals_are_shown_and_fit(players):
    rules = {"teams": 2, "signals": True, "target_score": 1_000_000}
    game = position(["red-1 red-2 red-3"] * players, rules=rules, turn=2, scores=[999_999, 0] * (players // 2))
    scene = scene_of(play(game, "color:yellow"), 0)
    assert_tidy(scene)
    plates = [picture_of(scene)[f"plate {seat}"].figure.shapes for seat in range(3)]
    labels = [{shape.text for shape in plate if isinstance(shape, Label)} for plate in plates]
    assert "team 0" in labels[0] and "team 1" in labels[1] and {"your partner", "signals yellow"} <= labels[2]
    assert all("your partner; signals yellow" in text for text in (scene_text(scene), game.text(0)))


def test_partners_are_shown_to_win_together():
    scene = scene_of(play(position(["red-1"] * 4, rules={"teams": 2}, turn=3), "red-1"), None)
    plates = [picture_of(scene)[f"plate {seat}"].figure.shapes for seat in range(4)]
    assert [any(isinstance(shape, Label) and shape.text == "wins" for shape in plate) for plate in plates] == [
        0,
        1,
        0,
        1,
    ]
    assert scene.status == "Seat 1 and Seat 3 win the game."


@pytest.mark.parametrize("size", [40, 200])
def test_a_big_hand_is_drawn_whole(size):
    scene = scene_of(with_big_hand(16, size), None)
    assert_tidy(scene)
    assert sum(isinstance(shape, Placed) for shape in picture_of(scene)["hand"].figure.shapes) == size
    assert max(map(len, scene_text(scene).splitlines())) <= 80


@pytest.mark.parametrize("captioned", [False, True])
def test_every_card_differs_from_every_other_without_its_colour(captioned, monkeypatch):
    monkeypatch.setattr(theme, "SUITS", dict.fromkeys(theme.SUITS, "#808080"))
    monkeypatch.setattr(theme, "ink_on", lambda color: theme.WHITE)
    faces = {_sprite(cards.card.__wrapped__(name, captioned), 0.4)[0].tobytes() for name in CARD_NAMES}
    assert len(faces) == len(CARD_NAMES)


def test_a_seat_is_shown_the_same_in_every_game_that_it_cannot_tell_apart():
    differing = 0
    for number, game in enumerate(moments()):
        seat = number % game.rules.num_players
        world = game.resample(seat, number)
        assert scene_of(world, seat) == scene_of(game, seat)
        differing += scene_of(world, None).hands != scene_of(game, None).hands
    assert differing > len(moments()) / 2


def test_a_secret_speed_question_does_not_show():
    plain, secret = twins_for_seat_0()
    for seat in (0, 1):
        assert image_of(scene_of(plain, seat), 400) == image_of(scene_of(secret, seat), 400)
        assert scene_text(scene_of(plain, seat)) == scene_text(scene_of(secret, seat))
    assert scene_of(secret, 0).playable == {"red-1"}
    assert image_of(scene_of(plain, None), 400) != image_of(scene_of(secret, None), 400)


def test_fingers_are_sealed_until_the_last_and_stay_up_until_the_next_card():
    game = play(position(["red-point-taken blue-1 blue-2", "red-1 red-2 red-3", "red-8"]), "red-point-taken", "seat:2")
    assert scene_of(game, None).arrows == scene_of(game, 0).arrows == [Arrow(0, 2, sealed=True)]
    assert scene_of(game, 1).arrows == []
    play(game, "seat:2", "seat:1")
    assert scene_of(game, 1).arrows == [Arrow(0, 2), Arrow(1, 2), Arrow(2, 1)]
    told = tell([event for event in game.history(1) if event.kind == "point"], 1)
    assert told == ["2 fingers at seat 2: from 0 and you.", "Seat 2 points at you."]
    assert scene_of(play(game, "red-1"), 1).arrows == []


def test_the_viewer_is_told_as_you():
    told = {kind: sentence_of(Event(kind, 1, 10, ("red-5",), 40), 1) for kind in EVENT_NAMES}
    assert told["wrong-claim"] == "You wrongly claim a Speed Play with red-5, and take it back."
    assert told["silence"] == "You are down to one card and say nothing."
    assert sentence_of(Event("target", 1, 1), 1) == "You pick yourself."
    assert told["link"] == "You and seat 10 are linked."
    assert told["out"] == "You go out and score 40."
    assert sentence_of(Event("guess", 1, 10, value="red"), 10) == "Seat 1 guesses that you hold red."
    assert not [sentence for sentence in told.values() if sentence[:4] == "You " and sentence.split()[1][-2:] == "es"]


@pytest.mark.filterwarnings("ignore:render_mode='human' prints text")
def test_pettingzoo_render_test_passes_with_no_screen(no_screen):
    render_test(uno_env.env)


def test_with_no_screen_human_prints_each_step_once(no_screen, capsys):
    env = uno_env.env("human", edition="classic")
    with pytest.warns(UserWarning, match="needs a screen"):
        env.reset(seed=0)
    step_any(env)
    assert env.render() is None
    assert capsys.readouterr().out.count("Top card") == 2


def test_without_the_extra_the_message_names_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(InputError, match=r"\[render\]"):
        uno_env.env("rgb_array")
    with pytest.warns(UserWarning, match=r"\[render\]"):
        uno_env.parallel_env("human").reset(seed=0)
    assert "Top card" in capsys.readouterr().out


def on_screen(pygame):
    screen = pygame.display.get_surface()
    return screen.get_width(), pygame.image.tobytes(screen, "RGB")


def test_the_window_follows_every_kind_of_environment(pygame):
    aec, parallel = uno_env.env("human"), uno_env.parallel_env("human", edition="classic")
    one_seat = gymnasium.make("uno_env:UnoParty-v0", render_mode="human", seat=2).unwrapped
    aec.reset(seed=0)
    masks = {agent: seen["action_mask"] for agent, seen in parallel.reset(seed=0)[0].items()}
    mask = one_seat.reset(seed=0)[1]["action_mask"]
    for env, viewer, step in [
        (aec, None, lambda: step_any(aec)),
        (parallel, None, lambda: parallel.step({agent: int(mask.argmax()) for agent, mask in masks.items()})),
        (one_seat, 2, lambda: one_seat.step(int(mask.argmax()))),
    ]:
        step()
        width, pixels = on_screen(pygame)
        assert pixels == image_of(scene_of(env.game, viewer), width).tobytes()
    assert pickle.loads(pickle.dumps(aec)).game.position() == copy.deepcopy(aec).game.position()
    aec.close()
    assert pygame.display.get_surface() is None


def test_a_window_closed_by_hand_stays_closed(pygame):
    env = uno_env.env("human")
    env.reset(seed=0)
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    step_any(env)
    step_any(env)
    assert pygame.display.get_surface() is None


@pytest.mark.parametrize(("render_seat", "shown"), [("all", [0, 1, 2]), (" Asked ", [0]), (np.int64(2), [2])])
def test_render_seat_picks_the_hands(render_seat, shown):
    hands = ["red-1 red-2", "blue-1 blue-2", "green-1 green-2"]
    game = position(hands)
    env = uno_env.env("ansi", rules=game.rules, render_seat=render_seat)
    env.reset(options={"game": game})
    assert cards_named(env.render()) == {"red-5"} | cards_named(" ".join(hands[seat] for seat in shown))


def test_the_one_seat_environment_draws_the_learners_view():
    env = gymnasium.make("uno_env:UnoParty-v0", render_mode="rgb_array")
    env.reset(seed=3)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    assert np.array_equal(frame, image_of(scene_of(env.unwrapped.game, env.unwrapped.seat)))


@pytest.mark.parametrize("render_seat", [8, -1, True, "mine", None, 1.0])
def test_a_bad_render_seat_is_refused(render_seat):
    with pytest.raises(InputError, match="render_seat must be"):
        uno_env.env("ansi", render_seat=render_seat)


def test_text_needs_no_drawing_library():
    code = (
        "import sys, uno_env; e = uno_env.env('ansi'); e.reset(); e.render(); print({'PIL', 'pygame'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
