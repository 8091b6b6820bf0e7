"""Which class the page has open, and how another file becomes the open one."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from platformdirs import user_downloads_path

from eshkol import Client
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.records import ClassFile, ReadOptions
from eshkol_marking.files.students import Student
from eshkol_marking.session import downloads, earlier, erasing
from eshkol_marking.session.connection import Progress
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.own_reader import OwnReader
from eshkol_marking.session.reading import ReaderRun
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal


@dataclass(frozen=True)
class Opener:
    """What whoever starts the page knows: the flags, and where the servers are."""

    options: ReadOptions
    load: Callable[[ClassFile], Session]
    connect: Callable[[Session, Progress, Progress], object]  # told of bytes, and of answers
    own_reader: OwnReader | None = None  # only where she runs the servers herself


class Classes:
    def __init__(self, opener: Opener) -> None:
        self.opener = opener
        self.session: Session | None = None
        self.download = 0  # counts the files opened, since indexes mean nothing across them
        self.is_opening = False
        self.progress: tuple[str, int, int] | None = None  # a step, and how much is done of it
        self.news: list[Notice] = []  # what the latest download changed
        self.reading: ReaderRun | None = None
        self.consent = Consent()
        self.starting = threading.Lock()  # held while a reading starts, so that only one does
        self.written: dict[str, Path] = {}  # the exports that the browser may fetch, by name
        self._received: dict[str, tuple[Path, bool]] = {}  # each with whether it is a copy
        self._lock = threading.Lock()

    @property
    def folder(self) -> Path:
        return (self.session.source.path.parent if self.session else Path()).absolute()

    @property
    def own_client(self) -> Client | None:
        return self.opener.own_reader.client if self.opener.own_reader else None

    def start(self, session: Session) -> None:
        """Open the file that the command named."""
        self.opener.connect(session, self._downloaded, self._embedded)
        self._show(session)
        self.is_opening = False

    def receive(self, name: str, content: bytes) -> str:
        """Keep a file that the browser has sent, and return its name here."""
        path = self._place(Path(name.replace("\\", "/")).name or "answers", content)
        self._received[path.name] = path, not path.exists()
        if not path.exists():
            write_atomically(path, content)
        return path.name

    def discard(self, name: str) -> None:
        """Remove the copy of a file that she did not open after all."""
        path, is_copy = self._received.pop(name, (Path(), False))
        if is_copy:
            path.unlink(missing_ok=True)

    def path(self, name: str) -> Path:
        if name in self._received:
            return self._received[name][0]
        if self.session and name == self.session.source.path.name:
            return self.session.source.path
        raise Refusal("other_file")

    def options(self, roles: dict[int, str] | None) -> ReadOptions:
        """`roles` are her corrections to the columns."""
        return replace(self.opener.options, roles=roles or {})

    def read(self, name: str, roles: dict[int, str] | None) -> ClassFile:
        """A newer download is read with the corrections that she made to the last."""
        if not roles and self.session and (kept := self.session.work().roles):
            with suppress(Refusal):
                source = downloads.read(self.path(name), self.options(kept))
                if downloads.is_same_class(self.session, source):
                    return source
        return downloads.read(self.path(name), self.options(roles))

    def earlier_work(self, source: ClassFile) -> Path | None:
        """The marks file of the same class, if this file would not open with it anyway."""
        if self.session and downloads.is_same_class(self.session, source):
            return self.session.marks_file
        return downloads.earlier_work(source)

    def open(self, name: str, roles: dict[int, str] | None, carry_on: bool) -> None:
        with self._lock:
            source, news = self.read(name, roles), []
            source.check_clear()
            self.progress = None
            if carry_on and self.session and downloads.is_same_class(self.session, source):
                session, changes = downloads.take(self.session, source, self._embedded)
                news.append(changes)
            else:
                if carry_on and (found := downloads.earlier_work(source)):
                    downloads.carry_on(source, found)
                session = self.opener.load(source)
                self.opener.connect(session, self._downloaded, self._embedded)
            if roles:
                downloads.keep_roles(session, roles)
            self._received.pop(name, None)
            self._show(session, news)

    def learn_from(self, session: Session, name: str) -> None:
        """Start the open class from an earlier one's marks and feedback."""
        with self._lock:
            path = self.path(name)
            started = earlier.start_from(session, downloads.read(path, ReadOptions()))
            for kept in (path, downloads.own_marks_file(path)):
                self._received.pop(kept.name, None)
            self._show(started)

    def forget(self, session: Session, student: Student) -> None:
        with self._lock:
            with self.starting:
                self.consent = Consent()
            if self.reading:  # or it would save opinions on the student's answers
                self.reading.stop()
                self.reading.wait()
            told = erasing.forget(session, student)
            self._show(downloads.reopen(session, session.source), told)

    def _show(self, session: Session, news: Sequence[Notice] = ()) -> None:
        if self.reading:
            self.reading.stop()
        self.download += self.session is not None
        self.session, self.news, self.reading = session, list(news), None
        self.consent = Consent()

    def _downloaded(self, done: int, total: int) -> None:
        self.progress = ("download", done // 10**6, total // 10**6) if done < total else None

    def _embedded(self, done: int, total: int) -> None:
        if done:
            self.progress = "read", done, total

    def _place(self, name: str, content: bytes) -> Path:
        """A browser does not say where a file lies. If it is found, its saved work is too."""

        def is_it(path: Path) -> bool:
            return path.is_file() and path.read_bytes() == content

        own, downloaded = self.folder / name, user_downloads_path() / name
        if not self.session and not is_it(own) and is_it(downloaded):
            return downloaded
        names = (own.with_stem(f"{own.stem} ({number})") if number else own for number in count())
        return next(path for path in names if not path.exists() or is_it(path))
