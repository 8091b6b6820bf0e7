"""Vectors seen before, by a hash of the model and the text. No text is kept."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

from cachetools import LRUCache

_ENTRY_OVERHEAD = 300  # bytes of key and bookkeeping
_log = logging.getLogger("eshkol")


class Cache(Protocol):
    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]: ...
    def put(self, entries: Mapping[bytes, bytes]) -> None: ...


class MemoryCache:
    """Drops the least recently used."""

    def __init__(self, max_bytes: int, entry_bytes: int) -> None:
        self._entries: LRUCache[bytes, bytes] = LRUCache(
            max_bytes // (entry_bytes + _ENTRY_OVERHEAD)
        )
        self._lock = threading.Lock()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._lock:
            return {key: self._entries[key] for key in keys if key in self._entries}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        if self._entries.maxsize:
            with self._lock:
                self._entries.update(entries)


class DiskCache:
    """An SQLite file that several processes may share. Drops the oldest.

    A cache changes nothing but speed, so a damaged or unwritable file only logs a warning.
    """

    def __init__(self, path: Path, max_bytes: int, entry_bytes: int) -> None:
        self._path = path
        self._max_entries = max_bytes // (entry_bytes + _ENTRY_OVERHEAD)
        self._entry_bytes = entry_bytes
        self._quiet_until = 0.0

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        found = self._run("SELECT key, entry FROM vectors WHERE key = ?", [(key,) for key in keys])
        return {key: entry for key, entry in found if len(entry) == self._entry_bytes}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", list(entries.items()))
        oldest = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"
        self._run(oldest, [(self._max_entries,)])

    def _run(self, statement: str, rows: list[tuple[object, ...]]) -> list[tuple[bytes, bytes]]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            database = sqlite3.connect(self._path)
            try:
                with database:
                    database.execute("CREATE TABLE IF NOT EXISTS vectors (key UNIQUE, entry)")
                    return [found for row in rows for found in database.execute(statement, row)]
            finally:
                database.close()
        except (OSError, sqlite3.Error) as error:
            if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + 600
                _log.warning("not using the vector cache %s: %s", self._path, error)
            return []
