"""Opens an earlier class's file and its work, for a new class to start from."""

from dataclasses import replace
from pathlib import Path

from eshkol_marking.files.records import ClassFile
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.record import Record
from eshkol_marking.record.store import MemoryStore
from eshkol_marking.session import downloads
from eshkol_marking.session.question import Earlier, Setup
from eshkol_marking.session.session import Session, way
from eshkol_marking.wording import Refusal


def load(source: ClassFile) -> dict[str, Earlier]:
    """Each question that has marks. Nothing of that class is changed."""
    found, store = {}, MemoryStore(FileStore(downloads.marks_file(source), source.path).read())
    for question in Session(source, store, Setup()).questions:
        work = question.work()
        # A mark for one student alone says nothing of the answer, so those stay behind.
        given = question.by_index(work.marks).items()
        marks = {index: mark for index, mark in given if not mark.unknown and question.keys[index]}
        if marks:
            found[question.name] = Earlier(source.path, question.rows, question.prompt, work, marks)
    if not found:
        raise Refusal("nothing_to_learn", path=str(source.path))
    return found


def remembered(store: FileStore) -> Path | None:
    """The file that this work was started from."""
    name = Record(store).read().exam.earlier
    return store.path.parent / name if name else None


def remember(session: Session, *, may_wait: bool = False) -> None:
    for earlier in list(session.setup.earlier.values())[:1]:
        with session.note("did_learn", may_wait=may_wait) as work:
            work.earlier = way(session.marks_file, earlier.path)


def start_from(session: Session, source: ClassFile) -> Session:
    """The same class and work, now learning from the earlier class in `source`."""
    if source.path.resolve() == session.source.path.resolve():
        raise Refusal("same_class")
    session.record.keep()
    started = Session(
        session.source, session.record.store, replace(session.setup.later(), earlier=load(source))
    )
    remember(started)
    started.connect(session.connection)
    return started
