"""The one queue of an exam: the marks that settle the most students."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass

from eshkol_clusterer.domain.exam import Exam, ExamAnswer, ExamQuestion
from eshkol_clusterer.exams.totals import Standing

# Until a question has so many marks, its chances are too rough to settle anybody.
_FIRST_MARKS = 5
_FIRST_MARKS_WITH_OPINIONS = 3
# To stay with one question, an answer is taken if its doubt is this near its student's greatest.
_NEAR = 0.8
# A flag on a student who is already sure settles nobody, and later marks may yet lift it.
_FLAG, _LATE_FLAG = 1, 1e-4

Wording = tuple[int, str]


@dataclass(frozen=True)
class Queue:
    waiting: Set[str]  # the students who are not settled
    answers: list[ExamAnswer]  # of one question, the most useful first
    start: tuple[int, int] | None  # a question, and how many first marks it lacks
    remaining: int


def build(
    exam: Exam, standings: Mapping[str, Standing], excluded: Set[Wording], count: int
) -> Queue:
    """`excluded` names answers by their question and id."""
    counted = {p: question for p, question in enumerate(exam.questions) if question.weight}
    answers = [answer for question in counted.values() for answer in question.answers]
    closed = {_wording(answer) for answer in answers if (answer.question, answer.id) in excluded}
    lacking = {position: _lacking(question) for position, question in counted.items()}
    flagged = [a for a in answers if a.needs_person or (a.is_uncertain and not exam.aim.sides_only)]
    early = [answer for answer in answers if lacking[answer.question] and _is_open(answer)]
    # What has been released is settled, however near a boundary it lies.
    unsure = {
        answer.student
        for answer in answers
        if _is_open(answer) and not standings[answer.student].is_sure
    }

    worth: dict[Wording, float] = defaultdict(float)
    unread: dict[Wording, float] = defaultdict(lambda: 1.0)
    first: dict[Wording, ExamAnswer] = {}
    for answer in flagged:  # they must be read anyway, and may settle students as they are
        first.setdefault(_wording(answer), answer)
        worth[_wording(answer)] += _FLAG if answer.student in unsure else _LATE_FLAG
        unread[_wording(answer)] = 0
    for student, standing in standings.items():
        if student not in unsure:
            continue
        useful = [d for d in standing.doubts if _wording(d.answer) not in closed]
        if exam.aim.read_failures and standing.high < exam.aim.boundaries[0]:
            useful = [doubt for doubt in useful if not doubt.is_full]
        greatest = max((doubt.size for doubt in useful), default=0)
        # A student's flagged answers are read first, and may leave nothing else to ask.
        if not any(doubt.answer.needs_person for doubt in useful):
            for doubt in useful:
                if doubt.size >= _NEAR * greatest:
                    first.setdefault(_wording(doubt.answer), doubt.answer)
                    worth[_wording(doubt.answer)] += (
                        standing.risk * (doubt.size + 1) / (greatest + 1)
                    )
        for doubt, chance in zip(standing.doubts, standing.reading, strict=True):
            unread[_wording(doubt.answer)] *= 1 - chance

    by_question: dict[int, list[Wording]] = defaultdict(list)
    for wording in sorted(worth.keys() - closed, key=lambda w: (-worth[w], w)):
        by_question[wording[0]].append(wording)
    rounds = [wordings[:count] for wordings in by_question.values()]
    best = max(rounds, key=lambda wordings: sum(map(worth.__getitem__, wordings)), default=[])
    starting = next((a.question for a in early if _wording(a) not in closed), None)
    expected: dict[int, float] = defaultdict(float)
    for (position, _), chance in unread.items():
        expected[position] += 1 - chance
    waiting = unsure | {answer.student for answer in (*flagged, *early)}
    remaining = round(
        sum(max(expected[p] * _still_needed(counted[p]), n) for p, n in lacking.items())
    )
    return Queue(
        waiting,
        [first[wording] for wording in best],
        None if starting is None else (starting, min(count, lacking[starting])),
        max(remaining, 1) if waiting else 0,
    )


def _wording(answer: ExamAnswer) -> Wording:
    return answer.question, answer.wording


def _still_needed(question: ExamQuestion) -> float:
    """The share of today's doubts that will outlast what the coming marks teach."""
    if question.has_opinions:  # the reader has already taught most of it
        return 1
    return 1 - 0.5 / (1 + sum(answer.is_marked for answer in question.answers) / 3)


def _is_open(answer: ExamAnswer) -> bool:
    return answer.chances is not None and not answer.is_released


def _lacking(question: ExamQuestion) -> int:
    wanted = _FIRST_MARKS_WITH_OPINIONS if question.has_opinions else _FIRST_MARKS
    marked = sum(answer.is_marked for answer in question.answers)
    open_wordings = {answer.wording for answer in question.answers if _is_open(answer)}
    is_graded = all(answer.score is not None for answer in question.answers)
    return min(max(wanted - marked, 0 if is_graded else 1), len(open_wordings))
