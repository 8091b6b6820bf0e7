"""The clusters that a plan makes of a cohort, given its seeds, and the centre of each."""

from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.clustering.mpck import mpck_means
from eshkol_clusterer.clustering.mpck_constraints import NO_CONSTRAINTS, Constraints, cannot_links
from eshkol_clusterer.cohort import Cohort
from eshkol_clusterer.grading.paper.memo import Memo
from eshkol_clusterer.grading.paper.plan import Plan
from eshkol_clusterer.grading.paper.space import describe, select

# Cannot-links grow with the square of the seeds.
MOST_LINKED_SEEDS = 1_000


@dataclass(frozen=True)
class Partition:
    """k clusters of m items, numbered from the largest down."""

    clusters: Ints  # (m,)
    ranking: Ints  # (m,) the items by cluster, and within one from its mean outwards
    centres: Ints  # (k,) the item nearest to each mean
    metric: Floats  # (d,) over the selected features
    notes: tuple[str, ...]


partitions: Memo[Partition] = Memo(64 << 20, lambda p: 24 * len(p.clusters) + 8 * len(p.metric))


def partition(cohort: Cohort, seeds: Ints, scores: Floats, plan: Plan) -> Partition:
    """Cluster the cohort. `seeds` are items in ascending order, with their `scores`."""
    key = (cohort.fingerprint, seeds.tobytes(), scores.tobytes(), plan)
    return partitions.get(key, lambda: _partition(cohort, seeds, scores, plan))


def _partition(cohort: Cohort, seeds: Ints, scores: Floats, plan: Plan) -> Partition:
    space = describe(cohort, plan)
    notes = list(space.notes)
    links = _links(len(cohort), seeds, scores, plan, notes)
    found = mpck_means(
        select(space, seeds, scores, plan),
        plan.cluster_count,
        counts=cohort.counts,
        links=links,
        learn_metric=plan.method.learns_metric,
        seed=plan.seed,
    )
    if len(found.means) < plan.cluster_count:
        notes.append(f"The answers fill {len(found.means)} of {plan.cluster_count} clusters.")
    if broken := int(plan.constraints.violated(found.labels).sum()):
        notes.append(f"The clusters go against {broken} of the {len(plan.links)} links.")
    # Of items equally near, one that is marked already costs nothing, and a common one tells more.
    unmarked = ~np.isin(np.arange(len(cohort)), seeds)
    nearness = found.distances.astype(np.float32)
    ranking = np.lexsort((-cohort.counts, unmarked, nearness, found.labels))
    centres = ranking[np.searchsorted(found.labels[ranking], np.arange(len(found.means)))]
    return Partition(found.labels, ranking, centres, found.metric, tuple(notes))


def _links(size: int, seeds: Ints, scores: Floats, plan: Plan, notes: list[str]) -> Constraints:
    """The explicit links, and a cannot-link between each pair of seeds whose scores differ."""
    if not plan.method.constrains:
        return NO_CONSTRAINTS
    if len(seeds) > MOST_LINKED_SEEDS:
        notes.append(f"The cannot-links come from a sample of {MOST_LINKED_SEEDS:,} seeds.")
    derived = cannot_links(seeds[:MOST_LINKED_SEEDS], scores[:MOST_LINKED_SEEDS])
    explicit = plan.constraints
    if explicit.together.any():
        # Not an error: it would appear in the middle of marking, and block every later call.
        component = explicit.components(size)
        apart = component[derived.first] != component[derived.second]
        if not apart.all():
            notes.append("Must-links join seeds whose marks differ; the must-links are followed.")
        derived = derived.where(apart)
    return explicit + derived
