"""What every request must pass: its host, its origin, and a limit on its rate."""

import re
import time

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BYTES = 4096
REQUESTS_PER_SECOND, MESSAGES_PER_SECOND = 20, 20
_BURST_SECONDS, _MOST_ADDRESSES = 10, 10_000
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def _name_in(address: str) -> str:
    """Of a Host or an Origin: without scheme, port or brackets."""
    return re.sub(r"^https?://|:\d*$", "", address).strip("[]")


class Allowance:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._rate, self._left, self._time = per_second, per_second * _BURST_SECONDS, time.monotonic()

    def spend(self) -> bool:
        before, self._time = self._time, time.monotonic()
        self._left = min(self._left + (self._time - before) * self._rate, self._rate * _BURST_SECONDS)
        self._left -= (allowed := self._left >= 1)
        return allowed


class Guard:
    """A page from elsewhere fails on its origin, and one that has pointed its own name at this machine on its host.

    A `name` that `is_public` may be a proxy's, and so be in the origin while the host is one of the server's own.
    """

    def __init__(self, app: ASGIApp, name: str, is_public: bool) -> None:
        self._app, self._name, self._is_public = app, name, is_public
        self._allowances: dict[str, Allowance] = {}

    def _refusal(self, scope: Scope) -> tuple[str, int] | None:
        headers = Headers(scope=scope)
        host, length = headers.get("host", "").lower(), headers.get("content-length", "0")
        if _name_in(host) not in (self._name, scope["server"][0], *_LOOPBACK_NAMES):
            return "This server does not answer to that name. Start it with --hostname.", 400
        origin = headers.get("origin", f"http://{host}").lower()
        is_proxied = self._is_public and _name_in(origin) == self._name
        if origin not in (f"http://{host}", f"https://{host}") and not is_proxied:
            return "Requests from other sites are refused. Behind a proxy, give its name as --hostname.", 403
        if "transfer-encoding" in headers or len(length) > 9 or int(length) > MAX_BYTES:
            return f"A request must state its length, which is at most {MAX_BYTES:,} bytes.", 413
        if len(self._allowances) > _MOST_ADDRESSES:
            self._allowances.clear()
        if not self._allowances.setdefault(scope["client"][0], Allowance(REQUESTS_PER_SECOND)).spend():
            return "Too many requests. Wait a moment.", 429
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._app if (refusal := self._refusal(scope)) is None else PlainTextResponse(*refusal))(
            scope, receive, send
        )
