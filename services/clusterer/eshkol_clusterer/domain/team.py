"""Several markers' marks on one question, and which mark holds on each answer."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

from eshkol_clusterer.domain.marks import Mark, contradict

MAX_MARKERS = 200  # of more, the busiest are measured


@dataclass(frozen=True, eq=False)
class Team:
    by_row: Mapping[int, Sequence[Mark]] = field(default_factory=dict)  # the first mark first
    alone: Sequence[Mark] = ()
    lead: str = ""
    severities: Mapping[str, float] = field(default_factory=dict)  # the whole exam's

    @cached_property
    def marks(self) -> list[Mark]:
        return [mark for marks in self.by_row.values() for mark in marks]

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each marker's marks, in the order of their ids."""
        return busiest(Counter(mark.marker for mark in (*self.marks, *self.alone) if mark.marker))

    @cached_property
    def holding(self) -> list[Mark]:
        """One for each marked answer, in the order of marking."""
        return [_holding(marks) for marks in self.by_row.values()]

    @cached_property
    def disputed(self) -> Mapping[int, Sequence[Mark]]:
        """By row, the marks that differ and wait for a final one."""
        return {
            row: marks
            for row, marks in self.by_row.items()
            if not marks[-1].is_final and any(differ(*pair) for pair in combinations(marks, 2))
        }


def by_row(marks: Iterable[Mark]) -> dict[int, list[Mark]]:
    """Each answer's first mark, then its second marks, and then its final one."""
    found: dict[int, list[Mark]] = {}
    for mark in marks:
        found.setdefault(mark.row, []).append(mark)
    for own in found.values():
        own.sort(key=lambda mark: (mark.is_final, mark.is_second))
    return found


def busiest(counts: Mapping[str, int]) -> dict[str, int]:
    kept = sorted(counts, key=lambda marker: (-counts[marker], marker))[:MAX_MARKERS]
    return {marker: counts[marker] for marker in sorted(kept)}


def differ(a: Mark, b: Mark) -> bool:
    """A bare score agrees with any rubric items that add up to it."""
    return contradict(a, b) if bool(a.met) == bool(b.met) else a.score != b.score


def _holding(marks: Sequence[Mark]) -> Mark:
    first, last = marks[0], marks[-1]
    if not last.is_final:
        return first
    # The words on the first mark fitted that score alone.
    feedback = last.feedback or ("" if differ(first, last) else first.feedback)
    return replace(last, purpose=first.purpose, feedback=feedback)
