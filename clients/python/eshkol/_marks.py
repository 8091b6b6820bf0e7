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
        self.asked: dict[int, pb.MarkPurpose.ValueType] = {}  # why each was suggested
        self.links: dict[frozenset[int], pb.Link] = {}
        self.examples = Answers("example")
        self.example_values: list[dict[str, Any]] = []  # empty for a model answer
        self._answers, self._scheme, self._order = answers, scheme, count(1)

    def own(self, place: int) -> pb.Mark | None:
        """The mark that this student gets."""
        return self.alone.get(place) or self.shared.get(place)

    def purpose(self, place: int) -> str:
        mark = self.shared.get(place)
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
        marker: str,
    ) -> None:
        name = self._answers.ids[place]
        value = self._scheme.value(score, rubric, f"the mark on answer {name}")
        if judged is not None:
            known = self._scheme.named(judged, f"the mark on answer {name}")
            if rubric is None or not known:
                raise InputError("judged must name one or more items of a rubric mark", "no_judged")
            value["rubric"].judged_items.extend(dict.fromkeys([*known, *value["rubric"].items]))
        marks = self.alone if alone else self.shared
        earlier = marks.get(place) or pb.Mark(
            order=next(self._order), purpose=self.asked.get(place, pb.MARK_PURPOSE_TEACHER_CHOICE)
        )
        marks[place] = pb.Mark(
            answer_id=name,
            order=earlier.order,
            purpose=enum_value(pb.MarkPurpose, purpose, "purpose") if purpose else earlier.purpose,
            feedback=earlier.feedback if feedback is None else short(feedback, "feedback"),
            alone=alone,
            marker=short(marker, "the marker"),
            **value,
        )
        if not alone:
            self.alone.pop(place, None)

    def withdraw(self, place: int) -> None:
        self.shared.pop(place, None)
        self.alone.pop(place, None)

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
        return {*self.shared, *self.alone}.union(*self.links)

    def write(self, message: pb.Question) -> None:
        message.marks.extend([*self.shared.values(), *self.alone.values()])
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
            marks, name = self.alone if mark.alone else self.shared, mark.answer_id
            if marks.setdefault(place_of(name), mark) is not mark:
                raise InputError(f"answer {name!r} has two marks", "two_marks", answer=name)
        self._order = count(max((mark.order for mark in saved.marks), default=0) + 1)
        self.links = {frozenset(map(place_of, (k.first_id, k.second_id))): k for k in saved.links}
