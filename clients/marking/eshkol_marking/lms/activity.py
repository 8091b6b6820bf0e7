"""A quiz or an assignment as the LMS now holds it, in terms that every LMS shares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from eshkol_marking.files.cells import digest
from eshkol_marking.lms.address import Address
from eshkol_marking.wording import Notice

Progress = Callable[[int, int], None]  # how many students are done, and of how many

_SAME_SCORE = 5e-4  # an LMS rounds what it stores


@dataclass(frozen=True)
class Question:
    name: str  # empty if only its wording tells it from others
    wording: str
    out_of: float
    is_automatic: bool = False


@dataclass(frozen=True)
class Answer:
    score: float | None
    comment: str | None = ""  # None where the LMS will not show it
    # Where a comment is added to those that are there, and replaces none: their texts, by id.
    thread: Mapping[int, str] | None = None
    question: Question | None = None  # always known in a pull
    text: str = ""
    has_file: bool = False
    for_writing: Mapping[str, object] = field(default_factory=dict)

    @property
    def fingerprint(self) -> str:
        """Of all that a write would replace."""
        score = "" if self.score is None else f"{self.score:.4f}"
        return digest(f"{score} {plain(self.comment or '')}", 10)

    def has_score(self, score: float) -> bool:
        return self.score is not None and abs(self.score - score) < _SAME_SCORE

    def says(self, text: str) -> bool:
        said = [self.comment or ""] if self.thread is None else self.thread.values()
        return bool(text) and plain(text) in map(plain, said)


@dataclass(frozen=True)
class Attempt:
    """A student's latest that is finished."""

    student: str
    id: str  # another attempt, or other answers, have another
    identity: Mapping[str, str]
    answers: Mapping[str, Answer]  # by the LMS's id for the question
    shows_scores: bool = True  # to the student, as soon as they are written
    shows_feedback: bool = True
    fudge: float = 0  # points that Canvas adds to the questions' own
    obstacle: str = ""  # the code of why nothing can be written
    aside: str = ""  # the code of why the gradebook does not show this attempt's total
    for_writing: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Mark:
    question: str
    score: float
    feedback: str | None  # None leaves the comment as it is
    earlier: str = ""  # a comment of Eshkol's that this one takes the place of


class Activity(Protocol):
    address: Address
    notices: list[Notice]  # about the last reading

    @property
    def title(self) -> str: ...

    def read(self, progress: Progress, *, with_questions: bool) -> list[Attempt]:
        """Of each student whom she may grade."""

    def read_again(self, student: str, attempt: str) -> Attempt | None:
        """This student's latest, which may no longer be that one."""

    def write(self, attempt: Attempt, marks: Sequence[Mark], fudge: float) -> str:
        """The code of why the LMS refused, if it did. It may also store nothing, and not say so."""


def plain(comment: str) -> str:
    """What is the same in a comment however an LMS stores it."""
    return " ".join(comment.replace("\u2060", "").split())
