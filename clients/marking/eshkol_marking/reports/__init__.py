"""Printable pages, each one file with no script and nothing to fetch.

With no `language`, a page is in Hebrew if the answers mostly are, and otherwise in English.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from eshkol_common.models import choose_model
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.destination import check_place, holds_data
from eshkol_marking.files.gradebook import LeftOut
from eshkol_marking.files.records import ClassFile, WouldOverwrite
from eshkol_marking.files.students import Student
from eshkol_marking.reports.overview import Data, overview
from eshkol_marking.session import exam, exporting, feedback, spot
from eshkol_marking.session.grading import grade, grade_all
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import word

_GENERATORS = {"report": "Eshkol", "feedback": "Eshkol feedback"}


def check_report(path: Path, source: ClassFile) -> None:
    """The cheap checks, to be made before long work."""
    check_place(path, source.path, (".html", ".htm"))


def write_report(
    path: Path, session: Session, language: str | None = None, *, overwrite: bool
) -> None:
    """Each question's scores and groups, with no names."""
    spoken = language or _language(session)

    def spot_check(question: OpenQuestion) -> str:
        return word(verdict, spoken) if (verdict := spot.verdict(question)) else ""

    graded = [(q, found, found and overview(q, found)) for q, found in grade_all(session)]
    _write(path, session, "report", spoken, overwrite, questions=graded, spot_check=spot_check)


def write_feedback(
    path: Path,
    session: Session,
    language: str | None = None,
    *,
    include_unreviewed: bool = False,
    overwrite: bool,
) -> list[LeftOut]:
    """A sheet for each student whose total is ready. Returns the others."""
    now, maxima = exam.standing(session), exam.maxima(session)
    totals = exporting.totals(now, include_unreviewed)
    exporting.maximum(session)  # it refuses a scale that was only guessed
    counted = [question for question in session.questions if question.name in maxima]
    students = [
        (
            total,
            sum(maxima.get(name) or 0 for name in total.student.rows),
            [
                _answer(session, now, q, total.student)
                for q in counted
                if q.name in total.student.rows
            ],
        )
        for total in totals
        if not total.held
    ]
    _write(
        path,
        session,
        "feedback",
        language or _language(session),
        overwrite,
        students=students,
        boundaries=now.boundaries,
    )
    return [LeftOut(total.student, total.held) for total in totals if total.held]


def _answer(session: Session, now: exam.Standing, question: OpenQuestion, student: Student) -> Data:
    row, weight = student.rows[question.name], session.work().weights.get(question.name, 1)
    found = {
        "question": question.name,
        "prompt": question.prompt,
        "text": row.answer,
        "weight": weight,
    }
    if exam.is_lms_counted(session, question) or not (grading := grade(question)):
        top = session.source.lms_points[question.name].maximum or question.scale()[-1]
        return found | {"score": row.lms_points or 0, "top": top, "feedback": ""}
    index = question.index_of(row)
    answer, text = grading.grades.answers[index], feedback.returned(now, question, index)
    return found | {"score": answer.score, "top": question.scale()[-1], "feedback": text}


def _language(session: Session) -> str:
    is_hebrew = choose_model([row.answer for row in session.source.rows]) == "alephbert"
    return "he" if is_hebrew else "en"


def _write(
    path: Path, session: Session, kind: str, language: str, overwrite: bool, **values: Any
) -> None:
    from eshkol_marking.reports.rendering import render  # jinja2 is slow to import

    check_report(path, session.source)
    if not overwrite:
        check_ours(path, _GENERATORS[kind])
    write_atomically(
        path, render(kind, _GENERATORS[kind], language, **values), like=session.source.path
    )
    exporting.note_written(session, path)


def check_ours(path: Path, generator: str) -> None:
    """A page replaces only an earlier one of its own kind."""
    with suppress(OSError), path.open("rb") as file:
        if f'<meta name="generator" content="{generator}">'.encode() in file.read(500):
            return
    if holds_data(path):
        raise WouldOverwrite("not_our_output", path=str(path))
