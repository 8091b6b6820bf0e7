"""The HTTP transport: the Connect protocol's unary calls, in JSON or in protobuf."""

import asyncio
import json
import socket
import ssl
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib.resources import files
from typing import Any

import uvicorn
from google.protobuf.descriptor import MethodDescriptor
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from eshkol_common.errors import (
    AbandonedError,
    DeadlineError,
    InputError,
    UnavailableError,
    check_limit,
)
from eshkol_serving import error_info, logs, memory
from eshkol_serving.codecs import MAX_MESSAGE_BYTES, PIECE_BYTES, BinaryBody, Codec, JsonBody
from eshkol_serving.gate import Gate
from eshkol_serving.settings import ServerSettings, split_address
from eshkol_serving.status import HTTP_STATUSES, Refusal, refuse

_CODECS: dict[str, Codec] = {"application/json": JsonBody(), "application/proto": BinaryBody()}
_HINTS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}}
_DISCARD_SECONDS = 5


class _Protocol(H11Protocol):
    def connection_made(self, transport: Any) -> None:
        """uvicorn does not pass on a client's certificate, and caches are kept apart by it."""
        super().connection_made(transport)
        certificate = transport.get_extra_info("peercert") or {}
        subject = dict(pair for part in certificate.get("subject", ()) for pair in part)
        names = [name for _, name in certificate.get("subjectAltName", ())]
        self.app_state = {"peer": names or [subject.get("commonName", "")]}


class HttpServer(uvicorn.Server):
    """Bound at once. `serve([listener])` runs it until `should_exit`, and then lets calls end."""

    def __init__(self, settings: ServerSettings, gate: Gate, is_serving: Callable[[], bool]):
        address = settings.http_listen or ""
        host, port = split_address(address)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self.listener = socket.create_server((host, port), family=family)
        except OSError as error:
            message = f"cannot listen on {address}: {error.strerror}"
            raise InputError(message, "cannot_listen", address=address) from None
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.address = f"{address.rpartition(':')[0]}:{self.listener.getsockname()[1]}"
        anonymous = not (settings.keys_file or settings.tls_client_ca)
        config = uvicorn.Config(
            _Calls(gate, is_serving, anonymous, settings.read_seconds),
            http=_Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            ssl_ca_certs=str(settings.tls_client_ca) if settings.tls_client_ca else None,
            ssl_cert_reqs=ssl.CERT_REQUIRED if settings.tls_client_ca else ssl.CERT_NONE,
            timeout_keep_alive=75,  # longer than proxies keep theirs, so that they hang up first
        )
        config.limit_connection_max_age = settings.connection_seconds  # type: ignore[assignment]
        config.timeout_lame_duck = settings.drain_seconds  # type: ignore[assignment]
        config.timeout_graceful_shutdown = settings.grace_seconds  # type: ignore[assignment]
        super().__init__(config)

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # one handler stops both transports


class _Body:
    """A request's body, read only when the gate asks for it."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._chunks = request.stream()
        self._arrived = asyncio.Event()
        self.unasked = "expect" in request.headers
        self.encoding = request.headers.get("content-encoding", "identity").lower()

    def parts(self) -> AsyncIterator[bytes]:
        return _unpacked(self._sent()) if self.encoding == "gzip" else self._sent()

    async def _sent(self) -> AsyncIterator[bytes]:
        declared, size = int(self._request.headers.get("content-length", 0)), 0
        check_limit("bytes in the request", declared, MAX_MESSAGE_BYTES)
        # Its chunks, which the allocator keeps, and their sum. Claimed at once, or many bodies
        # that arrive together would each be read half way.
        memory.need(2 * declared, "its request")
        self.unasked = False
        try:
            async for chunk in self._chunks:
                size += len(chunk)
                check_limit("bytes in the request", size, MAX_MESSAGE_BYTES)
                if size > declared:  # a chunked body declares nothing
                    memory.need(2 * len(chunk), "its request")
                yield chunk
        except ClientDisconnect:
            raise AbandonedError from None
        self._arrived.set()

    async def caller_leaves(self) -> None:
        await self._arrived.wait()
        while (await self._request.receive())["type"] != "http.disconnect":
            pass

    async def discard(self) -> None:
        """Many clients send all before they read, and would see a broken pipe, not the refusal."""
        with suppress(TimeoutError, ClientDisconnect):
            async with asyncio.timeout(_DISCARD_SECONDS):
                async for _ in self._chunks:
                    pass


async def _unpacked(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """A piece at a time, so that a small body cannot unpack past the limits unseen."""
    gzip, size, is_empty = zlib.decompressobj(16 + zlib.MAX_WBITS), 0, True
    damaged = InputError("the body is not one whole gzip stream", "not_gzip")
    async for chunk in chunks:
        is_empty &= not chunk
        try:
            while piece := gzip.decompress(chunk, PIECE_BYTES):
                check_limit("bytes in the request", size := size + len(piece), MAX_MESSAGE_BYTES)
                memory.need(2 * len(piece), "its request")
                yield piece
                chunk = gzip.unconsumed_tail
                await asyncio.sleep(0)
        except zlib.error:
            raise damaged from None
        if gzip.unused_data:
            raise damaged
    if not (gzip.eof or is_empty):
        raise damaged


class _Reply(Response):
    """Sent as fast as the caller reads, so that the socket's buffer holds no second copy."""

    def __init__(self, chunks: list[bytes], kind: str, seconds: float) -> None:
        super().__init__(None, 200, {"content-length": str(sum(map(len, chunks)))}, kind)
        self._chunks, self._seconds = chunks, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        ready = bytearray()
        with suppress(TimeoutError):  # a caller that has stalled must not hold memory for ever
            for chunk in self._chunks:
                ready += chunk
                if len(ready) > PIECE_BYTES:
                    async with asyncio.timeout(self._seconds):
                        await send({"type": "http.response.body", "body": ready, "more_body": True})
                    ready = bytearray()
            await send({"type": "http.response.body", "body": ready})


class _Calls:
    def __init__(
        self, gate: Gate, is_serving: Callable[[], bool], anonymous: bool, seconds: float
    ) -> None:
        self._seconds = seconds
        self._gate = gate
        self._is_serving = is_serving
        self._anonymous = anonymous

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        identity = logs.begin_call(request.headers)
        body = _Body(request)
        response = await self._respond(request, body)
        response.headers["x-request-id"] = identity
        if body.unasked:
            response.headers["connection"] = "close"
        elif response.status_code not in (499, 503, 504):
            await body.discard()
        await response(scope, receive, send)

    async def _respond(self, request: Request, body: _Body) -> Response:
        path, headers = request.scope["path"], request.headers
        methods = {
            f"/{method.containing_service.full_name}/{method.name}": method
            for method in self._gate.handlers
            if not method.client_streaming
        }
        if path == "/openapi.json" and request.method in ("GET", "HEAD"):
            document = json.loads((files("eshkol.v1") / "openapi.json").read_bytes())
            return JSONResponse(document | {"paths": {p: document["paths"][p] for p in methods}})
        if path in ("/health", "/grpc.health.v1.Health/Check"):
            if self._is_serving():
                return JSONResponse({"status": "SERVING"})
            return JSONResponse({"status": "NOT_SERVING"}, 503 if path == "/health" else 200)
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        timeout = headers.get("connect-timeout-ms")
        if path not in methods:
            return _wrong(404, "no_such_call", "this server has no such call; see /openapi.json")
        if request.method != "POST":
            return _wrong(405, "not_post", "calls are sent by POST", {"allow": "POST"})
        if kind not in _CODECS:
            hint = {"accept-post": ", ".join(_CODECS)}
            return _wrong(415, "bad_content_type", "send Content-Type: application/json", hint)
        if body.encoding not in ("identity", "gzip"):
            hint = {"accept-encoding": "gzip"}
            return _wrong(501, "compressed", "send the body uncompressed, or in gzip", hint)
        if self._anonymous and "origin" in headers:  # any site could reach loopback, by its DNS
            return _wrong(403, "from_a_page", "a server without keys takes no calls from web pages")
        if timeout is not None and not (timeout.isdecimal() and len(timeout) <= 10):
            return _wrong(400, "bad_timeout", "Connect-Timeout-Ms must be up to ten digits")
        seconds = int(timeout) / 1000 if timeout else None
        reply = await self._call(methods[path], request, body, _CODECS[kind], seconds)
        if isinstance(reply, list):
            return _Reply(reply, kind, self._seconds)
        status = HTTP_STATUSES[reply.status]
        return _error(status, reply, _HINTS.get(status))

    async def _call(
        self,
        method: MethodDescriptor,
        request: Request,
        body: _Body,
        codec: Codec,
        seconds: float | None,
    ) -> list[bytes] | Refusal:
        peer = request.scope["state"]["peer"]
        sender = asyncio.current_task()
        work = self._gate.call(method, request.headers, peer, body.parts(), codec, sender)
        call, left = asyncio.create_task(work), asyncio.create_task(body.caller_leaves())
        try:
            await asyncio.wait([call, left], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if call.done():
                return call.result()
            late = DeadlineError("the time in Connect-Timeout-Ms has passed")
            return refuse(AbandonedError() if left.done() else late)
        except asyncio.CancelledError:  # by uvicorn, when the grace has passed
            return refuse(UnavailableError("the server stopped before the call ended", "stopped"))
        finally:
            call.cancel()
            left.cancel()


def _wrong(status: int, code: str, message: str, hints: dict[str, str] | None = None) -> Response:
    """The refusal of a request that is no call, and so never reaches the gate."""
    names = {400: "INVALID_ARGUMENT", 403: "PERMISSION_DENIED", 415: "INVALID_ARGUMENT"}
    refusal = Refusal(names.get(status, "UNIMPLEMENTED"), InputError(message, code))
    return _error(status, refusal, hints)


def _error(status: int, refusal: Refusal, hints: dict[str, str] | None) -> Response:
    error, code = refusal.error, refusal.status.lower().replace("cancelled", "canceled")
    told: dict[str, Any] = {
        "code": code,
        "message": str(error),
        "reason": error.code,
        "fields": error.fields,
    }
    told["details"] = [error_info.detail(error)]
    return Response(json.dumps(told), status, hints, "application/json")
