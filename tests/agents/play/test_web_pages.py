"""One person at the browser's table: what the page shows, and how it is played."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.browsers import out_of_view
from support.games import FILLER, ROOT, VARIANTS, play, position
from support.scenes import engine_ids, with_big_hand
from support.tables import DESKTOP, MARKUP, OPEN, PHONE, SMALL_PHONE, deal, serving
from uno_agents._benchmark.report.page import report_of
from uno_agents._evaluation.notes import Notes
from uno_env import Game, Rules

ESSENTIALS = ("#question", "#top", "#latest p", OPEN)
NO_SPEED = {"speed_play": "off"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("web")) as running:
        yield running


@pytest.fixture
def sit(server, open_page):
    def at(game, *device, **options):
        record, (token,) = server.planted(game, 1)
        page = open_page(f"{server.address}#seat={token}", *device, **options)
        expect(page.locator("#game:visible, #ending:visible")).to_have_count(1)
        return page, record

    return at


def screen(width, height):
    return (PHONE if width < 900 else DESKTOP) | {"viewport": {"width": width, "height": height}}


def play_out(page, by_touch):
    """Makes the first move on offer until the end, and checks the page before each. Returns the number of moves."""
    moves = 0
    while page.wait_for_selector(f"{OPEN}, #ending:visible").get_attribute("id") != "ending":
        assert not out_of_view(page, *ESSENTIALS) and not engine_ids(page.inner_text("body"))
        assert set(page.locator("#latest span").all_text_contents()) <= set(page.locator("#log li").all_text_contents())
        if by_touch:
            page.locator(OPEN).first.tap()
        else:
            page.keyboard.press("ArrowRight")
            page.keyboard.press("Enter")
        moves += 1
    assert not out_of_view(page, "#headline", "#rematch", "#replay")
    return moves


@pytest.mark.parametrize(
    ("width", "height", "players"), [(1366, 650, 16), (375, 553, 16), (750, 340, 16), (390, 720, 8), (1400, 900, 3)]
)
def test_a_whole_game(width, height, players, server, open_page):
    page = open_page(server.address, screen(width, height))
    assert not engine_ids(page.inner_text("body"))
    record = server.record_of(deal(page, players, MARKUP))
    page.get_by_role("button", name="Rules").click()
    expect(page.locator("#rules-text")).to_contain_text(f"UNO Party (2022) for {players} players")
    assert not engine_ids(page.inner_text("body"))
    page.get_by_role("button", name="Close").click()
    moves, game = play_out(page, by_touch=width < 900), Game.load(record)
    notes = Notes.beside(record, game)
    assert notes.seats == [MARKUP, *["heuristic"] * (players - 1)]
    asked = [
        number for number, (past, _) in enumerate(game._replay()) if past.seat == 0 and past.legal_moves() != ["pass"]
    ]
    assert [*notes.moves] == asked and moves >= len(asked) > 0  # Two quick taps in one place count as one.
    names = page.locator(".seat b").all_text_contents()
    assert len(set(names)) == players and names[0] == "You"
    expect(page.locator("#headline")).to_have_text(f"{names[game.winner]} win{'s' * bool(game.winner)} the game.")
    page.get_by_role("button", name="See the table").click()
    assert not out_of_view(page, *ESSENTIALS, ".seat")
    assert width < 900 or not out_of_view(page, "#log li:last-child")


def test_the_checks_of_a_page_notice_what_is_planted(sit):
    page, _ = sit(position(["red-1 red-2", FILLER]), PHONE)
    expect(page.locator(OPEN)).to_have_count(3)
    page.evaluate("document.getElementById('question').textContent = 'Play yellow-reverse on seat:7 for ppo'")
    assert engine_ids(page.inner_text("body")) == {"yellow-reverse", "seat:7", "ppo"}
    assert not out_of_view(page, *ESSENTIALS)
    page.locator("#hand").evaluate("hand => hand.style.maxHeight = '30px'")
    page.locator("#direction").evaluate("own => Object.assign(own.style, {position: 'absolute', inset: 0})")
    assert [problem.partition(": ")[0] for problem in out_of_view(page, *ESSENTIALS)] == ["#top", OPEN, OPEN]


def test_the_start_page_keeps_the_seats_and_offers_every_variant(server, open_page):
    page = open_page(server.address, PHONE)
    for seats, kept in (("6", "6"), ("16", "10")):
        page.get_by_label("Edition").select_option(label="UNO Party (2022)")
        page.get_by_label("Seats at the table").fill(seats)
        page.get_by_label("Edition").select_option(label="Classic UNO")
        expect(page.get_by_label("Seats at the table")).to_have_value(kept)
    page.get_by_text("Partners and house rules").click()
    page.get_by_label("Teams").select_option(label="2 teams of 5")
    page.get_by_label("Stacking").select_option(label="+2 and +4 on each other")
    page.get_by_label("Blank cards").select_option(label="A rule of your own")
    page.get_by_label("Who draws").select_option(label="A player that you pick")
    page.get_by_label("Turns skipped").fill("1")
    for box in page.locator("#house [type=checkbox]").all():
        box.check()
    record = server.record_of(deal(page, 4, "Host", edition="Classic UNO"))
    assert Game.load(record).rules == Rules("classic", **VARIANTS)
    while "signal a colour" not in page.wait_for_selector(f"#game:has({OPEN}) #question").inner_text():
        page.locator(OPEN).first.tap()
    page.locator("[data-move='color:blue']").tap()
    expect(page.locator(".seat").nth(0)).to_have_accessible_name(re.compile("purple team, signals blue"))
    expect(page.locator(".seat").nth(2)).to_have_accessible_name(re.compile("your partner"))
    play_out(page, by_touch=True)
    winners = "Ant and Crow" if Game.load(record).winner % 2 else "You and Bear"
    expect(page.locator("#headline")).to_have_text(f"{winners} win the game.")


def test_a_costly_move_is_told_plainly_and_opens_the_replay_there(sit):
    game = position(["red-1", "red-2"], rules=NO_SPEED, draw_pile=None)
    while game.seat is not None:
        game.play(game.legal_moves()[-1] if game.seat == 0 else game.legal_moves()[0])
    page, _ = sit(game, SMALL_PHONE)
    expect(page.locator("#costs li").first).to_contain_text(
        re.compile(
            r"^Turn 1, holding 1 card with red 5 on top: you chose to draw a card\. "
            r"It was better to play red 1, which wins [\d.]+ more games in 100"
        )
    )
    with page.expect_popup() as opened:
        page.get_by_text("See it").first.click()
    expect(opened.value.locator("#move")).to_have_text("You: draw a card")
    expect(opened.value.locator("#cost")).to_contain_text("It was better to play red 1")
    expect(opened.value.locator("#view option")).to_have_text(["Player 1"])
    assert not out_of_view(opened.value, "#cost", "#legend span", "#deck.played")
    assert opened.value.locator("#hand use.better").get_attribute("href") == "#small-red-1"
    assert opened.value.locator("#hand rect.better").is_visible()
    opened.value.keyboard.press("End")
    expect(opened.value.locator("main :is(.played, .better)")).to_have_count(0)


def test_a_small_phone_fits_a_hand_of_forty_and_shows_known_cards(sit):
    page, _ = sit(with_big_hand(16, 40), screen(375, 553))
    expect(page.locator("#hand button")).to_have_count(40)
    assert 5 < page.locator(OPEN).count() < 40 and not out_of_view(page, "#question", "#top", ".seat", OPEN)
    assert all(
        min(button.bounding_box()[side] for side in ("width", "height")) >= 40 for button in page.locator(OPEN).all()
    )
    hands = [
        *["red-1 red-2", "red-3 red-4", "red-6 red-7", "red-8 red-9", "blue-1 blue-2"] * 3,
        "wild-draw-four blue-7 green-9",
    ]
    page, _ = sit(
        play(position(hands, rules=NO_SPEED | {"max_turns": 1}, turn=15), "wild-draw-four", "color:yellow"),
        screen(375, 553),
    )
    page.get_by_role("button", name="Challenge Owl").tap()
    page.get_by_role("button", name="See the table").tap()
    expect(page.locator("#log")).to_contain_text("Owl shows you a hand of green 9 and blue 7.")
    assert [card.get_attribute("href") for card in page.locator(".seat:last-child .cards use").all()] == [
        "#small-green-9",
        "#small-blue-7",
    ]
    assert page.locator(".seat:last-child .cards use").first.bounding_box()["height"] > 14
    page.locator(".seat").last.tap()
    expect(page.locator("#seat-facts")).to_have_text("2 cards. Known to hold green 9, blue 7.")


def test_a_rounds_last_position_stays_until_the_next_is_asked_for(sit):
    page, _ = sit(position(["red-1", FILLER], rules=NO_SPEED | {"target_score": 500}), screen(375, 553))
    page.get_by_label("red 1", exact=True).tap()
    expect(page.locator("#question")).to_have_text("You win the round.")
    expect(page.locator("#scores li")).to_have_text(["You: 7 of 500", "Ant: 0 of 500"])
    expect(page.locator(".seat .count")).to_have_text(["0", "3"])
    assert page.get_attribute("#top", "aria-label").startswith("Top card: red 1.")
    assert not out_of_view(page, *ESSENTIALS, "#scores", "#moves button")
    page.get_by_role("button", name="Next round").tap()
    expect(page.locator(OPEN).first).to_be_visible()
    assert page.locator("#scores").is_hidden() and not out_of_view(page, *ESSENTIALS)


def test_a_second_press_of_enter_plays_nothing(sit):
    page, record = sit(position(["yellow-3 blue-2 blue-3", FILLER], "yellow-5", rules=NO_SPEED))
    page.get_by_role("button", name="Draw a card").press("Enter")
    expect(page.locator("#question")).to_have_text("You drew yellow 1. Play it, or keep it.")
    expect(page.locator("#question")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Keep the card").press("Space")
    expect(page.locator("#log")).to_contain_text("You keep the card.")
    assert Game.load(record).moves[:2] == ["draw", "pass"]


def test_a_penalty_names_its_buttons_and_the_keys_come_to_accepting_first(sit):
    game = position(["red-1 red-2", "wild-draw-four blue-7 green-9"], rules=NO_SPEED, turn=1)
    page, _ = sit(play(game, "wild-draw-four", "color:blue"))
    expect(page.locator(OPEN)).to_have_text(["Accept 4 cards", "Challenge Ant"])
    expect(page.locator("#question")).to_have_text(
        "You face 4 cards: accept them or challenge if you think Ant had a red card."
    )
    expect(page.locator("#question")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.locator(OPEN).first).to_be_focused()


def test_the_others_moves_are_paced_and_can_be_skipped_and_a_double_click_plays_once(sit):
    page, record = sit(position(["red-1 red-2 red-3", *["red-7 blue-8 blue-9"] * 3], rules=NO_SPEED), pace=1800)
    page.clock.install()
    page.clock.pause_at(2**32)
    page.get_by_label("red 1", exact=True).dblclick()
    expect(page.locator("#latest")).to_have_text("You play red 1.")
    page.get_by_label("Pace").press("s")
    assert not page.locator(OPEN).count()
    page.clock.run_for(1800)
    expect(page.locator("#latest")).to_have_text("Ant plays red 7.")
    page.locator("#question").press("s")
    expect(page.locator("#question")).to_contain_text("Your turn")
    assert len(Game.load(record).position()["hands"][0]) == 2


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_a_card_flies_from_the_hand_to_the_pile_unless_motion_is_reduced(motion, sit):
    page, _ = sit(
        position(["red-1 red-2 red-3", FILLER], rules=NO_SPEED), DESKTOP | {"reduced_motion": motion}, pace=1800
    )
    page.evaluate(
        """() => { window.flights = [];
        new MutationObserver(() => document.querySelectorAll('.flying').forEach(card => {
          const middle = box => [box.x + box.width / 2, box.y + box.height / 2];
          const [flight] = card.getAnimations(), centre = () => middle(card.getBoundingClientRect());
          const start = centre();
          flight.currentTime = flight.effect.getTiming().duration - 1;
          flights.push([card.querySelector('use').getAttribute('href'), start, centre()]);
        })).observe(document.body, {childList: true}); }"""
    )
    page.get_by_label("red 1", exact=True).click()
    expect(page.locator("#log")).to_contain_text("You play red 1.")
    flights = page.evaluate("flights")
    if motion == "reduce":
        assert not flights
        return
    card, *ends = flights[0]
    assert card == "#large-red-1"
    for end, place in zip(ends, ("#hand", "#top"), strict=True):
        box = page.locator(place).bounding_box()
        assert end == pytest.approx([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2], abs=20)


def test_a_tournaments_verdicts_fit_a_phone(browser):
    page = browser.new_page(**screen(375, 553))
    page.set_content(report_of(json.loads((ROOT / "experiments/results/small/results.json").read_text())))
    boxes = [item.bounding_box() for item in page.locator("li:visible").all()]
    assert len(boxes) > 5 and all(box["x"] + box["width"] <= 375 for box in boxes)
    assert page.locator("#verdict .lead").bounding_box()["height"] < 70 and page.locator("#verdict li").count() > 1
    page.close()


def test_the_head_to_head_map_keeps_its_names_in_view_on_a_phone(browser):
    page = browser.new_page(**SMALL_PHONE)
    page.set_content(report_of(json.loads((ROOT / "experiments/results/standard/results.json").read_text())))
    box = page.locator(".scroll:has(.map)")
    assert box.evaluate("box => { box.scrollIntoView(); box.scrollLeft = 1000; return box.scrollLeft; }") > 50
    assert not out_of_view(page, ".map tbody th", ".map thead th:last-child")
    page.close()
