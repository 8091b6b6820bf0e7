"""The exam's next tasks, worked out a little earlier, so that dealing waits for no refit."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from weakref import WeakKeyDictionary

from eshkol_marking.record.scopes import ExamWork
from eshkol_marking.session import ahead
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.queue import Task
from eshkol_marking.session.session import Session
from eshkol_marking.session.team.members import Team

# For each person: the tasks in a pool, the marks after which it is worked out again, and those
# after which it is not used. A large exam takes longer to refit, and each mark changes it less.
_SIZE, _AGEING, _OLD = 10, 2, 5
_SHARE = 1 / 125  # of the exam's answers


@dataclass(frozen=True)
class _Pool:
    revision: int
    exam: ExamWork
    tasks: list[tuple[OpenQuestion, Task]]


# By whether it is for a lead, and by the questions that it passes over.
_pools: WeakKeyDictionary[Session, dict[tuple[bool, frozenset[str]], _Pool]] = WeakKeyDictionary()
Wanted = Callable[[OpenQuestion, Task], bool]


def known(team: Team) -> list[tuple[OpenQuestion, Task]]:
    """At once. Some of them may have been done since."""
    pool = _last(team)
    return pool.tasks if pool and _age(team, pool) <= max(_OLD * team.size, _share(team)) else []


def prepare(team: Team, wanted: Wanted) -> None:
    """For a request that nobody waits on."""
    if not (pool := _last(team)) or _age(team, pool) >= min(_AGEING * team.size, _share(team)):
        fresh(team, wanted)


def fresh(team: Team, wanted: Wanted) -> list[tuple[OpenQuestion, Task]]:
    """Of the present state. Tasks that are not `wanted` must not crowd out those that are."""
    session, size = team.session, max(_SIZE * team.size, _share(team))
    left_out = {(q.name, index) for q in team.questions() for index in q.disputed(q.work())}
    while True:
        hand = ahead.ready(session, size, sorted(left_out), _passed(team))
        with session.record.snapshot(hand.now.saved):
            unwanted = {(q.name, task.index) for q, task in hand.tasks if not wanted(q, task)}
        if unwanted <= left_out or 2 * len(unwanted) < len(hand.tasks):
            break
        left_out |= unwanted
    pool = _Pool(hand.now.saved.revision, hand.now.saved.exam, hand.tasks)
    _pools.setdefault(session, {})[team.is_lead, _passed(team)] = pool
    return pool.tasks


def _last(team: Team) -> _Pool | None:
    return _pools.get(team.session, {}).get((team.is_lead, _passed(team)))


def _age(team: Team, pool: _Pool) -> float:
    """In actions. Under other settings it is of no use."""
    saved = team.session.record.read()
    if saved.exam is not pool.exam:
        return float("inf")
    return saved.revision - pool.revision


def _share(team: Team) -> int:
    return ceil(_SHARE * len(team.session.source.rows))


def _passed(team: Team) -> frozenset[str]:
    own = {question.name for question in team.questions()}
    return frozenset(q.name for q in team.session.questions if q.name not in own)
