"""TotalScores, and what any call on an exam reads of it."""

from collections.abc import Callable, Sequence

import numpy as np

from eshkol.v1 import exam_pb2 as pb
from eshkol.v1 import results_pb2
from eshkol_clusterer.api.encoding import maker
from eshkol_clusterer.api.exam_markers import markers_of
from eshkol_clusterer.api.fields import Rows, count_in
from eshkol_clusterer.api.replies import followed_by, in_pieces
from eshkol_clusterer.arrays import Bools, Floats
from eshkol_clusterer.domain import scheme
from eshkol_clusterer.domain.exam import Aim, Answers, Exam, ExamQuestion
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
_MAX_POINTS = 1e6
_ANSWER_BYTES = 2000
_DISPUTED = results_pb2.REVIEW_REASON_MARKERS_DIFFER
# Flags that are about a question's own target, and say nothing of a student's side.
_DOUBTS = {results_pb2.REVIEW_REASON_UNCERTAIN, results_pb2.REVIEW_REASON_DRAFT}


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
    maxima = {name: _points(p, "a given maximum") for name, p in request.given_maxima.items()}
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
            _question(position, message, places, request.sides_only)
            for position, message in enumerate(request.questions)
        ]
        given = {name: _points(p, "given points") for name, p in request.given_points.items()}
        students = [*places, *sorted(given.keys() - places.keys())]
        points = np.array([given.get(student, 0.0) for student in students])
        return exams.total_scores(Exam(questions, students, points, _aim(request)))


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


def _question(
    position: int, message: pb.ExamQuestion, places: dict[str, int], sides_only: bool
) -> ExamQuestion:
    """`places` numbers the students as they appear."""
    graded, students = message.grades.answers[:], message.student_ids[:]
    if len(graded) != len(students):
        said = f"question {position} has {len(graded)} answers but {len(students)} students"
        raise InputError(said, "unequal_lengths")
    if "" in students or len(set(students)) < len(students):
        said = f"each answer to question {position} needs a student of its own"
        raise InputError(said, "repeated_student", question=position)
    Rows(ids := [answer.id for answer in graded])
    found = scheme.from_scale([level.score for level in message.grades.levels])
    turns = {name: turn for turn, name in enumerate(message.grades.queue_ids[:])}
    ignored = _DOUBTS if sides_only else set()
    levels: dict[float, float] = {}

    def what(answer: results_pb2.GradedAnswer) -> str:
        return f"answer {answer.id[:80]!r} to question {position}"

    def level(answer: results_pb2.GradedAnswer) -> float:
        if (score := answer.score) not in levels:
            levels[score] = found.on_scale(score, f"the score of {what(answer)}")
        return levels[score]

    scores = np.array([level(a) if a.HasField("score") else np.nan for a in graded])
    chances, in_doubt = _chances(graded, np.isnan(scores), found, what)
    reasons = [answer.review_reasons[:] for answer in graded]
    wordings = [answer.equal_id or name for answer, name in zip(graded, ids, strict=True)]
    # In the order of their names, so that the order of the rows settles no tie.
    numbers = {wording: number for number, wording in enumerate(sorted(set(wordings)))}
    answers = Answers(
        np.full(len(ids), position),
        np.array([places.setdefault(student, len(places)) for student in students], np.int64),
        np.array([numbers[wording] for wording in wordings], np.int64),
        scores,
        in_doubt,
        is_marked=np.array([a.source for a in graded]) == results_pb2.SOURCE_TEACHER,
        is_flagged=np.array([not ignored.issuperset(own) for own in reasons], np.bool_),
        is_disputed=np.array([_DISPUTED in own for own in reasons], np.bool_),
        turn=np.array([turns.get(name, len(turns)) for name in ids], np.int64),
    )
    return ExamQuestion(
        found.scale,
        _points(message.weight, "a weight", 0) if message.HasField("weight") else 1,
        ids,
        answers,
        chances,
        has_opinions=message.grades.reader.weight > 0.5,
        remaining=message.grades.remaining_mark_count,
    )


def _chances(
    graded: Sequence[results_pb2.GradedAnswer],
    is_unscored: Bools,
    found: scheme.Scheme,
    what: Callable[[results_pb2.GradedAnswer], str],
) -> tuple[Floats, Bools]:
    """And which answers are in doubt. The others' chances mean nothing."""
    levels = len(found.scale)
    even, in_doubt, rows = [1 / levels] * levels, np.ones(len(graded), np.bool_), []
    for place, (answer, has_none) in enumerate(zip(graded, is_unscored.tolist(), strict=True)):
        own = even if has_none else answer.chances[:]
        if not own and answer.HasField("revised_score"):  # an equal answer has that mark
            revised = found.on_scale(answer.revised_score, f"the revised score of {what(answer)}")
            own = (found.scale == revised).tolist()
        elif not own and (answer.released or answer.source != results_pb2.SOURCE_PREDICTED):
            own, in_doubt[place] = even, False
        rows.append(own if len(own) == levels else [0] * levels)
    chances = np.array(rows, np.float64).reshape(-1, levels)
    is_sound = np.asarray(((chances >= 0) & (chances < 2)).all(axis=1))
    is_sound[is_sound] = abs(chances[is_sound].sum(axis=1) - 1) < 0.01
    if not is_sound.all():
        answer = graded[int(is_sound.argmin())]
        message = f"{what(answer)} needs a chance for each score: grade with include_chances"
        raise InputError(message, "no_chances", answer=answer.id[:80])
    return chances / chances.sum(axis=1, keepdims=True), in_doubt
