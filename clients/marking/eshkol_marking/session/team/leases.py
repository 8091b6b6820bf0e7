"""Who has which answer open. A lease is no part of the record: losing one loses no work."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Protocol


class Leases(Protocol):
    """One exam's. A key names a wording, and no student. Any must pass tests/marking/leases.py."""

    def held(self) -> Mapping[str, str]:
        """Each key's holder, for the leases that have not run out."""

    def take(self, key: str, holder: str, seconds: float) -> bool:
        """Take or renew it, unless another holds it. Of several who ask at once, one succeeds.

        A person holds one key at most, so taking this one gives up any other.
        """

    def release(self, holder: str) -> None:
        """Give up whatever she holds."""


class MemoryLeases:
    """For a team that one process serves."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.RLock()
        self._by_holder: dict[str, tuple[str, float]] = {}  # a key, and when it runs out

    def held(self) -> Mapping[str, str]:
        with self._lock:
            now = self._clock()
            return {key: holder for holder, (key, end) in self._by_holder.items() if end > now}

    def take(self, key: str, holder: str, seconds: float) -> bool:
        with self._lock:
            if is_free := self.held().get(key, holder) == holder:
                self._by_holder[holder] = key, self._clock() + seconds
            return is_free

    def release(self, holder: str) -> None:
        with self._lock:
            self._by_holder.pop(holder, None)
