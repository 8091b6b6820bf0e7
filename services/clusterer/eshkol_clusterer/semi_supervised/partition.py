"""The clusters that a plan makes of a cohort, given its seeds, and the centre of each."""

from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.clustering.mpck import Clustering, mpck_means
from eshkol_clusterer.clustering.mpck_constraints import NO_CONSTRAINTS, Constraints, cannot_links
from eshkol_clusterer.clustering.mpck_steps import MetricRule
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.domain.notices import Notice
from eshkol_clusterer.features.selection import Matrix, inner_products
from eshkol_clusterer.semi_supervised.plan import Plan, Refinement
from eshkol_clusterer.semi_supervised.score_axis import score_axis, with_score_axis
from eshkol_clusterer.semi_supervised.space import adjusted, describe, select
from eshkol_serving.cache import Cache
from eshkol_serving.cancellation import checkpoint

# Cannot-links, and the score axis's Gram matrix, grow with the square of the seeds.
MOST_LINKED_SEEDS = 1_000
DAMPING = 0.3
BLOCK = 256


@dataclass(frozen=True)
class Partition:
    """k clusters of m items, numbered from the largest down."""

    seeds: Ints  # the items that shaped it, ascending
    scores: Floats  # and their marks
    clusters: Ints  # (m,)
    ranking: Ints  # (m,) the items by cluster; within one its centre, then from its mean outwards
    centres: Ints  # (k,)
    metric: Floats  # (d,) over the features that were clustered
    notes: tuple[Notice, ...]


partitions: Cache[Partition] = Cache(64 << 20, lambda p: 40 * len(p.clusters) + 8 * len(p.metric))


def partition(cohort: Cohort, seeds: Ints, scores: Floats, plan: Plan) -> Partition:
    """Cluster the cohort. `seeds` are items in ascending order, with their `scores`."""
    key = (cohort.fingerprint, seeds.tobytes(), scores.tobytes(), plan)
    return partitions.get(key, lambda: _partition(cohort, seeds, scores, plan))


def nearest(cohort: Cohort, plan: Plan, parts: Partition, items: Ints, among: Bools) -> Ints:
    """For each of `items`, the nearest item of the mask `among`, in the partition's metric."""
    points, _ = _points(cohort, parts.seeds, parts.scores, plan)
    candidates = np.flatnonzero(among)
    found = []
    rows = points[candidates]
    lengths = rows**2 @ parts.metric
    for start in range(0, len(items), BLOCK):
        checkpoint()
        products = inner_products(rows, points[items[start : start + BLOCK]] * parts.metric)
        found.append((lengths[:, None] - 2 * products).argmin(axis=0))
    closest: Ints = candidates[np.concatenate(found)]
    return closest


def _partition(cohort: Cohort, seeds: Ints, scores: Floats, plan: Plan) -> Partition:
    notes = list(describe(cohort, plan).notes)
    points, emphasis = _points(cohort, seeds, scores, plan)
    damping = DAMPING if plan.refines(Refinement.DAMPED_METRIC) else 0
    links = _links(len(cohort), seeds, scores, plan, notes)
    found = mpck_means(
        points,
        plan.cluster_count,
        counts=cohort.counts,
        links=links,
        rule=MetricRule(emphasis, damping) if plan.method.learns_metric else None,
        seed=plan.seed,
    )
    if (count := len(found.means)) < plan.cluster_count:
        message = f"The answers fill {count} of {plan.cluster_count} clusters."
        notes.append(adjusted(message, "fewer_clusters", count=count, total=plan.cluster_count))
    if broken := int(plan.constraints.violated(found.labels).sum()):
        message = f"The clusters go against {broken} of the {len(plan.links)} links."
        notes.append(adjusted(message, "links_broken", count=broken, total=len(plan.links)))
    ranking, starts = _rank(found, cohort.counts, seeds, plan.refines(Refinement.SEED_CENTRES))
    return Partition(
        seeds, scores, found.labels, ranking, ranking[starts], found.metric, tuple(notes)
    )


def _points(
    cohort: Cohort, seeds: Ints, scores: Floats, plan: Plan
) -> tuple[Matrix, Floats | float]:
    """What is clustered, (m, d), and the emphasis on each of its features."""
    space = describe(cohort, plan)
    selected = select(space, seeds, scores, plan)
    if not plan.refines(Refinement.SCORE_AXIS):
        return selected, 1.0
    count = min(len(seeds), MOST_LINKED_SEEDS)
    axis = score_axis(space.matrix, seeds[:count], scores[:count])
    return (selected, 1.0) if axis is None else with_score_axis(selected, axis, cohort.counts)


def _rank(found: Clustering, counts: Ints, seeds: Ints, seed_centres: bool) -> tuple[Ints, Ints]:
    """Partition.ranking, and where each cluster starts in it."""
    is_seed = np.isin(np.arange(len(counts)), seeds)
    # Both members of a pair are equally near its mean, and rounding must not decide between them.
    nearness = np.round(found.distances / (found.distances.max() or 1), 6)
    # In a tie, a seed costs no further mark, and a common answer tells more.
    ranking = np.lexsort((-counts, ~is_seed, nearness, found.labels))
    cluster = found.labels[ranking]
    starts = np.searchsorted(cluster, np.arange(len(found.means)))
    if seed_centres:
        before = np.cumsum(counts[ranking]) - counts[ranking]
        inner = before - before[starts][cluster] < np.bincount(found.labels, counts)[cluster] / 2
        eligible = np.flatnonzero(inner & is_seed[ranking])
        promoted = np.zeros(len(ranking), dtype=bool)
        promoted[eligible[np.unique(cluster[eligible], return_index=True)[1]]] = True
        ranking = ranking[np.lexsort((~promoted, cluster))]
    return ranking, starts


def _links(size: int, seeds: Ints, scores: Floats, plan: Plan, notes: list[Notice]) -> Constraints:
    """The explicit links, and a cannot-link between each pair of seeds whose scores differ."""
    if not plan.method.constrains:
        return NO_CONSTRAINTS
    if len(seeds) > MOST_LINKED_SEEDS:
        message = f"A sample of {MOST_LINKED_SEEDS:,} seeds shapes the links and the metric."
        notes.append(adjusted(message, "seeds_sampled", sample=MOST_LINKED_SEEDS))
    derived = cannot_links(seeds[:MOST_LINKED_SEEDS], scores[:MOST_LINKED_SEEDS])
    explicit = plan.constraints
    if explicit.together.any():
        # Not an error: it would appear in the middle of marking, and block every later call.
        component = explicit.components(size)
        apart = component[derived.first] != component[derived.second]
        if not apart.all():
            message = "Must-links join seeds whose marks differ; those get no cannot-link."
            notes.append(adjusted(message, "linked_seeds_differ"))
        derived = derived.where(apart)
    return explicit + derived
