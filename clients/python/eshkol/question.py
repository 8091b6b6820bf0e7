"""One question: its answers, the teacher's marks, and the calls that use them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from eshkol import _auditing, _replies, audits, results
from eshkol._answers import Embed
from eshkol._calls import Call, Operation, awaitable, blocking
from eshkol._markbook import Markbook
from eshkol._transport import Transport
from eshkol.errors import InputError
from eshkol.options import Plan, enum_name, plan_message, whole
from eshkol.v1 import audit_pb2, question_pb2
from eshkol.v1 import clusterer_pb2 as pb

CLUSTERER = pb.DESCRIPTOR.services_by_name["ClustererService"]


class BaseQuestion(Markbook):
    def __init__(
        self,
        transport: Transport,
        embed: Embed | None,
        scale: Iterable[float] | None,
        rubric: Sequence[str] | Mapping[str, float] | None,
        prompt: str,
        plan: Plan | None,
        seed: int,
    ) -> None:
        super().__init__(scale, rubric, prompt, seed)
        self._transport = transport
        self._embed = embed
        self._plan = plan_message(plan or Plan())

    def purpose(self, index: int) -> str:
        """Why this answer was, or would be, marked. Save it with the mark, to restore it later."""
        mark = self._marks.get(self._answers.place(index))
        value = mark.purpose if mark else self._purposes.get(index)
        return enum_name(
            question_pb2.MarkPurpose, value or question_pb2.MARK_PURPOSE_TEACHER_CHOICE
        )

    def _neighbours(
        self, count: int | None = None, *, threshold: float | None = None
    ) -> Operation[results.Neighbours]:
        """Each answer's `count` nearest (5 by default), or all with a cosine of `threshold` up."""
        if count is not None and threshold is not None:
            raise InputError("give count or threshold, not both")
        request = pb.FindNeighboursRequest(count=whole(count, "count"))
        if threshold is not None:
            request.threshold = threshold
        reply = yield from self._call(CLUSTERER.methods_by_name["FindNeighbours"], request)
        return _replies.neighbours(reply, self._answers.index)

    def _group(
        self,
        method: str = "auto",
        count: int | None = None,
        *,
        min_cluster_size: int | Sequence[int] = (),
        min_samples: int | Sequence[int] = (),
        profiles: Sequence[Hashable] = (),
    ) -> Operation[results.Groups]:
        """Divide the answers into groups.

        "auto" follows the marks once there are any, and is "kmeans" before. "plan" gives the
        clusters of the question's plan. "hdbscan" takes no count: it tries each pair of its two
        settings, and keeps the one that best matches `profiles`, if they are given.
        """
        request = pb.GroupAnswersRequest()
        sizes, samples = (
            [whole(n, "an HDBSCAN setting") for n in (v if isinstance(v, Iterable) else [v])]
            for v in (min_cluster_size, min_samples)
        )
        grid = pb.Hdbscan(min_cluster_sizes=sizes, min_samples=samples, profiles=map(str, profiles))
        if method not in ("auto", "kmeans", "hdbscan", "plan"):
            raise InputError(f"method must be auto, kmeans, hdbscan or plan, and is {method!r}")
        if method != "hdbscan" and grid.ByteSize():
            raise InputError("min_cluster_size, min_samples and profiles are for hdbscan")
        if method in ("auto", "kmeans"):
            field = request.automatic if method == "auto" else request.kmeans
            field.CopyFrom(pb.GroupCount(group_count=whole(count, "count")))
        elif count is not None:
            raise InputError(f"{method} finds its own number of groups, so it takes no count")
        elif method == "hdbscan":
            request.hdbscan.CopyFrom(grid)
        else:
            request.plan.CopyFrom(self._plan)
        reply = yield from self._call(CLUSTERER.methods_by_name["GroupAnswers"], request)
        return _replies.groups(reply, self._answers.index)

    def _suggest(
        self, count: int = 10, *, exclude: Iterable[int] = (), spot_check: bool = False
    ) -> Operation[list[int]]:
        """Up to `count` distinct, unmarked answers to mark next; none when marking is done.

        Each round learns from the last, so several small rounds beat one large one. `exclude`
        names answers that another marker has open. A `spot_check` draws at random instead.
        """
        if whole(count, "count") == 0:
            return []
        request = pb.SuggestAnswersRequest(
            plan=self._plan,
            count=count,
            excluded_ids=[self._answers.ids[self._answers.place(index)] for index in exclude],
            spot_check=spot_check,
        )
        reply = yield from self._call(CLUSTERER.methods_by_name["SuggestAnswers"], request)
        purposes = {self._answers.index[s.answer_id]: s.purpose for s in reply.suggestions}
        self._purposes |= purposes
        return list(purposes)

    def _grade(
        self,
        *,
        target: float | None = None,
        group_count: int | None = None,
        include_map: bool = False,
    ) -> Operation[results.Grades]:
        """Score every answer from the marks so far; NotReadyError if there are none.

        With a `target`, such as 0.9, `needs_review` flags the answers to read for that share of
        all scores to be the teacher's own. Without one, it flags each score less than 80% sure.
        """
        request = pb.GradeAnswersRequest(
            plan=self._plan,
            target_agreement=target,
            group_count=whole(group_count, "group_count"),
            include_map=include_map,
        )
        reply = yield from self._call(CLUSTERER.methods_by_name["GradeAnswers"], request)
        return _replies.grades(reply, self._answers.index)

    def _profiles(self, count: int | None = None) -> Operation[results.Profiles]:
        """Knowledge profiles, best first, from the rubric items met, marked or predicted."""
        request = pb.FindProfilesRequest(profile_count=whole(count, "count"))
        reply = yield from self._call(CLUSTERER.methods_by_name["FindProfiles"], request)
        return _replies.profiles(reply, self._items)

    def _audit(
        self,
        profiles: _auditing.Labels | None = None,
        *,
        scores: _auditing.Scores | None = None,
        order: _auditing.Labels | None = None,
        include_map: bool = False,
    ) -> Operation[audits.Audit]:
        """Whether the vectors favour strong answers, and which profiles clustering would miss.

        Give a profile per answer, or None to leave it out. Profiles are ranked by their mean
        `scores`, or by `order`, the best first; with neither, what needs ranks is undefined.
        With `scores` alone, each score is a profile.
        """
        profiling = _auditing.Profiling(profiles, scores, order)
        request = audit_pb2.AuditAnswersRequest(
            profiling=profiling.message, include_map=include_map
        )
        reply = yield from self._call(_auditing.SERVICE.methods_by_name["AuditAnswers"], request)
        return _auditing.audit(reply, profiling, self._answers.index)

    def _call(self, method: MethodDescriptor, request: Any) -> Operation[Any]:
        """Put the question into `request` and send it, in parts if it is large."""
        if self._embed:
            yield from self._answers.embed(self._embed)
            yield from self._examples.embed(self._embed)
        request.question.CopyFrom(self._message())
        runs = self._answers.parts()
        if len(runs) == 1:
            request.question.answers.extend(self._answers.messages(runs[0]))
            [reply] = yield [Call("clusterer", method, request)]
            return reply
        streamed = method.containing_service.methods_by_name["CallInParts"]
        part = GetMessageClass(streamed.input_type)
        [field] = [
            f.name for f in streamed.input_type.fields if f.message_type is method.input_type
        ]

        def parts() -> Iterator[Message]:
            yield part(**{field: request})
            for run in runs:
                piece = part()
                getattr(piece, field).question.answers.extend(self._answers.messages(run))
                yield piece

        [reply] = yield [Call("clusterer", streamed, parts)]
        return getattr(reply, field)


class Question(BaseQuestion):
    """Made by `Client.question`. An index is a position in its texts."""

    neighbours = blocking(BaseQuestion._neighbours)
    group = blocking(BaseQuestion._group)
    suggest = blocking(BaseQuestion._suggest)
    grade = blocking(BaseQuestion._grade)
    profiles = blocking(BaseQuestion._profiles)
    audit = blocking(BaseQuestion._audit)


class AsyncQuestion(BaseQuestion):
    """Made by `AsyncClient.question`. The methods that call a server are coroutines."""

    neighbours = awaitable(BaseQuestion._neighbours)
    group = awaitable(BaseQuestion._group)
    suggest = awaitable(BaseQuestion._suggest)
    grade = awaitable(BaseQuestion._grade)
    profiles = awaitable(BaseQuestion._profiles)
    audit = awaitable(BaseQuestion._audit)
