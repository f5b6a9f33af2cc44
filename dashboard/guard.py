"""The checks that every request and websocket passes before any route sees it."""

from collections.abc import Sequence

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard import limits
from dashboard.access import Pass, Passes

COOKIE = "dyadscope"

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; media-src 'self' blob:; base-uri 'self'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Checks Host, Origin, token and size, and leaves the caller's `Pass` in `scope["auth"]`."""

    def __init__(self, app: ASGIApp, *, passes: Passes, hosts: Sequence[str], secure: bool) -> None:
        self._app = app
        self._passes = passes
        self._hosts = {host.lower() for host in hosts}
        self._scheme = "https" if secure else "http"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            scope["auth"] = self._admit(HTTPConnection(scope))
            if scope["type"] == "http":
                receive = _limited(HTTPConnection(scope), receive)
        except HTTPException as refusal:
            reply: ASGIApp = PlainTextResponse(refusal.detail, refusal.status_code)
            if scope["type"] == "websocket":
                reply = WebSocketClose()
            return await reply(scope, receive, send_with_headers)
        await self._app(scope, receive, send_with_headers)

    def _admit(self, connection: HTTPConnection) -> Pass:
        scope, headers = connection.scope, connection.headers
        host = headers.get("host", "").lower()
        if host not in self._hosts:
            raise HTTPException(403, "This server does not answer to that name.")
        origin = headers.get("origin")
        if origin not in (None, f"{self._scheme}://{host}"):
            raise HTTPException(403, "Other sites may not use this server.")

        opening = (scope.get("method"), scope["path"]) == ("GET", "/")
        if opening and self._passes.redeem(connection.query_params.get("ticket", "")):
            return self._passes.host

        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        token = connection.query_params.get("token", bearer)
        for holder in self._passes:
            under_base = scope["path"].startswith(f"{holder.base}/")
            # Browsers name the origin of all but plain reads, so only those may go without.
            trust_cookie = under_base and (origin or scope.get("method") in ("GET", "HEAD"))
            cookie = connection.cookies.get(COOKIE, "") if trust_cookie else ""
            if holder.accepts(token) or holder.accepts(cookie):
                scope["root_path"] = holder.base if under_base else ""
                return holder
        raise HTTPException(
            401,
            "This link is incomplete or no longer valid. Open the address that dyadscope printed "
            "when it started, or ask the host for a new link.",
        )


def _limited(connection: HTTPConnection, receive: Receive) -> Receive:
    """Refuses a body that is too large: at once if its length is declared, else on the way."""
    route = connection.scope["path"].removeprefix(connection.scope["root_path"])
    larger = {
        "/api/replay": limits.UPLOAD_BYTES,
        "/api/start": limits.START_BYTES,
        "/api/voices": limits.VOICE_BYTES,
        "/api/voices/check": limits.VOICE_BYTES,
    }
    limit = larger.get(route, limits.REQUEST_BYTES)
    size = f"{limit / 2**30:g} GiB" if limit >= 2**30 else f"{limit / 2**10:g} KiB"
    too_large = HTTPException(413, f"That is larger than the limit of {size}.")
    if int(connection.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return counting
