"""The answers to read so that neither the weakest students nor the strongest are shifted.

Each question bounds its own errors, but they lean towards the middle, and add up in a total.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from eshkol_clusterer.domain.exam import ExamAnswer
from eshkol_clusterer.exams.totals import Standing

_BOUND = 0.015  # of the maximum, for the expected shift of a quarter's totals
_QUARTER = 0.25


def to_read(standings: Sequence[Standing], maximum: float, step: float) -> list[ExamAnswer]:
    """Besides the flagged answers, which will be read anyway. The most useful come first."""
    doubts = [(s, d) for s, own in enumerate(standings) for d in own.doubts]
    if not doubts:
        return []
    owners = np.array([student for student, _ in doubts])
    means = np.array([d.error.chances @ d.error.steps for _, d in doubts])
    variances = np.array([d.size for _, d in doubts]) ** 2 - means**2
    stays = np.array([not d.answer.is_flagged for _, d in doubts])
    totals = [own.score / step for own in standings] + np.bincount(owners, means, len(standings))
    spreads = np.sqrt(np.bincount(owners, variances, len(standings)) + 1 / 12)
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
    return [doubts[place][1].answer for place in chosen]
