"""Groups, by any method, and nearest neighbours."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints, members_of
from eshkol_clusterer.clustering import kmeans, neighbours
from eshkol_clusterer.domain.cohort import BLANK
from eshkol_clusterer.domain.marks import Purpose
from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.groups import groups
from eshkol_clusterer.scoresheet import score_class
from eshkol_clusterer.semi_supervised.partition import partition
from eshkol_clusterer.semi_supervised.plan import Plan, check_plan
from eshkol_clusterer.service.density import by_hdbscan
from eshkol_clusterer.service.results import Group, Groups, Hdbscan
from eshkol_common.errors import InputError


def group_by_marks(question: Question, count: int | None) -> Groups:
    """By k-means, until there are marks."""
    if not question.marking.labels:
        return group_by_kmeans(question, count)
    sheet = score_class(question, None, count)
    found = describe_groups(question, sheet.grouping, sheet.labels, sheet.scores)
    return _counted(question, Groups(sheet.labels.tolist(), found, sheet.notices), count)


def group_by_kmeans(question: Question, count: int | None) -> Groups:
    cohort, notices = question.cohort, []
    labels: Ints = np.zeros(0, dtype=np.int64)
    if len(cohort) > (size := kmeans.SAMPLE_SIZE):
        message = f"The centres were fitted to a sample of {size:,} different answers."
        notices = [Notice(Kind.APPROXIMATED, message, code="sampled_centres", fields={"n": size})]
    if len(cohort):
        wanted = count or kmeans.choose_count(cohort.vectors, question.seed)
        labels = kmeans.kmeans(cohort.vectors, cohort.counts, wanted, question.seed)
    return _counted(question, _unscored(question, labels, notices), count)


def group_by_hdbscan(question: Question, grid: Hdbscan) -> Groups:
    labels, chosen, notices = by_hdbscan(grid, question.cohort)
    return replace(_unscored(question, labels, notices), chosen=chosen)


def group_by_plan(question: Question, plan: Plan | None) -> Groups:
    if not len(question.cohort):
        return _unscored(question, np.zeros(0, dtype=np.int64), [])
    if plan is None or not plan.method.clusters:
        raise InputError("the plan's method must be one that clusters, such as MPCKM", "bad_plan")
    check_plan(plan)
    seeds = [label for label in question.marking.labels if label.purpose is Purpose.SEED]
    seeds = sorted(seeds, key=lambda label: label.item) if plan.method.selects else []
    items = np.array([label.item for label in seeds], dtype=np.int64)
    parts = partition(question.cohort, items, np.array([label.score for label in seeds]), plan)
    return _unscored(question, parts.clusters, list(parts.notes))


def _unscored(question: Question, by_item: Ints, notices: list[Notice]) -> Groups:
    grouping = groups.describe(question.cohort, by_item, question.cohort.vectors, question.links)
    labels = question.cohort.spread(grouping.labels, -1)
    found = describe_groups(question, grouping, labels, None)
    return Groups(labels.tolist(), found, notices)


def _counted(question: Question, found: Groups, asked: int | None) -> Groups:
    if asked and asked != (count := len(found.groups)):
        size = len(question.cohort)
        message = (
            f"There are {count} groups, not the {asked} asked for: the class has "
            f"{size} different answers, and scores and links keep some together or apart."
        )
        fields = {"n": count, "asked": asked, "answers": size}
        found.notices.append(Notice(Kind.ADJUSTED, message, code="group_count", fields=fields))
    return found


def describe_groups(
    question: Question, grouping: groups.Grouping, labels: Ints, scores: Floats | None
) -> list[Group]:
    """`labels` and `scores` are per answer."""
    found = []
    for label, rows in enumerate(members_of(labels)):
        items, places = np.unique(question.cohort.item_of[rows], return_index=True)
        ids = dict(
            zip(items.tolist(), (question.ids[row] for row in rows[places].tolist()), strict=True)
        )
        # The groups after the computed ones are copies of one answer, set apart by their own mark.
        is_computed = label < len(grouping.groups)
        group = grouping.groups[label] if is_computed else groups.Group(0, list(ids), [], [])
        found.append(
            Group(
                label,
                len(rows),
                [ids[item] for item in group.typical],
                [ids[item] for item in group.borderline],
                group.phrases,
                scores[rows[0]] if scores is not None and np.ptp(scores[rows]) == 0 else None,
                group.strays,
                group.name,
            )
        )
    return found


def find_neighbours(
    question: Question, count: int, threshold: float | None
) -> tuple[Iterator[tuple[int, Ints, Floats]], list[Notice]]:
    """For each answer that is not blank: its row, its neighbours' rows, and their cosines."""
    cohort, notices = question.cohort, []
    rows = np.flatnonzero(cohort.item_of != BLANK)
    vectors = cohort.vectors[cohort.item_of[rows]]
    if threshold is None:
        found = neighbours.nearest(vectors, count)
    elif -1 <= threshold <= 1:
        found = neighbours.within(vectors, threshold)
    else:
        raise InputError(f"threshold must be from -1 to 1, and is {threshold:g}", "bad_threshold")
    if len(rows) > (size := neighbours.EXACT_SIZE):
        message = f"Past {size:,} answers the search may miss some neighbours."
        notices = [Notice(Kind.APPROXIMATED, message, code="near_search", fields={"n": size})]
    pairs = zip(rows.tolist(), found if len(rows) else (), strict=True)
    return ((row, rows[others], cosines) for row, (others, cosines) in pairs), notices
