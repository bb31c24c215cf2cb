"""Middleware that checks every request and adds security headers to every response."""

import asyncio
import ipaddress
import re
from collections.abc import Hashable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineage.errors import DamagedStoreError, quoted
from lineage.server.access import identify
from lineage.server.problems import RefusedError, response_for, too_large
from lineage.server.settings import API, settings_of
from lineage.server.turns import turns_of
from lineage.store.store import Store

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
STATIC = "/static/"
_OPEN_PATHS = ("/login", "/logout")
# Each of these holds all of a task's votes in memory.
_REPORTS = (
    *(f"{API}/{name}" for name in ("agreement", "annotators", "judge", "review")),
    *("/agreement-over-time", "/review"),
)
_FORM_BYTES = 16_000
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")


class Guards:
    """A route is closed unless it is named here as open, so that a new one cannot be forgotten."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, is_static, started = Request(scope), scope["path"].startswith(STATIC), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                caching = {"Cache-Control": "no-cache" if is_static else "no-store"}
                MutableHeaders(scope=message).update(HEADERS | caching)
            await send(message)

        try:
            _check_host(request)
            _check_site(request)
            if not (is_static or scope["path"] in _OPEN_PATHS):
                request.state.identity = await run_in_threadpool(identify, request)
            limited = _limited(request, receive)
            if is_static or request.method != "GET":
                return await self.app(scope, limited, send_with_headers)

            async def answer(to: Send) -> None:
                try:
                    await self.app(dict(scope), limited, to)
                except (DamagedStoreError, FileNotFoundError):
                    # An erasure may have replaced the files that were being read.
                    if started:
                        raise
                    await self.app(scope, limited, to)

            if _is_report(request):
                key = await run_in_threadpool(_asked_for, request)
                for message in await turns_of(request).report(key, answer):
                    await send_with_headers(message)
            else:
                async with turns_of(request).read():
                    await answer(send_with_headers)
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:  # a panic in polars is no Exception
            if started:
                raise
            response = await run_in_threadpool(response_for, request, error)
            await response(scope, receive, send_with_headers)
        return None


def _is_report(request: Request) -> bool:
    path = request.scope["path"]
    # The annotators' page comes at once, and then asks for the whole of itself.
    return path in _REPORTS or (path == "/annotators" and "whole" in request.query_params)


def _asked_for(request: Request) -> Hashable:
    """All that a report rests on. Every write adds a manifest, and a page names its reader."""
    store, path = settings_of(request).store, request.scope["path"]
    reader = None if path.startswith(API) else request.state.identity
    return store, Store(store).manifest_count(), path, request.scope["query_string"], reader


def _check_host(request: Request) -> None:
    """Another site can point a name of its own at this machine, but never a bare address."""
    given = request.headers.get("host", "").lower()
    parts = _HOST.fullmatch(given)
    name = (parts[1] or parts[2]).removesuffix(".") if parts else ""
    if not (name == "localhost" or name in settings_of(request).hosts or _is_address(name)):
        raise RefusedError(
            403,
            f"this service does not go by the name {quoted(name or given)}",
            "If it should, start it with `lineage serve --allow-host NAME`.",
        )


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _check_site(request: Request) -> None:
    """Other sites may link to a page, and do nothing else. Programs send neither header."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        is_own = site in ("same-origin", "none") or is_link
    else:
        origin = headers.get("origin")
        is_own = origin is None or origin.lower().partition("://")[2] == headers["host"].lower()
    if not is_own:
        raise RefusedError(403, "the request comes from another site")


def _limited(request: Request, receive: Receive) -> Receive:
    """A body is counted as it arrives, whatever its headers say of its length."""
    limits, path, received = settings_of(request).limits, request.scope["path"], 0
    most = limits.upload_bytes if path.startswith(f"{API}/commit") else limits.body_bytes
    most = _FORM_BYTES if path in _OPEN_PATHS else most
    refusal = too_large("the request is larger than", most)
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal

    is_whole = False

    async def counting() -> Message:
        nonlocal received, is_whole
        try:
            # After the body, a download listens here for as long as it takes.
            async with asyncio.timeout(None if is_whole else limits.stalled_seconds):
                message = await receive()
        except TimeoutError:
            silence = f"nothing more of the request came for {limits.stalled_seconds:g} seconds"
            raise RefusedError(408, silence, "Send it again.") from None
        is_whole = not message.get("more_body")
        received += len(message.get("body", b""))
        if received > most:
            raise refusal
        return message

    return counting
