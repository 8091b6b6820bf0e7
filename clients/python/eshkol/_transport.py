"""Runs operations over gRPC channels, blocking or under asyncio."""

import asyncio
import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, TypeVar

import grpc
from google.protobuf.message_factory import GetMessageClass

from eshkol._calls import AT_ONCE, Call, Operation, Server
from eshkol._child import Child
from eshkol._local import LocalServers
from eshkol._retry import Attempts
from eshkol.errors import EshkolError, InputError, NotReadyError
from eshkol.options import Tls
from eshkol_common.limits import MAX_REPLY_BYTES
from eshkol_common.tls import read_pem

T = TypeVar("T")

Metadata = Callable[[], Mapping[str, str]]

_OPTIONS = [
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.max_receive_message_length", MAX_REPLY_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.use_local_subchannel_pool", 1),
]
_LONGEST_SECONDS = 1e7  # gRPC reads a far greater timeout as one that has passed


class Transport:
    """Channels are opened at first use, so a client may be made before a fork."""

    # The process in which gRPC started. Its threads and locks outlive every channel.
    _process: ClassVar[int | None] = None

    def __init__(
        self,
        targets: Mapping[Server, str | None],
        timeout: float | None,
        key: str | None,
        tls: Tls | None,
        metadata: Metadata | None,
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise InputError(f"timeout must be above 0 seconds, and is {timeout}", "bad_timeout")
        if key and not (key.isascii() and key.isprintable()):
            raise InputError("the key must be printable ASCII, on one line", "bad_key")
        self.targets = {server: target for server, target in targets.items() if target}
        self._timeout = timeout and min(timeout, _LONGEST_SECONDS)
        self._key = {"authorization": f"Bearer {key}"} if key else {}
        self._metadata = metadata or dict
        self._credentials = tls and grpc.ssl_channel_credentials(
            *read_pem(tls.ca, tls.key, tls.cert)
        )
        self._channels: dict[Server, Any] = {}
        self._lock = threading.Lock()
        self._closed = False
        self.local: LocalServers | None = None

    def run(self, operation: Operation[T]) -> T:
        deadline = self._deadline()
        outcome: Any = None
        while True:
            try:
                calls = _resume(operation, outcome)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            if starting := self._starting(calls):
                deadline = _wait_for(starting, deadline)
            threads = ThreadPoolExecutor(AT_ONCE)
            try:
                each: Any = threads.map if len(calls) > 1 else map
                outcome = list(each(self._call, calls, [deadline] * len(calls)))
            except EshkolError as error:
                outcome = error
            finally:
                threads.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait

    async def run_async(self, operation: Operation[T]) -> T:
        deadline, places = self._deadline(), asyncio.Semaphore(AT_ONCE)
        outcome: Any = None

        async def in_turn(call: Call) -> Any:
            async with places:
                return await self._call_async(call, deadline)

        while True:
            try:
                calls = _resume(operation, outcome)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            if starting := self._starting(calls):
                deadline = await asyncio.to_thread(_wait_for, starting, deadline)
            tasks = [asyncio.ensure_future(in_turn(call)) for call in calls]
            try:
                outcome = await asyncio.gather(*tasks)
            except EshkolError as error:
                outcome = error
            finally:
                for task in tasks:
                    task.cancel()

    def close(self) -> Sequence[Any]:
        """Refuse further calls, and hand over the channels to be closed."""
        self._closed = True
        return list(self._channels.values()) if self._process == os.getpid() else []

    def _child(self, server: Server) -> Child | None:
        return self.local.child(server) if self.local else None

    def _starting(self, calls: Sequence[Call]) -> list[Child]:
        children = (self._child(server) for server in {call.server for call in calls})
        return [child for child in children if child and child.address is None]

    def _deadline(self) -> float | None:
        return self._timeout and time.monotonic() + self._timeout

    def _call(self, call: Call, deadline: float | None) -> Any:
        attempts, headers = self._begin(call, deadline)
        while True:
            try:
                return call.then(self._send(call, grpc, attempts, headers))
            except grpc.RpcError as failure:
                time.sleep(attempts.pause_after(failure))

    async def _call_async(self, call: Call, deadline: float | None) -> Any:
        attempts, headers = self._begin(call, deadline)
        while True:
            try:
                return call.then(await self._send(call, grpc.aio, attempts, headers))
            except grpc.RpcError as failure:
                await asyncio.sleep(attempts.pause_after(failure))

    def _begin(self, call: Call, deadline: float | None) -> tuple[Attempts, Mapping[str, str]]:
        if call.server not in self.targets:
            message = f"this client has no {call.server}: pass {call.server}=TARGET"
            raise NotReadyError(message, "no_server", server=call.server)
        if self._process not in (None, os.getpid()):
            raise EshkolError(
                "this process was forked after its parent had used a Client, and gRPC would "
                "hang: connect only after the fork, or use the 'spawn' start method",
                "forked",
            )
        headers = {"x-request-id": uuid.uuid4().hex, **self._key, **self._metadata()}
        if (child := self._child(call.server)) and child.key:
            headers["authorization"] = f"Bearer {child.key}"
        return Attempts(call.server, self.targets[call.server], deadline), headers

    def _send(self, call: Call, api: Any, attempts: Attempts, headers: Mapping[str, str]) -> Any:
        channel = self._channel(call.server, api)
        send = (channel.stream_unary if call.method.client_streaming else channel.unary_unary)(
            f"/{call.method.containing_service.full_name}/{call.method.name}",
            lambda message: message.SerializeToString(),
            GetMessageClass(call.method.output_type).FromString,
        )
        request = call.request() if callable(call.request) else call.request
        return send(request, timeout=attempts.seconds_left(), metadata=tuple(headers.items()))

    def _channel(self, server: Server, api: Any) -> Any:
        with self._lock:
            if self._closed:
                raise EshkolError("this client is closed", "client_closed")
            if server not in self._channels:
                Transport._process = os.getpid()
                target = self.targets[server]
                if child := self._child(server):  # private already, and with no certificate
                    options = [*_OPTIONS, ("grpc.enable_http_proxy", 0)]
                    self._channels[server] = api.insecure_channel(child.address, options)
                elif self._credentials and not target.startswith("unix:"):
                    self._channels[server] = api.secure_channel(target, self._credentials, _OPTIONS)
                else:
                    self._channels[server] = api.insecure_channel(target, _OPTIONS)
            return self._channels[server]


def _wait_for(children: Sequence[Child], deadline: float | None) -> float | None:
    """The deadline, put off by the time that local servers took to start."""
    started = time.monotonic()
    for child in children:
        child.wait()
    return deadline and deadline + time.monotonic() - started


def _resume(operation: Operation[T], outcome: Any) -> Sequence[Call]:
    """A failed call is raised inside the operation, which may catch it."""
    return operation.throw(outcome) if isinstance(outcome, EshkolError) else operation.send(outcome)
