"""The game in words for people."""

from support.games import FILLER, moments, play, position
from support.scenes import engine_ids
from uno_env import Event, Rules
from uno_env._engine.events import EVENT_NAMES
from uno_env._game.sentences import SENTENCES, Sentences
from uno_env._render import words
from uno_env._render.narration import sentence_of
from uno_env._render.scene import in_public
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


def test_a_hand_that_is_passed_on_names_its_giver():
    rules = {"speed_play": "off", "seven_zero": True}
    game = position(["blue-1 blue-2", "red-0 red-1 red-2", FILLER, "blue-9"], rules=rules, turn=1, direction=-1)
    spectator = Spectator(game, 0, ["Sam", "Kim", "Ola", "Bo"])
    spectator.news(game)
    news = spectator.news(play(game, "red-0"))
    assert spectator.words.lines(news) == [
        ("Kim plays red 0.", False),
        ("Kim makes every hand move on to the next player.", False),
        ("You get red 1 and red 2 from Kim.", True),
        ("Bo gets 2 cards from you.", True),
    ]
    assert [(event.other, event.seat) for event in news[2:]] == [(2, 1), (1, 0), (0, 3), (3, 2)]
    assert in_public(news)[3].cards == (None, None)


def test_a_lost_race_is_told_only_to_the_loser():
    game = position(["red-1 red-2 red-3", "red-5 green-1", FILLER], rules={"turn_player_speed": 1e18})
    play(game, "red-5", "red-1")
    told = {viewer: Spectator(game, viewer).news(game) for viewer in (None, 0, 1, 2)}
    assert [viewer for viewer, news in told.items() if Event("lost-race", 1, 0) in news] == [None, 1]
    assert "lost-race" not in [event.kind for event in in_public(told[None])]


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
