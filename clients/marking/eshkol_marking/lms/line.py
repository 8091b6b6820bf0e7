"""Requests to one LMS. Nothing goes to any other address, and no error holds what was sent."""

import ssl
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import httpx2
from pydantic import TypeAdapter, ValidationError
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from eshkol_marking.lms.address import origin
from eshkol_marking.wording import Refusal

T = TypeVar("T")

_SECONDS = httpx2.Timeout(120, connect=15)
_TRIES = {"lms_throttled": 8, "lms_silent": 3, "lms_down": 3}
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Line:
    """`token` is asked for before each request, so that one that runs out can be renewed."""

    def __init__(
        self, site: str, token: Callable[[], str], sleep: Callable[[float], None] | None = None
    ) -> None:
        self.site, self.token, self.sleep = site, token, sleep or time.sleep
        is_https = site.startswith("https:")
        self._client = httpx2.Client(
            headers={"user-agent": "Eshkol", "accept": "application/json"},
            timeout=_SECONDS,
            follow_redirects=False,
            verify=is_https or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # roots are slow to load
            trust_env=is_https,  # a proxy must not be able to read the token
        )

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, url: str, *, is_write: bool, **parts: Any) -> httpx2.Response:
        """A write is tried again only if it was throttled, since otherwise it may have arrived."""
        try:
            is_ours = origin(url) == origin(self.site)
        except Refusal:
            is_ours = False
        if not is_ours:
            raise Refusal("lms_other_host", site=self.site)

        def may_retry(error: BaseException) -> bool:
            code = error.code if isinstance(error, Refusal) else ""
            is_safe = code == "lms_throttled" or not is_write
            return is_safe and tries.statistics["attempt_number"] < _TRIES.get(code, 0)

        tries = Retrying(
            retry=retry_if_exception(may_retry),
            stop=stop_after_attempt(max(_TRIES.values())),
            wait=wait_exponential(max=60),
            sleep=self.sleep,
            reraise=True,
        )
        return tries(self._once, method, url, parts)

    def parsed(self, content: bytes, kind: type[T]) -> T:
        try:
            found: T = _adapter(kind).validate_json(content)
        except ValidationError:
            is_page = content.lstrip().startswith(b"<")
            raise Refusal("lms_sign_in" if is_page else "lms_odd_reply", site=self.site) from None
        return found

    def _once(self, method: str, url: str, parts: dict[str, Any]) -> httpx2.Response:
        try:
            reply = self._client.request(method, url, **parts)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            code = "lms_certificate" if _is_of_certificate(error) else "lms_silent"
            raise Refusal(code, site=self.site) from None
        status = reply.status_code
        if status == 429 or (status == 403 and b"Rate Limit Exceeded" in reply.content):
            raise Refusal("lms_throttled", site=self.site)
        if 300 <= status < 400:
            raise Refusal("lms_sign_in", site=self.site)
        if status >= 500:
            raise Refusal("lms_down", site=self.site)
        return reply


def _is_of_certificate(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, ssl.SSLCertVerificationError)
        or _is_of_certificate(error.__cause__ or error.__context__)
    )
