"""Vectors seen before, by a hash of the model and the text. No text is kept."""

from collections.abc import Iterable, Mapping

from eshkol_serving.cache import Cache

_OVERHEAD = 300  # bytes of an entry's key and index


class MemoryCache:
    def __init__(self, max_bytes: int) -> None:
        self._entries: Cache[bytes] = Cache(max_bytes, lambda entry: len(entry) + _OVERHEAD)

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        return {key: entry for key in keys if (entry := self._entries.find(key))}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        for key, entry in entries.items():
            self._entries.put(key, entry)
