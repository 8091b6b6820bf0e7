"""What the grader learns from: the teacher's marks, her examples and her links."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from eshkol._answers import Answers
from eshkol._embedding import short
from eshkol._scheme import Scheme
from eshkol.errors import InputError
from eshkol.options import enum_name, enum_value, number
from eshkol.v1 import question_pb2 as pb


class Marks:
    """All by the answers' positions."""

    def __init__(self, answers: Answers, scheme: Scheme) -> None:
        self.shared: dict[int, pb.Mark] = {}
        self.alone: dict[int, pb.Mark] = {}
        self.final: dict[int, pb.Mark] = {}
        self.second: dict[tuple[int, str], pb.Mark] = {}  # by position and marker
        self.lead = ""
        self.severities: dict[str, float] = {}
        self.asked: dict[int, pb.MarkPurpose.ValueType] = {}  # why each was suggested
        self.links: dict[frozenset[int], pb.Link] = {}
        self.examples = Answers("example")
        self.example_values: list[dict[str, Any]] = []  # empty for a model answer
        self._answers, self._scheme, self._order = answers, scheme, count(1)

    def own(self, place: int) -> pb.Mark | None:
        """The mark that this student gets."""
        seconds = (mark for (at, _), mark in self.second.items() if at == place)
        first = self.alone.get(place) or self.final.get(place) or self.shared.get(place)
        return first or next(seconds, None)

    @property
    def has_markers(self) -> bool:
        first = (*self.shared.values(), *self.final.values())
        return bool(self.second or self.severities) or any(mark.marker for mark in first)

    def _slot(self, place: int, mark: pb.Mark) -> tuple[dict[Any, pb.Mark], object]:
        """Where a mark of this kind is kept, in place of any that is there."""
        if mark.alone + mark.second + mark.final > 1:
            raise InputError("a mark is only one of alone, second and final", "two_kinds")
        if mark.second and not mark.marker:
            raise InputError("a second mark needs a marker", "no_marker")
        if mark.second:
            return self.second, (place, mark.marker)
        return self.alone if mark.alone else self.final if mark.final else self.shared, place

    def purpose(self, place: int) -> str:
        mark = self.shared.get(place) or self.final.get(place)
        value = mark.purpose if mark else self.asked.get(place)
        return enum_name(pb.MarkPurpose, value or pb.MARK_PURPOSE_TEACHER_CHOICE)

    def give(
        self,
        place: int,
        score: float | None,
        rubric: Iterable[str] | None,
        *,
        feedback: str | None,
        purpose: str | None,
        judged: Iterable[str] | None,
        alone: bool,
        second: bool,
        final: bool,
        marker: str,
    ) -> None:
        name = self._answers.ids[place]
        value = self._scheme.value(score, rubric, f"the mark on answer {name}")
        if judged is not None:
            known = self._scheme.named(judged, f"the mark on answer {name}")
            if rubric is None or not known:
                raise InputError("judged must name one or more items of a rubric mark", "no_judged")
            value["rubric"].judged_items.extend(dict.fromkeys([*known, *value["rubric"].items]))
        mark = pb.Mark(alone=alone, second=second, final=final, marker=short(marker, "the marker"))
        marks, key = self._slot(place, mark)
        earlier = marks.get(key) or pb.Mark(
            order=next(self._order), purpose=self.asked.get(place, pb.MARK_PURPOSE_TEACHER_CHOICE)
        )
        marks[key] = pb.Mark(
            answer_id=name,
            order=earlier.order,
            purpose=enum_value(pb.MarkPurpose, purpose, "purpose") if purpose else earlier.purpose,
            feedback=earlier.feedback if feedback is None else short(feedback, "feedback"),
            **value,
        )
        marks[key].MergeFrom(mark)
        if not (alone or second):
            self.alone.pop(place, None)

    def withdraw(self, place: int, marker: str | None) -> None:
        for marks in (self.shared, self.alone, self.final):
            if place in marks and marker in (None, marks[place].marker):
                del marks[place]
        for key in [key for key in self.second if key[0] == place and marker in (None, key[1])]:
            del self.second[key]

    def add_example(self, text: str, score: float | None, rubric: Iterable[str] | None) -> str:
        is_model = score is None and rubric is None
        value = {} if is_model else self._scheme.value(score, rubric, "the example's mark")
        self.examples.add([text], [f"example {len(self.example_values) + 1}"], None)
        self.example_values.append(value)
        return self.examples.ids[-1]

    def link(self, first: int, second: int, kind: pb.LinkKind.ValueType, weight: float) -> None:
        if first == second:
            raise InputError(f"answer {first} cannot be linked to itself", "bad_link")
        ids = self._answers.ids
        self.links[frozenset((first, second))] = pb.Link(
            first_id=ids[first], second_id=ids[second], kind=kind, weight=number(weight, "weight")
        )

    def places(self) -> set[int]:
        """The answers that a mark or a link names."""
        seconds = (place for place, _ in self.second)
        return {*self.shared, *self.alone, *self.final, *seconds}.union(*self.links)

    def write(self, message: pb.Question) -> None:
        for marks in (self.shared, self.alone, self.second, self.final):
            message.marks.extend(marks.values())
        message.lead = self.lead
        message.severities.update(self.severities)
        examples = self.examples.messages(self.examples.places)
        for answer, value in zip(examples, self.example_values, strict=True):
            message.examples.add(answer=answer, **value)
        message.links.extend(self.links.values())

    def restore(self, saved: pb.Question) -> None:
        for place, example in enumerate(saved.examples, 1):
            example.answer.id = example.answer.id or f"example {place}"
            kind = example.WhichOneof("value")
            self.example_values.append({kind: getattr(example, kind)} if kind else {})
        self.examples.restore([example.answer for example in saved.examples], self._answers.model)
        place_of = self._answers.place
        for mark in sorted(saved.marks, key=lambda mark: mark.order):
            marks, key = self._slot(place_of(name := mark.answer_id), mark)
            if marks.setdefault(key, mark) is not mark:
                raise InputError(f"answer {name!r} has two marks", "two_marks", answer=name)
        self.lead, self.severities = saved.lead, dict(saved.severities)
        self._order = count(max((mark.order for mark in saved.marks), default=0) + 1)
        self.links = {frozenset(map(place_of, (k.first_id, k.second_id))): k for k in saved.links}
