"""Several questions that add up to each student's total."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

from eshkol._answers import Index
from eshkol._calls import Call, Operation, awaitable, blocking
from eshkol._releases import release_from
from eshkol._replies import marker, optional
from eshkol._transport import Transport
from eshkol.errors import InputError, NotReadyError
from eshkol.options import enum_name, enum_value, number, whole
from eshkol.question import BaseQuestion
from eshkol.results import ExamGrades, Grades, Part, Release, Round, Total
from eshkol.v1 import clusterer_pb2, results_pb2
from eshkol.v1 import exam_pb2 as pb

_CALLS = pb.DESCRIPTOR.services_by_name["ExamService"].methods_by_name

# Gradings that the caller already has, one per question; None for one that has no marks yet.
Known = Sequence[Grades | None] | None


class _Sent(NamedTuple):
    """What is made of a question's grades. A mark leaves the other questions' as they were."""

    settings: object
    grades: Grades | None
    message: clusterer_pb2.GradeAnswersResponse
    parts: list[Part]  # they only repeat the request, so they are not sent back


_SENT = WeakKeyDictionary[BaseQuestion, _Sent]()


class BaseExam:
    def __init__(
        self,
        transport: Transport,
        questions: Iterable[BaseQuestion],
        students: Iterable[Iterable[Hashable]],
        settings: pb.TotalScoresRequest,
        weights: Iterable[float] | None,
        points: Mapping[Any, float],
        out_of: Mapping[Any, float],
    ) -> None:
        self._transport, self._settings, self._points = transport, settings, dict(points)
        self._questions, self._out_of = list(questions), dict(out_of)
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

    def _grade(self, *, grades: Known = None, round_size: int = 0) -> Operation[ExamGrades]:
        """Each student's total, each question's grades, and about how many marks remain.

        With `round_size`, also up to so many answers to mark next in each question.
        """
        known, reply = yield from self._ask(grades, round_size=whole(round_size, "round_size"))
        if round_size and reply.remaining_mark_count and not reply.rounds:  # it would look done
            message = "the clusterer is older than this client: upgrade the servers first"
            raise NotReadyError(message, "old_clusterer")
        found, parts = {total.student_id: total for total in reply.totals}, self._parts(known)
        numbers = self._numbers().items()
        markers = {
            one.marker.id: marker(
                one.marker, [(a.question, int(a.answer_id)) for a in one.doubtful]
            )
            for one in reply.markers
        }
        return ExamGrades(
            {student: _total(found[number], parts[student]) for student, number in numbers},
            list(known),
            reply.remaining_mark_count,
            reply.expected_wrong_count,
            reply.expected_differing_count,
            markers,
            dict(reply.severities),
            [Round(r.question, list(map(int, r.answer_ids)), r.start_count) for r in reply.rounds],
        )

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

    def _release(
        self,
        *,
        also: Iterable[Hashable] = (),
        hold_back: Iterable[Hashable] = (),
        keep: bool = True,
    ) -> Operation[list[Release]]:
        """Release every settled student, and those in `also`, but for those in `hold_back`.

        Returns what is new or has changed, per question. With `sides_only` the scores are held, so
        that the band stays, but keep their doubts. Without `keep` the questions stay as they are,
        for a caller that stores the releases and gives them back by `add_release`.
        """
        if keep and any(question._marks.has_markers for question in self._questions):
            yield from self._grade()  # which brings the severities up to date
        numbers, known, made = self._numbers(), [], []
        for question, weight in zip(self._questions, self._weights, strict=True):
            grades, reply = yield from _graded(question, include_release=bool(weight))
            known.append(grades)
            made.append(reply.release)
        request = pb.ReleaseExamRequest(exam=self._request(known, numbers))
        for question, sent, release in zip(
            self._questions, request.exam.questions, made, strict=True
        ):
            sent.grades.release.CopyFrom(release)
            for answer in sent.grades.release.answers:
                answer.answer_id = str(question._answers.index[answer.answer_id])
        for field, students in ((request.also_ids, also), (request.held_back_ids, hold_back)):
            for student in students:
                if student not in numbers:
                    raise InputError(f"{student!r} is no student of this exam", "unknown_student")
                field.append(numbers[student])
        [released] = yield [Call("clusterer", _CALLS["ReleaseExam"], request)]
        for question, release in zip(self._questions, released.releases, strict=True):
            for answer in release.answers:
                answer.answer_id = question._answers.ids[int(answer.answer_id)]
            if keep and release.answers:
                question._work.releases.append(release)
        pairs = zip(self._questions, released.releases, strict=True)
        return [release_from(release, question._answers) for question, release in pairs]

    def _ask(
        self, known: Known, **asked: Any
    ) -> Operation[tuple[Sequence[Grades | None], pb.TotalScoresResponse]]:
        if known is not None:
            return known, (yield from self._total(known, asked))
        reply = yield from self._total(known := (yield from self._grade_all()), asked)
        if any(question.severities != dict(reply.severities) for question in self._questions):
            # Once is enough, since the severities come from the marks alone.
            for question in self._questions:
                question.severities = dict(reply.severities)
            reply = yield from self._total(known := (yield from self._grade_all()), asked)
        return known, reply

    def _total(
        self, known: Sequence[Grades | None], asked: Mapping[str, Any]
    ) -> Operation[pb.TotalScoresResponse]:
        request = self._request(known, self._numbers())
        request.MergeFrom(pb.TotalScoresRequest(**asked))
        [reply] = yield [Call("clusterer", _CALLS["TotalScores"], request)]
        return cast(pb.TotalScoresResponse, reply)

    def _numbers(self) -> dict[Hashable, str]:
        """Students go by number, since the caller's ids may be names."""
        self._check()
        everyone = dict.fromkeys([*(s for own in self._students for s in own), *self._points])
        return {student: str(place) for place, student in enumerate(everyone)}

    def _request(
        self, known: Sequence[Grades | None], numbers: Mapping[Hashable, str]
    ) -> pb.TotalScoresRequest:
        request = pb.TotalScoresRequest()
        request.MergeFrom(self._settings)
        for student, points in self._points.items():
            request.given_points[numbers[student]] = number(points, "a student's points")
        for student in self._out_of.keys() & numbers.keys():
            request.given_maxima[numbers[student]] = number(self._out_of[student], "points_out_of")
        for position, (own, grades) in enumerate(zip(self._students, known, strict=True)):
            ids = map(numbers.__getitem__, own)
            sent = request.questions.add(student_ids=ids, weight=self._weights[position])
            sent.grades.CopyFrom(self._sent(position, grades).message)
        return request

    def _sent(self, position: int, grades: Grades | None) -> _Sent:
        question, weight = self._questions[position], self._weights[position]
        scale, size = list(question._work.scheme.levels), len(self._students[position])
        settings, last = (scale, size, position, weight), _SENT.get(question)
        if not last or last.settings != settings or last.grades is not grades:
            scores = [answer.score for answer in grades.answers] if grades else [None] * size
            most = max(scale)
            parts = [Part(position, i, score, most, weight) for i, score in enumerate(scores)]
            message = _grades_message(scale, size, grades)
            last = _SENT[question] = _Sent(settings, grades, message, parts)
        return last

    def _parts(self, known: Sequence[Grades | None]) -> Mapping[Hashable, list[Part]]:
        parts = defaultdict(list)
        for position, grades in enumerate(known):
            own = self._sent(position, grades).parts if self._weights[position] else ()
            for student, part in zip(self._students[position], own, strict=False):
                parts[student].append(part)
        return parts

    def _grade_all(self) -> Operation[list[Grades | None]]:
        self._check()
        known = []
        for position in range(len(self._questions)):
            known.append((yield from self._grade_one(position)))
        return known

    def _grade_one(self, position: int) -> Operation[Grades | None]:
        """A question that has not changed is not graded again."""
        question = self._questions[position]
        yield from question._sender.fetch_vectors()
        state = question._work.state()  # now, since a mark may be given while the call is out
        if position not in self._graded or self._graded[position][0] != state:
            grades, _ = yield from _graded(question)
            self._graded[position] = state, grades
        return self._graded[position][1]


def _graded(
    question: BaseQuestion, include_release: bool = False
) -> Operation[tuple[Grades | None, clusterer_pb2.GradeAnswersResponse]]:
    try:
        return (
            yield from question._graded(
                question._work.settings, include_chances=True, include_release=include_release
            )
        )
    except NotReadyError as error:
        if error.code != "no_marks":
            raise
        return None, clusterer_pb2.GradeAnswersResponse()


def _total(total: pb.Total, parts: list[Part]) -> Total:
    return Total(
        total.score,
        total.low,
        total.high,
        total.settled,
        optional(total, "band"),
        optional(total, "maximum"),
        total.given_points,
        parts,
        [enum_name(pb.Unsettled, reason) for reason in total.unsettled[:]],
    )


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
    if grades.marker_evidence:
        message.marker_evidence.MergeFrom(
            results_pb2.MarkerEvidence(**vars(grades.marker_evidence))
        )
    for name, own in grades.markers.items():
        message.markers.add(
            id=name,
            compared_count=own.compared_count,
            agreed_count=own.agreed_count,
            doubtful_ids=map(str, own.doubtful),
        )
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
