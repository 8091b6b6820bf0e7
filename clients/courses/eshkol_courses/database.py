"""The connection to SQLite or PostgreSQL, and its transactions."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from sqlalchemy import (
    URL,
    Connection,
    Double,
    Executable,
    Row,
    create_engine,
    event,
    exc,
    func,
    literal_column,
    make_url,
    select,
)

from eshkol import EshkolError, InputError
from eshkol_marking.wording import Notice, Refusal, word

T = TypeVar("T")

_PATIENCE = 20  # seconds, which a database's restart should take less than
_ALONE = 0x45_53_48_4B  # the key of a lock
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "extract(epoch from clock_timestamp())::float8",
}
_SET_UP = {
    "sqlite": [
        "PRAGMA foreign_keys = ON",
        "PRAGMA journal_mode = WAL",
        "PRAGMA synchronous = FULL",
        "PRAGMA secure_delete = ON",
    ],
    # Or a replica that froze would hold an exam's lock for hours.
    "postgresql": ["SET idle_in_transaction_session_timeout = '120s'"],
}


class Down(Refusal):
    """The database did not answer. If that was at a commit, it may have committed."""

    def __init__(self) -> None:
        super().__init__("database_down")


class Database:
    """It opens with its tables up to date."""

    def __init__(self, address: str | None, *, makes: bool = True) -> None:
        url = _url(address)
        self.is_file, self.name = url.drivername == "sqlite", url.render_as_string().split("?")[0]
        if self.is_file:
            _prepare(Path(url.database or ""), makes)
        waits = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 30}
        self._engine = create_engine(
            url,
            connect_args={"timeout": 60} if self.is_file else waits,
            isolation_level="AUTOCOMMIT",  # `writing` begins its own transactions
            pool_size=10,
            max_overflow=10,
            pool_pre_ping=not self.is_file,
            hide_parameters=True,
        )
        self._quiet_until = 0.0
        event.listen(self._engine, "connect", self._set_up)
        # One clock serves all replicas.
        self.now = literal_column(_CLOCKS[url.get_backend_name()], Double)
        try:
            self._migrate()
        except exc.DBAPIError as error:
            raise InputError(f"cannot open the database {self.name}: {_said(error.orig)}") from None
        except CommandError:
            raise InputError(f"a newer Eshkol has used {self.name}: upgrade this one") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement stands alone."""
        try:
            with self._engine.connect() as sql:
                yield sql
        except (exc.DBAPIError, exc.TimeoutError) as error:
            is_lost = getattr(error, "connection_invalidated", False)
            if not (is_lost or isinstance(error, exc.OperationalError | exc.TimeoutError)):
                raise
            if time.monotonic() > self._quiet_until:
                self._quiet_until, cause = time.monotonic() + 5, getattr(error, "orig", error)
                logging.getLogger("eshkol").warning("the database failed: %s", _said(cause))
            raise Down from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction. On SQLite it excludes all other writers; otherwise, lock a row."""
        with self.reading() as sql, self._transaction(sql):
            yield sql

    def rows(self, statement: Executable) -> Sequence[Any]:
        """Of one statement, which is safe to repeat."""

        def run() -> Sequence[Any]:
            with self.reading() as sql:
                result = sql.execute(statement)
                return result.all() if result.returns_rows else []

        return self.patiently(run)

    def row(self, statement: Executable) -> Row[Any] | None:
        return next(iter(self.rows(statement)), None)

    def alone(self, sql: Connection) -> None:
        """Wait for every other transaction that has called this. It is for rare, short ones."""
        if not self.is_file:
            sql.execute(select(func.pg_advisory_xact_lock(_ALONE)))

    def patiently(self, work: Callable[[], T]) -> T:
        """Outwait a restart. `work` must be safe to repeat, even after its commit."""
        end = time.monotonic() + _PATIENCE
        while True:
            try:
                return work()
            except Down:
                if time.monotonic() > end:
                    raise
                time.sleep(0.25)

    def scrub(self) -> None:
        """After an erasure, empty SQLite's log, which has the old pages."""
        if self.is_file:
            with self.reading() as sql:
                sql.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, sql: Connection) -> Iterator[None]:
        sql.exec_driver_sql(
            "BEGIN IMMEDIATE" if self.is_file else "BEGIN ISOLATION LEVEL READ COMMITTED"
        )
        try:
            yield
            sql.exec_driver_sql("COMMIT")
        except BaseException:
            try:
                sql.exec_driver_sql("ROLLBACK")
            except exc.SQLAlchemyError:
                sql.invalidate()
            raise

    def _set_up(self, connection: Any, _: object) -> None:
        for statement in _SET_UP[self._engine.dialect.name]:
            connection.execute(statement)

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "eshkol_courses:migrations")
        with self._engine.connect() as sql, self._transaction(sql):
            self.alone(sql)  # replicas start together
            config.attributes["connection"] = sql
            command.upgrade(config, "head")


def new_id() -> str:
    return secrets.token_hex(10)


def dumps(value: object) -> str:
    """JSON, which may hold notices and errors."""

    def coded(found: Notice | EshkolError) -> object:
        if isinstance(found, Notice | Refusal):
            return {"#": found.code, **found.fields}
        if isinstance(found, EshkolError):
            return {"#": "as_worded", "en": word(found), "he": word(found, "he")}
        return str(found)

    return json.dumps(value, default=coded)


def loads(text: str) -> Any:
    return json.loads(text, object_hook=lambda o: Notice(o.pop("#"), **o) if "#" in o else o)


def _said(error: object) -> str:
    """The lines after the first may quote a row."""
    return str(error).strip().partition("\n")[0]


def _url(address: str | None) -> URL:
    if not address:
        path = user_data_path("eshkol", appauthor=False) / "courses.db"
        return URL.create("sqlite", database=str(path))
    try:
        url = make_url(address)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
            return url
    except (exc.ArgumentError, ValueError):
        pass
    # The address is not repeated, since it may hold a password.
    raise InputError("--database must be like postgresql://USER@HOST/NAME or sqlite:///courses.db")


def _prepare(path: Path, makes: bool) -> None:
    if path.exists():
        return
    if not makes:
        raise InputError(f"there is no database at {path}: start `eshkol serve courses` first")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # SQLite gives its log the same mode
    except OSError as error:
        raise InputError(f"cannot make the database {path}: {error.strerror}") from None
