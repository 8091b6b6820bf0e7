"""A class's grades, its clusters of knowledge profiles, and agreement between scores."""

from collections.abc import Mapping, Sequence

import numpy as np

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain import scheme
from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.evaluation.agreement import Agreement, agreement
from eshkol_clusterer.features.layout import flatten
from eshkol_clusterer.grading import grader, stopping, trust
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.groups.profiles import profiles
from eshkol_clusterer.scoresheet import Scoresheet, score_class
from eshkol_clusterer.semi_supervised.plan import Plan
from eshkol_clusterer.semi_supervised.procedure import majority_propagation
from eshkol_clusterer.service import answers, feedback, markers, releases, results
from eshkol_clusterer.service.grouping import describe_groups
from eshkol_clusterer.service.results import Grades, LevelOutlook, Source
from eshkol_common.errors import InputError, NotReadyError

# A mark on an equal answer does not lift these.
_PERSONAL = {Reason.ATTACHMENT, Reason.FEEDBACK, Reason.CHANGED}


def grade_answers(
    question: Question,
    plan: Plan | None,
    target: float | None,
    group_count: int | None,
    released: Mapping[str, results.ReleasedAnswer],
    *,
    at_least: bool,
    include_map: bool,
    include_chances: bool,
    include_release: bool,
) -> Grades:
    target = stopping.DEFAULT_TARGET if target is None else target
    if not 0 < target <= 1:
        message = f"target_agreement must be above 0 and at most 1, and is {target:g}"
        raise InputError(message, "bad_target", target=f"{target:g}")
    scale = question.need_scheme().scale
    sheet = score_class(question, plan, group_count)
    found = answers.known_answers(question, sheet)
    grades = Grades(found, [LevelOutlook(score) for score in scale], list(sheet.notices))
    assessment = None
    if sheet.items is not None:
        assessment = grader.assess(question, plan, sheet.items, stopping.Goal(target, at_least))
        places = flatten(sheet.grouping.points) if include_map else None
        answers.add_predictions(found, question, sheet.items, assessment, places)
        answers.add_chances(found, question, assessment.chances)
        grades.notices += assessment.notices
        grades.levels = _outlook(scale, assessment.outlook)
        grades.false_full_credit = assessment.outlook.false_full_credit
        grades.spot_check, grades.reader = assessment.spot_check, assessment.reader
        grades.expected_agreement = assessment.agreement
    answers.add_lone_marks(found, question)
    answers.flag_attachments(found, question)
    releases.hold(question, found, released)
    markers.flag_differences(grades, question)
    markers.report(grades, question)
    carried = [answer.feedback for answer in found]
    feedback.join_feedback(question, found)
    grades.kept_groups = feedback.review_kept_groups(question, found, sheet.grouping.points)
    if include_release:
        grades.release = results.Release(releases.changes(question, found, carried, released))
    for answer in () if include_chances else found:
        answer.chances, answer.equal_id = None, ""
    _sum_up(grades, question, sheet)
    _fill_queue(
        grades, question, *((assessment.queue, assessment.remaining) if assessment else ((), 0))
    )
    return grades


def _sum_up(grades: Grades, question: Question, sheet: Scoresheet) -> None:
    """The figures that follow the scores as they are shown."""
    found = grades.answers
    scores = np.array([answer.score for answer in found])
    grades.groups = describe_groups(question, sheet.grouping, sheet.labels, scores)
    if predicted := sum(answer.source is Source.PREDICTED for answer in found):
        shares = vars(grades.expected_agreement).values()
        overall = (1 - predicted / len(found) * (1 - share) for share in shares)
        grades.overall_agreement = trust.Interval(*overall)
    else:
        grades.expected_agreement = grades.overall_agreement


def _fill_queue(grades: Grades, question: Question, items: Sequence[int], expected: int) -> None:
    """The grader's `items` that still need review, which should take `expected` marks; and then
    the answers that are flagged for reasons of their own."""
    marked = {mark.row for mark in question.marking.marks}
    first: dict[int, str] = {}
    own = []
    flagged = [row for row, answer in enumerate(grades.answers) if answer.needs_review]
    for row in sorted(flagged, key=lambda row: row not in marked):
        answer = grades.answers[row]
        if row in question.decisions.alone or _PERSONAL.intersection(answer.review_reasons):
            own.append(answer.id)
        else:
            first.setdefault(int(question.cohort.item_of[row]), answer.id)
    taught = [first.pop(item) for item in items if item in first]
    grades.queue_ids = [*taught, *first.values(), *own]
    grades.remaining_mark_count = min(expected, len(taught)) + len(first) + len(own)


def _outlook(scale: Floats, found: trust.Outlook) -> list[LevelOutlook]:
    return [
        LevelOutlook(
            score,
            int(count),
            precision=right / count if count else None,
            recall=right / deserving if deserving >= 0.5 else None,
        )
        for score, count, right, deserving in zip(
            scale, found.counts, found.right, found.deserving, strict=True
        )
    ]


def find_profiles(
    question: Question, count: int
) -> tuple[list[int], list[results.Profile], list[Notice]]:
    rubric = question.need_scheme()
    if not rubric.items:
        raise InputError("profiles need the question to have a rubric", "no_rubric")
    if not question.ids:
        return [], [], []
    met = score_class(question, None, 1).met
    if met is None:
        message = "profiles need marks that list rubric items, and most give a score"
        raise NotReadyError(message, "no_rubric_marks")
    points = np.array(rubric.points)
    labels = profiles(met, points, count, question.seed)
    found, notices = [], []
    for label, size in enumerate(np.bincount(labels).tolist()):
        shares = met[labels == label].mean(axis=0)
        missed = [rubric.items[i] for i in np.flatnonzero(shares < 0.5)]
        found.append(results.Profile(label, size, shares @ points, shares.tolist(), missed))
    if len(found) < count:
        message = f"The answers show only {len(found)} patterns of rubric items."
        notices = [Notice(Kind.ADJUSTED, message, code="few_patterns", fields={"n": len(found)})]
    return labels.tolist(), found, notices


def compare_scores(
    scale: Sequence[float], true_scores: Sequence[float], others: Sequence[float], *, oracle: bool
) -> Agreement:
    """`others` are scores; or, for an `oracle`, clusters."""
    found = scheme.from_scale(scale)
    if len(others) != len(true_scores):
        message = f"{len(true_scores)} true scores do not match {len(others)} others"
        raise InputError(message, "unequal_lengths")
    truth = np.array([found.on_scale(score, "a true score") for score in true_scores])
    if oracle:
        given = majority_propagation(np.array(others, dtype=np.int64), truth)
    else:
        given = np.array([found.on_scale(score, "a given score") for score in others])
    return agreement(truth, given, found.scale)
