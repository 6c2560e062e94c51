"""The game in words for people."""

from support.games import FILLER, moments, play, position
from support.scenes import engine_ids
from uno_env._engine.events import EVENT_NAMES
from uno_env._render import words
from uno_env._render.witness import Witness

NAMES = [f"Kim {letter}" for letter in "ABCDEFGHIJKLMNOP"]


def test_no_event_question_move_or_rule_is_told_by_an_id_or_a_seats_number():
    assert set(words._EVENTS) >= set(EVENT_NAMES) - {"answer"}
    for game in moments():
        witness = Witness(game, game.seat or 0, NAMES[: game.rules.num_players])
        own, scene = witness.words, witness.scene(game)
        labels = [own.label(move, scene.view) for move in scene.view.legal_moves]
        deeds = [own.deed(move, scene.view) for move in scene.view.legal_moves]
        told = [*own.tell(witness.news(game)), scene.status, *words.effects_of(scene.view), own.rules(game.rules)]
        assert not engine_ids(" ".join(told + labels + deeds))
        assert len(set(labels)) == len(labels)


def test_a_draw_that_a_link_causes_says_so():
    game = position(["red-draw-two red-1 red-2", FILLER, FILLER], link=[1, 2], rules={"speed_play": "off"})
    (witness := Witness(game, 0, ["Sam", "Kim", "{Ola}"])).news(game)
    assert witness.words.tell(witness.news(play(game, "red-draw-two")))[:3] == [
        "You play red Draw Two.",
        "Kim has to draw 2 cards.",
        "{Ola} is linked to Kim, and so draws 2 cards.",
    ]
