"""Changes which answers an exam has. Its files and its record change in one transaction.

Each works on a copy of the record, while the exam is locked, and so calls no other server.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, update

from eshkol_courses import shelf, store
from eshkol_courses.database import dumps
from eshkol_courses.loading import HostedSession, earlier_files
from eshkol_courses.shelf import File
from eshkol_courses.site import Site
from eshkol_courses.tables import exams, purposes, readings
from eshkol_marking.files.records import MARKS_FILE_SUFFIX, ClassFile, Outcome
from eshkol_marking.files.students import Student, students_of
from eshkol_marking.files.writer import write_outcomes
from eshkol_marking.record import file_store
from eshkol_marking.record.actions import Action
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import reference
from eshkol_marking.record.store import MemoryStore
from eshkol_marking.session import downloads, earlier, erasing
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session, without_forgotten
from eshkol_marking.wording import Notice, Refusal

MOST_ANSWERS = 50_000
Roles = Mapping[int, str] | None


@dataclass
class _Change:
    site: Site
    exam: str
    sql: Connection
    copy: MemoryStore
    news: list[Notice] = field(default_factory=list)

    def open(self, source: ClassFile, setup: Setup) -> Session:
        session = HostedSession(source, self.copy, setup)
        session.record.keep()
        return session

    def keep_answers(self, session: Session, file: File | None, roles: Roles = None) -> None:
        """With no `file`, they are written anew, as they must be if it holds an erased student."""
        if not file:
            file, roles = _rewritten(self.site, self.exam, session.source), None
        shelf.put(self.sql, self.exam, "answers", file)
        if (roles or None) != (session.work().roles or None):
            downloads.keep_roles(session, roles or {})
        values = {"file": file.name, "roles": dumps(dict(roles or {}))}
        self.sql.execute(update(exams).filter_by(id=self.exam).values(values))

    def take(self, source: ClassFile, file: File, roles: Roles, setup: Setup) -> Session:
        session = self.open(source, setup)
        is_whole = len(session.source.rows) == len(source.rows)
        self.keep_answers(session, file if is_whole else None, roles)
        # What it says only once, such as of marks in the file, no later session would say.
        again = self.open(session.source, setup)
        for first, later in zip(session.questions, again.questions, strict=True):
            once = [n for n in first.notices if str(n) not in map(str, later.notices)]
            self.news += [
                Notice("in_question", count=1, questions=[first.name], notice=n) for n in once
            ]
        shelf.remove(self.sql, self.exam, "upload", file.name)
        return session

    def learn(self, source: ClassFile, setup: Setup, file: File, marks: File | None) -> None:
        """`setup` is that of the earlier class in these files."""
        earlier.remember(self.open(source, setup))
        shelf.put(self.sql, self.exam, "earlier", file)
        shelf.remove(self.sql, self.exam, "earlier_marks")
        if marks:
            named = File(file.name + MARKS_FILE_SUFFIX, marks.content)
            shelf.put(self.sql, self.exam, "earlier_marks", named)


@contextmanager
def _changing(site: Site, exam: Row[Any], start: Sequence[Action] = ()) -> Iterator[_Change]:
    with site.database.writing() as sql:
        store.lock(sql, exam.id, exam.download)
        before = store.read_all(sql, exam.id)
        yield (change := _Change(site, exam.id, sql, MemoryStore(start or before)))
        after = change.copy.read()
        is_added = all(old is new for old, new in zip(before, after, strict=False))
        kept = len(before) if is_added and not start else 0
        store.put(sql, exam.id, after[kept:], kept)
        values = {"download": exam.download + 1, "news": dumps(change.news)}
        sql.execute(update(exams).filter_by(id=exam.id).values(values))
        for table in (purposes, readings):
            sql.execute(delete(table).filter_by(exam=exam.id))
    site.loader.drop(exam.id)
    site.database.scrub()


def _checked(site: Site, exam: Row[Any], file: File, roles: Roles) -> ClassFile:
    source = site.loader.read(exam.id, file, roles)
    source.check_clear()
    if len(source.rows) > MOST_ANSWERS:
        raise Refusal("too_many_answers", limit=MOST_ANSWERS)
    return source


def take(site: Site, exam: Row[Any], was: Session | None, file: File, roles: Roles) -> None:
    """The first download, a newer one, or the same one with its columns corrected."""
    source = _checked(site, exam, file, roles)
    if was and file.name != exam.file and not downloads.is_same_class(was, source):
        raise Refusal("not_this_exam")
    with _changing(site, exam) as change:
        session = change.take(source, file, roles, was.setup.later() if was else Setup())
        if was:
            change.news.insert(0, downloads.news(was.source, session.source))


def restore(
    site: Site, exam: Row[Any], file: File, marks: File, before: tuple[File | None, File | None]
) -> None:
    """Fill an empty exam with one that was downloaded, or marked on a laptop."""
    if exam.file:
        raise Refusal("exam_not_empty")
    with site.loader.scratch() as folder:
        path = shelf.lay_out(folder, file, File(file.name + MARKS_FILE_SUFFIX, marks.content))
        actions = file_store.FileStore(downloads.own_marks_file(path), path).read()
    saved = Record(MemoryStore(actions)).read()
    source = _checked(site, exam, file, saved.exam.roles)
    setup = site.loader.setup(exam.id, *before)
    with _changing(site, exam, actions) as change:
        session = change.take(source, file, saved.exam.roles, setup)
        decided = any(work.decided() for work in saved.questions.values())
        if decided and not any(q.present(q.work().decided()) for q in session.questions):
            raise Refusal("marks_of_other_answers")
        if before[0]:
            change.learn(session.source, setup, before[0], before[1])
        elif saved.exam.earlier:
            change.news.append(Notice("earlier_not_uploaded"))


def learn(site: Site, exam: Row[Any], was: Session, file: File, marks: File | None) -> None:
    setup = site.loader.setup(exam.id, file, marks)
    with _changing(site, exam) as change:
        change.learn(was.source, setup, file, marks)


def forget(site: Site, exam: Row[Any], was: Session, student: Student) -> None:
    """A laptop leaves her download as it is. Here it is the server's copy, so it changes too."""
    with _changing(site, exam) as change:
        session = change.open(was.source, was.setup.later())
        erasing.forget(session, student)
        change.keep_answers(change.open(was.source, was.setup.later()), None)
        _forget_earlier(change, was, student)
        for kind in ("upload", "export"):
            shelf.remove(change.sql, exam.id, kind)
        change.news.append(Notice("student_erased"))


def _forget_earlier(change: _Change, was: Session, student: Student) -> None:
    """One who repeats the course is in the earlier class too."""
    loader, (file, marks) = change.site.loader, earlier_files(change.sql, change.exam)
    if not file:
        return
    with loader.earlier(file, marks) as source:
        kept = MemoryStore(downloads.store_for(source).read())
        session = HostedSession(source, kept, Setup())
    if not (same := next((s for s in session.students if s.key == student.key), None)):
        return
    downloads.keep_roles(session, {})  # the file that is written has other columns
    erasing.forget(session, same)
    try:
        rest = without_forgotten(session.source, session.work())
        file = _rewritten(change.site, change.exam, rest)
        marks = File("", file_store.encoded(kept.read()))
        change.learn(was.source, loader.setup(change.exam, file, marks), file, marks)
    except Refusal as refusal:
        if refusal.code not in ("all_forgotten", "nothing_to_learn"):
            raise
        # Hers were its only marks, and the exam could not be opened with what is left.
        for kind in ("earlier", "earlier_marks"):
            shelf.remove(change.sql, change.exam, kind)
        with change.open(was.source, Setup()).note("did_learn") as work:
            work.earlier = ""


def _rewritten(site: Site, exam: str, source: ClassFile) -> File:
    """As an output with no scores, which is valid input, whatever the download's layout was."""

    def content(one: ClassFile) -> list[tuple[str, dict[str, str]]]:
        return [(s.key, {q: reference(r) for q, r in s.rows.items()}) for s in students_of(one)]

    with site.loader.scratch() as folder:
        path = folder / f"{Path(source.path.name).stem}.json"
        write_outcomes(path, [Outcome(row, comment="", items={}) for row in source.rows], source)
        file = File(path.name, path.read_bytes())
    if content(site.loader.read(exam, file, None)) != content(source):
        raise Refusal("cannot_rewrite")
    return file
