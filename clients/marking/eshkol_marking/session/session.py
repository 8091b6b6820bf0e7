"""Opens a file of answers, with the work that was saved on it."""

import os
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_common.scale import spell
from eshkol_marking.files.atomic import sweep
from eshkol_marking.files.cells import digest
from eshkol_marking.files.records import ClassFile
from eshkol_marking.files.students import Student, students_of
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import ExamWork
from eshkol_marking.record.store import Store
from eshkol_marking.session import following, importing, inheriting, scales, scheme, sending
from eshkol_marking.session.acting import Acting, typed
from eshkol_marking.session.connection import Connection
from eshkol_marking.session.question import OpenQuestion, Setup, name_on
from eshkol_marking.wording import Notice, Refusal


class Session(Acting[ExamWork]):
    """It imports the rows' own marks. Make it before connecting: bad marks then fail at once."""

    connection: Connection

    def __init__(self, source: ClassFile, store: Store, setup: Setup) -> None:
        super().__init__(Record(store), None, setup.marker)
        following.follow_forgotten(self.record, source)
        self.source, self.setup = without_forgotten(source, self.work()), setup
        self.questions: list[OpenQuestion] = []
        self.standings: list[Any] = []  # the latest, which `exam` keeps
        self.shown: dict[str, Any] = {}  # what the page was last told of each question
        self.refitting = threading.RLock()
        # Those that are about no one question.
        self.notices = list(_file_notices(self, store)) if isinstance(store, FileStore) else []
        found = self.source.questions()
        if len(found) > 1 and (setup.prompt or setup.model_answers):
            raise Refusal("for_one_question")
        following.follow(self.record, found, self.actor)
        for name, rows in found.items():
            prompt = source.prompts.get(name, "")
            earlier = inheriting.match(setup.earlier, name, prompt, is_alone=len(found) == 1)
            question = OpenQuestion(rows, prompt, self.record, setup, earlier)
            _take_in(question, source)
            question.notices += _notices(question)
            if setup.earlier:
                told = earlier and Notice("earlier_class", count=len(earlier.marks))
                question.notices.append(told or Notice("not_in_earlier"))
            self.questions.append(question)
        if isinstance(store, FileStore) and store.old_copy:
            self.notices.append(Notice("old_copy", path=str(store.old_copy)))

    @cached_property
    def students(self) -> list[Student]:
        return students_of(self.source)

    @property
    def has_reader(self) -> bool:
        return self.connection.has_reader

    @property
    def marks_file(self) -> Path:
        """Where the work is kept, or will be."""
        assert isinstance(self.record.store, FileStore)
        return self.record.store.path

    def revision(self) -> int:
        """It rises with each action, whoever takes it. Pass it to `seen`."""
        return self.record.read().revision

    def connect(self, connection: Connection) -> list[Notice]:
        """Returns what there is to tell of taking over an earlier class's groups."""
        self.connection = connection
        for question in self.questions:
            question.connection = connection
        told = [notice for question in self.questions for notice in inheriting.groups(question)]
        self.notices += told
        return told


def way(start: Path, end: Path) -> str:
    """From one file's folder to another file, so that the two can be moved together."""
    folder, end = start.resolve().parent, end.resolve()
    return Path(os.path.relpath(end, folder) if folder.drive == end.drive else end).as_posix()


def without_forgotten(source: ClassFile, work: ExamWork) -> ClassFile:
    """The download still has an erased student, who must not come back from it."""
    students = students_of(source) if work.forgotten else ()
    gone = {
        (q, r.id) for s in students if digest(s.key) in work.forgotten for q, r in s.rows.items()
    }
    if gone and len(gone) == len(source.rows):
        raise Refusal("all_forgotten", path=source.path.name)
    return replace(source, rows=[row for row in source.rows if (row.question, row.id) not in gone])


def _file_notices(session: Session, store: FileStore) -> Iterator[Notice]:
    source, path = session.source, store.path
    for folder in {path.parent, source.path.parent}:
        sweep(folder)
    if (named := source.named_marks_file()) and not session.record.is_kept:
        yield Notice("marks_file_missing", path=str(named))
    if count := store.missing_count():
        yield Notice("marks_older", path=str(path), count=count)
    for name in session.work().downloads[-1:]:
        if name != source.path.name and path.with_name(name).exists() and not source.is_output:
            yield Notice("later_download", path=name)


def _take_in(question: OpenQuestion, source: ClassFile) -> None:
    setup, file = question.setup, source.path.name
    once_marked = {
        key
        for name, field, key in question.record.read().touched
        if name == question.name and field in ("marks", "own_marks") and key
    }
    with question.act("did_open", may_wait=True, file=file) as work:
        renamed = {
            old: new for old, new in setup.renamed.items() if old not in (setup.rubric or ())
        }
        given = (*work.marks.values(), *work.own_marks.values())
        ticked = {renamed.get(item, item) for mark in given for item in mark.rubric or ()}
        if setup.rubric and not setup.carry and (lost := sorted(ticked - set(setup.rubric))):
            raise Refusal("items_in_use", items=lost)
        scheme.change(work, setup.scale, setup.rubric, setup.carry, renamed)
        work.target = setup.target or work.target
        work.at_least = work.at_least if setup.at_least is None else setup.at_least
        work.prompt = typed(setup.prompt, MAX_TEXT_CHARACTERS) or work.prompt
        work.guide = typed(setup.guide, MAX_TEXT_CHARACTERS) or work.guide
        if question.earlier:
            inheriting.settings(question.earlier, work)
        question.notices += importing.import_cells(
            work, question.rows, file, setup.marker, once_marked
        )
        scheme.check_fit(question, work)
        scale = question.scale(work)
        for row in question.rows:
            scales.check_opinion_in(row, scale, work.rubric or {})
    with question.note("did_read_file", may_wait=True) as work:
        importing.note_cells(work, question.rows, file)
        if not (source.is_output and work.roster):  # she may have sorted it
            work.roster = question.references


def _notices(question: OpenQuestion) -> Iterator[Notice]:
    work = question.work()
    changed, gone = question.set_aside(work)
    if changed:
        ids = [name_on(question.rows[index]) for index in changed]
        yield Notice("answers_changed", count=len(ids), answers=ids)
    if gone:
        yield Notice("answers_gone", count=gone)
    has_opinions = any(sending.opinions(question, work))
    if not work.levels() and (question.marks(work) or has_opinions):
        yield Notice("scale_guessed", scale=spell(question.scale(work)))
    if work.opinions and not has_opinions:
        yield Notice("opinions_outdated")
