"""Each student's total, and what to mark next."""

from collections.abc import Set
from dataclasses import dataclass

from eshkol_clusterer.domain.exam import Exam, ExamAnswer
from eshkol_clusterer.exams import ability, queue, shift, totals
from eshkol_serving.cancellation import checkpoint


@dataclass(frozen=True)
class Total:
    student_id: str
    score: float
    low: float
    high: float
    settled: bool
    band: int | None


def total_scores(
    exam: Exam, excluded: Set[tuple[int, str]], count: int
) -> tuple[list[Total], queue.Queue, float, float]:
    """The totals; the queue; the students expected on the wrong side; and the scores that are
    expected to differ from the teacher's."""
    exam = ability.informed(exam)
    answers: dict[str, list[ExamAnswer]] = {}
    for question in exam.questions:
        for answer in question.answers:
            own = answers.setdefault(answer.student, [])
            own += [answer] if question.weight else []
    answers |= {student: [] for student in sorted(exam.given_points.keys() - answers.keys())}
    step, standings = totals.step_of(exam.questions), {}
    for student, own in answers.items():
        checkpoint()
        given = exam.given_points.get(student, 0)
        standings[student] = totals.stand(own, exam.questions, given, exam.aim, step)
    spans = [(q.scale[-1] - q.scale[0]) * q.weight for q in exam.questions if q.weight]
    shifting = []
    # One question's errors have nothing to add up with.
    if len(spans) > 1 and not exam.aim.sides_only:
        shifting = shift.to_read(list(standings.values()), sum(spans), step)
    queued = queue.build(exam, standings, shifting, excluded, count)
    found = [
        Total(student, own.score, own.low, own.high, student not in queued.waiting, own.band)
        for student, own in standings.items()
    ]
    wrong = sum(own.wrong_side for own in standings.values())
    return found, queued, wrong, sum(d.error.chance for s in standings.values() for d in s.doubts)
