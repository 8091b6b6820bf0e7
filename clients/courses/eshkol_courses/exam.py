"""One exam as one request has it: what the page calls `Classes`, kept in the database."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from sqlalchemy import Row, select

from eshkol_courses import changing, shelf, store
from eshkol_courses.database import loads
from eshkol_courses.lms import access_for
from eshkol_courses.readings import Readings
from eshkol_courses.shelf import File
from eshkol_courses.site import Site
from eshkol_courses.tables import members
from eshkol_marking.files.records import MARKS_FILE_SUFFIX, ClassFile, ReadOptions
from eshkol_marking.files.students import Student
from eshkol_marking.session import downloads
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.people import Person
from eshkol_marking.session.reading import ReaderRun
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Refusal
from eshkol_web.classes import Classes, Opener

_UPLOADS = 10  # that wait to be opened
_FILE_SECONDS = 3600  # for which an upload or an export is kept


class Exam(Classes):
    """`account` is the id of the person who asks."""

    def __init__(self, site: Site, row: Row[Any], account: str, until_reply: ExitStack) -> None:
        self.site, self.row, self.account, self._until_reply = site, row, account, until_reply
        self.opener = Opener(ReadOptions(), _not_here, _not_here, lms=access_for(site, account))
        self.title, self.download = row.title, row.download
        self.session = site.loader.session(row) if row.file else None
        self.news = loads(row.news)
        self.leases = store.SqlLeases(site.database, row.id)
        self._readings = Readings(site.database, row.id, row.download)

    @cached_property
    def people(self) -> Sequence[Person]:  # type: ignore[override]
        query = select(members).filter_by(course=self.row.course).order_by(members.c.name)
        return [person_of(member) for member in self.site.database.rows(query)]

    @property
    def folder(self) -> str:
        return ""

    def public(self, text: str) -> str:
        return self.site.loader.public(text)

    @property
    def reading(self) -> ReaderRun | None:
        return self._readings.shown

    @reading.setter
    def reading(self, run: ReaderRun | None) -> None:
        """A new run is reported when `starting` ends."""
        self._readings.put_away()

    @property
    def consent(self) -> Consent:  # type: ignore[override]
        return self._readings.consent

    @property
    def starting(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return self._readings.starting()

    def receive(self, name: str, content: bytes) -> str:
        own, exam, database = Path(shelf.safe_name(name)), self.row.id, self.site.database
        with database.writing() as sql:
            taken = {store.lock(sql, exam, self.download).file, *shelf.names(sql, exam, "upload")}
            for number in range(_UPLOADS + 1):
                name = shelf.safe_name(f"{own.stem} ({number}){own.suffix}" if number else own.name)
                if name not in taken:
                    break
                if shelf.get(sql, exam, "upload", name) == (name, content):
                    return name
            if name in taken or len(taken) > _UPLOADS:
                raise Refusal("too_many_uploads")
            shelf.put(sql, exam, "upload", File(name, content), database.now + _FILE_SECONDS)
        return name

    def discard(self, name: str) -> None:
        with self.site.database.writing() as sql:
            shelf.remove(sql, self.row.id, "upload", name)

    def file(self, name: str) -> File:
        if not (found := self._find(name)):
            raise Refusal("other_file")
        return found

    def path(self, name: str) -> Path:
        folder = self._until_reply.enter_context(self.site.loader.scratch())
        return shelf.lay_out(folder, self.file(name))

    def read(self, name: str, roles: dict[int, str] | None) -> ClassFile:
        return self.site.loader.read(self.row.id, self.file(name), self.roles_for(name, roles))

    def earlier_work(self, source: ClassFile) -> Path | None:
        if self.session and downloads.is_same_class(self.session, source):
            return self.session.marks_file
        return None

    def open(self, name: str, roles: dict[int, str] | None, carry_on: bool) -> None:
        """An exam is one class, so its work always carries on."""
        file, used = self.file(name), self.roles_for(name, roles)
        changing.take(self.site, self.row, self.session, file, used)

    def learn_from(self, session: Session, name: str) -> None:
        if name == self.row.file:
            raise Refusal("same_class")
        marks = self._find(name + MARKS_FILE_SUFFIX)
        changing.learn(self.site, self.row, session, self.file(name), marks)

    def forget(self, session: Session, student: Student) -> None:
        changing.forget(self.site, self.row, session, student)

    def writing(self) -> AbstractContextManager[None]:
        return self.site.loader.writing(self.row.id)

    def offer(self, path: Path) -> str:
        database, file = self.site.database, File(shelf.safe_name(path.name), path.read_bytes())

        def keep() -> None:
            with database.writing() as sql:
                store.lock(sql, self.row.id, self.download)  # or it might hold an erased student
                shelf.put(sql, self.row.id, "export", file, database.now + _FILE_SECONDS)

        database.patiently(keep)
        return file.name

    def _find(self, name: str) -> File | None:
        with self.site.database.reading() as sql:
            kind: shelf.Kind = "answers" if name == self.row.file else "upload"
            return shelf.get(sql, self.row.id, kind, name)


def _not_here(*_: object) -> NoReturn:
    """`Loader` loads and connects an exam."""
    raise NotImplementedError


def person_of(member: Row[Any]) -> Person:
    return Person(member.name, member.name, member.role, member.is_active)
