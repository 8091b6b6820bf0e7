"""Several questions that add up to each student's total."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from eshkol._answers import Index
from eshkol._calls import Call, Operation, awaitable, blocking
from eshkol._replies import optional
from eshkol._transport import Transport
from eshkol.errors import InputError, NotReadyError
from eshkol.options import enum_value, number, whole
from eshkol.question import BaseQuestion
from eshkol.results import ExamGrades, Grades, Release, Total
from eshkol.v1 import clusterer_pb2, results_pb2
from eshkol.v1 import exam_pb2 as pb

_TOTAL = pb.DESCRIPTOR.services_by_name["ExamService"].methods_by_name["TotalScores"]

# Gradings that the caller already has, one per question; None for one that has no marks yet.
Known = Sequence[Grades | None] | None


class BaseExam:
    def __init__(
        self,
        transport: Transport,
        questions: Iterable[BaseQuestion],
        students: Iterable[Iterable[Hashable]],
        settings: pb.TotalScoresRequest,
        weights: Iterable[float] | None,
        points: Mapping[Any, float],
    ) -> None:
        self._transport, self._settings, self._points = transport, settings, dict(points)
        self._questions = list(questions)
        # A list is kept, not copied, so that late answers' students can be appended to it.
        self._students = [own if isinstance(own, list) else list(own) for own in students]
        listed = [1] * len(self._questions) if weights is None else weights
        self._weights = [number(weight, "a weight") for weight in listed]
        self._graded: dict[int, tuple[object, Grades | None]] = {}
        for what, given in (("lists of students", self._students), ("weights", self._weights)):
            if len(given) != len(self._questions):
                message = f"there are {len(self._questions)} questions but {len(given)} {what}"
                raise InputError(message, "unequal_lengths")
        self._check()

    def _check(self) -> None:
        for position, (question, own) in enumerate(
            zip(self._questions, self._students, strict=True)
        ):
            if not question._work.scheme.levels:
                raise InputError(f"question {position} needs a scale or a rubric", "no_scale")
            if len(own) != (size := len(question._answers.ids)):
                message = f"question {position} has {size} answers but {len(own)} students"
                raise InputError(message, "unequal_lengths")
            if len(set(own)) < len(own):
                again = next(i for i, student in enumerate(own) if own.index(student) != i)
                message = f"answer {again} to question {position} is its student's second"
                raise InputError(message, "repeated_student", question=position, position=again)

    def _grade(self, *, grades: Known = None) -> Operation[ExamGrades]:
        """Each student's total, each question's grades, and about how many marks remain."""
        found, _ = yield from self._ask(grades)
        return found

    def _totals(self, *, grades: Known = None) -> Operation[Mapping[Hashable, Total]]:
        """By student. A question that has no marks yet adds nothing, and widens the interval."""
        return (yield from self._grade(grades=grades)).totals

    def _suggest(
        self, count: int = 5, *, exclude: Iterable[tuple[int, Index]] = (), grades: Known = None
    ) -> Operation[list[tuple[int, int]]]:
        """The (question's position, index) of the marks that settle the most students.

        They come from one question, and there are none when the exam is done.
        """
        if whole(count, "count") == 0:
            return []
        closed = [(q, self._questions[q]._answers.place(index)) for q, index in exclude]
        excluded = [{"question": q, "answer_id": str(index)} for q, index in closed]
        _, reply = yield from self._ask(grades, count=count, excluded=excluded)
        if reply.HasField("start"):
            position = reply.start.question
            open_elsewhere = [index for q, index in closed if q == position]
            question = self._questions[position]
            first = yield from question._suggest(reply.start.count, exclude=open_elsewhere)
            if first:
                return [(position, index) for index in first]
        return [(answer.question, int(answer.answer_id)) for answer in reply.suggestions]

    def _release(self) -> Operation[list[Release]]:
        """Release every settled student. Returns what is new or has changed, per question.

        With `sides_only` the scores are held, so that the band stays, but keep their doubts.
        """
        found = yield from self._grade()
        releases = []
        for question, own, weight, grades in zip(
            self._questions, self._students, self._weights, found.questions, strict=True
        ):
            settled = [index for index, student in enumerate(own) if found.totals[student].settled]
            made = Release({})
            if grades and weight:
                made = yield from question._release(settled)
            releases.append(made)
        return releases

    def _ask(
        self, known: Known, **asked: Any
    ) -> Operation[tuple[ExamGrades, pb.TotalScoresResponse]]:
        self._check()
        if known is None:
            known = []
            for position in range(len(self._questions)):
                known.append((yield from self._grade_one(position)))
        # Students go by number, since the caller's ids may be names.
        everyone = dict.fromkeys([*(s for own in self._students for s in own), *self._points])
        numbers = {student: str(place) for place, student in enumerate(everyone)}
        request = pb.TotalScoresRequest(**asked)
        request.MergeFrom(self._settings)
        for student, points in self._points.items():
            request.given_points[numbers[student]] = number(points, "a student's points")
        for question, own, weight, grades in zip(
            self._questions, self._students, self._weights, known, strict=True
        ):
            request.questions.add(
                grades=_grades_message(question._work.scheme.levels, len(own), grades),
                student_ids=[numbers[student] for student in own],
                weight=weight,
            )
        [reply] = yield [Call("clusterer", _TOTAL, request)]
        found = {
            t.student_id: Total(t.score, t.low, t.high, t.settled, optional(t, "band"))
            for t in reply.totals
        }
        totals = {student: found[number] for student, number in numbers.items()}
        risks = reply.expected_wrong_count, reply.expected_differing_count
        return ExamGrades(totals, list(known), reply.remaining_mark_count, *risks), reply

    def _grade_one(self, position: int) -> Operation[Grades | None]:
        """A question that has not changed is not graded again."""
        question = self._questions[position]
        yield from question._sender.fetch_vectors()
        state = question._work.state()  # now, since a mark may be given while the call is out
        if position not in self._graded or self._graded[position][0] != state:
            try:
                grades, _ = yield from question._graded(
                    question._work.settings, include_chances=True
                )
            except NotReadyError as error:
                if error.code != "no_marks":
                    raise
                grades = None
            self._graded[position] = state, grades
        return self._graded[position][1]


def _grades_message(
    scale: Sequence[float], size: int, grades: Grades | None
) -> clusterer_pb2.GradeAnswersResponse:
    """What TotalScores reads of a grading, with indexes for ids."""
    message = clusterer_pb2.GradeAnswersResponse(
        levels=[results_pb2.LevelOutlook(score=score) for score in scale]
    )
    if grades is None:
        message.answers.extend(results_pb2.GradedAnswer(id=str(index)) for index in range(size))
        return message
    if grades.reader:
        message.reader.weight = grades.reader.weight
    message.queue_ids.extend(map(str, grades.queue))
    message.remaining_mark_count = grades.remaining_marks
    for index, answer in enumerate(grades.answers):
        message.answers.add(
            id=str(index),
            score=answer.score,
            source=enum_value(results_pb2.Source, answer.source, "source"),
            review_reasons=[
                enum_value(results_pb2.ReviewReason, reason, "a review reason")
                for reason in answer.review_reasons
            ],
            released=answer.released,
            revised_score=grades.doubted.get(index),
            chances=answer.chances,
            equal_id=None if answer.equal is None else str(answer.equal),
        )
    return message


class Exam(BaseExam):
    """Made by `Client.exam`. Marks are given on its questions."""

    grade = blocking(BaseExam._grade)
    totals = blocking(BaseExam._totals)
    suggest = blocking(BaseExam._suggest)
    release = blocking(BaseExam._release)


class AsyncExam(BaseExam):
    """Made by `AsyncClient.exam`. Its methods are coroutines."""

    grade = awaitable(BaseExam._grade)
    totals = awaitable(BaseExam._totals)
    suggest = awaitable(BaseExam._suggest)
    release = awaitable(BaseExam._release)
