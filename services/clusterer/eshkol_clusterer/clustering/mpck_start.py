"""The initial means of MPCK-Means."""

import numpy as np

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.clustering.mpck_steps import Problem
from eshkol_clusterer.features.selection import dense
from eshkol_common.cancellation import checkpoint


def starting_means(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    """At most `count` distinct means (k, d): must-link components first, then random points.

    A point is drawn with a chance that follows its count, as if from the answers.
    """
    found = {mean.tobytes(): mean for mean in _component_means(problem, count)}
    for point in np.argsort(rng.exponential(size=len(problem.counts)) / problem.counts):
        if len(found) == count:
            break
        checkpoint()
        mean = dense(problem.points[point : point + 1])[0].astype(np.float64)
        found.setdefault(mean.tobytes(), mean)
    return np.array(list(found.values()))


def _component_means(problem: Problem, count: int) -> list[Floats]:
    """Means of the must-link components, chosen by weighted farthest-first traversal."""
    if not problem.links.together.any():
        return []
    component = problem.links.components(len(problem.counts))
    sizes = np.bincount(component, problem.counts)
    joined = np.flatnonzero(np.bincount(component) > 1)
    # The traversal favours large components, so a bounded number of the largest is enough.
    joined = joined[np.argsort(-sizes[joined], kind="stable")[: 4 * count]]
    slot = np.full(len(sizes), len(joined))
    slot[joined] = np.arange(len(joined))
    means = problem.means(slot[component], np.zeros((len(joined) + 1, problem.points.shape[1])))
    means, chosen = means[:-1], [0]
    nearest = np.full(len(joined), np.inf)
    while len(chosen) < min(count, len(joined)):
        checkpoint()
        nearest = np.minimum(nearest, np.linalg.norm(means - means[chosen[-1]], axis=1))
        chosen.append(int((sizes[joined] * nearest).argmax()))
    return list(means[chosen])
