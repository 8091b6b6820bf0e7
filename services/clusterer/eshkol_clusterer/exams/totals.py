"""Each student's total, and how many marks it will take to settle it.

Given the student's ability, answers are independent, and the total's error is their convolution.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.exam import Aim, Exam, ExamQuestion, Unsettled
from eshkol_clusterer.exams.errors import Errors
from eshkol_serving.cancellation import checkpoint

# A student is settled at this risk. Most end well below it, so that few are misplaced.
_RISK = 0.07
_FAILING = 0.01  # but nobody fails with this chance of deserving to pass
_MAX_STEPS = 2000
_ROUNDING = 1e-6  # three thirds meet a boundary of 1
CHANCES_AT_ONCE = 500_000  # students are worked out in groups that hold about so many
CAUSES = Unsettled.NEAR_BOUNDARY, Unsettled.TOO_WIDE, Unsettled.UNREAD_FAILURE


class Doubts(NamedTuple):
    """The answers in doubt, by student: the flagged first, and then the greatest."""

    entry: Ints  # in the exam's answers
    student: Ints
    steps: Ints  # (doubts, levels) the error if it deserves each level
    chances: Floats  # the same
    mean: Floats  # of the error, in steps
    size: Floats  # its root mean square
    is_full: Bools


class Standings(NamedTuple):
    """By student."""

    score: Floats
    band: Ints
    low: Floats
    high: Floats
    risk: Floats  # of being on the wrong side of a boundary, or further off than was asked
    wrong_side: Floats
    unsure: Bools  # (students, CAUSES) why it is not sure, if it is not
    reading: Floats  # for each doubt, the chance that it will have to be read
    doubts: Doubts

    @property
    def is_unsure(self) -> Bools:
        return np.asarray(self.unsure.any(axis=1))


def step_of(questions: Iterable[ExamQuestion]) -> float:
    """A unit in which every difference of points is whole; or, failing that, a fine one."""
    gaps = [np.diff(question.scale) * question.weight for question in questions]
    fractions = {Fraction(gap).limit_denominator(1000) for some in gaps for gap in some.tolist()}
    exact = gcd(*(f.numerator for f in fractions)) / lcm(*(f.denominator for f in fractions))
    return max(exact, float(sum(some.sum() for some in gaps)) / _MAX_STEPS) or 1.0


def stand(exam: Exam, step: float) -> Standings:
    answers, size = exam.answers, len(exam.students)
    weights = np.array([question.weight for question in exam.questions])
    points = weights[answers.question] * np.nan_to_num(answers.score)
    shown = exam.given_points + np.bincount(answers.student, points, size)
    doubts = _doubts(exam, step)
    spans = np.bincount(doubts.student, np.ptp(doubts.steps, axis=1), size)
    held = (np.bincount(doubts.student).max(initial=0) + 10) * (spans.max(initial=0) + 1)
    count, found = max(int(CHANCES_AT_ONCE / held), 1), []
    for start in range(0, max(size, 1), count):
        checkpoint()
        own = slice(*np.searchsorted(doubts.student, [start, start + count]))
        some = Doubts(*(column[own] for column in doubts))
        some = some._replace(student=some.student - start)
        is_flagged = answers.is_flagged[some.entry]
        found.append(_stand(shown[start : start + count], some, is_flagged, exam.aim, step))
    low, high, risk, wrong, unsure, reading = map(np.concatenate, zip(*found, strict=True))
    score, band = shown.round(9), _band(shown, exam.aim)
    return Standings(score, band, low.round(9), high.round(9), risk, wrong, unsure, reading, doubts)


def _doubts(exam: Exam, step: float) -> Doubts:
    """A shorter scale is filled out with its last level, which then has no chance."""
    answers = exam.answers
    entries = np.flatnonzero(answers.in_doubt)
    most = max((len(question.scale) for question in exam.counted.values()), default=1)
    steps, chances = np.zeros((len(entries), most), np.int32), np.zeros((len(entries), most))
    is_full, start = np.zeros(len(entries), np.bool_), 0
    for question in exam.counted.values():
        scores = question.answers.score[question.answers.in_doubt]
        own = slice(start, start := start + len(scores))
        scale = np.pad(question.scale, (0, most - len(question.scale)), "edge")
        steps[own] = np.rint((scale - np.nan_to_num(scores)[:, None]) * question.weight / step)
        chances[own, : len(question.scale)] = question.chances[question.answers.in_doubt]
        is_full[own] = scores == scale[-1]
    means = np.einsum("dl,dl->d", chances, steps)
    sizes = np.sqrt(np.einsum("dl,dl,dl->d", chances, steps, steps))
    students = answers.student[entries]
    order = np.lexsort((-sizes, ~answers.is_flagged[entries], students))
    columns: Sequence[Floats] = entries, students, steps, chances, means, sizes, is_full
    return Doubts(*(column[order] for column in columns))


def _stand(
    shown: Floats, doubts: Doubts, is_flagged: Bools, aim: Aim, step: float
) -> tuple[Floats, Floats, Floats, Floats, Bools, Floats]:
    """The fields of `Standings`, from `low` to `reading`."""
    ranks = np.arange(len(doubts.student)) - np.searchsorted(doubts.student, doubts.student)
    turns = [ranks == rank for rank in range(ranks.max(initial=-1) + 1)]
    errors = [
        Errors.of(len(shown), doubts.student[own], doubts.steps[own], doubts.chances[own])
        for own in turns
    ]
    # What stays in doubt once the first so many have been read.
    left = [Errors.none(len(shown))]
    for error in reversed(errors):
        left.insert(0, left[0] + error)
    last_unfull = np.full((len(shown), 1), -1)
    np.maximum.at(last_unfull[:, 0], doubts.student[~doubts.is_full], ranks[~doubts.is_full])
    edges = np.concatenate([[-np.inf], aim.boundaries, [np.inf]]) - _ROUNDING

    def tails(totals: Floats, read: int, within: float | None) -> tuple[Floats, Floats]:
        """The chances that each total is really below, and above, what would make no difference."""
        band = _band(totals, aim)
        reach = np.inf if within is None else within + _ROUNDING
        low = np.maximum(edges[band] - totals, -reach)
        high = np.minimum(edges[band + 1] - totals, reach)
        return left[read].below(low / step), 1 - left[read].below(high / step)

    def causes(totals: Floats, read: int) -> list[Bools]:
        below, above = tails(totals, read, None)
        risk = below + above if aim.within is None else np.add(*tails(totals, read, aim.within))
        fails = (_band(totals, aim) == 0) & bool(len(aim.boundaries))
        return [
            (below + above > _RISK) | (fails & (above >= _FAILING)),
            risk > np.maximum(_RISK, below + above),
            fails & aim.read_failures & (last_unfull >= read),
        ]

    # Follow every way in which the reading could go, and drop each as it becomes sure.
    reading, unsure = np.zeros(len(ranks)), Errors.none(len(shown))
    for read, own in enumerate(turns):
        still = np.any(causes(shown[:, None] + unsure.steps * step, read), axis=0)
        still[doubts.student[own & is_flagged]] = True
        unsure = Errors(unsure.first, unsure.chances * still, unsure.spans)
        reading[own] = unsure.chances.sum(axis=1)[doubts.student[own]]
        unsure += errors[read]
    totals = shown[:, None]
    below, above = tails(totals, 0, aim.within)
    low, high = (shown + end * step for end in left[0].interval(below, above))
    wrong = np.add(*tails(totals, 0, None))[:, 0]
    return low, high, (below + above)[:, 0], wrong, np.hstack(causes(totals, 0)), reading


def _band(totals: Floats, aim: Aim) -> Ints:
    return np.asarray(np.searchsorted(aim.boundaries, totals + _ROUNDING, side="right"))
