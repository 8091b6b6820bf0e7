"""The exam's next tasks, worked out a little earlier, so that dealing waits for no refit."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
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


@dataclass
class _Pools:
    # By whether it is for a lead, and by the questions that it passes over.
    kept: dict[tuple[bool, frozenset[str]], _Pool] = field(default_factory=dict)
    filling: threading.Lock = field(default_factory=threading.Lock)


_pools: WeakKeyDictionary[Session, _Pools] = WeakKeyDictionary()
Wanted = Callable[[OpenQuestion, Task], bool]


def known(team: Team) -> list[tuple[OpenQuestion, Task]]:
    """At once. Some of them may have been done since."""
    pool = _last(team)
    return pool.tasks if pool and _age(team, pool) <= max(_OLD * team.size, _share(team)) else []


def prepare(team: Team, wanted: Wanted) -> None:
    """For a request that nobody waits on."""
    if not (pool := _last(team)) or _age(team, pool) >= min(_AGEING * team.size, _share(team)):
        newer(team, wanted)


def newer(team: Team, wanted: Wanted) -> list[tuple[OpenQuestion, Task]]:
    """All who wait for the next pool share it, though some have given a mark since it was begun."""
    last = _last(team)
    with _of(team).filling:
        pool = _last(team)
        return pool.tasks if pool and pool is not last else fresh(team, wanted)


def fresh(team: Team, wanted: Wanted) -> list[tuple[OpenQuestion, Task]]:
    """Of the present state. Tasks that are not `wanted` must not crowd out those that are."""
    session, size = team.session, max(_SIZE * team.size, _share(team))
    session.record.refresh()
    left_out = {(q.name, index) for q in team.questions() for index in q.disputed(q.work())}
    while True:
        hand = ahead.ready(session, size, sorted(left_out), _passed(team))
        with session.record.snapshot(hand.now.saved):
            unwanted = {(q.name, task.index) for q, task in hand.tasks if not wanted(q, task)}
        if unwanted <= left_out or 2 * len(unwanted) < len(hand.tasks):
            break
        left_out |= unwanted
    saved = hand.now.saved
    _of(team).kept[team.is_lead, _passed(team)] = _Pool(saved.revision, saved.exam, hand.tasks)
    return hand.tasks


def _of(team: Team) -> _Pools:
    return _pools.setdefault(team.session, _Pools())


def _last(team: Team) -> _Pool | None:
    return _of(team).kept.get((team.is_lead, _passed(team)))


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
