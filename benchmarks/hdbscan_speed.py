"""Times Eshkol's HDBSCAN beside the hdbscan package, on synthetic vectors and one thread.

grid:  the 8 x 5 grid, against forty fits that are handed one matrix of distances.
large: one fit on the neighbour graph, against the package on the raw vectors.
"""

import argparse
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from hdbscan import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.clustering import density
from eshkol_clusterer.clustering.kmeans import by_size

T = TypeVar("T")


def synthetic(size: int, dimension: int, seed: int = 0) -> Floats:
    """Unit vectors: 40 topics of unequal size and spread, some touching, and a tenth of strays."""
    rng = np.random.default_rng(seed)
    topics = rng.choice(40, size, p=rng.dirichlet(np.full(40, 2.0)))
    spreads = np.where(rng.random(size) < 0.1, 1.5, rng.uniform(0.3, 0.8, 40)[topics])
    latent = rng.normal(size=(40, 16))[topics] + spreads[:, None] * rng.normal(size=(size, 16))
    vectors = latent @ rng.normal(size=(16, dimension)) + 4 * rng.normal(size=dimension)
    vectors += 0.5 * rng.normal(size=vectors.shape)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return result, min(seconds)


def grid(size: int, dimension: int) -> None:
    vectors, weights = synthetic(size, dimension), np.ones(size, dtype=np.int64)

    def separately() -> list[Ints]:
        wide = vectors.astype(np.float64)
        distances = np.sqrt(np.maximum(2 - 2 * wide @ wide.T, 0))
        return [
            HDBSCAN(least, min_samples=samples, metric="precomputed").fit_predict(distances)
            for samples in density.MIN_SAMPLES
            for least in density.MIN_CLUSTER_SIZES
        ]

    theirs, slow = timed(separately, 3)
    ours, fast = timed(lambda: list(density.fits(vectors, weights)), 3)
    _, choosing = timed(
        lambda: density.best(iter(ours), lambda found: density.silhouette(vectors, weights, found)),
        3,
    )
    same = sum(
        np.array_equal(by_size(fit.labels, weights), by_size(labels, weights))
        for fit, labels in zip(ours, theirs, strict=True)
    )
    print(
        f"grid, {size:,} x {dimension}: hdbscan {slow:.2f} s, Eshkol {fast:.3f} s, "
        f"{slow / fast:.1f}x ({slow / (fast + choosing):.1f}x with choosing the winner); "
        f"the same labels in {same} of {len(ours)} fits"
    )


def large(size: int, dimension: int) -> None:
    vectors, weights = synthetic(size, dimension), np.ones(size, dtype=np.int64)
    ours, fast = timed(lambda: next(density.fits(vectors, weights, [15], [5])).labels)
    package = HDBSCAN(15, min_samples=5, approx_min_span_tree=False, core_dist_n_jobs=1)
    theirs, slow = timed(lambda: package.fit_predict(vectors))
    print(
        f"large, {size:,} x {dimension}: hdbscan {slow:.1f} s, Eshkol {fast:.2f} s, "
        f"{slow / fast:.1f}x; ARI to the exact labels {adjusted_rand_score(theirs, ours):.4f}; "
        f"{ours.max() + 1} clusters against {theirs.max() + 1}, "
        f"{(ours < 0).mean():.1%} noise against {(theirs < 0).mean():.1%}"
    )


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--only", choices=["grid", "large"])
    flags.add_argument("--large-size", type=int, default=20_000)
    # The package's time grows with the dimension: at 768 it would take many minutes.
    flags.add_argument("--large-dimension", type=int, default=128)
    given = flags.parse_args()
    with threadpool_limits(1):
        if given.only != "large":
            grid(1000, 768)
        if given.only != "grid":
            large(given.large_size, given.large_dimension)


if __name__ == "__main__":
    main()
