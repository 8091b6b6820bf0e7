"""The figures of the report for an exam board. None of them names or quotes a student."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor

import numpy as np

from eshkol_marking.files.students import unfinished_students
from eshkol_marking.record.scopes import BANDS, TOTALS
from eshkol_marking.session import exam, sides
from eshkol_marking.session.grading import Grading
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice

_BARS = 20  # at most, but for those that a boundary cuts in two
_FEWEST = 5  # students, for a correlation


@dataclass(frozen=True)
class Bar:
    start: float
    count: int
    is_boundary: bool


@dataclass(frozen=True)
class Totals:
    students: int
    settled: int
    released: int
    changed: int  # of those, the ones whose result is now another
    unfinished: int
    most: float
    scores: list[float]  # rising; of those who have one
    bars: list[Bar]
    bands: list[tuple[Notice, int]]


@dataclass(frozen=True)
class Item:
    """One question that counts."""

    question: OpenQuestion
    grading: Grading | None
    weight: float
    top: float
    is_lms_counted: bool
    mean: float | None
    discrimination: float | None
    levels: list[tuple[float, int]]  # each score, and how many have it
    sources: Counter[str]
    readers: Counter[str]  # how many answers each marker marked
    met: list[tuple[str, float]]  # each rubric item, and the share who meet it
    itemised: int  # the answers that those are shares of: a bare score says nothing of items

    @property
    def difficulty(self) -> float | None:
        """The mean as a share of the maximum, so that an easy question's is high."""
        return None if self.mean is None or self.top <= 0 else self.mean / self.top


def totals(session: Session, now: exam.Standing) -> Totals:
    unscored = {question.name for question, grading in now.graded if not grading}
    scored = [student for student in now.students if unscored.isdisjoint(student.rows)]
    scores = sorted(now.results.totals[student.key].score for student in scored)
    most, bands = exam.out_of(session, now.students), Counter[int]()
    bands.update(sides.band(score, now.boundaries) for score in scores)
    released = changed = 0
    for student in now.students:
        total, told = now.results.totals[student.key], now.saved.exam.told.get(student.key, {})
        if given := told.get(BANDS if now.sides_only else TOTALS):
            released += 1
            changed += given.score != (total.band if now.sides_only else total.score)
    return Totals(
        students=len(now.students),
        settled=sum(exam.is_settled(now, student) for student in now.students),
        released=released,
        changed=changed,
        unfinished=len(unfinished_students(session.source)),
        most=most,
        scores=scores,
        bars=_bars(scores, most, now.boundaries) if scores else [],
        bands=[
            (sides.band_name(number, now.boundaries), bands[number])
            for number in reversed(range(len(now.boundaries) + 1))
            if now.boundaries
        ],
    )


def items(session: Session, now: exam.Standing) -> list[Item]:
    weights, found = now.saved.exam.weights, []
    counted = [question for question in session.questions if weights.get(question.name, 1)]
    by_question = {question.name: _scores(session, now, question) for question in counted}
    table = np.array(  # by question and student
        [
            [own.get(s.rows[name].id, np.nan) if name in s.rows else np.nan for s in now.students]
            for name, own in by_question.items()
        ]
    )
    points = table * np.array([weights.get(question.name, 1) for question in counted])[:, None]
    for question, row, own in zip(counted, table, points, strict=True):
        grading, has = now.gradings.get(question.name), ~np.isnan(row)
        is_lms = exam.is_lms_counted(session, question)
        top = session.source.lms_points[question.name].maximum if is_lms else None
        answers = grading.grades.answers if grading else []
        known = [answer.rubric for answer in answers if answer.rubric is not None]
        met = Counter(item for own_items in known for item in own_items)
        work = now.saved.of(question.name)
        found.append(
            Item(
                question,
                grading,
                weight=weights.get(question.name, 1),
                top=top or question.scale(work)[-1],
                is_lms_counted=is_lms,
                mean=float(row[has].mean()) if has.any() else None,
                discrimination=_correlation(own[has], (np.nansum(points, axis=0) - own)[has]),
                levels=sorted(Counter(row[has].tolist()).items(), reverse=True),
                sources=Counter(answer.source for answer in answers),
                readers=Counter(mark.marker for mark in question.marks(work).values()),
                met=[(item, met[item] / len(known)) for item in work.rubric or () if known],
                itemised=len(known),
            )
        )
    return found


def _scores(session: Session, now: exam.Standing, question: OpenQuestion) -> dict[str, float]:
    """By the row's id."""
    if exam.is_lms_counted(session, question):
        return {row.id: row.lms_points or 0 for row in question.rows}
    grading = now.gradings[question.name]
    answers = grading.grades.answers if grading else ()
    return {row.id: answer.score for row, answer in zip(question.rows, answers, strict=False)}


def _correlation(own: np.ndarray, rest: np.ndarray) -> float | None:
    if len(own) < _FEWEST or min(np.ptp(own), np.ptp(rest)) < 1e-9:
        return None
    return float(np.corrcoef(own, rest)[0, 1])


def _bars(scores: Sequence[float], most: float, boundaries: Sequence[float]) -> list[Bar]:
    """No bar lies on both sides of a boundary."""
    low, high = floor(min(0, scores[0])), max(most, scores[-1])
    step = max(1, ceil((high - low) / _BARS))
    starts = sorted({*range(low, floor(high) + 1, step), *boundaries})
    reaching = [*np.searchsorted(np.round(scores, 5), starts).tolist(), len(scores)]
    return [
        Bar(start, after - before, start in boundaries)
        for start, (before, after) in zip(starts, pairwise(reaching), strict=True)
    ]
