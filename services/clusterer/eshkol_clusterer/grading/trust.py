"""How far predicted scores can be trusted, and which of them to read."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, expit, log_expit, logit

from eshkol_clusterer.arrays import Bools, Floats, Ints

FEW_MARKS = 10
DEFAULT_TARGET = 0.9
# A new answer, which has no class to be counted in, is flagged if it is less sure than this.
DEFAULT_CONFIDENCE = 0.8
# Suggested answers are harder than the rest, so the model overrates the noise. On average its
# log odds of being right are too low by _SHIFT; from question to question by _SHIFT_SPREAD.
_SHIFT = 0.16
_SHIFT_SPREAD = 0.35
_FEW_MARKS_SPREAD = 1.5
# No number of chosen marks shows the shift among the other answers more closely than this.
_TRANSFER = 0.25
_SHARPEN = 1.15  # and the surer it is, the more it underrates itself
_READER_SHARPEN = 1.06  # but a reader blunders now and then, where nothing warns of it
_READER_SPREAD = 0.5  # and how often varies from question to question
_ROUND = 5  # so many are marked before the queue is made anew
_SPARED = 0.2  # how fast the queue shortens as the marks multiply
_NINE_IN_TEN = 1.28  # standard deviations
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


class Calibration:
    """Corrects the model's odds by one unknown shift, learned from how it did on the marks."""

    def __init__(self, claimed: Floats, right: Bools, *, varied: bool, reader: float) -> None:
        """`claimed` are held-out chances; `varied` says if the marks have more than one score.

        `reader` is the share of the scores that rests on opinions.
        """
        steps = np.linspace(-4, 4, 81)
        evidence = len(claimed) if varied else min(len(claimed), FEW_MARKS) / 2
        few = doubt(evidence) * (1 - reader)  # a trusted reader knows what the first marks teach
        self._sharpen, self._reader = _SHARPEN + reader * (_READER_SHARPEN - _SHARPEN), reader
        self._shifts = _SHIFT - few + steps * (_SHIFT_SPREAD + _FEW_MARKS_SPREAD * few)
        odds = self._odds(claimed)
        # Held-out outcomes share their marks, so they count for less than independent ones.
        fitness = 0.5 * log_expit(np.where(right, odds, -odds)).sum(axis=1) if varied else 0
        logs = fitness - steps**2 / 2
        self._belief = np.exp(logs - logs.max())
        self._belief /= self._belief.sum()

    @property
    def spread(self) -> float:
        """The standard deviation of the error that all confidences share, in log odds."""
        deviations = self._shifts - self._belief @ self._shifts
        return float(
            np.sqrt(
                self._belief @ deviations**2 + _TRANSFER**2 + (_READER_SPREAD * self._reader) ** 2
            )
        )

    def _odds(self, claimed: Floats) -> Floats:
        """(shifts, n) corrected log odds."""
        odds: Floats = logit(np.clip(claimed, 1e-4, 1 - 1e-4))
        return np.where(odds > 0, self._sharpen * odds, odds) + self._shifts[:, None]

    def _by_shift(self, claimed: Floats) -> Floats:
        return np.asarray(np.minimum(expit(self._odds(claimed)), _MAX_CONFIDENCE))

    def confidence(self, claimed: Floats) -> Floats:
        return np.asarray(self._belief @ self._by_shift(claimed))

    def agreement(self, claimed: Floats, counts: Floats) -> Interval:
        """The share that is right, of `counts` answers per item. Copies stand or fall together."""
        if not counts.sum():
            return Interval(1, 1, 1)
        shares = counts / counts.sum()
        chances = self._by_shift(claimed)
        means = chances @ shares
        mean = float(self._belief @ means)
        variance = self._belief @ ((means - mean) ** 2 + (chances * (1 - chances)) @ shares**2)
        variance += (_TRANSFER * (self._belief @ (chances * (1 - chances)) @ shares)) ** 2
        strength = max(mean * (1 - mean) / variance - 1, 1e-3)
        low, high = betaincinv(mean * strength, (1 - mean) * strength, [0.05, 0.95])
        half_answer = 0.5 / np.count_nonzero(counts)  # the share moves in whole answers
        return Interval(
            mean, max(min(low, mean) - half_answer, 0), min(max(high, mean) + half_answer, 1)
        )


def doubt(marks: float) -> float:
    """With few marks even the cuts between scores are a guess, and the model is too sure."""
    return 1 / (1 + (marks / 6) ** 2)


def chance_of(levels: Ints, chances: Floats) -> Floats:
    return chances[np.arange(len(levels)), levels]


def to_review(
    confidence: Floats,
    counts: Floats,
    forced: Bools,
    total: int,
    target: float | None,
    spread: float | None,
) -> Bools:
    """The items to read, besides `forced`, so that `target` of all `total` scores are right.

    That is on average; or, given the calibration's `spread`, 9 times in 10.
    """
    if target is None:
        return (counts > 0) & (confidence < DEFAULT_CONFIDENCE)
    errors = np.where(forced, 0, counts * (1 - confidence))
    order = np.argsort(-errors, kind="stable")

    def left(values: Floats) -> Floats:
        """The sum over each item of the order and those after it."""
        return np.cumsum(values[order][::-1])[::-1]

    left_before = left(errors)
    if spread is not None:
        doubts = errors * confidence
        left_before += _NINE_IN_TEN * np.sqrt(left(counts * doubts) + (spread * left(doubts)) ** 2)
    chosen = np.zeros(len(errors), dtype=np.bool_)
    chosen[order] = left_before > (1 - target) * total
    return chosen & (errors > 0)


def remaining(forced: int, uncertain: int, marks: int) -> int:
    """The marks that a queue will take. Each teaches, and so lifts the doubt from some others."""
    later = max(uncertain - _ROUND, 0)
    spared = later - later / (1 + _SPARED * np.log1p(later / (marks + 1)))
    return forced + uncertain - round(float(spared))


def calibrated(levels: Ints, chances: Floats, confidence: Floats) -> Floats:
    """The `chances`, with each item's calibrated doubt spread over the levels it is not given."""
    given = levels[:, None] == np.arange(chances.shape[1])
    others = np.where(given, 0, chances + 1e-9)
    others *= ((1 - confidence) / others.sum(axis=1))[:, None]
    return np.asarray(others + given * confidence[:, None])


def outlook(levels: Ints, truth: Floats, counts: Floats) -> Outlook:
    """Add up the items' `calibrated` chances."""
    size, confidence = truth.shape[1], chance_of(levels, truth)
    deserve_less = counts * (1 - truth[:, -1])
    wrongly_full = deserve_less[levels == size - 1].sum()
    return Outlook(
        counts=np.bincount(levels, counts, size),
        right=np.bincount(levels, counts * confidence, size),
        deserving=counts @ truth,
        false_full_credit=float(wrongly_full / deserve_less.sum()) if counts.sum() else None,
    )
