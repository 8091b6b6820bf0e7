"""Each answer's result: from its mark, an equal answer's, or the grader."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain.cohort import BLANK
from eshkol_clusterer.domain.marks import Label
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.grading import grader
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.scoresheet import Scoresheet, completed
from eshkol_clusterer.service import results
from eshkol_clusterer.service.results import GradedAnswer, RubricMark, Source


def known_answers(question: Question, sheet: Scoresheet) -> list[GradedAnswer]:
    """Every answer's score and group; and all else about those that are not predicted."""
    marking, items = question.marking, question.need_scheme().items
    own = {mark.row: mark for mark in marking.marks}
    answers, scores, labels = [], sheet.scores.tolist(), sheet.labels.tolist()
    for row, item in enumerate(question.cohort.item_of.tolist()):
        source = Source.BLANK if item == BLANK else Source.PREDICTED
        answer = GradedAnswer(question.ids[row], scores[row], source, labels[row])
        mark = own.get(row) or marking.deciding.get(item)
        answer.marker = mark.marker if mark else ""
        if row in own and (None not in own[row].met or item == BLANK):
            answer.source = Source.TEACHER
        elif item in marking.complete:
            mark = marking.deciding[item]
            answer.source, answer.basis_ids = Source.DUPLICATE, [question.ids[mark.row]]
            if rivals := marking.conflicts.get(item):
                answer.confidence = sum(r.score == mark.score for r in rivals) / len(rivals)
            if item in marking.undecided:
                answer.flag(Reason.CONFLICT)
        elif example := question.copied.get(item):
            answer.source, answer.basis_ids = Source.DUPLICATE, [example.id]
        given = mark or question.copied.get(item)
        if sheet.met is not None and (given is None or given.met):
            judged = mark.met if mark and answer.source is Source.PREDICTED else ()
            answer.rubric = rubric_mark(items, sheet.met[row].tolist(), judged)
        elif given and given.met:  # no item is predicted, but these were judged
            answer.rubric = rubric_mark(items, [bool(met) for met in given.met], given.met)
        answer.comment = own[row].feedback if row in own else ""
        answers.append(answer)
    return answers


def rubric_mark(
    items: Sequence[str], met: Sequence[bool], given: Sequence[bool | None]
) -> RubricMark:
    """`given` is a mark's own view of the items, to be shown where it leaves some unknown."""
    judged = [own is not None for own in given] if None in given else ()
    return RubricMark(list(compress(items, met)), list(compress(items, judged)))


def add_predictions(
    answers: list[GradedAnswer],
    question: Question,
    scores: grader.Scores,
    assessment: grader.Assessment,
    places: Floats | None,
) -> None:
    deciding, spread = question.marking.deciding, scores.propagation
    evidence = [
        question.ids[deciding[mark.item].row] if isinstance(mark, Label) else mark.id
        for mark in scores.model.evidence
    ]
    bases = scores.model.basis(scores.prediction.alike, scores.levels)
    for answer, item in zip(answers, question.cohort.item_of.tolist(), strict=True):
        if item == BLANK:
            continue
        if places is not None:
            answer.position = results.Point(*places[item])
        centre = None
        if spread:
            answer.propagated_score = spread.scores[item]
            if spread.clusters is not None and spread.centres is not None:
                answer.cluster = spread.clusters[item]
                centre = deciding.get(int(spread.centres[item]))
        if answer.source is Source.PREDICTED:
            answer.confidence = assessment.confidence[item]
            basis = [evidence[place] for place in bases[item]]
            answer.basis_ids = [question.ids[centre.row]] if centre else basis
            if item in assessment.reasons:
                answer.flag(*assessment.reasons[item])


def add_chances(answers: list[GradedAnswer], question: Question, chances: Floats) -> None:
    """`chances` are per item and level."""
    cohort = question.cohort
    for answer, item in zip(answers, cohort.item_of.tolist(), strict=True):
        if answer.source is Source.PREDICTED:
            answer.chances, answer.equal_id = chances[item], question.ids[cohort.first[item]]


def flag_attachments(answers: list[GradedAnswer], question: Question) -> None:
    """No score, not even an equal answer's mark, speaks for a file that nobody has opened."""
    levels = len(question.need_scheme().scale)
    for answer in (answers[row] for row in question.attachments):
        if answer.source is not Source.TEACHER:
            answer.confidence, answer.chances = 1 / levels, np.full(levels, 1 / levels)
            answer.equal_id = answer.id
            answer.flag(Reason.ATTACHMENT)


def add_lone_marks(answers: list[GradedAnswer], question: Question) -> None:
    """They are laid over the finished results, and so move nobody else."""
    scheme = question.need_scheme()
    for row, mark in question.decisions.alone.items():
        was = answers[row]
        score, met = completed(
            mark, np.isin(scheme.items, was.rubric.items if was.rubric else ()), scheme
        )
        now = answers[row] = GradedAnswer(
            was.id, score, Source.TEACHER, was.group, marker=mark.marker
        )
        now.position, now.propagated_score, now.cluster = (
            was.position,
            was.propagated_score,
            was.cluster,
        )
        now.rubric = rubric_mark(scheme.items, met, mark.met) if met else None
        if None in mark.met:
            now.source, now.confidence, now.equal_id = Source.PREDICTED, was.confidence, now.id
            now.chances = (scheme.scale == score).astype(np.float64)
            now.flag(Reason.UNJUDGED)
        # The words on her earlier mark fitted that score alone.
        now.comment = mark.feedback or (was.comment if score == was.score else "")
