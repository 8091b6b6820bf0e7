"""Keeps one standard among several markers: the grader learns what the standard would have given.

The marks themselves never change, and each marked answer keeps its own.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import BLANK
from eshkol_clusterer.domain.marks import Label, Mark
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.domain.team import Team
from eshkol_clusterer.evaluation.agreement import nearest_level
from eshkol_clusterer.grading import ordinal
from eshkol_clusterer.grading.comparing import compare
from eshkol_clusterer.grading.model import MAX_MARKS
from eshkol_clusterer.grading.severity import Evidence, Severity, severities
from eshkol_serving.cancellation import checkpoint

MAX_COMPARED = 2 * MAX_MARKS
_CORRECTED = 0.04  # of the range: a smaller severity is left alone
_SURPRISING = 2.5  # spreads from what the other marks suggest
_SHIFTS = np.linspace(0, 0.7, 22)  # of the range


@dataclass(frozen=True)
class Standard:
    evidence: Evidence | None = None
    severities: Mapping[str, Severity] = field(default_factory=dict)
    taught: Mapping[int, Mark] = field(default_factory=dict)  # by item, in place of its own mark
    doubts: Mapping[Mark, float] = field(default_factory=dict)  # how far off each such mark seems


_measured: WeakKeyDictionary[Team, Standard] = WeakKeyDictionary()


def of(question: Question) -> Standard:
    """Worked out once for a call, however many times it fits the grader."""
    if (found := _measured.get(question.team)) is None:
        found = _measured[question.team] = _measure(question)
    return found


def applied(question: Question, labels: Sequence[Label]) -> Sequence[Label]:
    taught = of(question).taught
    return [
        replace(label, score=mark.score, met=mark.met, given=label.score)
        if (mark := taught.get(label.item))
        else label
        for label in labels
    ]


def leaning_items(question: Question) -> list[int]:
    """Those whose mark is a harsh or lenient marker's, and is not final."""
    leaning = {marker for marker, own in of(question).severities.items() if own.leaning}
    deciding = question.marking.deciding.items()
    return [item for item, mark in deciding if mark.marker in leaning and not mark.is_final]


def _measure(question: Question) -> Standard:
    team = question.team
    markers, size = list(team.counts), len(team.counts)
    if not markers:
        return Standard()
    evidence = Evidence(
        markers, list(team.counts.values()), np.zeros((size, size)), np.zeros(size), team.lead
    )
    known = {marker: team.severities[marker] for marker in markers if marker in team.severities}
    if size == 1 and not known:
        return Standard(evidence)
    if not (marks := _comparable(question)):
        return Standard(evidence, severities(evidence, known))
    comparison = compare(question, marks, markers)
    precisions, pulls = comparison.evidence()
    evidence = replace(evidence, precisions=precisions, pulls=pulls)
    found = severities(evidence, known)
    shares = np.array([found[marker].share.estimate for marker in markers])
    gaps, spreads = comparison.surprises(shares)

    scheme, moved = question.need_scheme(), {}
    for column in np.flatnonzero(np.abs(shares) >= _CORRECTED).tolist():
        checkpoint()
        own = np.flatnonzero(comparison.whose[:, column])
        given = [marks[place] for place in own]
        levels = _levels(scheme, given, gaps[own], spreads[own], shares[column])
        rates = _met_rates(scheme, given), _met_rates(scheme, set(marks) - set(given))
        for mark, level in zip(given, levels, strict=True):
            moved[mark] = _moved(scheme, mark, level, *rates)
    doubts = {
        mark: abs(gap) / spread
        for mark, gap, spread in zip(marks, gaps.tolist(), spreads.tolist(), strict=True)
        if abs(gap) > _SURPRISING * spread
        or (moved.get(mark, mark) != mark and mark.marker and found[mark.marker].leaning)
    }
    offsets = dict(zip(marks, np.abs(comparison.whose @ shares).tolist(), strict=True))
    return Standard(evidence, found, _taught(question, offsets, moved), doubts)


def _comparable(question: Question) -> list[Mark]:
    """In the order of the items, which is that of the grader's own sample."""
    item_of = question.cohort.item_of
    marks = [
        mark
        for mark in question.team.marks
        if item_of[mark.row] != BLANK and None not in mark.met
        if mark.row not in question.attachments
    ]
    marks.sort(key=lambda mark: (item_of[mark.row], mark.marker, mark.score, mark.is_final))
    last = np.unique(item_of[[mark.row for mark in marks]])[:MAX_MARKS].max(initial=0)
    return [mark for mark in marks if item_of[mark.row] <= last][:MAX_COMPARED]


def _taught(
    question: Question, offsets: Mapping[Mark, float], moved: Mapping[Mark, Mark]
) -> dict[int, Mark]:
    """Of an answer's marks, the one by the marker who is nearest the standard, brought to it."""
    taught = {}
    for item, deciding in question.marking.deciding.items():
        marks = [mark for mark in question.team.by_row[deciding.row] if mark in offsets]
        if marks and not deciding.is_final and None not in deciding.met:
            best = min(marks, key=lambda mark: (offsets[mark] >= _CORRECTED) * offsets[mark])
            best = moved.get(best, best)
            if (best.score, best.met) != (deciding.score, deciding.met):
                taught[item] = best
    return taught


def _levels(
    scheme: Scheme, marks: Sequence[Mark], gaps: Floats, spreads: Floats, severity: float
) -> Ints:
    """The standard's likeliest levels for one marker's marks, which are `severity` off on average.

    The marker is taken to shift every score alike, until the scale ends. So a harsh marker's 1 was
    a 2, but whether a 0 was a 0 or a 1 is for the other marks to say.
    """
    scale = (scheme.scale - scheme.scale[0]) / np.ptp(scheme.scale)
    steps = np.arange(len(scale))
    given = nearest_level(np.array([mark.score for mark in marks]), scheme.scale)
    before = ordinal.chances(scale[given] - gaps, spreads, (scale[1:] + scale[:-1]) / 2) + 1e-3

    def expected(shift: float) -> Floats:
        lands = np.interp(scale + shift, scale, steps)
        after = before * np.maximum(1 - np.abs(lands - given[:, None]), 0)
        after[np.arange(len(given)), given] += 1e-9  # no shift explains a harsh marker's top mark
        return np.asarray(after @ scale / after.sum(axis=1))

    wanted = scale[given].mean() - severity
    best = min(map(expected, np.sign(severity) * _SHIFTS), key=lambda e: abs(e.mean() - wanted))
    # Rounded so that the mean stays: those nearest the level above go up.
    levels, parts = np.divmod(np.interp(best, scale, steps) + 1e-6, 1)
    levels[np.argsort(-parts, kind="stable")[: round(parts.sum())]] += 1
    return np.asarray(np.minimum(levels, steps[-1]), dtype=np.int64)


def _met_rates(scheme: Scheme, marks: Iterable[Mark]) -> Floats:
    table = [mark.met for mark in marks if mark.met]
    return np.asarray(np.array([*table, (0.5,) * len(scheme.items)]).mean(axis=0))


def _moved(scheme: Scheme, mark: Mark, level: int, own: Floats, theirs: Floats) -> Mark:
    """On a rubric, the items turned are those that this marker judges least as the others do."""
    score = float(scheme.scale[level])
    if not mark.met or score == mark.score:
        return replace(mark, score=score)
    met, is_raised = np.array(mark.met), score > mark.score
    # The chance that the standard would judge otherwise, given this marker's judgement.
    turned = (theirs - own) / (1 - own) if is_raised else (own - theirs) / own
    for item in np.argsort(-turned, kind="stable"):
        if met[item] != is_raised and scheme.points[item] < 2 * abs(score - met @ scheme.points):
            met[item] = is_raised
            if (met @ scheme.points - score) * (score - mark.score) >= 0:
                break
    score, judged = scheme.meeting(list(compress(scheme.items, met)), "")
    return replace(mark, score=score, met=judged)
