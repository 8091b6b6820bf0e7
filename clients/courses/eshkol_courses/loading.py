"""Makes a session from an exam's files, and keeps the recent ones in a replica's memory."""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any, cast

from sqlalchemy import Connection, Row, select

from eshkol import EshkolError
from eshkol_courses import shelf
from eshkol_courses.database import Database, loads
from eshkol_courses.graders import Graders
from eshkol_courses.purposes import Purposes
from eshkol_courses.shelf import File
from eshkol_courses.store import Outdated, SqlStore
from eshkol_courses.tables import exams
from eshkol_marking.files.records import MARKS_FILE_SUFFIX, ClassFile, ReadOptions
from eshkol_marking.session import downloads, earlier
from eshkol_marking.session.people import acting_as
from eshkol_marking.session.question import Earlier, Setup
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

EARLIER = "earlier"  # the folder that an earlier class is in, when the exam is downloaded


class HostedSession(Session):
    @property
    def marks_file(self) -> Path:
        """Where it will be when she downloads the exam, which is what an output should say."""
        return downloads.own_marks_file(self.source.path)


@dataclass
class _Slot:
    download: int
    session: Session | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Loader:
    """What it keeps changes only speed: each use is checked against the database."""

    def __init__(self, database: Database, graders: Graders, most: int) -> None:
        self._database, self._graders, self._most = database, graders, most
        self._scratch = TemporaryDirectory(prefix="eshkol-courses-")
        self._root = Path(self._scratch.name).resolve()
        self._slots: dict[str, _Slot] = {}  # the last to be used comes last
        self._writers: dict[str, threading.Lock] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._slots)

    def session(self, exam: Row[Any]) -> Session:
        with self._lock:
            slot = self._slots.pop(exam.id, None)
            if not slot or slot.download != exam.download:
                slot = _Slot(exam.download)
            self._slots[exam.id] = slot
            if len(self._slots) > self._most:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            slot.session = slot.session or self._load(exam)
            return slot.session

    def drop(self, exam: str) -> None:
        with self._lock:
            self._slots.pop(exam, None)

    def sweep(self) -> None:
        """Let go of what another replica has erased."""
        held = {exam: slot.download for exam, slot in self._slots.copy().items()}
        with self._database.reading() as sql:
            found = sql.execute(select(exams.c.id, exams.c.download).where(exams.c.id.in_(held)))
            for exam, _ in held.items() - set(map(tuple, found)):
                self.drop(exam)

    def folder(self, exam: str) -> Path:
        """Where its answers are said to be, and so where its exports are written."""
        return self._root / exam / "exam"

    @contextmanager
    def writing(self, exam: str) -> Iterator[None]:
        """Only inside does that folder exist."""
        with self._writers.setdefault(exam, threading.Lock()):
            self.folder(exam).mkdir(parents=True, exist_ok=True)
            try:
                yield
            finally:
                rmtree(self.folder(exam).parent)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self._root.mkdir(0o700, exist_ok=True)  # a cleaner of /tmp may have taken it
        with TemporaryDirectory(dir=self._root) as folder:
            yield Path(folder)

    def public(self, text: str) -> str:
        """Of a file that is laid out here, a message keeps only the name."""
        return re.sub(re.escape(f"{self._root}{os.sep}") + r"\w+[/\\]\w+[/\\]?", "", text)

    def read(self, exam: str, file: File, roles: Mapping[int, str] | None) -> ClassFile:
        with self.scratch() as folder:
            source = downloads.read(shelf.lay_out(folder, file), ReadOptions(roles=roles or {}))
        return shelf.moved(source, self.folder(exam) / file.name)

    def setup(self, exam: str, file: File | None, marks: File | None) -> Setup:
        """With an earlier class to learn from, if there is one."""
        if not file:
            return Setup()
        with self.earlier(file, marks) as source:
            found: dict[str, Earlier] = earlier.load(source)
        path = self.folder(exam) / EARLIER / file.name
        return Setup(earlier={name: replace(one, path=path) for name, one in found.items()})

    @contextmanager
    def earlier(self, file: File, marks: File | None) -> Iterator[ClassFile]:
        """Inside, it has its marks file beside it."""
        with self.scratch() as folder:
            beside = marks and File(file.name + MARKS_FILE_SUFFIX, marks.content)
            path = shelf.lay_out(folder, file, beside)
            yield shelf.moved(downloads.read(path, ReadOptions()), path)

    def close(self) -> None:
        self._scratch.cleanup()

    def _load(self, exam: Row[Any]) -> Session:
        def files() -> tuple[File | None, tuple[File | None, File | None]]:
            with self._database.reading() as sql:
                return shelf.get(sql, exam.id, "answers"), earlier_files(sql, exam.id)

        file, before = self._database.patiently(files)
        store = SqlStore(self._database, exam.id, exam.download)
        store.read(exam.revision)  # those files are this download's only if it is still current
        if not file:
            raise Outdated
        source = self.read(exam.id, file, roles_of(exam))
        with acting_as(""):
            session = HostedSession(source, store, self.setup(exam.id, *before))
            connection = self._graders.connection(session.source)
            try:
                session.connect(connection)
            except Refusal:
                raise
            except EshkolError as error:  # an earlier class's groups wait for the next loading
                session.notices.append(Notice("groups_not_taken", cause=error))
        for number, question in enumerate(session.questions):
            shared = Purposes(self._database, exam.id, exam.download, number)
            question.purposes = cast(dict[int, str], shared)
        return session


def roles_of(exam: Row[Any]) -> dict[int, str]:
    return {int(number): role for number, role in loads(exam.roles).items()}


def earlier_files(sql: Connection, exam: str) -> tuple[File | None, File | None]:
    return shelf.get(sql, exam, "earlier"), shelf.get(sql, exam, "earlier_marks")
