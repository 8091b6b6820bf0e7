"""One grading of a question, with the saved work that it was made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eshkol import Question, results
from eshkol_marking.record.scopes import QuestionWork
from eshkol_marking.record.work import Work
from eshkol_marking.session import sending
from eshkol_marking.session.connection import Progress, side_by_side
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice

# What a grading does not depend on.
_ASIDE = {
    "spot_check",
    "upheld",
    "asked",
    "cells",
    "roster",
    "told",
    "read_again",
    "sent",
    "referred",
    "sent_back",
}


@dataclass(frozen=True)
class Grading:
    saved: Work
    work: QuestionWork
    sent: Question
    grades: results.Grades

    @cached_property
    def members(self) -> dict[int, list[int]]:
        """Each suggested group's answers, the typical ones first."""
        found = {group.label: dict.fromkeys(group.typical) for group in self.grades.groups}
        for index, answer in enumerate(self.grades.answers):
            if answer.group >= 0:
                found[answer.group][index] = None
        return {label: list(indexes) for label, indexes in found.items()}


def grade(question: OpenQuestion, saved: Work | None = None) -> Grading | None:
    """The grading of what is saved. The same work is not graded twice running."""
    with question.grading_lock:
        saved = saved or question.record.read()
        work, last = saved.of(question.name), latest(question)
        is_level = last and last.sent.severities == question.severities
        if (
            last
            and is_level
            and _inputs(last.saved, question.name) == _inputs(saved, question.name)
        ):
            return last
        if not can_grade(question, work):
            return None
        sent = sending.send(question, saved)
        grading = Grading(
            saved, work, sent, sent.grade(**settings(question, work), include_map=True)
        )
        question.gradings[:] = [grading]
        return grading


def latest(question: OpenQuestion) -> Grading | None:
    return next(iter(question.gradings), None)


def settings(question: OpenQuestion, work: QuestionWork) -> dict[str, Any]:
    count = question.setup.group_count
    return {"target": work.target, "at_least": work.at_least, "group_count": count}


def grade_all(
    session: Session, progress: Progress | None = None
) -> list[tuple[OpenQuestion, Grading | None]]:
    saved = session.record.read()
    return side_by_side(lambda q: (q, grade(q, saved)), session.questions, progress)


def can_grade(question: OpenQuestion, work: QuestionWork) -> bool:
    """Whether there is something to learn from, or else nothing to predict."""
    taught = any(question.keys[index] for index in question.marks(work))
    if taught or question.examples or not any(question.keys):
        return True
    return any(sending.opinions(question, work))


def named(question: OpenQuestion, notice: results.Notice) -> Notice:
    """A server's notice, with the file's ids in place of positions."""
    ids = [question.rows[index].id for index in notice.indexes]
    if notice.kind == "conflicting_marks":
        marks = question.marks()
        given = [
            Notice("answer_has", answer=question.rows[index].id, score=marks[index].score)
            for index in notice.indexes
            if index in marks
        ]
        return Notice(notice.kind, marks=given)
    if notice.kind == "surprising_mark":
        return Notice(notice.kind, answer=ids[0], others=ids[1:], **notice.fields)
    return Notice("server_notice", message=notice.message)


def _inputs(saved: Work, name: str) -> tuple[object, ...]:
    work = saved.of(name)
    given = [value for field, value in work if field not in _ASIDE]
    return (*given, list(work.rubric or ()), saved.exam.sides_only)
