"""`TextEnv` in OpenEnv's own server."""

import functools
import json
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from openenv.core import Action, Environment, Observation, State, WSErrorCode, WSErrorResponse, create_fastapi_app
from pydantic import ConfigDict, SkipValidation
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uno_agents._apps.llm.env import TextEnv
from uno_env import InputError
from uno_env._checks import check_known
from uno_env._render.prompt import Messages

MAX_MESSAGE = 4_000_000  # Room for the longest reply, with every character escaped.
_MAX_FRAME = 64_000_000  # A longer one closes the connection.
_FORM = 'A step is {"reply": "Move: ..."}.'


class Reply(Action):  # type: ignore[misc]
    """It is checked by the step, since OpenEnv's client would show only "Invalid message"."""

    model_config = ConfigDict(extra="allow")
    reply: SkipValidation[str | None] = None


class Prompt(Observation):  # type: ignore[misc]
    messages: Messages
    seat: int
    legal_moves: list[str]
    usable: bool | None = None
    truncated: bool = False
    rewards: list[float] | None = None


class Uno(Environment):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, make_env: Callable[[], TextEnv]) -> None:
        super().__init__()
        self._env = make_env()
        self._state = State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **others: Any) -> Prompt:
        check_known("argument of reset", others, ("seed", "episode_id"))
        state = State(episode_id=episode_id)
        messages, info = self._env.reset(seed=seed)
        self._state = state
        return Prompt(messages=messages, **info)

    def step(self, action: Reply) -> Prompt:
        if action.model_extra or action.reply is None:
            raise InputError(_FORM)
        messages, reward, terminated, truncated, info = self._env.step(action.reply)
        self._state.step_count += 1
        return Prompt(messages=messages, reward=reward, done=terminated or truncated, truncated=truncated, **info)

    @property
    def state(self) -> State:
        return self._state


def _problem_in(text: str | None) -> str | None:
    """Return why a WebSocket message is refused, or None if it is not."""
    if text is not None and len(text) > MAX_MESSAGE:
        return f"A message may have at most {MAX_MESSAGE:,} characters, not {len(text):,}."
    try:
        message = json.loads(text or "")
    except (ValueError, RecursionError):
        return "A message must be a JSON object, sent as text."
    return None if isinstance(message, dict) else "A message must be a JSON object."


def _guarded(app: ASGIApp) -> ASGIApp:
    """Wrap OpenEnv's app, which would let any web page connect, and would end a game at some bad messages."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_valid() -> Message:
            """Return the next valid message, and answer each bad one with an error."""
            while True:
                message = await receive()
                if message["type"] != "websocket.receive":
                    return message
                problem = _problem_in(message.get("text"))
                if problem is None:
                    return message
                error = WSErrorResponse(data={"message": problem, "code": WSErrorCode.VALIDATION_ERROR})
                await send({"type": "websocket.send", "text": error.model_dump_json()})

        if scope["type"] != "lifespan" and "origin" in Headers(scope=scope):
            return await JSONResponse({"detail": "Requests from web pages are refused."}, 403)(scope, receive, send)
        if scope.get("path") in ("/reset", "/step"):  # OpenEnv gives each such request a new environment.
            detail = "A game lasts as long as its connection. Use OpenEnv's client, or the WebSocket at /ws."
            return await JSONResponse({"detail": detail}, 400)(scope, receive, send)
        return await app(scope, receive_valid, send)

    return guarded


def serve(make_env: Callable[[], TextEnv], sessions: int, listening: socket.socket) -> None:
    app = _guarded(create_fastapi_app(functools.partial(Uno, make_env), Reply, Prompt, sessions))
    # A trainer may be busy for minutes between steps, and answer no ping.
    config = uvicorn.Config(app, log_level="warning", ws_max_size=_MAX_FRAME, ws_ping_interval=None)
    uvicorn.Server(config).run([listening])
