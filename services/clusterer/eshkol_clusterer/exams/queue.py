"""The one queue of an exam, and so the one rule for when it is done."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from eshkol_clusterer.domain.exam import Exam, ExamAnswer, ExamQuestion, Unsettled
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
    waiting: Mapping[str, Set[Unsettled]]  # the students who are not settled, and why
    answers: list[ExamAnswer]  # of one question, the most useful first
    start: tuple[int, int] | None  # a question, and how many first marks it lacks
    remaining: int


def build(
    exam: Exam,
    standings: Mapping[str, Standing],
    shifting: Sequence[ExamAnswer],
    excluded: Set[Wording],
    count: int,
) -> Queue:
    """`shifting` are read for the totals' sake. `excluded` names answers by question and id."""
    counted = {p: question for p, question in enumerate(exam.questions) if question.weight}
    answers = [answer for question in counted.values() for answer in question.answers]
    closed = {_wording(answer) for answer in answers if (answer.question, answer.id) in excluded}
    lacking = {position: _lacking(question) for position, question in counted.items()}
    early = [a for a in answers if lacking[a.question] and _is_open(a)]
    flagged = sorted((a for a in answers if a.is_flagged), key=lambda a: (a.question, a.turn))
    unsure = {s: standing for s, standing in standings.items() if not standing.is_sure}

    if exam.aim.sides_only:
        asked = _for_students(exam, unsure, flagged, closed, count)
    else:
        # The first half of each question's own marks teach. Then come those that students need,
        # which leave less for the question to ask.
        own = [a for a in flagged if _wording(a) not in closed]
        teaching = {p for p, q in counted.items() if q.remaining > _marks(q) or not unsure}
        asked = [answer for answer in own if answer.question in teaching]
        asked = asked or _for_students(exam, unsure, [], closed, count) or own
        asked = asked or [a for a in shifting if _wording(a) not in closed]
    first: dict[Wording, ExamAnswer] = {}
    for answer in asked:
        if answer.question == asked[0].question:
            first.setdefault(_wording(answer), answer)

    starting = next((a.question for a in early if _wording(a) not in closed), None)
    waiting = defaultdict(set, {student: set(own.unsure) for student, own in unsure.items()})
    for a in flagged:
        waiting[a.student].add(
            Unsettled.MARKERS_DIFFER if a.is_disputed else Unsettled.NEEDS_REVIEW
        )
    for a in early:
        waiting[a.student].add(Unsettled.UNSCORED if a.score is None else Unsettled.FEW_MARKS)
    for a in shifting:
        waiting[a.student].add(Unsettled.SHIFT)
    expected = _expected_marks(exam, unsure, flagged, shifting)
    remaining = round(sum(max(expected[position], n) for position, n in lacking.items()))
    return Queue(
        dict(waiting),
        list(first.values())[:count],
        None if starting is None else (starting, min(count, lacking[starting])),
        max(remaining, 1) if waiting else 0,
    )


def _for_students(
    exam: Exam,
    unsure: Mapping[str, Standing],
    flagged: Sequence[ExamAnswer],
    closed: Set[Wording],
    count: int,
) -> list[ExamAnswer]:
    """The round from one question that settles the most students."""
    worth: dict[Wording, float] = defaultdict(float)
    first: dict[Wording, ExamAnswer] = {}
    for answer in flagged:  # they must be read anyway, and may settle students as they are
        first.setdefault(_wording(answer), answer)
        worth[_wording(answer)] += _FLAG if answer.student in unsure else _LATE_FLAG
    for standing in unsure.values():
        useful = [d for d in standing.doubts if _wording(d.answer) not in closed]
        if exam.aim.read_failures and standing.high < exam.aim.boundaries[0]:
            useful = [doubt for doubt in useful if not doubt.is_full] or useful
        # A student's flagged answers are read first, and may leave nothing else to ask.
        if flagged and any(doubt.answer.is_flagged for doubt in useful):
            continue
        greatest = max((doubt.size for doubt in useful), default=0)
        for doubt in useful:
            if doubt.size >= _NEAR * greatest:
                first.setdefault(_wording(doubt.answer), doubt.answer)
                worth[_wording(doubt.answer)] += standing.risk * (doubt.size + 1) / (greatest + 1)
    by_question: dict[int, list[Wording]] = defaultdict(list)
    for wording in sorted(worth.keys() - closed, key=lambda w: (-worth[w], w)):
        by_question[wording[0]].append(wording)
    rounds = [wordings[:count] for wordings in by_question.values()]
    best = max(rounds, key=lambda wordings: sum(map(worth.__getitem__, wordings)), default=[])
    return [first[wording] for wording in best]


def _expected_marks(
    exam: Exam,
    unsure: Mapping[str, Standing],
    flagged: Sequence[ExamAnswer],
    shifting: Sequence[ExamAnswer],
) -> list[float]:
    """For each question."""
    unread: dict[Wording, float] = defaultdict(lambda: 1.0)
    for standing in unsure.values():
        for doubt, chance in zip(standing.doubts, standing.reading, strict=True):
            unread[_wording(doubt.answer)] *= 1 - chance
    unread |= dict.fromkeys(map(_wording, shifting), 0)
    flags = [0] * len(exam.questions)
    for position, _ in (wordings := set(map(_wording, flagged))):
        flags[position] += 1
    others = [0.0] * len(exam.questions)
    for wording, chance in unread.items():
        others[wording[0]] += (1 - chance) * (wording not in wordings)
    expected = []
    for question, own, more in zip(exam.questions, flags, others, strict=True):
        if not exam.aim.sides_only:
            own = min(own, question.remaining or own)
            more = more if question.is_graded else len(question.answers)
        expected.append(own + more * _still_needed(question))
    return expected


def _wording(answer: ExamAnswer) -> Wording:
    return answer.question, answer.wording


def _is_open(answer: ExamAnswer) -> bool:
    """Whether it could take a question's first marks."""
    return answer.chances is not None and not answer.is_disputed


def _still_needed(question: ExamQuestion) -> float:
    """The share of today's doubts that will outlast what the coming marks teach."""
    if question.has_opinions:  # the reader has already taught most of it
        return 1
    return 1 - 0.5 / (1 + _marks(question) / 3)


def _marks(question: ExamQuestion) -> int:
    return sum(answer.is_marked for answer in question.answers)


def _lacking(question: ExamQuestion) -> int:
    wanted = _FIRST_MARKS_WITH_OPINIONS if question.has_opinions else _FIRST_MARKS
    open_wordings = {answer.wording for answer in question.answers if _is_open(answer)}
    return min(max(wanted - _marks(question), 0 if question.is_graded else 1), len(open_wordings))
