"""Several people at the browser's table, and what is recorded of them, across reloads, stalls and restarts."""

import contextlib
import json
import re
import time

import pytest
from playwright.sync_api import expect

from support.browsers import out_of_view
from support.games import FILLER, moments, play, position
from support.scenes import cards_named, command
from support.tables import MARKUP, OPEN, PHONE, Relay, deal, eventually, serving
from uno_agents._apps.board.frames import frame_of
from uno_agents._apps.web import lobby, rooms
from uno_agents._apps.web.feed import Feed
from uno_agents._apps.web.lobby import Lobby
from uno_agents._apps.web.table import Table
from uno_agents._evaluation.notes import Notes
from uno_env import Game
from uno_env._render.scene import RECENT_EVENTS, in_public, scene_of
from uno_env._render.spectator import Moment
from uno_env._render.words import ONLOOKER

NO_SPEED = {"speed_play": "off"}
INTERRUPTED, LONG = {"interrupted": True}, 60


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its windows outlast any test."""
    with serving(tmp_path_factory.mktemp("web"), LONG) as running:
        yield running


def notes_of(record):
    return Notes.beside(record, Game.load(record)).moves


def reds():
    hands = ["red-1 red-2 red-3 red-4 red-6 red-7 red-8"] * 2
    return position(hands, rules=NO_SPEED)


def with_twin(card="red-5"):
    return position(["red-1 blue-2 blue-3", "red-7 green-1 green-2", f"{card} blue-9"])


def pointing():
    return play(position(["red-point-taken red-1 red-2", FILLER, FILLER]), "red-point-taken")


def seated(folder, game, people, **options):
    table = Table.create(folder, game, "casual", [""] * people, **options)
    table.start()
    return Lobby(table)


def following(everyone, seat):
    """A feed that follows the table, and has sent its first message."""
    feed = Feed(everyone, seat)
    everyone.table.watchers.append(feed.reel.watch)
    feed.message()
    return feed


def lines_of(message):
    return [[line.text for line in frame["lines"]] for frame in message["frames"]]


def test_a_lobby_holds_the_game_until_everyone_has_their_link(server, open_page):
    host = open_page(server.address, PHONE | {"permissions": ["clipboard-read"]})
    record = server.record_of(deal(host, 4, "Sam", MARKUP, "Kim", edition="Classic UNO"))
    expect(host.locator("#lobby-status")).to_contain_text(f"Waiting for {MARKUP} and Kim.")
    links = {}
    for name in ("Sam", MARKUP):
        host.get_by_label(f"Copy the link for {name}").tap()
        links[name] = host.evaluate("navigator.clipboard.readText()")
    assert links["Sam"] == host.url != links[MARKUP] and host.get_by_text("Start the game").is_disabled()
    heard = []
    guest = open_page(links[MARKUP], heard=heard)
    expect(host.locator("#links")).to_contain_text(f"{MARKUP} (here)")
    expect(guest.locator("#links input")).to_have_count(1)
    host.locator("#links li", has_text="Kim").get_by_text("Hand to a bot").dblclick(delay=150)
    expect(guest.locator("#lobby-status")).to_have_text(
        "Every seat has a player. A bot plays for Kim. Waiting for the host to start."
    )
    assert not Game.load(record).moves and not any(json.loads(text).get("frames") for text in heard)
    assert not host.locator("img").count() and host.url.partition("=")[2] not in str(heard)
    host.get_by_text("Start the game").tap()
    for page in (host, guest):
        expect(page.locator("#hand button").first).to_be_visible()
    assert Table.load(record).people[2].away


def test_thinking_time_is_true_or_else_marked_as_interrupted(server, open_page):
    record, (token,) = server.planted(reds(), 1)
    with contextlib.closing(Relay(server.port)) as relay:
        page = open_page(f"{relay.address}#seat={token}")

        def move_after(event):
            expect(page.locator("#question")).to_contain_text("Your turn")
            before, asked = len(notes_of(record)), time.monotonic()
            event()
            page.locator(OPEN).first.click()
            eventually(lambda: len(notes_of(record)) > before)
            expect(page.locator(OPEN).first).to_be_visible()
            return [*notes_of(record).values()][-1], time.monotonic() - asked

        def stall():
            relay.stall()
            expect(page.locator("#notice")).to_contain_text("connection is lost", timeout=15_000)
            assert page.evaluate("!document.querySelector('[data-move]') || document.getElementById('notice').hidden")

        def restart():
            server.kill()
            expect(page.locator("#notice")).to_contain_text("connection is lost")
            assert not page.locator(OPEN).count()
            server.start()

        move_after(lambda: None)
        note, longest = move_after(lambda: time.sleep(1))
        assert note["interrupted"] is False and 1 <= note["seconds"] < longest + 5
        assert [move_after(event)[0] for event in (page.reload, stall, restart)] == [INTERRUPTED] * 3


def test_a_window_outlasts_a_hand_over_a_reconnection_and_a_restart(server):
    record, tokens = server.planted(with_twin(), 3)
    with server.seat(tokens[2]) as holder:
        question, first = holder.until("question"), holder.state["seconds_left"]
        with server.seat(tokens[0]) as host:
            host.send(seat=1, away=True)
            holder.until("people", lambda people: people[1]["away"])
        assert holder.state["question"] == question and not Game.load(record).moves
    closes = Table.load(record).seconds_left() + time.time()
    server.kill()
    server.start()
    latest = closes - time.time()
    with server.seat(tokens[2]) as holder:
        assert holder.until("question") == question and 0 < holder.state["seconds_left"] <= latest < first <= LONG


def test_a_closed_window_is_not_opened_again_and_a_round_leaves_time_for_its_result(tmp_path):
    table = seated(tmp_path, with_twin(), 3, window=0).table
    table.advance()
    (again := Table.load(table.record, window=LONG)).advance()
    assert again.moves_of(0) and again.seconds_left() is None
    table = seated(tmp_path, position(["red-1", FILLER], "red-skip", rules={"target_score": 500}), 2, window=10).table
    table.answer(0, table.question_of(0), "red-1", 0)
    assert 30 < table.seconds_left() <= 40


def test_rows_say_who_decided_and_at_which_table(tmp_path):
    pandas, folder = pytest.importorskip("pandas"), tmp_path / "web"
    hands = ["red-1 red-2 red-3", "red-7 red-8 red-9", "red-5 red-6 red-4", "red-skip red-skip red-reverse"]
    with serving(folder) as server:
        table = Table.create(folder, position(hands), "ppo", ["Sam", "Sam", "ppo", "Kim"])
        table.hand_over(3, True)
        with server.seat(table.people[0].token) as host, server.seat(table.people[1].token) as second:
            with server.seat(table.people[2].token) as early:
                host.until("may_start")
                host.send(start=True)
                early.until("started")
            host.answer("red-1", seconds=0)
            second.answer("red-7", seconds=0)
            host.until("awaited", [2].__eq__)
            with server.seat(table.people[2].token) as late:
                late.answer("red-6")
                late.send(seat=2, away=True)
                host.until("people", lambda people: people[2]["away"])
            for seat in (0, 1):
                host.send(seat=seat, away=True)
            host.until("over")
    assert command("dataset", "--records", folder, "--out", tmp_path / "rows") == 0
    rows = pandas.read_parquet(tmp_path / "rows")
    columns = ["move", "agent", "decided_by", "participant", "seconds", "interrupted"]
    found = rows[columns].astype(object).where(rows[columns].notna(), None).values.tolist()
    assert set(rows.record) == {"game-1.json"}
    assert found[:4] == [
        ["pass", "clock", "clock", "person:game-1.json:2", None, None],
        ["red-1", "Sam", "person", "person:game-1.json:0", 0, False],
        ["red-7", "Sam", "person", "person:game-1.json:1", 0, False],
        ["red-6", "ppo", "person", "person:game-1.json:2", None, True],
    ]
    assert {tuple(row[1:]) for row in found[4:]} == {("ppo", "agent", "agent:ppo", None, None)}


def test_the_others_go_on_without_the_host_who_can_come_back(server, open_page):
    record, tokens = server.planted(reds(), 2)
    with server.seat(tokens[0]) as host:
        guest = open_page(f"{server.address}#seat={tokens[1]}", PHONE)
        expect(guest.locator("#question")).to_have_text("Waiting for Player 1.")
        with server.seat(tokens[1]) as pushy:
            pushy.send(seat=0, away=True)
            pushy.send(costs=True)
            pushy.until("error")
        assert host.until("question") and not Game.load(record).moves and not guest.locator("#moves button").count()
    expect(guest.locator("#question")).to_have_text("Waiting for Player 1 (not here).")
    guest.get_by_text("Go on without Player 1").tap()
    guest.locator("#links li", has_text="Player 1").get_by_text("Hand to a bot").tap()
    guest.get_by_role("button", name="Close").tap()
    expect(guest.locator("#question")).to_contain_text("Your turn")
    assert notes_of(record) == {0: {"agent": "casual"}}
    host = open_page(f"{server.address}#seat={tokens[0]}")
    expect(host.locator("#question")).to_have_text("A bot is playing your seat.")
    host.get_by_text("Take my seat back").dblclick(delay=150)
    expect(host.locator("#question")).to_have_text("Waiting for Player 2.")
    host.get_by_role("button", name="People").click()
    host.locator("#links li", has_text="Player 1").get_by_text("Hand to a bot").click()
    expect(host.locator("#question")).to_have_text("A bot is playing your seat.")


def test_someone_who_is_here_but_does_not_answer_can_be_replaced_after_a_while(tmp_path, monkeypatch):
    everyone = seated(tmp_path, reds(), 2)
    everyone.present = {0, 1}
    assert not everyone.may_hand_over(1, 0, True) and 0 < everyone.next_change() <= lobby.PATIENCE
    monkeypatch.setattr(lobby, "PATIENCE", 0)
    assert everyone.may_hand_over(1, 0, True) and everyone.next_change() is None
    everyone = seated(tmp_path, with_twin(), 3)
    everyone.present = {0, 1, 2}
    assert everyone.table.moves_of(2) and not everyone.may_hand_over(1, 2, True) and not everyone.awaited()


def test_a_host_who_only_watches_sees_no_hand(server, open_page):
    host, heard = open_page(server.address), []
    host.get_by_label("I only watch").check()
    token = deal(host, 2, "Sam", edition="Classic UNO")
    open_page(host.url, heard=heard)
    with server.seat(host.get_by_label("The link for Sam", exact=True).input_value().partition("=")[2]) as sam:
        host.get_by_text("Start the game").click()
        sam.until("question")
        expect(host.locator("#question")).to_have_text("Waiting for Sam.")
        sam.answer("draw")
        expect(host.locator("#latest")).to_have_text("Sam draws 1 card.")
    history = Game.load(server.record_of(token)).history(0)
    public = {card for event in history if event.kind in ("turn-up", "play") for card in event.cards}
    host.wait_for_timeout(100)
    shown = [json.loads(text).get("frames") for text in heard]
    assert cards_named(json.dumps(shown)) == public and not host.locator("#hand button").count()


def test_an_onlooker_is_shown_only_what_every_seat_knows():
    for number, game in enumerate(moments()):
        seat, scene = number % game.rules.num_players, scene_of(game, ONLOOKER)
        assert frame_of(Moment([], scene_of(game.resample(seat, number), ONLOOKER))) == frame_of(Moment([], scene))
        assert scene.recent == in_public(game.history(seat))[-RECENT_EVENTS:]
        assert not [event for event in scene.recent if event.kind == "draw" and any(event.cards)]


def test_people_point_in_any_order_and_see_who_is_awaited_and_no_answer_is_lost_or_played_twice(server):
    record, tokens = server.planted(pointing(), 3)
    with server.seat(tokens[2]) as last, server.seat(tokens[1]):
        question = last.until("question")
        last.answer("seat:0")
        last.send(question=question["id"], move="seat:1")
        last.until("waiting", "Your answer is in. Waiting for Player 1 (not here) and Player 2.".__eq__)
    assert Table.load(record).session.answers == {2: "seat:0"}
    with server.seat(tokens[0]) as host, server.seat(tokens[0]) as stale:
        question = stale.until("question")
        host.answer("seat:2")
        assert host.state["waiting"] == "Waiting for Player 2 (not here)."
        stale.send(question=question["id"], move="seat:1")
        host.send(seat=1, away=True)
        eventually(lambda: len(Game.load(record)._actions) > 3)
    fingers = {event.seat: event.other for event in Game.load(record).history(0) if event.kind == "point"}
    assert (fingers[0], fingers[2]) == (2, 0) and notes_of(record)[2] == {"agent": "casual"}


def test_stalled_connections_do_not_keep_a_person_out(server):
    token = server.planted(reds(), 1)[1][0]
    with contextlib.ExitStack() as stack:
        tabs = []
        for _ in range(rooms.MAX_TABS + 1):
            tabs.append(stack.enter_context(server.seat(token)))
            assert tabs[-1].until("question")
        assert "newer tabs" in tabs[0].until("error")


def test_other_links_do_not_replace_the_way_back_to_ones_own_table(server, open_page):
    _, (token, other_token) = server.planted(reds(), 2)
    page = open_page(f"{server.address}#seat={token}")
    expect(page.locator(OPEN).first).to_be_visible()
    page.goto(f"{server.address}#seat={other_token}")
    expect(page.locator("#question")).to_contain_text("Waiting for Player 1")
    page.goto(f"{server.address}#seat={token[:-1]}")
    expect(page.locator("#notice")).to_contain_text("does not belong to a seat")
    page.get_by_text("Go to the start page").click()
    number = token.partition(".")[0]
    expect(page.locator("#tables a")).to_have_text([f"Back to table {number}, as Player {one}" for one in (2, 1)])
    page.locator("#tables a").last.click()
    expect(page.locator("#question")).to_contain_text("Your turn")


def test_a_seat_is_sent_the_same_and_waits_the_whole_window_whatever_is_hidden(tmp_path):
    """In the second game seat 2 holds the top card's twin, and passes at once. In the third it never answers."""

    def heard_by_seat_0(card, answers):
        _, tokens = server.planted(with_twin(card), 3, started=False)
        with server.seat(tokens[0]) as host, server.seat(tokens[1]), server.seat(tokens[2]) as other:
            host.until("may_start")
            before, started = len(host.heard), time.monotonic()
            host.send(start=True)
            if answers:
                other.answer("pass")
            host.until("question")
            assert time.monotonic() - started >= window
            host.answer("red-1")
            host.until("awaited", [1].__eq__)
        return [re.sub(r"\d+\.[\w-]{22}", "TOKEN", text) for text in host.heard[before:] if text != "{}"]

    with serving(tmp_path, window := 0.5) as server:
        plain, *secret = (heard_by_seat_0(*case) for case in (("wild", False), ("red-5", True), ("red-5", False)))
    assert len(plain) >= 4 and secret == [plain, plain]


def test_two_people_play_a_match_to_its_end(server, open_page):
    game = position(
        ["red-1 red-2", "red-3 red-4"], rules=NO_SPEED | {"target_score": 20, "hand_size": 2}, draw_pile=None
    )
    record, tokens = server.planted(game, 2)
    pages = [open_page(f"{server.address}#seat={token}", PHONE) for token in tokens]
    deadline = time.monotonic() + 60
    while not all(page.locator("#ending").is_visible() for page in pages):
        assert time.monotonic() < deadline
        for page in pages:
            if page.locator(f"{OPEN}, #moves button:text('Next round')").count():
                assert not out_of_view(page, "#question", "#top", "#latest p", OPEN, "#moves button")
                page.locator(f"{OPEN}, #moves button").first.tap()
    game = Game.load(record)
    assert game.position()["rounds_won"] > 1
    expect(pages[game.winner].locator("#headline")).to_have_text("You win the round and the match.")
    expect(pages[1 - game.winner].locator("#headline")).to_contain_text(f"Player {game.winner + 1} wins")


@pytest.mark.parametrize(("people", "watching", "away"), [(3, False, ()), (3, False, (0, 1)), (3, True, (0, 1))])
def test_nobody_is_sent_a_sign_of_a_twin_and_a_planted_leak_would_show(people, watching, away, tmp_path, monkeypatch):
    def sent(card):
        table = Table.create(tmp_path, with_twin(card), "casual", [""] * people, watching=watching)
        for seat in away:
            table.hand_over(seat, True)
        table.start()
        return re.sub(r"\d+\.[\w-]{22}", "", str(Feed(Lobby(table), ONLOOKER if watching else 1).message()))

    assert sent("wild") == sent("red-5")
    monkeypatch.setattr("uno_agents._apps.session.Session.in_window", property(lambda self: self.game.phase == "speed"))
    assert sent("wild") != sent("red-5")


@pytest.mark.parametrize(
    ("turn_player_speed", "outcome"), [(0, "You jump in with red 5."), (1e18, "You lose the race to Player 1.")]
)
def test_a_claim_and_its_outcome_are_told_alike_whoever_else_was_asked(turn_player_speed, outcome, tmp_path):
    def told(last_card):
        hands = ["red-1 blue-2 blue-3", "red-5 green-1 green-2", f"{last_card} blue-9"]
        everyone = seated(tmp_path, position(hands, rules={"turn_player_speed": turn_player_speed}), 3, window=LONG)
        table, feed = everyone.table, following(everyone, 1)
        table.answer(1, table.question_of(1), "red-5", 0)
        in_the_window = feed.message()
        table._last_window = table._last_window._replace(closes=0)
        table.advance()
        return in_the_window, feed.message()

    in_the_window, afterwards = told("wild")
    assert (lines_of(in_the_window), lines_of(afterwards)) == ([["You race to lay red 5."]], [[outcome]])
    assert told("red-5") == (in_the_window, afterwards)


def test_the_turn_is_asked_for_after_a_speed_play_that_everyone_lets_go(tmp_path):
    everyone = seated(tmp_path, position(["red-1 red-2", FILLER], rules={"speed_play": "everyone"}), 2)
    feed = following(everyone, 0)
    everyone.table.answer(1, everyone.table.question_of(1), "pass", 0)
    assert feed.message()["state"]["question"]["text"] == "Your turn: play a card, or draw."


def test_a_bots_secret_answer_in_a_persons_seat_shows_to_nobody_else(tmp_path):
    def recalled(card):
        game = position(["red-draw-two red-1 red-2", f"{card} blue-9", FILLER], rules={"turn_player_speed": 1e18})
        everyone = seated(tmp_path, game, 3, window=0)
        table = everyone.table
        table.hand_over(1, True)
        table.hand_over(1, False)
        table.answer(0, table.question_of(0), "red-draw-two", 0)
        assert bool(table.made_for_people()) == (card == "red-5")
        return Feed(everyone, 2).message()["frames"]

    assert recalled("red-5") == recalled("wild")
