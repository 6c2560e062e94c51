"""The game in words for people."""

from support.games import FILLER, moments, play, position
from support.scenes import engine_ids
from uno_env import Event, Rules
from uno_env._engine.events import EVENT_NAMES
from uno_env._game.sentences import SENTENCES, Sentences
from uno_env._render import words
from uno_env._render.narration import sentence_of
from uno_env._render.spectator import Spectator

NAMES = [f"Kim {letter}" for letter in "ABCDEFGHIJKLMNOP"]


def test_no_event_question_move_or_rule_is_told_by_an_id_or_a_seats_number():
    for game in moments():
        spectator = Spectator(game, game.seat or 0, NAMES[: game.rules.num_players])
        wording, scene = spectator.words, spectator.scene(game)
        labels = [wording.label(move, scene.view) for move in scene.view.legal_moves]
        deeds = [wording.deed(move, scene.view) for move in scene.view.legal_moves]
        told = [
            *wording.tell(spectator.news(game)),
            scene.status,
            *words.effects_of(scene.view),
            wording.rules(game.rules),
        ]
        assert not engine_ids(" ".join(told + labels + deeds))
        assert len(set(labels)) == len(labels)


def test_a_draw_that_a_link_causes_says_so():
    game = position(["red-draw-two red-1 red-2", FILLER, FILLER], link=[1, 2], rules={"speed_play": "off"})
    spectator = Spectator(game, 0, ["Sam", "Kim", "{Ola}"])
    spectator.news(game)
    assert spectator.words.tell(spectator.news(play(game, "red-draw-two")))[:3] == [
        "You play red Draw Two.",
        "Kim has to draw 2 cards.",
        "{Ola} is linked to Kim, and so draws 2 cards.",
    ]


def test_every_kind_of_event_has_sentences():
    assert set(EVENT_NAMES) <= set(SENTENCES)


def test_one_entry_tells_a_new_kind_of_event_in_every_style(monkeypatch):
    entry = Sentences("{Seat} toss{es} {other} {cards}.", callout="{Seat} {is} generous!")
    monkeypatch.setitem(SENTENCES, "toss", entry)
    event = Event("toss", 0, 1, ("red-skip",))
    for_people = words.Words.of(Rules(num_players=2), 1, ["Sam", "Kim"])
    assert str(event) == "Seat 0 tosses seat 1 red-skip."
    assert sentence_of(event, 0) == "You toss seat 1 red-skip."
    assert for_people.tell([event]) == ["Sam tosses you red Skip."]
    assert for_people.callout([event]) == "Sam is generous!"
    assert for_people.callout([event, Event("uno", 1)]) == "You call UNO!"
