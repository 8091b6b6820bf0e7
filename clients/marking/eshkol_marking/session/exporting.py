"""From grades to the rows of an output, and to an LMS's gradebook."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from eshkol_marking.files import gradebook
from eshkol_marking.files.records import MARKS_FILE_COLUMN, ClassFile, Outcome
from eshkol_marking.files.students import Total, joined_feedback, students_of
from eshkol_marking.files.writer import write_outcomes
from eshkol_marking.session import exam, feedback, releases
from eshkol_marking.session.connection import sent_id
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.store.record import Gradebook
from eshkol_marking.wording import Notice, Refusal, word


def default_path(source: ClassFile, kind: str) -> Path:
    """Beside the input. `kind` is a suffix, an LMS, "changes.LMS", "report" or "feedback"."""
    ending = f"graded.{kind}" + ".csv" * (kind.rpartition(".")[2] in gradebook.LMSES)
    ending = f"{kind}.html" if kind in ("report", "feedback") else ending
    return source.path.with_name(f"{source.path.stem}.{ending}")


def write_output(
    session: Session,
    path: Path,
    to_mark: Mapping[str, Sequence[int]] = {},
    *,
    overwrite: bool = False,
) -> None:
    """`to_mark` has, by question, the answers to number in the `mark_next` column."""
    now = exam.standing(session)
    rows = []
    for question in session.questions:
        found = unscored(question, path)
        if exam.is_lms_counted(session, question):
            found = [replace(o, score=o.row.lms_points or 0, source="lms") for o in found]
        else:
            found = _scored(
                question, found, grade(question, now.saved), to_mark.get(question.name, ())
            )
        rows.append(found)
    outcomes = in_file_order(session.source, rows)
    write_outcomes(path, outcomes, session.source, totals=totals(now), overwrite=overwrite)


def write_gradebook(
    session: Session,
    path: Path,
    lms: gradebook.Lms,
    *,
    item: str | None = None,
    default_item: str | None = None,
    include_unreviewed: bool = False,
    overwrite: bool = False,
    release: bool = False,
    changes_only: bool = False,
) -> gradebook.GradebookSummary:
    """With `release`, those who are in the file are released, once it is written.

    `changes_only` keeps those whom that release changes, or else those whom the last one did.
    An `item` is remembered as the column's name, and a `default_item` while the maximum stays.
    """
    now = exam.standing(session)
    most = len(now.boundaries) if now.sides_only else maximum(session)
    given = totals(now, include_unreviewed)
    if now.sides_only:
        given = [Total(t.student, t.band, held=t.held, feedback=t.feedback) for t in given]
    ready = [total.student for total in given if not total.held]
    made = releases.prepare(now, ready) if release or changes_only else None
    if changes_only:
        moved = releases.not_yet_returned(
            session, [*releases.listed(session), *filter(None, [made])]
        )
        given = [
            t if t.held or t.student.key in moved else replace(t, held="unchanged") for t in given
        ]
    title = item or known_item(session) or default_item or default_title(session)
    if any(
        g.item == title and g.sides_only != now.sides_only
        for g in session.work().gradebooks.values()
    ):
        raise Refusal("item_taken", item=title)
    # Feedback that she has taken back must be cleared in the LMS too.
    results = (q.answers for old in releases.listed(session) for q in old.questions.values())
    had = any(result.feedback for answers in results for result in answers.values())
    written = gradebook.write_totals(
        path, lms, given, most, session.source, item=title, overwrite=overwrite, had_feedback=had
    )
    if made and (missing := {out.student.key for out in written.left_out} & {s.key for s in ready}):
        made = releases.prepare(now, [student for student in ready if student.key not in missing])
    if made:
        releases.commit(session, made)
    if session.store.path.exists():
        with session.note() as work:
            if item and not now.sides_only:
                work.grade_item = item
            if work.releases:
                taken = Gradebook(item=written.title, out_of=most, sides_only=now.sides_only)
                work.gradebooks[str(len(work.releases))] = taken
    return written


def known_item(session: Session) -> str:
    """The column's name so far. Under another, an LMS would make a second column."""
    work = session.work()
    books = [work.gradebooks[number] for number in sorted(work.gradebooks, key=int)]
    is_sides = work.sides_only and exam.has_aim(session)
    most = len(work.boundaries) if is_sides else maximum(session)
    last = [book for book in books if book.sides_only == is_sides][-1:]
    chosen = "" if is_sides else work.grade_item
    return chosen or next((book.item for book in last if book.out_of == most), "")


def default_title(session: Session, language: str = "en") -> str:
    """A name for a new column. The bands' is never the totals'."""
    work = session.work()
    if language == "en":
        title = gradebook.default_title(session.source, maximum(session))
    else:
        fields = {"count": len(session.questions), "maximum": maximum(session)}
        title = word(Notice("grade_item", **fields), language)
    if work.sides_only and exam.has_aim(session):
        return word(
            Notice(
                "band_item", title=title, boundaries=" ".join(f"{b:g}" for b in work.boundaries)
            ),
            language,
        )
    return title


def totals(now: exam.Standing, include_unreviewed: bool = False) -> list[Total]:
    """Each student's total and feedback, with the reason if they are not ready."""
    found = []
    for student in now.students:
        total, held = (
            now.results.totals[student.key],
            releases.held(now, student, include_unreviewed),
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
    """The most that one student could earn: with random questions, nobody gets them all."""
    maxima = exam.maxima(session)
    for name, most in maxima.items():
        if most is None:
            raise Refusal("scale_needed", question=name)
    students = students_of(session.source)
    return max(round(sum(maxima.get(name) or 0 for name in s.rows), 5) for s in students)


def unscored(question: OpenQuestion, output: Path) -> list[Outcome]:
    """The rows with her marks and comments, and the way from `output` to the marks file."""
    work, found = question.work(), []
    marks, link = question.marks(work), _link(question.store.path, output)
    for index, (row, answer) in enumerate(zip(question.rows, question.references, strict=True)):
        mark = marks.get(index)
        items: dict[str, bool | None] = dict.fromkeys(work.rubric or ())
        if mark and mark.rubric is not None:
            items |= {item: item in mark.rubric for item in items if item not in mark.unknown}
        score = mark.score if mark and not mark.unknown else None
        details = link if index == 0 or mark else {}
        found.append(
            Outcome(row, score, details=details, comment=work.comments.get(answer, ""), items=items)
        )
    return found


def in_file_order(source: ClassFile, by_question: Iterable[Sequence[Outcome]]) -> list[Outcome]:
    found = {(o.row.question, o.row.id): o for outcomes in by_question for o in outcomes}
    return [found[row.question, row.id] for row in source.rows]


def _link(marks_file: Path, output: Path) -> dict[str, str]:
    if not marks_file.exists():
        return {}
    path = marks_file.resolve()
    if path.drive == output.resolve().drive:
        path = Path(os.path.relpath(path, output.resolve().parent))
    return {MARKS_FILE_COLUMN: path.as_posix()}


def _scored(
    question: OpenQuestion, rows: list[Outcome], grading: Grading | None, to_mark: Sequence[int]
) -> list[Outcome]:
    """With no grades yet, the rows have no score, and only those in `to_mark` are flagged."""
    turns = {index: str(turn) for turn, index in enumerate(to_mark, 1)}
    ids = {sent_id(index): row.id for index, row in enumerate(question.rows)}
    names: dict[int, list[str]] = {}
    for group in question.work().groups.values():
        for index in question.present(group.members) if group.name else ():
            names.setdefault(index, []).append(group.name)
    found = []
    for index, outcome in enumerate(rows):
        details = {"mark_next": turns.get(index, "")}
        if grading is None:
            outcome = replace(outcome, needs_review=index in turns)
        else:
            answer = grading.grades.answers[index]
            details["review_reason"] = ", ".join(answer.review_reasons)
            details["rests_on"] = ", ".join(ids.get(sent, sent) for sent in answer.basis)
            if answer.marker:
                details["marker"] = answer.marker
            if answer.rubric is not None:
                details["rubric_met"] = "; ".join(answer.rubric)
            if grading.profiles:
                details["profile"] = str(grading.profiles.labels[index] + 1)
            outcome = replace(
                outcome,
                score=answer.score,
                source=answer.source,
                confidence=answer.confidence,
                needs_review=answer.needs_review,
                group=answer.group,
                feedback=answer.feedback,
                is_carried=answer.feedback_from != index,
            )
        if index in names:
            details["group_name"] = "; ".join(names[index])
        found.append(replace(outcome, details={**details, **outcome.details}))
    return found
