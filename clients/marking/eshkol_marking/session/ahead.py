"""The queue's next cards, with some to spare, so that nobody waits while the fit catches up.

The page shows the cards of its last reply while its next request waits here.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import cast

from eshkol import Plan
from eshkol_marking.session import exam, queue, sending, spot
from eshkol_marking.session.connection import sample
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice

ROUND = 5


@dataclass(frozen=True)
class Hand:
    now: exam.Standing
    tasks: list[tuple[OpenQuestion, queue.Task]]  # in rounds, each of one question; none if done
    left: int  # in the exam
    left_in: int | None  # in the one question that was not passed, if there is one
    spot_checks: dict[str, Notice | None]
    spot_offers: dict[str, list[int]]


def ready(
    session: Session,
    count: int = exam.ROUND_SIZE,
    skipped: Sequence[tuple[str, int]] = (),
    passed: Collection[str] = (),
) -> Hand:
    """Of work that is no older than this call. Callers who wait together share one refit."""
    arrived = session.record.read().revision
    while True:
        with session.refitting:
            now = _standing(session, arrived)
            wish = count, tuple(skipped), frozenset(passed)
            if wish not in now.hands:
                with session.record.snapshot(now.saved):
                    now.hands[wish] = _hand(session, now, *wish)
        hand = Hand(now, *now.hands[wish])
        if hand.tasks or not now.unembedded:
            return hand
        session.connection.vectors.get(min(now.unembedded, key=lambda name: name in passed))


def _standing(session: Session, revision: int) -> exam.Standing:
    session.record.check_rows()
    unembedded = session.connection.unembedded(q.name for q in exam.to_mark(session))
    for now in session.standings:
        if now.saved.revision >= revision and now.unembedded == unembedded:
            return cast(exam.Standing, now)
    with session.record.snapshot():
        return exam.standing(session, unembedded)


def _hand(
    session: Session,
    now: exam.Standing,
    count: int,
    skipped: Sequence[tuple[str, int]],
    passed: frozenset[str],
) -> tuple[object, ...]:
    """Its fields but `now`, which keeps them, and would then be freed only by a collection."""
    coming = [q for q, _ in now.graded if q.name in now.unembedded and q.name not in passed]
    passed = passed.union(now.unembedded)
    tasks: list[tuple[OpenQuestion, queue.Task]] = []
    # Further rounds come from other questions where they can, whose marks teach other things.
    while len(tasks) < count:
        dealt = [(question.name, task.index) for question, task in tasks]
        size = min(count - len(tasks), exam.ROUND_SIZE)
        others = passed.union(name for name, _ in dealt)
        more = exam.tasks_in(now, size, [*skipped, *dealt], others)
        # A second round of one question takes a call of its own, so only a thin hand gets one.
        if not more and len(tasks) < count // 4 and count > exam.ROUND_SIZE and others != passed:
            more = exam.tasks_in(now, count - len(tasks), [*skipped, *dealt], passed)
        if not more:
            break
        tasks += more
    for question in coming:
        if len(tasks) >= ROUND:
            break
        first = (task for task in _first(question) if (question.name, task.index) not in skipped)
        for task in first:
            question.purposes.setdefault(task.index, "suggested")
            tasks.append((question, task))
    wanted = [question for question, _ in now.graded if question.name not in passed]
    return (
        tasks,
        exam.left(session, now),
        exam.left_in(now, wanted[0]) if len(wanted) == 1 else None,
        {question.name: spot.verdict(question) for question, grading in now.graded if grading},
        {question.name: spot.offers(question) for question, grading in now.graded if grading},
    )


def _first(question: OpenQuestion) -> list[queue.Task]:
    """Those that a question would begin with anyway, but chosen from a sample."""
    work, places = question.work(), sample(len(question.rows))
    is_taught = (
        len(work.marks) >= ROUND or question.examples or any(sending.opinions(question, work))
    )
    if is_taught or question.setup.plan != Plan():
        return []
    texts = [question.rows[index].answer for index in places]
    chosen = question.connection.client.question(texts, scale=question.scale(work)).suggest(ROUND)
    tasks = (queue.Task(places[place], "suggested") for place in chosen)
    return [task for task in tasks if queue.is_open(question, task)]
