"""Shares the endpoint among callers, so that nothing is paid for twice.

A call that has begun runs to its end even if its caller goes, since it is paid for either way.
What it brings is remembered, and the caller's retry finds it.
"""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from google.protobuf.message import Message

from eshkol.v1.reader_pb2 import Usage
from eshkol_common.errors import NotReadyError
from eshkol_reader import metrics
from eshkol_reader.completions import Completion
from eshkol_reader.context import Context
from eshkol_reader.endpoint import Endpoint
from eshkol_reader.pace import Pace
from eshkol_reader.prompts import Prompt
from eshkol_reader.replies import Unread
from eshkol_serving.auth import tenant
from eshkol_serving.cache import Cache

Parse = Callable[[str], Message]

_ENTRY_BYTES = 1000
_CHECK_TOKENS = 16  # of a reply that nobody reads; OpenAI allows no fewer


@dataclass
class Outcome:
    reply: bytes = b""  # the parsed message
    failure: str = ""
    error: NotReadyError | None = None  # if every other answer would fail too
    unreported: Usage = field(default_factory=Usage)

    def take_usage(self) -> Usage:
        """Only the first caller to get this outcome is told its cost, so that totals are true."""
        usage, self.unreported = self.unreported, Usage()
        return usage


class Asker:
    def __init__(self, endpoint: Endpoint, pace: Pace, cache_bytes: int) -> None:
        self._endpoint = endpoint
        self._pace = pace
        self._context = Context()
        self._known = Cache[Outcome](cache_bytes, lambda found: len(found.reply) + _ENTRY_BYTES)
        self._running: dict[bytes, asyncio.Task[Outcome]] = {}

    async def ask(self, prompt: Prompt, parse: Parse) -> Outcome:
        key = hashlib.sha256(repr((tenant.get(), prompt)).encode()).digest()
        if self._is_new(key):
            await self._pace.acquire()
            if self._is_new(key):  # still, after the wait
                self._running[key] = asyncio.create_task(self._run(key, prompt, parse))
                return await asyncio.shield(self._running[key])
            self._pace.release()
        metrics.REMEMBERED.inc()
        return self._known.find(key) or await asyncio.shield(self._running[key])

    def _is_new(self, key: bytes) -> bool:
        return key not in self._running and not self._known.find(key)

    async def _run(self, key: bytes, prompt: Prompt, parse: Parse) -> Outcome:
        outcome = Outcome(unreported=Usage(call_count=1))
        usage = outcome.unreported

        def paid(completion: Completion) -> Completion:
            usage.input_token_count += completion.input_tokens
            usage.output_token_count += completion.output_tokens
            return completion

        async def count(longer: Prompt) -> int | None:
            try:
                return paid(await self._endpoint.complete(longer, _CHECK_TOKENS)).input_tokens
            except Unread as unread:
                if unread.code != "rejected":
                    raise
            return None

        try:
            with metrics.READING.track_inprogress(), metrics.READ_SECONDS.time():
                with self._pace.timing():
                    completion = paid(await self._endpoint.complete(prompt))
                if not await self._context.held(prompt, completion, count):
                    raise Unread("too_long")
            outcome.reply = parse(completion.text()).SerializeToString()
            self._known.put(key, outcome)
        except Unread as unread:
            outcome.failure = unread.code
        except NotReadyError as error:
            outcome.failure, outcome.error = "unavailable", error
        finally:
            del self._running[key]
            self._pace.release()
        metrics.READS.labels(outcome.failure or "ok").inc()
        metrics.TOKENS.labels("input").inc(usage.input_token_count)
        metrics.TOKENS.labels("output").inc(usage.output_token_count)
        return outcome
