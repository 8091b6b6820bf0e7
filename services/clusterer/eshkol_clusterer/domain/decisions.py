"""What the teacher has decided, besides the marks that the grader learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from eshkol_clusterer.domain.marks import Mark


@dataclass(frozen=True)
class KeptGroup:
    id: str
    feedback: str
    members: Mapping[int, float | None]  # per row, its score when it was accepted
    refused: Sequence[int]
    met: Mapping[int, frozenset[str]]  # per row, its rubric items then, where they are known


@dataclass(frozen=True)
class Pattern:
    """Feedback for each answer that meets some rubric items and misses others."""

    met: frozenset[str]
    missed: frozenset[str]
    feedback: str


@dataclass(frozen=True)
class Decisions:
    alone: Mapping[int, Mark] = field(default_factory=dict)  # by row: marks for one student
    comments: Mapping[int, str] = field(default_factory=dict)  # by row
    kept: Sequence[KeptGroup] = ()
    patterns: Sequence[Pattern] = ()  # each rubric item's, and then each profile's
    blank_feedback: str = ""
