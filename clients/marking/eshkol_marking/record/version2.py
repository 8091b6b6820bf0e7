"""Marks files of versions 1 and 2, which held the present state. The second only added fields."""
# ruff: noqa: RUF012 (pydantic copies its defaults)

from typing import Any, Literal

from pydantic import JsonValue

from eshkol.opinions import Opinion
from eshkol.results import Model
from eshkol_marking.record import scopes
from eshkol_marking.record.scopes import Cells, Entry, ProfileFeedback, ReaderUsed


class Mark(scopes.Mark):
    alone: bool = False
    for_equals: "Mark | None" = None
    feedback: str = ""


class Group(Entry):
    name: str = ""
    feedback: str = ""
    members: dict[str, float | None] = {}
    refused: list[str] = []
    proposed: list[str] = []


class Note(Entry):
    name: str = ""
    feedback: str = ""
    score: float | None = None


class Link(Entry):
    first: str
    second: str
    together: bool


class Replaced(Entry):
    answer: str
    mark: Mark


class FormerScheme(Entry):
    scale: list[float]
    items: list[str] = []
    scores: list[float] = []  # what each level is now
    names: dict[str, str] = {}


class Question(Entry):
    revision: int = 0
    touched: JsonValue = None
    scale: list[float] | None = None
    rubric: dict[str, float] | None = None
    former: list[FormerScheme] = []
    target: float | None = None
    at_least: bool = True
    prompt: str = ""
    guide: str = ""
    marks: dict[str, Mark] = {}
    comments: dict[str, str] = {}
    groups: dict[str, Group] = {}
    item_feedback: dict[str, str] = {}
    profile_feedback: list[ProfileFeedback] = []
    spot_check: list[str] = []
    reopened: dict[str, int] = {}  # the last release that no longer holds the answer
    upheld: dict[str, float] = {}
    notes: dict[str, Note] = {}
    links: list[Link] = []
    reader: ReaderUsed | None = None
    opinions: dict[str, dict[str, Opinion]] = {}  # by guide and model, and then by text
    asked: dict[str, str] = {}
    cells: dict[str, dict[str, Cells]] = {}  # by file name, and then by answer
    replaced: list[Replaced] = []
    inherited: bool = False
    from_version_1: bool = False


class Released(Entry):
    score: float
    source: str
    feedback: str = ""
    carried_feedback: str = ""
    feedback_from: str | None = None
    rubric: list[str] | None = None
    judged: list[str] | None = None
    review_reasons: list[str] = []


class ReleasedQuestion(Entry):
    scale: list[float]
    items: list[str] = []
    version: str
    model: Model | None
    answers: dict[str, Released]  # those that were new or had changed


class Release(Entry):
    number: int
    time: str
    questions: dict[str, ReleasedQuestion]
    totals: dict[str, float]


class Gradebook(Entry):
    item: str
    out_of: float


class Exam(Entry):
    revision: int = 0
    touched: JsonValue = None
    boundaries: list[float] = []
    within: float | None = None
    aimed_at: list[str] = []
    aimed_out_of: float | None = None
    read_failing: bool = False
    weights: dict[str, float] = {}
    lms_counted: dict[str, bool] = {}
    grade_item: str = ""
    releases: dict[int, Release] = {}
    gradebooks: dict[int, Gradebook] = {}  # by the release that each took


class Step(Entry):
    number: int
    question: str | None
    code: str
    fields: dict[str, JsonValue] = {}
    answers: list[str] = []
    other: dict[str, Any]  # what undoing it, or redoing it, put in place; None removed an entry


class File(Entry):
    format: Literal["eshkol-marks"]
    version: int
    revision: int = 0
    questions: dict[str, Question] = {}
    exam: Exam = Exam()
    downloads: list[str] = []
    earlier: str = ""
    roles: dict[int, str] = {}
    done: list[Step] = []
    undone: list[Step] = []
