"""One question: its answers, the teacher's marks, and the calls that use them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from eshkol import _auditing, _replies, audits, results
from eshkol._calls import Operation, awaitable, blocking
from eshkol._embedding import Progress
from eshkol._guided import Guided
from eshkol._markbook import Index
from eshkol._national import National
from eshkol._sending import CLUSTERER
from eshkol.errors import InputError
from eshkol.options import enum_name, whole
from eshkol.v1 import audit_pb2, question_pb2, results_pb2
from eshkol.v1 import clusterer_pb2 as pb

# Past this many chances in one reply, only an exam asks for them.
_MANY_CHANCES = 2_000_000


class BaseQuestion(Guided, National):
    def purpose(self, index: Index) -> str:
        """Why this answer was, or would be, marked. Save it with the mark, to restore it later."""
        index = self._answers.place(index)
        mark = self._marks.get(index)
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
        self,
        count: int = 10,
        *,
        exclude: Iterable[Index] = (),
        spot_check: bool = False,
        like: Index | None = None,
    ) -> Operation[list[int]]:
        """Up to `count` distinct, unmarked answers to mark next; none when marking is done.

        Each round learns from the last, so several small rounds beat one large one. `exclude`
        names answers that another marker has open. A `spot_check` draws at random instead;
        and `like` gives that answer and those most like it, to be marked at once.
        """
        if whole(count, "count") == 0:
            return []
        excluded = self._answers.each(exclude)
        request = pb.SuggestAnswersRequest(
            plan=self._plan,
            count=count,
            excluded_ids=[self._answers.ids[index] for index in excluded],
            spot_check=spot_check,
            like_id="" if like is None else self._answers.ids[self._answers.place(like)],
        )
        sample = self._sample(excluded if like is None else [*excluded, self._answers.place(like)])
        reply = yield from self._call(CLUSTERER.methods_by_name["SuggestAnswers"], request, sample)
        purposes = {self._answers.index[s.answer_id]: s.purpose for s in reply.suggestions}
        self._purposes |= purposes
        return list(purposes)

    def _grade(
        self,
        *,
        target: float | None = None,
        group_count: int | None = None,
        include_map: bool = False,
        at_least: bool = True,
        progress: Progress | None = None,
    ) -> Operation[results.Grades]:
        """Score every answer from the marks so far; NotReadyError if there is nothing to go by.

        `needs_review` flags the answers to read for the `target` share of all scores, 0.9 by
        default, to be the teacher's own: 9 times in 10, or without `at_least`, on average.
        Over 200,000 answers are scored in parts, of which `progress` is told.
        """
        settings = pb.GradeAnswersRequest(
            target_agreement=target,
            group_count=whole(group_count, "group_count"),
            at_least=at_least,
        )
        sample = self._sample()
        if len(sample) < len(self._answers.ids):
            grades, _ = yield from self._graded(settings, sample)
            grades = yield from self._extend(grades, progress)
            self._note_scores(grades)
        else:
            chances = len(sample) * len(self._levels) <= _MANY_CHANCES
            grades, _ = yield from self._graded(
                settings, include_map=include_map, include_chances=chances
            )
        self._latest = settings
        return grades

    def _release(
        self, /, indexes: Iterable[Index] | None = None, *, settled: bool = False, **settings: Any
    ) -> Operation[results.Release]:
        """Hold the present scores and feedback as they are: all of them, or those at `indexes`.

        Returns what is new or has changed since the last release. A flag stays until the answer is
        marked, but for "uncertain" where the students are `settled`. It grades as the latest
        `grade()` did, unless it is given that method's settings.
        """
        chosen = None if indexes is None else set(self._answers.each(indexes))
        if settings:
            yield from self._grade(**settings)
        _, reply = yield from self._graded(self._latest, include_release=True)
        release = results_pb2.Release(maker=reply.release.maker)
        for answer in reply.release.answers:
            if chosen is None or self._answers.index[answer.answer_id] in chosen:
                if settled and results_pb2.REVIEW_REASON_UNCERTAIN in answer.review_reasons:
                    answer.review_reasons.remove(results_pb2.REVIEW_REASON_UNCERTAIN)
                release.answers.append(answer)
        if release.answers:
            self._releases.append(release)
        return self._release_from(release)

    def _graded(
        self, settings: pb.GradeAnswersRequest, sample: Sequence[int] | None = None, **include: Any
    ) -> Operation[tuple[results.Grades, pb.GradeAnswersResponse]]:
        request = pb.GradeAnswersRequest(plan=self._plan, releases=self._releases, **include)
        request.MergeFrom(settings)
        reply = yield from self._call(CLUSTERER.methods_by_name["GradeAnswers"], request, sample)
        grades = _replies.grades(reply, self._answers.index, self._kept)
        if sample is None:
            self._note_scores(grades)
        return grades, reply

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


class Question(BaseQuestion):
    """Made by `Client.question`. An index is a position in its texts."""

    neighbours = blocking(BaseQuestion._neighbours)
    group = blocking(BaseQuestion._group)
    suggest = blocking(BaseQuestion._suggest)
    grade = blocking(BaseQuestion._grade)
    release = blocking(BaseQuestion._release)
    dumps = blocking(BaseQuestion._dumps)
    score = blocking(BaseQuestion._score)
    read = blocking(BaseQuestion._read)
    draft_rubric = blocking(BaseQuestion._draft_rubric)
    profiles = blocking(BaseQuestion._profiles)
    audit = blocking(BaseQuestion._audit)


class AsyncQuestion(BaseQuestion):
    """Made by `AsyncClient.question`. The methods that call a server are coroutines."""

    neighbours = awaitable(BaseQuestion._neighbours)
    group = awaitable(BaseQuestion._group)
    suggest = awaitable(BaseQuestion._suggest)
    grade = awaitable(BaseQuestion._grade)
    release = awaitable(BaseQuestion._release)
    dumps = awaitable(BaseQuestion._dumps)
    score = awaitable(BaseQuestion._score)
    read = awaitable(BaseQuestion._read)
    draft_rubric = awaitable(BaseQuestion._draft_rubric)
    profiles = awaitable(BaseQuestion._profiles)
    audit = awaitable(BaseQuestion._audit)
