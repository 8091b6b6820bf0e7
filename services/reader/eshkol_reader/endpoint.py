"""One call to an OpenAI-compatible endpoint, and what each way of failing means.

A fault of one answer is `Unread`. One that every answer would meet is a `NotReadyError`. Neither
repeats the endpoint's own words, which may quote the key or the answer.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import ValidationError

from eshkol_common.endpoint import KEY_VARIABLE
from eshkol_common.errors import NotReadyError
from eshkol_reader.completions import Completion
from eshkol_reader.prompts import HELLO, Prompt
from eshkol_reader.replies import Unread
from eshkol_reader.settings import ReaderSettings

_log = logging.getLogger("eshkol")

_RETRIES = 3
_CONNECT_SECONDS = 5
# However long an endpoint asks to be left alone, it is tried again after this.
_LONGEST_PAUSE_SECONDS = 3600
# These may be about the answer, about an option, or about the key or the model.
_REJECTIONS = (400, 403, 413, 422)
# Ollama knows only the first, and OpenAI's reasoning models only the second.
_LIMITS = ("max_tokens", "max_completion_tokens")
_SPENT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "usage_limit_exceeded",
)

_CAUSES = {
    "reader_key": f"refused the key: set {KEY_VARIABLE}, or give --reader-key-file",
    "reader_model": "has no model called {model!r}, or is the wrong URL: most end in /v1",
    "reader_quota": "allows no more calls for now: its limit is reached, or its credit is spent",
    "reader_redirect": "redirects elsewhere, and answers go only where you said: give that URL",
    "reader_rejected": "gives no chat reply at all: check the URL, the key and the name {model!r}",
    "reader_unreachable": "cannot be reached: check that it runs{certificate}",
}


class Endpoint:
    def __init__(self, settings: ReaderSettings, key: Callable[[], str]) -> None:
        async def current_key() -> str:
            return key() or "none"  # the library insists on one

        # The library would send these, which were meant for OpenAI, to whatever this endpoint is.
        for name in [name for name in os.environ if name.upper().startswith("OPENAI_")]:
            del os.environ[name]
        self._settings = settings
        self._has_worked = False
        self._taken = ["max_tokens", "temperature", "response_format"]
        self._negotiated: dict[str, Any] | None = None  # the schema that they were tried with
        self._negotiating = asyncio.Lock()
        self._not_before = 0.0
        self._client = openai.AsyncOpenAI(
            base_url=settings.reader_url,
            api_key=current_key,
            max_retries=_RETRIES,
            # The library would retry a slow reply, and each try is paid for.
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                # A proxy from the environment may carry answers only if it cannot read them.
                trust_env=settings.reader_url.startswith("https:"),
                event_hooks={"response": [self._note_pause]},
            ),
        )

    async def complete(self, prompt: Prompt, most_tokens: int | None = None) -> Completion:
        seconds = self._settings.reader_timeout
        if self._pause() > seconds:
            raise self._error("reader_quota")
        await asyncio.sleep(self._pause())
        try:
            async with asyncio.timeout(seconds):
                return await self._ask(prompt, most_tokens or self._settings.reader_max_tokens)
        except TimeoutError:
            raise Unread("busy" if self._pause() else "timeout") from None
        except openai.APIStatusError as error:
            raise self._meaning(error) from None
        except openai.APIConnectionError as error:
            never_sent = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
            if isinstance(error.__cause__, never_sent):
                raise self._error("reader_unreachable") from None
            raise self._no_reply() from None
        except ValidationError:
            raise self._no_reply() from None

    async def _ask(self, prompt: Prompt, most_tokens: int) -> Completion:
        def options() -> dict[str, Any]:
            wanted = _options(prompt, most_tokens)
            return {name: wanted[name] for name in self._taken if name in wanted}

        first = options()
        if completion := await self._unless_rejected(prompt, first):
            return completion
        await self._negotiate(prompt)
        again = options()
        if again == first and most_tokens == self._settings.reader_max_tokens:
            # vLLM rejects a prompt that leaves less room than the limit.
            again = {name: value for name, value in first.items() if name not in _LIMITS}
        if again != first and (completion := await self._unless_rejected(prompt, again)):
            return completion
        raise Unread("rejected")

    async def _negotiate(self, prompt: Prompt) -> None:
        """Find which options the endpoint takes, by a prompt that cannot be to blame."""
        async with self._negotiating:
            if self._negotiated == prompt.schema or not prompt.schema:
                return
            await self._send(HELLO, {})
            taken: dict[str, Any] = {}
            for name, value in _options(prompt, self._settings.reader_max_tokens).items():
                if name in _LIMITS and taken:
                    continue
                if await self._unless_rejected(HELLO, taken | {name: value}):
                    taken[name] = value
                else:
                    _log.warning("The endpoint does not take %s, and is asked without it.", name)
            self._taken, self._negotiated = list(taken), prompt.schema

    async def _unless_rejected(self, prompt: Prompt, options: dict[str, Any]) -> Completion | None:
        try:
            return await self._send(prompt, options)
        except openai.APIStatusError as error:
            is_clear = error.code == "content_filter" or _is_spent(error)
            if is_clear or error.status_code not in _REJECTIONS:
                raise
        return None

    async def _send(self, prompt: Prompt, options: dict[str, Any]) -> Completion:
        messages = [("system", prompt.system), ("user", prompt.user)]
        turns: Any = [{"role": role, "content": content} for role, content in messages if content]
        options = options | private_options(self._settings.reader_url)
        reply = await self._client.chat.completions.with_raw_response.create(
            model=self._settings.reader_model, messages=turns, **options
        )
        completion = Completion.model_validate_json(reply.content)
        self._has_worked = True
        return completion

    def _meaning(self, error: openai.APIStatusError) -> Exception:
        status = error.status_code
        if error.code == "content_filter":
            return Unread("refused")
        if _is_spent(error):
            return self._error("reader_quota")
        if status == 429:
            return Unread("busy")
        if status in (408, 409) or status >= 500:
            return Unread("unavailable")
        if status < 400:
            return self._error("reader_redirect")
        codes = {401: "reader_key", 403: "reader_key", 404: "reader_model"}
        return self._error(codes.get(status, "reader_rejected"))

    def _no_reply(self) -> Exception:
        return Unread("unavailable") if self._has_worked else self._error("reader_rejected")

    def _error(self, code: str) -> NotReadyError:
        url, model = self._settings.reader_url, self._settings.reader_model
        certificate = ", and that its certificate is good" if url.startswith("https:") else ""
        cause = _CAUSES[code].format(model=model, certificate=certificate)
        message = f"the reader's endpoint, {url}, {cause}"
        return NotReadyError(message, code, endpoint=url, model=model)

    async def _note_pause(self, response: httpx2.Response) -> None:
        """The library makes one call wait for Retry-After. The calls after it must wait too."""
        if response.is_error and (asked := response.headers.get("retry-after")):
            with suppress(ValueError, OverflowError):
                if asked.replace(".", "").isdecimal():
                    seconds = float(asked)
                else:
                    seconds = parsedate_to_datetime(asked).timestamp() - time.time()
                pause = min(max(seconds, self._pause()), _LONGEST_PAUSE_SECONDS)
                self._not_before = time.monotonic() + pause

    def _pause(self) -> float:
        return max(self._not_before - time.monotonic(), 0)


def private_options(url: str) -> dict[str, Any]:
    """OpenAI may keep what it is sent unless told not to. Others may reject the option."""
    is_openai = f".{urlsplit(url).hostname}".endswith(".api.openai.com")
    return {"store": False} if is_openai else {}


def _options(prompt: Prompt, most_tokens: int) -> dict[str, Any]:
    schema = {"name": "reply", "strict": True, "schema": prompt.schema}
    shape = {"response_format": {"type": "json_schema", "json_schema": schema}}
    return (
        dict.fromkeys(_LIMITS, most_tokens) | {"temperature": 0} | (shape if prompt.schema else {})
    )


def _is_spent(error: openai.APIStatusError) -> bool:
    names = (str(error.code), str(error.type))
    return error.status_code == 402 or any(name.endswith(_SPENT) for name in names)
