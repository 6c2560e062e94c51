"""Changing what a seat cannot know must change nothing that it is given."""

import itertools
import random

import numpy as np
import pytest

import uno_env
from support.games import FILLER, PHASES, PILE, moments, play, position, walk
from uno_env import Game
from uno_env._encoding import layout
from uno_env._engine.table import bytes_of
from uno_env._game import history, view
from uno_env._testing.soak import random_rules


def everything_given_to(game, seat):
    seen = game.observe(seat)
    given = {name: array.tolist() for name, array in seen.items()}
    given |= {"history": game.history(seat), "text": game.text(seat), "events": game.events(seat, 40).tolist()}
    given["context"] = game.context(seat).tolist()
    if game.seat is not None:
        env = uno_env.env(rules=game.rules, mask_in_info=True)
        env.reset(options={"game": game})
        given["info"] = {name: array.tolist() for name, array in env.infos[f"player_{seat}"].items()}
        given["env"] = env.observe(f"player_{seat}")["observation"].tolist()
    return given


def check_resampled_moments(games):
    """Resampling changes other hands, the pile, sealed answers, the bluff and the Speed Play holders."""
    for number, game in enumerate(games):
        for seat in range(game.rules.num_players):
            world = game.resample(seat, seed=number)
            assert everything_given_to(world, seat) == everything_given_to(game, seat)


def test_no_seat_notices_new_hidden_cards_in_any_phase():
    assert {game.phase for game in moments(2)} == PHASES
    check_resampled_moments(moments(2))


def test_no_seat_notices_new_hidden_cards_under_random_rules():
    for seed in range(30):
        rules = random_rules(random.Random(seed))
        for game in itertools.islice(walk(rules, seed), 3, 120, 13):
            seat = seed % rules.num_players
            world = game.resample(seat, seed)
            assert everything_given_to(world, seat) == everything_given_to(game, seat)
            assert bytes_of(world.resample(seat, 1)._tables) == bytes_of(game.resample(seat, 1)._tables)


def test_a_resampled_game_keeps_no_trace_of_the_real_secrets():
    """Two games that a seat cannot tell apart give the same new game, byte for byte, and for every seat."""
    for number, game in enumerate(moments()):
        for seat in range(min(game.rules.num_players, 5)):
            direct, through_another = game.resample(seat, 1), game.resample(seat, number + 2).resample(seat, 1)
            assert bytes_of(direct._tables) == bytes_of(through_another._tables)
            assert direct.seed is None


def assert_alike(games, seats):
    for seat in seats:
        for game in games[1:]:
            assert everything_given_to(game, seat) == everything_given_to(games[0], seat)
            for other in range(game.rules.num_players):
                assert game.resample(seat, 5).history(other) == games[0].resample(seat, 5).history(other)
            assert game.resample(seat, 5).position() == games[0].resample(seat, 5).position()


def games_with_other_hidden_cards():
    """Played from different deals, so that this does not rest on `resample`. Seat 0 sees the same in each."""
    moves = ["red-1", "draw", "pass", "wild-draw-four", "color:blue", "challenge", "wild-pile-up", "draw"]
    moves += ["green-point-taken", "seat:0", "seat:0", "seat:1", "seat:1"]
    deals = [
        (["blue-7", "blue-8"], ["green-9"], "blue-9", "yellow-3"),
        (["yellow-7", "blue-8"], ["wild"], "blue-3", "blue-2"),
    ]
    games = []
    for second, third, drawn, penalty in deals:
        hands = [["red-1", "red-8", "red-9"], [*second, "green-point-taken"], ["wild-draw-four", "red-2", *third]]
        hands.append(["wild-pile-up", "blue-4", "blue-6"])
        unused = {"blue-7", "yellow-7", "green-9", "wild", "blue-9", "blue-3", "yellow-3", "blue-2"}
        unused -= {*second, *third, drawn, penalty}
        games.append(position(hands, draw_pile=[drawn, penalty, *PILE[:3], "green-6", *PILE, *sorted(unused)]))
    yield games
    for move in moves:
        yield [play(game, move) for game in games]


def check_other_deals():
    for games in games_with_other_hidden_cards():
        assert_alike(games, [0])


def test_other_deals_look_the_same_through_draws_a_challenge_a_pile_and_pointing():
    check_other_deals()


def check_sealed_answers():
    for game in moments(2):
        while game.phase in ("speed", "catch", "point") and len(game.position()["waiting"]) > 1:
            others = [seat for seat in range(min(game.rules.num_players, 5)) if seat != game.seat]
            answered = [play(game.copy(), move) for move in (game.legal_moves()[0], game.legal_moves()[-1])]
            for seat in others:
                assert everything_given_to(answered[0], seat) == everything_given_to(answered[1], seat)
                assert np.array_equal(answered[0].observe(seat)["observation"], game.observe(seat)["observation"])
                assert answered[0].history(seat) == game.history(seat)
            game = answered[0]


def test_a_sealed_answer_shows_to_nobody_until_the_last():
    check_sealed_answers()


def speed_game(holders):
    hands = [
        ["red-7", "blue-1", "blue-2"],
        *([*FILLER, "red-7" if seat in holders else "blue-9"] for seat in (1, 2, 3, 4)),
    ]
    spare = ["blue-9"] * len(holders) + ["red-7"] * (4 - len(holders))
    return play(position(hands, draw_pile=PILE + spare, rules={"turn_player_speed": 1e15}), "red-7")


def check_speed_holders():
    games = [speed_game(holders) for holders in [(), (2,), (4,), (2, 4), (1,)]]
    assert [game.phase for game in games] == ["turn", "speed", "speed", "speed", "turn"]
    assert_alike(games, [0, 3])
    # The turn player's mask is empty until it is asked, but nothing else tells.
    for game in games[1:4]:
        assert np.array_equal(game.observe(1)["observation"], games[0].observe(1)["observation"])
        assert (game.history(1), game.text(1)) == (games[0].history(1), games[0].text(1))
    assert_alike([games[1], games[3]], [2])
    passed, lost_the_race = play(games[1].copy(), "pass"), play(games[3].copy(), "red-7", "red-7")
    assert_alike([games[0], passed, lost_the_race], [0, 1, 3])
    assert_alike([play(games[1].copy(), "pass"), play(games[3].copy(), "pass")], [2])


def test_nobody_learns_who_holds_the_speed_play_card():
    check_speed_holders()


def test_the_victim_cannot_see_a_bluff_and_only_a_challenger_sees_the_hand():
    def after(held, spare, *moves):
        game = position([["wild-draw-four", held, "blue-3"], FILLER, FILLER], draw_pile=[*PILE, spare])
        return play(game, "wild-draw-four", "color:blue", *moves)

    assert_alike([after("red-2", "blue-2"), after("blue-2", "red-2")], [1, 2])
    shown = [after("red-2", "red-3", "challenge"), after("red-3", "red-2", "challenge")]
    assert_alike(shown, [2])
    first, second = (everything_given_to(game, 1) for game in shown)
    assert all(first[name] != second[name] for name in ("observation", "history", "text"))


def test_absorbed_and_swapped_cards_stay_between_the_two_seats():
    def absorbed(card, spare):
        hands = [["wild-super-absorbency", "blue-1", "blue-2"], [card] * 3, ["green-2"], ["green-4"] * 3]
        return play(position(hands, draw_pile=PILE + [spare] * 3), "wild-super-absorbency", "seat:2")

    def swapped(card, spare):
        hands = [["wild-blank", card, "blue-2"], FILLER, FILLER]
        return play(
            position(hands, rules={"blank_rule": "swap-hands"}, draw_pile=[*PILE, spare]), "wild-blank", "seat:1"
        )

    assert_alike([absorbed("red-1", "red-2"), absorbed("red-2", "red-1")], [0, 3])
    assert_alike([swapped("red-1", "red-2"), swapped("red-2", "red-1")], [2])


def test_a_hand_that_is_passed_on_shows_only_to_its_giver_and_taker_and_not_to_a_partner():
    def after(card, spare, *moves):
        hands = [["red-7", "red-0", card], FILLER, FILLER, FILLER]
        return play(position(hands, rules={"seven_zero": True, "teams": 2}, draw_pile=[*PILE, spare]), *moves)

    for moves in (["red-7", "seat:1"], ["red-0"]):
        games = [after("blue-1", "blue-2", *moves), after("blue-2", "blue-1", *moves)]
        assert_alike(games, [2, 3])
        assert everything_given_to(games[0], 1) != everything_given_to(games[1], 1)


def test_a_long_draw_shows_only_how_many_cards_it_took():
    piles = ["blue-1", "green-2", "red-9", "wild", "blue-8"], ["blue-8", "blue-1", "wild", "red-9", "green-2"]
    games = [position([FILLER, FILLER], rules={"draw_until_playable": True}, draw_pile=pile) for pile in piles]
    for move in ("draw", "pass"):
        assert_alike([play(game, move) for game in games], [1])


def test_every_card_named_in_a_history_is_one_that_the_seat_could_see():
    for game in moments(1):
        for seat in range(game.rules.num_players):
            for event in game.history(seat):
                if event.kind in ("hand", "draw", "forced-draw", "show", "give"):
                    assert all((card is not None) == (seat in (event.seat, event.other)) for card in event.cards)
                assert event.kind != "answer" or event.seat == seat


def leak_into_observation(monkeypatch, secret):
    honest = Game._observe

    def leaking(game, seat, asked):
        seen = honest(game, seat, asked)
        seen["observation"][layout.TURNS_LEFT] = secret(game._table, seat) % 256
        return seen

    monkeypatch.setattr(Game, "_observe", leaking)


@pytest.mark.parametrize(
    ("secret", "check"),
    [
        (lambda table, seat: int(table.held[(seat + 1) % table.num_players]) % 251, check_other_deals),
        (lambda table, seat: int(table.draw_pile[0]), lambda: check_resampled_moments(moments(2))),
        (lambda table, seat: int(table.bluffed), lambda: check_resampled_moments(moments(2))),
        (lambda table, seat: int(table.answers.sum()), check_sealed_answers),
        (lambda table, seat: int(table.phase), check_speed_holders),
    ],
    ids=["a hand", "the pile", "the bluff", "sealed answers", "speed holders"],
)
def test_a_leak_planted_in_the_observation_is_caught(monkeypatch, secret, check):
    leak_into_observation(monkeypatch, secret)
    with pytest.raises(AssertionError):
        check()


def test_a_leak_planted_in_the_history_is_caught(monkeypatch):
    honest = history.rows_of
    monkeypatch.setattr(history, "rows_of", lambda entries, players, _, length: honest(entries, players, None, length))
    with pytest.raises(AssertionError):
        check_other_deals()


def test_a_leak_planted_in_the_context_is_caught(monkeypatch):
    monkeypatch.setattr(Game, "context", lambda game, seat: game._table.hands[(seat + 2) % 4])
    with pytest.raises(AssertionError):
        check_other_deals()


def test_a_leak_planted_in_the_text_is_caught(monkeypatch):
    monkeypatch.setattr(view, "_known", lambda table, seat, players: [[str(held)] for held in table.held])
    with pytest.raises(AssertionError):
        check_other_deals()
