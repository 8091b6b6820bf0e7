"""The reader's run on one exam, and the lead's consent to it, as every replica sees them.

The run is a thread of the replica that began it, which reports each second and hears of a stop.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, cast

from sqlalchemy import Row, delete, insert, select, update

from eshkol_courses import store
from eshkol_courses.database import Database, Down, dumps, loads, new_id
from eshkol_courses.tables import readings
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.reading import ReaderRun
from eshkol_marking.wording import Notice, Refusal

_SILENCE = 45  # seconds, after which its replica is taken to have died
_STARTING = 120  # the most that one replica may take over starting a run


class Readings:
    """For one request."""

    def __init__(self, database: Database, exam: str, download: int) -> None:
        self._database, self._exam, self._download = database, exam, download

    @cached_property
    def _row(self) -> Row[Any] | None:
        is_silent = (readings.c.heard < self._database.now - _SILENCE).label("is_silent")
        return self._database.row(select(readings, is_silent).filter_by(exam=self._exam))

    @property
    def shown(self) -> ReaderRun | None:
        return self._run() if self._row and self._row.is_shown else None

    @cached_property
    def consent(self) -> Consent:
        return Consent(json.loads(self._row.consent), self._run()) if self._row else Consent()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Keeps the consent as the block leaves it, and reports on any run that it began."""
        turn, holder = store.SqlLeases(self._database, self._exam, "reader"), new_id()
        while not turn.take("start", holder, _STARTING):
            time.sleep(0.2)
        try:
            for known in ("_row", "consent"):
                vars(self).pop(known, None)
            keys = dict(self.consent.keys)
            yield
            if isinstance(run := self.consent.run, ReaderRun):
                self._begin(run)
            elif self._row and keys != self.consent.keys:
                self.change(self._row.run, consent=dumps(self.consent.keys))
        finally:
            turn.release(holder)

    def put_away(self) -> None:
        if self._row:
            self.change(self._row.run, is_shown=False)

    def change(self, run: str, **values: object) -> bool:
        """Returns whether that run should go on."""
        query = update(readings).filter_by(exam=self._exam, run=run).values(values)
        found = self._database.row(query.returning(readings.c.is_stopped))
        return bool(found and not found.is_stopped)

    def _run(self) -> ReaderRun:
        assert self._row
        return cast(ReaderRun, _Reported(self, self._row))

    def _begin(self, run: ReaderRun) -> None:
        row = {"exam": self._exam, "run": new_id(), "consent": dumps(self.consent.keys)}
        try:
            with self._database.writing() as sql:
                store.lock(sql, self._exam, self._download)
                sql.execute(delete(readings).filter_by(exam=self._exam))
                flags = {"is_stopped": False, "is_shown": run.total > 0}
                sql.execute(insert(readings).values(row | flags | self._report(run)))
        except Refusal:
            run.stop()  # nobody could see it, or stop it
            raise
        threading.Thread(target=self._watch, args=[row["run"], run], daemon=True).start()

    def _watch(self, name: str, run: ReaderRun) -> None:
        while True:
            run.wait(1)
            with suppress(Down):
                is_last = not run.running
                if not self.change(name, **self._report(run)):
                    run.stop()
                if is_last:
                    return

    def _report(self, run: ReaderRun) -> dict[str, Any]:
        status = {n: getattr(run, n) for n in ("running", "again", "done", "failed", "total")}
        status |= {"error": run.error, "outcome": [] if status["running"] else run.outcome()}
        return {"status": dumps(status), "heard": self._database.now}


class _Reported:
    """Stands in for a `ReaderRun`, on the page and in a `Consent`."""

    own = None

    def __init__(self, readings: Readings, row: Row[Any]) -> None:
        self._readings, self._name, status = readings, row.run, loads(row.status)
        self._outcome: list[Notice] = status.pop("outcome")
        if status["running"] and row.is_silent:
            status |= {"running": False, "error": Notice("reading_cut_off")}
        vars(self).update(status, is_stopped=row.is_stopped)

    def outcome(self) -> list[Notice]:
        return self._outcome

    def key(self, question: OpenQuestion) -> str:
        return ReaderRun([question]).key(question)

    def stop(self) -> None:
        self._readings.change(self._name, is_stopped=True)
