"""The paper's procedure: mark seeds, cluster, mark each centre, and propagate its mark.

Nothing is remembered between calls. Only marks whose purpose is SEED shape the clusters, so
marking a centre never moves one.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.domain.marks import Label, Purpose
from eshkol_clusterer.domain.notices import Notice
from eshkol_clusterer.semi_supervised import svm
from eshkol_clusterer.semi_supervised.partition import Partition, nearest, partition
from eshkol_clusterer.semi_supervised.plan import Plan, Sampling, check_plan
from eshkol_clusterer.semi_supervised.space import adjusted, describe, select
from eshkol_common.errors import NotReadyError

RANDOM_SEEDS_FIRST = 20  # before diversity sampling has clusters to look at


@dataclass(frozen=True)
class Propagation:
    """Arrays are per item. Clusters and centres are None for the SVM, which has no clusters."""

    scores: Floats  # every member, seeds included, has its centre's mark
    clusters: Ints | None  # numbered from the largest down
    centres: Ints | None  # the item at the centre of this item's cluster
    notes: tuple[Notice, ...]


class _Marks:
    """Labels, as arrays over the items. Of two labels on one item the later holds."""

    def __init__(self, labels: Sequence[Label], size: int) -> None:
        self.scores = np.full(size, np.nan)
        self.purposes = np.zeros(size, dtype=np.int64)
        for label in labels:
            self.scores[label.item] = label.score
            self.purposes[label.item] = label.purpose.value
        self.marked = ~np.isnan(self.scores)
        self.as_centre = self.purposes == Purpose.CENTRE.value
        self.seeds = np.flatnonzero(self.purposes == Purpose.SEED.value)

    def partition(self, cohort: Cohort, plan: Plan) -> Partition:
        seeds = self.seeds if plan.method.selects else self.seeds[:0]
        return partition(cohort, seeds, self.scores[seeds], plan)


def suggest(
    cohort: Cohort,
    labels: Sequence[Label],
    plan: Plan,
    count: int,
    excluded: Set[int] = frozenset(),
) -> list[tuple[int, Purpose]]:
    """Up to `count` unmarked items, never one of `excluded`: seeds, and then centres.

    One reply never holds both, since the centres depend on the seeds' marks. Every label counts
    against the budget, whatever its purpose. The list is empty when the procedure is done.
    """
    check_plan(plan)
    marks = _Marks(labels, len(cohort))
    available = ~marks.marked
    available[list(excluded)] = False
    left = plan.budget - int(marks.marked.sum())
    count = min(count, left)
    if count <= 0 or not available.any():
        return []
    # A missing parser or text must show before the teacher has marked a hundred seeds.
    describe(cohort, plan)
    seeding = not (plan.method.clusters and marks.as_centre.any())
    diverse = plan.sampling is Sampling.DIVERSITY
    wanted = (min(plan.seeds, RANDOM_SEEDS_FIRST) if diverse else plan.seeds) - len(marks.seeds)
    if seeding and wanted > 0:
        order = np.random.default_rng(plan.seed).permutation(len(cohort))
        return [(int(item), Purpose.SEED) for item in order[available[order]][: min(count, wanted)]]
    parts = marks.partition(cohort, plan)
    centres = _centres_to_mark(parts, marks, available)
    if seeding and diverse and len(centres) < left:
        return [(_diverse_seed(parts, marks, available), Purpose.SEED)]
    return [(int(item), Purpose.CENTRE) for item in centres[:count]]


def propagate(cohort: Cohort, labels: Sequence[Label], plan: Plan) -> Propagation:
    """Score every item from the labels so far, of which there must be at least one.

    A cluster whose centre is unmarked takes the mark of the member nearest to its mean, and
    failing that, of the marked item nearest to its centre.
    """
    check_plan(plan)
    marks = _Marks(labels, len(cohort))
    if not labels:
        raise NotReadyError("propagation needs at least one mark", "no_marks")
    if not plan.method.clusters:
        space = describe(cohort, plan)
        matrix = select(space, marks.seeds, marks.scores[marks.seeds], plan)
        marked = np.flatnonzero(marks.marked)
        scores = svm.predict(matrix, marked, marks.scores[marked])
        return Propagation(scores, None, None, space.notes)
    parts = marks.partition(cohort, plan)
    sources = _first_members(parts, marks.marked)
    if (bare := sources < 0).any():
        sources[bare] = nearest(cohort, plan, parts, parts.centres[bare], marks.marked)
    done = marks.marked[parts.centres]
    notes = parts.notes
    if left := int(np.count_nonzero(~done)):
        message = f"{left} of {len(done)} centres are not marked, so nearby marks stand in."
        notes += (adjusted(message, "centres_unmarked", count=left, total=len(done)),)
    clusters = parts.clusters.copy()  # the original is cached
    return Propagation(marks.scores[sources][clusters], clusters, parts.centres[clusters], notes)


def majority_propagation(clusters: Ints, truth: Floats) -> Floats:
    """Give each answer its cluster's most common true score, or the lowest of several.

    This is an oracle: it reads every true score, so it measures clusters and cannot grade.
    An answer in a negative cluster, such as a blank, is in none and keeps its own score.
    """
    if not len(truth):
        return np.empty(0)
    levels, level = np.unique(truth, return_inverse=True)
    _, cluster = np.unique(clusters, return_inverse=True)
    pairs, votes = np.unique(cluster * len(levels) + level, return_counts=True)
    owners, voted = np.divmod(pairs, len(levels))
    order = np.lexsort((voted, -votes, owners))
    winners = voted[order][np.unique(owners[order], return_index=True)[1]]
    return np.where(clusters < 0, truth, levels[winners][cluster])


def _first_members(parts: Partition, eligible: Bools) -> Ints:
    """Per cluster, the eligible item nearest to its mean, or -1."""
    ranked = parts.ranking[eligible[parts.ranking]]
    clusters, first = np.unique(parts.clusters[ranked], return_index=True)
    members = np.full(len(parts.centres), -1)
    members[clusters] = ranked[first]
    return members


def _centres_to_mark(parts: Partition, marks: _Marks, available: Bools) -> Ints:
    """Unmarked centres, largest cluster first; then a stand-in for each excluded centre."""
    items = _first_members(parts, available | marks.marked)
    items = items[items >= 0]
    items = items[available[items]]
    return items[np.argsort(items != parts.centres[parts.clusters[items]], kind="stable")]


def _diverse_seed(parts: Partition, marks: _Marks, available: Bools) -> int:
    """Section 5.5: the most central item of the cluster with fewest seeds, the larger in a tie."""
    seeded = np.bincount(parts.clusters[marks.seeds], minlength=len(parts.centres))
    candidates = _first_members(parts, available)
    return int(candidates[np.where(candidates < 0, np.inf, seeded).argmin()])
