"""TotalScores, and what any call on an exam reads of it."""

import numpy as np

from eshkol.v1 import exam_pb2 as pb
from eshkol.v1 import results_pb2
from eshkol_clusterer.api.encoding import maker
from eshkol_clusterer.api.exam_markers import markers_of
from eshkol_clusterer.api.fields import Rows, count_in, optional
from eshkol_clusterer.api.replies import followed_by, in_pieces
from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain import scheme
from eshkol_clusterer.domain.exam import Aim, Exam, ExamAnswer, ExamQuestion
from eshkol_clusterer.exams.queue import Queue
from eshkol_clusterer.exams.totals import step_of
from eshkol_clusterer.service import exams
from eshkol_common.errors import InputError, check_limit
from eshkol_serving import memory
from eshkol_serving.codecs import Pieces

MAX_QUESTIONS = 200
MAX_EXAM_ANSWERS = 200_000
MAX_BOUNDARIES = 100
_MAX_POINTS = 1e6
_ANSWER_BYTES = 2000
# Flags that are about a question's own target, and say nothing of a student's side.
_DOUBTS = {results_pb2.REVIEW_REASON_UNCERTAIN, results_pb2.REVIEW_REASON_DRAFT}


def total_scores(request: pb.TotalScoresRequest) -> Pieces:
    totals, queue, wrong, differing = totalled(request)
    fields = {
        "totals": totals,
        "suggestions": [{"question": a.question, "answer_id": a.id} for a in queue.answers],
    }
    return followed_by(
        in_pieces(pb.TotalScoresResponse, fields),
        start=pb.Start(question=queue.start[0], count=queue.start[1]) if queue.start else None,
        remaining_mark_count=queue.remaining,
        expected_wrong_count=wrong,
        expected_differing_count=differing,
        maker=maker(None),
        **markers_of(request.questions),
    )


def totalled(request: pb.TotalScoresRequest) -> tuple[list[exams.Total], Queue, float, float]:
    check_limit("questions", len(request.questions), MAX_QUESTIONS)
    size = sum(len(question.student_ids) for question in request.questions)
    check_limit("answers in the exam", size + len(request.given_points), MAX_EXAM_ANSWERS)
    memory.need(_ANSWER_BYTES * (size + len(request.given_points)), "its answers")
    exam = Exam(
        [_question(*numbered, request.sides_only) for numbered in enumerate(request.questions)],
        {student: _points(p, "given points") for student, p in request.given_points.items()},
        _aim(request),
        {student: _points(p, "a given maximum") for student, p in request.given_maxima.items()},
    )
    excluded = {(answer.question, answer.answer_id) for answer in request.excluded}
    count = count_in(request, "count", 2**32 - 1) or 5
    # Each answer in doubt has a chance for every step of its question's range.
    steps = sum(
        np.ptp(q.scale) * q.weight * sum(answer.chances is not None for answer in q.answers)
        for q in exam.questions
    )
    with memory.briefly(8 * steps / step_of(exam.questions), "its work"):
        return exams.total_scores(exam, excluded, count, with_parts=not request.omit_parts)


def _points(value: float, what: str, least: float = -_MAX_POINTS) -> float:
    if not least <= value <= _MAX_POINTS:
        message = f"{what} must be from {least:,.0f} to {_MAX_POINTS:,.0f}, and is {value:g}"
        raise InputError(message, "bad_points", what=what, value=f"{value:g}")
    return value


def _aim(request: pb.TotalScoresRequest) -> Aim:
    check_limit("boundaries", len(request.boundaries), MAX_BOUNDARIES)
    if request.read_failures and not request.boundaries:
        raise InputError("read_failures needs a boundary to fail at", "no_boundary")
    if request.sides_only and not request.boundaries:
        raise InputError("sides_only needs a boundary to have sides", "no_boundary")
    return Aim(
        np.unique([_points(boundary, "a boundary") for boundary in request.boundaries]),
        _points(request.within, "within", 0) if request.HasField("within") else None,
        request.read_failures,
        request.sides_only,
    )


def _question(position: int, message: pb.ExamQuestion, sides_only: bool) -> ExamQuestion:
    graded, students = message.grades.answers, message.student_ids
    if len(graded) != len(students):
        said = f"question {position} has {len(graded)} answers but {len(students)} students"
        raise InputError(said, "unequal_lengths")
    if "" in students or len(set(students)) < len(students):
        said = f"each answer to question {position} needs a student of its own"
        raise InputError(said, "repeated_student", question=position)
    Rows([answer.id for answer in graded])
    found = scheme.from_scale([level.score for level in message.grades.levels])
    turns = {name: turn for turn, name in enumerate(message.grades.queue_ids)}
    ignored = _DOUBTS if sides_only else set()

    def read(answer: results_pb2.GradedAnswer, student: str) -> ExamAnswer:
        what, score = f"answer {answer.id[:80]!r} to question {position}", optional(answer, "score")
        return ExamAnswer(
            position,
            answer.id,
            student,
            answer.equal_id or answer.id,
            None if score is None else found.on_scale(score, f"the score of {what}"),
            _chances(answer, found, what),
            is_marked=answer.source == results_pb2.SOURCE_TEACHER,
            is_flagged=not ignored.issuperset(answer.review_reasons),
            turn=turns.get(answer.id, len(turns)),
            is_disputed=results_pb2.REVIEW_REASON_MARKERS_DIFFER in answer.review_reasons,
        )

    return ExamQuestion(
        found.scale,
        _points(message.weight, "a weight", 0) if message.HasField("weight") else 1,
        list(map(read, graded, students)),
        has_opinions=message.grades.reader.weight > 0.5,
        remaining=message.grades.remaining_mark_count,
    )


def _chances(answer: results_pb2.GradedAnswer, found: scheme.Scheme, what: str) -> Floats | None:
    levels = len(found.scale)
    if not answer.HasField("score"):
        return np.broadcast_to(1 / levels, levels)
    if not answer.chances and answer.HasField("revised_score"):  # an equal answer has that mark
        revised = found.on_scale(answer.revised_score, f"the revised score of {what}")
        return np.asarray(found.scale == revised, dtype=np.float64)
    if not answer.chances and (answer.released or answer.source != results_pb2.SOURCE_PREDICTED):
        return None
    chances = np.array(answer.chances)
    if len(chances) != levels or not (chances >= 0).all() or not abs(chances.sum() - 1) < 0.01:
        message = f"{what} needs a chance for each score: grade with include_chances"
        raise InputError(message, "no_chances", answer=answer.id[:80])
    return np.asarray(chances / chances.sum())
