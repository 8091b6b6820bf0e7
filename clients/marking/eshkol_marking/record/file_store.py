"""Keeps the actions in one file, which is always replaced whole, so that it can be synced."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import ValidationError

from eshkol.cache import cache_file
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.cells import digest
from eshkol_marking.record.actions import Action
from eshkol_marking.record.migration import migrated
from eshkol_marking.record.scopes import Entry
from eshkol_marking.wording import Refusal

VERSION = 3
_LOCK_SECONDS = 10


class _Content(Entry):
    format: Literal["eshkol-marks"]
    version: Literal[3]
    actions: list[Action]


class FileStore:
    """`source` is the file of answers. What is made from it is no more readable than it is."""

    def __init__(self, path: Path, source: Path | None = None) -> None:
        self.path, self._source = path, source
        self.old_copy: Path | None = None  # where an older version was kept, if this replaced it
        self._actions: list[Action] = []
        self._lines: list[bytes] = []  # of the first so many, so that none is encoded twice
        self._stamp: tuple[int, ...] = ()
        self._version, self._had_folder = VERSION, path.parent.is_dir()
        self._rescue: Path | None = None
        self._lock = threading.RLock()
        self._file_lock = FileLock(f"{path}.lock", timeout=_LOCK_SECONDS)

    def read(self, since: int = 0) -> Sequence[Action]:
        with self._lock:
            try:
                if (stamp := _stamp(self.path)) != self._stamp:
                    self._load()
                    self._stamp = stamp
            except FileNotFoundError:
                if self._actions:
                    raise Refusal("marks_gone", path=str(self.path)) from None
            except OSError as error:
                raise Refusal(
                    "marks_unreadable", path=str(self.path), cause=error.strerror
                ) from None
            return self._actions[since:]

    def append(self, actions: Sequence[Action], revision: int) -> bool:
        with self._locked():
            if is_current := len(self.read()) == revision:
                self._save([*self._actions, *actions], self._lines)
            return is_current

    def rewrite(self, actions: Sequence[Action], revision: int) -> bool:
        with self._locked():
            if is_current := len(self.read()) == revision:
                self._save(list(actions), [])
            return is_current

    def backups(self) -> list[Path]:
        name = self.path.name
        return sorted(p for p in self.path.parent.glob("*.bak") if p.name.startswith(f"{name}."))

    def missing_count(self) -> int:
        """How many actions this computer last saved here that the file does not have."""
        with suppress(OSError, ValueError):
            saved, ids = set(self._memo().read_text().split()), {a.id for a in self.read()}
            if saved & ids:  # or else it is other work, under the same name
                return len(saved - ids)
        return 0

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if self._had_folder and not self.path.parent.is_dir():
            # Taking the lock would make the folder anew.
            raise Refusal("marks_gone", path=str(self.path))
        with self._lock, ExitStack() as held:
            try:
                held.enter_context(self._file_lock)
            except OSError as error:
                code = "marks_unwritable" if error.strerror else "marks_locked"
                raise Refusal(code, path=str(self.path), cause=error.strerror) from None
            yield

    def _load(self) -> None:
        with ExitStack() as held:
            if sys.platform == "win32":  # there, a file that is being read cannot be replaced
                with suppress(OSError):
                    held.enter_context(self._file_lock)
            content = self.path.read_bytes()
        version, actions = self._parse(content)
        if [a.id for a in actions[: len(self._actions)]] != [a.id for a in self._actions]:
            self._rescue = self._rescue or self._copy("newer", encoded(self._actions))
            raise Refusal("marks_replaced", path=str(self.path), copy=str(self._rescue))
        self._version, self._actions, self._lines, self._rescue = version, actions, [], None

    def _parse(self, content: bytes) -> tuple[int, list[Action]]:
        try:
            fields = json.loads(content)
            version = fields.get("version") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > VERSION:
                raise Refusal("marks_newer", path=str(self.path))
            if version in (1, 2):
                return version, migrated(fields, self.path, self._source)
            return VERSION, _Content.model_validate(fields).actions
        except (ValueError, RecursionError) as error:  # pydantic's errors too
            raise Refusal("marks_damaged", path=str(self.path), place=_place(error)) from None

    def _save(self, actions: list[Action], known: list[bytes]) -> None:
        if self._version < VERSION:
            self.old_copy = self.old_copy or self._copy(f"v{self._version}", self.path.read_bytes())
        lines = [*known, *_encoded(actions[len(known) :])]
        write_atomically(self.path, _joined(lines), like=self._source)
        self._version, self._actions, self._lines = VERSION, actions, lines
        self._stamp = _stamp(self.path)
        with suppress(OSError):  # it only serves a warning
            self._memo().parent.mkdir(parents=True, exist_ok=True)
            self._memo().write_text(" ".join(action.id for action in actions))

    def _copy(self, kind: str, content: bytes) -> Path:
        names = (f"{self.path.name}.{kind}{f'.{n}' * (n > 1)}.bak" for n in count(1))
        path = next(path for path in map(self.path.with_name, names) if not path.exists())
        write_atomically(path, content, like=self._source)
        return path

    def _memo(self) -> Path:
        """Outside the folder, where a sync tool cannot take it back along with the file."""
        return cache_file().with_name("saved") / digest(ascii(os.path.realpath(self.path)), 32)


def encoded(actions: Sequence[Action]) -> bytes:
    """The content of a marks file."""
    return _joined(_encoded(actions))


def _stamp(path: Path) -> tuple[int, ...]:
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns


def _encoded(actions: Sequence[Action]) -> list[bytes]:
    return [action.model_dump_json(exclude_defaults=True).encode() for action in actions]


def _joined(lines: Sequence[bytes]) -> bytes:
    head = b'{"format": "eshkol-marks", "version": %d, "actions": [\n' % VERSION
    return head + b",\n".join(lines) + b"\n]}\n"


def _place(error: Exception) -> str:
    """Where a file goes wrong: its line and column, or the field."""
    if isinstance(error, ValidationError):
        return ".".join(map(str, error.errors()[0]["loc"]))
    return f"{error.lineno}:{error.colno}" if isinstance(error, json.JSONDecodeError) else ""
