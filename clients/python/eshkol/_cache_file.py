"""A cache in an SQLite file that several processes may share. It drops the oldest entries."""

import hashlib
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

_ENTRY_OVERHEAD = 300  # bytes of key and index
_SEAL_BYTES = 8
# What can go wrong with a sound file. Any other error means that it is damaged.
_PASSING = {"BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM", "NOMEM"}
_log = logging.getLogger("eshkol")


class CacheFile:
    """It changes nothing but speed: a damaged entry is a miss, and a damaged file is replaced."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._quiet_until = 0.0

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        wanted, found = list(keys), {}

        def read(database: sqlite3.Connection) -> None:
            for key in wanted:
                for [row] in database.execute("SELECT entry FROM vectors WHERE key = ?", [key]):
                    if isinstance(row, bytes) and row == _sealed(key, row[:-_SEAL_BYTES]):
                        found[key] = row[:-_SEAL_BYTES]

        self._run(read)
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        """The file keeps as many entries as would fit if all were the size of the largest here."""
        most = self._max_bytes // (max(map(len, entries.values()), default=0) + _ENTRY_OVERHEAD)

        def write(database: sqlite3.Connection) -> None:
            rows = ((key, _sealed(key, entry)) for key, entry in entries.items())
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            oldest = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"
            database.execute(oldest, [most])

        self._run(write)

    def _run(self, work: Callable[[sqlite3.Connection], Any]) -> None:
        try:
            try:
                self._open_for(work)
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if _PASSING & set(getattr(error, "sqlite_errorname", "").split("_")):
                    raise
                _log.warning("The vector cache %s was damaged, and starts afresh.", self._path)
                self._path.unlink(missing_ok=True)
                self._open_for(work)
        except (OSError, sqlite3.Error) as error:
            if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + 600
                _log.warning("Not using the vector cache %s: %s", self._path, error)

    def _open_for(self, work: Callable[[sqlite3.Connection], Any]) -> None:
        if not self._path.exists():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        with closing(sqlite3.connect(self._path)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key UNIQUE, entry)")
            work(database)


def _sealed(key: bytes, entry: bytes) -> bytes:
    """The seal covers the key too, since a damaged index may lead to another text's entry."""
    return entry + hashlib.blake2b(key + entry, digest_size=_SEAL_BYTES).digest()
