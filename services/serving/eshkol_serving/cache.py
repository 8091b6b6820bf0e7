"""The cache for every server: bounded in bytes, and apart for each tenant."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

from eshkol_serving.auth import tenant
from eshkol_serving.memory import budget

T = TypeVar("T")


class Cache(Generic[T]):
    """Drops the least recently used, also when calls need the memory. Safe between threads."""

    def __init__(self, most_bytes: int, size: Callable[[T], int]) -> None:
        self._entries: LRUCache[Hashable, T] = LRUCache(most_bytes, size)
        self._lock = threading.Lock()
        with budget.lock:
            budget.stores.add(self)

    @property
    def nbytes(self) -> int:
        return int(self._entries.currsize)

    @property
    def capacity(self) -> float:
        """What one call can count on keeping here."""
        return min(self._entries.maxsize, budget.one_call / 4)

    def find(self, key: Hashable) -> T | None:
        with self._lock:
            return self._entries.get((tenant.get(), key))

    def put(self, key: Hashable, value: T) -> None:
        """A value larger than the whole cache is not kept."""
        if self._entries.getsizeof(value) <= self._entries.maxsize:
            with self._lock:
                self._entries[tenant.get(), key] = value
            budget.evict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Two threads that miss at once both compute, so neither waits on the other."""
        value = self.find(key)
        if value is None:
            value = compute()
            self.put(key, value)
        return value

    def shrink(self, by: int) -> None:
        with self._lock:
            most = max(self.nbytes - by, 0)
            while self.nbytes > most:
                self._entries.popitem()

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
