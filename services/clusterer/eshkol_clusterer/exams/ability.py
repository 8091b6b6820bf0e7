"""What a student's other answers say of one that is in doubt. It moves no score.

The grader sees one question, and so errs towards the class's middle on all of a strong or a weak
student's answers at once. Taken as independent, those errors would make the interval too narrow.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain.exam import Exam, ExamQuestion

_MOST_CORRELATION = 0.6
_OVERLOOKED = 0.02  # at least, the chance that an unread answer deserves more
_LEAST_KNOWN = 0.5
_FEW_STUDENTS = 10  # among so many, half of the correlation that is seen is believed


def informed(exam: Exam) -> Exam:
    """The exam with each answer's chances tilted, as far as its questions' scores go together."""
    levels = [_standard_levels(question) for question in exam.questions]
    standings = [_expected(q, own) for q, own in zip(exam.questions, levels, strict=True)]
    counts, sums, squares = np.zeros((3, len(exam.students)))
    for question, own, z in zip(exam.questions, levels, standings, strict=True):
        if own.any():
            counts[question.answers.student] += 1
            sums[question.answers.student] += z
            squares[question.answers.student] += z * z
    # A score in doubt is drawn towards the middle: it keeps only this share of its variance.
    known = max(squares.sum() / max(counts.sum(), 1), _LEAST_KNOWN)
    products, pairs = (sums**2 - squares).sum(), counts @ (counts - 1)
    shared = min(max(products / max(pairs, 1) / known**2, 0), _MOST_CORRELATION)
    shared *= np.count_nonzero(counts) / (np.count_nonzero(counts) + _FEW_STUDENTS)

    def tilted(question: ExamQuestion, z: Floats, own: Floats) -> Floats:
        if not z.any():
            return question.chances
        students = question.answers.student[:, None]
        # One factor: given the other standard scores, this one is normal, and no longer standard.
        weight = shared / (1 + (counts[students] - 2) * shared * known)
        mean = weight * (sums[students] - own[:, None])
        variance = 1 - weight * (counts[students] - 1) * shared * known
        odds = np.log(question.chances + 1e-300) + (z**2 - (z - mean) ** 2 / variance) / 2
        return np.asarray(softmax(odds, axis=1))

    questions = [
        replace(question, chances=_humbled(question, tilted(question, z, own)))
        for question, z, own in zip(exam.questions, levels, standings, strict=True)
    ]
    return replace(exam, questions=questions)


def _humbled(question: ExamQuestion, chances: Floats) -> Floats:
    """Whether a student fails turns on the model's smallest chances, which it understates."""
    higher = question.scale > question.answers.score[:, None]
    least = higher * _OVERLOOKED / np.maximum(higher.sum(axis=1, keepdims=True), 1)
    chances = np.maximum(chances, least)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _expected(question: ExamQuestion, values: Floats) -> Floats:
    certain = np.interp(np.nan_to_num(question.answers.score), question.scale, values)
    return np.where(question.answers.in_doubt, question.chances @ values, certain)


def _standard_levels(question: ExamQuestion) -> Floats:
    """The scale in standard scores; or zeros, for a question that tells no students apart."""
    scale = question.scale
    if not question.weight or not question.ids or not question.is_graded:
        return np.zeros(len(scale))
    centred = scale - _expected(question, scale).mean()
    spread = np.sqrt(_expected(question, centred**2).mean())
    # Where nearly all have one score, the others would lie too many deviations away.
    return np.asarray(centred / max(spread, np.ptp(scale) / 5))
