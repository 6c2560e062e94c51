from collections import Counter

import pytest

from support.games import FILLER, PILE, all_cards, moments, play, position
from uno_env import Game, InputError, Rules

SEEDS = range(60)
MIXED_PILE = [f"{color}-{number}" for color in ("red", "yellow", "blue") for number in (1, 2, 4, 6, 7, 8, 9)]


def worlds(game, seat):
    return [game.resample(seat, seed).position() for seed in SEEDS]


def always_held(game, seat, holder):
    hands = [Counter(world["hands"][holder]) for world in worlds(game, seat)]
    common = hands[0]
    for hand in hands:
        common &= hand
    return sorted(common.elements())


def test_it_keeps_the_cards_and_is_seeded():
    for game in moments(2):
        before, world = game.position(), game.resample(1, seed=7)
        assert all_cards(world) == all_cards(game)
        assert world.position()["hands"][1] == before["hands"][1]
        assert world.position() == game.resample(1, seed=7).position()
        assert game.position() == before


def test_hidden_cards_are_dealt_uniformly():
    game = position([["red-1", "red-2"], ["blue-1"], ["blue-2", "blue-3"]], draw_pile=["blue-4", "blue-6", "blue-7"])
    found = [game.resample(0, seed).position() for seed in range(1800)]
    for place in (Counter(world["hands"][1][0] for world in found), Counter(world["draw_pile"][0] for world in found)):
        assert len(place) == 6
        assert all(240 < times < 360 for times in place.values())


def test_a_taken_mini_pile_stays_until_a_copy_is_played():
    hands = ["wild-pile-up red-1 red-2", "blue-9 green-1 green-2", "green-6 green-7", "blue-3 blue-3 green-8"]
    game = play(
        position(hands, draw_pile=["blue-9", *MIXED_PILE], rules={"speed_play": "off"}),
        "wild-pile-up",
        "blue-9",
        "draw",
    )
    assert always_held(game, 0, 2) == ["blue-9", "blue-9"]
    play(game, "blue-3", "draw", "pass", "draw", "pass", "blue-9")
    assert always_held(game, 0, 2) == ["blue-9"]


def test_playing_a_drawn_twin_leaves_the_known_copy_known():
    hands = ["wild-pile-up red-1 red-2", "green-6 green-7"]
    game = position(hands, draw_pile=["blue-9", "red-3", "blue-9", *MIXED_PILE], rules={"speed_play": "off"})
    play(game, "wild-pile-up", "draw", "draw", "pass", "draw", "blue-9")
    assert always_held(game, 0, 1) == ["blue-9"]


def test_a_shown_hand_stays_for_the_challenger_alone():
    game = position(["wild-draw-four blue-5 wild", FILLER, FILLER], draw_pile=MIXED_PILE)
    play(game, "wild-draw-four", "color:blue", "challenge")
    assert always_held(game, 1, 0) == ["blue-5", "wild"]
    assert always_held(game, 2, 0) == []


def test_a_wrong_claim_stays_once_however_often_it_is_made():
    game = position([FILLER, "blue-5 green-8 green-9", FILLER], rules={"speed_play": "everyone"}, draw_pile=MIXED_PILE)
    play(game, "blue-5", "pass", "draw", "pass", "pass", "pass", "draw", "pass", "pass", "blue-5")
    assert always_held(game, 0, 1) == ["blue-5"]


def test_a_swapped_hand_stays_for_both_and_takes_public_knowledge_along():
    hands = ["wild-blank blue-3 green-8", "blue-5 green-9", FILLER]
    game = position(hands, rules={"blank_rule": "swap-hands", "speed_play": "everyone"}, draw_pile=MIXED_PILE)
    play(game, "blue-5", "pass", "wild-blank", "seat:1")
    assert always_held(game, 0, 1) == ["blue-3", "green-8"]
    assert always_held(game, 1, 0) == ["blue-5", "green-9", "red-1"]
    assert (always_held(game, 2, 0), always_held(game, 2, 1)) == (["blue-5"], [])


def test_an_absorbed_card_stays_for_its_giver():
    hands = ["wild-super-absorbency blue-3 blue-5", "wild wild", "green-2", "green-8 green-8"]
    game = play(position(hands, draw_pile=MIXED_PILE), "wild-super-absorbency", "seat:2")
    assert (always_held(game, 1, 2), always_held(game, 3, 2), always_held(game, 0, 2)) == (["wild"], ["green-8"], [])


def test_after_shuffling_hands_ones_old_cards_are_in_some_hand():
    mine = ["blue-3", "blue-5", "green-8", "green-9"]
    for others in ([FILLER], [FILLER, FILLER]):
        game = position([["wild-blank", *mine], *others], rules={"blank_rule": "shuffle-hands"}, draw_pile=MIXED_PILE)
        play(game, "wild-blank")
        assert not any(set(mine) & set(world["draw_pile"]) for world in worlds(game, 0))
        if len(others) == 1:
            lost = sorted(set(mine) - set(game.position()["hands"][0]))
            assert lost and sorted(game._view(0).seats[1].known) == lost


def test_a_reshuffled_pile_holds_only_former_discards():
    discards = ["yellow-1", "yellow-2", "yellow-4"]
    game = play(position(["blue-1 blue-2", FILLER, FILLER], draw_pile=[], discards=discards), "draw")
    left = sorted(game.position()["draw_pile"])
    assert all(sorted(world["draw_pile"]) == left for world in worlds(game, 0))
    assert {card for world in worlds(game, 1) for card in world["draw_pile"]} == set(discards)


def test_a_draw_four_shuffled_back_at_the_start_is_in_the_pile():
    rules = Rules("classic", num_players=10, deck={"wild-draw-four": 1})
    games = (Game(rules, seed) for seed in range(2000))
    game = next(game for game in games if any(event.kind == "return" for event in game.history(0)))
    assert all("wild-draw-four" in world["draw_pile"] for world in worlds(game, 5))


def test_a_bluff_is_redrawn_to_match_the_new_hand():
    game = play(
        position(["wild-draw-four blue-3 blue-5", FILLER, FILLER], draw_pile=MIXED_PILE), "wild-draw-four", "color:blue"
    )
    found = worlds(game, 1)
    assert {world["bluff"] for world in found} == {True, False}
    assert all(world["bluff"] == any(card.startswith("red") for card in world["hands"][0]) for world in found)
    assert {world["bluff"] for world in worlds(game, 0)} == {False}


def test_cards_drawn_for_a_missed_uno_need_not_make_a_bluff():
    game = position(["wild-draw-four blue-3", FILLER, FILLER], draw_pile=MIXED_PILE)
    play(game, "wild-draw-four", "pass", "catch", "pass", "color:blue")
    found = {(world["bluff"], any(card.startswith("red") for card in world["hands"][0])) for world in worlds(game, 1)}
    assert found == {(True, True), (False, True), (False, False)}


def test_another_seats_drawn_card_is_redrawn_from_its_new_hand():
    game = play(position([FILLER, FILLER], draw_pile=MIXED_PILE), "draw")
    assert len({world["drawn"] for world in worlds(game, 1)}) > 5
    assert all(world["drawn"] in world["hands"][0] for world in worlds(game, 1))
    assert {world["drawn"] for world in worlds(game, 0)} == {"red-1"}


def test_sealed_answers_are_redrawn_except_ones_own():
    game = play(
        position(["red-point-taken red-1 red-2", FILLER, FILLER, FILLER]), "red-point-taken", "seat:2", "seat:3"
    )
    assert {world["answers"][0] for world in worlds(game, 1)} == {"seat:1", "seat:2", "seat:3"}
    assert {world["answers"][1] for world in worlds(game, 1)} == {"seat:3"}


def test_who_is_asked_for_a_speed_play_is_redrawn():
    game = position([FILLER, FILLER, [*FILLER, "red-5"], FILLER], draw_pile=PILE[:4])
    assert {(world["phase"], world["seat"]) for world in worlds(game, 1)} == {("turn", 0), ("speed", 2), ("speed", 3)}
    assert {(world["phase"], world["seat"]) for world in worlds(game, 2)} == {("speed", 2)}


def test_the_random_state_is_redrawn():
    game = position(["blue-1 blue-2", "red-5 red-5 red-5"], draw_pile=[])
    assert {play(game.resample(1, seed), "red-5").position()["turns"] for seed in SEEDS} == {1, 2}


def test_a_resampled_game_has_no_record(tmp_path):
    with pytest.raises(InputError, match="resampled"):
        Game(seed=0).resample(0).save(tmp_path / "game.json")
