"""Rulings that the worked cases leave out: the start of a round, chance, matches and the turn limit."""

from collections import Counter

import pytest

from support.games import EDITIONS, FILLER, PILE, all_cards, play, position, walk
from uno_env import Game, Rules


def sizes(game):
    return [len(hand) for hand in game.position()["hands"]]


@pytest.mark.parametrize(("edition", "cards"), list(zip(EDITIONS, [221, 165, 108, 112, 112, 112], strict=True)))
def test_each_box_has_its_cards(edition, cards):
    assert len(all_cards(Game(Rules(edition), 0))) == cards
    assert sum(Rules(edition, blank_rule="swap-hands").cards().values()) == cards + 4


def test_party_turns_cards_until_a_number_shows_and_they_do_nothing():
    starts = [Game(Rules(speed_play="off"), seed).position() for seed in range(100)]
    assert all(start["top"][-1].isdigit() and (start["seat"], start["direction"]) == (0, 1) for start in starts)
    assert any(len(start["discards"]) > 1 for start in starts)
    assert not any(card[-1].isdigit() for start in starts for card in start["discards"])


def opened_with(ending, **options):
    games = (Game(Rules("classic", **options), seed) for seed in range(3000))
    return next(game for game in games if game.position()["top"].endswith(ending))


@pytest.mark.parametrize(
    ("ending", "seat", "direction", "first_hand"),
    [("skip", 1, 1, 7), ("draw-two", 1, 1, 9), ("reverse", 3, -1, 7), ("point-taken", 0, 1, 7), ("-5", 0, 1, 7)],
)
def test_the_first_card_of_a_classic_round(ending, seat, direction, first_hand):
    game = opened_with(ending, stacking=True, deck={"red-point-taken": 4})
    assert (game.phase, game.seat, game.position()["direction"]) == ("turn", seat, direction)
    assert sizes(game) == [first_hand, 7, 7, 7]


@pytest.mark.parametrize("wild", ["wild", "wild-pile-up", "wild-triforce", "wild-force", "wild-blank"])
def test_a_first_wild_only_has_its_colour_named(wild):
    game = opened_with(wild, blank_rule="swap-hands", deck={wild: 8})
    assert (game.phase, game.seat, game.position()["color"]) == ("color", 0, None)
    game.play("color:blue")
    assert (game.phase, game.seat, game.position()["color"], sizes(game)) == ("turn", 0, "blue", [7] * 4)


def test_a_draw_four_never_starts_a_round():
    starts = [Game(Rules("classic", deck={"wild-draw-four": 100}), seed).position() for seed in range(50)]
    assert all(start["top"] != "wild-draw-four" and start["discards"] == [] for start in starts)


@pytest.mark.parametrize(("speed", "claimants"), [(1, 1), (1, 2), (3, 1), (0, 2), (0.5, 3)])
def test_the_race_gives_each_claim_its_share(speed, claimants):
    hands = [FILLER, *[[*FILLER, "red-5"]] * claimants]
    winners = Counter()
    for seed in range(600):
        game = play(position(hands, rules={"turn_player_speed": speed}, seed=seed), *["red-5"] * claimants)
        winners.update(seat for seat in range(1, claimants + 1) if sizes(game)[seat] == 3)
    for seat in range(1, claimants + 1):
        assert winners[seat] / 600 == pytest.approx(1 / (claimants + speed), abs=0.06)


def test_sealed_questions_go_round_in_the_direction_of_play():
    game = position(
        [FILLER, FILLER, "red-point-taken red-1", FILLER], turn=2, direction=-1, rules={"speed_play": "everyone"}
    )
    asked = []
    for move in ["pass"] * 3 + ["red-point-taken"] + ["pass"] * 4 + ["seat:0", "seat:0", "seat:1", "seat:0"]:
        asked.append((game.phase, game.seat))
        game.play(move)
    order = [1, 0, 3]
    speed, catch, point = (
        [("speed", s) for s in order],
        [("catch", s) for s in order],
        [("point", s) for s in [2, *order]],
    )
    assert asked == [*speed, ("turn", 2), ("uno", 2), *catch, *point]
    assert game.position()["hands"][1] == ["yellow-1", *FILLER]


@pytest.mark.parametrize(("mode", "forced", "chosen"), [("penalties", 3, 3), ("forced", 4, 3), ("all", 4, 4)])
def test_link_mirrors(mode, forced, chosen):
    for hand, expected in (("blue-1 blue-2", forced), ("red-1 blue-2", chosen)):
        game = play(position([hand, FILLER, FILLER], link=[0, 2], rules={"link_mirrors": mode}), "draw")
        assert sizes(game) == [3, 3, expected]


@pytest.mark.parametrize(
    ("hand", "moves", "rules", "expected"),
    [
        ("red-1 blue-1", ["red-1", "pass", "catch", "pass"], {}, [3, 3, 5]),
        ("wild-draw-four red-1 red-2", ["wild-draw-four", "color:red", "challenge"], {}, [6, 3, 7]),
        ("red-1 blue-1", ["green-1", "green-2"], {"speed_play": "everyone"}, [3, 4, 4]),
    ],
)
def test_every_penalty_is_mirrored(hand, moves, rules, expected):
    assert sizes(play(position([hand, FILLER, FILLER], link=[0, 2], rules=rules), *moves)) == expected


def test_the_force_and_absorbency_are_mirrored_for_drawn_cards_only():
    force = play(
        position(["wild-force red-1 red-2", FILLER, FILLER], link=[1, 2]), "wild-force", "seat:1", "color:green"
    )
    assert sizes(force) == [2, 5, 5]
    hands = ["wild-super-absorbency red-1 red-2 red-3", "green-1", FILLER, FILLER]
    assert sizes(play(position(hands, link=[1, 3]), "wild-super-absorbency", "seat:1")) == [2, 4, 2, 4]


def test_absorbency_targets_a_smallest_opponent_and_never_takes_a_last_card():
    game = play(position(["wild-super-absorbency red-1 red-2", "green-1", "green-2", FILLER]), "wild-super-absorbency")
    assert game.legal_moves() == ["seat:1", "seat:2"]
    assert sizes(play(game, "seat:1")) == [1, 3, 1, 3]
    for mine, expected in (("red-1 red-2 red-3 red-4", [2, 4]), ("red-1 red-2", [1, 3])):
        assert (
            sizes(play(position([f"wild-super-absorbency {mine}", "green-1"]), "wild-super-absorbency", "seat:1"))
            == expected
        )


def test_shuffled_hands_are_dealt_from_the_next_player():
    game = position(
        ["wild-blank red-1 red-2", "blue-1", FILLER + FILLER[:1]], direction=-1, rules={"blank_rule": "shuffle-hands"}
    )
    before = all_cards(game)
    game.play("wild-blank")
    assert (game.phase, sizes(game), all_cards(game)) == ("color", [2, 2, 3], before)


def test_a_swap_down_to_one_card_needs_no_uno_call():
    game = play(
        position(["wild-blank red-1 red-2", "blue-1"], rules={"blank_rule": "swap-hands"}), "wild-blank", "seat:1"
    )
    assert (game.phase, sizes(game)) == ("color", [1, 2])


def test_a_last_card_on_a_stack_makes_the_next_player_draw_it_all():
    game = position(["red-draw-two red-1 red-2", "blue-draw-two", FILLER], rules={"stacking": True})
    assert sizes(play(game, "red-draw-two", "blue-draw-two")) == [2, 0, 7]


def test_a_guilty_stacker_draws_the_total():
    game = position(["wild-draw-four blue-1 blue-2", "wild-draw-four blue-3 blue-4", FILLER], rules={"stacking": True})
    play(game, "wild-draw-four", "color:blue", "wild-draw-four", "color:red", "challenge")
    assert (sizes(game), game.seat) == ([2, 10, 3], 2)


def test_the_triforce_does_not_stack_and_an_escape_as_a_last_card_makes_nobody_draw():
    rules = {"triforce_escape": True, "stacking": True, "must_play": True}
    game = play(
        position(["wild-triforce red-1 red-2", "wild-triforce blue-9", FILLER], rules=rules),
        "wild-triforce",
        "color:blue",
    )
    assert game.legal_moves() == ["blue-9", "pass"]
    game = play(
        position(["wild-triforce red-1 red-2", "blue-9", FILLER], rules=rules), "wild-triforce", "color:blue", "blue-9"
    )
    assert (game.winner, sizes(game)) == (1, [2, 0, 3])
    assert sizes(play(position(["wild-triforce", "blue-9", FILLER], rules=rules), "wild-triforce")) == [0, 4, 3]


def test_cards_on_the_mini_pile_keep_the_link_call_uno_and_make_nobody_draw():
    hands = ["wild-pile-up red-1 red-2", "blue-point-taken green-1", "blue-draw-two"]
    game = play(position(hands, link=[0, 1], draw_pile=["blue-9", *PILE]), "wild-pile-up", "blue-point-taken")
    assert (game.phase, game.position()["link"]) == ("uno", [0, 1])
    assert sizes(play(game, "uno", "blue-draw-two")) == [2, 1, 0]


def test_must_play_forbids_keeping_a_playable_card_and_uno_can_be_automatic():
    game = position(["blue-1", FILLER], draw_pile=["red-1", *PILE], rules={"must_play": True, "uno_call": False})
    assert play(game, "draw").legal_moves() == ["red-1"]
    assert (play(game, "red-1").phase, game.seat) == ("turn", 1)


def test_the_turn_limit_counts_a_taken_over_turn_once():
    game = position([FILLER, "red-5 red-1 red-2", FILLER], rules={"max_turns": 2, "turn_player_speed": 0})
    assert not play(game, "red-5", "draw").cut_off
    assert (play(game, "pass").cut_off, game.phase, game.winner, game.seat) == (True, "over", None, None)


def test_a_match_deals_again_from_the_left_until_a_total_reaches_the_target():
    rules = {"target_score": 100, "speed_play": "off"}
    game = play(position(["red-1", "wild", "green-9"], link=[1, 2], direction=-1, rules=rules), "red-1")
    found = game.position()
    assert (found["scores"], found["dealer"], found["seat"], found["winner"]) == ([59, 0, 0], 0, 1, None)
    assert (sizes(game), found["link"], found["direction"], len(all_cards(game))) == ([7] * 3, None, 1, 221)
    game = play(position(["red-1", "wild", "green-9"], scores=[41, 99, 0], rules=rules), "red-1")
    assert (game.winner, game.position()["scores"]) == (0, [100, 99, 0])


def test_a_whole_match_is_one_game():
    *_, game = walk(Rules("classic", num_players=3, target_score=500), 4)
    history, scores = game.history(0), game.position()["scores"]
    dealers = [event.seat for event in history if event.kind == "round"]
    assert len(dealers) > 3 and dealers == [(2 + number) % 3 for number in range(len(dealers))]
    assert scores == [sum(e.value for e in history if e.kind == "out" and e.seat == seat) for seat in range(3)]
    assert [score >= 500 for score in scores] == [seat == game.winner for seat in range(3)]
