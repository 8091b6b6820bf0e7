"""One exam's actions and leases, in SQL."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from eshkol_courses.database import Database
from eshkol_courses.tables import actions, exams, leases
from eshkol_marking.record.actions import Action
from eshkol_marking.wording import Refusal


class Outdated(Refusal):
    """The exam has other answers or another past than those in hand, or has been erased."""

    def __init__(self) -> None:
        super().__init__("other_file")


def lock(sql: Connection, exam: str, download: int) -> Row[Any]:
    """Every change to an exam's record begins here, so that they happen one at a time."""
    row = sql.execute(select(exams).where(exams.c.id == exam).with_for_update(key_share=True))
    if not (found := row.first()) or found.download != download:
        raise Outdated
    return found


def read_all(sql: Connection, exam: str) -> list[Action]:
    query = select(actions.c.content).where(actions.c.exam == exam).order_by(actions.c.number)
    return [Action.model_validate_json(content) for content in sql.scalars(query)]


def put(sql: Connection, exam: str, new: Sequence[Action], after: int) -> None:
    """These take the place of whatever follows the first `after` actions."""
    sql.execute(delete(actions).where(actions.c.exam == exam, actions.c.number > after))
    rows = [
        {"exam": exam, "number": n, "id": a.id, "content": a.model_dump_json(exclude_defaults=True)}
        for n, a in enumerate(new, after + 1)
    ]
    if rows:
        sql.execute(insert(actions), rows)
    sql.execute(update(exams).where(exams.c.id == exam).values(revision=after + len(new)))


class SqlStore:
    """It serves one download of the exam, so that no replica acts on answers that have gone."""

    def __init__(self, database: Database, exam: str, download: int) -> None:
        self._database, self._exam, self._download = database, exam, download
        self._ids: dict[int, str] = {}  # of those that it has seen, by number

    def read(self, since: int = 0) -> Sequence[Action]:
        newer = (actions.c.exam == exams.c.id) & (actions.c.number >= since)
        query = (
            select(exams.c.download, actions.c.number, actions.c.id, actions.c.content)
            .select_from(exams.outerjoin(actions, newer))
            .where(exams.c.id == self._exam)
            .order_by(actions.c.number)
        )
        rows = self._database.rows(query)
        if not rows or rows[0].download != self._download:
            raise Outdated
        if self._ids.get(since, rows[0].id) != rows[0].id:  # a backup has been restored
            raise Outdated
        new = [row for row in rows if (row.number or 0) > since]
        self._ids.update((row.number, row.id) for row in new)
        return [Action.model_validate_json(row.content) for row in new]

    def append(self, actions: Sequence[Action], revision: int) -> bool:
        return self._write(actions, revision, revision)

    def rewrite(self, actions: Sequence[Action], revision: int) -> bool:
        return self._write(actions, revision, 0)

    def _write(self, new: Sequence[Action], revision: int, after: int) -> bool:
        """If the line drops at the commit, the next try waits on the lock, and then looks."""
        last = (actions.c.exam == self._exam, actions.c.number == after + len(new))
        tries = 0

        def attempt() -> bool:
            nonlocal tries
            tries += 1
            with self._database.writing() as sql:
                if lock(sql, self._exam, self._download).revision == revision:
                    put(sql, self._exam, new, after)
                    return True
                found = sql.scalar(select(actions.c.id).where(*last)) if tries > 1 else None
                return any(found == action.id for action in new[-1:])

        if is_kept := self._database.patiently(attempt):
            self._ids.update(enumerate((action.id for action in new), after + 1))
        return is_kept


class SqlLeases:
    """`queue` parts one exam's leases into sets that have nothing to do with each other."""

    def __init__(self, database: Database, exam: str, queue: str = "answers") -> None:
        self._database, self._names = database, {"exam": exam, "queue": queue}
        self._own = (leases.c.exam == exam) & (leases.c.queue == queue)

    def held(self) -> Mapping[str, str]:
        query = select(leases).where(self._own, leases.c.expires > self._database.now)
        return {row.key: row.holder for row in self._database.rows(query)}

    def take(self, key: str, holder: str, seconds: float) -> bool:
        now, exam = self._database.now, exams.c.id == self._names["exam"]
        rival = (leases.c.key == key, leases.c.holder != holder, leases.c.expires > now)

        def attempt() -> bool:
            with self._database.writing() as sql:
                if not sql.scalar(select(exams.c.id).where(exam).with_for_update(key_share=True)):
                    raise Outdated
                if sql.scalar(select(leases.c.holder).where(self._own, *rival)) is not None:
                    return False
                replaced = (leases.c.holder == holder) | (leases.c.key == key)
                sql.execute(delete(leases).where(self._own, replaced))
                new = {"key": key, "holder": holder, "expires": now + seconds}
                sql.execute(insert(leases).values(self._names | new))
                return True

        return self._database.patiently(attempt)

    def release(self, holder: str) -> None:
        self._database.rows(delete(leases).where(self._own, leases.c.holder == holder))
