"""ASGI middleware that admits only the page's own requests."""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

MAX_UPLOAD_BYTES = 200_000_000
_MAX_BODY_BYTES = MAX_UPLOAD_BYTES + 10_000  # allows for the multipart headers

_RESPONSE_HEADERS = [
    # Vue compiles its templates in the browser, which requires unsafe-eval.
    (
        b"content-security-policy",
        b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


@dataclass(frozen=True)
class RequestGuard:
    """The token is the first path segment. A cookie would also be sent to every other port of the host."""

    app: ASGIApp
    host: str  # the expected Host header
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_RESPONSE_HEADERS]
            await send(message)

        status = None if scope["type"] == "lifespan" else self._find_error_status(scope)
        if status is None:
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(f"HTTP {status}", status)(scope, receive, send)

    def _find_error_status(self, scope: Scope) -> int | None:
        headers, origin = Headers(scope=scope), f"http://{self.host}"
        token = scope["path"].removeprefix("/").partition("/")[0]
        if not compare_digest(token.encode(errors="replace"), self.token.encode()):
            return 403
        if headers.get("host") != self.host or headers.get("origin", origin) != origin:
            return 403
        if "transfer-encoding" in headers:  # the length of the body is unknown
            return 411
        return 413 if int(headers.get("content-length", 0)) > _MAX_BODY_BYTES else None
