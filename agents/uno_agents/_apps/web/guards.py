"""What every request must pass: its host, its origin, and a limit on its rate."""

import re
import time

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BYTES = 4096
REQUESTS_PER_SECOND = 20
MESSAGES_PER_SECOND = 20
_BURST_SECONDS = 10
_MOST_ADDRESSES = 10_000
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def _name_in(address: str) -> str:
    """Return the name in a Host or an Origin header, without scheme, port or brackets."""
    return re.sub(r"^https?://|:\d*$", "", address).strip("[]")


class Allowance:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._capacity = per_second * _BURST_SECONDS
        self._tokens = self._capacity
        self._refilled_at = time.monotonic()

    def spend(self) -> bool:
        """Take a token if there is one. Returns whether there was."""
        now = time.monotonic()
        self._tokens = min(self._tokens + (now - self._refilled_at) * self._rate, self._capacity)
        self._refilled_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class Guard:
    """Middleware that refuses requests from other sites, and those that are too long or too frequent.

    A page from elsewhere fails on its origin, and one that has pointed its own name at this machine on its host.

    A `name` that `is_public` may be a proxy's, and so be in the origin while the host is one of the server's own.
    """

    def __init__(self, app: ASGIApp, name: str, is_public: bool) -> None:
        self._app = app
        self._name = name
        self._is_public = is_public
        self._allowances: dict[str, Allowance] = {}

    def _refusal(self, scope: Scope) -> tuple[str, int] | None:
        """Return the text and the status with which to refuse a request, or None to let it through."""
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if _name_in(host) not in (self._name, scope["server"][0], *_LOOPBACK_NAMES):
            return "This server does not answer to that name. Start it with --hostname.", 400
        origin = headers.get("origin", f"http://{host}").lower()
        is_proxied = self._is_public and _name_in(origin) == self._name
        if origin not in (f"http://{host}", f"https://{host}") and not is_proxied:
            return "Requests from other sites are refused. Behind a proxy, give its name as --hostname.", 403
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or len(length) > 9 or int(length) > MAX_BYTES:
            return f"A request must state its length, which is at most {MAX_BYTES:,} bytes.", 413
        if len(self._allowances) > _MOST_ADDRESSES:
            self._allowances.clear()
        allowance = self._allowances.setdefault(scope["client"][0], Allowance(REQUESTS_PER_SECOND))
        if not allowance.spend():
            return "Too many requests. Wait a moment.", 429
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope)
        if refusal is None:
            await self._app(scope, receive, send)
        else:
            text, status = refusal
            await PlainTextResponse(text, status)(scope, receive, send)
