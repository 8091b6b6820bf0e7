"""Who is to read which words. The clusterer joins them for each student."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from eshkol._answers import Answers
from eshkol._embedding import short
from eshkol._marks import Marks
from eshkol._replies import optional
from eshkol._scheme import Scheme
from eshkol.errors import InputError
from eshkol.options import number
from eshkol.results import GradedAnswer
from eshkol.v1 import question_pb2 as pb


class Feedback:
    def __init__(self, answers: Answers, scheme: Scheme, marks: Marks) -> None:
        self.comments: dict[int, str] = {}
        self.groups: dict[str, pb.KeptGroup] = {}
        self.by_item: dict[str, str] = {}
        self.for_blanks = ""
        self.shown_scores: list[float] = []  # each answer's, at the latest grading
        self._shown_items: list[list[str] | None] = []
        self._by_profile: dict[tuple[frozenset[str], ...], pb.ProfileFeedback] = {}
        self._answers, self._scheme, self._marks = answers, scheme, marks

    def keep_group(
        self,
        indexes: Iterable[Any],
        name: str | None,
        feedback: str | None,
        key: str | None,
        refused: Iterable[Any] | None,
        scores: Mapping[Any, float | None],
        met: Mapping[Any, Iterable[str] | None],
    ) -> str:
        answers = self._answers
        places = list(dict.fromkeys(answers.each(indexes)))
        key = key or name or next(k for n in count(1) if (k := f"group {n}") not in self.groups)
        earlier = self.groups.get(short(key, "a group's key"), pb.KeptGroup())
        outside: Sequence[str] = earlier.refused_ids
        if refused is not None:
            outside = [answers.ids[place] for place in answers.each(refused)]
        inside = {answers.ids[place] for place in places}
        group = pb.KeptGroup(
            id=key,
            name=earlier.name if name is None else short(name, "a group's name"),
            feedback=earlier.feedback if feedback is None else short(feedback, "feedback"),
            refused_ids=[answer for answer in outside if answer not in inside],
        )
        scores = {answers.place(index): score for index, score in scores.items()}
        met = {answers.place(index): items for index, items in met.items()}
        for place in places:
            score, items = (scores[place], None) if place in scores else self._result_now(place)
            group.members.append(self._member(place, score, met.get(place, items)))
        self.groups[key] = group
        if not places:
            del self.groups[key]
        return key

    def for_profile(self, met: Iterable[str], missed: Iterable[str], feedback: str) -> None:
        have, lack = (self._scheme.named(items, "the profile") for items in (met, missed))
        if not (have or lack) or set(have) & set(lack):
            raise InputError("a profile needs items, each either met or missed", "bad_profile")
        self._by_profile[frozenset(have), frozenset(lack)] = pb.ProfileFeedback(
            met_items=have, missed_items=lack, feedback=short(feedback, "feedback")
        )

    def show(self, graded: Sequence[GradedAnswer]) -> None:
        """A member that was kept before it had a score is held to the first that it gets."""
        self.shown_scores = [answer.score for answer in graded]
        self._shown_items = [answer.rubric for answer in graded]
        for member in (member for group in self.groups.values() for member in group.members):
            if not member.HasField("score"):
                place = self._answers.index[member.answer_id]
                member.CopyFrom(self._member(place, graded[place].score, graded[place].rubric))

    def places(self) -> set[int]:
        """The answers that a comment or a group names."""
        names = [member.answer_id for group in self.groups.values() for member in group.members]
        names += [name for group in self.groups.values() for name in group.refused_ids]
        return {*self.comments, *map(self._answers.place, names)}

    def write(self, message: pb.Question) -> None:
        for place, text in self.comments.items():
            if text:
                message.comments.add(answer_id=self._answers.ids[place], text=text)
        for item in message.rubric:
            item.feedback = self.by_item.get(item.name, "")
        message.kept_groups.extend(self.groups.values())
        message.profile_feedback.extend(p for p in self._by_profile.values() if p.feedback)
        message.blank_feedback = self.for_blanks

    def restore(self, saved: pb.Question) -> None:
        for comment in saved.comments:
            if (place := self._answers.place(name := comment.answer_id)) in self.comments:
                raise InputError(f"answer {name!r} has two comments", "two_comments", answer=name)
            self.comments[place] = comment.text
        for group in saved.kept_groups:
            scores = {m.answer_id: optional(m, "score") for m in group.members}
            met = {m.answer_id: m.rubric.items for m in group.members if m.HasField("rubric")}
            said = group.name, group.feedback, group.id
            self.keep_group(scores, *said, group.refused_ids, scores, met)
        for profile in saved.profile_feedback:
            self.for_profile(profile.met_items, profile.missed_items, profile.feedback)
        self.by_item = {item.name: item.feedback for item in saved.rubric}
        self.for_blanks = saved.blank_feedback

    def _result_now(self, place: int) -> tuple[float | None, Iterable[str] | None]:
        """Its score and rubric items, as far as they are known."""
        if mark := self._marks.own(place):
            score = self._scheme.score_of(mark)
            return score, None if score is None or mark.HasField("score") else mark.rubric.items
        score = self.shown_scores[place] if place < len(self.shown_scores) else None
        return score, self._shown_items[place] if place < len(self._shown_items) else None

    def _member(self, place: int, score: float | None, met: Iterable[str] | None) -> pb.Member:
        items = None if met is None else self._scheme.named(met, "a group's member")
        return pb.Member(
            answer_id=self._answers.ids[place],
            score=None if score is None else number(score, "a member's score"),
            rubric=None if items is None else pb.RubricMark(items=items),
        )
