"""How far some students' totals may be from the teacher's, in whole steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints

_OUTSIDE = 0.1  # of an interval


@dataclass(frozen=True)
class Errors:
    """The teacher's points less those shown: chances[s, i] is that of (first[s] + i) steps."""

    first: Ints  # (students, 1)
    chances: Floats
    spans: Ints  # (students,) the last i that can have a chance

    @staticmethod
    def none(count: int) -> "Errors":
        zeros = np.zeros(count, np.int64)
        return Errors(zeros[:, None], np.ones((count, 1)), zeros)

    @staticmethod
    def of(count: int, students: Ints, steps: Ints, chances: Floats) -> "Errors":
        """Of one answer for each of `students`, with its ascending steps. The others have none."""
        first, spans = np.zeros((2, count), np.int64)
        first[students], spans[students] = steps[:, 0], steps[:, -1] - steps[:, 0]
        table = np.zeros((count, spans.max() + 1))
        table[:, 0] = 1
        table[students, 0] = 0
        np.add.at(table, (students[:, None], steps - steps[:, :1]), chances)
        return Errors(first[:, None], table, spans)

    def __add__(self, other: "Errors") -> "Errors":
        """Quickest where `other` has few steps."""
        spans = self.spans + other.spans
        table = np.zeros((len(spans), spans.max(initial=0) + 1))
        for shift in np.flatnonzero(other.chances.any(axis=0)).tolist():
            own = self.chances[:, : table.shape[1] - shift]
            table[:, shift : shift + own.shape[1]] += other.chances[:, shift, None] * own
        return Errors(self.first + other.first, table, spans)

    @property
    def steps(self) -> Ints:
        return np.asarray(self.first + np.arange(self.chances.shape[1]))

    @cached_property
    def _sums(self) -> Floats:
        return np.hstack([np.zeros(self.first.shape), self.chances.cumsum(axis=1)])

    def below(self, steps: Floats) -> Floats:
        """The chance of an error of less than each of `steps` (students, any)."""
        counts = np.clip(np.ceil(steps) - self.first, 0, self.chances.shape[1])
        return np.take_along_axis(self._sums, counts.astype(np.intp), axis=1)

    def interval(self, below: Floats, above: Floats) -> tuple[Ints, Ints]:
        """It holds the total shown. If it can, it leaves out the chances `below` and `above`."""
        moved = np.minimum(np.maximum(_OUTSIDE / 2, below), _OUTSIDE - above)
        start = np.where(below + above <= _OUTSIDE, moved, _OUTSIDE / 2)
        low, high = (
            (self._sums[:, 1:] < end).sum(axis=1) + self.first[:, 0]
            for end in (start + 1e-9, start + 1 - _OUTSIDE - 1e-9)
        )
        return np.minimum(low, 0), np.maximum(high, 0)
