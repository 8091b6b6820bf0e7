"""An exam: its graded questions, and what the teacher wants to be sure of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eshkol_clusterer.arrays import Floats


@dataclass(frozen=True)
class ExamAnswer:
    question: int
    id: str
    student: str
    wording: str  # shared by the answers that one mark settles
    score: float | None  # as shown, before the weight; None while its question has no marks
    chances: Floats | None  # per level; None where nothing is in doubt
    is_marked: bool
    is_released: bool
    is_uncertain: bool  # flagged for its question's own target
    needs_person: bool  # flagged for any other reason


@dataclass(frozen=True)
class ExamQuestion:
    scale: Floats
    weight: float
    answers: Sequence[ExamAnswer]
    has_opinions: bool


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
