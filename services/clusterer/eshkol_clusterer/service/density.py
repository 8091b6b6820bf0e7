"""Groups by HDBSCAN, with the best of a grid of settings."""

import numpy as np

from eshkol_clusterer.arrays import Ints
from eshkol_clusterer.clustering import density, density_trees
from eshkol_clusterer.domain.cohort import BLANK, Cohort
from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.evaluation.comparison import adjusted_rand
from eshkol_clusterer.service.results import Hdbscan
from eshkol_common.errors import InputError, check_limit

MAX_CLUSTER_SIZES = 20
MAX_SAMPLE_COUNTS = 10
MAX_MIN_SAMPLES = 100


def by_hdbscan(grid: Hdbscan, cohort: Cohort) -> tuple[Ints, Hdbscan | None, list[Notice]]:
    """A label per item, and the pair of settings that won."""
    _check(grid, len(cohort.item_of))
    if not len(cohort):
        return np.zeros(0, dtype=np.int64), None, []
    rows = np.flatnonzero(cohort.item_of != BLANK)
    numbers: dict[str, int] = {}
    profiles = np.array([numbers.setdefault(name, len(numbers)) for name in grid.profiles])

    def quality(labels: Ints) -> float | None:
        if grid.profiles:
            return adjusted_rand(profiles[rows], labels[cohort.item_of[rows]])
        return density.silhouette(cohort.vectors, cohort.counts, labels)

    sizes = grid.min_cluster_sizes or density.MIN_CLUSTER_SIZES
    samples = grid.min_samples or density.MIN_SAMPLES
    fit = density.best(density.fits(cohort.vectors, cohort.counts, sizes, samples), quality)
    notices = []
    if len(cohort) > (size := density_trees.EXACT_SIZE):
        message = (
            f"Past {size:,} different answers, HDBSCAN runs on a graph of "
            "near neighbours, so its groups may differ a little from the exact ones."
        )
        notices.append(Notice(Kind.APPROXIMATED, message, code="near_graph", fields={"n": size}))
    if fit.labels.max() == density.NOISE:
        message = (
            f"HDBSCAN found no two dense groups of {min(sizes):,} or more answers, so it left "
            "every answer ungrouped. k-means always forms groups."
        )
        notices.append(Notice(Kind.ADJUSTED, message, code="all_noise", fields={"n": min(sizes)}))
    return fit.labels, settings(fit), notices


def settings(fit: density.Fit) -> Hdbscan:
    return Hdbscan([fit.min_cluster_size], [fit.min_samples])


def _check(grid: Hdbscan, answers: int) -> None:
    check_limit("values of min_cluster_size", len(grid.min_cluster_sizes), MAX_CLUSTER_SIZES)
    check_limit("values of min_samples", len(grid.min_samples), MAX_SAMPLE_COUNTS)
    if (size := min(grid.min_cluster_sizes, default=2)) < 2:
        raise InputError(f"min_cluster_size must be at least 2, and is {size}", "bad_grid")
    for count in grid.min_samples:
        if not 1 <= count <= MAX_MIN_SAMPLES:
            message = f"min_samples must be from 1 to {MAX_MIN_SAMPLES}, and is {count:,}"
            raise InputError(message, "bad_grid")
    if grid.profiles and len(grid.profiles) != answers:
        message = f"there are {answers:,} answers but {len(grid.profiles):,} profiles"
        raise InputError(message, "unequal_lengths")
