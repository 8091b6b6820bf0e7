"""Who reads which feedback, and what has been released. Nothing here calls a server."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, cast

from eshkol import _replies
from eshkol._markbook import Index, Markbook, short
from eshkol.errors import InputError
from eshkol.options import enum_name, enum_value, number
from eshkol.results import Grades, Release, Released, Source
from eshkol.v1 import embedder_pb2, results_pb2
from eshkol.v1 import question_pb2 as pb


class Decisions(Markbook):
    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._comments: dict[int, str] = {}
        self._kept: dict[str, pb.KeptGroup] = {}
        self._profile_feedback: dict[tuple[frozenset[str], ...], pb.ProfileFeedback] = {}
        self._releases: list[results_pb2.Release] = []
        self._shown: list[float] = []  # each answer's score at the latest grading
        self._shown_met: list[list[str] | None] = []

    def comment(self, index: Index, text: str) -> None:
        """Write to this student alone. It needs no mark, and an empty text removes it."""
        self._comments[self._answers.place(index)] = short(text, "a comment")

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
        members = list(dict.fromkeys(self._answers.each(indexes)))
        key = key or name or next(k for n in count(1) if (k := f"group {n}") not in self._kept)
        earlier, ids = (
            self._kept.get(short(key, "a group's key"), pb.KeptGroup()),
            self._answers.ids,
        )
        saved = {self._answers.place(index): score for index, score in (scores or {}).items()}
        saved_met = {self._answers.place(index): items for index, items in (met or {}).items()}
        outside = earlier.refused_ids
        if refused is not None:
            outside = cast(Any, [ids[index] for index in self._answers.each(refused)])
        inside = {ids[index] for index in members}
        group = pb.KeptGroup(
            id=key,
            name=earlier.name if name is None else short(name, "a group's name"),
            feedback=earlier.feedback if feedback is None else short(feedback, "feedback"),
            refused_ids=[answer for answer in outside if answer not in inside],
        )
        for index in members:
            score = saved[index] if index in saved else self._score_now(index)
            known = None if score is None else number(score, "a member's score")
            items = saved_met.get(index, None if index in saved else self._met_now(index))
            rubric = None if items is None else pb.RubricMark(items=self._named(items, "a member"))
            group.members.add(answer_id=ids[index], score=known, rubric=rubric)
        self._kept[key] = group
        if not members:
            del self._kept[key]
        return key

    def blank_feedback(self, feedback: str) -> None:
        """Write to every student who left it blank, late ones too. An empty text removes it."""
        self._fixed.blank_feedback = short(feedback, "feedback")

    def item_feedback(self, item: str, feedback: str) -> None:
        """Write to every student who misses this rubric item. An empty text removes it."""
        [name] = self._named(item, "the feedback")
        self._fixed.rubric[self._items.index(name)].feedback = short(feedback, "feedback")

    def profile_feedback(
        self, *, met: Iterable[str] = (), missed: Iterable[str] = (), feedback: str
    ) -> None:
        """Write to every student who meets all of `met` and misses all of `missed`."""
        have, lack = (self._named(items, "the profile") for items in (met, missed))
        if not (have or lack) or set(have) & set(lack):
            raise InputError("a profile needs items, each either met or missed", "bad_profile")
        self._profile_feedback[frozenset(have), frozenset(lack)] = pb.ProfileFeedback(
            met_items=have, missed_items=lack, feedback=short(feedback, "feedback")
        )

    @property
    def releases(self) -> list[Release]:
        """The oldest first. Each holds what was new or had changed."""
        return [self._release_from(message) for message in self._releases]

    def add_release(self, release: Release) -> None:
        """Restore a saved release. Give them in the order in which they were made."""
        ids, message = (
            self._answers.ids,
            results_pb2.Release(maker=results_pb2.Maker(version=release.version)),
        )
        if release.model:
            message.maker.model.MergeFrom(embedder_pb2.Model(**vars(release.model)))
        for index, given in release.answers.items():
            answer = message.answers.add(
                answer_id=ids[self._answers.place(index)],
                score=number(given.score, "a released score"),
                source=enum_value(results_pb2.Source, given.source, "source"),
                feedback=given.feedback,
                text_hash=given.text_hash,
                carried_feedback=given.carried_feedback,
                review_reasons=[
                    enum_value(results_pb2.ReviewReason, reason, "a review reason")
                    for reason in given.review_reasons
                ],
            )
            if given.feedback_from is not None:
                answer.feedback_source_id = ids[self._answers.place(given.feedback_from)]
            if given.rubric is not None:
                answer.rubric.CopyFrom(pb.RubricMark(items=given.rubric, judged_items=given.judged))
        self._releases.append(message)

    def _release_from(self, message: results_pb2.Release) -> Release:
        index = self._answers.index
        answers = {
            index[answer.answer_id]: Released(
                answer.score,
                cast(Source, enum_name(results_pb2.Source, answer.source)),
                answer.feedback,
                answer.carried_feedback,
                index.get(answer.feedback_source_id),
                list(answer.rubric.items) if answer.HasField("rubric") else None,
                list(answer.rubric.judged_items) or None,
                [enum_name(results_pb2.ReviewReason, r) for r in answer.review_reasons],
                answer.text_hash,
            )
            for answer in message.answers
            if answer.answer_id in index
        }
        return Release(answers, message.maker.version, _replies.model(message.maker))

    def _decided(self) -> set[int]:
        """The answers that a mark or a decision names."""
        named = [member.answer_id for group in self._kept.values() for member in group.members]
        named += [name for group in self._kept.values() for name in group.refused_ids]
        own = {*self._marks, *self._alone, *self._comments, *self._notes}
        return own.union(map(self._answers.place, named), *self._links)

    def _score_now(self, index: int) -> float | None:
        mark = self._alone.get(index) or self._marks.get(index)
        if mark is None:
            return self._shown[index] if index < len(self._shown) else None
        if mark.HasField("score"):
            return mark.score
        if 0 < len(mark.rubric.judged_items) < len(self._items):
            return None
        return sum(item.points for item in self._fixed.rubric if item.name in mark.rubric.items)

    def _met_now(self, index: int) -> Iterable[str] | None:
        mark = self._alone.get(index) or self._marks.get(index)
        if mark is None:
            return self._shown_met[index] if index < len(self._shown_met) else None
        is_whole = mark.HasField("rubric") and self._score_now(index) is not None
        return mark.rubric.items if is_whole else None

    def _note_scores(self, grades: Grades) -> None:
        """A member that was kept before it had a score is held to the first that it gets."""
        self._shown = [answer.score for answer in grades.answers]
        self._shown_met = [answer.rubric for answer in grades.answers]
        for group in self._kept.values():
            for member in group.members:
                if not member.HasField("score"):
                    answer = grades.answers[self._answers.index[member.answer_id]]
                    member.score = answer.score
                    if answer.rubric is not None:
                        member.rubric.CopyFrom(pb.RubricMark(items=answer.rubric))

    def _restore(self, saved: pb.Question) -> None:
        super()._restore(saved)
        for comment in saved.comments:
            if self._answers.place(name := comment.answer_id) in self._comments:
                raise InputError(f"answer {name!r} has two comments", "two_comments", answer=name)
            self.comment(comment.answer_id, comment.text)
        for group in saved.kept_groups:
            scores = {m.answer_id: _replies.optional(m, "score") for m in group.members}
            items = {m.answer_id: m.rubric.items for m in group.members if m.HasField("rubric")}
            said = {"name": group.name, "feedback": group.feedback, "key": group.id}
            self.keep_group(scores, **said, refused=group.refused_ids, scores=scores, met=items)
        self.blank_feedback(saved.blank_feedback)
        for item in saved.rubric:
            self.item_feedback(item.name, item.feedback)
        for profile in saved.profile_feedback:
            met, missed = profile.met_items, profile.missed_items
            self.profile_feedback(met=met, missed=missed, feedback=profile.feedback)

    def _message(self) -> pb.Question:
        message = super()._message()
        for index, text in self._comments.items():
            if text:
                message.comments.add(answer_id=self._answers.ids[index], text=text)
        message.kept_groups.extend(self._kept.values())
        message.profile_feedback.extend(p for p in self._profile_feedback.values() if p.feedback)
        return message
