"""The web server: the page's files, new tables, a socket for each browser, and replays."""

import asyncio
import contextlib
import functools
import json
import secrets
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
from uno_env._checks import check_flag

MAX_TABLES = 10_000
HEARTBEAT = 2  # Seconds. A page that hears nothing for three of them knows that its connection has stalled.
_SECONDS_TO_GREET, _SECONDS_TO_PONG = 10, 8
_SCRIPTS = ("connection.js", "people.js", "table.js", "start.js")
_POLICY = "default-src 'self'; img-src data:; font-src data:; frame-ancestors 'none'; base-uri 'none'"
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


def _object(text: Any) -> dict[str, Any]:
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    raise InputError("A message must be a JSON object.")


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _file(address: str, kind: str, text: str) -> Route:
    async def send(request: Request) -> Response:
        return Response(text, media_type=kind, headers=_HEADERS | {"Content-Security-Policy": _POLICY})

    return Route(address, send)


class Site:
    def __init__(self, offer: Offer) -> None:
        self._offer, self._rooms = offer, Rooms(offer.folder, offer.window, offer.opponents)
        self._tables = len(list(offer.folder.glob(f"*{SUFFIX}")))

    def app(self) -> Starlette:
        shared = page_parts("The table in the browser")
        settings = f"const [choices, HEARTBEAT] = {json.dumps([self._offer.choices(), HEARTBEAT])};\n"
        routes = [
            _file("/", "text/html", Template(_source("page.html")).substitute(board=shared["board"])),
            _file("/page.css", "text/css", shared["style"] + _source("page.css")),
            _file("/page.js", "text/javascript", "\n".join([settings, shared["script"], *map(_source, _SCRIPTS)])),
            Route("/tables", self._create, methods=["POST"]),
            Route("/replay/{token}", self._replay),
            WebSocketRoute("/socket", self._connect),
        ]
        return Starlette(routes=routes, exception_handlers=dict.fromkeys((InputError, OSError), self._refuse))

    @staticmethod
    async def _refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(explained(error), 400, _HEADERS)

    async def _create(self, request: Request) -> Response:
        try:
            offer, wanted = self._offer, _object(await request.body())
        except ClientDisconnect:
            raise InputError("The request was cut short.") from None
        if not secrets.compare_digest(ascii(wanted.get("key") or ""), ascii(offer.key)) and offer.key:
            raise InputError("Only the link that the server printed can start a table.")
        if self._tables >= MAX_TABLES:
            raise InputError(
                f"The server's folder has {MAX_TABLES:,} tables, which is its limit. Give it another --out."
            )
        table = await asyncio.to_thread(offer.table, wanted)
        self._tables += 1
        return JSONResponse({"token": table.people[table.host].token}, headers=_HEADERS)

    async def _replay(self, request: Request) -> Response:
        with self._rooms.seat(request.path_params["token"]) as (room, seat):
            return HTMLResponse(await room.replay(seat), headers=_HEADERS)

    async def _connect(self, connection: WebSocket) -> None:
        """The first message has the token, which so stays out of addresses and logs."""
        await connection.accept()
        sending = asyncio.create_task(_send(connection, outbox := Outbox()))
        try:
            greeting = await asyncio.wait_for(_receive(connection), _SECONDS_TO_GREET)
            with self._rooms.seat(greeting.get("token")) as (room, seat):
                try:
                    await room.join(seat, outbox)
                    await _listen(connection, room, seat, outbox)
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


async def _send(connection: WebSocket, outbox: Outbox) -> None:
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):
        while True:
            message = {}
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT):
                    message = await outbox.get()
            await connection.send_json(message)


async def _receive(connection: WebSocket) -> dict[str, Any]:
    if (received := await connection.receive())["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return _object(received.get("text"))


async def _listen(connection: WebSocket, room: Room, seat: int, outbox: Outbox) -> None:
    allowance = Allowance(MESSAGES_PER_SECOND)
    while True:
        message = await _receive(connection)
        if not allowance.spend():
            raise InputError("Too many messages. Wait a moment, and reload.")
        if "move" in message:
            await room.do(
                functools.partial(room.table.answer, seat, *map(message.get, ("question", "move", "seconds")))
            )
        elif "costs" in message:
            outbox.put_nowait({"costs": [mistake.text for mistake in await room.mistakes(seat)]})
        elif "start" in message:
            await room.do(functools.partial(room.company.start, seat))
        elif "away" in message:
            away = check_flag("away", message["away"])
            await room.do(functools.partial(room.company.hand_over, seat, message.get("seat"), away))
        else:
            raise InputError("That is not a message that a page can send.")


def server_of(offer: Offer, name: str, is_public: bool) -> uvicorn.Server:
    limits: dict[str, Any] = {"ws_max_size": MAX_BYTES, "limit_concurrency": 2000, "timeout_graceful_shutdown": 2}
    limits |= {"ws_ping_interval": _SECONDS_TO_PONG, "ws_ping_timeout": _SECONDS_TO_PONG}
    app = Guard(Site(offer).app(), name, is_public)
    config = uvicorn.Config(
        app, lifespan="off", log_level="warning", proxy_headers=False, ws_per_message_deflate=False, **limits
    )
    return uvicorn.Server(config)
