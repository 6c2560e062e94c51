"""The server of the browser's table: what it stores, and what it refuses."""

import contextlib
import json
import shutil
import socket
import subprocess
import sys

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from support.games import FILLER, FIXTURES, play, position
from support.tables import serving
from uno_agents._apps.web import rooms
from uno_agents._apps.web.feed import Feed
from uno_agents._apps.web.lobby import Lobby
from uno_agents._apps.web.table import Table
from uno_agents._evaluation.notes import Notes
from uno_env import Game, InputError

WANTED = {"edition": "party-2022", "players": 8, "against": "ppo", "match": False, "names": []}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("web")) as running:
        yield running


@pytest.mark.parametrize(
    ("hands", "moves", "callout"),
    [
        (["red-point-taken red-1 red-2", FILLER], ["red-point-taken", "seat:1", "seat:0"], "The fingers go up"),
        (["wild-pile-up red-1 red-2", FILLER], ["wild-pile-up"], "Pile Up!"),
        (
            ["wild-drawn-together red-1 red-2", FILLER],
            ["wild-drawn-together", "seat:1", "seat:0"],
            "You and Ann are linked!",
        ),
        (["wild-draw-four red-1 red-2", FILLER], ["wild-draw-four", "color:red", "challenge"], "You challenge!"),
        (["red-1 red-2", FILLER], ["red-1", "uno"], "Ann calls UNO!"),
        (["red-1 red-2", FILLER], ["red-1", "pass", "catch"], "Ann did not call UNO!"),
        (["red-1 red-2", ["red-5", *FILLER]], ["red-5"], "Speed Play by you!"),
    ],
)
def test_each_mechanic_is_called_out(hands, moves, callout, tmp_path):
    table = Table.create(tmp_path, position(hands, rules={"turn_player_speed": 0}), "casual", ["Ann", ""])
    table.started = True
    feed = Feed(Lobby(table), 1)
    for move in moves:
        mover = table.game.seat
        table.game.play(move)
        feed.reel.watch(mover)
    assert feed.reel.take()[-1]["callout"] == callout


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_table_opens_and_plays_on(version, tmp_path):
    record = shutil.copytree(FIXTURES / f"table-v{version}", tmp_path / "web") / "game-1.json"
    for _ in range(2):  # The second time, it has been saved in today's format.
        (table := Table.load(record)).advance()
        assert table.session.answers == {1: "seat:0"} and table.seat_of(table.people[1].token) == 1
    table.answer(0, table.question_of(0), "seat:1", 0)
    notes = Notes.beside(record, game := Game.load(record))
    assert {(0, 1), (1, 0)} <= {(event.seat, event.other) for event in game.history(0) if event.kind == "point"}
    assert notes.people == [0, 1] and any("seconds" in note for note in notes.moves.values())


def test_a_stored_table_keeps_the_results_read_and_the_way_to_its_rematch(tmp_path):
    folder = shutil.copytree(FIXTURES / "table-v3", tmp_path / "web")
    finished, rematch = (Table.load(folder / f"game-{number}.json") for number in (2, 3))
    assert [person.results_read for person in finished.people.values()] == [1, 0]
    assert [rematch.seat_of(person.rematch) for person in finished.people.values()] == [0, 1]


def test_the_start_page_has_three_levels_and_the_hosts_agents_and_keeps_a_files_rounds(tmp_path):
    (rules := tmp_path / "rules.toml").write_text("rounds = 3")
    with serving(tmp_path / "web", 1, "--rules", rules, "--against", "bloc") as server:
        choices = json.JSONDecoder().raw_decode(server.ask("GET", "/page.js")[1].partition(" = ")[2])[0][0]
        assert [agent for agent, *_ in choices["opponents"]] == ["casual", "heuristic", "ppo", "bloc"]
        assert choices["against"] == "bloc" and choices["lengths"][0] == [False, "3 rounds"]
        for match, length in ((False, (3, None)), (True, (None, 500))):
            reply = server.ask("POST", "/tables", json.dumps(WANTED | {"against": "bloc", "match": match}))[1]
            dealt = Game.load(server.record_of(json.loads(reply)["token"])).rules
            assert (dealt.rounds, dealt.target_score) == length


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_games_left_to_the_bots_are_finished_when_a_server_starts_or_stops(tmp_path):
    def left(*seats):
        table = Table.create(tmp_path, Game(seed=1), "casual", ["", ""], window=60)
        table.start()
        for seat in seats:
            table.hand_over(seat, True)
        assert table.game.seat is not None
        return table

    by_all, by_one = left(0, 4), left(0)
    (tmp_path / "game-99.table").write_text("{}")
    with serving(tmp_path, 60) as server:
        assert Game.load(by_all.record).seat is None
        with server.seat(by_one.people[4].token) as last:
            last.send(seat=4, away=True)
            last.until("people", lambda people: people[1]["away"])
            assert Game.load(by_one.record).seat is not None
            server.process.terminate()
            server.process.wait(30)
    assert Game.load(by_one.record).seat is None


def test_in_notes_of_version_1_a_speed_play_with_no_note_was_the_clocks(tmp_path):
    game = play(position(["red-1 red-2", FILLER, "red-5 blue-9"]), "pass", "red-1")
    Notes(["Ann", "casual", "Bo"], {}).save(record := tmp_path / "game-1.json", game)
    old = json.loads(record.with_suffix(".notes").read_text()) | {"version": 1, "moves": {"1": {"seconds": 2}}}
    record.with_suffix(".notes").write_text(json.dumps(old))
    record.with_suffix(".table").write_text(json.dumps({"people": {"0": [], "2": []}}))
    assert Notes.beside(record, game)[1:] == ({0: {"clock": True}, 1: {"seconds": 2}}, [0, 2])


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        ({}, {"Host": "other.example"}, 400, "does not answer to that name"),
        ({}, {"Origin": "http://other.example"}, 403, "other sites"),
        ({"names": ["x" * 5000]}, {}, 413, "4,096 bytes"),
        ({"names": ["x" * 50]}, {}, 400, "at most 24"),
        ({"names": ["two\nlines"]}, {}, 400, "one line"),
        ({"players": 17}, {}, 400, "2 to 16"),
        ({"house": {"teams": 3}}, {}, 400, "cannot form 3 equal teams"),
        ({"house": {"max_turns": 3}}, {}, 400, "some of stacking, blank_rule, teams"),
        ({"against": "os:getcwd"}, {}, 400, "Unknown opponent"),
        ({"names": [""] * 9}, {}, 400, "limit is 8"),
    ],
)
def test_bad_requests_make_no_table(body, headers, status, words, server):
    before = set(server.folder.iterdir())
    found, text = server.ask("POST", "/tables", json.dumps(WANTED | body), **headers)
    assert found == status and words in text and set(server.folder.glob("*.table")) <= before


def test_names_may_be_in_any_script(server):
    names = ["\u5c71\u7530\u3000\u592a\u90ce", "\U0001f469\u200d\U0001f52c"]
    token = json.loads(server.ask("POST", "/tables", json.dumps(WANTED | {"names": names}))[1])["token"]
    with server.seat(token) as host:
        assert [person["name"] for person in host.until("people")] == names


def test_a_dropped_request_prints_no_traceback(tmp_path):
    """`serving` checks what was printed."""
    with serving(tmp_path) as server:
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"POST /tables HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90\r\n\r\n{")
        assert server.ask("POST", "/tables", json.dumps(WANTED))[0] == 200


def test_behind_a_proxy_that_rewrites_the_host(tmp_path):
    """The public name is only ever a header."""
    with serving(tmp_path, 1, "--hostname", "uno.example:8443") as server:
        address, key = server.address.split("#start=")
        body = json.dumps(WANTED | {"key": key})
        assert address == "http://uno.example:8443/"
        assert server.ask("POST", "/tables", body, Origin="https://uno.example:8443")[0] == 200
        assert server.ask("POST", "/tables", body, Origin="https://other.example:8443")[0] == 403
        assert server.ask("POST", "/tables", json.dumps(WANTED), Origin="https://uno.example:8443")[0] == 400


def test_without_websockets_the_server_does_not_start(tmp_path):
    program = "import sys, runpy; sys.modules['websockets'] = None; runpy.run_module('uno_agents', run_name='__main__')"
    words = [sys.executable, "-c", program, "play", "--web", "--no-browser", "--port", "0", "--out", tmp_path]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)
    assert ended.returncode == 2 and "[web]" in ended.stderr


def test_a_socket_needs_its_token_its_origin_and_small_slow_messages(server):
    _, tokens = server.planted(position([FILLER, FILLER]), 2)

    def error_after(token, *messages):
        with server.seat(token) as seat:
            with contextlib.suppress(ConnectionClosed):  # The server may refuse and hang up before all are sent.
                for message in messages:
                    seat.socket.send(message if isinstance(message, bytes) else json.dumps(message))
            return seat.until("error")

    assert {error_after(token) for token in (tokens[0][:-1], "../1", 5, "999.x")} == {error_after("")}
    assert "a page can send" in error_after(tokens[1], {"other": 1})
    assert "read must be" in error_after(tokens[1], {"read": "all"})
    assert "JSON object" in error_after(tokens[1], b"\xff")
    assert (
        "not over yet" in error_after(tokens[1], {"costs": True})
        and server.ask("GET", f"/replay/{tokens[0]}")[0] == 400
    )
    assert "Too many" in error_after(tokens[1], *[{"move": "draw"}] * 400)
    with pytest.raises(ConnectionClosed):
        error_after(tokens[1], {"move": "x" * 5000})
    with pytest.raises(InvalidStatus), server.seat(tokens[0], origin="http://other.example"):
        pass


def test_the_open_tables_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(rooms, "MAX_OPEN_TABLES", 1)
    first, second = (Table.create(tmp_path, Game(seed=1), "casual", [""]).people[0].token for _ in range(2))
    house = rooms.Rooms(tmp_path, 3, ())
    with house.seat(first), pytest.raises(InputError, match="its limit"), house.seat(second):
        pass
    with house.seat(second) as (_, seat):
        assert seat == 0


def test_bad_flags_and_a_busy_port_are_named(server, refusal):
    assert "--save would have no effect" in refusal("play --web --save x") and "another --port" in refusal(
        f"play --web --port {server.port}"
    )


def test_requests_are_limited_in_rate(server):
    assert {server.ask("GET", "/nothing")[0] for _ in range(600)} == {404, 429}


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes")
def test_a_tables_links_and_deal_are_private(tmp_path):
    Table.create(tmp_path, Game(seed=1), "casual", ["", ""])
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3
