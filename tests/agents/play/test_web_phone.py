"""What the browser's table tells a player is true on a phone 360 px wide. Guests come through a reverse proxy."""

import contextlib
import json
import re

import pytest
from playwright.sync_api import expect

from support.browsers import out_of_view
from support.games import FILLER, play, position
from support.scenes import command
from support.tables import SMALL_PHONE, Relay, eventually, serving
from uno_agents._apps.web.table import Table
from uno_env import Game, Rules

NO_SPEED = {"speed_play": "off"}
LONG = 60  # The seconds of a window that outlasts any test.


@pytest.fixture(scope="module")
def proxy():
    with contextlib.closing(Relay(is_reverse_proxy=True)) as relay:
        yield relay


@pytest.fixture(scope="module")
def server(tmp_path_factory, proxy):
    with serving(tmp_path_factory.mktemp("web"), LONG, "--hostname", proxy.address) as running:
        proxy.port = running.port
        yield running


@pytest.fixture
def sit(server, proxy, open_page):
    """Returns a game's record, and a page for each of its first people. Only the host of several goes direct."""

    def at(game, people=1, pages=None, **options):
        record, tokens = server.planted(game, people)
        addresses = [proxy.address] * people
        if people > 1:
            addresses[0] = f"http://127.0.0.1:{server.port}/"
        links = [f"{address}#seat={token}" for address, token in zip(addresses, tokens, strict=True)]
        opened = [open_page(link, SMALL_PHONE, **options) for link in links[:pages]]
        for page in opened:
            expect(page.locator(".seat").first).to_be_visible()
        return record, *opened

    return at


def log_of(page):
    return page.locator("#log li").all_text_contents()


def style_of(locator, name):
    return locator.evaluate("(own, name) => getComputedStyle(own)[name]", name)


@pytest.mark.parametrize("drawn", [4, 16])
def test_a_seat_with_known_cards_shows_all_that_it_holds(drawn, sit):
    rules = NO_SPEED | {"blank_rule": {"draw": drawn, "who": "others"}, "seven_zero": True}
    hands = ["red-7 blue-1 blue-2", "wild-blank red-1 red-2", *[FILLER] * 2]
    game = position(hands, rules=rules, draw_pile=["yellow-1"] * 60, direction=-1)
    play(game, "red-7", "seat:1", "draw", "pass", "draw", "pass", "draw", "pass", "wild-blank", "color:red")
    play(game, *["draw", "pass"] * 3)
    count = len(game.position()["hands"][1])
    _, page = sit(game)
    cards = page.locator(".seat").nth(1).locator(".cards use")
    faces = [card.get_attribute("href").removeprefix("#small-") for card in cards.all()]
    assert count > drawn + 2 and faces == ["blue-1", "blue-2", *["back"] * (count - 2)]
    assert len({(card.get_attribute("x"), card.get_attribute("y")) for card in cards.all()}) == count
    expect(page.locator(".seat .count").nth(1)).to_have_text(str(count))
    assert not out_of_view(page, ".seat .count", ".seat .cards svg")


@pytest.mark.parametrize("players", [8, 16])
def test_signals_are_shapes_teams_are_colours_and_scores_can_be_read(players, sit):
    rules = NO_SPEED | {"teams": 2, "signals": True, "target_score": 500}
    game = position([FILLER] * players, rules=rules, turn=1, scores=[120, 499] * (players // 2), draw_pile=FILLER * 9)
    signals = (["red", "yellow", "green", "blue"] * 4)[: players - 1]
    for color in signals:
        play(game, f"color:{color}", "draw", "pass")
    _, page = sit(game)
    seats = page.locator(".seat")
    shapes = page.locator(".mark:not(.partner, .score) use")
    assert [shape.get_attribute("href") for shape in shapes.all()] == [f"#mark-{color}" for color in signals]
    assert len({style_of(shape, "color") for shape in shapes.all()[:4]}) == 4
    expect(page.locator(".mark.score")).to_have_text(["120", "499"] * (players // 2))
    expect(page.locator(".mark.partner")).to_have_count(players // 2 - 1)
    assert not out_of_view(page, ".mark", ".seat .count") and "team" not in page.inner_text("#board")
    ours, theirs, *others = [style_of(seat, "borderTopColor") for seat in seats.all()]
    assert ours != theirs and others == [ours, theirs] * (players // 2 - 1)
    page.get_by_role("button", name="Rules").tap()
    expect(page.locator("#rules-text")).to_contain_text("the purple team is you, Bear")


def test_the_start_page_keeps_the_teams_and_the_lobby_shows_the_rules(server, proxy, open_page):
    page = open_page(server.address, SMALL_PHONE)
    seats = page.get_by_label("Seats at the table")
    house_rules = page.get_by_text("Partners and house rules")
    house_rules.tap()
    page.get_by_label("Teams").select_option(label="2 teams of 4")
    page.get_by_label("Blank cards").select_option(label="A rule of your own")
    page.get_by_label("Cards drawn").fill("999")
    house_rules.tap()
    page.locator("#deal").tap()
    expect(page.get_by_label("Cards drawn")).to_be_focused()
    page.get_by_label("Blank cards").select_option(label="None")
    seats.fill("7")
    expect(page.locator("#teams-problem")).to_contain_text("7 seats cannot form 2 equal teams")
    page.locator("#deal").tap()
    expect(page.get_by_label("Teams")).to_be_focused()
    seats.clear()
    seats.press_sequentially("12")
    page.get_by_label("Of those, people").fill("2")
    page.get_by_label("Easy").check()
    page.locator("#deal").tap()
    setup = ["UNO Party (2022), 12 seats", "One round", "Bots: Easy", "2 teams of 6"]
    expect(page.locator("#company .setup li")).to_have_text(setup)
    table = Table.load(server.record_of(page.url.partition("#seat=")[2]))
    assert (table.game.rules, table.against) == (Rules(num_players=12, teams=2), "casual")
    link = page.get_by_label("The link for Player 2", exact=True).input_value()
    guest = open_page(link, SMALL_PHONE)
    expect(guest.locator("#company .setup li")).to_have_text(setup)
    assert link.startswith(proxy.address) and not out_of_view(guest, "#company .setup li")
    guest.get_by_role("button", name="All the rules").tap()
    expect(guest.locator("#rules-text")).to_contain_text("the purple team is you, Player 1")


def test_a_rounds_result_outlasts_a_reload_and_a_reconnection_for_each_person(sit, proxy):
    record, host, guest = sit(position(["red-1", FILLER], rules=NO_SPEED | {"target_score": 500}), people=2)
    host.get_by_label("red 1", exact=True).tap()

    def reconnect():
        guest.evaluate("document.querySelector('#log li').id = 'stale'")
        proxy.drop()
        expect(guest.locator("#stale")).to_have_count(0)

    def expect_the_result():
        expect(guest.get_by_role("button", name="Next round")).to_be_visible()
        expect(guest.locator("#question")).to_have_text("Player 1 wins the round.")
        expect(guest.locator("#scores li")).to_have_text(["Player 1: 7 of 500", "You: 0 of 500"])
        expect(guest.locator(".seat .count")).to_have_text(["0", "3"])
        assert log_of(guest)[-1] == "Player 1 goes out and scores 7."

    expect_the_result()
    host.get_by_role("button", name="Next round").tap()
    eventually(lambda: Table.load(record).people[0].results_read == 1)
    for interruption in (guest.reload, reconnect):
        interruption()
        expect_the_result()
    guest.get_by_role("button", name="Next round").tap()
    eventually(lambda: Table.load(record).people[1].results_read == 1)
    guest.reload()
    expect(guest.locator(".seat .count")).to_have_text(["7", "7"])
    assert guest.locator("#scores").is_hidden() and log_of(guest).count("Player 1 goes out and scores 7.") == 1


def test_a_lost_race_is_told(sit):
    _, page = sit(position(["red-5 green-1 green-2", "red-1 blue-2 blue-3"], rules={"turn_player_speed": 1e18}, turn=1))
    page.get_by_label("red 5", exact=True).tap()
    expect(page.locator("#latest")).to_have_text("You lose the race to Ant.Ant plays red 1.")
    expect(page.locator("#callout")).to_have_text("Ant was faster!")


def test_a_speed_play_that_was_open_when_the_server_died_is_told_as_it_ended(server, sit):
    hands = ["red-1 blue-2 blue-3", "red-5 green-1 green-2", "red-5 blue-8 blue-9"]
    record, host, quick, slow = sit(position(hands, rules={"turn_player_speed": 1e18}), people=3)
    quick.get_by_label("red 5", exact=True).tap()
    expect(quick.locator("#latest")).to_have_text("You race to lay red 5.")
    server.kill()
    stored = json.loads(record.with_suffix(".table").read_text())
    stored["window"][1] -= LONG
    record.with_suffix(".table").write_text(json.dumps(stored))
    server.start()
    expect(quick.locator("#latest")).to_have_text("You lose the race to Player 1.")
    expect(slow.locator("#latest")).to_have_text("The time for your Speed Play runs out.")
    expect(host.locator("#question")).to_contain_text("Your turn")
    assert log_of(host)[-1] == "Turned up: red 5." and "let the chance go" not in str(log_of(slow))


def test_everyone_is_shown_their_own_finger_at_once(sit):
    game = play(position(["red-point-taken red-1 red-2", FILLER, FILLER], rules=NO_SPEED), "red-point-taken")
    record, first, second = sit(game, people=3, pages=2)
    second.locator("[data-move='seat:2']").tap()
    for _ in range(2):
        expect(second.locator("#latest")).to_have_text("You will point at Player 3.")
        expect(second.locator("#arrows .sealed")).to_have_count(1)
        second.reload()
    assert len(Game.load(record).moves) == 1 and not first.locator("#arrows path").count()
    expect(second.locator("#latest")).to_have_text("You will point at Player 3.")
    first.locator("[data-move='seat:1']").tap()
    expect(second.locator("#question")).to_have_text("Waiting for Player 3 (not here).")
    assert log_of(second).count("You will point at Player 3.") == 1 and "point at" not in log_of(first)[-2]


def test_a_bots_moves_in_a_seat_are_told_as_the_bots_and_all_see_who_has_the_seat(sit):
    hands = ["red-1 red-1 red-1 red-1", "red-2 red-2 red-2 red-2"]
    _, host, guest = sit(position(hands, rules=NO_SPEED, turn=1), people=2)
    guest.get_by_label("red 2, 4 copies").tap()
    guest.get_by_role("button", name="People").tap()
    guest.get_by_text("Hand to a bot").tap()
    guest.get_by_role("button", name="Close").tap()
    expect(host.locator("#latest")).to_have_text("A bot takes over Player 2's seat.")
    expect(host.locator(".seat .face use").nth(1)).to_have_attribute("href", "#face-bot")
    host.get_by_label("red 1, 4 copies").tap()
    expect(host.locator("#latest")).to_have_text("Player 2's bot plays red 2.")
    expect(guest.locator("#latest")).to_have_text("Your bot plays red 2.")
    moves = ["You play red 2.", "Player 1 plays red 1.", "Your bot plays red 2."]
    assert log_of(guest)[-4:] == [moves[0], "A bot takes over your seat.", *moves[1:]]
    guest.reload()
    expect(guest.locator("#latest")).to_have_text("Your bot plays red 2.")
    assert log_of(guest)[-3:] == moves
    assert guest.locator("#log .own").all_text_contents()[-2:] == [moves[0], moves[2]]
    host.get_by_role("button", name="People").tap()
    host.locator("#links li", has_text="Player 2").get_by_text("Give back").tap()
    expect(guest.locator("#callout")).to_have_text("You have the seat back")
    expect(host.locator(".seat .face use").nth(1)).to_have_attribute("href", re.compile("person"))


def test_the_lobby_does_not_call_anyone_here_who_is_not(server, proxy, open_page):
    _, tokens = server.planted(position([FILLER, FILLER]), 2, started=False)
    guest = open_page(f"{proxy.address}#seat={tokens[1]}", SMALL_PHONE)
    guest.locator("#links li", has_text="Player 1 (host, not here)").get_by_text("Hand to a bot").tap()
    expect(guest.locator("#lobby-status")).to_have_text("Every seat has a player. A bot plays for Player 1.")


def test_a_game_that_is_left_to_the_bots_is_finished_and_gives_its_peoples_rows(sit, tmp_path):
    pandas = pytest.importorskip("pandas")
    game = position(["red-skip red-1 red-2", FILLER, "blue-1 blue-2"], "red-reverse", draw_pile=None)
    record, *pages = sit(game, people=2)
    pages[0].get_by_label("red 1", exact=True).tap()
    for page in pages:
        page.get_by_role("button", name="Leave", exact=True).tap()
        page.get_by_role("button", name="Leave my seat to a bot").tap()
        expect(page.locator("#tables a")).to_have_count(1)
    eventually(lambda: Game.load(record).seat is None)
    assert command("dataset", "--records", record, "--out", tmp_path / "rows") == 0
    rows = pandas.read_parquet(tmp_path / "rows")
    assert rows.move[rows.decided_by == "person"].tolist() == ["red-1"]


def test_sixteen_fingers_are_counted_and_the_news_keeps_whole_sentences(sit):
    game = position(["red-point-taken red-1 red-2", *[FILLER] * 15], rules=NO_SPEED, turn=0, draw_pile=FILLER * 9)
    record, page = sit(play(game, "red-point-taken"), pace=1800)
    page.clock.install()
    page.clock.pause_at(2**32)
    page.locator("[data-move='seat:8']").tap()
    expect(page.locator("#latest")).to_have_text("You will point at Hare.")
    page.clock.run_for(1800)
    expect(page.locator("#callout")).to_have_text("The fingers go up")
    fingers = [event.other for event in Game.load(record).history(0) if event.kind == "point"][:16]
    expect(page.locator(".mark.fingers")).to_have_text([str(fingers.count(seat)) for seat in sorted(set(fingers))])
    expect(page.locator("#arrows path")).to_have_count(1 + fingers.count(0))
    assert re.match(r"You\b.* point at Hare\.", page.locator("#latest span").first.text_content())
    assert page.locator("#latest p").evaluate("text => text.scrollHeight <= text.clientHeight + 1")
    assert not out_of_view(page, "#latest p", ".mark.fingers")


def test_a_zero_moves_every_hand(sit):
    rules = NO_SPEED | {"seven_zero": True}
    _, page = sit(position(["red-0 red-1 red-2", "blue-1", "blue-2"], rules=rules), pace=1800)
    page.clock.install()
    page.clock.pause_at(2**32)
    page.evaluate(
        """() => { window.flown = 0;
        new MutationObserver((changes) => changes.forEach((change) => (flown += change.addedNodes.length)))
          .observe(document.body, { childList: true }); }"""
    )
    page.get_by_label("red 0", exact=True).tap()
    expect(page.locator("#log")).to_contain_text("You get blue 2 from Bear.")
    assert page.evaluate("flown") == 1 + 4  # The 0, and every card in the hands.


def test_the_draw_pile_can_be_tapped_and_a_turn_takes_the_focus_from_the_pace_menu(sit):
    record, host, guest = sit(position(["blue-1 blue-2", FILLER], rules=NO_SPEED), people=2)
    guest.locator("#deck").tap()
    guest.get_by_label("Pace").focus()
    host.locator("#deck").tap()
    host.get_by_role("button", name="Keep the card").tap()
    expect(guest.locator("#question.asked")).to_be_focused()
    assert Game.load(record).moves == ["draw", "pass"] and guest.title().startswith("Your move")
    expect(host.locator(".seat.lit b")).to_have_text("Player 2")
