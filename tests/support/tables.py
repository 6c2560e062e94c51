"""The browser's table for tests: a server on loopback in a process of its own, its sockets, and its pages."""

import contextlib
import http.client
import json
import re
import socket
import subprocess
import sys
import threading
import time

from playwright.sync_api import expect
from websockets.sync.client import connect

from uno_agents._apps.web.table import Table

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
SMALL_PHONE = PHONE | {"viewport": {"width": 360, "height": 640}}
DESKTOP = {"viewport": {"width": 1400, "height": 900}}
MARKUP, OPEN = "<img src=x>&amp;", "[data-move]"
expect.set_options(timeout=30_000)


class Server:
    def __init__(self, folder, window=0.05, *flags):
        self.folder, self._flags = folder, ["--window", str(window), *flags]
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self):
        words = f"-m uno_agents play --web --no-browser --seed 5 --port {self.port} --out".split()
        self.process = subprocess.Popen(
            [sys.executable, *words, self.folder, *self._flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().split()[-1]

    def kill(self):
        """Whatever a test has done, the server must not have printed a traceback."""
        self.process.kill()
        errors = self.process.communicate()[1]
        assert "Traceback" not in errors, errors

    @contextlib.contextmanager
    def seat(self, token, **options):
        with connect(f"ws://127.0.0.1:{self.port}/socket", proxy=None, max_queue=None, **options) as own:
            own.send(json.dumps({"token": token}))
            yield Seat(own)

    def planted(self, game, people, started=True, watching=False):
        """A table that nobody has opened yet, as its record and its tokens."""
        table = Table.create(self.folder, game, "casual", [""] * people, watching=watching)
        table.started = started and people + watching > 1
        table._save()
        return table.record, [person.token for person in table.people.values()]

    def record_of(self, token):
        return self.folder / f"game-{token.partition('.')[0]}.json"

    def ask(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@contextlib.contextmanager
def serving(*arguments):
    server = Server(*arguments)
    try:
        yield server
    finally:
        server.kill()


class Seat:
    """What a page keeps of its socket's messages."""

    def __init__(self, socket):
        self.socket, self.state, self.heard = socket, {}, []

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def until(self, name, holds=bool):
        deadline = time.monotonic() + 30
        while name not in self.state or not holds(self.state[name]):
            self.heard.append(self.socket.recv(deadline - time.monotonic()))
            message = json.loads(self.heard[-1])
            self.state |= message.pop("state", {}) | message
        return self.state[name]

    def answer(self, move, **more):
        question = self.until("question")
        self.send(question=question["id"], move=move, **more)
        self.until("question", lambda now: now != question)


class Relay:
    """Passes connections on to a `port`. After `stall`, those that are open stay open and carry nothing.

    As a reverse proxy, it puts the server's own address in each request's Host header.
    """

    def __init__(self, port=None, is_reverse_proxy=False):
        self.port = port
        self._is_reverse_proxy = is_reverse_proxy
        self._listening, self._stalled, self._ends = socket.create_server(("127.0.0.1", 0)), set(), []
        self.address = f"http://127.0.0.1:{self._listening.getsockname()[1]}/"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._ends.append(near := self._listening.accept()[0])
                try:
                    self._ends.append(far := socket.create_connection(("127.0.0.1", self.port)))
                except ConnectionRefusedError:
                    near.close()
                    continue
                for way in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and source not in self._stalled:
                if self._is_reverse_proxy:
                    data = re.sub(rb"\r\nHost: [^\r]*", b"\r\nHost: 127.0.0.1:%d" % self.port, data)
                sink.sendall(data)
            if source not in self._stalled:
                sink.shutdown(socket.SHUT_WR)

    def drop(self):
        for own in self._ends:
            with contextlib.suppress(OSError):
                own.shutdown(socket.SHUT_RDWR)

    def stall(self):
        self._stalled.update(self._ends)

    def close(self):
        for own in (self._listening, *self._ends):
            own.close()


@contextlib.contextmanager
def pages_of(browser):
    """Opens pages that must report no error, and ask nothing of any other host."""
    contexts, errors, requests = [], [], []

    def opened(address, device=DESKTOP, heard=None, pace=0):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.add_init_script(f"localStorage.pace ??= {pace}")
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        page.on("console", lambda message: "WebSocket" in message.text or errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        if heard is not None:
            page.on("websocket", lambda own: own.on("framereceived", lambda text: heard.append(text)))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not errors and all(url.startswith("http://127.0.0.1:") for url in requests)


def deal(page, players, *names, edition="UNO Party (2022)"):
    """Fills the start page in, and returns the host's token."""
    page.get_by_label("Edition").select_option(label=edition)
    page.get_by_label("Seats at the table").fill(str(players))
    page.get_by_label("Medium").check()
    page.get_by_label("Of those, people").fill(str(len(names)))
    for field, name in zip(page.locator("#names input").all(), names, strict=True):
        field.fill(name)
    page.locator("#deal").click()
    expect(page.locator("#game:visible, #lobby:visible")).to_have_count(1)
    return page.url.partition("#seat=")[2]


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)
