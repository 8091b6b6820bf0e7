"""A teacher's marks, as the mathematics sees them."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import BLANK
from eshkol_clusterer.domain.opinions import Opinion


class Purpose(Enum):
    """Why an answer was marked. Names match the API's MarkPurpose."""

    TEACHER_CHOICE = auto()
    SUGGESTED = auto()
    SEED = auto()
    CENTRE = auto()
    SPOT_CHECK = auto()


@dataclass(frozen=True)
class Label:
    """The mark on one item of a cohort. Lists of labels are in the order of marking."""

    item: int
    score: float
    purpose: Purpose = Purpose.SUGGESTED
    met: tuple[bool | None, ...] = ()  # per rubric item, if any; None where it was not judged
    given: float | None = None  # the mark's own score, where `score` is the standard's instead

    @property
    def complete(self) -> bool:
        return None not in self.met


@dataclass(frozen=True)
class Example:
    """A scored answer from outside the cohort."""

    id: str
    text: str  # as a model reads it
    vector: Floats  # of unit length
    score: float
    met: tuple[bool | None, ...] = ()
    opinion: Opinion | None = None


@dataclass(frozen=True)
class Mark:
    """The mark on one answer. Lists of marks are in the order of marking."""

    row: int
    score: float
    purpose: Purpose = Purpose.TEACHER_CHOICE
    met: tuple[bool | None, ...] = ()
    feedback: str = ""
    marker: str = ""
    is_second: bool = False
    is_final: bool = False


@dataclass(frozen=True)
class Marking:
    """The marks, gathered by item."""

    marks: Sequence[Mark]
    labels: list[Label]
    deciding: dict[int, Mark]  # per item, the mark that its unmarked copies take
    conflicts: dict[int, list[Mark]]  # per item whose copies were marked differently
    undecided: Set[int]  # the conflicts on which no copy has been marked since they arose

    @cached_property
    def complete(self) -> Set[int]:
        """The items that need no more marking."""
        return {label.item for label in self.labels if label.complete}


def gather(marks: Sequence[Mark], item_of: Ints) -> Marking:
    """Where equal answers were marked differently, the commonest mark decides, then the latest."""
    by_item: dict[int, list[Mark]] = {}
    for mark in marks:
        if item_of[mark.row] != BLANK:
            by_item.setdefault(int(item_of[mark.row]), []).append(mark)
    labels, deciding, conflicts, undecided = [], {}, {}, set()
    for item, given in by_item.items():
        # A mark that judges fewer items gives way to one that judges more.
        fewest = min(mark.met.count(None) for mark in given)
        fullest = [mark for mark in given if mark.met.count(None) == fewest]
        votes = Counter((mark.score, mark.met) for mark in fullest)
        chosen = deciding[item] = max(reversed(fullest), key=lambda m: votes[m.score, m.met])
        labels.append(Label(item, chosen.score, given[0].purpose, chosen.met))
        if any(contradict(chosen, mark) for mark in given):
            conflicts[item] = given
            if not any(contradict(given[0], mark) for mark in given[:-1]):
                undecided.add(item)
    return Marking(marks, labels, deciding, conflicts, undecided)


def contradict(a: Mark, b: Mark) -> bool:
    if None in a.met or None in b.met:
        return any({x, y} == {True, False} for x, y in zip(a.met, b.met, strict=False))
    return (a.score, a.met) != (b.score, b.met)
