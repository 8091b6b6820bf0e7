"""Finds a student, and says how their total is made. No name reaches a server."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from eshkol.results import GradedAnswer, Total
from eshkol_common.text import flat_key
from eshkol_marking.files.cells import is_made_id
from eshkol_marking.files.records import Row
from eshkol_marking.files.students import Student
from eshkol_marking.record.scopes import TOTALS, QuestionWork
from eshkol_marking.session import feedback, reasons, spot
from eshkol_marking.session.exam import Standing, is_lms_counted
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.session.sides import side
from eshkol_marking.wording import Notice, Refusal


class Item(NamedTuple):
    name: str
    points: float
    is_met: bool
    is_judged: bool  # one that joined the rubric after the mark or the release is not


@dataclass(frozen=True)
class Part:
    """A student's result on one question."""

    question: OpenQuestion
    index: int
    weight: float
    top: float
    score: float | None = None
    source: str = ""  # teacher, duplicate, predicted, blank or lms
    feedback: str = ""
    items: Sequence[Item] = ()

    @property
    def points(self) -> float | None:
        """What it adds to the total."""
        return None if self.score is None else round(self.weight * self.score, 5)

    @property
    def most(self) -> float:
        return round(self.weight * self.top, 5)


@dataclass(frozen=True)
class Statement:
    student: Student
    parts: list[Part]
    total: Total | None  # None until each question that counts has scores

    @property
    def most(self) -> float:
        return round(sum(part.most for part in self.parts), 5)


@dataclass(frozen=True)
class Appeal:
    statement: Statement
    explanations: list[reasons.Explanation]  # of each part
    remarks: list[Notice]  # on the total


def find(session: Session, text: str) -> list[Student]:
    """Those whose name and ids hold each of the words; or whose id, or else name, is just that."""
    wanted, found = _folded(text), []
    for student in session.students:
        names = [student.name, student.id, *student.identity.values()]
        names = [_folded(name) for name in (*names, *(row.id for row in student.rows.values()))]
        telling = [name for name in names if not is_made_id(name)]  # a hash holds any digit
        if all(word in names or any(word in name for name in telling) for word in wanted.split()):
            found.append(student)
    by_id = [student for student in found if wanted and wanted == _folded(student.id)]
    return by_id or [s for s in found if wanted and wanted == _folded(s.name)] or found


def only(found: Sequence[Student], text: str) -> Student:
    if len(found) != 1:
        names = [student.label() for student in found]
        raise Refusal("several_students" if found else "no_student", text=text, names=names)
    return found[0]


def statements(session: Session, now: Standing, students: Iterable[Student]) -> Iterator[Statement]:
    weights = now.saved.exam.weights
    counted = {question.name for question in session.questions if is_lms_counted(session, question)}
    tops = {question.name: question.scale()[-1] for question in session.questions}
    tops |= {name: session.source.lms_points[name].maximum or tops[name] for name in counted}

    def part(question: OpenQuestion, row: Row) -> Part:
        index, name = question.index_of(row), question.name
        known = question, index, weights.get(name, 1), tops[name]
        if name in counted:
            return Part(*known, row.lms_points or 0, "lms")
        text = feedback.returned(now, question, index)
        if not (grading := now.gradings.get(name)):
            return Part(*known, feedback=text)
        answer = grading.grades.answers[index]
        return Part(*known, answer.score, answer.source, text, _items(grading.work, answer))

    for student in students:
        own = (question for question in session.questions if question.name in student.rows)
        parts = [part(question, student.rows[question.name]) for question in own]
        is_whole = all(one.score is not None for one in parts if one.weight)
        yield Statement(student, parts, now.results.totals[student.key] if is_whole else None)


def appeal(session: Session, now: Standing, student: Student) -> Appeal:
    """What she is shown of one student."""
    [statement] = statements(session, now, [student])
    parts = [
        replace(one, score=None, source="", feedback="", items=())
        if one.source != "lms" and reasons.is_hidden(one.question, one.index)
        else one
        for one in statement.parts
    ]
    is_blind = student.key in blind(now)
    return Appeal(
        replace(statement, parts=parts, total=None if is_blind else statement.total),
        [_explained(now, one) for one in parts],
        [Notice("total_hidden")] if is_blind else list(_remarks(now, statement)),
    )


def blind(now: Standing) -> set[str]:
    """The keys of those whose total would give away a score that a spot check hides."""
    return {
        now.authors[question.name, question.rows[index].id].key
        for question, _ in now.graded
        for drawn in spot.pending(question)
        for index in question.equals(drawn)
    }


def _explained(now: Standing, part: Part) -> reasons.Explanation:
    name = part.question.name
    if part.source == "lms":
        return reasons.Explanation([Notice("because_lms")])
    if not part.weight:
        return reasons.Explanation([Notice("because_left_out")])
    return reasons.explain(part.question, now.gradings[name], part.index)


def _remarks(now: Standing, statement: Statement) -> Iterator[Notice]:
    if not (total := statement.total):
        return
    if now.boundaries:
        code = "pass_mark_is" if len(now.boundaries) == 1 else "boundaries_are"
        yield Notice(code, boundaries=now.boundaries, side=side(total.score, now.boundaries))
    told = now.saved.exam.told.get(statement.student.key, {}).get(TOTALS)
    if told and told.score != total.score:
        yield Notice("released_total_differs", total=told.score)


def _items(work: QuestionWork, answer: GradedAnswer) -> list[Item]:
    if answer.rubric is None or not work.rubric:
        return []
    judged = work.rubric if answer.judged is None else answer.judged
    return [
        Item(name, points, name in answer.rubric, name in judged)
        for name, points in work.rubric.items()
    ]


def _folded(text: str) -> str:
    return flat_key(text).casefold()
