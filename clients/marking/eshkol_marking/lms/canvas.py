"""Canvas's Classic Quizzes, and its assignments with online text."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from eshkol_common.markup import html_to_text, read_html
from eshkol_marking.files.cells import format_number
from eshkol_marking.files.layouts.attempts import question_name
from eshkol_marking.lms import canvas_replies as replies
from eshkol_marking.lms.activity import Activity, Answer, Attempt, Mark, Progress, Question, plain
from eshkol_marking.lms.address import Address
from eshkol_marking.lms.canvas_calls import Calls
from eshkol_marking.lms.line import Line
from eshkol_marking.wording import Notice, Refusal

_ROUTES = (
    "GET|/quizzes/:id",
    "GET|/quizzes/:quiz_id/questions",
    "PUT|/quizzes/:quiz_id/submissions/:id",
    "GET|/assignments/:id",
    "GET|/assignments/:assignment_id/submissions",
    "GET|/assignments/:assignment_id/submissions/:user_id",
    "PUT|/assignments/:assignment_id/submissions/:user_id",
    "DELETE|/assignments/:assignment_id/submissions/:user_id/comments/:id",
)
SCOPES = [f"url:{route.replace('|', '|/api/v1/courses/:course_id')}" for route in _ROUTES]

_VERSION = re.compile(r"[?&]version=(\d+)")
_MARKUP = re.compile(r"<(?=[a-z/!?])|&(?=#?\w+;)", re.IGNORECASE)
_ESSAY, _SHORT = "essay_question", "short_answer_question"
_SAME_TOTAL = 0.005


def open_activity(line: Line, address: Address) -> Activity:
    calls = Calls(line, address.course)
    if not address.is_quiz:
        assignment = calls.get(f"/assignments/{address.id}", replies.Assignment)
        if assignment.is_quiz_lti_assignment:
            raise Refusal("lms_new_quizzes")
        if not assignment.quiz_id:
            return _Assignment(calls, address, assignment)
        address = replace(address, is_quiz=True, id=str(assignment.quiz_id))
    quiz = calls.get(f"/quizzes/{address.id}", replies.Quiz)
    if quiz.quiz_type != "assignment" or not quiz.assignment_id:
        raise Refusal("lms_not_graded", title=quiz.title)
    assignment = calls.get(f"/assignments/{quiz.assignment_id}", replies.Assignment)
    return _Quiz(calls, address, assignment, hides_results=quiz.hide_results == "always")


class _Submissions(ABC):
    """A quiz's attempts are reached through its assignment's submissions too."""

    _includes: str

    def __init__(self, calls: Calls, address: Address, assignment: replies.Assignment) -> None:
        self._calls, self.address, self._assignment = calls, address, assignment
        self._path, self.title = f"/assignments/{assignment.id}/submissions", assignment.name
        self.notices: list[Notice] = []

    def read(self, progress: Progress, *, with_questions: bool) -> list[Attempt]:
        query = {"include[]": [self._includes, "user"]}
        listed = self._calls.each(self._path, replies.Submission, query)
        everyone = {one.user_id: one for one in listed}  # a page may repeat the last one's end
        if any(self._includes not in one.model_fields_set for one in everyone.values()):
            raise Refusal("lms_no_includes")
        found = []
        for done, submission in enumerate(everyone.values(), 1):
            found.append(self._attempt(submission, with_questions))
            progress(done, len(everyone))
        return list(filter(None, found))

    def read_again(self, student: str, attempt: str) -> Attempt | None:
        try:
            query = {"include[]": self._includes}
            submission = self._calls.get(f"{self._path}/{int(student)}", replies.Submission, query)
        except Refusal as refusal:
            if refusal.code == "lms_not_found":
                return None
            raise
        return self._attempt(submission, with_questions=False)

    @abstractmethod
    def _attempt(self, submission: replies.Submission, with_questions: bool) -> Attempt | None: ...

    def _without_answers(self, submission: replies.Submission, number: int) -> Attempt:
        user, student = submission.user or replies.User(), str(submission.user_id)
        named = {"name": user.name, "username": user.login_id, "id_number": user.sis_user_id}
        shown = {k: v for k, v in named.items() if v and not self._assignment.anonymous_grading}
        is_shown = bool(submission.posted_at) or not self._assignment.post_manually
        return Attempt(
            *(student, str(number), shown | {"canvas_id": student}, {}),
            shows_scores=is_shown,
            shows_feedback=is_shown,
            obstacle="excused" if submission.excused else "",
        )


class _Quiz(_Submissions):
    _includes = "submission_history"

    def __init__(
        self, calls: Calls, address: Address, assignment: replies.Assignment, *, hides_results: bool
    ) -> None:
        super().__init__(calls, address, assignment)
        self._hides_results = hides_results

    def write(self, attempt: Attempt, marks: Sequence[Mark], fudge: float) -> str:
        questions = {
            mark.question: {"score": mark.score}
            | ({} if mark.feedback is None else {"comment": mark.feedback})
            for mark in marks
        }
        # Canvas takes `attempt` for a version. With no fudge, it would use the newest attempt's.
        scores = {"attempt": attempt.for_writing["version"], "fudge_points": fudge}
        path = f"/quizzes/{self.address.id}/submissions/{attempt.for_writing['id']}"
        body = {"quiz_submissions": [scores | {"questions": questions}]}
        return self._calls.change("PUT", path, body)

    def _attempt(self, submission: replies.Submission, with_questions: bool) -> Attempt | None:
        history = submission.submission_history or []
        finished = [v for v in history if v and v.attempt and isinstance(v.submission_data, list)]
        if not finished:
            return None
        latest = max(finished, key=lambda v: (v.attempt, _number(v)))
        assert latest.attempt
        assert isinstance(latest.submission_data, list)
        found, version = (
            self._without_answers(submission, latest.attempt),
            _version(latest, history),
        )
        asked = self._questions(latest) if with_questions else {}
        total = latest.score or 0
        is_kept = abs((submission.given_score or 0) - total) < _SAME_TOTAL
        fudge = round(total - sum(given.points or 0 for given in latest.submission_data), 4)
        return replace(
            found,
            answers={
                str(given.question_id): _answer(given, asked.get(given.question_id))
                for given in latest.submission_data
            },
            shows_feedback=found.shows_feedback and not self._hides_results,
            fudge=fudge if abs(fudge) >= _SAME_TOTAL else 0,
            obstacle=found.obstacle or ("" if version else "no_version"),
            aside=(
                "unmarked"
                if any(given.correct == "undefined" for given in latest.submission_data)
                else ("" if is_kept else "other_attempt")
            ),
            for_writing={"id": latest.id, "version": version},
        )

    def _questions(self, version: replies.Version) -> dict[int, Question]:
        """A group draws other questions for each attempt, at the group's points."""
        query = {"quiz_submission_id": version.id, "quiz_submission_attempt": version.attempt}
        found = {}
        for one in self._calls.each(
            f"/quizzes/{self.address.id}/questions", replies.Question, query
        ):
            if one.question_type in (_ESSAY, _SHORT) and one.points_possible:
                wording = html_to_text(one.question_text or "")
                name = question_name(f"{one.id}: {wording}")  # as in Canvas's own download
                is_short = one.question_type == _SHORT
                found[one.id] = Question(name, wording, one.points_possible, is_short)
        return found


def _answer(given: replies.Given, question: Question | None) -> Answer:
    text, has_file = given.text or "", False
    if question and not question.is_automatic:
        text, has_file = read_html(text)
    score = None if given.correct == "undefined" else given.points
    return Answer(score, given.more_comments or "", None, question, text, has_file)


def _number(version: replies.Version) -> int:
    return int(found[1]) if (found := _VERSION.search(version.preview_url or "")) else 0


def _version(latest: replies.Version, history: Sequence[replies.Version | None]) -> int | None:
    """Anonymous grading hides the numbers, and an old Canvas gives every entry the same one."""
    numbers = [_number(version) for version in history if version]
    if all(numbers) and len(set(numbers)) == len(numbers):
        return _number(latest)
    attempts = {version.attempt for version in history if version}
    return latest.attempt if attempts == set(range(1, len(history) + 1)) else None


class _Assignment(_Submissions):
    _includes = "submission_comments"

    def __init__(self, calls: Calls, address: Address, assignment: replies.Assignment) -> None:
        super().__init__(calls, address, assignment)
        if "online_text_entry" not in assignment.submission_types:
            raise Refusal("lms_no_online_text", title=self.title)
        if not assignment.points_possible or assignment.grading_type in ("pass_fail", "not_graded"):
            raise Refusal("lms_not_graded", title=self.title)
        if assignment.group_category_id and not assignment.grade_group_students_individually:
            raise Refusal("lms_group_work", title=self.title)
        if assignment.moderated_grading:
            raise Refusal("lms_moderated", title=self.title)
        wording = html_to_text(assignment.description or "") or self.title
        self._question = Question("1", wording, assignment.points_possible)

    def write(self, attempt: Attempt, marks: Sequence[Mark], fudge: float) -> str:
        [mark], path = marks, f"{self._path}/{attempt.student}"
        for number, text in (attempt.answers[mark.question].thread or {}).items():
            is_outdated = mark.earlier and plain(text) == plain(mark.earlier)
            if is_outdated and (
                refused := self._calls.change("DELETE", f"{path}/comments/{number}")
            ):
                return refused
        body: dict[str, object] = {
            "submission": {"posted_grade": format_number(mark.score)},
            "prefer_points_over_scheme": True,
        }
        if mark.feedback:
            # An invisible joiner keeps `a<b` as it is, whether Canvas takes it for text or HTML.
            text = _MARKUP.sub("\\g<0>\u2060", mark.feedback)
            body["comment"] = {"text_comment": text, "attempt": int(attempt.id)}
        return self._calls.change("PUT", path, body)

    def _attempt(self, submission: replies.Submission, with_questions: bool) -> Attempt | None:
        if not (submission.attempt and submission.submission_type):
            return None
        is_text = submission.submission_type == "online_text_entry"
        text, has_file = read_html(submission.body or "") if is_text else ("", True)
        thread = {
            comment.id: comment.comment or ""
            for comment in submission.submission_comments
            if comment.author_id != submission.user_id
        }
        # An earlier attempt's grade stays until this one is given its own.
        is_earlier = submission.grade_matches_current_submission is False
        score = None if is_earlier else submission.given_score
        answer = Answer(score, "", thread, self._question, text, has_file)
        return replace(self._without_answers(submission, submission.attempt), answers={"1": answer})
