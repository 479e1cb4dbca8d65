"""Who may use the panel. Any web page, and any user of the machine, can reach a loopback port.

The token travels in a header that the page sets. A cookie would also go to every other port of the host.
"""

import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memoryd_cli import assets
from memoryd_cli.panel.replies import refusal, result
from memoryd_cli.panel.tokens import Tokens

# Any port, because a tunnel may change it. It is the name that gives DNS rebinding away.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens
        # The page's own files hold nothing of the store.
        folder = assets.folder("clients/panel")
        self._public = {"/", *(f"/{each.relative_to(folder)}" for each in folder.rglob("*.*"))}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        answer = self._intercept(Request(scope))
        await (answer or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        is_page = path == "/" and request.method in ("GET", "HEAD")
        if not (host := _LOOPBACK.fullmatch(headers.get("host", ""))):
            return refusal(403, "the panel answers only to 127.0.0.1 and localhost")
        own = (None, f"http://{host[0]}", f"https://{host[0]}")
        # A GET carries no Origin, and inside dsh a page on another port would send dsh's login.
        from_elsewhere = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        if headers.get("origin") not in own or (from_elsewhere and not is_page):
            return refusal(403, "the panel answers only to its own page")

        if path in self._public and request.method in ("GET", "HEAD"):
            return None
        offered = headers.get("authorization", "").removeprefix("Bearer ")
        signs_in = path == "/sign-in" and request.method == "POST"
        if signs_in and self._tokens.redeem(offered):
            return result({"token": self._tokens.main})
        if self._tokens.accepts(offered):
            return result({}) if signs_in else None
        return refusal(401, "the token is missing or wrong; open the link that `memoryd panel` printed")
