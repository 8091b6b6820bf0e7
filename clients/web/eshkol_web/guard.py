"""Keeps out other users of this computer, and other sites in this browser."""

import secrets
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eshkol_marking.wording import Notice, word

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is in the link's query, and begins every other path.

    A cookie would not do: a browser sends it to every port of the host, whoever listens there.
    """

    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._hosts = hosts
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """A path that leads to the link, once. Other users can read a browser's command line."""
        self._tickets.add(path := f"/{secrets.token_urlsafe(24)}")
        return path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await self._admit(HTTPConnection(scope))(scope, receive, send_with_headers)

    def _admit(self, request: HTTPConnection) -> ASGIApp:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return PlainTextResponse("This page is not served under that host name.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("Other sites may not use this page.", 403)
        if (path := request.scope["path"]) in self._tickets:
            self._tickets.remove(path)
            return RedirectResponse(f"/?token={self._token}", 303)
        first = path.removeprefix("/").partition("/")[0]
        token = first or request.query_params.get("token", "")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            is_hebrew = request.headers.get("accept-language", "").startswith("he")
            return PlainTextResponse(word(Notice("old_link"), "he" if is_hebrew else "en"), 403)
        return self._app
