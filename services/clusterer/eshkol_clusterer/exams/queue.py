"""The one queue of an exam, and so the one rule for when it is done.

An answer is named by its entry in the exam's answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.exam import Answers, Exam, ExamQuestion, Unsettled
from eshkol_clusterer.exams.totals import CAUSES, Standings

# Until a question has so many marks, its chances are too rough to settle anybody.
_FIRST_MARKS = 5
_FIRST_MARKS_WITH_OPINIONS = 3
# To stay with one question, an answer is taken if its doubt is this near its student's greatest.
_NEAR = 0.8
# A flag on a student who is already sure settles nobody, and later marks may yet lift it.
_FLAG, _LATE_FLAG = 1, 1e-4

_NONE = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Round:
    answers: Ints  # of one question, the most useful first
    start: tuple[int, int] | None  # a question, and how many first marks it lacks


class Queue:
    def __init__(self, exam: Exam, standings: Standings, shifting: Ints) -> None:
        """`shifting` are read for the totals' sake."""
        self._exam, self._standings, self._shifting = exam, standings, shifting
        answers = exam.answers
        self._lacking = np.array([_lacking(q) if q.weight else 0 for q in exam.questions], np.int64)
        self._early = np.flatnonzero((self._lacking[answers.question] > 0) & _can_start(answers))
        flagged = np.flatnonzero(answers.is_flagged)
        self._flagged = flagged[np.lexsort((answers.turn[flagged], answers.question[flagged]))]
        # The students who are not settled, by why.
        self.waiting = _waiting(answers, standings, self._early, shifting)
        expected = np.maximum(_expected_marks(exam, standings, shifting), self._lacking).sum()
        self.remaining = max(round(expected), 1) if any(map(len, self.waiting.values())) else 0

    def next(self, is_open: Bools, count: int) -> Round:
        early = self._exam.answers.question[self._early[is_open[self._early]]][:1].tolist()
        start = next(((p, min(count, int(self._lacking[p]))) for p in early), None)
        return Round(self._asked(is_open, count)[:count], start)

    def rounds(self, is_open: Bools, count: int, size: int) -> Iterator[Round]:
        """One for each question, chosen as for `count` marks, with up to `size` answers."""
        questions = self._exam.answers.question
        for position in dict.fromkeys(questions[self._early[is_open[self._early]]].tolist()):
            own = self._asked(is_open & (questions == position), count)
            yield Round(own[:size], (position, min(size, int(self._lacking[position]))))
            is_open = is_open & (questions != position)
        while len(asked := self._asked(is_open, count)):
            yield Round(asked[:size], None)
            is_open = is_open & (questions != questions[asked[0]])

    def _asked(self, is_open: Bools, count: int) -> Ints:
        """Of the question whose next `count` marks help most, one answer for each wording."""
        exam, standings, answers = self._exam, self._standings, self._exam.answers
        if exam.aim.sides_only:
            asked = _for_students(exam, standings, self._flagged, is_open, count)
        else:
            # The first half of each question's own marks teach. Then come those that students
            # need, which leave less for the question to ask.
            own, is_sure = self._flagged[is_open[self._flagged]], not standings.unsure.any()
            teaching = np.array([q.remaining > _marks(q) or is_sure for q in exam.questions], bool)
            asked = own[teaching[answers.question[own]]]
            if not len(asked):
                asked = _for_students(exam, standings, _NONE, is_open, count)
            asked = next(filter(len, (asked, own)), self._shifting[is_open[self._shifting]])
        asked = asked[answers.question[asked] == answers.question[asked[:1]]]
        firsts: Ints = np.unique(answers.wording[asked], return_index=True)[1]
        return np.take(asked, np.sort(firsts))


def _waiting(
    answers: Answers, standings: Standings, early: Ints, shifting: Ints
) -> dict[Unsettled, Ints]:
    is_unscored = np.isnan(answers.score[early])
    entries = {
        Unsettled.UNSCORED: early[is_unscored],
        Unsettled.FEW_MARKS: early[~is_unscored],
        Unsettled.MARKERS_DIFFER: answers.is_flagged & answers.is_disputed,
        Unsettled.NEEDS_REVIEW: answers.is_flagged & ~answers.is_disputed,
        Unsettled.SHIFT: shifting,
    }
    found = {why: np.unique(answers.student[own]) for why, own in entries.items()}
    found |= zip(CAUSES, map(np.flatnonzero, standings.unsure.T), strict=True)
    return {why: found[why] for why in Unsettled}


def _for_students(
    exam: Exam, standings: Standings, flagged: Ints, is_open: Bools, count: int
) -> Ints:
    """From the question in which `count` marks settle the most students."""
    answers, doubts, is_unsure = exam.answers, standings.doubts, standings.is_unsure

    def has(some: Bools) -> Bools:
        """For each doubt, whether its student has any of these."""
        return (np.bincount(doubts.student[some], minlength=len(is_unsure)) > 0)[doubts.student]

    useful = is_unsure[doubts.student] & is_open[doubts.entry]
    if exam.aim.read_failures:
        fails = (standings.high < exam.aim.boundaries[0])[doubts.student]
        useful &= ~(fails & doubts.is_full & has(useful & ~doubts.is_full))
    if len(flagged):  # a student's flagged answers come first, and may leave nothing else to ask
        useful &= ~has(useful & answers.is_flagged[doubts.entry])
    greatest = np.zeros(len(is_unsure))
    np.maximum.at(greatest, doubts.student[useful], doubts.size[useful])
    useful &= doubts.size >= _NEAR * greatest[doubts.student]
    gains = standings.risk[doubts.student] * (doubts.size + 1) / (greatest[doubts.student] + 1)

    # The flagged must be read anyway, and may settle students as they are.
    flagged = flagged[is_open[flagged]]
    entries = np.concatenate([flagged, doubts.entry[useful]])
    gains = np.append(
        np.where(is_unsure[answers.student[flagged]], _FLAG, _LATE_FLAG), gains[useful]
    )
    wordings, firsts = np.unique(answers.wording[entries], return_index=True)
    worth = np.bincount(answers.wording[entries], gains)[wordings]
    order = np.argsort(-worth, kind="stable")
    positions = answers.question[wordings[order]]
    rounds = [order[positions == position] for position in dict.fromkeys(positions.tolist())]
    return entries[firsts[max(rounds, key=lambda some: worth[some[:count]].sum(), default=_NONE)]]


def _expected_marks(exam: Exam, standings: Standings, shifting: Ints) -> Floats:
    """For each question."""
    answers, doubts = exam.answers, standings.doubts
    unread, own = np.ones(len(answers.wording)), standings.is_unsure[doubts.student]
    np.multiply.at(unread, answers.wording[doubts.entry[own]], 1 - standings.reading[own])
    unread[answers.wording[shifting]] = 0
    unread[wordings := np.unique(answers.wording[answers.is_flagged])] = 1
    flags = np.bincount(answers.question[wordings], minlength=len(exam.questions))
    others = np.bincount(answers.question, 1 - unread, len(exam.questions))
    expected = np.zeros(len(exam.questions))
    for position, question in exam.counted.items():
        count, more = flags[position], others[position]
        if not exam.aim.sides_only:
            count = min(count, question.remaining or count)
            more = more if question.is_graded else len(question.ids)
        expected[position] = count + more * _still_needed(question)
    return expected


def _can_start(answers: Answers) -> Bools:
    """Whether each could take a question's first marks."""
    return answers.in_doubt & ~answers.is_disputed


def _still_needed(question: ExamQuestion) -> float:
    """The share of today's doubts that will outlast what the coming marks teach."""
    if question.has_opinions:  # the reader has already taught most of it
        return 1
    return 1 - 0.5 / (1 + _marks(question) / 3)


def _marks(question: ExamQuestion) -> int:
    return int(question.answers.is_marked.sum())


def _lacking(question: ExamQuestion) -> int:
    wanted = _FIRST_MARKS_WITH_OPINIONS if question.has_opinions else _FIRST_MARKS
    open_wordings = np.unique(question.answers.wording[_can_start(question.answers)])
    return min(max(wanted - _marks(question), 0 if question.is_graded else 1), len(open_wordings))
