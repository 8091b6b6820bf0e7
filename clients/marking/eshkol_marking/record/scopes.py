"""What actions change: each question's work, and the exam's. docs/marks-file.md describes it.

A field that is a plain dict changes entry by entry, and any other changes whole. Entries are
frozen, so a draft need only copy the lists and dicts that hold them.
"""

import hashlib
from copy import copy
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from eshkol.opinions import Opinion
from eshkol.results import Model
from eshkol_common.scale import rubric_scale
from eshkol_common.text import duplicate_key, flat_key
from eshkol_marking.files.records import Row

TARGET = 0.9  # where she has set none
# Two destinations that are no gradebook column: what has been released, as totals or as bands.
TOTALS, BANDS = "#totals", "#bands"


def text_key(text: str) -> str:
    """What equal answers share."""
    return hashlib.sha256(duplicate_key(text).encode()).hexdigest()[:16]


def flat_text_key(text: str) -> str:
    """The key that a text has where its layout is lost: in some downloads, and in version 2."""
    return hashlib.sha256(flat_key(text).encode()).hexdigest()[:16]


def reference(row: Row) -> str:
    """Names one student's answer as it now reads, so that a mark cannot pass to a changed one."""
    return f"{text_key(row.answer)}:{row.id}"


def key_in(reference: str) -> str:
    return reference.partition(":")[0]


def id_in(reference: str) -> str:
    return reference.partition(":")[2]


def by_marker(marker: str, reference: str) -> str:
    """A key of her own, so that what two people say of one answer never meets."""
    return f"{hashlib.sha256(marker.encode()).hexdigest()[:12]}/{reference}"


def answer_in(key: str) -> str:
    return key.partition("/")[2]


class Entry(BaseModel):
    # A field that this release does not know would be ignored in silence.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Mark(Entry):
    score: float
    rubric: list[str] | None = None  # the items met
    unknown: list[str] = []  # the items not judged yet
    purpose: str = "teacher_choice"
    order: int = 0
    marker: str = ""
    is_delegated: bool = False  # a marker's, in a team. Any other is a lead's, and final


class Second(Mark):
    """Stands beside an answer's mark, and scores nobody."""

    # One of the first few; a blind check of a colleague's mark; or what the lead's mark replaced.
    why: Literal["start", "check", "replaced"] = "check"


class Referral(Entry):
    """A marker has asked the lead."""

    marker: str
    note: str = ""


class Accepted(Entry):
    """How a member stood when she last said that its group's feedback fits it."""

    score: float | None = None
    rubric: list[str] | None = None


class KeptGroup(Entry):
    name: str = ""
    feedback: str = ""
    members: dict[str, Accepted] = {}
    refused: list[str] = []
    proposed: list[str] = []  # those that are like an earlier class's members


class ProfileFeedback(Entry):
    missed: list[str]  # every other item is met
    feedback: str


class Cells(Entry):
    """A row's cells when they were last imported, so that each edit is imported once."""

    mark: float | None = None
    exported_mark: float | None = None
    feedback: str = ""
    exported_feedback: str = ""
    comment: str = ""
    exported_comment: str = ""
    items: dict[str, bool] = {}
    exported_items: dict[str, bool] = {}


class ReaderUsed(Entry):
    model: str
    prompt_version: str


class GraderUsed(Entry):
    version: str = ""
    model: Model | None = None


class Reason(Entry):
    """Why a score was what it was when released, on the scale of that time."""

    release: int
    score: float
    top: float
    marker: str = ""
    confidence: float = 1
    opinion: float | None = None  # the reader's
    # The nearest marked answers with this score and with more: each one's `text_key`, its mark,
    # and the rubric items that it meets and this one misses.
    cited: list[tuple[str, float, list[str]]] = Field(default_factory=list)
    same_count: int = 0  # how many there were to choose from
    more_count: int = 0


class Held(Entry):
    """A released score, on the present scale, which the grader may no longer move."""

    score: float
    source: str
    rubric: list[str] | None = None
    judged: list[str] | None = None
    review_reasons: list[str] = Field(default_factory=list)
    is_rough: bool = False  # it only had to settle a side
    reason: Reason | None = None  # an older file kept none


class Told(Entry):
    """What a destination last got: of one answer, or as a student's total or band."""

    score: float
    feedback: str = ""
    boundaries: list[float] = Field(default_factory=list)  # of a band


class Sent(Entry):
    """What was written to the LMS itself for one answer, on the LMS's own maximum."""

    attempt: str
    score: float
    feedback: str = ""
    # Until it has been read back: a fingerprint of what the LMS held, and may still hold.
    over: str = ""
    earlier_feedback: str = ""  # until then too


class Column(Entry):
    """A gradebook's column."""

    lms: str = ""
    out_of: float
    bands: list[float] = []  # their boundaries, if it holds bands and not totals
    questions: list[str] = []
    is_named: bool = False  # she chose its title
    number: int = 0  # the latest to be written has the highest
    last_changes: list[str] = []  # the students in its last file, if that held changes alone
    left_out: list[str] = []  # those who were ready, but whom the LMS could not be told of


class Scope(BaseModel):
    def draft(self) -> Self:
        """A copy that can be changed."""
        return self.model_copy(update={name: copy(value) for name, value in self})


class QuestionWork(Scope):
    """Answers are named by `reference`."""

    scale: list[float] | None = None
    rubric: dict[str, float] | None = None
    target: float | None = None
    at_least: bool = True
    prompt: str = ""
    guide: str = ""
    marks: dict[str, Mark] = {}  # equal answers follow these
    own_marks: dict[str, Mark] = {}  # for one student alone, over whatever the answer would get
    seconds: dict[str, Second] = {}  # these two are named by `by_marker`
    referred: dict[str, Referral] = {}
    sent_back: dict[str, bool] = {}  # marks that another person is to check
    comments: dict[str, str] = {}
    groups: dict[str, KeptGroup] = {}
    item_feedback: dict[str, str] = {}
    profile_feedback: list[ProfileFeedback] = []
    blank_feedback: str = ""
    apart: list[tuple[str, str]] = []  # never to be suggested as one group
    spot_check: list[str] = []
    asked: dict[str, str] = {}  # the purposes of marks still to come
    held: dict[str, Held] = {}
    upheld: dict[str, float] = {}  # the score that she declined in place of the held one
    told: dict[str, dict[str, Told]] = {}  # and then by destination
    sent: dict[str, Sent] = {}
    grader: GraderUsed = GraderUsed()  # of the latest release
    reader: ReaderUsed | None = None
    opinions: dict[str, dict[str, Opinion]] = {}  # by `text_key`, and then by guide and model
    read_again: list[str] = []  # the guides and models that have had their second reading
    cells: dict[str, dict[str, Cells]] = {}  # and then by file name
    roster: list[str] = []  # every answer, as the question was last opened
    inherited: bool = False  # it has taken over an earlier class's settings and feedback

    def levels(self) -> list[float] | None:
        """The scale that the teacher has set, directly or through a rubric."""
        return rubric_scale(list(self.rubric.values())) if self.rubric else self.scale

    def mark_on(self, answer: str) -> Mark | None:
        return self.own_marks.get(answer) or self.marks.get(answer)

    def decided(self) -> set[str]:
        """The answers that are marked or released."""
        return {*self.marks, *self.own_marks, *self.held}


class ExamWork(Scope):
    """Students are named by their keys."""

    boundaries: list[float] = []
    within: float | None = None
    aimed_at: list[str] = []  # the questions whose total those two are about
    aimed_out_of: float | None = None  # and the most that they then added up to
    read_failing: bool = False
    sides_only: bool = False
    weights: dict[str, float] = {}
    lms_counted: dict[str, bool] = {}
    assigned: dict[str, list[str]] = {}  # by marker, her questions. With none, she has them all
    releases: int = 0  # how many there have been
    told: dict[str, dict[str, Told]] = {}  # and then by destination
    columns: dict[str, Column] = {}  # by title
    written: list[str] = []  # the paths from here to the files that were made from this work
    downloads: list[str] = []  # the names of later files that open with this work
    earlier: str = ""  # the path from here to an earlier class's file
    roles: dict[int, str] | None = None  # what each column of the input is, where she has said
    forgotten: list[str] = []  # for each erased student, a hash by which to pass over their rows
