"""Chooses answers to mark, and grades a question from its marks, by any method."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.marks import Label, Purpose
from eshkol_clusterer.domain.notices import Notice
from eshkol_clusterer.domain.opinions import Opinion, by_item
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.evaluation.agreement import nearest_level
from eshkol_clusterer.features.space import space_of
from eshkol_clusterer.grading import (
    decision,
    remarks,
    selection,
    spot_check,
    standard,
    stopping,
    trust,
)
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.grading.model import Model, Prediction
from eshkol_clusterer.grading.review import Reviewer
from eshkol_clusterer.grading.stopping import Goal
from eshkol_clusterer.semi_supervised import procedure
from eshkol_clusterer.semi_supervised.plan import Plan
from eshkol_common.errors import NotReadyError

_CHOSEN = 10  # so many at the head of the queue are chosen for what they teach


@dataclass(frozen=True)
class Scores:
    """Per item. A marked item has its mark, and so has one that repeats an example."""

    grader: decision.Grader
    opinions: Sequence[Opinion | None]
    levels: Ints
    chances: Floats
    met: Bools | None
    unmarked: Floats  # how many answers take the prediction: the item's count, or 0
    propagation: procedure.Propagation | None

    @property
    def model(self) -> Model:
        return self.grader.model

    @property
    def prediction(self) -> Prediction:
        return self.grader.own

    @property
    def values(self) -> Floats:
        return self.model.scheme.scale[self.levels]


@dataclass(frozen=True)
class Assessment:
    """How far the scores can be trusted, and what is left to do."""

    confidence: Floats  # per item
    chances: Floats  # (items, levels) calibrated; certain for a marked item
    reasons: dict[int, list[Reason]]  # per predicted item that needs review
    queue: list[int]  # those items, the one to mark next first
    remaining: int  # the marks that following the queue is expected to take
    agreement: trust.Interval
    outlook: trust.Outlook
    spot_check: spot_check.SpotCheck | None
    reader: remarks.ReaderRecord | None
    notices: list[Notice]


def suggest(
    question: Question, plan: Plan | None, count: int, excluded: Set[int]
) -> tuple[list[tuple[int, Purpose]], list[Notice]]:
    cohort, labels = question.cohort, question.marking.labels
    if plan is not None:
        budgeted = [x for x in labels if x.complete and x.purpose is not Purpose.SPOT_CHECK]
        return procedure.suggest(cohort, budgeted, plan, count, excluded), []
    opinions = by_item(question.opinions, cohort)
    model = _model(question, labels, opinions)
    settled = {*question.marking.complete, *question.copied}
    chosen = selection.choose(model, settled, excluded, count)
    return [(item, Purpose.SUGGESTED) for item in chosen], remarks.on_sampling(model)


def _model(
    question: Question, labels: Sequence[Label], opinions: Sequence[Opinion | None]
) -> Model:
    space = space_of(question.cohort, question.examples)
    labels = standard.applied(question, labels)
    return Model(space, question.need_scheme(), labels, question.examples, opinions)


def can_score(question: Question, labels: Sequence[Label]) -> bool:
    opined = (o.score is not None or set(o.met) - {None} for o in question.opinions.values())
    return bool(labels or question.examples or any(opined))


def score(question: Question, plan: Plan | None, labels: Sequence[Label]) -> Scores:
    """Score every item from `labels`. The cohort must have at least one item."""
    # Lone marks teach nothing, but must be shown: the rest is then a draft.
    if not can_score(question, labels) and not question.decisions.alone:
        raise NotReadyError("there are no marks yet: mark a suggested answer first", "no_marks")
    cohort, scheme = question.cohort, question.need_scheme()
    opinions = by_item(question.opinions, cohort)
    model = _model(question, labels, opinions)
    complete = [label for label in labels if label.complete]
    copies = [Label(item, each.score, met=each.met) for item, each in question.copied.items()]
    known = {label.item: label.score for label in (*complete, *copies)}
    unmarked = cohort.counts.astype(np.float64)
    unmarked[list(known)] = 0
    grader = decision.Grader(model, unmarked)
    decided = grader.decide(grader.own, [*labels, *copies])
    levels, met, propagation = decided.levels, decided.met, None
    if plan is not None:
        # The method gives the scores; the Gaussian process still says how likely each is.
        propagation = procedure.propagate(cohort, standard.applied(question, complete), plan)
        levels, met = nearest_level(propagation.scores, scheme.scale), None
    if met is None:  # no item is predicted, so a mark that leaves some open has only its own
        known = {label.item: label.score for label in labels} | known
    levels[list(known)] = nearest_level(np.array(list(known.values())), scheme.scale)
    return Scores(grader, opinions, levels, decided.chances, met, unmarked, propagation)


def calibrate(model: Model) -> trust.Calibration:
    whole = model.complete[: model.mark_count]
    aided, unaided = decision.held_out(model), decision.held_out(model, unaided=True)
    claims = trust.Claims(aided.levels[whole], aided.chances[whole], unaided.chances[whole])
    right = claims.levels == model.levels[: len(whole)][whole]
    return trust.Calibration(claims, right, varied=model.varied, reader=model.reliance)


def assess(question: Question, plan: Plan | None, scores: Scores, goal: Goal) -> Assessment:
    model, unmarked, counts = scores.model, scores.unmarked, question.cohort.counts
    claims = scores.grader.claims(scores.prediction, scores.levels, scores.chances)
    doubts = calibrate(model).doubts(claims)
    given = scores.levels[:, None] == np.arange(len(model.scheme.scale))
    chances = np.where(unmarked[:, None], doubts.chances, given)

    reasons = _suspicions(question, scores, doubts.confidence)
    unread = unmarked.copy()
    unread[list(reasons)] = 0
    settled_full = (counts - unread) @ chances[:, -1]
    needs = stopping.needs(goal, doubts, scores.levels, unread, settled_full, len(question.ids))
    uncertain = needs.to_read
    remaining = stopping.remaining(len(reasons), int(uncertain.sum()), len(model.evidence))
    # Marks that are all the same say nothing of the other scores, unless they are many, and on the
    # answers that were likeliest to differ.
    sought = sum(label.purpose is not Purpose.TEACHER_CHOICE for label in model.labels)
    if model.evidence and not model.varied and sought < 2 * trust.FEW_MARKS:
        uncertain = unmarked > 0
    for item in np.flatnonzero(uncertain).tolist():
        reasons.setdefault(item, []).insert(0, Reason.UNCERTAIN)

    reader = remarks.reader_record(scores.grader)
    notices = remarks.on_sampling(model) + remarks.on_reader(reader)
    notices += scores.propagation.notes if scores.propagation else ()
    notices += remarks.on_marks(question, model, predicts=bool(unmarked.any()))
    return Assessment(
        doubts.confidence,
        chances,
        reasons,
        _queue(scores, list(reasons), needs.harm),
        min(max(remaining, 1), len(reasons)),
        doubts.agreement(unmarked),
        trust.outlook(scores.levels, chances, unmarked),
        _spot_check(question, plan, int(unmarked.sum()), goal.target),
        reader,
        notices,
    )


def _suspicions(question: Question, scores: Scores, confidence: Floats) -> dict[int, list[Reason]]:
    cohort, predicted = question.cohort, np.flatnonzero(scores.unmarked)
    reasons = Reviewer(scores.grader, question.prompt).check(
        predicted, cohort.texts, scores.opinions, scores.prediction, scores.levels, confidence
    )
    for item in predicted[question.truncated[cohort.first[predicted]]].tolist():
        reasons.setdefault(item, []).insert(0, Reason.TRUNCATED)
    # She has read these, and is asked only for the items that are new.
    return reasons | {x.item: [Reason.UNJUDGED] for x in question.marking.labels if not x.complete}


def _queue(scores: Scores, flagged: list[int], errors: Floats) -> list[int]:
    """First those whose marks teach most, and then by the errors that reading them removes."""
    by_error = sorted(flagged, key=lambda item: (-errors[item], item))
    if len(flagged) < 2 or scores.propagation:
        return by_error
    marked = set(np.flatnonzero(scores.unmarked == 0).tolist())
    chosen = selection.choose_among(scores.model, marked, flagged, _CHOSEN)
    return list(dict.fromkeys(chosen + by_error))


def _spot_check(
    question: Question, plan: Plan | None, unread: int, target: float
) -> spot_check.SpotCheck | None:
    def predict(labels: Sequence[Label]) -> Floats | None:
        ready = any(x.complete for x in labels) if plan else can_score(question, labels)
        return score(question, plan, labels).values if ready else None

    right = spot_check.outcomes(question.marking.labels, predict)
    # Bringing such a mark to the standard would lean on the model that is being checked.
    for item in standard.leaning_items(question) if right else ():
        right.pop(item, None)
    if right:
        total = len(question.ids)
        return spot_check.assess(question.cohort, right, question.seed, unread, total, target)
    return None
