"""Removes one student from the record, its history and its backups."""

import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.cells import digest, student_id
from eshkol_marking.files.records import MARKS_FILE_SUFFIX
from eshkol_marking.files.students import Student
from eshkol_marking.record.actions import Action, Place, mapped
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.scopes import (
    KeptGroup,
    QuestionWork,
    answer_in,
    flat_text_key,
    id_in,
    key_in,
)
from eshkol_marking.record.work import Work
from eshkol_marking.session import students
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice

_REFERENCE = re.compile(r'"[0-9a-f]{16}:(?:[^"\\]|\\.)*"')  # in JSON


def find(session: Session, text: str) -> Student:
    """The one student with this name or id, who may by now be only in the record."""
    found = students.find(session, text) if text.strip() else []
    absent = Student(student_id(text), "", text, {})
    if not any(text in (s.id, s.name) for s in found) and _answers(session, absent):
        return absent
    return students.only(found, text)


def forget(session: Session, student: Student) -> list[Notice]:
    """Returns what to tell her. The session is out of date afterwards, so open it again."""
    answers = _answers(session, student)
    for question in session.questions:  # those who followed this student's mark keep it
        with question.note("did_pass_on") as work:
            for index in question.present(answers):
                if question.rows[index] is student.rows.get(question.name):
                    for other in question.named(question.followers(index, work)[:1]):
                        _pass_on(work, question.references[index], other)
    with session.note("did_pass_over") as exam:
        exam.forgotten.append(digest(student.key))

    saved, store = session.record.read(), session.record.store
    others = {key_in(a) for q in saved.questions.values() for a in q.roster if a not in answers}
    doomed = {student.key, *answers, *(set(map(key_in, answers)) - others)}
    lone = _lone_groups(saved, answers)
    former = {*doomed, *(key for _, _, key in lone if key)}
    for row in student.rows.values():  # as version 2 named them
        former |= {f"{flat_text_key(row.answer)}:{name}" for name in (row.id, row.earlier_id)}
    for action in reversed(store.read()):
        former |= {old for old, new in action.renames.items() if new in former}
    former |= {student_id(id_in(answer)) for answer in former if id_in(answer)}
    if isinstance(store, FileStore):
        for path in store.backups():
            with suppress(ValueError):  # then it is named below
                kept = mapped(json.loads(path.read_bytes()), _all_but(former))
                write_atomically(path, json.dumps(kept, ensure_ascii=False, indent=1).encode())
    keep = _all_but(doomed)

    def without(action: Action) -> Action:
        changes = mapped([change for change in action.changes if change[:3] not in lone], keep)
        fields = action.fields if changes else {}
        return action.edited(answers=mapped(action.answers, keep), changes=changes, fields=fields)

    session.record.erase(without, session.actor)
    if not isinstance(store, FileStore):  # an uploaded record's paths mean nothing here
        return []
    told = [Notice("forgotten", student=student.label(), path=str(session.marks_file))]
    if files := [str(path) for path in _files(session) if _holds(path, student)]:
        told.append(Notice("still_held", files="\n".join(files)))
    return told


def _pass_on(work: QuestionWork, answer: str, other: str) -> None:
    kept: list[dict[str, Any]] = [work.marks, work.sent_back, work.seconds, work.referred]
    for entries in kept:
        for key in [key for key in entries if answer in (key, answer_in(key))]:
            entries.setdefault(key.removesuffix(answer) + other, entries[key])


def _all_but(doomed: Collection[str]) -> Callable[[str], str | None]:
    # Version 2 also had keys such as "marks/ANSWER".
    return lambda text: None if text in doomed or answer_in(text) in doomed else text


def _lone_groups(saved: Work, answers: set[str]) -> set[Place]:
    """Kept groups that never had another member, whose words are thus about this student."""
    members: dict[Place, set[str]] = {}
    for action in saved.actions:
        for place, group in action.values.items():
            if isinstance(group, KeptGroup):
                members.setdefault(place, set()).update(group.members, group.proposed)
    return {place for place, ever in members.items() if ever and ever <= answers}


def _answers(session: Session, student: Student) -> set[str]:
    """Every form of each of the student's answers that the record has ever named."""
    ids = {student.id, student_id(student.id), *(row.id for row in student.rows.values())}
    ids |= {row.earlier_id for row in student.rows.values() if row.earlier_id}
    taken = {(q, r.id) for s in session.students if s.key != student.key for q, r in s.rows.items()}
    changes = (change for action in session.record.read().actions for change in action.changes)
    named = {
        (c[0], json.loads(text)) for c in changes for text in _REFERENCE.findall(json.dumps(c))
    }
    return {text for q, text in named if id_in(text) in ids and (q, id_in(text)) not in taken}


def _files(session: Session) -> list[Path]:
    folder, work = session.marks_file.parent, session.work()
    own = session.marks_file.with_name(session.marks_file.name.removesuffix(MARKS_FILE_SUFFIX))
    inputs = {session.source.path, own, *(folder / name for name in work.downloads)}
    beside = (
        p for one in inputs for p in one.parent.iterdir() if p.name.startswith(f"{one.stem}.")
    )
    found = {path.resolve() for path in (*inputs, *beside, *(folder / way for way in work.written))}
    return sorted(
        p for p in found - {session.marks_file.resolve()} if p.is_file() and p.stat().st_size
    )


def _holds(path: Path, student: Student) -> bool:
    """What cannot be searched is taken to."""
    try:
        text = path.read_text("utf-8")
    except (OSError, ValueError):
        return True
    rows = student.rows.values()
    signs = {student.name, student.id, *(row.id for row in rows)}
    signs |= {row.answer.strip() for row in rows if path.suffix == ".html"}
    return any(re.search(rf"(?<!\w){re.escape(sign)}(?!\w)", text) for sign in signs if sign)
