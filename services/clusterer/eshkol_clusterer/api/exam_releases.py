"""ReleaseExam: each question's release, cut down to the students who are ready for it."""

from itertools import chain

from eshkol.v1 import exam_pb2 as pb
from eshkol.v1.results_pb2 import Release
from eshkol_clusterer.api.encoding import maker
from eshkol_clusterer.api.exams import totalled
from eshkol_clusterer.api.replies import followed_by, in_pieces
from eshkol_clusterer.domain.exam import Unsettled
from eshkol_common.errors import InputError, NotReadyError
from eshkol_serving import memory
from eshkol_serving.codecs import Pieces


def release_exam(request: pb.ReleaseExamRequest) -> Pieces:
    totals = totalled(request.exam)
    by_student = {total.student_id: total for total in totals}
    for name in (*request.also_ids, *request.held_back_ids):
        if name not in by_student:
            message = f"{name[:80]!r} is no student of this exam"
            raise InputError(message, "unknown_student", student=name[:80])
    students = {total.student_id for total in totals if total.settled} | set(request.also_ids)
    students -= set(request.held_back_ids)
    for name in sorted(students):
        if Unsettled.UNSCORED in by_student[name].unsettled:
            message = f"student {name[:80]!r} has an answer with no score: mark that question first"
            raise NotReadyError(message, "unscored", student=name[:80])
    size = sum(question.grades.release.ByteSize() for question in request.exam.questions)
    memory.need(3 * size, "its releases")
    releases = [_release(*numbered, students) for numbered in enumerate(request.exam.questions)]
    fields = {
        "totals": [total for total in totals if total.student_id in students],
        "waiting": [total for total in totals if total.student_id not in students],
    }
    listed = in_pieces(pb.ReleaseExamResponse, fields)
    pieces = (pb.ReleaseExamResponse(releases=[release]) for release in releases)
    whole = Pieces(size + listed.size, chain(pieces, listed.messages))
    return followed_by(whole, maker=maker(None))


def _release(position: int, question: pb.ExamQuestion, students: set[str]) -> Release:
    grades, counts = question.grades, question.weight or not question.HasField("weight")
    pairs = zip(grades.answers, question.student_ids, strict=True)
    ids = {answer.id for answer, student in pairs if counts and student in students}
    if not ids:
        return Release()
    if not grades.HasField("release"):
        message = f"question {position} has no release: grade it with include_release"
        raise InputError(message, "no_release", question=position)
    kept = [answer for answer in grades.release.answers if answer.answer_id in ids]
    return Release(answers=kept, maker=grades.release.maker)
