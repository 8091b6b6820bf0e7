"""Compares markers with each other, on the same answers and on answers that are alike.

A mark is its answer's worth, which is a Gaussian process on the texts, plus its marker's severity,
plus noise. So markers who had different answers, or weaker ones, can still be compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.marks import Mark
from eshkol_clusterer.domain.opinions import by_item
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.features.space import PRIOR_WEIGHTS, space_of
from eshkol_clusterer.grading import ordinal, reader
from eshkol_clusterer.grading.severity import FAR

# Variances, as shares of the marks' own.
_TEXT, _OPINION, _UNEXPLAINED, _NOISE, _LEAST_NOISE = 0.4, 0.3, 0.1, 0.08, 0.03
_GUESS = np.array([0.45, 0.13, 0.0])  # per standard score of coverage, centrality and length
_LEAST_SPREAD = 0.2  # of the range: a few marks that happen to be equal show no certainty
_USUAL_NOISE = 8  # marks' worth of belief that a marker is no noisier than the others
_MAX_MARKS_FOR_WEIGHTS = 200
_ANY_LEVEL = 400  # the variance of the class as a whole, so that its level blames no marker


@dataclass(frozen=True)
class Comparison:
    """Of m marks by k markers. Every figure is a share of the scale's range."""

    whose: Floats  # (m, k) ones and zeros
    residuals: Floats  # (m,) each mark less the first guess
    precision: Floats  # (m, m) the inverse of their covariance, without the severities

    def evidence(self) -> tuple[Floats, Floats]:
        weighed = self.whose.T @ self.precision
        precisions = weighed @ self.whose
        return (precisions + precisions.T) / 2, weighed @ self.residuals

    def surprises(self, severities: Floats) -> tuple[Floats, Floats]:
        """Each mark less the standard's, going by the other marks; and the spread of that."""
        shifts, own = self.whose @ severities, self.precision.diagonal()
        return self.precision @ (self.residuals - shifts) / own + shifts, own**-0.5


def compare(question: Question, marks: Sequence[Mark], markers: Sequence[str]) -> Comparison:
    """The `marks` are whole, and on no blank. One that names nobody counts as the lead's."""
    scale = question.need_scheme().scale
    names = np.array([mark.marker or question.team.lead for mark in marks], dtype=object)
    whose = (names[:, None] == np.array(markers, dtype=object)).astype(np.float64)
    items, place = np.unique(question.cohort.item_of[[m.row for m in marks]], return_inverse=True)
    shares = (np.array([mark.score for mark in marks]) - scale[0]) / np.ptp(scale)
    unit = max(float(shares.std()), _LEAST_SPREAD)
    kernels, weights, guess = _kernels(question, items)
    residuals = (shares - shares.mean()) / unit - (guess[place] - guess[place].mean())

    some = np.arange(len(marks))[:_MAX_MARKS_FOR_WEIGHTS]
    sampled = kernels[:, place[some][:, None], place[some]]
    prior = ordinal.Prior(np.append(weights, (FAR / unit) ** 2 / 4), _NOISE, None, 0, 1, 4)
    *learned, apart, noise = np.exp(
        ordinal.learn_weights(
            np.concatenate([sampled, [whose[some] @ whose[some].T]]),
            residuals[some],
            np.full(len(some), _LEAST_NOISE),
            prior.logs,
            prior,
        )
    )
    blended = np.tensordot(np.array(learned, dtype=np.float32), kernels, 1)
    covariance = blended[place[:, None], place].astype(np.float64) + _ANY_LEVEL
    covariance.flat[:: len(marks) + 1] += noise + _LEAST_NOISE

    # A careless marker's mean shows less, and must not be taken for a severity.
    precision, _ = ordinal.invert(covariance + apart * whose @ whose.T)
    own = precision.diagonal()
    excess = (precision @ residuals / own) ** 2 - 1 / own
    noisier = np.maximum(excess @ whose / (whose.sum(axis=0) + _USUAL_NOISE), 0)
    covariance.flat[:: len(marks) + 1] += whose @ noisier
    return Comparison(whose, residuals * unit, ordinal.invert(covariance)[0] / unit**2)


def _kernels(question: Question, items: Ints) -> tuple[Floats, Floats, Floats]:
    """Between the items; their expected weights; and the first guess at each item's worth."""
    space = space_of(question.cohort, question.examples)
    view = space.view(items)
    kernels = [*space.kernels(view, view), np.eye(len(items), dtype=np.float32)]
    weights = [*(_TEXT * weight for weight in PRIOR_WEIGHTS.values()), _UNEXPLAINED]
    if question.opinions:
        opinions = by_item(question.opinions, question.cohort)
        [places] = reader.places(
            [opinions[i] for i in items], question.need_scheme(), by_rubric=False
        )
        standard = np.nan_to_num(3 * (places - 0.5)).astype(np.float32)
        kernels.append(np.outer(standard, standard))
        weights.append(_OPINION)
    return np.array(kernels), np.array(weights), _GUESS @ view.traits
