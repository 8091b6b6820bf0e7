"""How far each marker is from the standard, given the evidence of one question or of many.

A severity is a share of the scale's range. Most markers are taken to be near the team's centre and
a few far from it, so that one who is far off does not make all the others look a little off.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.special import expit, logit

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain.team import busiest
from eshkol_clusterer.grading.trust import Interval
from eshkol_serving.cancellation import checkpoint

_NEAR, FAR = 0.02, 0.22  # the spreads of the two kinds of marker
_IS_FAR, _LEAD_IS_FAR = 0.2, 0.2
_BY_QUESTION = 0.06  # the spread of one marker's severity from question to question
_MATTERS, _SURE = 0.04, 0.8  # a marker is noticed who is so far off, with this chance
_CHAINS, _SWEEPS, _KEPT = 300, 20, 10


class Leaning(Enum):
    """Names match the API's."""

    HARSH = auto()
    LENIENT = auto()


@dataclass(frozen=True)
class Evidence:
    """A Gaussian likelihood of the severities. It says nothing of what they all share."""

    markers: Sequence[str]
    mark_counts: Sequence[int]
    precisions: Floats  # (markers, markers)
    pulls: Floats  # (markers,) the precisions times the likeliest severities
    lead: str


@dataclass(frozen=True)
class Severity:
    share: Interval
    leaning: Leaning | None

    def in_points(self, span: float) -> Interval:
        return Interval(*(round(span * value, 4) for value in vars(self.share).values()))


def pooled(questions: Sequence[Evidence]) -> Evidence:
    """The evidence on each marker's mean severity over these questions."""
    counts: Counter[str] = Counter()
    for own in questions:
        counts.update(dict(zip(own.markers, own.mark_counts, strict=True)))
    kept = busiest(counts)
    place = {marker: index for index, marker in enumerate(kept)}
    precisions, pulls = np.zeros((len(kept), len(kept))), np.zeros(len(kept))
    for own in questions:
        here = [index for index, marker in enumerate(own.markers) if marker in place]
        there = [place[own.markers[index]] for index in here]
        precisions[np.ix_(there, there)] += own.precisions[np.ix_(here, here)]
        pulls[there] += own.pulls[here]
    lead = next((own.lead for own in questions if own.lead), "")
    return Evidence(list(kept), list(kept.values()), precisions, pulls, lead)


def severities(evidence: Evidence, known: Mapping[str, float]) -> dict[str, Severity]:
    """From the lead, or from the middle marker if she has no marks. `known` is the whole exam's."""
    markers, drawn = list(evidence.markers), _draws(evidence, known)
    if evidence.lead in markers:
        drawn = drawn - drawn[markers.index(evidence.lead)]
    else:
        # The exam has seen more of the team, so its figures are not measured from this middle.
        drawn = drawn if known else drawn - np.median(drawn, axis=0)
    found = {}
    for marker, own in zip(markers, drawn, strict=True):
        below, above = (own < -_MATTERS).mean(), (own > _MATTERS).mean()
        leaning = Leaning.HARSH if below >= _SURE else Leaning.LENIENT if above >= _SURE else None
        low, middle, high = np.quantile(own, [0.05, 0.5, 0.95]).tolist()
        found[marker] = Severity(Interval(middle, low, high), leaning)
    return found


def _draws(evidence: Evidence, known: Mapping[str, float]) -> Floats:
    """(markers, draws) from the posterior, by Gibbs sampling with a fixed seed."""
    precisions, pulls, size = evidence.precisions, evidence.pulls, len(evidence.markers)
    random = np.random.default_rng(0)
    loose = np.linalg.inv(precisions + np.eye(size) / FAR**2)
    now = (loose @ pulls)[:, None] + np.linalg.cholesky(loose) @ random.normal(size=(size, _CHAINS))
    now -= np.median(now, axis=0)
    kept = []
    for _ in range(_SWEEPS):
        checkpoint()
        for index, marker in enumerate(evidence.markers):
            own = precisions[index, index]
            pull = pulls[index] - precisions[index] @ now + own * now[index]
            if marker in known:
                pull += known[marker] / _BY_QUESTION**2
                variance = 1 / (own + _BY_QUESTION**-2)
            else:
                near, far = 1 / (own + _NEAR**-2), 1 / (own + FAR**-2)
                odds = logit(_LEAD_IS_FAR if marker == evidence.lead else _IS_FAR)
                odds += (pull**2 * (far - near) + np.log(far / near * (_NEAR / FAR) ** 2)) / 2
                variance = np.where(random.random(_CHAINS) < expit(odds), far, near)
            now[index] = pull * variance + np.sqrt(variance) * random.normal(size=_CHAINS)
        kept.append(now.copy())
    return np.hstack(kept[-_KEPT:])
