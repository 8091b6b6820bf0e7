"""Decides whether a failed call is tried again, and which error it becomes if not."""

import random
import re
import time
from typing import Any

import grpc

from eshkol import errors

# Each call's limit, where the client has no timeout.
DEFAULT_SECONDS = 600.0
# Enough for a replica to be replaced, and short enough for a wrong address to be told soon.
_UNREACHABLE_SECONDS = 4.0
# However long each attempt took, a call outlives the loss of this many replicas in a row.
_UNREACHABLE_RETRIES = 2
_UNTRUSTED = re.compile("CERTIFICATE_VERIFY_FAILED|Hostname Verification|Peer name", re.IGNORECASE)

_ERRORS: dict[grpc.StatusCode, type[errors.EshkolError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: errors.InputError,
    grpc.StatusCode.FAILED_PRECONDITION: errors.NotReadyError,
    grpc.StatusCode.UNAUTHENTICATED: errors.AccessError,
}


class Attempts:
    """The attempts at one call. Every call is safe to repeat, since servers keep nothing."""

    def __init__(self, server: str, deadline: float | None) -> None:
        self._server = server
        self._deadline = deadline or time.monotonic() + DEFAULT_SECONDS
        self._backoff = 0.05
        self._unreachable_at: list[float] = []

    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def pause_after(self, failure: Any) -> float:
        """How long to wait before the next attempt. Raises if there should be none."""
        code, detail = failure.code(), failure.details() or ""
        pause = self._backoff * random.uniform(0.5, 1.5)
        self._backoff = min(2 * self._backoff, 1.0)
        error: errors.EshkolError
        if code is grpc.StatusCode.RESOURCE_EXHAUSTED:
            hint = dict(tuple(failure.trailing_metadata() or ())).get("retry-after-ms", "")
            if not hint.isdecimal():
                raise errors.InputError(f"too large for {self._server}: {detail}") from None
            pause = max(pause, int(hint) / 1000)
            error = errors.BusyError(f"{self._server} is busy: {detail}")
            self._unreachable_at.clear()
        # A server that is stopping cancels the calls that it has not begun.
        elif code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            cause = detail.rpartition("last error: ")[2].removeprefix("UNKNOWN: ")
            error = errors.UnavailableError(f"cannot reach {self._server}: {cause}")
            self._unreachable_at.append(time.monotonic())
            if _UNTRUSTED.search(detail) or self._stays_unreachable():
                raise error from None
        elif code is grpc.StatusCode.DEADLINE_EXCEEDED:
            raise errors.DeadlineError(f"{self._server} did not reply in time") from None
        elif code in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.FAILED_PRECONDITION):
            raise _ERRORS[code](detail) from None
        elif code is grpc.StatusCode.UNIMPLEMENTED:
            raise errors.NotReadyError(
                f"{self._server} lacks this call: it is another kind of server, or an older one"
            ) from None
        else:
            kind = _ERRORS.get(code, errors.EshkolError)
            raise kind(f"{self._server} replied {code.name}: {detail}") from None
        if pause >= self.seconds_left():
            raise error from None
        return pause

    def _stays_unreachable(self) -> bool:
        times = self._unreachable_at
        return len(times) > _UNREACHABLE_RETRIES and times[-1] - times[0] > _UNREACHABLE_SECONDS
