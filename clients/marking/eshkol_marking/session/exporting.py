"""From grades to the rows of an output, and to each student's total."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from eshkol_marking.files import gradebook
from eshkol_marking.files.records import MARKS_FILE_COLUMN, ClassFile, Outcome
from eshkol_marking.files.students import Total, joined_feedback
from eshkol_marking.files.writer import write_outcomes
from eshkol_marking.session import exam, feedback, reasons, releases
from eshkol_marking.session.connection import sent_id
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session, way
from eshkol_marking.wording import Refusal

_PRINTED = {"report": "report.html", "feedback": "feedback.html", "feedback_files": "feedback.zip"}


def default_path(source: ClassFile, kind: str) -> Path:
    """Beside the input. `kind` is a suffix, an LMS, "changes.LMS", or one of the printed kinds."""
    ending = f"graded.{kind}" + ".csv" * (kind.rpartition(".")[2] in gradebook.LMSES)
    return source.path.with_name(f"{source.path.stem}.{_PRINTED.get(kind, ending)}")


def write_output(
    session: Session,
    path: Path,
    to_mark: Mapping[str, Sequence[int]] = {},
    *,
    overwrite: bool = False,
) -> list[gradebook.LeftOut]:
    """Returns those who have no rows in it.

    `to_mark` has, by question, the answers to number in the `mark_next` column.
    """
    now = exam.standing(session)
    rows = []
    for question in session.questions:
        found = unscored(session, question, path)
        if exam.is_lms_counted(session, question):
            found = [replace(o, score=o.row.lms_points or 0, source="lms") for o in found]
        else:
            _add_scores(question, found, grade(question, now.saved), to_mark.get(question.name, ()))
        rows.append(found)
    outcomes = in_file_order(session.source, rows)
    left_out, sums = gradebook.unfinished(session.source), []
    if path.suffix.lower() == ".xlsx":
        sums = [*totals(now), *(Total(out.student, None, held=out.reason) for out in left_out)]
    write_outcomes(path, outcomes, session.source, totals=sums, overwrite=overwrite)
    note_written(session, path)
    return left_out


def note_written(session: Session, path: Path) -> None:
    """So that she can be told where an erased student still is."""
    with session.note("did_write", may_wait=True) as work:
        work.written = [*dict.fromkeys([*work.written, way(session.marks_file, path)])]


def totals(now: exam.Standing, include_unreviewed: bool = False) -> list[Total]:
    """Each student's total and feedback, with the reason if they are not ready."""
    found = []
    for student in now.students:
        total, held = (
            now.results.totals[student.key],
            releases.held_back(now, student, include_unreviewed),
        )
        texts = {
            q.name: feedback.returned(now, q, q.index_of(student.rows[q.name]))
            for q, grading in now.graded
            if grading and q.name in student.rows
        }
        known = Total(student, total.score, total.low, total.high, held, joined_feedback(texts))
        known = replace(known, band=total.band if now.sides_only else None)
        found.append(Total(student, None, held=held) if held == "unscored" else known)
    return found


def maximum(session: Session) -> float:
    """For what goes to students, so it refuses a scale that was only guessed."""
    for name, most in exam.maxima(session).items():
        if most is None:
            raise Refusal("scale_needed", question=name)
    return exam.out_of(session, session.students)


def unscored(session: Session, question: OpenQuestion, output: Path) -> list[Outcome]:
    """The rows with her marks and comments, and the way from `output` to the marks file."""
    work, found = question.work(), []
    marks, link = question.marks(work), {}
    if session.record.is_kept:
        link = {MARKS_FILE_COLUMN: way(output, session.marks_file)}
    for index, (row, answer) in enumerate(zip(question.rows, question.references, strict=True)):
        mark = marks.get(index)
        items: dict[str, bool | None] = dict.fromkeys(work.rubric or ())
        if mark and mark.rubric is not None:
            items |= {item: item in mark.rubric for item in items if item not in mark.unknown}
        score = mark.score if mark and not mark.unknown else None
        details = link if index == 0 or mark else {}
        text = work.comments.get(answer, "")
        found.append(Outcome(row, score, feedback=text, details=details, comment=text, items=items))
    return found


def in_file_order(source: ClassFile, by_question: Iterable[Sequence[Outcome]]) -> list[Outcome]:
    found = {(o.row.question, o.row.id): o for outcomes in by_question for o in outcomes}
    return [found[row.question, row.id] for row in source.rows]


def _add_scores(
    question: OpenQuestion, rows: list[Outcome], grading: Grading | None, to_mark: Sequence[int]
) -> None:
    """With no grades yet, the rows have no score, and only those in `to_mark` are flagged."""
    turns = {index: str(turn) for turn, index in enumerate(to_mark, 1)}
    ids = {sent_id(index): row.id for index, row in enumerate(question.rows)}
    profiles = {i: p.number for p in feedback.profiles(question) for i in p.indexes}
    bases = list(reasons.rests_on(question, grading)) if grading else []
    names: dict[int, list[str]] = {}
    for group in question.work().groups.values():
        for index in question.present(group.members) if group.name else ():
            names.setdefault(index, []).append(group.name)
    for index, outcome in enumerate(rows):
        details = {"mark_next": turns.get(index, "")}
        if answer := grading.grades.answers[index] if grading else None:
            details["review_reason"] = ", ".join(answer.review_reasons)
            details["rests_on"] = ", ".join([ids.get(sent, sent) for sent in bases[index]])
            if answer.marker:
                details["marker"] = answer.marker
            if answer.rubric is not None:
                details["rubric_met"] = "; ".join(answer.rubric)
            if index in profiles:
                details["profile"] = str(profiles[index])
            outcome.score, outcome.source = answer.score, answer.source
            outcome.confidence, outcome.group = answer.confidence, answer.group
            outcome.feedback = answer.feedback
        if index in names:
            details["group_name"] = "; ".join(names[index])
        outcome.needs_review = answer.needs_review if answer else index in turns
        outcome.details = {**details, **outcome.details}
