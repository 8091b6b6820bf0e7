"""One student's total, and how many marks it will take to settle it.

Given the student's ability, answers are independent, and the total's error is their convolution.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats
from eshkol_clusterer.domain.exam import Aim, ExamAnswer, ExamQuestion, Unsettled

_OUTSIDE = 0.1  # of an interval
# A student is settled at this risk. Most end well below it, so that few are misplaced.
_RISK = 0.07
_FAILING = 0.01  # but nobody fails with this chance of deserving to pass
_MAX_STEPS = 2000
_ROUNDING = 1e-6  # three thirds meet a boundary of 1


@dataclass(frozen=True)
class Error:
    """The teacher's points less those shown: chances[i] is that of (first + i) steps."""

    first: int
    chances: Floats

    def __add__(self, other: "Error") -> "Error":
        return Error(self.first + other.first, np.convolve(self.chances, other.chances))

    @property
    def steps(self) -> Floats:
        return self.first + np.arange(len(self.chances), dtype=np.float64)

    @property
    def chance(self) -> float:
        """That there is any."""
        return float(self.chances[self.steps != 0].sum())

    def below(self, steps: Floats) -> Floats:
        """The chance of an error of less than each of `steps`."""
        return np.append(0, self.chances.cumsum())[np.searchsorted(self.steps, steps)]

    def interval(self, below: float, above: float) -> tuple[int, int]:
        """It holds the total shown. If it can, it leaves out the chances `below` and `above`."""
        start = _OUTSIDE / 2
        if below + above <= _OUTSIDE:
            start = min(max(start, below), _OUTSIDE - above)
        ends = [start + 1e-9, start + 1 - _OUTSIDE - 1e-9]
        low, high = np.searchsorted(self.chances.cumsum(), ends) + self.first
        return min(int(low), 0), max(int(high), 0)


_NONE = Error(0, np.ones(1))


@dataclass(frozen=True)
class Doubt:
    """An answer whose score may be wrong."""

    answer: ExamAnswer
    error: Error
    size: float  # the error's root mean square, in steps
    is_full: bool


@dataclass(frozen=True)
class Standing:
    score: float
    low: float
    high: float
    band: int | None
    risk: float  # of being on the wrong side of a boundary, or further off than was asked
    wrong_side: float
    unsure: list[Unsettled]  # why it is not sure, if it is not
    doubts: list[Doubt]  # the greatest first
    reading: list[float]  # for each, the chance that it will have to be read

    @property
    def is_sure(self) -> bool:
        return not self.unsure


def step_of(questions: Iterable[ExamQuestion]) -> float:
    """A unit in which every difference of points is whole; or, failing that, a fine one."""
    gaps = [np.diff(question.scale) * question.weight for question in questions]
    fractions = {Fraction(gap).limit_denominator(1000) for some in gaps for gap in some.tolist()}
    exact = gcd(*(f.numerator for f in fractions)) / lcm(*(f.denominator for f in fractions))
    return max(exact, float(sum(some.sum() for some in gaps)) / _MAX_STEPS) or 1.0


def stand(
    answers: Sequence[ExamAnswer],
    questions: Sequence[ExamQuestion],
    given: float,
    aim: Aim,
    step: float,
) -> Standing:
    """`answers` are one student's, and `given` is that student's certain points."""
    shown = given + sum(questions[a.question].weight * (a.score or 0) for a in answers)
    doubts = [_doubt(a, questions[a.question], step) for a in answers if a.chances is not None]
    doubts.sort(key=lambda doubt: (not doubt.answer.is_flagged, -doubt.size))
    # What stays in doubt once the first so many have been read.
    left = [_NONE]
    for doubt in reversed(doubts):
        left.insert(0, doubt.error + left[0])
    edges = np.concatenate([[-np.inf], aim.boundaries, [np.inf]]) - _ROUNDING

    def tails(totals: Floats, read: int, within: float | None) -> tuple[Floats, Floats]:
        """The chances that each total is really below, and above, what would make no difference."""
        band = _band(totals, aim)
        reach = np.inf if within is None else within + _ROUNDING
        low, high = (
            np.maximum(edges[band] - totals, -reach),
            np.minimum(edges[band + 1] - totals, reach),
        )
        return left[read].below(low / step), 1 - left[read].below(high / step)

    def is_sure(totals: Floats, read: int) -> Bools:
        sure = np.add(*tails(totals, read, aim.within)) <= _RISK
        if len(aim.boundaries):
            sure &= (_band(totals, aim) > 0) | (tails(totals, read, None)[1] < _FAILING)
        if aim.read_failures and not all(doubt.is_full for doubt in doubts[read:]):
            sure &= _band(totals, aim) > 0
        return np.asarray(sure)

    # Follow every way in which the reading could go, and drop each as it becomes sure.
    reading, unsure = [], _NONE
    for read, doubt in enumerate(doubts):
        if not doubt.answer.is_flagged:
            still = ~is_sure(shown + unsure.steps * step, read)
            unsure = Error(unsure.first, unsure.chances * still)
        reading.append(float(unsure.chances.sum()))
        if not reading[-1]:
            break
        unsure += doubt.error
    reading += [0] * (len(doubts) - len(reading))
    total = np.array([shown])
    [below], [above] = tails(total, 0, aim.within)
    low, high = (shown + end * step for end in left[0].interval(below, above))
    (side_below, side_above), unsure_why = tails(total, 0, None), []
    if not is_sure(total, 0)[0]:
        fails = len(aim.boundaries) and not _band(total, aim)[0]
        if side_below + side_above > _RISK or (fails and side_above >= _FAILING):
            unsure_why.append(Unsettled.NEAR_BOUNDARY)
        if below + above > max(_RISK, side_below + side_above):
            unsure_why.append(Unsettled.TOO_WIDE)
        if fails and aim.read_failures and not all(doubt.is_full for doubt in doubts):
            unsure_why.append(Unsettled.UNREAD_FAILURE)
    return Standing(
        round(shown, 9),
        round(low, 9),
        round(high, 9),
        band=int(_band(total, aim)[0]) if len(aim.boundaries) else None,
        risk=float(below + above),
        wrong_side=float(side_below[0] + side_above[0]),
        unsure=unsure_why,
        doubts=doubts,
        reading=reading,
    )


def _band(totals: Floats, aim: Aim) -> Floats:
    return np.asarray(np.searchsorted(aim.boundaries, totals + _ROUNDING, side="right"))


def _doubt(answer: ExamAnswer, question: ExamQuestion, step: float) -> Doubt:
    assert answer.chances is not None
    steps = np.rint((question.scale - (answer.score or 0)) * question.weight / step).astype(int)
    error = Error(int(steps[0]), np.bincount(steps - steps[0], answer.chances))
    size = float(answer.chances @ steps**2) ** 0.5
    return Doubt(answer, error, size, answer.score == question.scale[-1])
