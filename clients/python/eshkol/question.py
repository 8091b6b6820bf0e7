"""One question: its answers, the teacher's marks, and the calls that use them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from eshkol import _auditing, _large_class, _reading, _replies, _saving, audits, results
from eshkol._answers import Answers, Embed, Index
from eshkol._calls import Operation, awaitable, blocking
from eshkol._embedding import Progress, short
from eshkol._opinions import Given
from eshkol._reading import OnRead
from eshkol._releases import release_from, release_message
from eshkol._scoring import Scorer
from eshkol._sending import CLUSTERER, Sender
from eshkol._transport import Transport
from eshkol._work import Work
from eshkol.errors import InputError
from eshkol.opinions import Guide, Opinion, Readings, RubricDraft
from eshkol.options import number, whole
from eshkol.v1 import audit_pb2, question_pb2, results_pb2
from eshkol.v1 import clusterer_pb2 as pb

# Past this many chances in one reply, only an exam asks for them.
_MANY_CHANCES = 2_000_000


class BaseQuestion:
    """What the blocking question and the asyncio one share. Its state is all in `Work`."""

    def __init__(self, transport: Transport, work: Work, embed: Embed | None) -> None:
        self._transport, self._work, self._sender = transport, work, Sender(work, embed)
        self._answers, self._marks, self._feedback = work.answers, work.marks, work.feedback
        self._scorer = Scorer(self._sender)

    def add(
        self,
        texts: Iterable[str],
        *,
        ids: Iterable[str] | None = None,
        vectors: results.Embeddings | ArrayLike | None = None,
        opinions: Iterable[Given] | None = None,
        attachments: Iterable[int] = (),
        html: bool = False,
    ) -> list[int]:
        """Add late answers, and return their indexes. Every mark stays."""
        checked = self._work.scheme.opinions(opinions, len(self._answers.ids))
        return list(self._answers.add(texts, ids, vectors, checked, attachments, html))

    @property
    def opinions(self) -> list[Opinion | None]:
        """One per answer. Store them as you store marks: they cost money, and vary."""
        return list(self._answers.opinions)

    @property
    def lead(self) -> str:
        """The marker whose standard predictions follow; or "", for the team's middle."""
        return self._marks.lead

    @lead.setter
    def lead(self, marker: str) -> None:
        self._marks.lead = short(marker, "the lead")

    @property
    def severities(self) -> Mapping[str, float]:
        """What the whole exam shows of its markers. An exam sets it whenever it grades."""
        return dict(self._marks.severities)

    @severities.setter
    def severities(self, given: Mapping[str, float]) -> None:
        self._marks.severities = {
            short(marker, "a marker"): number(share, "a severity")
            for marker, share in given.items()
        }

    def guide(self, *, show_marks: bool = False) -> Guide:
        """All that the reader is told besides an answer. `Reader.key` of it names the opinions."""
        return self._work.guide(show_marks)

    def add_example(
        self, text: str, score: float | None = None, *, rubric: Iterable[str] | None = None
    ) -> str:
        """Learn from an earlier class's marked answer; or, with no mark, from a model answer.

        Returns the id by which a score's `basis` names it.
        """
        return self._marks.add_example(text, score, rubric)

    def mark(
        self,
        index: Index,
        score: float | None = None,
        *,
        rubric: Iterable[str] | None = None,
        feedback: str | None = None,
        purpose: str | None = None,
        judged: Iterable[str] | None = None,
        alone: bool = False,
        marker: str = "",
        second: bool = False,
        final: bool = False,
    ) -> None:
        """Give or change a mark: a score, or the rubric items that the answer meets.

        `feedback` is a comment, for this student alone; None keeps what was there.
        `purpose` is remembered from `suggest`, so pass it only to restore saved marks.
        A rubric item that is not among `judged` is unknown. Equal answers do not take a mark that
        is given `alone`; it moves nobody else, so they keep this answer's earlier mark.

        A `second` mark stands beside the first, one for each `marker`. If they differ, the answer
        needs review until it has a `final` one, which decides.
        """
        self._marks.give(
            self._answers.place(index),
            score,
            rubric,
            feedback=feedback,
            purpose=purpose,
            judged=judged,
            alone=alone,
            second=second,
            final=final,
            marker=marker,
        )

    def withdraw(self, index: Index, *, marker: str | None = None) -> None:
        """Take back an answer's marks, if it has any: all of them, or one `marker`'s."""
        self._marks.withdraw(self._answers.place(index), marker)

    def purpose(self, index: Index) -> str:
        """Why this answer was, or would be, marked. Save it with the mark, to restore it later."""
        return self._marks.purpose(self._answers.place(index))

    def keep_together(self, index: Index, other: Index, *, weight: float = 1) -> None:
        """Move an answer into `other`'s group, and keep it there."""
        first, second = self._answers.each((index, other))
        self._marks.link(first, second, question_pb2.LINK_KIND_TOGETHER, weight)

    def keep_apart(self, index: Index, other: Index, *, weight: float = 1) -> None:
        """Keep two answers in different groups. A group that holds both is split between them."""
        first, second = self._answers.each((index, other))
        self._marks.link(first, second, question_pb2.LINK_KIND_APART, weight)

    def unlink(self, index: Index, other: Index) -> None:
        """Forget `keep_together` or `keep_apart` for this pair."""
        self._marks.links.pop(frozenset(self._answers.each((index, other))), None)

    def comment(self, index: Index, text: str) -> None:
        """Write to this student alone. It needs no mark, and an empty text removes it."""
        self._feedback.comments[self._answers.place(index)] = short(text, "a comment")

    def keep_group(
        self,
        indexes: Iterable[Index],
        *,
        name: str | None = None,
        feedback: str | None = None,
        key: str | None = None,
        refused: Iterable[Index] | None = None,
        scores: Mapping[Any, float | None] | None = None,
        met: Mapping[Any, Iterable[str] | None] | None = None,
    ) -> str:
        """Keep these answers as a group, whose feedback reaches them and no others.

        Returns its key, which is its name unless one is given. Call it again with that key to
        change the list, or to accept it as it now stands; None keeps what was there, and an empty
        list drops the group. `refused` answers are not proposed for it. A member needs review once
        its score or its rubric items are not what they are now; pass `scores` and `met` only to
        restore a saved group.
        """
        return self._feedback.keep_group(
            indexes, name, feedback, key, refused, scores or {}, met or {}
        )

    def blank_feedback(self, feedback: str) -> None:
        """Write to every student who left it blank, late ones too. An empty text removes it."""
        self._feedback.for_blanks = short(feedback, "feedback")

    def item_feedback(self, item: str, feedback: str) -> None:
        """Write to every student who misses this rubric item. An empty text removes it."""
        [name] = self._work.scheme.named(item, "the feedback")
        self._feedback.by_item[name] = short(feedback, "feedback")

    def profile_feedback(
        self, *, met: Iterable[str] = (), missed: Iterable[str] = (), feedback: str
    ) -> None:
        """Write to every student who meets all of `met` and misses all of `missed`."""
        self._feedback.for_profile(met, missed, feedback)

    @property
    def releases(self) -> list[results.Release]:
        """The oldest first. Each holds what was new or had changed."""
        return [release_from(message, self._answers) for message in self._work.releases]

    def add_release(self, release: results.Release) -> None:
        """Restore a saved release. Give them in the order in which they were made."""
        self._work.releases.append(release_message(release, self._answers))

    def _read(
        self,
        indexes: Iterable[Index] | None = None,
        *,
        show_marks: bool = False,
        on_read: OnRead | None = None,
    ) -> Operation[Readings]:
        """Fetch the opinions that are missing; or new ones for `indexes`, in their order.

        With `show_marks`, the model sees the latest marks as examples. `on_read` is given each few
        opinions as they arrive, and returns False to stop. What was read is kept, come what may.
        """
        guide = self._work.guide(show_marks)
        return (yield from _reading.read_into(self._answers, guide, indexes, on_read))

    def _draft_rubric(self) -> Operation[RubricDraft]:
        """Have the reader propose rubric items from the prompt and the guide."""
        return (yield from _reading.draft_rubric(self.guide()))

    def _score(
        self,
        texts: Iterable[str],
        *,
        ids: Iterable[str] | None = None,
        vectors: results.Embeddings | ArrayLike | None = None,
        opinions: Iterable[Given] | None = None,
        attachments: Iterable[int] = (),
        html: bool = False,
        least_confidence: float | None = None,
        progress: Progress | None = None,
    ) -> Operation[results.Scores]:
        """Score new answers by the marks so far, each on its own. The class is unchanged.

        A score less sure than `least_confidence`, 0.8 by default, needs review. Many answers go in
        parts, side by side over the replicas; `progress` is told those done, and their total.
        """
        new = Answers("answer")
        new.add(texts, ids, vectors, self._work.scheme.opinions(opinions, 0), attachments, html)
        return (yield from self._scorer.score(new, least_confidence, progress))

    def _dumps(self) -> Operation[bytes]:
        """Everything, vectors included, for `Client.loads`. It holds the students' words."""
        yield from self._sender.fetch_vectors()
        return _saving.pack(self._work.saved())

    def _neighbours(
        self, count: int | None = None, *, threshold: float | None = None
    ) -> Operation[results.Neighbours]:
        """Each answer's `count` nearest (5 by default), or all with a cosine of `threshold` up."""
        if count is not None and threshold is not None:
            raise InputError("give count or threshold, not both")
        request = pb.FindNeighboursRequest(count=whole(count, "count"))
        if threshold is not None:
            request.threshold = threshold
        reply = yield from self._sender.call(CLUSTERER.methods_by_name["FindNeighbours"], request)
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
            request.plan.CopyFrom(self._work.plan)
        reply = yield from self._sender.call(CLUSTERER.methods_by_name["GroupAnswers"], request)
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
            plan=self._work.plan,
            count=count,
            excluded_ids=[self._answers.ids[index] for index in excluded],
            spot_check=spot_check,
            like_id="" if like is None else self._answers.ids[self._answers.place(like)],
        )
        sample = self._sender.sample(
            excluded if like is None else [*excluded, self._answers.place(like)]
        )
        reply = yield from self._sender.call(
            CLUSTERER.methods_by_name["SuggestAnswers"], request, sample
        )
        purposes = {self._answers.index[s.answer_id]: s.purpose for s in reply.suggestions}
        self._marks.asked |= purposes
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
        sample = self._sender.sample()
        if len(sample) < len(self._answers.ids):
            grades, _ = yield from self._graded(settings, sample)
            scores = yield from self._scorer.score(self._answers, 0, progress, is_class=True)
            grades = _large_class.extend(self._work, grades, scores)
            self._feedback.show(grades.answers)
        else:
            chances = len(sample) * len(self._work.scheme.levels) <= _MANY_CHANCES
            grades, _ = yield from self._graded(
                settings, include_map=include_map, include_chances=chances
            )
        self._work.settings = settings
        return grades

    def _release(
        self, /, indexes: Iterable[Index] | None = None, **settings: Any
    ) -> Operation[results.Release]:
        """Hold the present scores and feedback as they are: all of them, or those at `indexes`.

        Returns what is new or has changed since the last release. A flag stays until the answer is
        marked. It grades as the latest `grade()` did, unless it is given that method's settings.
        """
        chosen = None if indexes is None else set(self._answers.each(indexes))
        if settings:
            yield from self._grade(**settings)
        _, reply = yield from self._graded(self._work.settings, include_release=True)
        release = results_pb2.Release(maker=reply.release.maker)
        for answer in reply.release.answers:
            if chosen is None or self._answers.index[answer.answer_id] in chosen:
                release.answers.append(answer)
        if release.answers:
            self._work.releases.append(release)
        return release_from(release, self._answers)

    def _graded(
        self, settings: pb.GradeAnswersRequest, sample: Sequence[int] | None = None, **include: Any
    ) -> Operation[tuple[results.Grades, pb.GradeAnswersResponse]]:
        request = pb.GradeAnswersRequest(
            plan=self._work.plan, releases=self._work.releases, **include
        )
        request.MergeFrom(settings)
        reply = yield from self._sender.call(
            CLUSTERER.methods_by_name["GradeAnswers"], request, sample
        )
        grades = _replies.grades(reply, self._answers.index, self._feedback.groups)
        if sample is None:
            self._feedback.show(grades.answers)
        return grades, reply

    def _profiles(self, count: int | None = None) -> Operation[results.Profiles]:
        """Clusters of similar knowledge profiles, best first: k-means on the rubric items met."""
        request = pb.FindProfilesRequest(profile_count=whole(count, "count"))
        reply = yield from self._sender.call(CLUSTERER.methods_by_name["FindProfiles"], request)
        return _replies.profiles(reply, self._work.scheme.items)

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
        reply = yield from self._sender.call(
            _auditing.SERVICE.methods_by_name["AuditAnswers"], request
        )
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
