"""One teacher's classes, which are files on her computer."""

import threading
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from platformdirs import user_downloads_path

from eshkol import StartError
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.files.students import Student
from eshkol_marking.session import downloads, earlier, erasing, recent
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal
from eshkol_web.classes import Classes, Opener


class Laptop(Classes):
    def __init__(self, opener: Opener) -> None:
        self.opener = opener
        self.session, self.download, self.news = None, 0, []
        self.reading, self.consent, self.starting = None, Consent(), threading.Lock()
        self.written: dict[str, Path] = {}  # the exports that the browser may fetch, by name
        self._received: dict[str, tuple[Path, bool]] = {}  # each with whether it is a copy
        self._lock = threading.Lock()

    @property
    def folder(self) -> Path:
        return (self.session.source.path.parent if self.session else Path()).absolute()

    def start(self, session: Session) -> None:
        """Open the file that the command named."""
        try:
            self.opener.connect(session, self._downloaded, self._embedded)
            self._show(session)
        except StartError:
            if not self.opener.model.failure:
                raise
        self.is_opening = False

    def know(self, path: Path) -> str:
        """Let the page open a file that is already here, and return its name."""
        if self._received.get(path.name) != (path, True):
            self._received[path.name] = path, False
        return path.name

    def receive(self, name: str, content: bytes) -> str:
        path = self._place(Path(name.replace("\\", "/")).name or "answers", content)
        self._received[path.name] = path, not path.exists()
        if not path.exists():
            write_atomically(path, content)
        return path.name

    def discard(self, name: str) -> None:
        path, is_copy = self._received.pop(name, (Path(), False))
        if is_copy:
            path.unlink(missing_ok=True)

    def path(self, name: str) -> Path:
        if name in self._received:
            return self._received[name][0]
        if self.session and name == self.session.source.path.name:
            return self.session.source.path
        raise Refusal("other_file")

    def offer(self, path: Path) -> str:
        self.written[path.name] = path
        return str(path.absolute())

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
        recent.remember(session)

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
