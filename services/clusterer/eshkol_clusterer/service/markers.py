"""What a reply says of several markers: where they differ, and how each has marked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.domain.team import differ
from eshkol_clusterer.evaluation.agreement import nearest_level
from eshkol_clusterer.grading import severity, standard
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.service.results import Grades, Marker

_ROUNDING = 0.05  # of the range. Each change of an exam's severities refits all its questions


@dataclass(frozen=True)
class Marked:
    """One question of an exam, as its grading reported its markers."""

    position: int
    span: float  # of its scale
    evidence: severity.Evidence
    markers: Mapping[str, Marker]


def flag_differences(grades: Grades, question: Question) -> None:
    """The answers whose marks differ, and the equal ones that take their score from them."""
    team, scale, item_of = question.team, question.need_scheme().scale, question.cohort.item_of
    if not team.disputed:
        return
    deciding = {mark.row: item for item, mark in question.marking.deciding.items()}
    rows_of: dict[int, list[int]] = {}
    for row, item in enumerate(item_of.tolist()):
        if row not in team.by_row and row not in question.attachments:
            rows_of.setdefault(item, []).append(row)
    alone = {mark.row for mark in team.alone}
    for row, marks in team.disputed.items():
        rows = {row, *(rows_of.get(deciding[row], ()) if row in deciding else ())} - alone
        levels = nearest_level(np.array([mark.score for mark in marks]), scale)
        chances = np.bincount(levels, minlength=len(scale)) / len(marks)
        for answer in (grades.answers[each] for each in rows):
            answer.flag(Reason.MARKERS_DIFFER)
            answer.chances, answer.equal_id = chances, question.ids[row]
            answer.confidence = chances[np.abs(scale - answer.score).argmin()]
        if rows:
            given = ", ".join(f"{mark.score:g}" for mark in marks[:10])
            message = f"Markers differ on answer {question.ids[row]} ({given}): give a final mark."
            grades.notices.append(
                Notice(Kind.MARKERS_DIFFER, message, (row,), code="markers_differ")
            )


def report(grades: Grades, question: Question) -> None:
    team, found = question.team, standard.of(question)
    grades.marker_evidence = found.evidence
    if not found.severities:
        return
    compared, agreed = Counter[str](), Counter[str]()
    doubts: dict[str, dict[str, float]] = {}
    alone = {mark.row for mark in team.alone}
    for row, marks in team.by_row.items():
        final = marks[-1] if marks[-1].is_final else None
        for mark in marks:
            if others := [other for other in marks if other.marker != mark.marker]:
                compared[mark.marker] += 1
                agreed[mark.marker] += not any(
                    differ(mark, o) for o in ([final] if final else others)
                )
            # A mark that a colleague has confirmed is in no doubt.
            is_doubtful = row in team.disputed or (mark in found.doubts and not others)
            if is_doubtful and not final and row not in alone:
                doubts.setdefault(mark.marker, {})[question.ids[row]] = found.doubts.get(mark, 0)
    span, markers = float(np.ptp(question.need_scheme().scale)), []
    for name, count in team.counts.items():
        own, doubted = found.severities[name], doubts.get(name, {})
        ids = sorted(doubted, key=lambda answer: (-doubted[answer], answer))
        points = own.in_points(span)
        markers.append(Marker(name, count, compared[name], agreed[name], points, own.leaning, ids))
    grades.markers = markers
    grades.notices += [_notice(marker) for marker in markers if marker.leaning]


def _notice(marker: Marker) -> Notice:
    is_harsh = marker.leaning is severity.Leaning.HARSH
    points = round(abs(marker.severity.estimate), 2)
    code, word = ("marker_harsh", "fewer") if is_harsh else ("marker_lenient", "more")
    message = (
        f"Marker {marker.id} gives an answer about {points:g} points {word} than the standard. "
        "Predicted scores allow for it, but the marks stand as given."
    )
    return Notice(Kind.MARKER, message, code=code, fields={"marker": marker.id, "points": points})


def over_exam(
    questions: Sequence[Marked],
) -> tuple[list[tuple[Marker, list[tuple[int, str]]]], dict[str, float]]:
    """Each marker with their doubtful marks; and the severities for the questions to allow for."""
    evidence = severity.pooled([question.evidence for question in questions])
    if len(evidence.markers) < 2:
        return [], {}
    found, markers, shares = severity.severities(evidence, {}), [], {}
    points: dict[str, float] = defaultdict(float)
    for question in questions:
        for name, count in zip(
            question.evidence.markers, question.evidence.mark_counts, strict=True
        ):
            points[name] += count * question.span
    for name, count in zip(evidence.markers, evidence.mark_counts, strict=True):
        own = {q.position: q.markers[name] for q in questions if name in q.markers}
        marker = Marker(
            name,
            count,
            sum(each.compared_count for each in own.values()),
            sum(each.agreed_count for each in own.values()),
            found[name].in_points(points[name] / max(count, 1)),
            found[name].leaning,
        )
        lists = ([(position, id_) for id_ in each.doubtful_ids] for position, each in own.items())
        markers.append((marker, list(filter(None, chain.from_iterable(zip_longest(*lists))))))
        if marker.leaning:
            share = round(found[name].share.estimate / _ROUNDING) * _ROUNDING
            shares[name] = round(min(max(share, -1), 1), 2)
    return markers, shares
