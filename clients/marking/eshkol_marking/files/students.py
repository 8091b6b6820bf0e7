"""Who is who in a file: the one rule for totals, gradebooks and the sheet of students."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from eshkol_marking.files.cells import is_made_id, student_id
from eshkol_marking.files.identity import unique_key
from eshkol_marking.files.layouts.pulled import LINK_COLUMN
from eshkol_marking.files.records import ClassFile, Row

_QUESTION_WORDS = {"HEBREW": "שאלה ", "ARABIC": "السؤال "}


@dataclass(frozen=True)
class Student:
    key: str  # shows no name, and is the same in every download and output
    name: str
    id: str  # to show: an email, username or number
    identity: Mapping[str, str]
    rows: dict[str, Row] = field(default_factory=dict)  # by question

    def label(self) -> str:
        if self.name and self.id != self.name and not is_made_id(self.id):
            return f"{self.name} ({self.id})"
        return self.name or self.id


@dataclass(frozen=True)
class Total:
    student: Student
    score: float | None
    low: float | None = None
    high: float | None = None
    held: str = ""  # why it is not to be sent: unscored, needs_review, in_doubt or unchanged
    feedback: str = ""
    band: int | None = None  # where only that is settled, and the total is rough


def students_of(source: ClassFile) -> list[Student]:
    """In the file's order. Where every attempt was read, each counts as a student."""
    students: dict[str, Student] = {}
    use_ids = is_known_by_ids(source)
    first_ids: dict[int, str] = {}
    for row in source.rows:
        identity = _with_id(row) if use_ids else row.identity
        # A pulled row's id is the LMS's own. An email or ID number can be shared, or come later.
        person = "" if LINK_COLUMN in row.extra else unique_key(identity)
        key = base = student_id(person or row.id) if person or not is_made_id(row.id) else row.id
        if key.startswith("a-"):  # nobody is named, so only sharing a line joins two answers
            number = row.place.fields["number"]
            key = base = first_ids.setdefault(number, f"{key}-{number}")
        if person and (attempt := identity.get("attempt", "1")) != "1":
            key = base = f"{base}-{attempt}"
        repeat = 1
        while key in students and row.question in students[key].rows:
            repeat += 1
            key = f"{base}-{repeat}"
        if key not in students:
            students[key] = _student(key, identity, row.id)
        students[key].rows[row.question] = row
    return list(students.values())


def unfinished_students(source: ClassFile) -> list[Student]:
    """Those whom the export lists with no finished attempt, and who have no rows."""
    return [
        _student("", identity, identity.get("name", ""))
        for identity in source.unfinished
        if identity
    ]


def is_known_by_ids(source: ClassFile) -> bool:
    """Where the file identifies anybody, its other ids are not the LMS's."""
    return not any(unique_key(row.identity) for row in source.rows)


def question_label(question: str, text: str = "") -> str:
    """In the script of the text that follows, since a line's first letter sets its direction."""
    if not question[:1].isdecimal() or len(question) > 5:
        return question
    script = unicodedata.name(next(filter(str.isalpha, text), "Q"), "").partition(" ")[0]
    return _QUESTION_WORDS.get(script, "Q") + question


def joined_feedback(by_question: Mapping[str, str]) -> str:
    """One student's feedback on a whole exam. Give every question, with feedback or not."""
    return "\n".join(
        f"{question_label(question, text)}: {text}" if len(by_question) > 1 else text
        for question, text in by_question.items()
        if text.strip()
    )


def _student(key: str, identity: Mapping[str, str], own_id: str) -> Student:
    shown = identity.get("email") or identity.get("username") or unique_key(identity) or own_id
    return Student(key, identity.get("name", ""), shown, identity)


def _with_id(row: Row) -> dict[str, str]:
    """A plain table's own id stands in for an ID number, unless it is a name."""
    identity = dict(row.identity)
    # A column headed `student` may hold either names or numbers.
    is_name = row.id == identity.get("name") and (" " in row.id or row.id.isalpha())
    if not (is_made_id(row.id) or is_name):
        identity["email" if "@" in row.id else "id_number"] = row.id
    return identity
