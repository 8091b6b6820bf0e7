"""An exam: its graded questions, and what the teacher wants to be sure of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from eshkol_clusterer.arrays import Floats


class Unsettled(Enum):
    """Why a total is not settled. Names match the API's."""

    UNSCORED = auto()
    FEW_MARKS = auto()
    MARKERS_DIFFER = auto()
    NEEDS_REVIEW = auto()
    NEAR_BOUNDARY = auto()
    TOO_WIDE = auto()
    UNREAD_FAILURE = auto()
    SHIFT = auto()


@dataclass(frozen=True)
class ExamAnswer:
    question: int
    id: str
    student: str
    wording: str  # shared by the answers that one mark settles
    score: float | None  # as shown, before the weight; None while its question has no marks
    chances: Floats | None  # per level; None where nothing is in doubt
    is_marked: bool
    is_flagged: bool = False  # it must be read before its student is settled
    turn: int = 0  # its place in its question's own queue
    is_disputed: bool = False  # it is flagged because its markers differ


@dataclass(frozen=True)
class ExamQuestion:
    scale: Floats
    weight: float
    answers: Sequence[ExamAnswer]
    has_opinions: bool
    remaining: int = 0  # the marks that its own queue is expected to take, if that is known

    @property
    def is_graded(self) -> bool:
        return all(answer.score is not None for answer in self.answers)


@dataclass(frozen=True)
class Aim:
    boundaries: Floats  # ascending; each is met at or above it
    within: float | None
    read_failures: bool
    sides_only: bool


@dataclass(frozen=True)
class Exam:
    questions: Sequence[ExamQuestion]
    given_points: Mapping[str, float]  # by student
    aim: Aim
    given_maxima: Mapping[str, float] = field(default_factory=dict)
