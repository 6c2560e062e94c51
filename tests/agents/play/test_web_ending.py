"""The end of a game in the browser, and the ways from there to the next."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from support.browsers import out_of_view
from support.games import FILLER, position
from support.scenes import finished
from support.tables import MARKUP, OPEN, SMALL_PHONE, deal, serving
from uno_agents._apps.web.ending import ending_of
from uno_agents._apps.web.table import Table
from uno_env import Rules
from uno_env._render.scene import scene_of
from uno_env._render.words import ONLOOKER


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("web"), 3) as running:
        yield running


def test_a_win_and_a_loss_have_their_screens_and_the_host_starts_a_rematch_for_all(server, open_page):
    game = position(["red-1", "blue-7 wild", "yellow-3"], rules={"speed_play": "off", "stacking": True})
    table = Table.create(server.folder, game, "casual", ["Sam", MARKUP])
    table.start()
    heard = []
    host = open_page(f"{server.address}#seat={table.people[0].token}", pace=350)
    guest = open_page(f"{server.address}#seat={table.people[1].token}", SMALL_PHONE, heard=heard)
    expect(guest.locator("#question")).to_have_text("Waiting for Sam.")
    assert "yellow-3" not in str(heard)
    assert [json.loads(text).get("state", {}).get("ending") for text in heard] == [None] * len(heard)

    host.get_by_label("red 1", exact=True).click()
    expect(host.locator(".won #headline")).to_have_text("You win the game.")
    expect(guest.locator(".lost #headline")).to_have_text("Sam wins the game.")
    expect(guest.locator("#remark")).to_contain_text("You were left with 2 cards.")
    assert host.locator("#confetti span").count() and not guest.locator("#confetti span").count()
    expect(host.locator("#standings b")).to_have_text(["You", "Bear", MARKUP])
    hands = [hand.get_attribute("aria-label") for hand in guest.locator(".last-hand").all()]
    assert hands == ["No cards", "yellow 3", "blue 7, Wild"] and not host.locator("img").count()
    assert not out_of_view(guest, "#headline", "#rematch", "#standings li")

    expect(guest.locator("#rematch")).to_be_disabled()
    with server.seat(table.people[1].token) as pushy:
        pushy.send(rematch=True)
        pushy.send(costs=True)
        pushy.until("costs", lambda costs: costs is not None)
        assert pushy.state["rematch"] is None
    expect(host.locator("#headline")).to_be_focused()
    host.keyboard.press("Tab")
    host.keyboard.press("Enter")
    guest.get_by_role("button", name="Join the rematch").tap()
    host.get_by_text("Start the game").click()
    expect(guest.locator("#hand button").first).to_be_visible()
    rematch = Table.load(server.record_of(host.url.partition("#seat=")[2]))
    assert (rematch.game.rules, rematch.names, rematch.against) == (game.rules, table.names, "casual")
    assert rematch.seat_of(guest.url.partition("#seat=")[2]) == 1 and rematch.people[0].token not in str(heard)


def test_with_rounds_the_winners_are_those_who_won_most():
    games = (finished(Rules(num_players=4, hand_size=2, rounds=3, teams=2), seed) for seed in range(50))
    game = next(game for game in games if [winner % 2 for winner in game.round_winners] == [0, 0, 1])
    endings = {viewer: ending_of(game, scene_of(game, viewer)) for viewer in (0, 1, ONLOOKER)}
    assert [ending["outcome"] for ending in endings.values()] == ["won", "lost", "neither"]
    assert endings[0]["headline"] == "You and Seat 2 win the most rounds: 2 of 3."
    assert [standing["total"] for standing in endings[0]["standings"]] == ["2 rounds"] * 2 + ["1 round"] * 2


def test_one_person_plays_a_number_of_rounds_and_then_a_rematch(server, open_page):
    rules = {"speed_play": "off", "rounds": 2}
    _, (token,) = server.planted(position(["red-1", FILLER], rules=rules, draw_pile=None), 1)
    page = open_page(f"{server.address}#seat={token}", SMALL_PHONE)
    page.get_by_label("red 1", exact=True).tap()
    expect(page.locator("#question")).to_have_text("You win round 1 of 2.")
    page.reload()
    page.get_by_role("button", name="Next round").tap()
    with server.seat(token) as other_tab:
        other_tab.send(seat=0, away=True)
        other_tab.until("over")
    expect(page.locator("#headline")).to_contain_text("the most rounds")
    page.get_by_role("button", name="Rematch").tap()
    page.wait_for_url(lambda url: not url.endswith(token))
    expect(page.locator("#log")).to_contain_text("Turned up")
    assert Table.load(server.record_of(page.url.partition("#seat=")[2])).game.rules.rounds == 2


def test_one_can_leave_and_the_start_page_has_the_last_setup_and_the_way_back(server, open_page):
    page = open_page(server.address, SMALL_PHONE)
    expect(page.get_by_label("Hard")).to_be_checked()
    page.get_by_text("Partners and house rules").tap()
    page.get_by_label("Teams").select_option(label="2 teams of 4")
    deal(page, 6, "Sam", edition="Classic UNO")
    page.get_by_role("button", name="Leave", exact=True).tap()
    page.get_by_role("link", name="Leave for now").tap()
    expect(page.get_by_label("Your name")).to_have_value("Sam")
    expect(page.get_by_label("Medium")).to_be_checked()
    expect(page.locator(":is(#edition, #teams) :checked")).to_have_text(["Classic UNO", "2 teams of 3"])
    page.locator("#tables a").tap()
    expect(page.locator(OPEN).first).to_be_visible()


def test_the_lobby_says_when_only_this_machine_can_open_its_links(server, open_page):
    _, tokens = server.planted(position([FILLER, FILLER]), 2, started=False)
    host = open_page(f"{server.address}#seat={tokens[0]}")
    expect(host.locator("#local-only")).to_be_visible()
    flags = ["--host", "0.0.0.0", "--port", str(server.port), "--out", str(server.folder)]
    assert shlex.split(host.inner_text("#share-command")) == ["uno-party", "play", "--web", *flags]
    with server.seat(tokens[1]) as guest:
        assert guest.until("people") and "sharing" not in guest.state


def test_a_host_who_comes_by_the_loopback_address_is_given_links_with_the_public_name(tmp_path, open_page):
    """The public name is only ever text."""
    with serving(tmp_path, 1, "--hostname", "https://uno.example") as server:
        _, tokens = server.planted(position([FILLER, FILLER]), 2, started=False)
        host = open_page(f"http://127.0.0.1:{server.port}/#seat={tokens[0]}")
        link = host.get_by_label("The link for Player 2", exact=True)
        expect(link).to_have_value(f"https://uno.example/#seat={tokens[1]}")
        assert host.locator("#local-only").is_hidden()
