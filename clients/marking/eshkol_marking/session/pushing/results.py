"""What there is to send: each answer as it was released, on the LMS's own maximum."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from eshkol_marking.files.cells import digest
from eshkol_marking.files.layouts.pulled import Link, link_in
from eshkol_marking.files.students import Student
from eshkol_marking.lms import comparing
from eshkol_marking.lms.activity import Answer, Attempt, Mark
from eshkol_marking.lms.address import Address
from eshkol_marking.lms.pulling import address_in
from eshkol_marking.record.scopes import TOTALS, Sent
from eshkol_marking.record.work import Work
from eshkol_marking.session import exam, queue
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

_SAME = 1e-6


@dataclass(frozen=True)
class Result:
    """One released answer, on the LMS's maximum."""

    question: str
    reference: str
    link: Link
    score: float
    feedback: str

    def stamp(self) -> str:
        return digest(f"{self.reference} {self.link.attempt} {self.score} {self.feedback}")


@dataclass(frozen=True)
class Ticket:
    """What she was shown of one student. If any of it has changed, nothing is written."""

    student: str
    fudge: tuple[float, float]  # before and after
    # By question: the result's stamp, the LMS's fingerprint, and Eshkol's comment there.
    answers: dict[str, tuple[str, str, str]]


@dataclass(frozen=True)
class Note:
    """Why something of a student's was not written, or does not show in the gradebook."""

    student: Student
    code: str
    question: str = ""
    points: float | None = None  # that the LMS has: the changed mark, or the fudge


def address_of(session: Session) -> Address:
    if not (address := address_in(session.source)):
        raise Refusal("lms_not_pulled", path=session.source.path.name)
    if session.work().sides_only:
        raise Refusal("lms_sides_only")
    return address


def check_released(session: Session) -> None:
    if not any(results for _, results, _ in released(session, session.record.read())):
        raise Refusal("lms_nothing_released")


def released(
    session: Session, saved: Work, keys: Collection[str] | None = None
) -> Iterator[tuple[Student, list[Result], list[Note]]]:
    """Each student's results as they were released, and why any other answer has none."""
    address, questions = str(address_in(session.source)), exam.to_mark(session)
    # A rubric's new item raises the maximum at once, and the scores only when it is judged.
    unjudged = {question.name for question in questions if queue.unjudged(question)}
    for student in session.students:
        if keys is not None and student.key not in keys:
            continue
        results, notes = [], []
        for question in (q for q in questions if q.name in student.rows):
            row, work = student.rows[question.name], saved.of(question.name)
            reference, link = question.references[question.index_of(row)], link_in(row)
            held, told = work.held.get(reference), work.told.get(reference, {}).get(TOTALS)
            mark, top = work.mark_on(reference), max(work.levels() or [0])
            if not (held and told and top > 0) or held.is_rough:
                notes.append(Note(student, "unreleased"))
            elif mark and mark.score != held.score:
                notes.append(Note(student, "remarked", question.name))
            elif abs(held.score - told.score) > _SAME or question.name in unjudged:
                notes.append(Note(student, "rescaled", question.name))
            elif not link or link.address != address:
                notes.append(Note(student, "unlinked", question.name))
            elif held.score < 0:
                notes.append(Note(student, "negative", question.name))
            else:
                score = min(round(held.score / top * link.out_of, 4), link.out_of)
                results.append(Result(question.name, reference, link, score, told.feedback))
        yield student, results, notes


def obstacle(attempt: Attempt | None, results: Sequence[Result]) -> str:
    if not attempt:
        return "gone"
    for result in results:
        if (result.link.student, result.link.attempt) != (attempt.student, attempt.id):
            return "newer"
        answer = attempt.answers.get(result.link.question)
        if not answer or (answer.question and answer.question.out_of != result.link.out_of):
            return "edited"
    return attempt.obstacle


def mark_for(result: Result, answer: Answer, ours: str) -> Mark | None:
    return comparing.to_write(result.link.question, answer, result.score, result.feedback, ours)


def as_sent(result: Result) -> Sent:
    return Sent(attempt=result.link.attempt, score=result.score, feedback=result.feedback)


def grouped(notes: Sequence[Note]) -> list[tuple[Notice, list[Note]]]:
    """Each reason, with whom it is about."""
    found: dict[str, list[Note]] = {}
    for note in notes:
        found.setdefault(note.code, []).append(note)
    return [(Notice(f"lms_left_{code}"), own) for code, own in found.items()]
