"""A random sample of the predicted scores, whose result owes nothing to the model's confidence."""

from bisect import bisect_left
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from eshkol_clusterer import late
from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.domain.marks import Label, Purpose
from eshkol_clusterer.grading.trust import Interval

# A check that is taken up again after the marks have grown by this much judges the newer scores.
_GROWTH, _MORE_MARKS = 1.5, 10


class Verdict(Enum):
    """What the check says of the target. Names match the API's."""

    SUPPORTS = auto()
    UNDECIDED = auto()
    CONTRADICTS = auto()


@dataclass(frozen=True)
class SpotCheck:
    answer_count: int
    agreed_count: int
    agreement: Interval
    overall: Interval  # of all scores as they now stand, going by the check alone
    verdict: Verdict
    more_count: int  # further answers to check that would support the target, at the same rate


def _shuffled(cohort: Cohort, seed: int) -> Ints:
    """The item of each answer, with the answers in a random order that never changes."""
    answers = np.repeat(np.arange(len(cohort)), cohort.counts)
    return np.random.default_rng([seed, 1]).permutation(answers)


def draw(cohort: Cohort, closed: Set[int], count: int, seed: int) -> list[int]:
    """The next items of the random order. Each student, not each wording, has an equal chance."""
    items = dict.fromkeys(_shuffled(cohort, seed).tolist())
    return [item for item in items if item not in closed][:count]


def outcomes(
    labels: Sequence[Label], predict: Callable[[Sequence[Label]], Floats | None]
) -> dict[int, bool]:
    """Whether each checked item's score was right, as `predict` gave it before the check began."""
    found: dict[int, bool] = {}
    predicted, begun = None, 0
    for place, label in enumerate(labels):
        if label.purpose is not Purpose.SPOT_CHECK or not label.complete:
            continue
        resumed = not place or labels[place - 1].purpose is not Purpose.SPOT_CHECK
        others = place - len(found)
        if resumed and (predicted is None or others >= max(_GROWTH * begun, begun + _MORE_MARKS)):
            predicted, begun = predict(labels[:place]), others
        if predicted is not None:
            found[label.item] = bool(label.score == predicted[label.item])
    return found


def assess(
    cohort: Cohort, right: dict[int, bool], seed: int, unread: int, total: int, target: float
) -> SpotCheck:
    """`right` are the `outcomes`. Of `total` answers, `unread` still have predicted scores.

    The sample is the random order up to the last answer checked. An answer that comes up twice in
    it is read once and counts twice.
    """
    order = _shuffled(cohort, seed)
    order = order[np.isin(order, list(right))]
    _, firsts = np.unique(order, return_index=True)
    size = int(firsts.max()) + 1
    agreed = sum(right[item] for item in order[:size].tolist())
    low, high = map(float, late.stats.binomtest(agreed, size).proportion_ci(0.9))

    def overall(more: int, quantile: float) -> float:
        """After so many `more` checks at the same rate, from a flat prior on the rate."""
        seen, rate = size + more, agreed / size
        counts = 1 + seen * (1 - rate), 1 + seen * rate
        wrong = late.stats.betabinom.ppf(1 - quantile, unread - more, *counts)
        return float(1 - wrong / total)

    estimate = 1 - unread * (1 - agreed / size) / total
    now = Interval(estimate, min(overall(0, 0.05), estimate), max(overall(0, 0.95), estimate))
    verdict, more = Verdict.SUPPORTS, 0
    if now.low < target:
        verdict = Verdict.CONTRADICTS if now.high < target else Verdict.UNDECIDED
        more = bisect_left(range(unread), True, key=lambda n: overall(n, 0.05) >= target)
    return SpotCheck(size, agreed, Interval(agreed / size, low, high), now, verdict, more)
