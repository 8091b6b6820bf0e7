"""How many calls go to the endpoint at once.

Ollama serves one at a time, and a call that waits in its queue uses up its timeout there. So the
first goes alone, and then as many as would be served in half the timeout.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from eshkol_reader.replies import Unread


class Pace:
    def __init__(self, most: int, timeout: float) -> None:
        self.at_once = 1
        self._most, self._timeout = most, timeout
        self._taken = self._sent = 0
        self._line = asyncio.Lock()  # first come, first served
        self._freed = asyncio.Event()

    async def acquire(self) -> None:
        async with self._line:
            while self._taken >= self.at_once:
                self._freed.clear()
                await self._freed.wait()
            self._taken += 1

    def release(self) -> None:
        self._taken -= 1
        self._freed.set()

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Around a call. At worst, it waits for all that were sent before it."""
        self._sent += 1
        place, start = self._sent, time.monotonic()
        try:
            yield
            each = max(time.monotonic() - start, 0.001) / place
            self.at_once = max(min(int(self._timeout / 2 / each), self._most), 1)
        except Unread as unread:
            if unread.code == "timeout":
                self.at_once = 1
            raise
        finally:
            self._sent -= 1
