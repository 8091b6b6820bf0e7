"""Keeps other sites from acting with a person's cookie, or under another host name."""

from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eshkol_courses.watching import PROBES
from eshkol_web.guard import HEADERS


class Guard:
    """`origins` are the addresses that it is served under."""

    def __init__(self, app: ASGIApp, origins: Collection[str]) -> None:
        self._app = app
        self._origins = {origin.partition("//")[2]: origin for origin in origins}
        self._headers = dict(HEADERS)
        if any(origin.startswith("https:") for origin in origins):
            self._headers["Strict-Transport-Security"] = "max-age=31536000"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        await self._admit(HTTPConnection(scope))(scope, receive, send_with_headers)

    def _admit(self, request: HTTPConnection) -> ASGIApp:
        if request.scope["path"] in PROBES:  # which are asked for by a pod's own address
            return self._app
        if not (own := self._origins.get(request.headers.get("host", "").lower())):
            told = "This server has another address. A proxy must pass the Host header on."
            return PlainTextResponse(told, 403)
        # A browser names the origin of every POST, and nothing is changed by a GET.
        if request.headers.get("origin", own) != own:
            return PlainTextResponse("Other sites may not use this server.", 403)
        return self._app
