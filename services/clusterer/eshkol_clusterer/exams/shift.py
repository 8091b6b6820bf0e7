"""The answers to read so that neither the weakest students nor the strongest are shifted.

Each question bounds its own errors, but they lean towards the middle, and add up in a total.
"""

import numpy as np
from scipy.special import ndtr

from eshkol_clusterer.arrays import Ints
from eshkol_clusterer.domain.exam import Answers
from eshkol_clusterer.exams.totals import Standings

_BOUND = 0.015  # of the maximum, for the expected shift of a quarter's totals
_QUARTER = 0.25


def to_read(answers: Answers, standings: Standings, maximum: float, step: float) -> Ints:
    """Besides the flagged answers, which will be read anyway. The most useful come first."""
    doubts, size = standings.doubts, len(standings.score)
    if not len(doubts.entry):
        return doubts.entry
    owners, means, stays = doubts.student, doubts.mean, ~answers.is_flagged[doubts.entry]
    variances = doubts.size**2 - means**2
    totals = standings.score / step + np.bincount(owners, means, size)
    spreads = np.sqrt(np.bincount(owners, variances, size) + 1 / 12)
    chosen: list[int] = []
    for side in (1, -1):
        z = (side * totals - np.quantile(side * totals, 1 - _QUARTER)) / spreads
        # An answer's error also decides whether its student is in the quarter (Stein's lemma).
        edge = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / spreads
        shifts = stays * (side * means * ndtr(z)[owners] + variances * edge[owners])
        shifts *= np.sign(shifts.sum()) * step / ndtr(z).sum()
        order = np.argsort(-shifts, kind="stable")
        left = np.cumsum(shifts[order][::-1])[::-1]
        picked = order[np.logical_and.accumulate(left > _BOUND * maximum)]
        stays[picked] = False
        chosen += picked.tolist()
    return doubts.entry[chosen]
