"""The class view as plain data, for the page. Answers are named by position."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from math import hypot
from statistics import median
from typing import Any

from eshkol.results import GradedAnswer
from eshkol_marking.reports.direction import shown
from eshkol_marking.session.grading import Grading
from eshkol_marking.session.groups import kept, strays, suggested
from eshkol_marking.session.question import OpenQuestion

Data = dict[str, Any]

_SHADES = 5  # base.css has a colour for each
_WIDTH, _HEIGHT, _MARGIN = 600, 360, 20  # of the map
_CELL = 7  # answers that lie closer than this share a dot, which keeps a large class quick
_LABEL = 19  # the room that a group's number takes
_TYPICAL = 3
_ALL_LEVELS = 12  # a longer scale shows only the scores in use


def shade(score: float, scale: Sequence[float]) -> int:
    return round((_SHADES - 1) * (score - scale[0]) / (scale[-1] - scale[0]))


def overview(question: OpenQuestion, grading: Grading) -> Data:
    grades, scale = grading.grades, question.scale(grading.work)
    groups = _groups(question, grading)
    return {
        "falseFullCredit": grades.false_full_credit,
        "levels": _levels(grading, scale),
        "dots": _dots(grades.answers, scale, groups),
        "centres": _centres(grades.answers, groups),
        "groups": groups,
        "strays": strays(question),
    }


def _levels(grading: Grading, scale: Sequence[float]) -> list[Data]:
    given = Counter(a.score for a in grading.grades.answers if a.source != "predicted")
    return [
        asdict(level) | {"given_count": given[level.score], "shade": shade(level.score, scale)}
        for level in reversed(grading.grades.levels)
        if len(scale) <= _ALL_LEVELS or given[level.score] or level.predicted_count
    ]


def _place(position: tuple[float, float]) -> tuple[int, int]:
    x, y = position
    return (
        round(_MARGIN + x * (_WIDTH - 2 * _MARGIN)),
        round(_MARGIN + y * (_HEIGHT - 2 * _MARGIN)),
    )


def _dots(
    answers: Sequence[GradedAnswer], scale: Sequence[float], groups: Sequence[Data]
) -> list[Data]:
    labels = {index: group["label"] for group in groups for index in group["members"]}
    cells: dict[tuple[object, ...], Data] = {}
    for index, answer in enumerate(answers):
        if answer.position:
            x, y = _place(answer.position)
            look = {"shade": shade(answer.score, scale), "marked": answer.source != "predicted"}
            dot = cells.setdefault(
                (x // _CELL, y // _CELL, labels.get(index), *look.values()),
                {"x": x, "y": y, "index": index, "group": labels.get(index), "count": 0, **look},
            )
            dot["count"] += 1
    base = 5 if len(cells) < 300 else 3
    for dot in cells.values():
        dot["r"] = round(min(base * dot["count"] ** 0.25, _MARGIN - 2), 1)
    return sorted(cells.values(), key=lambda dot: (dot["marked"], -dot["count"]))


def _part_labels(centres: Sequence[list[float]]) -> None:
    """Move each group's number on the map to the nearest place where it covers no other."""
    steps = sorted(product(range(-2, 3), repeat=2), key=lambda step: hypot(*step))
    for done, centre in enumerate(centres):
        for right, down in steps:
            x, y = centre[0] + right * _LABEL, centre[1] + down * _LABEL
            is_inside = _MARGIN <= x <= _WIDTH - _MARGIN and _MARGIN <= y <= _HEIGHT - _MARGIN
            if is_inside and all(max(abs(x - a), abs(y - b)) >= _LABEL for a, b in centres[:done]):
                centre[:] = x, y
                break


def _centres(
    answers: Sequence[GradedAnswer], groups: Sequence[Data]
) -> list[tuple[int, list[float]]]:
    centres = {}
    for group in groups:
        if places := [_place(at) for index in group["members"] if (at := answers[index].position)]:
            centres[group["label"]] = [median(side) for side in zip(*places, strict=True)]
    _part_labels(list(centres.values()))
    return list(centres.items())


def _groups(question: OpenQuestion, grading: Grading) -> list[Data]:
    """The kept groups and then the suggested ones, numbered from 1. Only kept ones have an id."""
    found = [*map(asdict, kept(question)), *map(asdict, suggested(question))]
    for label, group in enumerate(found, 1):
        members = [grading.grades.answers[index] for index in group["members"]]
        scores = {member.score for member in members}
        wordings = {question.keys[index]: index for index in group["members"]}
        group |= {
            "label": label,
            "name": shown(group["name"]),
            "feedback": shown(group.get("feedback", "")),
            "phrases": [shown(phrase) for phrase in group.get("phrases", ())],
            "score": scores.pop() if len(scores) == 1 else None,
            "isPredicted": any(member.source == "predicted" for member in members),
            "typical": list(wordings.values())[:_TYPICAL],
        }
    return found
