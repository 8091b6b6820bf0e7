"""The store and the leases on each database, and what becomes of marks when things break."""

import socket
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from selectors import EVENT_READ, DefaultSelector

import httpx2
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert

from courses.serving import Browser, Server, postgres_folder, replicas
from eshkol import InputError
from eshkol_courses import tables
from eshkol_courses.database import Database
from eshkol_courses.store import Outdated, SqlLeases, SqlStore, put
from eshkol_marking.record.record import Record
from marking.leases import LeasesContract
from marking.stores import StoreTests, mark, said
from samples import ENGLISH


def with_exam(address):
    database = Database(address)
    empty = {"made": 0, "download": 0, "revision": 0, "roles": "{}", "news": "[]"}
    with database.writing() as sql:
        sql.execute(insert(tables.courses).values(id="c", name="Course"))
        sql.execute(insert(tables.exams).values(id="e", course="c", title="Exam", **empty))
    return closing(database)


class TestEachDatabase(StoreTests, LeasesContract):
    @pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.system)])
    def database(self, request, tmp_path):
        is_file = request.param == "sqlite"
        own = (
            f"sqlite:///{tmp_path}/db"
            if is_file
            else request.getfixturevalue("postgres").database()
        )
        with with_exam(own) as database:
            yield database

    @pytest.fixture
    def connect(self, database):
        return lambda: SqlStore(database, "e", 0)

    @pytest.fixture
    def leases(self, database):
        return SqlLeases(database, "e")

    def test_the_revisions_make_the_tables_that_the_code_has(self, database):
        with database.reading() as sql:
            assert compare_metadata(MigrationContext.configure(sql), tables.metadata) == []

    def test_a_reader_notices_that_the_past_is_another(self, database, connect):
        store = connect()
        assert store.append([said("one"), said("two")], 0)
        with database.writing() as sql:
            put(sql, "e", [said("after a restore")], 1)
        with pytest.raises(Outdated):
            store.read(2)

    def test_a_transaction_that_fails_changes_nothing(self, database, connect):
        with suppress(ZeroDivisionError), database.writing() as sql:
            put(sql, "e", [said("half")], 0)
            raise ZeroDivisionError
        assert not connect().read()


def test_a_bad_database_is_named_without_its_password(tmp_path):
    (tmp_path / "text").write_text("This is no database, but it is long enough to be read as one.")
    for address, cause in (
        (f"sqlite:///{tmp_path}/text", "not a database"),
        ("mysql://me:hunter2@127.0.0.1/db", "must be like"),
        (f"postgresql://me:hunter2@/db?host={tmp_path}", "cannot open"),
    ):
        with pytest.raises(InputError, match=cause) as caught:
            Database(address)
        assert "hunter2" not in str(caught.value)


@contextmanager
def relay(port):
    """To the database. `cuts` says how each next COMMIT is lost: "before" or "after" it is done."""
    cuts, listener = [], socket.create_server(("127.0.0.1", 0))

    def carry(near):
        with near, socket.create_connection(("127.0.0.1", port)) as far, DefaultSelector() as both:
            both.register(near, EVENT_READ, far)
            both.register(far, EVENT_READ, near)
            while data := (ready := both.select()[0][0]).fileobj.recv(65536):
                if ready.fileobj is near and b"COMMIT\0" in data and cuts:
                    if cuts.pop(0) == "after":
                        far.sendall(data)
                        far.recv(65536)
                    return
                ready.data.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=carry, args=listener.accept()[:1], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with listener:
        yield listener.getsockname()[1], cuts


@pytest.mark.system
@pytest.mark.parametrize("losses", [["before"], ["after"], ["before", "after", "after"]])
def test_an_action_whose_commit_is_cut_off_is_kept_once(postgres, losses):
    address = postgres.database()
    with (
        relay(postgres.port) as (port, cuts),
        with_exam(address.replace(f":{postgres.port}", f":{port}")) as database,
    ):
        cuts += losses
        mark(Record(store := SqlStore(database, "e", 0)), "0:once")
        assert not cuts
        assert len(store.read()) == 1


@pytest.mark.system
def test_no_mark_is_lost_or_doubled_as_a_replica_dies_and_the_database_restarts(
    postgres, server_flags
):
    with replicas(postgres.database(), *server_flags) as both:
        lead = both[0].lead()
        tab = lead.exam(course := lead.course(), ENGLISH)
        tab.act("scheme.set_scale", text="0-2")
        state, begun = tab.call("state"), threading.Semaphore(0)
        [question], people = state["questions"], [lead.invite(course, n, "lead") for n in "abcd"]
        indexes = range(40)

        def work(number):
            own = people[number].tab(tab.id)
            own.browser.server = both[number % 2]
            for index in indexes[number::4]:
                values = {"index": index, "score": 2, "alone": True}
                message = {
                    "action": "marks.give",
                    "values": values,
                    "seen": 10**6,
                    "tab": str(number),
                }
                while True:
                    try:
                        own.call("act", download=1, question=question["key"], **message)
                        break
                    except httpx2.TransportError:
                        assert own.browser.server is both[0]
                        own.browser.server = both[1]
                begun.release()

        with ThreadPoolExecutor(4) as threads:
            done = threads.map(work, range(4))
            for trouble in (both[0].process.kill, postgres.crash):
                assert all(begun.acquire(timeout=60) for _ in range(8))
                trouble()
            try:
                probe = Browser(both[1])
                assert [probe.get(p).status_code for p in ("/healthz", "/readyz")] == [200, 503]
            finally:
                postgres.start()
            list(done)
        lead.server = both[1]
        after = tab.call("state")
        assert {m["index"] for m in after["questions"][0]["marks"] if m["alone"]} == set(indexes)
        assert after["revision"] == state["revision"] + len(indexes)


@pytest.mark.system
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_backup_of_a_running_server_restores_it(kind, request, server_flags, tmp_path):
    """By the commands in docs/courses.md."""
    if kind == "sqlite":
        running = nullcontext(shared := request.getfixturevalue("server"))
        first, second = shared.database, f"sqlite:///{tmp_path}/backup.db"
    else:
        first, second = (request.getfixturevalue("postgres").database() for _ in range(2))
        running = Server(first, *server_flags)
    with running as server:
        lead = server.lead("Backed up")
        tab = lead.exam(course := lead.course(), ENGLISH)
        marker = lead.invite(course, "Dana")
        tab.act("marks.give", index=0, score=2, comment="Kept")
        before = tab.call("state")["undo"], tab.export("csv")
        assert b"Kept" in before[1]
        if kind == "sqlite":
            with closing(sqlite3.connect(first.removeprefix("sqlite:///"))) as live:
                live.execute(f"VACUUM INTO '{tmp_path}/backup.db'")
        else:
            dump, programs = tmp_path / "courses.dump", postgres_folder()
            subprocess.run([programs / "pg_dump", "-Fc", "-f", dump, first], check=True)
            subprocess.run(
                [programs / "pg_restore", "--no-owner", "-1", "-d", second, dump], check=True
            )
        lead.home(f"courses/{course}/erase")
    with Server(second, *server_flags) as lead.server:
        marker.server = lead.server
        assert (tab.call("state")["undo"], tab.export("csv")) == before
        assert marker.tab(tab.id).call("state")["title"] == "Midterm"
