"""Each student's total, and what to mark next."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from math import isnan

import numpy as np

from eshkol_clusterer.arrays import Bools
from eshkol_clusterer.domain.exam import Exam, Unsettled
from eshkol_clusterer.exams import ability, queue, shift, totals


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


@dataclass(frozen=True)
class Outcome:
    exam: Exam
    standings: totals.Standings
    queue: queue.Queue

    def open_without(self, excluded: Set[tuple[int, str]]) -> Bools:
        """Which answers may be suggested. `excluded` names some by question and id."""
        exam, wordings = self.exam, self.exam.answers.wording
        closed = [
            exam.starts[position] + place
            for position in exam.counted.keys() & {position for position, _ in excluded}
            for place, name in enumerate(exam.questions[position].ids)
            if (position, name) in excluded
        ]
        return ~np.isin(wordings, wordings[closed])

    @property
    def wrong(self) -> float:
        """How many students are expected on the wrong side."""
        return float(self.standings.wrong_side.sum())

    @property
    def differing(self) -> float:
        """How many scores are expected to differ from the teacher's."""
        doubts = self.standings.doubts
        return float(doubts.chances[doubts.steps != 0].sum())

    def totals(self, maxima: Mapping[str, float | None], *, with_parts: bool) -> list[Total]:
        """`maxima` are those of the given points, or None where one is not known."""
        exam, now, answers = self.exam, self.standings, self.exam.answers
        tops = [(float(question.scale[-1]), question.weight) for question in exam.questions]
        points = np.array([top * weight for top, weight in tops])[answers.question]
        most = np.bincount(answers.student, points, len(exam.students)).tolist()
        why: list[list[Unsettled]] = [[] for _ in exam.students]
        for reason, students in self.queue.waiting.items():
            for student in students.tolist():
                why[student].append(reason)
        parts: list[list[Part]] = [[] for _ in exam.students]
        for position, question in exam.counted.items() if with_parts else ():
            columns = question.answers.student.tolist(), question.answers.score.tolist()
            for name, student, score in zip(question.ids, *columns, strict=True):
                part = Part(position, name, None if isnan(score) else score, *tops[position])
                parts[student].append(part)
        shown = (column.tolist() for column in (now.score, now.low, now.high, now.band))
        found = []
        for place, (name, score, low, high, band) in enumerate(
            zip(exam.students, *shown, strict=True)
        ):
            more, given = maxima.get(name, 0), float(exam.given_points[place])
            maximum = None if more is None else round(most[place] + more, 9)
            side = band if len(exam.aim.boundaries) else None
            own = why[place]
            found.append(
                Total(name, score, low, high, not own, side, maximum, given, own, parts[place])
            )
        return found


def total_scores(exam: Exam) -> Outcome:
    exam, step = ability.informed(exam), totals.step_of(exam.questions)
    standings = totals.stand(exam, step)
    spans = [np.ptp(question.scale) * question.weight for question in exam.counted.values()]
    shifting = np.zeros(0, np.int64)
    # One question's errors have nothing to add up with.
    if len(spans) > 1 and not exam.aim.sides_only:
        shifting = shift.to_read(exam.answers, standings, sum(spans), step)
    return Outcome(exam, standings, queue.Queue(exam, standings, shifting))
