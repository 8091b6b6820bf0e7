"""What a student's other answers say of one that is in doubt. It moves no score.

The grader sees one question, and so errs towards the class's middle on all of a strong or a weak
student's answers at once. Taken as independent, those errors would make the interval too narrow.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain.exam import Exam, ExamAnswer, ExamQuestion

_MOST_CORRELATION = 0.6
_OVERLOOKED = 0.02  # at least, the chance that an unread answer deserves more
_LEAST_KNOWN = 0.5
_FEW_STUDENTS = 10  # among so many, half of the correlation that is seen is believed


def informed(exam: Exam) -> Exam:
    """The exam with each answer's chances tilted, as far as its questions' scores go together."""
    levels = [_standard_levels(question) for question in exam.questions]
    standings: dict[str, dict[int, float]] = defaultdict(dict)
    for question, own in zip(exam.questions, levels, strict=True):
        for answer in question.answers if own.any() else ():
            standings[answer.student][answer.question] = _expected(answer, question.scale, own)
    # A score in doubt is drawn towards the middle: it keeps only this share of its variance.
    squares = [z * z for own in standings.values() for z in own.values()]
    known = max(sum(squares) / max(len(squares), 1), _LEAST_KNOWN)
    sums = {student: sum(own.values()) for student, own in standings.items()}
    products = sum(sums[s] ** 2 - sum(z * z for z in own.values()) for s, own in standings.items())
    pairs = sum(len(own) * (len(own) - 1) for own in standings.values())
    shared = min(max(products / max(pairs, 1) / known**2, 0), _MOST_CORRELATION)
    shared *= len(sums) / (len(sums) + _FEW_STUDENTS)

    def tilted(answer: ExamAnswer) -> ExamAnswer:
        own = standings[answer.student]
        if answer.chances is None or answer.question not in own:
            return answer
        # One factor: given the other standard scores, this one is normal, and no longer standard.
        weight = shared / (1 + (len(own) - 2) * shared * known)
        mean = weight * (sums[answer.student] - own[answer.question])
        variance, z = 1 - weight * (len(own) - 1) * shared * known, levels[answer.question]
        odds = np.log(answer.chances + 1e-300) + (z**2 - (z - mean) ** 2 / variance) / 2
        return replace(answer, chances=softmax(odds))

    questions = [
        replace(q, answers=[_humbled(tilted(a), q.scale) for a in q.answers])
        for q in exam.questions
    ]
    return replace(exam, questions=questions)


def _humbled(answer: ExamAnswer, scale: Floats) -> ExamAnswer:
    """Whether a student fails turns on the model's smallest chances, which it understates."""
    if answer.chances is None or answer.score is None:
        return answer
    higher = scale > answer.score
    chances = np.maximum(answer.chances, higher * _OVERLOOKED / max(higher.sum(), 1))
    return replace(answer, chances=chances / chances.sum())


def _expected(answer: ExamAnswer, scale: Floats, values: Floats) -> float:
    if answer.chances is None:
        return float(np.interp(answer.score or 0, scale, values))
    return float(answer.chances @ values)


def _standard_levels(question: ExamQuestion) -> Floats:
    """The scale in standard scores; or zeros, for a question that tells no students apart."""
    scale, answers = question.scale, question.answers
    if not question.weight or not answers or not question.is_graded:
        return np.zeros(len(scale))
    centred = scale - np.mean([_expected(answer, scale, scale) for answer in answers])
    spread = np.sqrt(np.mean([_expected(answer, scale, centred**2) for answer in answers]))
    # Where nearly all have one score, the others would lie too many deviations away.
    return np.asarray(centred / max(spread, np.ptp(scale) / 5))
