"""TotalScores, and what any call on an exam reads of it."""

from collections.abc import Sequence

import numpy as np

from eshkol.v1 import exam_pb2 as pb
from eshkol_clusterer.api.encoding import maker
from eshkol_clusterer.api.exam_markers import markers_of
from eshkol_clusterer.api.exam_questions import points, read_question
from eshkol_clusterer.api.fields import count_in
from eshkol_clusterer.api.replies import followed_by, in_pieces
from eshkol_clusterer.domain.exam import Aim, Exam
from eshkol_clusterer.exams.queue import Round
from eshkol_clusterer.exams.totals import CHANCES_AT_ONCE
from eshkol_clusterer.service import exams
from eshkol_common.errors import InputError, check_limit
from eshkol_common.limits import MAX_LEVELS
from eshkol_serving import memory
from eshkol_serving.codecs import Pieces

MAX_QUESTIONS = 200
MAX_EXAM_ANSWERS = 200_000
MAX_BOUNDARIES = 100
_ANSWER_BYTES = 2000


def total_scores(request: pb.TotalScoresRequest) -> Pieces:
    found = _outcome(request)
    is_open = found.open_without({(a.question, a.answer_id) for a in request.excluded})
    count, size = count_in(request, "count", 2**32 - 1) or 5, request.round_size
    best = found.queue.next(is_open, count)
    rounds = found.queue.rounds(is_open, count, size) if size else ()
    named, start = map(found.exam.name, best.answers.tolist()), best.start
    fields = {
        "totals": _totals(request, found),
        "suggestions": [{"question": position, "answer_id": name} for position, name in named],
        "rounds": [_round(found.exam, one) for one in rounds],
    }
    return followed_by(
        in_pieces(pb.TotalScoresResponse, fields),
        start=pb.Start(question=start[0], count=start[1]) if start else None,
        remaining_mark_count=found.queue.remaining,
        expected_wrong_count=found.wrong,
        expected_differing_count=found.differing,
        maker=maker(None),
        **markers_of(request.questions),
    )


def totalled(request: pb.TotalScoresRequest) -> list[exams.Total]:
    return _totals(request, _outcome(request))


def _totals(request: pb.TotalScoresRequest, found: exams.Outcome) -> list[exams.Total]:
    maxima = {name: points(p, "a given maximum") for name, p in request.given_maxima.items()}
    unknown = dict.fromkeys(request.given_points)
    return found.totals(unknown | maxima, with_parts=not request.omit_parts)


def _outcome(request: pb.TotalScoresRequest) -> exams.Outcome:
    check_limit("questions", len(request.questions), MAX_QUESTIONS)
    size = sum(len(question.student_ids) for question in request.questions)
    check_limit("answers in the exam", size + len(request.given_points), MAX_EXAM_ANSWERS)
    memory.need(_ANSWER_BYTES * (size + len(request.given_points)), "its answers")
    with memory.briefly(_working_bytes(request.questions), "its work"):
        places: dict[str, int] = {}
        questions = [
            read_question(position, message, places, request.sides_only)
            for position, message in enumerate(request.questions)
        ]
        given = {name: points(p, "given points") for name, p in request.given_points.items()}
        students = [*places, *sorted(given.keys() - places.keys())]
        certain = np.array([given.get(student, 0.0) for student in students])
        return exams.total_scores(Exam(questions, students, certain, _aim(request)))


def _round(exam: Exam, found: Round) -> dict[str, object]:
    named = list(map(exam.name, found.answers.tolist()))
    position, lacking = found.start or (named[0][0], 0)
    return {"question": position, "answer_ids": [name for _, name in named], "start_count": lacking}


def _working_bytes(questions: Sequence[pb.ExamQuestion]) -> int:
    """Five copies of every answer's chances, ten of one question's, and a group's errors."""
    sizes = [len(question.student_ids) for question in questions]
    levels = min(max((len(q.grades.levels) for q in questions), default=0), MAX_LEVELS)
    errors = 4 * min(CHANCES_AT_ONCE, 20_000 * sum(sizes))
    return 8 * (levels * (5 * sum(sizes) + 10 * max(sizes, default=0)) + errors)


def _aim(request: pb.TotalScoresRequest) -> Aim:
    check_limit("boundaries", len(request.boundaries), MAX_BOUNDARIES)
    if request.read_failures and not request.boundaries:
        raise InputError("read_failures needs a boundary to fail at", "no_boundary")
    if request.sides_only and not request.boundaries:
        raise InputError("sides_only needs a boundary to have sides", "no_boundary")
    return Aim(
        np.unique([points(boundary, "a boundary") for boundary in request.boundaries]),
        points(request.within, "within", 0) if request.HasField("within") else None,
        request.read_failures,
        request.sides_only,
    )
