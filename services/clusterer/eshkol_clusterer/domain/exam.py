"""An exam: its graded questions, and what the teacher wants to be sure of."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints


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


class Answers(NamedTuple):
    """Columns, with an entry for each answer."""

    question: Ints  # its position
    student: Ints  # a place in `Exam.students`
    wording: Ints  # a number below their count, shared by the answers that one mark settles
    score: Floats  # as shown, before the weight; NaN while its question has no marks
    in_doubt: Bools
    is_marked: Bools
    is_flagged: Bools  # it must be read before its student is settled
    is_disputed: Bools  # it is flagged because its markers differ
    turn: Ints  # its place in its question's own queue


@dataclass(frozen=True)
class ExamQuestion:
    scale: Floats
    weight: float
    ids: Sequence[str]
    answers: Answers
    chances: Floats  # (answers, levels) of those in doubt
    has_opinions: bool
    remaining: int = 0  # the marks that its own queue is expected to take, if that is known

    @property
    def is_graded(self) -> bool:
        return not np.isnan(self.answers.score).any()


@dataclass(frozen=True)
class Aim:
    boundaries: Floats  # ascending; each is met at or above it
    within: float | None
    read_failures: bool
    sides_only: bool


@dataclass(frozen=True)
class Exam:
    questions: Sequence[ExamQuestion]
    students: Sequence[str]
    given_points: Floats  # by student
    aim: Aim

    @cached_property
    def counted(self) -> dict[int, ExamQuestion]:
        return {p: question for p, question in enumerate(self.questions) if question.weight}

    @cached_property
    def starts(self) -> Ints:
        """Where each question's entries begin in `answers`; and last, their number."""
        return np.cumsum([0, *(len(q.ids) if q.weight else 0 for q in self.questions)])

    @cached_property
    def answers(self) -> Answers:
        """Those that count, question by question. A wording's number is one of its entries."""
        own = [
            q.answers._replace(wording=q.answers.wording + self.starts[position])
            for position, q in self.counted.items()
        ]
        return Answers(*map(np.concatenate, zip(_NO_ANSWERS, *own, strict=True)))

    def name(self, entry: int) -> tuple[int, str]:
        """Of one of `answers`: its question's position, and its id."""
        position = int(self.answers.question[entry])
        return position, self.questions[position].ids[entry - self.starts[position]]


_NO_ANSWERS = Answers(*(np.zeros(0, kind) for kind in "qqqd????q"))
