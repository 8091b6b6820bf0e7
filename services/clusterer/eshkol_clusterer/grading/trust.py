"""How far predicted scores can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, expit, log_expit, logit, logsumexp, softmax

from eshkol_clusterer.arrays import Bools, Floats, Ints

FEW_MARKS = 10
# A new answer, which has no class to be counted in, is flagged if it is less sure than this.
DEFAULT_CONFIDENCE = 0.8
# Suggested answers are harder than the rest, so the model overrates the noise. On average its
# log odds of being right are too low by _SHIFT; from question to question by _SHIFT_SPREAD.
_SHIFT = 0.1
_SHIFT_SPREAD = 0.3
_FEW_MARKS_SPREAD = 1.5
# No number of chosen marks shows the shift among the other answers more closely than this.
_TRANSFER = 0.2
_SHARPEN = 1.05  # and the surer it is, the more it underrates itself
# How much of what a reader adds to the odds is real: it is useless, middling or good.
_WORTHS = np.array([0, 0.5, 1])
_GOOD = 0.75  # of the readers that the model trusts
_USELESS = 0.03  # at least, whatever the texts say
_LOWEST = 0.5  # log odds: a reader is surer than it seems of an answer that says nothing
_STEPS = np.linspace(-3, 3, 17)
_MAX_CONFIDENCE = 0.995  # a teacher marking the same answer twice does no better


@dataclass(frozen=True)
class Interval:
    """A share, and its 90% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Outlook:
    """Expected figures for the predicted answers, per level of the scale."""

    counts: Floats  # given this level
    right: Floats  # given it, and deserving it
    deserving: Floats
    false_full_credit: float | None


@dataclass(frozen=True)
class Claims:
    """What the model says of n answers."""

    levels: Ints  # (n,) given
    chances: Floats  # (n, levels)
    unaided: Floats  # the same, by the marks and the texts alone


@dataclass(frozen=True)
class Doubts:
    """The chance that each of n scores is wrong, under each account of how far the model is off."""

    errors: Floats  # (accounts, n)
    belief: Floats  # (accounts,)
    confidence: Floats  # (n,) over all accounts
    chances: Floats  # (n, levels) the same

    def agreement(self, counts: Floats) -> Interval:
        """The share that is right, of `counts` answers per item. Copies stand or fall together."""
        if not counts.sum():
            return Interval(1, 1, 1)
        shares, errors = counts / counts.sum(), self.errors
        means = 1 - errors @ shares
        mean = float(self.belief @ means)
        variance = self.belief @ ((means - mean) ** 2 + (errors * (1 - errors)) @ shares**2)
        strength = max(mean * (1 - mean) / variance - 1, 1e-3)
        low, high = betaincinv(mean * strength, (1 - mean) * strength, [0.05, 0.95])
        half_answer = 0.5 / np.count_nonzero(counts)  # the share moves in whole answers
        return Interval(
            mean, max(min(low, mean) - half_answer, 0), min(max(high, mean) + half_answer, 1)
        )


class Calibration:
    """Weighs accounts of the model's odds by how each did on the marks.

    An account is what the reader is really worth, and one shift that all the odds share.
    """

    def __init__(self, held_out: Claims, right: Bools, *, varied: bool, reader: float) -> None:
        """`varied` says if the marks have more than one score.

        `reader` is the chance that the opinions are of any use.
        """
        useless = max(1 - reader, _USELESS)
        before = np.array([useless, *((1 - useless) * np.array([1 - _GOOD, _GOOD]))])
        worths, before = _WORTHS[before > 0, None], before[before > 0]
        evidence = len(right) if varied else min(len(right), FEW_MARKS) / 2
        few = doubt(evidence) * (1 - worths)  # a good reader knows what the first marks teach
        shifts = _SHIFT - few + _STEPS * (_SHIFT_SPREAD + _FEW_MARKS_SPREAD * few)
        self._worths, self._shifts = worths, shifts
        odds = self._odds(held_out)
        fitness = varied * log_expit(np.where(right, odds, -odds)).sum(axis=2)
        by_worth = softmax(np.log(before) + logsumexp(fitness - _STEPS**2 / 2, axis=1))
        # Held-out outcomes share their marks, so they count for less than independent ones.
        by_shift = softmax(fitness / 2 - _STEPS**2 / 2, axis=1)
        blur = softmax(-(((shifts[:, :, None] - shifts[:, None]) / _TRANSFER) ** 2) / 2, axis=2)
        self._belief = np.einsum("w,ws,wst->wt", by_worth, by_shift, blur).ravel()
        self._worth = float(by_worth @ worths[:, 0])

    def _odds(self, claims: Claims) -> Floats:
        """(worths, shifts, n) corrected log odds."""
        aided, unaided = (
            logit(np.clip(chance_of(claims.levels, chances), 1e-4, 1 - 1e-4))
            for chances in (claims.chances, claims.unaided)
        )
        odds = self._worths * aided + (1 - self._worths) * unaided
        odds = np.where(odds > 0, _SHARPEN * odds, odds)
        odds += _LOWEST * self._worths * ((claims.levels == 0) & (aided != unaided))
        return np.asarray(odds[:, None] + self._shifts[:, :, None])

    def doubts(self, claims: Claims) -> Doubts:
        errors = np.maximum(expit(-self._odds(claims)), 1 - _MAX_CONFIDENCE)
        errors = errors.reshape(len(self._belief), -1)
        confidence = 1 - self._belief @ errors
        # Each answer's doubt is spread over the levels that it is not given.
        given = claims.levels[:, None] == np.arange(claims.chances.shape[1])
        chances = self._worth * claims.chances + (1 - self._worth) * claims.unaided
        others = np.where(given, 0, chances + 1e-9)
        others *= ((1 - confidence) / others.sum(axis=1))[:, None]
        return Doubts(errors, self._belief, confidence, others + given * confidence[:, None])


def doubt(marks: float) -> float:
    """With few marks even the cuts between scores are a guess, and the model is too sure."""
    return 1 / (1 + (marks / 6) ** 2)


def chance_of(levels: Ints, chances: Floats) -> Floats:
    return chances[np.arange(len(levels)), levels]


def outlook(levels: Ints, truth: Floats, counts: Floats) -> Outlook:
    """Add up the items' calibrated chances."""
    size, confidence = truth.shape[1], chance_of(levels, truth)
    deserve_less = counts * (1 - truth[:, -1])
    wrongly_full = deserve_less[levels == size - 1].sum()
    return Outlook(
        counts=np.bincount(levels, counts, size),
        right=np.bincount(levels, counts * confidence, size),
        deserving=counts @ truth,
        false_full_credit=float(wrongly_full / deserve_less.sum()) if counts.sum() else None,
    )
