"""One grading of a question, with the saved work that it was made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eshkol import InputError, Question, results
from eshkol_marking.session import sending
from eshkol_marking.session.connection import Progress, side_by_side
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.store.record import QuestionWork, Work
from eshkol_marking.wording import Notice, Refusal

# What a grading does not depend on.
_ASIDE = {"revision", "touched", "spot_check", "upheld", "asked", "cells", "replaced"}


@dataclass(frozen=True)
class Grading:
    revision: int  # counts the question's gradings
    saved: Work
    work: QuestionWork
    sent: Question
    grades: results.Grades
    profiles: results.Profiles | None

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
        saved = saved or question.store.read()
        work, last = saved.of(question.name), latest(question)
        if last and _inputs(last.saved, question.name) == _inputs(saved, question.name):
            return last
        if not can_grade(question, work):
            return None
        sent = sending.send(question, saved)
        try:
            grades = sent.grade(**settings(question, work), include_map=True)
        except InputError as error:
            if error.code != "links_clash":
                raise
            ids = {k: question.rows[question.index_of_sent[v]].id for k, v in error.fields.items()}
            raise Refusal(error.code, **ids) from None
        has_items = any(answer.rubric is not None for answer in grades.answers)
        profiles = sent.profiles(question.setup.profile_count) if has_items else None
        grading = Grading(last.revision + 1 if last else 1, saved, work, sent, grades, profiles)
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
    saved = session.store.read()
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
    if notice.kind in ("surprising_mark", "note_withheld"):
        return Notice(notice.code or notice.kind, answer=ids[0], others=ids[1:], **notice.fields)
    return Notice("server_notice", message=notice.message)


def _inputs(saved: Work, name: str) -> tuple[object, ...]:
    work = saved.of(name)
    given = [value for field, value in work if field not in _ASIDE]
    return (*given, list(work.rubric or ()), saved.exam.holding())
