"""The checks that stand between the network and an app, and the headers on everything that it sends."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rejoinder.web.access import Access

logger = logging.getLogger("rejoinder")

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    # Not "no-referrer": browsers then send "Origin: null" with the page's own forms.
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
_LOGGED_FRAMES = 12  # the innermost; the rest are the framework's
_UNQUEUED = ("/healthz", "/static/")


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 4 * 2**20
    body_seconds: float = 30.0
    queue: int = 128  # requests running or waiting


@dataclass(eq=False)
class RefusalError(Exception):
    """Raise it in a route to answer with this status, and an error in OpenAI's shape."""

    status: int
    code: str
    message: str
    param: str | None = None
    headers: Mapping[str, str] | None = None

    def to_record(self) -> dict[str, Any]:
        refused = "rate_limit_error" if self.status == 429 else "invalid_request_error"
        kind = "server_error" if self.status >= 500 else refused
        return {"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> Response:
        return JSONResponse(self.to_record(), self.status, self.headers)


INTERNAL_ERROR = RefusalError(500, "internal_error", "The server failed on this request. Its log says where.")


class Protected:
    """Wraps an app. `needs_key` says which paths the API key covers.

    The security policy lets a page use only scripts and stylesheets that the app serves as files.
    """

    def __init__(
        self, app: ASGIApp, access: Access, needs_key: Callable[[str], bool], limits: Limits | None = None
    ) -> None:
        access.require_key_off_loopback()
        self._app, self._access, self._needs_key = app, access, needs_key
        self._limits = limits or Limits()
        self._queued = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._check_caller(scope)
            await self._queue(scope, receive, send_with_headers)
        except RefusalError as refusal:
            await refusal.response()(scope, receive, send_with_headers)
        except Exception as error:
            # An exception's message may quote the conversation, and a path may hold a token.
            frames = "".join(traceback.format_tb(error.__traceback__, limit=-_LOGGED_FRAMES))
            logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
            if not started:
                await INTERNAL_ERROR.response()(scope, receive, send_with_headers)

    def _check_caller(self, scope: Scope) -> None:
        headers, access = Headers(scope=scope), self._access
        host, origin = headers.get("host", ""), headers.get("origin")
        # HTTP/1.0 health probes send no Host. Browsers always do.
        if host and not access.accepts_host(host):
            message = (
                f"This server does not answer to {host[:100]!r}. Its owner can add it with --allowed-host."
            )
            raise RefusalError(403, "host_not_allowed", message)
        follows_link = scope["method"] == "GET" and headers.get("sec-fetch-mode") == "navigate"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link
        if from_elsewhere or (origin is not None and not access.accepts_origin(origin, host)):
            message = "Another site's page may not call this server. Behind a proxy, give --allowed-host."
            raise RefusalError(403, "origin_not_allowed", message)
        if self._needs_key(scope["path"]) and not access.accepts_key(headers.get("authorization", "")):
            message = "The API key is missing or wrong. Send it in the header 'Authorization: Bearer KEY'."
            raise RefusalError(401, "invalid_api_key", message, headers={"www-authenticate": "Bearer"})

    async def _queue(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in ("GET", "HEAD") and scope["path"].startswith(_UNQUEUED):
            await self._app(scope, receive, send)
            return
        if self._queued >= self._limits.queue:
            message = f"{self._limits.queue} requests are already waiting. Try again in a moment."
            raise RefusalError(429, "queue_full", message, headers={"retry-after": "1"})
        self._queued += 1
        try:
            body = await self._read_body(scope, receive)
            if body is not None:
                await self._app(scope, _replaying(body, receive), send)
        finally:
            self._queued -= 1

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes | None:
        """The whole body, or None if the caller hung up."""
        limit = self._limits.body_bytes
        too_large = RefusalError(
            413, "body_too_large", f"The request is over {limit:,} bytes. Send less at once."
        )
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(self._limits.body_seconds):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    if len(body) > limit:
                        raise too_large
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise RefusalError(
                408, "body_too_slow", "The request took too long to arrive. Send it again."
            ) from None
        return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay
