"""The one rule for when a question is done: which predicted scores must still be read."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.grading.ordinal import density
from eshkol_clusterer.grading.trust import Doubts

DEFAULT_TARGET = 0.9
_NINE_IN_TEN = 0.91  # a little more, since marking stops when the estimate happens to look good
# Each harm's bound, as a share of the errors that the target allows: 3% and 5% at 0.9.
_ZEROED, _INFLATED = 0.3, 0.5
_FEW = 0.1  # a harm is a share of at least this much of the class
_ROUND = 5  # so many are marked before the queue is made anew
_SPARED = 0.2  # how fast the queue shortens as the marks multiply


@dataclass(frozen=True)
class Goal:
    """The share of all scores that are to be the teacher's own: on average, or 9 times in 10."""

    target: float
    at_least: bool


@dataclass(frozen=True)
class Needs:
    """Per item."""

    to_read: Bools
    harm: Floats  # what reading it removes, as shares of the bounds that are not yet met


def needs(
    goal: Goal,
    doubts: Doubts,
    levels: Ints,
    unread: Floats,
    settled_full: float,
    total: int,
) -> Needs:
    """`unread` are each item's answers whose predictions stand, unless they are chosen.

    Of all `total` answers, `settled_full` others are expected to deserve full credit.
    """
    full = doubts.chances[:, -1]
    deserving = settled_full + unread @ full
    slack, errors = 1 - goal.target, unread * (1 - doubts.confidence)
    is_top = levels == doubts.chances.shape[1] - 1
    chosen, harm = np.zeros(len(levels), dtype=np.bool_), errors / total
    for each, among, bound in [
        (unread * full * (levels == 0), deserving, _ZEROED),
        (errors * is_top, total - deserving, _INFLATED),
    ]:
        shares = each / max(among, _FEW * total)
        beyond = _beyond(shares, bound * slack)
        chosen |= beyond
        harm += beyond.any() * shares / bound
    if goal.at_least:
        chosen |= _unlikely(doubts, unread * ~chosen, int(slack * total + 1e-9))
    else:
        chosen |= _beyond(errors * ~chosen, slack * total)
    return Needs(chosen & (unread > 0), harm)


def _beyond(harms: Floats, allowed: float) -> Bools:
    """The fewest, without which the others add up to no more than is `allowed`."""
    order, beyond = np.argsort(harms, kind="stable"), np.empty(len(harms), dtype=np.bool_)
    beyond[order] = harms[order].cumsum() > allowed
    return beyond


def _unlikely(doubts: Doubts, counts: Floats, allowed: int) -> Bools:
    """The fewest, without which no more than `allowed` answers are wrong, 9 times in 10."""
    order = np.argsort(counts * (1 - doubts.confidence), kind="stable")
    errors, counts = doubts.errors[:, order], counts[order]
    spreads = errors * (1 - errors)
    skews = spreads * (1 - 2 * errors)

    def is_too_many(last: int) -> bool:
        """Under each account the answers are independent, and copies stand or fall together."""
        left = slice(last + 1)
        if counts[left].sum() <= allowed:
            return False
        spread = np.sqrt(spreads[:, left] @ counts[left] ** 2)
        z = (allowed + 0.5 - errors[:, left] @ counts[left]) / spread
        skew = np.minimum(skews[:, left] @ counts[left] ** 3 / spread**3, 2)
        within = np.clip(ndtr(z) + skew * (1 - z**2) * density(z) / 6, 0, 1)
        return not allowed or bool(doubts.belief @ within < _NINE_IN_TEN)

    chosen = np.zeros(len(order), dtype=np.bool_)
    chosen[order[bisect_left(range(len(order)), True, key=is_too_many) :]] = True
    return chosen


def remaining(forced: int, uncertain: int, marks: int) -> int:
    """The marks that a queue will take. Each teaches, and so lifts the doubt from some others."""
    later = max(uncertain - _ROUND, 0)
    spared = later - later / (1 + _SPARED * np.log1p(later / (marks + 1)))
    return forced + uncertain - round(float(spared))
