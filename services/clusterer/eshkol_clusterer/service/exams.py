"""Each student's total, and what to mark next."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from eshkol_clusterer.domain.exam import Exam, ExamAnswer, Unsettled
from eshkol_clusterer.exams import ability, queue, shift, totals
from eshkol_serving.cancellation import checkpoint


@dataclass(frozen=True)
class Part:
    question: int
    answer_id: str
    score: float | None
    maximum: float
    weight: float


@dataclass(frozen=True)
class Total:
    student_id: str
    score: float
    low: float
    high: float
    settled: bool
    band: int | None
    maximum: float | None
    given_points: float
    unsettled: Sequence[Unsettled]
    parts: Sequence[Part]


def total_scores(
    exam: Exam, excluded: Set[tuple[int, str]], count: int, *, with_parts: bool = False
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
    tops, weights = [float(q.scale[-1]) for q in exam.questions], [q.weight for q in exam.questions]
    found = []
    for student, now in standings.items():
        own, most = answers[student], None
        if student in exam.given_maxima or student not in exam.given_points:
            most = sum(tops[a.question] * weights[a.question] for a in own)
            most = round(most + exam.given_maxima.get(student, 0), 9)
        why = sorted(queued.waiting.get(student, ()), key=lambda reason: reason.value)
        parts = [
            Part(a.question, a.id, a.score, tops[a.question], weights[a.question])
            for a in (own if with_parts else ())
        ]
        given = exam.given_points.get(student, 0)
        found.append(
            Total(student, now.score, now.low, now.high, not why, now.band, most, given, why, parts)
        )
    wrong = sum(own.wrong_side for own in standings.values())
    return found, queued, wrong, sum(d.error.chance for s in standings.values() for d in s.doubts)
