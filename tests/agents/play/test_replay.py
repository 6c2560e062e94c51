import re
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageChops, ImageSequence, ImageStat
from playwright.sync_api import expect

from support.browsers import out_of_view
from support.games import FILLER, play, position
from support.scenes import cards_named, command, finished, twins_for_seat_0
from uno_agents._apps.replay.showing import MOST_MOVES
from uno_agents._evaluation.notes import Notes
from uno_env import Game, Rules
from uno_env._render.drawing.raster import image_of
from uno_env._render.scene import scene_of
from uno_env._render.words import card_words

AGENT = ("--agent", "support.scenes:Assessor")


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    game = finished(Rules(num_players=4, hand_size=4), 2)
    game.save("game.json")
    return game


def after(game, moves):
    return next(past for number, (past, _) in enumerate(game._replay()) if number == moves)


def save_twins():
    plain, secret = twins_for_seat_0()
    for name, game in (("plain", plain), ("secret", play(secret, "pass"))):
        Path(name).mkdir()
        play(game, "red-1", "red-7", "draw", "pass").save(f"{name}/game.json")


def difference(one, other):
    return max(ImageStat.Stat(ImageChops.difference(one.convert("RGB"), other.convert("RGB"))).mean)


def test_the_text_tells_every_card_played_in_order(game, capsys):
    assert command("replay", "game.json", *AGENT) == 0
    printed = capsys.readouterr().out
    plays = [
        f"Seat {event.seat} plays {card_words(event.cards[0])}." for event in game.history(0) if event.kind == "play"
    ]
    assert [line[7:] for line in printed.splitlines() if " plays " in line] == plays
    assert "[support.scenes:Assessor for Seat 0: draw a card" in printed
    assert f"Seat {game.winner} wins the game." in printed[-200:]
    assert max(map(len, printed.splitlines())) <= 80


def test_a_seats_text_names_only_cards_that_it_saw(game, capsys):
    command("replay", "game.json", "--seat", 2, *AGENT)
    seen = {card for event in game.history(2) for card in event.cards} - {None}
    assert cards_named(capsys.readouterr().out) == seen
    command("replay", "game.json")
    assert cards_named(capsys.readouterr().out) > seen


@pytest.mark.parametrize("suffix", ["txt", "gif", "png", "html"])
def test_a_seats_file_is_the_same_whatever_the_secrets(suffix):
    save_twins()

    def written(name, *words):
        agent = AGENT if suffix in ("txt", "html") else ()
        assert command("replay", f"{name}/game.json", "--out", f"out.{suffix}", "--width", 300, *agent, *words) == 0
        return Path(f"out.{suffix}").read_bytes()

    assert written("plain", "--seat", 0) == written("secret", "--seat", 0)
    assert written("plain") != written("secret")


def test_the_gif_has_a_frame_a_position(game):
    assert command("replay", "game.json", "--out", "new/A.GIF", "--moves", "3:7", "--width", 400, "--pause", 0.5) == 0
    with Image.open("new/A.GIF") as gif:
        frames = [(frame.convert("RGB"), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    assert [duration for _, duration in frames] == [500, 500, 500, 500, 3000]
    pictures = [image_of(scene_of(after(game, moves), None), 400) for moves in range(3, 8)]
    for (frame, _), expected in zip(frames, pictures, strict=True):
        assert min(pictures, key=lambda picture: difference(frame, picture)) is expected


def test_rules_that_match_the_record_are_accepted():
    Path("rules.toml").write_text("hand_size = 4")
    assert command("replay", "game.json", "--rules", "rules.toml") == 0


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--out", "a.mp4"], "must end in"),
        (["--seat", 4], "--seat must be"),
        (["--moves", "5"], "must look like"),
        (["--moves", "9999:"], "is empty"),
        (["--out", "a.gif"], "--moves 0:10"),
        (["--out", "a.gif", "--agent", "casual"], "no room"),
        (["--out", "a.png", "--width", 10**6], "--width must be"),
        (["--pause", "nan"], "--pause must be"),
        (["--out", "game.json/a.txt"], "Cannot write game.json/a.txt"),
        (["--rules", "rules.toml"], "hand_size is 4, not 7; stacking is False, not True"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(words, reason, capsys, monkeypatch):
    monkeypatch.setitem(MOST_MOVES, ".gif", 10)
    Path("rules.toml").write_text("stacking = true")
    assert command("replay", "game.json", *words) == 2
    assert reason in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["game.json", "rules.toml"]


def test_without_pillow_the_message_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert command("replay", "game.json", "--out", "a.gif") == 2
    assert "[render]" in capsys.readouterr().err


@pytest.mark.parametrize("out", ["a.txt", "a.gif", "a.html"])
def test_a_game_with_no_moves_or_a_forfeit_can_be_replayed(out):
    game = Game(Rules(num_players=2), 0)
    game._forfeit(1)
    game.save("short.json")
    assert command("replay", "short.json", "--out", out, "--agent", "none", "--width", 300) == 0
    assert Path(out).stat().st_size > 300


@pytest.fixture
def visit(browser):
    """Opens a record's page, which must ask for nothing but itself and report no error."""
    page, requests, errors = browser.new_page(viewport={"width": 1600, "height": 1000}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text))
    address = Path("page.html").resolve().as_uri()

    def visit(*words):
        assert command("replay", *words, "--out", "page.html") == 0
        page.goto(address)
        expect(page.locator("#count")).to_contain_text("/", timeout=30_000)
        return page

    yield visit
    page.close()
    assert ([url for url in requests if not url.startswith("data:")], errors) == ([address], [])


def test_the_page_steps_scrubs_and_plays_from_the_keyboard(visit, game):
    page, moves = visit("game.json", "--pause", 0.02, *AGENT), len(game._actions)
    for key, number in [("ArrowRight", 1), ("Shift+ArrowRight", 11), ("ArrowLeft", 10), ("End", moves), ("Home", 0)]:
        page.keyboard.press(key)
        assert page.inner_text("#count") == f"{number} / {moves}"
    page.locator("#scrub").fill(str(moves - 4))
    assert page.inner_text("#status") == scene_of(after(game, moves - 4), None).status
    page.keyboard.press("Space")
    expect(page.locator("#count")).to_have_text(f"{moves} / {moves}", timeout=30_000)
    assert (page.inner_text("#play"), page.inner_text("#status")) == ("Play", f"Seat {game.winner} wins the game.")
    page.get_by_label("Step back").press("Space")
    assert (page.inner_text("#count"), page.inner_text("#play")) == (f"{moves - 1} / {moves}", "Play")


def test_each_view_shows_the_cards_that_it_knows(visit, game):
    page, past = visit("game.json", "--moves", "12:14", *AGENT), after(game, 12)

    def shown(selector):
        return sorted(card.get_attribute("href").removeprefix("#small-") for card in page.locator(selector).all())

    for key, viewer in [("ArrowDown", 0), ("ArrowDown", 1), ("t", None), ("ArrowUp", 3)]:
        page.keyboard.press(key)
        scene = scene_of(past, viewer)
        assert shown("#hand use") == sorted(scene.view.hand)
        for seat, hand in enumerate(scene.hands):
            known = [card if card and seat != viewer else "back" for card in hand]
            assert shown(f".seat:nth-child({seat + 1}) .cards use") == sorted(known)


@pytest.mark.parametrize(("width", "height"), [(1366, 650), (375, 553), (750, 340), (390, 720)])
def test_the_table_stands_still_and_the_events_have_room(width, height, visit):
    page = visit("game.json", *AGENT)
    page.set_viewport_size({"width": width, "height": height})
    places = set()
    for _ in range(12):
        page.get_by_label("Step forward").click()
        places.add(str([page.locator(part).bounding_box() for part in ("#board", "#tools", "#events")]))
        assert not out_of_view(page, "#top", "#status", "#move")
    assert len(places) == 1
    if width < 900:
        page.get_by_role("button", name="Events").click()
    assert not out_of_view(page, "#events") and page.locator("#events").bounding_box()["height"] > 180
    page.get_by_label("Filter").select_option("all")
    page.locator("#events button").last.click()
    expect(page.locator("#status")).to_contain_text("wins the game")
    assert not out_of_view(page, "#top", "#status")


def test_each_mechanic_has_a_filter_and_that_of_links_has_their_draws(visit):
    hands = ["wild-drawn-together red-1 red-2", "red-draw-two red-3 red-4", FILLER]
    moves = ["wild-drawn-together", "seat:0", "seat:2", "color:red", "red-draw-two"]
    play(position(hands, rules={"speed_play": "off"}), *moves).save("short.json")
    page = visit("short.json", "--agent", "none")
    expect(page.locator("#events")).to_contain_text("Seat 0 is linked to Seat 2, and so draws 2 cards.")
    assert page.locator("#filter option").all_inner_texts()[2:] == ["Links and linked draws (3)", "All events (6)"]
    page.get_by_label("Filter").select_option("link")
    expect(page.locator("#events button").last).to_contain_text("is linked to Seat 2")


def test_moves_that_a_bot_or_the_clock_made_for_a_person_are_not_told_as_theirs(capsys):
    game = play(position(["red-1 red-2 red-3", FILLER, "red-5 blue-9"]), "pass", "red-1")
    Notes(["Ann", "casual", "Bo"], {0: {"clock": True}, 1: {"agent": "casual"}}, [0, 2]).save(Path("short.json"), game)
    command("replay", "short.json")
    printed = capsys.readouterr().out
    assert "The time for Bo's Speed Play runs out." in printed and "Ann's bot plays red 1." in printed


def test_the_party_filter_has_a_card_that_ends_a_round(visit):
    game = position(["red-point-taken", FILLER], rules={"speed_play": "off"})
    while game.seat is not None:
        game.play(game.legal_moves()[0])
    game.save("short.json")
    page = visit("short.json", "--agent", "none")
    page.get_by_label("Filter").select_option("party")
    expect(page.locator("#events")).to_contain_text("Seat 0 goes out")


def test_the_page_shows_odds_and_value_only_to_those_who_may_know(visit):
    save_twins()
    page = visit("plain/game.json", *AGENT)
    assert page.locator("#odds li").all_inner_texts() == ["Draw a card\n97.7%", "Play red 1 (played)\n2.3%"]
    assert page.inner_text("#value") == "Value estimate: +0.02"
    page.get_by_label("View").select_option("Seat 1")
    assert not cards_named(page.inner_text("aside"))
    page.get_by_label("Step forward").click()
    assert page.inner_text("#move") == "Seat 1: play red 7"


def test_the_page_has_ppo_by_default_and_a_records_name_stays_text(visit):
    name = "<img src=x onerror=alert(1)>$title&amp;.json"
    shutil.copy("game.json", name)
    page = visit(name, "--moves", ":9")
    assert (page.title(), page.inner_text("h1"), page.locator("img").count()) == (name, name, 0)
    assert page.text_content("#agent") == "What ppo would do"


def test_a_reply_is_shown_as_text_and_only_in_its_own_seats_view(visit):
    assert (
        command(
            "evaluate",
            "support.talkers:agent,how=shy",
            "--games",
            2,
            "--players",
            2,
            "--against",
            "casual",
            "--records",
            "games",
        )
        == 0
    )
    page = visit("games/game-0000-seat-0.json", "--agent", "none")
    while not page.locator("#replies p").count():
        page.keyboard.press("ArrowRight")
    expect(page.locator("#replies")).to_contain_text("<img src=x onerror=alert(1)></script>")
    assert not page.locator("img").count()
    page.get_by_label("View").select_option("Seat 1")
    expect(page.locator("#replies")).to_be_empty()


def test_a_match_shows_its_rounds_and_its_events_can_be_filtered_and_clicked(visit):
    match = finished(Rules(num_players=4, hand_size=3, target_score=150), 4)
    match.save("match.json")
    outs = [event for event in match.history(0) if event.kind == "out"]
    page = visit("match.json", "--agent", "none", "--costliest", 2, "--moves", ":")
    expect(page.locator("#scores")).to_be_empty()
    assert page.locator("#marks .round").count() == len(outs) > 1 and page.locator("#marks .party").count()
    page.get_by_label("Filter").select_option("round")
    expect(page.locator("#events button")).to_have_count(len(outs))
    page.locator("#events button").first.click()
    expect(page.locator("#status")).to_have_text(f"Seat {outs[0].seat} wins the round.")
    expect(page.locator("#scores")).to_contain_text(f"Seat {outs[0].seat}: {outs[0].value} of 150")
    expect(page.locator(".seat .count").nth(outs[0].seat)).to_have_text("0")
    page.locator("#marks .round").last.click()
    expect(page.locator("#status")).to_have_text(f"Seat {match.winner} wins the round and the match.")
    text = page.locator("#costs button").first.inner_text()
    page.locator("#costs button").first.click()
    expect(page.locator("#move")).to_have_text(": ".join(re.search(r"(Seat \d) chose to ([^.]+)", text).groups()))
