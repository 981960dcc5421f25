"""Who is let in: the browser that has redeemed a one-time link, and only on the page's own behalf."""

import hmac
import math
import secrets
import time
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

_COOKIE = "changeloop"
_NEW_LINK = "Press Enter in the terminal where `cl ui` runs for a new link, or start it again."
_ONWARD = '<!doctype html><meta http-equiv="refresh" content="0; url={root}/"><link rel="icon" href="data:,">'
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """These secrets are only ever in the server's memory."""

    def __init__(self, port: int, tell: Callable[[str], None]) -> None:
        self.host = f"{HOST}:{port}"
        self.origin = f"http://{self.host}"
        # A browser sends a host's cookies to all its ports, and so to any server that an agent has started there.
        # This one is limited to a path that no such server knows.
        self.root = f"/{secrets.token_urlsafe(12)}"
        self._cookie = secrets.token_urlsafe(32)
        self._deadlines: dict[str, float] = {}  # of the tokens
        self._tell = tell

    def link(self, seconds: float = math.inf) -> str:
        token = secrets.token_urlsafe(24)
        self._deadlines[token] = time.monotonic() + seconds
        return f"{self.origin}/?token={token}"

    def intercept(self, request: Request) -> Response | None:
        """The answer to a request that must not reach the application."""
        if request.headers.getlist("host") != [self.host]:
            return _refusal(f"This page answers only at {self.origin}.")
        origin = request.headers.get("origin")
        is_foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if origin != self.origin and (origin is not None or request.method != "GET"):
            return _refusal("This request does not come from the page of `cl ui`.")
        # A terminal in a browser opens the link from another site. Its token is proof enough.
        if request.method == "GET" and request.scope["path"] == "/" and "token" in request.query_params:
            return self._redeem(request.query_params["token"])
        if is_foreign:
            return _refusal("This request does not come from the page of `cl ui`. If it is yours, type its address.")
        if not _same(request.cookies.get(_COOKIE, ""), self._cookie):
            return _refusal(f"Open the link that `cl ui` has printed. {_NEW_LINK}")
        return None

    def _redeem(self, token: str) -> Response:
        deadlines = self._deadlines.copy()  # another thread makes links
        if not any(_same(token, known) and time.monotonic() < end for known, end in deadlines.items()):
            return _refusal(f"This link has been used, or has expired. {_NEW_LINK}")
        self._deadlines.clear()
        self._tell("A browser has opened the page. If it is not yours, press Ctrl-C.")
        # After a redirect the browser would still count the visit as another site's, and hold the cookie back.
        response = HTMLResponse(_ONWARD.format(root=self.root))
        response.set_cookie(_COOKIE, self._cookie, path=f"{self.root}/", httponly=True, samesite="strict")
        return response


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (access.intercept(Request(scope)) or app)(scope, receive, send_with_headers)

    return serve


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(message: str) -> Response:
    return PlainTextResponse(message, 403)
