"""HDBSCAN (Campello, Moulavi and Sander, 2013) over a grid of settings, with weights.

The hdbscan package has no weights, and builds a tree anew for each setting. The tests hold these
labels equal to its own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.clustering import density_trees
from eshkol_serving.cancellation import checkpoint

# The grid of Gurin Schleifer et al. (2024).
MIN_CLUSTER_SIZES = (3, 4, 5, 10, 15, 20, 30, 40)
MIN_SAMPLES = (1, 2, 3, 4, 5)
NOISE = -1
CROWD = 30  # so many equal answers are never noise, whatever the settings
_JUDGED = 1000  # the points whose silhouettes are taken


@dataclass(frozen=True)
class Fit:
    min_cluster_size: int
    min_samples: int
    labels: Ints  # (n,) from 0 in no order, or NOISE


def fits(
    vectors: Floats,
    weights: Ints,
    sizes: Sequence[int] = MIN_CLUSTER_SIZES,
    min_samples: Sequence[int] = MIN_SAMPLES,
) -> Iterator[Fit]:
    """A fit of the unit `vectors` (n >= 1, d) for each pair of settings, the lowest first."""
    samples = sorted(set(min_samples))
    exact = len(vectors) <= density_trees.EXACT_SIZE
    trees = (density_trees.exact if exact else density_trees.approximate)(vectors, weights, samples)
    for count, (edges, core) in zip(samples, trees, strict=True):
        hierarchy = _Hierarchy(edges, core, weights)
        for size in sorted(set(sizes)):
            checkpoint()
            labels = hierarchy.clusters(size)
            # With nothing to split from, HDBSCAN calls even a crowd of equal answers noise.
            crowds = np.flatnonzero((labels == NOISE) & (weights >= min(size, CROWD)))
            labels[crowds] = labels.max() + 1 + np.arange(len(crowds))
            yield Fit(size, count, labels)


def best(candidates: Iterator[Fit], quality: Callable[[Ints], float | None]) -> Fit:
    """The first fit of the highest quality. One that is all noise wins only if all are."""
    return max(candidates, key=lambda fit: (fit.labels.max() >= 0, quality(fit.labels) or 0))


def silhouette(vectors: Floats, weights: Ints, labels: Ints) -> float:
    """The mean silhouette of the leading points by cosine distance, with noise counted as 0."""
    members = np.flatnonzero(labels != NOISE)
    sizes = np.bincount(labels[members], weights[members])
    if len(sizes) < 2:
        return 0.0
    shares = (weights[members] / sizes[labels[members]]).astype(vectors.dtype)
    means = csr_array((shares, (labels[members], members)), (len(sizes), len(labels))) @ vectors
    judged = members[members < _JUDGED]
    distances = vectors[judged] @ means.T
    np.maximum(np.subtract(1, distances, out=distances), 0, out=distances)
    own = np.arange(len(judged)), labels[judged]
    inside = distances[own] * sizes[own[1]] / np.maximum(sizes[own[1]] - 1, 1)
    distances[own] = np.inf
    outside = distances.min(axis=1)
    widths = (outside - inside) / np.maximum(np.maximum(outside, inside), 1e-6)
    return float(widths @ weights[judged] / weights[:_JUDGED].sum())


class _Hierarchy:
    """A single-linkage tree. Nodes are the n points, then the merges in order, the root last."""

    def __init__(self, edges: Floats, core: Floats, weights: Ints) -> None:
        self._size = size = len(weights)
        self._children = density_trees.merges(edges)
        self._parent = np.arange(2 * size - 1)
        self._parent[self._children] = np.arange(size, 2 * size - 1)[:, None]
        totals = weights.tolist()
        for left, right in self._children.tolist():
            totals.append(totals[left] + totals[right])
        self._weight = np.array(totals)
        # A node lasts from the density at which its parent splits to that at which it does.
        density = 1 / np.r_[core, edges[:, 2]]
        self._mass = self._weight * (density - density[self._parent])

    def clusters(self, min_size: int) -> Ints:
        """Labels by excess of mass. The root is never a cluster."""
        large = self._weight >= min_size
        # A cluster starts on each side of a split into two large parts.
        heads = np.sort(self._children[large[self._children].all(axis=1)].ravel())
        root = len(heads)
        heads = np.append(heads, len(large) - 1)
        above = self._parent.copy()
        above[heads] = heads
        while not np.array_equal(higher := above[above], above):
            above = higher
        numbers = np.zeros(len(large), dtype=np.int64)
        numbers[heads] = np.arange(len(heads))
        cluster_of = numbers[above]
        own = np.bincount(cluster_of, self._mass * large).tolist()
        parents = cluster_of[self._parent[heads]].tolist()
        below = [0.0] * len(heads)
        for cluster in range(root):
            below[parents[cluster]] += max(own[cluster], below[cluster])
        labels, count = [NOISE] * len(heads), 0
        for cluster in reversed(range(root)):
            labels[cluster] = labels[parents[cluster]]
            if labels[cluster] == NOISE and own[cluster] >= below[cluster]:
                labels[cluster], count = count, count + 1
        return np.array(labels)[cluster_of[: self._size]]
