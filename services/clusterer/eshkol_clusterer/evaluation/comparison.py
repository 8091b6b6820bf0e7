"""How well clusters recover known profiles, after Gurin Schleifer et al. (2024), section 4.3."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_common.errors import check_limit

MAX_CELLS = 250_000
_FOUND_F1 = 0.5
_FOUND_MARGIN = 0.05


@dataclass(frozen=True)
class Merging:
    """The leading profiles as one, against the rest as one. Each side has its own cluster."""

    upper_count: int
    upper_cluster: int
    upper_f1: float
    lower_cluster: int
    lower_f1: float


@dataclass(frozen=True)
class Comparison:
    ari: float | None
    clusters: Ints  # (clusters,) their labels, ascending
    counts: Ints  # (profiles, clusters), as are the next three
    precision: Floats
    recall: Floats
    f1: Floats
    found: Bools  # (profiles,)
    mergings: list[Merging]  # the best first


def adjusted_rand(first: Ints, second: Ints) -> float | None:
    """None where it is 0 / 0: both sides put all in one set, or both put each in its own."""

    def pairs(labels: Ints) -> int:
        sizes = np.unique(labels, return_counts=True)[1]
        return int(sizes @ (sizes - 1)) // 2

    if not len(first):
        return None
    both = pairs(first * (np.ptp(second) + 1) + second)
    left, right, total = pairs(first), pairs(second), len(first) * (len(first) - 1) // 2
    room = (left + right) * total - 2 * left * right
    return 2 * (both * total - left * right) / room if room else None


def compare(profiles: Ints, clusters: Ints, ranks: Floats | None) -> Comparison:
    """`profiles` (n >= 1,) uses every number from 0 up, in the order of the ascending `ranks`.

    Noise, -1, is a column like any other, as in the paper. But it finds no profile.
    """
    labels, columns = np.unique(clusters, return_inverse=True)
    shape = (int(profiles.max()) + 1, len(labels))
    check_limit("cells in the table of profiles by clusters", shape[0] * shape[1], MAX_CELLS)
    counts = np.zeros(shape, dtype=np.int64)
    np.add.at(counts, (profiles, columns), 1)
    sizes, f1 = counts.sum(axis=1), _f1(counts)
    # A large profile has a high F1 even with one cluster of everything.
    bar = np.maximum(_FOUND_F1, 2 * sizes / (sizes + len(profiles)) + _FOUND_MARGIN)
    found = (f1 * (labels != -1)).max(axis=1) >= np.minimum(bar, 1)
    mergings = []
    if ranks is not None and len(labels) > 1:
        running = counts.cumsum(axis=0)
        for last in np.flatnonzero(np.diff(ranks)).tolist():
            merged = _f1(np.array([running[last], running[-1] - running[last]]))
            _, (upper, lower) = linear_sum_assignment(merged, maximize=True)
            mergings.append(
                Merging(last + 1, labels[upper], merged[0, upper], labels[lower], merged[1, lower])
            )
    mergings.sort(key=lambda merging: -merging.upper_f1 - merging.lower_f1)
    precision, recall = counts / counts.sum(axis=0), counts / sizes[:, None]
    ari = adjusted_rand(profiles, columns)
    return Comparison(ari, labels, counts, precision, recall, f1, found, mergings)


def _f1(counts: Ints) -> Floats:
    scores: Floats = 2 * counts / (counts.sum(axis=0) + counts.sum(axis=1)[:, None])
    return scores
