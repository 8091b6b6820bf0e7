"""The marks file's content. docs/marks-file.md describes it; later releases must still read it.

Entries are frozen, so a copy of the work need only copy its lists and mappings.
"""

import hashlib
import secrets
from copy import copy
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from eshkol.opinions import Opinion
from eshkol.results import Model
from eshkol_common.scale import rubric_scale
from eshkol_common.text import duplicate_key
from eshkol_marking.files.records import Row

VERSION = 2
TARGET = 0.9  # where she has set none


def wording(text: str) -> str:
    """What equal answers share."""
    return hashlib.sha256(duplicate_key(text).encode()).hexdigest()[:16]


def reference(row: Row) -> str:
    """Names one student's answer as it now reads, so that a mark cannot pass to a changed one."""
    return f"{wording(row.answer)}:{row.id}"


def wording_in(reference: str) -> str:
    return reference.partition(":")[0]


def id_in(reference: str) -> str:
    return reference.partition(":")[2]


def new_group_id() -> str:
    return secrets.token_hex(4)


class _Strict(BaseModel):
    # A field that this release does not know would be lost at the next save.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def draft(self) -> Self:
        """A copy that can be changed."""
        return self.model_copy(update={name: copy(value) for name, value in self})


class _Entry(_Strict):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Mark(_Entry):
    score: float
    rubric: list[str] | None = None  # the items met
    unknown: list[str] = []  # the items not judged yet
    alone: bool = False
    for_equals: "Mark | None" = None  # the earlier mark, which goes on serving the other answers
    feedback: str = ""  # from a file's `feedback` column
    purpose: str = "teacher_choice"
    order: int = 0
    marker: str = ""


class KeptGroup(_Entry):
    name: str = ""
    feedback: str = ""
    members: dict[str, float | None] = {}  # each with the score that it had when accepted
    refused: list[str] = []
    proposed: list[str] = []  # from version 1, or from an earlier class


class ProfileFeedback(_Entry):
    missed: list[str]  # every other item is met
    feedback: str


class Note(_Entry):
    """From a file's `feedback` column, for the suggested group that holds an answer."""

    name: str = ""
    feedback: str = ""
    score: float | None = None


class Link(_Entry):
    first: str
    second: str
    together: bool


class Cells(_Entry):
    """A row's cells when they were last imported, so that each edit is imported once."""

    mark: float | None = None
    exported_mark: float | None = None
    feedback: str = ""
    exported_feedback: str = ""
    comment: str = ""
    exported_comment: str = ""
    items: dict[str, bool] = {}
    exported_items: dict[str, bool] = {}

    @property
    def exported(self) -> tuple[object, ...]:
        return (
            self.exported_mark,
            self.exported_feedback,
            self.exported_comment,
            self.exported_items,
        )


class Replaced(_Entry):
    answer: str
    mark: Mark


class FormerScheme(_Entry):
    """A scale or rubric that has been changed, so that what was released under it can follow."""

    scale: list[float]
    items: list[str] = []
    scores: list[float] = []  # what each level is now; none if she chose to mark again
    names: dict[str, str] = {}  # what each item that is left is now called


class ReaderUsed(_Entry):
    model: str
    prompt_version: str


class Scope(_Strict):
    """A part of the work that has a history of its own."""

    # What an action can change, and undo restores: entry by entry, or whole.
    ENTRIES: ClassVar[tuple[str, ...]]
    SETTINGS: ClassVar[tuple[str, ...]]

    revision: int = 0  # the file's, at the latest action here
    touched: dict[str, tuple[int, str]] = {}  # when each entry last changed, and who saw it happen


class QuestionWork(Scope):
    """Answers are named by `reference`."""

    ENTRIES = ("marks", "comments", "groups", "item_feedback", "notes", "reopened", "upheld")
    SETTINGS = (
        *("scale", "rubric", "target", "at_least", "prompt", "guide"),
        *("profile_feedback", "spot_check", "former"),
    )

    scale: list[float] | None = None
    rubric: dict[str, float] | None = None
    former: list[FormerScheme] = []
    target: float | None = None
    at_least: bool = True
    prompt: str = ""
    guide: str = ""
    marks: dict[str, Mark] = {}
    comments: dict[str, str] = {}
    groups: dict[str, KeptGroup] = {}
    item_feedback: dict[str, str] = {}
    profile_feedback: list[ProfileFeedback] = []
    spot_check: list[str] = []
    reopened: dict[str, int] = {}  # the last release that no longer holds the answer
    upheld: dict[str, float] = {}  # the score that she declined in place of the released one
    notes: dict[str, Note] = {}
    links: list[Link] = []
    reader: ReaderUsed | None = None
    opinions: dict[str, dict[str, Opinion]] = {}  # by guide and model, and then by `wording`
    asked: dict[str, str] = {}  # the purposes of marks still to come
    cells: dict[str, dict[str, Cells]] = {}  # by file name
    replaced: list[Replaced] = []
    inherited: bool = False  # it has taken over an earlier class's settings and feedback
    from_version_1: bool = False  # its notes and shared feedback have yet to become kept groups

    def levels(self) -> list[float] | None:
        """The scale that the teacher has set, directly or through a rubric."""
        return rubric_scale(list(self.rubric.values())) if self.rubric else self.scale

    def next_order(self) -> int:
        return max((mark.order for mark in self.marks.values()), default=0) + 1


class Released(_Entry):
    score: float
    source: str
    feedback: str = ""
    carried_feedback: str = ""
    feedback_from: str | None = None
    rubric: list[str] | None = None
    judged: list[str] | None = None
    review_reasons: list[str] = []
    text_hash: str = ""


class ReleasedQuestion(_Entry):
    scale: list[float]
    items: list[str] = []
    version: str
    model: Model | None
    answers: dict[str, Released]  # those that are new or changed since the release before


class Release(_Entry):
    number: int
    time: str
    questions: dict[str, ReleasedQuestion]
    totals: dict[str, float]  # by student's key, where new or changed
    sides_only: bool = False  # then the totals are bands, and the scores are rough


class Gradebook(_Entry):
    item: str
    out_of: float
    sides_only: bool = False


class ExamWork(Scope):
    ENTRIES = ("weights", "lms_counted", "releases")
    SETTINGS = (
        *("boundaries", "within", "aimed_at", "aimed_out_of"),
        *("read_failing", "sides_only", "grade_item"),
    )

    boundaries: list[float] = []
    within: float | None = None
    aimed_at: list[str] = []  # the questions whose total those two are about
    aimed_out_of: float | None = None  # and the most that they then added up to
    read_failing: bool = False
    sides_only: bool = False
    weights: dict[str, float] = {}
    lms_counted: dict[str, bool] = {}
    grade_item: str = ""
    releases: dict[str, Release] = {}  # by number
    gradebooks: dict[str, Gradebook] = {}  # by the number of the release that each took

    def in_order(self) -> list[Release]:
        return sorted(self.releases.values(), key=lambda release: release.number)

    def holding(self) -> list[Release]:
        """A release of bands alone holds nothing once she wants the totals."""
        return [r for r in self.in_order() if self.sides_only or not r.sides_only]


class Action(_Entry):
    number: int  # the file's revision when it was last done or undone
    question: str | None  # or the exam
    code: str
    fields: dict[str, JsonValue] = {}
    answers: list[str] = []
    other: dict[str, Any]  # what undoing it, or redoing it, puts in place


class Work(_Strict):
    format: Literal["eshkol-marks"]
    version: int
    revision: int = 0
    questions: dict[str, QuestionWork] = {}
    exam: ExamWork = ExamWork()
    downloads: list[str] = []  # the names of later files that open with this work
    earlier: str = ""  # the path from here to an earlier class's file
    roles: dict[int, str] = {}  # what each column of the input is, where she has said
    done: list[Action] = []
    undone: list[Action] = []

    def of(self, question: str) -> QuestionWork:
        return self.questions.get(question) or QuestionWork()
