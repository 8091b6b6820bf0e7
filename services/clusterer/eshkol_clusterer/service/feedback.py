"""Joins each student's feedback, and says how the kept groups stand."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isclose

import numpy as np

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain.cohort import BLANK
from eshkol_clusterer.domain.decisions import KeptGroup
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.groups import proposals
from eshkol_clusterer.scoresheet import blank_score
from eshkol_clusterer.service.results import GradedAnswer, KeptGroupOutlook
from eshkol_common.errors import check_limit
from eshkol_common.limits import MAX_REPLY_BYTES
from eshkol_serving import memory
from eshkol_serving.cancellation import checkpoint

_MAX_PROPOSED = 500  # equal answers included


def join_feedback(question: Question, answers: Sequence[GradedAnswer]) -> None:
    """Each answer comes with its own mark's comment, and any words that its release holds."""
    decisions = question.decisions
    by_groups: dict[int, list[str]] = {}
    for group in decisions.kept:
        for row in group.members if group.feedback else ():
            by_groups.setdefault(row, []).append(group.feedback)
    if decisions.blank_feedback:
        lowest = blank_score(question.need_scheme())
        for row in np.flatnonzero(question.cohort.item_of == BLANK).tolist():
            if answers[row].score == lowest and row not in question.attachments:
                by_groups.setdefault(row, []).append(decisions.blank_feedback)
    for row, comment in decisions.comments.items():
        answers[row].comment = "\n\n".join(
            dict.fromkeys(filter(None, [comment, answers[row].comment]))
        )
    parts = ([a.comment, a.feedback, *by_groups.get(row, ())] for row, a in enumerate(answers))
    give_feedback(question, zip(answers, parts, strict=True))


def give_feedback(question: Question, given: Iterable[tuple[GradedAnswer, list[str]]]) -> None:
    """Join each answer's parts, then those for the items that it misses and for its profiles.

    Answers with the same parts share one text, and none is made until all are known to fit.
    """
    patterns = question.decisions.patterns

    @lru_cache(1024)
    def by_rubric(items: tuple[str, ...], judged: tuple[str, ...]) -> list[str]:
        """An item that was not judged is neither met nor missed."""
        checkpoint()
        known = frozenset(judged or question.need_scheme().items)
        met = known.intersection(items)
        missed = known - met
        return [p.feedback for p in patterns if p.met <= met and p.missed <= missed]

    readers: dict[tuple[str, ...], list[GradedAnswer]] = {}
    characters = 0
    for answer, own in given:
        rubric = answer.rubric if patterns else None
        further = by_rubric(tuple(rubric.items), tuple(rubric.judged_items)) if rubric else ()
        parts = tuple(dict.fromkeys(filter(None, [*own, *further])))
        length = sum(map(len, parts)) + 2 * len(parts)
        check_limit("bytes in the reply", characters := characters + length, MAX_REPLY_BYTES)
        if len(parts) > 1 and parts not in readers:
            memory.need(200 + 8 * len(parts) + max(map(_width, parts)) * length, "its feedback")
        readers.setdefault(parts, []).append(answer)
    for parts, answers in readers.items():
        text = "\n\n".join(parts)
        for answer in answers:
            answer.feedback = text


def _width(text: str) -> int:
    """The bytes in which Python holds each character, or more."""
    return 1 if text.isascii() else 2 if sys.getsizeof(text) < 4 * len(text) else 4


def review_kept_groups(
    question: Question, answers: Sequence[GradedAnswer], points: Floats
) -> list[KeptGroupOutlook]:
    """Flag each member whose result has changed, where feedback is at stake, and propose more."""
    outlooks = []
    scores = np.array([answer.score for answer in answers])
    for group in question.decisions.kept:
        checkpoint()
        changed = [answers[row] for row in group.members if _has_changed(group, row, answers[row])]
        for answer in changed if group.feedback else ():
            answer.flag(Reason.FEEDBACK)
        proposed = _proposed(question, group, scores, points)
        outlooks.append(
            KeptGroupOutlook(
                group.id, [question.ids[row] for row in proposed], [a.id for a in changed]
            )
        )
    return outlooks


def _has_changed(group: KeptGroup, row: int, answer: GradedAnswer) -> bool:
    score, met = group.members[row], group.met.get(row)
    if score is not None and not isclose(score, answer.score, abs_tol=1e-6):
        return True
    return met is not None and answer.rubric is not None and met != set(answer.rubric.items)


def _proposed(question: Question, group: KeptGroup, scores: Floats, points: Floats) -> list[int]:
    """Rows with a score at which a member was accepted, the likeliest first."""
    item_of = question.cohort.item_of
    members, refused = (
        [item for item in item_of[list(rows)] if item != BLANK]
        for rows in (group.members, group.refused)
    )
    accepted = [scores[row] if score is None else score for row, score in group.members.items()]
    is_open = np.isin(scores.round(6), np.round(accepted, 6)) & (item_of != BLANK)
    is_open[[*group.members, *group.refused]] = False
    allowed = np.bincount(item_of[is_open], minlength=len(question.cohort)) > 0
    items = proposals.proposed(question.cohort, points, members, refused, allowed)
    ranks = np.full(len(question.cohort) + 1, len(items))
    ranks[items] = np.arange(len(items))
    rows = np.flatnonzero(is_open & (ranks[item_of] < len(items)))
    return list(rows[np.argsort(ranks[item_of[rows]], kind="stable")][:_MAX_PROPOSED])
