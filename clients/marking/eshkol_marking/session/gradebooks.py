"""Returns results to an LMS's gradebook, and keeps what each of its columns last got."""

from dataclasses import replace
from pathlib import Path

from eshkol_marking.files import gradebook
from eshkol_marking.files.cells import tidy
from eshkol_marking.files.grade_item import default_title
from eshkol_marking.files.students import Student
from eshkol_marking.files.uploads import Part, Parts
from eshkol_marking.record.scopes import Column
from eshkol_marking.session import exam, exporting, releases, students
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal, word


def write(
    session: Session,
    path: Path,
    lms: gradebook.Lms,
    *,
    item: str | None = None,
    language: str = "en",
    include_unreviewed: bool = False,
    overwrite: bool = False,
    release: bool = False,
    changes_only: bool = False,
) -> gradebook.GradebookSummary:
    """`changes_only` keeps those whose result the column lacks, and implies `release`.

    If there are none, the last such file is written again, since she may have mislaid it.
    """
    now = exam.standing(session)
    name, column = _column(session, now, lms, tidy(item or ""), language)
    known = now.saved.exam.columns.get(name)
    is_same = bool(known and known.lms in ("", lms) and known.out_of == column.out_of)
    totals = exporting.totals(now, include_unreviewed)
    ready = [total.student for total in totals if not total.held]
    if now.sides_only:
        totals = [replace(total, score=total.band) for total in totals]
    is_repeat = False
    if changes_only and known and is_same:
        changed = {change.student.key for change in releases.coming(now, ready, name)}
        is_repeat = changed <= set(known.left_out)
        wanted = changed | set(known.last_changes if is_repeat else ())
        totals = [
            t if t.held or t.student.key in wanted else replace(t, held="unchanged") for t in totals
        ]
    sent: list[Student] = []

    def before_writing(summary: gradebook.GradebookSummary) -> None:
        """Should Eshkol be killed now, nobody can say whether the LMS will get the file."""
        left_out = {out.student.key: out.reason for out in summary.left_out}
        unknown = [s.key for s in ready if left_out.get(s.key, "unchanged") != "unchanged"]
        sent.extend(student for student in ready if student.key not in left_out)
        if release or changes_only:
            releases.make(session, now, ready)
        keys = [student.key for student in sent]
        with session.note("did_export") as work:
            work.columns[name] = column.but(last_changes=keys * changes_only, left_out=unknown)
            releases.forget(work.told, name, keys if is_same else work.told)

    summary = gradebook.write_totals(
        path,
        lms,
        totals,
        column.out_of,
        session.source,
        item=name,
        overwrite=overwrite,
        # Feedback that she has taken back must be cleared in the LMS too.
        had_feedback=any(
            told[name].feedback
            for q in now.saved.questions.values()
            for told in q.told.values()
            if name in told
        ),
        was_out_of=known.out_of if known and known.lms in ("", lms) else None,
        parts=_parts(session, now, ready) if lms == "prairielearn" and not now.sides_only else {},
        before_writing=before_writing,
    )
    with session.record.act("did_export", actor=session.actor, is_final=True) as draft:
        releases.tell(draft, now, sent, name)
    exporting.note_written(session, path)
    summary.notes[:0] = [Notice("changes_repeated")] * is_repeat
    return summary


def title(session: Session, now: exam.Standing, language: str = "en") -> str:
    """The column's name so far, or a new one. Under another, an LMS would make a second column."""
    most, columns = _out_of(session, now), now.saved.exam.columns
    for name in sorted(columns, key=lambda name: -columns[name].number):
        known = columns[name]
        is_ours = bool(known.bands) == now.sides_only and set(known.questions) <= set(now.names)
        if is_ours and (known.is_named or (known.out_of, known.bands) == (most, _bands(now))):
            return name
    name = default_title(session.source, exporting.maximum(session), language)
    boundaries = " ".join(f"{boundary:g}" for boundary in now.boundaries)
    return (
        word(Notice("band_item", title=name, boundaries=boundaries), language)
        if now.sides_only
        else name
    )


def _bands(now: exam.Standing) -> list[float]:
    return now.boundaries if now.sides_only else []


def _out_of(session: Session, now: exam.Standing) -> float:
    return len(now.boundaries) if now.sides_only else exporting.maximum(session)


def _column(
    session: Session, now: exam.Standing, lms: str, item: str, language: str
) -> tuple[str, Column]:
    name, columns = item or title(session, now, language), now.saved.exam.columns
    known = columns.get(name)
    if known and bool(known.bands) != now.sides_only:
        raise Refusal("item_taken", item=name)
    return name, Column(
        lms=lms,
        out_of=_out_of(session, now),
        bands=_bands(now),
        questions=now.names,
        is_named=bool(item or (known and known.is_named)),
        number=max((column.number for column in columns.values()), default=0) + 1,
    )


def _parts(session: Session, now: exam.Standing, ready: list[Student]) -> Parts:
    return {
        statement.student.key: {
            part.question.name: Part(part.points, part.most, part.feedback)
            for part in statement.parts
            if part.points is not None and part.source != "lms"
        }
        for statement in students.statements(session, now, ready)
    }
