"""Canvas's REST calls: paging, its rate limit, and what its errors mean."""

from collections.abc import Iterator
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel

from eshkol_marking.files.cells import parse_number
from eshkol_marking.lms.line import Line
from eshkol_marking.wording import Refusal

T = TypeVar("T", bound=BaseModel)

# By default a token's bucket drains 10 units a second, and a running request holds 50.
_DRAIN, _SPARE = 10, 150


class Calls:
    """One request at a time, to one course."""

    def __init__(self, line: Line, course: str) -> None:
        self._line, self._start = line, f"{line.site}/api/v1/courses/{course}"

    def get(self, path: str, kind: type[T], query: dict[str, Any] | None = None) -> T:
        return self._line.parsed(self._read(self._start + path, query).content, kind)

    def each(self, path: str, kind: type[T], query: dict[str, Any]) -> Iterator[T]:
        reply, seen = self._read(self._start + path, query | {"per_page": 100}), set()
        while True:
            yield from self._line.parsed(reply.content, list[kind])  # type: ignore[valid-type]
            if not (url := reply.links.get("next", {}).get("url")):
                return
            if url in seen:
                raise Refusal("lms_odd_reply", site=self._line.site)
            seen.add(url)
            reply = self._read(url, None)

    def change(self, method: str, path: str, body: object = None) -> str:
        """The code of why this one was refused, if it was."""
        status = self._request(method, self._start + path, json=body).status_code
        if status in (401, 403):
            raise Refusal("lms_canvas_forbids")
        return "" if status < 300 else "refused"

    def _read(self, url: str, query: dict[str, Any] | None) -> httpx2.Response:
        reply = self._request("GET", url, params=query)
        if reply.status_code in (401, 403):
            raise Refusal("lms_canvas_forbids")
        if reply.status_code == 404:
            raise Refusal("lms_not_found", site=self._line.site)
        if not reply.is_success:
            raise Refusal("lms_odd_reply", site=self._line.site)
        return reply

    def _request(self, method: str, url: str, **parts: Any) -> httpx2.Response:
        headers = {"authorization": f"Bearer {self._line.token()}"}
        reply = self._line.request(method, url, is_write=method != "GET", headers=headers, **parts)
        if reply.status_code == 401 and "www-authenticate" in reply.headers:
            raise Refusal("lms_dead_token", site=self._line.site)
        left = parse_number(reply.headers.get("x-rate-limit-remaining", ""))
        if left is not None and left < _SPARE:
            self._line.sleep((_SPARE - max(left, 0)) / _DRAIN)
        return reply
