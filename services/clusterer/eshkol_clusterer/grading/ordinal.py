"""Fits an ordinal Gaussian process to marks, by expectation propagation.

Each answer has a hidden worth, and the teacher's score says between which two cuts it lies
(Chu and Ghahramani, 2005). Worth is a prior guess, plus a weighted sum of kernels, plus noise.
The weights and the cuts are learned from the marks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_serving.cancellation import checkpoint

_SLIP = 0.005  # the chance that a mark has nothing to do with the answer
_BLUR = 0.01  # added to each variance, so that no cut is ever razor sharp
_PSEUDO_MARKS = 7.0  # spread over the levels, so that an unused one keeps some room
_WEIGHT_BOUNDS = (-8.0, 3.0)  # logs; all-equal marks would otherwise drive them to nothing
_MAX_MARKS_FOR_WEIGHTS = 250
_FAR = 50.0


@dataclass(frozen=True)
class Prior:
    weights: Floats  # (k,) of the kernels
    noise: float = 0.03
    cuts: Floats | None = None  # None where worth has no units but those that the marks give it
    cut_spread: float = 0.3  # of each cut round its expected place
    weight_spread: float = 1.5  # of the log weights
    level_variance: float = 0.2  # of the class as a whole

    @property
    def logs(self) -> Floats:
        return np.asarray(np.log(np.append(self.weights, self.noise)))


@dataclass(frozen=True)
class Fit:
    """For m marks, k kernels and a scale of l levels."""

    weights: Floats  # (k,)
    noise: float
    level_variance: float
    cuts: Floats  # (l - 1,)
    precision: Floats  # (m, m) inverse of the marks' covariance
    alpha: Floats  # (m,) an answer's mean is its guess plus this times its covariance with marks
    held_out: Floats  # (m, l) each marked answer's chances of each level, given the other marks

    def spread(self, variance: Floats) -> Floats:
        """The standard deviation of worth as the teacher will see it."""
        return np.sqrt(variance + self.noise + _BLUR)


def density(x: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * x * x) / np.sqrt(2 * np.pi))


def chances(mean: Floats, spread: Floats, cuts: Floats) -> Floats:
    """(n, levels) the probability of each level."""
    below = ndtr((cuts - mean[:, None]) / spread[:, None])
    return np.asarray(np.diff(below, axis=1, prepend=0, append=1))


def fit(kernels: Floats, guess: Floats, levels: Ints, level_count: int, prior: Prior) -> Fit:
    """Fit to `levels` (m,), given `kernels` (k, m, m) and a first `guess` at worth (m,)."""
    size, level = len(levels), prior.level_variance
    shares = np.bincount(levels, minlength=level_count) + _PSEUDO_MARKS / level_count
    cuts = ndtri(np.cumsum(shares / shares.sum())[:-1]) if prior.cuts is None else prior.cuts
    if not size:
        nothing = np.zeros((0, level_count))
        return Fit(prior.weights, prior.noise, level, cuts, np.zeros((0, 0)), guess, nothing)
    logs = prior.logs
    sample = np.unique(np.linspace(0, size - 1, min(size, _MAX_MARKS_FOR_WEIGHTS)).astype(int))
    sampled = np.ascontiguousarray(kernels[:, sample][:, :, sample], dtype=np.float64)
    # Each mark's site is a Gaussian. Its shift is its precision times its mean.
    site_precision, site_shift = np.full(size, 1e-3), np.zeros(size)
    for sweeps in (6, 4, 4):
        if sweeps != 6:
            residual = (site_shift / site_precision - guess)[sample]
            logs = learn_weights(sampled, residual, 1 / site_precision[sample], logs, prior)
        weights = np.exp(logs)
        covariance = np.tensordot(weights[:-1], kernels, 1) + level
        covariance.flat[:: size + 1] += weights[-1]
        for sweep in range(sweeps + 1):
            checkpoint()
            site_mean, site_variance = site_shift / site_precision, 1 / site_precision
            precision, _ = invert(covariance + np.diag(site_variance))
            alpha = precision @ (site_mean - guess)
            cavity_variance = np.maximum(1 / precision.diagonal() - site_variance, 1e-6)
            cavity_mean = site_mean - alpha / precision.diagonal()
            if sweep == 2:
                spread = np.sqrt(cavity_variance + _BLUR)
                cuts = _learn_cuts(levels, cavity_mean, spread, cuts, prior)
            if sweep < sweeps:
                precisions, shifts = _match_moments(levels, cavity_mean, cavity_variance, cuts)
                # Damped, because every site is updated at once.
                site_precision = 0.6 * precisions + 0.4 * site_precision
                site_shift = 0.6 * shifts + 0.4 * site_shift
    held_out = chances(cavity_mean, np.sqrt(cavity_variance + _BLUR), cuts)
    return Fit(weights[:-1], float(weights[-1]), level, cuts, precision, alpha, held_out)


def invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse of a covariance matrix, and half its log determinant."""
    factor, failed = lapack.dpotrf(matrix, lower=1)
    jitter = 1e-4
    while failed:  # kernels are float32, so near-equal answers can leave it barely indefinite
        factor, failed = lapack.dpotrf(matrix + jitter * np.eye(len(matrix)), lower=1)
        jitter *= 10
    inverse, _ = lapack.dpotri(factor, lower=1)
    return inverse + np.tril(inverse, -1).T, float(np.log(factor.diagonal()).sum())


def _bounds(levels: Ints, mean: Floats, spread: Floats, cuts: Floats) -> tuple[Floats, Floats]:
    edges = np.concatenate([[-_FAR], cuts, [_FAR]])
    return (edges[levels] - mean) / spread, (edges[levels + 1] - mean) / spread


def _match_moments(
    levels: Ints, mean: Floats, variance: Floats, cuts: Floats
) -> tuple[Floats, Floats]:
    """Site precisions and shifts that move each cavity (`mean`, `variance`) as its mark does."""
    spread = np.sqrt(variance + _BLUR)
    low, high = _bounds(levels, mean, spread, cuts)
    mass = ndtr(high) - ndtr(low) + _SLIP / (len(cuts) + 1)
    gradient = (density(low) - density(high)) / mass / spread
    curvature = gradient**2 + (high * density(high) - low * density(low)) / mass / spread**2
    curvature = np.minimum(np.maximum(curvature, 0.01), 0.999 / variance)
    rest = 1 - variance * curvature
    return curvature / rest, (gradient + mean * curvature) / rest


def learn_weights(
    kernels: Floats, residual: Floats, site_variance: Floats, start: Floats, prior: Prior
) -> Floats:
    """Log weights, then log noise, by marginal likelihood under a log-normal prior."""
    size, expected = len(residual), prior.logs
    flat = kernels.reshape(len(kernels), -1)

    def cost(logs: Floats) -> tuple[float, Floats]:
        weights = np.exp(logs)
        covariance = (weights[:-1] @ flat).reshape(size, size) + prior.level_variance
        covariance.flat[:: size + 1] += weights[-1] + site_variance
        precision, half_log = invert(covariance)
        alpha = precision @ residual
        excess = precision - np.outer(alpha, alpha)
        gradient = 0.5 * weights * np.append(flat @ excess.ravel(), excess.trace())
        drift = (logs - expected) / prior.weight_spread
        total = 0.5 * float(residual @ alpha + drift @ drift) + half_log
        return total, gradient + drift / prior.weight_spread

    return _minimise(cost, start, [_WEIGHT_BOUNDS] * len(start))


def _learn_cuts(levels: Ints, mean: Floats, spread: Floats, start: Floats, prior: Prior) -> Floats:
    """The cuts that make the marks likeliest when each is held out."""
    count = len(start) + 1
    pseudo_marks = _PSEUDO_MARKS if prior.cuts is None else 0
    votes = np.append(np.ones(len(levels)), np.full(count, pseudo_marks / count))
    levels = np.append(levels, np.arange(count))
    mean, spread = np.append(mean, np.zeros(count)), np.append(spread, np.ones(count))

    def unpack(packed: Floats) -> Floats:  # the first cut, then the logs of the gaps
        return np.cumsum(np.append(packed[0], np.exp(packed[1:])))

    def cost(packed: Floats) -> tuple[float, Floats]:
        low, high = _bounds(levels, mean, spread, unpack(packed))
        mass = ndtr(high) - ndtr(low) + 1e-9
        rate = votes / spread / mass
        by_edge = np.bincount(levels + 1, rate * density(high), count + 1)
        by_edge -= np.bincount(levels, rate * density(low), count + 1)
        total = float(votes @ np.log(mass))
        if prior.cuts is not None:
            drift = (unpack(packed) - prior.cuts) / prior.cut_spread
            total -= drift @ drift / 2
            by_edge[1:-1] -= drift / prior.cut_spread
        gradient = np.cumsum(by_edge[-2:0:-1])[::-1] * np.append(1, np.exp(packed[1:]))
        return -total, -gradient

    packed = np.append(start[0], np.log(np.diff(start)))
    return unpack(_minimise(cost, packed, [(-6, 6)] + [(-9, 2)] * (count - 2)))


def _minimise(cost: object, start: Floats, bounds: Sequence[tuple[float, float]]) -> Floats:
    options = {"maxiter": 10, "ftol": 1e-4}
    found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray(found.x)
