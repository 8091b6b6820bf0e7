"""A question's scale or rubric, and the checks of a mark against it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from eshkol._embedding import check_text
from eshkol._opinions import Given, checked_opinion
from eshkol.errors import InputError
from eshkol.opinions import Opinion
from eshkol.options import number
from eshkol.v1 import question_pb2 as pb
from eshkol_common.scale import check_items, level_of, rubric_scale


class Scheme:
    def __init__(
        self, scale: Iterable[float] | None, rubric: Sequence[str] | Mapping[str, float] | None
    ) -> None:
        if scale is not None and rubric is not None:
            raise InputError("give a scale or a rubric, not both: a rubric's points make its scale")
        if isinstance(rubric, str):
            raise InputError("the rubric must be a list of item names, not one string")
        levels = () if scale is None else scale
        self.scale = sorted({number(level, "a score on the scale") for level in levels})
        if scale is not None and len(self.scale) < 2:
            raise InputError("a scale needs two or more different scores", "short_scale")
        self.items = list(rubric or ())
        self.points: dict[str, float] = {}
        for name in self.items:
            check_text(name, "a rubric item")
            points = rubric[name] if isinstance(rubric, Mapping) else 1
            self.points[name] = number(points, "an item's points")

    @classmethod
    def of(cls, message: pb.Question) -> "Scheme":
        points = {i.name: i.points if i.HasField("points") else 1 for i in message.rubric}
        return cls(message.scale or None, points or None)

    @cached_property
    def levels(self) -> list[float]:
        """The scores that an answer can have."""
        return rubric_scale(list(self.points.values())) if self.items else self.scale

    def value(self, score: Any, rubric: Iterable[str] | None, what: str) -> dict[str, Any]:
        """The `score` or the `rubric` field of a mark or an example."""
        if not self.scale and not self.items:
            raise InputError("to take marks, a question needs a scale or a rubric", "no_scale")
        if (score is None) == (rubric is None):
            raise InputError(f"{what} needs either a score or rubric items", "empty_mark")
        if rubric is None:
            return {"score": level_of(number(score, what), self.levels, what)}
        if not self.items:
            message = f"{what} lists rubric items, but the question has no rubric"
            raise InputError(message, "no_rubric")
        return {"rubric": pb.RubricMark(items=self.named(rubric, what))}

    def named(self, items: Iterable[str], what: str) -> list[str]:
        listed = [items] if isinstance(items, str) else list(items)
        check_items(listed, self.items, what)
        return listed

    def score_of(self, mark: pb.Mark) -> float | None:
        """None where the mark leaves a rubric item unknown."""
        if mark.HasField("score"):
            return mark.score
        if 0 < len(mark.rubric.judged_items) < len(self.items):
            return None
        return sum(points for name, points in self.points.items() if name in mark.rubric.items)

    def opinions(self, given: Iterable[Given] | None, start: int) -> list[Opinion | None] | None:
        """Checked, for the answers from `start` on."""
        if given is None:
            return None
        if isinstance(given, str | Mapping):
            raise InputError("opinions must be a list, with one for each text in its order")
        return [
            checked_opinion(opinion, self.levels, self.items, f"the opinion on answer {index}")
            for index, opinion in enumerate(given, start)
        ]
