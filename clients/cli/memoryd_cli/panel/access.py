"""Who may use the panel. Any web page, and any user of the machine, can reach a loopback port."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memoryd_cli import assets
from memoryd_cli.panel.replies import refusal
from memoryd_cli.panel.tokens import Tokens

# Any port, because a tunnel may change it. It is the name that gives DNS rebinding away.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:(?P<port>[0-9]{1,5}))?")
_SIGN_IN_FILES = {
    "/icon.svg",
    "/sign-in.js",
    "/theme.js",
    "/styles/controls.css",
    "/styles/sign-in.css",
    "/styles/theme.css",
}
# The longest that browsers keep a cookie.
_LASTING_SECONDS = 400 * 24 * 3600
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
        # A GET carries no Origin, and a page on another port of this host would send the cookie.
        from_elsewhere = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        if headers.get("origin") not in own or (from_elsewhere and not is_page):
            return refusal(403, "the panel answers only to its own page")

        # Cookies are not kept apart by port.
        cookie = f"memoryd-{host['port'] or 80}"
        if is_page and self._tokens.redeem(request.query_params.get("token", "")):
            return self._sign_in(request, cookie, from_elsewhere)
        offered = (request.cookies.get(cookie, ""), headers.get("authorization", "").removeprefix("Bearer "))
        if any(secrets.compare_digest(each.encode(), self._tokens.main.encode()) for each in offered):
            return _without_token(request) if is_page and "token" in request.query_params else None
        if path in _SIGN_IN_FILES:
            return None
        if is_page:
            return FileResponse(assets.folder("clients/panel") / "sign-in.html", 401)
        return refusal(401, "the token is missing or wrong; open the link that `memoryd panel` printed")

    def _sign_in(self, request: Request, cookie: str, from_elsewhere: bool) -> Response:
        response = _without_token(request)
        if from_elsewhere:
            # A redirect would still count as the other site's, and so go without a Strict cookie.
            refresh = {"Refresh": f"0; url={response.headers['location']}"}
            response = Response(headers=refresh, media_type="text/html")
        lifetime = _LASTING_SECONDS if self._tokens.is_lasting else None
        # With no path it belongs to the page's folder, which inside dsh is /memoryd.
        response.set_cookie(cookie, self._tokens.main, lifetime, path=None, httponly=True, samesite="strict")
        return response


def _without_token(request: Request) -> Response:
    query = request.url.remove_query_params("token").query
    return Response(status_code=303, headers={"Location": f"./?{query}" if query else "./"})
