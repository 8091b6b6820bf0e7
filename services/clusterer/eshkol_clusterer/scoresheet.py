"""From scores per item to a score and a group per answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.cohort import BLANK, Cohort
from eshkol_clusterer.domain.marks import Mark
from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.features.layout import coordinates
from eshkol_clusterer.features.space import POOL_SIZE, space_of
from eshkol_clusterer.grading import grader, review
from eshkol_clusterer.groups import groups
from eshkol_clusterer.groups.negation import claims_of
from eshkol_clusterer.semi_supervised.plan import Plan
from eshkol_serving.ahead import ahead


@dataclass(frozen=True)
class Scoresheet:
    scores: Floats
    labels: Ints
    met: Bools | None  # (answers, rubric items)
    grouping: groups.Grouping
    notices: list[Notice]
    items: grader.Scores | None  # None if every answer is blank


def blank_score(scheme: Scheme) -> float:
    return 0.0 if 0 in scheme.scale else float(scheme.scale[0])


def completed(
    mark: Mark, predicted: Bools | None, scheme: Scheme
) -> tuple[float, tuple[bool, ...]]:
    """A mark's score and items, with those that it leaves unknown as they are `predicted`."""
    if None not in mark.met:
        return mark.score, tuple(map(bool, mark.met))
    guesses = np.zeros(len(mark.met)) if predicted is None else predicted
    items = zip(scheme.items, mark.met, guesses, strict=True)
    return scheme.meeting(
        [item for item, own, guess in items if (guess if own is None else own)], ""
    )


def _read_words(cohort: Cohort) -> None:
    """Into the caches, where the checks and the groups will look."""
    claims_of(cohort)
    review.read_ahead(cohort.texts)


def score_class(question: Question, plan: Plan | None, group_count: int | None) -> Scoresheet:
    cohort, marking, scheme = question.cohort, question.marking, question.need_scheme()
    items = None
    values: Floats = np.zeros(0)
    met: Bools | None = np.zeros((0, len(scheme.items)), dtype=np.bool_) if scheme.items else None
    grouping = groups.Grouping(np.zeros(0, dtype=np.int64), np.zeros((0, 0)), [])
    if len(cohort):
        if len(cohort) > POOL_SIZE:  # the words are read on one CPU, and the pool on another
            tasks: list[Callable[[], object]] = [
                partial(space_of, cohort, question.examples),
                partial(_read_words, cohort),
            ]
            list(ahead(tasks))
        items = grader.score(question, plan, marking.labels)
        values, met = items.values, items.met
        points = coordinates(items.prediction.content, items.prediction.means)
        phrases = [o.phrase if o and not o.instruction else "" for o in items.opinions]
        grouping = groups.suggested(
            cohort, points, items.levels, phrases, question.links, group_count
        )
    scores = cohort.spread(values, blank_score(scheme))
    labels = cohort.spread(grouping.labels, -1)
    if met is not None:
        met = np.vstack([met, np.zeros(met.shape[1], dtype=np.bool_)])[cohort.item_of]

    # A copy that was marked unlike its twins keeps its mark, and so cannot share their group.
    apart: dict[tuple[int, float], int] = {}
    for mark in marking.marks:
        item = int(cohort.item_of[mark.row])
        score, own = completed(mark, None if met is None else met[mark.row], scheme)
        if item != BLANK and score != scores[mark.row]:
            labels[mark.row] = len(grouping.groups) + apart.setdefault((item, score), len(apart))
        scores[mark.row] = score
        if met is not None and own:
            met[mark.row] = own
    notices = [
        Notice(
            Kind.CONFLICTING_MARKS,
            "Equal answers have conflicting marks, and each keeps its own: "
            + ", ".join(
                f"answer {question.ids[mark.row]} has {mark.score:g}" for mark in rivals[:10]
            )
            + ".",
            tuple(mark.row for mark in rivals),
            code="conflicting_marks",
        )
        for rivals in marking.conflicts.values()
    ]
    return Scoresheet(scores, labels, met, grouping, notices, items)
