"""One Gaussian process for one output: on the texts alone, or starting from a reader's opinions."""

from dataclasses import dataclass, replace

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.features.space import View
from eshkol_clusterer.grading import ordinal

UNKNOWN = -1  # the level of a rubric item that a mark has not judged

# A good reader is off by about this share of the range, and this share of a step besides.
_READER_ERROR = (0.13, 0.15)
_UNIT = 0.6  # that error, in units of worth
_SHARPNESS = 8.0  # of the kernel that says which opinions are near each other


@dataclass(frozen=True)
class ReaderKind:
    """One account of how a reader's opinions stand to the teacher's marks."""

    chance: float  # before any marks, if the reader is of use at all
    text_share: float  # of the usual kernels' weights: its errors on like answers are alike
    guess_share: float
    # The weights here are for kernels on the opinion: it is too extreme, or errs at some scores.
    prior: ordinal.Prior


READER_KINDS = (
    # It marks much as she does.
    ReaderKind(0.97, 0.06, 0, ordinal.Prior(np.array([0.01, 0.03]), 0.16, None, 0.1, 0.7, 0.04)),
    # It ranks the answers tolerably, by a standard of its own.
    ReaderKind(0.03, 0.2, 0.3, ordinal.Prior(np.array([0.05, 0.1]), 0.1, None, 0.5, 1.0, 1.5)),
)


@dataclass(frozen=True)
class Belief:
    """About n answers, given m marks."""

    mean: Floats  # (n,)
    spread: Floats  # (n,)
    covariance: Floats  # (m, n) with the marks
    influence: Floats  # (m, n) the weight of each mark in each mean


class Process:
    """Learns from marks whose `levels` (m,) are known and, given a reader's `kind`, with opinions.

    Opinions run from 0 to 1. Worth then starts at the opinion, and the cuts midway between the
    `values`, so that the reader's level counts and not only its order.
    """

    def __init__(
        self,
        kernels: Floats,
        marked: View,
        opinions: Floats,
        levels: Ints,
        values: Floats,
        guess: Floats,
        weights: Floats,
        kind: ReaderKind | None,
    ) -> None:
        self.reads = kind is not None
        self._opinions, self._guess, self._stretch = opinions, guess, 0.0
        prior, used = ordinal.Prior(weights), levels != UNKNOWN
        if kind:
            used &= ~np.isnan(opinions)
            self._guess = kind.guess_share * guess
            self._stretch = _UNIT / (_READER_ERROR[0] + _READER_ERROR[1] / (len(values) - 1))
            steps = self._stretch * ((values - values[0]) / np.ptp(values) - 0.5)
            weights = np.append(kind.text_share * weights, kind.prior.weights)
            prior = replace(kind.prior, weights=weights, cuts=(steps[1:] + steps[:-1]) / 2)
            kernels = np.concatenate([kernels, _kernels(opinions[:, None], opinions)])
        own = kernels if used.all() else kernels[:, used][:, :, used]
        start = self._start(marked, opinions)[used]
        fit = ordinal.fit(own, start, levels[used], len(values), prior)
        # A mark that is not learned from weighs nothing, and is predicted like any answer.
        precision, alpha = np.zeros((len(used), len(used))), np.zeros(len(used))
        precision[np.ix_(used, used)], alpha[used] = fit.precision, fit.alpha
        self.fit = replace(fit, precision=precision, alpha=alpha)
        self.held_out = fit.held_out
        if not used.all():
            belief = self.believe(kernels[: len(marked.variances)], marked, opinions)
            self.held_out = ordinal.chances(belief.mean, belief.spread, fit.cuts)
            self.held_out[used] = fit.held_out

    def covariance(self, kernels: Floats, rows: Floats, columns: Floats) -> Floats:
        """Before any marks, and without the class's level. `rows` and `columns` are opinions."""
        weights = self.fit.weights.astype(np.float32)
        blended: Floats = np.tensordot(weights[: len(kernels)], kernels, 1)
        if self.reads:
            blended += np.tensordot(weights[len(kernels) :], _kernels(rows[:, None], columns), 1)
        return blended

    def believe(self, kernels: Floats, view: View, opinions: Floats) -> Belief:
        """`kernels` are between the marks and the `view`."""
        fit = self.fit
        blended = self.covariance(kernels, self._opinions, opinions)
        covariance = blended.astype(np.float64) + fit.level_variance
        influence = fit.precision @ covariance
        own = view.variances
        if self.reads:
            own = np.vstack([own, _kernels(opinions, opinions)])
        before = fit.weights @ own + fit.level_variance
        variance = np.maximum(before - (influence * covariance).sum(axis=0), 1e-6)
        mean = self._start(view, opinions) + fit.alpha @ covariance
        return Belief(mean, fit.spread(variance), covariance, influence)

    def _start(self, view: View, opinions: Floats) -> Floats:
        start: Floats = self._guess @ view.traits
        return start + self._stretch * np.nan_to_num(opinions - 0.5) if self.reads else start


def _kernels(a: Floats, b: Floats) -> Floats:
    a, b = np.nan_to_num(a - 0.5), np.nan_to_num(b - 0.5)
    return np.array([8 * a * b, np.exp(-_SHARPNESS * (a - b) ** 2)], dtype=np.float32)
