"""The web application: the guard, the routes and the page."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from dashboard.access import Passes
from dashboard.control import Backend
from dashboard.guard import COOKIE, Guard
from dashboard.hub import Hub
from dashboard.routes import feed, live, microphone, notes, observers, past, voices
from dashboard.routes.common import Caller
from processors.store.library import expire_audio
from streamer.errors import DyadscopeError

STATIC = Path(__file__).with_name("static")
EXPIRY_CHECK_SECONDS = 600

# On Windows these come from the registry, and a browser refuses a file of the wrong type.
for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
    mimetypes.add_type(kind, suffix)


def create_app(
    backend: Backend, *, token: str, hosts: Sequence[str], secure: bool, ticket: str | None = None
) -> FastAPI:
    """`hosts` are the allowed values of the Host header, and `secure` says that TLS is on.

    `/?ticket=` opens the host's page once, without the token.
    """
    hub = Hub(backend, Passes(token, ticket))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(hub.run()), asyncio.create_task(_expire_audio(hub))]
        yield
        for task in tasks:
            task.cancel()

    app = FastAPI(
        title="dyadscope",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        # Traces would hold tokens and notes, and an environment variable could send them away.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.hub, app.state.hosts, app.state.secure = hub, hosts, secure
    app.add_middleware(Guard, passes=hub.passes, hosts=hosts, secure=secure)
    for error in (DyadscopeError, RequestValidationError, ClientDisconnect, OSError):
        app.add_exception_handler(error, _explain)
    for routes in (feed, microphone, live, observers, notes, past, voices):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def page(caller: Caller) -> HTMLResponse:
        """Trades the token for a cookie. The page then takes the token out of its address."""
        html = (STATIC / "index.html").read_text(encoding="utf-8")
        response = HTMLResponse(html.replace('<base href="/"', f'<base href="{caller.base}/"'))
        response.set_cookie(
            COOKIE, caller.token, path=caller.base, httponly=True, samesite="lax", secure=secure
        )
        return response

    return app


async def _expire_audio(hub: Hub) -> None:
    while True:
        async with hub.writing:
            with suppress(OSError):  # a drive that is away now may be back next time
                await asyncio.to_thread(expire_audio, hub.backend.sessions)
        hub.notify(stored=True)
        await asyncio.sleep(EXPIRY_CHECK_SECONDS)


def _explain(request: Request, error: Exception) -> JSONResponse:
    """One sentence for the page, in the form of FastAPI's own errors."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next((part for part in first["loc"][1:] if isinstance(part, str)), "request")
        return JSONResponse({"detail": f"{ascii(field)[1:-1]}: {first['msg']}."}, 422)
    if isinstance(error, OSError):
        return JSONResponse({"detail": f"The disk refused that: {error.strerror}."}, 507)
    return JSONResponse({"detail": request.auth.reason_for(error)}, 409)
