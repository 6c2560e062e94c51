"""The web server: the page's files, new tables, a socket for each browser, and replays."""

import asyncio
import contextlib
import json
import secrets
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import uvicorn
import websockets  # noqa: F401  Without it, uvicorn starts and then refuses every socket.
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from uno_agents._apps.board.frames import page_parts
from uno_agents._apps.web.guards import MAX_BYTES, MESSAGES_PER_SECOND, Allowance, Guard
from uno_agents._apps.web.offer import Offer
from uno_agents._apps.web.rooms import Outbox, Room, Rooms, explained
from uno_agents._apps.web.storage import SUFFIX
from uno_env import InputError
from uno_env._checks import check_flag, check_integer

MAX_TABLES = 10_000
HEARTBEAT = 2  # Seconds. A page that hears nothing for three of them knows that its connection has stalled.
_SECONDS_TO_GREET = 10
_SECONDS_TO_PONG = 8
_SCRIPTS = ("connection.js", "people.js", "hand.js", "ending.js", "table.js", "start.js")
_CONTENT_POLICY = "default-src 'self'; img-src data:; font-src data:; frame-ancestors 'none'; base-uri 'none'"
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


def _json_object(text: Any) -> dict[str, Any]:
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        found = json.loads(text)
        if isinstance(found, dict):
            return found
    raise InputError("A message must be a JSON object.")


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _static_route(address: str, kind: str, text: str) -> Route:
    async def send(request: Request) -> Response:
        return Response(text, media_type=kind, headers=_HEADERS | {"Content-Security-Policy": _CONTENT_POLICY})

    return Route(address, send)


class Site:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._rooms = Rooms(offer.folder, offer.window, offer.opponents)
        self._table_count = len(list(offer.folder.glob(f"*{SUFFIX}")))

    def app(self) -> Starlette:
        shared = page_parts("The table in the browser")
        settings = f"const [choices, HEARTBEAT] = {json.dumps([self._offer.choices(), HEARTBEAT])};\n"
        scripts = [settings, shared["script"]] + [_source(name) for name in _SCRIPTS]
        routes = [
            _static_route("/", "text/html", Template(_source("page.html")).substitute(board=shared["board"])),
            _static_route("/page.css", "text/css", shared["style"] + _source("page.css") + _source("ending.css")),
            _static_route("/page.js", "text/javascript", "\n".join(scripts)),
            Route("/tables", self._create, methods=["POST"]),
            Route("/replay/{token}", self._replay),
            WebSocketRoute("/socket", self._connect),
        ]
        return Starlette(routes=routes, exception_handlers={InputError: self._refuse, OSError: self._refuse})

    @staticmethod
    async def _refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(explained(error), 400, _HEADERS)

    def _check_table_count(self) -> None:
        if self._table_count >= MAX_TABLES:
            raise InputError(
                f"The server's folder has {MAX_TABLES:,} tables, which is its limit. Give it another --out."
            )

    def _rematch(self, room: Room, seat: int) -> None:
        if room.lobby.may_rematch(seat):
            self._check_table_count()
            room.table.rematch(self._offer.seed)
            self._table_count += 1

    async def _create(self, request: Request) -> Response:
        """Create a table from the start page's form, and reply with the host's token."""
        offer = self._offer
        try:
            wanted = _json_object(await request.body())
        except ClientDisconnect:
            raise InputError("The request was cut short.") from None
        given_key = wanted.get("key") or ""
        if offer.key and not secrets.compare_digest(ascii(given_key), ascii(offer.key)):
            raise InputError("Only the link that the server printed can start a table.")
        self._check_table_count()
        table = await asyncio.to_thread(offer.table, wanted)
        self._table_count += 1
        return JSONResponse({"token": table.people[table.host].token}, headers=_HEADERS)

    async def _replay(self, request: Request) -> Response:
        with self._rooms.seat(request.path_params["token"]) as (room, seat):
            return HTMLResponse(await room.replay(seat), headers=_HEADERS)

    async def _connect(self, connection: WebSocket) -> None:
        """Serve one browser's socket. The token is in its first message, to stay out of addresses and logs."""
        await connection.accept()
        outbox = Outbox()
        sending = asyncio.create_task(_send(connection, outbox))
        try:
            greeting = await asyncio.wait_for(_receive(connection), _SECONDS_TO_GREET)
            with self._rooms.seat(greeting.get("token")) as (room, seat):
                if seat == room.table.host and len(room.table.people) > 1:
                    outbox.put_nowait({"sharing": self._offer.sharing._asdict()})
                try:
                    await room.join(seat, outbox)
                    await self._listen(connection, room, seat, outbox)
                finally:
                    await room.leave(outbox)
        except (WebSocketDisconnect, TimeoutError):
            return
        except Exception as error:
            with contextlib.suppress(WebSocketDisconnect, RuntimeError):
                await connection.send_json({"error": explained(error)})
                await connection.close()
        finally:
            sending.cancel()

    async def _listen(self, connection: WebSocket, room: Room, seat: int, outbox: Outbox) -> None:
        """Act on each message from a browser, until it disconnects or sends a bad one."""
        allowance = Allowance(MESSAGES_PER_SECOND)
        while True:
            message = await _receive(connection)
            if not allowance.spend():
                raise InputError("Too many messages. Wait a moment, and reload.")
            if "costs" in message:
                outbox.put_nowait({"costs": [mistake.text for mistake in await room.mistakes(seat)]})
            else:
                await room.do(self._change_asked(message, room, seat))

    def _change_asked(self, message: dict[str, Any], room: Room, seat: int) -> Callable[[], None]:
        """Return the change to a room that a seat's message asks for."""
        if "move" in message:
            return partial(room.table.answer, seat, message.get("question"), message["move"], message.get("seconds"))
        if "start" in message:
            return partial(room.lobby.start, seat)
        if "away" in message:
            return partial(room.lobby.hand_over, seat, message.get("seat"), check_flag("away", message["away"]))
        if "read" in message:
            return partial(room.table.mark_read, seat, check_integer("read", message["read"], 1, 10**9))
        if "rematch" in message:
            return partial(self._rematch, room, seat)
        raise InputError("That is not a message that a page can send.")

    async def close(self) -> None:
        await self._rooms.close()


async def _send(connection: WebSocket, outbox: Outbox) -> None:
    """Send each message from the outbox, and an empty one as a heartbeat when there is none."""
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):
        while True:
            message = {}
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT):
                    message = await outbox.get()
            await connection.send_json(message)


async def _receive(connection: WebSocket) -> dict[str, Any]:
    received = await connection.receive()
    if received["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return _json_object(received.get("text"))


class _Server(uvicorn.Server):
    """Closes its site once the last connection has gone."""

    def __init__(self, config: uvicorn.Config, site: Site) -> None:
        super().__init__(config)
        self._site = site

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        await self._site.close()


def server_of(offer: Offer, name: str, is_public: bool) -> uvicorn.Server:
    site = Site(offer)
    app = Guard(site.app(), name, is_public)
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_level="warning",
        proxy_headers=False,
        limit_concurrency=2000,
        timeout_graceful_shutdown=2,
        ws_max_size=MAX_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=_SECONDS_TO_PONG,
        ws_ping_timeout=_SECONDS_TO_PONG,
    )
    return _Server(config, site)
