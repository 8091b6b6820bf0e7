"""Moodle's quizzes, through the plug-in in deploy/moodle."""

from collections.abc import Sequence

from pydantic import BaseModel

from eshkol_marking.lms.activity import Answer, Attempt, Mark, Progress, Question
from eshkol_marking.lms.address import Address
from eshkol_marking.lms.line import Line
from eshkol_marking.lms.moodle_calls import as_text, call
from eshkol_marking.wording import Notice, Refusal

_STATUSES = {"saved": "", "newer": "newer", "gone": "gone", "changed": "changed"}
_SAME_TOTAL = 0.005


class _Given(BaseModel):
    slot: int
    number: str
    questionid: int
    isessay: bool
    wording: str
    wordingformat: int
    text: str
    format: int
    hasfiles: bool
    maxmark: float
    mark: float | None
    comment: str
    commentformat: int
    sequence: int


class _Attempt(BaseModel):
    id: int
    student: str
    name: str
    email: str
    idnumber: str
    showsmarks: bool
    showscomments: bool
    total: float | None
    kept: float | None
    isfixed: bool
    answers: list[_Given]


class _Page(BaseModel):
    name: str
    next: int
    students: int
    attempts: list[_Attempt]


class _Saved(BaseModel):
    status: str


class Quiz:
    def __init__(self, line: Line, address: Address) -> None:
        self._line, self.address, self.title = line, address, ""
        self.notices: list[Notice] = []

    def read(self, progress: Progress, *, with_questions: bool) -> list[Attempt]:
        found: dict[str, Attempt] = {}  # one who finishes again meanwhile is on a later page too
        after = 0
        while True:
            page = call(self._line, "quiz_eshkol_read", _Page, cmid=self.address.id, after=after)
            found |= {one.student: _attempt(one) for one in page.attempts}
            progress(len(found), page.students)
            if page.next <= after:
                break
            after = page.next
        self.title, others = page.name, page.students - len(found)
        self.notices = [Notice("lms_other_groups", count=others)] if others > 0 else []
        return list(found.values())

    def read_again(self, student: str, attempt: str) -> Attempt | None:
        page = call(self._line, "quiz_eshkol_read", _Page, cmid=self.address.id, attemptid=attempt)
        return next((_attempt(one) for one in page.attempts if one.student == student), None)

    def write(self, attempt: Attempt, marks: Sequence[Mark], fudge: float) -> str:
        given = [
            {**attempt.answers[m.question].for_writing, "mark": m.score, "comment": m.feedback}
            for m in marks
        ]
        where = {"cmid": self.address.id, "attemptid": attempt.id}
        try:
            saved = call(self._line, "quiz_eshkol_save", _Saved, **where, marks=given)
        except Refusal as refusal:
            if refusal.code != "lms_moodle_error":
                raise
            return "refused"
        return _STATUSES.get(saved.status, "refused")


def _attempt(one: _Attempt) -> Attempt:
    answers: dict[str, Answer] = {}
    for given in one.answers:
        key = str(given.questionid)
        answers[f"{key}/{given.slot}" if key in answers else key] = _answer(given)
    aside = ""
    if one.isfixed:
        aside = "overridden"
    elif one.total is None:
        aside = "unmarked"
    elif one.kept is None or abs(one.kept - one.total) >= _SAME_TOTAL:
        aside = "other_attempt"
    identity = {"name": one.name, "email": one.email, "id_number": one.idnumber}
    return Attempt(
        *(one.student, str(one.id), {key: text for key, text in identity.items() if text}, answers),
        shows_scores=one.showsmarks,
        shows_feedback=one.showscomments,
        aside=aside,
    )


def _answer(given: _Given) -> Answer:
    text, shows_file = as_text(given.text, given.format)
    wording, _ = as_text(given.wording, given.wordingformat)
    return Answer(
        given.mark,
        as_text(given.comment, given.commentformat)[0],
        question=Question(given.number, wording, given.maxmark, not given.isessay),
        text=text,
        has_file=shows_file or given.hasfiles,
        for_writing={"slot": given.slot, "sequence": given.sequence},
    )
