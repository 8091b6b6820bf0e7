"""A teacher's marks, as the mathematics sees them."""

from dataclasses import dataclass
from enum import Enum, auto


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
    met: tuple[bool, ...] = ()  # per rubric item, where there is a rubric
