"""The fields of Canvas's replies that Eshkol reads."""

from typing import Any

from pydantic import BaseModel


class Quiz(BaseModel):
    title: str
    quiz_type: str = "assignment"
    assignment_id: int | None = None
    hide_results: str | None = None


class Assignment(BaseModel):
    id: int
    name: str
    description: str | None = None
    points_possible: float | None = None
    grading_type: str = "points"
    submission_types: list[str] = []
    quiz_id: int | None = None
    is_quiz_lti_assignment: bool = False
    post_manually: bool = False
    anonymous_grading: bool = False
    moderated_grading: bool = False
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = None


class Question(BaseModel):
    id: int
    question_type: str
    question_text: str | None = None
    points_possible: float | None = None


class Given(BaseModel):
    question_id: int
    text: str | None = None
    points: float | None = None
    correct: bool | str | None = None
    more_comments: str | None = None


class Version(BaseModel):
    """One saved state of a quiz's attempt. A regrade saves another."""

    id: int
    attempt: int | None = None
    score: float | None = None
    preview_url: str | None = None
    submission_data: list[Given] | dict[str, Any] | None = None  # a list once it is finished


class User(BaseModel):
    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None


class Comment(BaseModel):
    id: int
    author_id: int | None = None
    comment: str | None = None


class Submission(BaseModel):
    user_id: int
    user: User | None = None
    attempt: int | None = None
    submission_type: str | None = None
    body: str | None = None
    score: float | None = None
    entered_score: float | None = None  # before any deduction for lateness
    grade_matches_current_submission: bool | None = None
    excused: bool | None = None
    posted_at: str | None = None
    submission_history: list[Version | None] | None = None
    submission_comments: list[Comment] = []

    @property
    def given_score(self) -> float | None:
        return self.score if self.entered_score is None else self.entered_score
