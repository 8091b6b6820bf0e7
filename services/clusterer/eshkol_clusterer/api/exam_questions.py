"""Reads one graded question of an exam into columns."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from eshkol.v1 import exam_pb2 as pb
from eshkol.v1 import results_pb2
from eshkol_clusterer.api.fields import Rows
from eshkol_clusterer.arrays import Bools, Floats
from eshkol_clusterer.domain import scheme
from eshkol_clusterer.domain.exam import Answers, ExamQuestion
from eshkol_common.errors import InputError
from eshkol_serving.cache import Cache

_MAX_POINTS = 1e6
_DISPUTED = results_pb2.REVIEW_REASON_MARKERS_DIFFER
# Flags that are about a question's own target, and say nothing of a student's side.
_DOUBTS = {results_pb2.REVIEW_REASON_UNCERTAIN, results_pb2.REVIEW_REASON_DRAFT}
# A mark changes one question, and the others come again as they were.
_read: Cache[ExamQuestion] = Cache(
    32 << 20, lambda q: q.chances.nbytes + 4 * sum(map(len, q.ids)) + 150 * len(q.ids) + 2000
)


def points(value: float, what: str, least: float = -_MAX_POINTS) -> float:
    if not least <= value <= _MAX_POINTS:
        message = f"{what} must be from {least:,.0f} to {_MAX_POINTS:,.0f}, and is {value:g}"
        raise InputError(message, "bad_points", what=what, value=f"{value:g}")
    return value


def read_question(
    position: int, message: pb.ExamQuestion, places: dict[str, int], sides_only: bool
) -> ExamQuestion:
    """`places` numbers the students as they appear."""
    key = position, sides_only, hashlib.sha256(message.SerializeToString()).digest()
    found = _read.get(key, lambda: _question(position, message, sides_only))
    students = [places.setdefault(student, len(places)) for student in message.student_ids[:]]
    return replace(found, answers=found.answers._replace(student=np.array(students, np.int64)))


def _question(position: int, message: pb.ExamQuestion, sides_only: bool) -> ExamQuestion:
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
        np.arange(len(ids)),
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
        points(message.weight, "a weight", 0) if message.HasField("weight") else 1,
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
