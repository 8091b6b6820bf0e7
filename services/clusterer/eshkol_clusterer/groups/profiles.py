"""Clusters of knowledge profiles: k-means on the rubric items met (Gurin Schleifer et al.)."""

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.clustering.kmeans import kmeans


def profiles(met: Bools, points: Floats, count: int, seed: int) -> Ints:
    """Labels for `met` (answers, items), from 0 for the profile with the highest mean score."""
    patterns, pattern_of, weights = np.unique(met, axis=0, return_inverse=True, return_counts=True)
    common_first = np.argsort(-weights, kind="stable")
    labels = np.empty(len(patterns), dtype=np.int64)
    labels[common_first] = kmeans(patterns[common_first] * 1.0, weights[common_first], count, seed)
    means = np.bincount(labels, weights * (patterns @ points)) / np.bincount(labels, weights)
    return np.argsort(np.argsort(-means, kind="stable"))[labels][pattern_of.ravel()]
