"""Holds released results as they were given, and finds what a further release would change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from eshkol_clusterer.domain.cohort import BLANK
from eshkol_clusterer.domain.marks import Mark
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.scoresheet import completed
from eshkol_clusterer.service.results import GradedAnswer, ReleasedAnswer, RubricMark, Source
from eshkol_common.hashing import text_hash

# A released score is doubted once another is this many times as likely.
_DOUBT = 2
# These are found afresh at each grading, so a release does not keep them.
_PASSING = (Reason.FEEDBACK, Reason.UNJUDGED, Reason.MARKERS_DIFFER)


def hold(
    question: Question, answers: Sequence[GradedAnswer], released: Mapping[str, ReleasedAnswer]
) -> None:
    """Put back what was given, but where the student's text or own mark has changed since."""
    scheme = question.need_scheme()
    marks = {mark.row: mark for mark in question.marking.marks} | dict(question.decisions.alone)
    for row, answer in enumerate(answers):
        given = released.get(answer.id)
        if given is None:
            continue
        level, rubric = _as_given(scheme, given)
        if given.text_hash not in ("", _text_hash(question, row)):
            is_same_mark = given.source is answer.source is Source.TEACHER and (
                level is not None and answer.score == scheme.scale[level]
            )
            if is_same_mark or answer.source is Source.PREDICTED:
                answer.flag(Reason.CHANGED)
            continue
        if level is None or (given.source is Source.TEACHER and row not in marks):
            continue
        if answer.source is Source.TEACHER:
            if answer.score != scheme.scale[level]:
                continue
        elif rubric and row in marks and _is_appealed(answer, marks[row], scheme, rubric):
            continue
        else:
            _hold_score(answer, given, scheme, level, rubric)
        answer.released = True
        answer.feedback = "" if answer.comment else given.carried_feedback


def _text_hash(question: Question, row: int) -> str:
    """The cohort's key is `text_hash` of the text; or, where there is none, the vector's hash."""
    item = question.cohort.item_of[row]
    return text_hash("") if item == BLANK else question.cohort.keys[item].hex()


def _as_given(scheme: Scheme, given: ReleasedAnswer) -> tuple[int | None, RubricMark | None]:
    """The level released, or None if the scale has lost it. Items earn their present points."""
    score, rubric = given.score, None
    if given.rubric and scheme.items:
        what = f"the release of answer {given.answer_id[:80]!r}"
        score, met = scheme.meeting(given.rubric.items, what)
        judged = [item for item in scheme.items if item in given.rubric.judged_items]
        is_whole = len(judged) == len(scheme.items)
        rubric = RubricMark(list(compress(scheme.items, met)), () if is_whole else judged)
    level = int(np.abs(scheme.scale - score).argmin())
    return (level if abs(scheme.scale[level] - score) < 1e-6 else None), rubric


def _is_appealed(answer: GradedAnswer, mark: Mark, scheme: Scheme, given: RubricMark) -> bool:
    """Apply a mark on some items that differs from the release. The other items stay as given."""
    was = np.isin(scheme.items, given.items)
    score, met = completed(mark, was, scheme)
    if answer.rubric is None or met == tuple(was):
        return False
    answer.score, answer.chances = score, (scheme.scale == score).astype(np.float64)
    answer.rubric = replace(answer.rubric, items=list(compress(scheme.items, met)))
    return True


def _hold_score(
    answer: GradedAnswer,
    given: ReleasedAnswer,
    scheme: Scheme,
    level: int,
    rubric: RubricMark | None,
) -> None:
    score, chances = float(scheme.scale[level]), answer.chances
    # A person has since read the same words, and agrees.
    is_confirmed = answer.source is Source.DUPLICATE and answer.score == score
    if answer.score != score:
        if chances is None or answer.confidence >= _DOUBT * chances[level]:
            answer.revised_score = answer.score
        answer.confidence = 1 - answer.confidence if chances is None else chances[level]
    if given.source is Source.PREDICTED or answer.score != score:
        answer.marker = ""
    # A release is no mark, so only a mark that is there now may be shown as one.
    if given.source is not Source.TEACHER:
        answer.source = given.source
    now = answer.review_reasons
    kept = [r for r in given.review_reasons if r not in _PASSING and (r in now or not is_confirmed)]
    if given.text_hash:
        kept += [reason for reason in now if reason in (Reason.UNJUDGED, Reason.ATTACHMENT)]
    else:  # these may be other words, so the score must be earned again to go unread
        kept += now if answer.score == score else [*now, Reason.CHANGED]
    answer.score, answer.rubric, answer.review_reasons = score, rubric, []
    answer.flag(*kept)


def changes(
    question: Question,
    answers: Sequence[GradedAnswer],
    carried: Sequence[str],
    released: Mapping[str, ReleasedAnswer],
) -> list[ReleasedAnswer]:
    """The answers that have not been released as they now stand."""
    items, found = question.need_scheme().items, []
    for row, (answer, part) in enumerate(zip(answers, carried, strict=True)):
        now = ReleasedAnswer(
            answer.id,
            answer.score,
            answer.source,
            answer.feedback,
            part,
            answer.rubric and RubricMark(answer.rubric.items, answer.rubric.judged_items or items),
            [reason for reason in answer.review_reasons if reason not in _PASSING],
            _text_hash(question, row),
        )
        before = released.get(answer.id)
        if before is None or not answer.released or _seen(before) != _seen(now):
            found.append(now)
    return found


def _seen(given: ReleasedAnswer) -> tuple[object, ...]:
    """What a student can tell apart."""
    return round(given.score, 6), given.feedback, given.rubric and set(given.rubric.items)
