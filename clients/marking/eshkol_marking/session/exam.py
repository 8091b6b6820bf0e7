"""The whole exam: its settings, each student's total, and its one queue."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from typing import Any, cast

from eshkol import Exam, Question
from eshkol.results import ExamGrades, GradedAnswer, Grades
from eshkol_marking.files.students import Student
from eshkol_marking.record.work import Work
from eshkol_marking.session import queue, sending
from eshkol_marking.session.connection import side_by_side
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

_KEEP: Any = object()
ROUND_SIZE = 10  # so many of each question's next answers come with the totals


@dataclass(frozen=True)
class Standing:
    """The exam, as one state of the marks file leaves it."""

    saved: Work
    names: list[str]  # of every question that is open
    students: list[Student]
    graded: list[tuple[OpenQuestion, Grading | None]]  # the questions that she marks
    boundaries: list[float]
    sides_only: bool
    exam: Exam
    results: ExamGrades  # its totals are by each student's key
    rewritten: set[str]  # the keys of those with an answer that needs her again
    disputed: set[str]  # and of those with one that waits for the lead
    unembedded: Sequence[str] = ()  # these count as unmarked, so it then only serves to start
    hands: dict[object, Any] = field(default_factory=dict, compare=False)  # `ahead` keeps them

    @cached_property
    def gradings(self) -> dict[str, Grading | None]:
        return {question.name: grading for question, grading in self.graded}

    @cached_property
    def authors(self) -> dict[tuple[str | None, str], Student]:
        """By question and the row's id; and by None and the student's key."""
        return {
            place: student
            for student in self.students
            for place in [(None, student.key), *((q, row.id) for q, row in student.rows.items())]
        }

    def answer(self, question: OpenQuestion, student: Student) -> GradedAnswer | None:
        grading, row = self.gradings.get(question.name), student.rows[question.name]
        return grading.grades.answers[question.index_of(row)] if grading else None


def configure(
    session: Session,
    *,
    boundaries: Sequence[float] | None = None,
    within: float | None = _KEEP,
    read_failing: bool | None = None,
    sides_only: bool | None = None,
    weights: Mapping[str, float] | None = None,
    lms_counted: Mapping[str, bool] | None = None,
    may_wait: bool = False,
) -> None:
    """What is not given stays. A weight of 0 leaves a question out.

    A question that is `lms_counted` adds the LMS's own points, and is not marked here.
    """
    names = {question.name for question in session.questions}
    if unknown := sorted({*(weights or ()), *(lms_counted or ())} - names):
        raise Refusal("unknown_question", question=unknown[0])
    for name, counted in (lms_counted or {}).items():
        if counted and name not in session.source.lms_points:
            raise Refusal("no_lms_points", question=name)
    if not all(map(isfinite, boundaries or ())):
        raise Refusal("bad_boundaries")
    if boundaries and min(boundaries) < (least := _least(session)):
        raise Refusal("boundary_too_low", boundary=min(boundaries), least=least)
    sizes = [*(weights or {}).values(), *([] if within is _KEEP or within is None else [within])]
    if not all(isfinite(size) and size >= 0 for size in sizes):
        raise Refusal("negative_setting")
    with session.act("did_exam", may_wait=may_wait) as work:
        aim = work.boundaries, work.within
        if boundaries is not None:
            work.boundaries = sorted({float(boundary) for boundary in boundaries})
        if within is not _KEEP:
            work.within = None if within is None else float(within)
        if (work.boundaries, work.within) != aim or boundaries is not None:
            work.aimed_at = sorted(names) if work.boundaries or work.within is not None else []
            work.aimed_out_of = _top(session, work.weights | dict(weights or {}))
        if read_failing is not None:
            work.read_failing = read_failing
        if sides_only is not None:
            work.sides_only = sides_only
        work.weights |= weights or {}
        work.lms_counted |= lms_counted or {}
        if work.read_failing and not work.boundaries:
            raise Refusal("no_pass_mark")
        if work.sides_only and not work.boundaries:
            raise Refusal("no_sides")


def has_aim(session: Session) -> bool:
    """Whether she has said what matters in the totals of the questions that are open."""
    aimed_at = set(session.work().aimed_at)
    return bool(aimed_at) and aimed_at <= {question.name for question in session.questions}


def is_lms_counted(session: Session, question: OpenQuestion) -> bool:
    """By default, where the LMS marked it for everyone, and she has marked none of it."""
    known = session.source.lms_points
    automatic = [
        q.name for q in session.questions if q.name in known and known[q.name].is_automatic
    ]
    # Were every question left to the LMS, there would be no reason to have opened the file.
    by_default = question.name in automatic and len(automatic) < len(session.questions)
    choice = session.work().lms_counted.get(question.name, by_default and not question.marks())
    return question.name in known and choice


def notices(session: Session) -> list[Notice]:
    """What she should know of how the totals are made."""
    work, found = session.work(), []
    for question in session.questions:
        if not work.weights.get(question.name, 1):
            found.append(Notice("question_left_out", question=question.name))
        elif is_lms_counted(session, question):
            found.append(Notice("question_lms_counted", question=question.name))
    return found + doubts(session)


def doubts(session: Session) -> list[Notice]:
    """Where the boundaries may not be what she meant."""
    work = session.work()
    if work.aimed_at and not has_aim(session):
        return [Notice("aim_set_aside")]
    if not work.boundaries or (top := _top(session)) is None:
        return []
    if work.boundaries[-1] > top:
        return [Notice("boundary_too_high", boundary=work.boundaries[-1], most=top)]
    if work.aimed_out_of not in (None, top):
        return [
            Notice("maximum_moved", boundaries=work.boundaries, was=work.aimed_out_of, most=top)
        ]
    return []


def to_mark(session: Session) -> list[OpenQuestion]:
    """The questions that count, and that the LMS has not settled."""
    weights = session.work().weights
    return [
        q for q in session.questions if weights.get(q.name, 1) and not is_lms_counted(session, q)
    ]


def maxima(session: Session, weights: Mapping[str, float] | None = None) -> dict[str, float | None]:
    """What each question that counts can add. A scale that was only guessed gives None."""
    weights = session.work().weights if weights is None else weights
    found: dict[str, float | None] = {}
    for question in session.questions:
        most = max(question.work().levels() or (), default=None)
        if is_lms_counted(session, question):
            most = session.source.lms_points[question.name].maximum or most
        if weight := weights.get(question.name, 1):
            found[question.name] = None if most is None else weight * most
    return found


def out_of(session: Session, students: Iterable[Student]) -> float:
    """The most that one of them could earn: with random questions, nobody gets them all."""
    found, weights = maxima(session), session.work().weights
    for question in session.questions:
        if found.get(question.name, 0) is None:
            found[question.name] = weights.get(question.name, 1) * question.scale()[-1]
    return max(round(sum(found.get(name) or 0 for name in s.rows), 5) for s in students)


def standing(session: Session, unembedded: Sequence[str] = ()) -> Standing:
    session.record.check_rows()
    saved = session.record.read()
    known = [n for n in session.standings if n.saved is saved and n.unembedded == unembedded]
    session.standings[:] = known = known or [_standing(session, saved, unembedded)]
    return cast(Standing, known[0])


def _standing(
    session: Session, saved: Work, unembedded: Sequence[str], is_again: bool = False
) -> Standing:
    students, questions, work = session.students, to_mark(session), saved.exam
    graded = side_by_side(
        lambda q: (q, None if q.name in unembedded else grade(q, saved)), questions
    )
    keys = {
        (name, row.id): student.key for student in students for name, row in student.rows.items()
    }
    points = dict.fromkeys((student.key for student in students), 0.0)
    for question in session.questions:
        for row in question.rows if is_lms_counted(session, question) else ():
            points[keys[question.name, row.id]] += (row.lms_points or 0) * work.weights.get(
                question.name, 1
            )
    aims = has_aim(session)
    boundaries, sides_only = work.boundaries if aims else [], work.sides_only and aims
    exam = session.connection.client.exam(
        [g.sent if g else _ungraded(q, saved, q.name in unembedded) for q, g in graded],
        [[keys[q.name, row.id] for row in q.rows] for q in questions],
        boundaries=boundaries,
        sides_only=sides_only,
        within=work.within if aims else None,
        read_failures=work.read_failing and aims,
        weights=[work.weights.get(question.name, 1) for question in questions],
        points=points,
    )
    rewritten = {
        keys[q.name, q.rows[index].id] for q in questions for index in q.rewritten(saved.of(q.name))
    }
    disputed = {
        keys[q.name, q.rows[index].id] for q in questions for index in q.disputed(saved.of(q.name))
    }
    results = exam.grade(grades=_grades(graded), round_size=ROUND_SIZE)
    if not is_again and any(question.severities != results.severities for question in questions):
        for question in questions:
            question.severities = results.severities
        return _standing(session, saved, unembedded, True)
    names = [question.name for question in session.questions]
    return Standing(
        saved,
        names,
        students,
        graded,
        boundaries,
        sides_only,
        exam,
        results,
        rewritten,
        disputed,
        unembedded,
    )


def _ungraded(question: OpenQuestion, saved: Work, is_unembedded: bool) -> Question:
    if is_unembedded:  # the exam asks only for its size and scale
        scale = question.scale(saved.of(question.name))
        return question.connection.client.question([""] * len(question.rows), scale=scale)
    return sending.send(question, saved)


def next_up(
    session: Session,
    count: int = 5,
    skipped: Sequence[tuple[str, int]] = (),
    passed: Collection[str] = (),
) -> list[tuple[OpenQuestion, queue.Task]]:
    """A few tasks from one question, and none when she is done.

    `skipped` has answers, by question and index, and `passed` whole questions.
    """
    return tasks_in(standing(session), count, skipped, passed)


def tasks_in(
    now: Standing, count: int, skipped: Sequence[tuple[str, int]], passed: Collection[str]
) -> list[tuple[OpenQuestion, queue.Task]]:
    shut, exclude = set(), []
    for place, (question, grading) in enumerate(now.graded):
        if question.name in passed or question.setup.plan.budget:
            shut.add(place)
        closed = [index for name, index in skipped if name == question.name]
        if question.name not in passed and (tasks := _own_tasks(question, grading, count, closed)):
            return [(question, task) for task in tasks]
        exclude += [(place, index) for index in closed if place not in shut]
    while chosen := _suggested(now, count, shut, exclude):
        question, grading = now.graded[chosen[0][0]]
        tasks = [queue.task(question, grading, index) for _, index in chosen]
        if fresh := {t.index: t for t in tasks if (question.name, t.index) not in skipped}:
            for task in fresh.values():
                purpose = "suggested" if task.blind else "teacher_choice"
                question.purposes.setdefault(task.index, purpose)
            return [(question, task) for task in fresh.values()]
        exclude += chosen  # they lead to a task that she has skipped
    return []


def _own_tasks(
    question: OpenQuestion, grading: Grading | None, count: int, closed: Sequence[int]
) -> list[queue.Task]:
    """What comes before the exam's queue, or in its place."""
    tasks = queue.waiting(question, count, closed)
    tasks = tasks or queue.left_open(question, grading, closed)[:count]
    if question.setup.plan.budget and not tasks:  # she has said how many she will mark
        tasks = [queue.Task(i, "suggested") for i in queue.suggest(question, count, closed)]
    return tasks


def _suggested(
    now: Standing, count: int, shut: Collection[int], exclude: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    """From the rounds that came with the totals, where they will do."""
    if not (best := next((r for r in now.results.rounds if r.question not in shut), None)):
        return []
    question, grading = now.graded[best.question]
    if count <= ROUND_SIZE and all(place != best.question for place, _ in exclude):
        first = min(best.first_marks, count)
        sent = first and (grading.sent if grading else sending.send(question, now.saved))
        return [(best.question, i) for i in (sent and sent.suggest(first)) or best.indexes[:count]]
    closed = {question.keys[index] for place, index in exclude if place == best.question}
    free = [(best.question, index) for index in best.indexes if question.keys[index] not in closed]
    if count <= ROUND_SIZE and not best.first_marks and 2 * len(free) > len(best.indexes):
        return free[:count]
    whole = [(place, index) for place in shut for index in range(len(now.graded[place][0].rows))]
    return now.exam.suggest(count, exclude=[*exclude, *whole], grades=_grades(now.graded))


def to_number(session: Session, count: int) -> dict[str, list[int]]:
    """Up to `count` answers of each question, for her to mark in a spreadsheet."""
    names = [question.name for question in to_mark(session)]

    def of(question: OpenQuestion) -> list[int]:
        others = set(names) - {question.name}
        if not grade(question):  # each round costs her a trip to the spreadsheet
            return queue.suggest(question, count)
        tasks = next_up(session, max(count, len(queue.drawn(question))), passed=others)
        return [task.index for _, task in tasks]

    return dict(zip(names, side_by_side(of, to_mark(session)), strict=True))


def left(session: Session, now: Standing | None = None) -> int:
    """About how many tasks the queue has still to give."""
    waiting = sum(len(queue.waiting(q, len(q.rows))) for q in to_mark(session))
    unjudged = sum(map(queue.unjudged, to_mark(session)))
    return max((now or standing(session)).results.remaining_marks, unjudged) + waiting


def left_in(now: Standing, question: OpenQuestion) -> int | None:
    """The same for one question; None where some are left, and there is no telling how many."""
    others = [other.name for other, _ in now.graded if other is not question]
    grading, asked = now.gradings.get(question.name), (r.question for r in now.results.rounds)
    is_asked = not question.setup.plan.budget and any(
        now.graded[p][0].name == question.name for p in asked
    )
    if not is_asked and not _own_tasks(question, grading, 1, ()):
        return 0
    waiting = len(queue.waiting(question, len(question.rows)))
    if not others:
        return max(now.results.remaining_marks + waiting, queue.unjudged(question), 1)
    if now.sides_only or not grading:
        return None
    return max(grading.grades.remaining_marks, waiting + queue.unjudged(question)) or None


def is_settled(now: Standing, student: Student) -> bool:
    is_held = student.key in now.rewritten or student.key in now.disputed
    return now.results.totals[student.key].settled and not is_held


def risk(now: Standing) -> Notice:
    """What may still be wrong, for when she is done."""
    differing, wrong = now.results.expected_differing, now.results.expected_wrong
    scores = sum(len(question.rows) for question, _ in now.graded)
    code = "risk_scores" if round(differing) else "risk_few_scores"
    parts = [Notice(code, count=round(differing), all=scores)]
    if now.boundaries and wrong >= 1:
        parts.append(Notice("risk_sides", count=round(wrong)))
    elif now.boundaries:
        parts.append(Notice("risk_few_sides", chance=max(wrong, 0.01)))
    if now.sides_only:
        parts.append(Notice("risk_rough"))
    return Notice("risk", parts=parts)


def _least(session: Session) -> float:
    """A scale may go below 0."""
    weights = session.work().weights
    lows = (weights.get(q.name, 1) * min(q.work().levels() or [0]) for q in session.questions)
    return float(sum(min(low, 0) for low in lows))


def _top(session: Session, weights: Mapping[str, float] | None = None) -> float | None:
    most = maxima(session, weights).values()
    return None if None in most else round(float(sum(filter(None, most))), 5)


def _grades(graded: Sequence[tuple[OpenQuestion, Grading | None]]) -> list[Grades | None]:
    return [grading.grades if grading else None for _, grading in graded]
