"""An exam's life, with each request going to the other of two replicas."""

import io
import json
import threading
import zipfile
from contextlib import closing
from itertools import cycle
from pathlib import Path

import pytest
from sqlalchemy import update

from courses.serving import Browser, replicas
from eshkol_courses.database import Database
from eshkol_courses.tables import readings
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.session import downloads, earlier
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from files import builders
from reader.running import reader_for
from reader.stub import Stub
from samples import ENGLISH, HEBREW, ROOT, read_csv, write_csv
from serving.wire import eventually


class Roaming(Browser):
    def __init__(self, servers):
        super().__init__(servers[0])
        self._turns = cycle(servers)

    def post(self, *arguments, **options):
        self.server = next(self._turns)
        return super().post(*arguments, **options)

    def get(self, *arguments, **options):
        self.server = next(self._turns)
        return super().get(*arguments, **options)


@pytest.fixture
def lead(pair, request):
    return Roaming(pair).join(pair[0].lead_link(request.node.name[-60:]))


@pytest.fixture
def tab(lead, answers):
    tab = lead.exam(lead.course(), answers)
    tab.act("scheme.set_scale", text="0-2")
    for index in range(4):
        tab.act("marks.give", index=index, score=index % 3, comment=f"Comment {index}")
    return tab


def marks(tab, question=0):
    return {m["index"]: m["score"] for m in tab.call("state")["questions"][question]["marks"]}


def stored(pair):
    """All that the servers have on disk."""
    folders = [Path(pair[0].database.removeprefix("sqlite:///")).parent, *(s.scratch for s in pair)]
    return b"".join(p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file())


def whole(tab):
    return tab.browser.get(f"{tab.api}/whole").raise_for_status().content


def another(tab):
    return tab.browser.exam(tab.browser.home("home")["courses"][0]["id"], title="Another")


def test_a_lead_marks_releases_and_exports_with_no_path_shown_or_file_left(pair, tab):
    assert marks(tab) == {0: 0, 1: 1, 2: 2, 3: 0}
    eventually(lambda: not tab.call("state")["embedding"])
    written = tab.ask("export", format="moodle", include_unreviewed=True)
    assert [file["path"] for file in written["files"]] == ["SecretFile.graded.moodle.csv"]
    assert tab.export("moodle", include_unreviewed=True).count(b"SecretId") == 12
    assert len(tab.ask("results")["releases"]) == 1

    refused = tab.call("open", 409, name=tab.upload("../../empty.csv", b""), carry_on=True)
    assert "empty.csv" in refused["words"]
    assert "/" not in refused["words"]
    for name in ("/etc/hostname", "../courses.db", "a\0b"):
        assert tab.call("look", 409, name=name)["code"] == "other_file"
        assert tab.browser.get(f"{tab.api}/file", params={"name": name}).status_code == 404
    assert not [path for server in pair for path in server.scratch.rglob("*") if path.is_file()]
    assert "Secret" not in str([server.log() + server.metrics() for server in pair])


def test_a_newer_download_keeps_the_marks_and_outdates_old_tabs(tab, answers):
    before = tab.call("state")
    late = {"id": "late", "name": "Late", "answer": "The axis is tilted, I think."}
    tab.open(write_csv(answers, [late, *read_csv(answers)]))
    old = {"download": before["download"], "question": before["questions"][0]["key"]}
    for _ in range(2):
        assert marks(tab) == {1: 0, 2: 1, 3: 2, 4: 0}
        give = {"action": "marks.give", "values": {"index": 5, "score": 1}, "seen": 99, "tab": "t"}
        assert tab.call("act", 409, **old, **give)["code"] == "other_file"
        assert "Late" in tab.call("state")["notices"][0]
    assert tab.open(HEBREW, 409)["code"] == "not_this_exam"


def test_a_mark_keeps_why_it_was_asked_for_on_another_replica(tab):
    state = tab.call("state")
    about = {"download": 1, "question": state["questions"][0]["key"]}
    task = tab.call("queue", skipped=[], **about)["tasks"][0]
    values = {"index": task["index"], "score": 1}
    tab.call("act", action="marks.give", values=values, seen=state["revision"], tab="t", **about)
    saved = zipfile.ZipFile(io.BytesIO(whole(tab))).read("SecretFile.csv.eshkol.json")
    assert json.loads(saved)["actions"][-1]["changes"][0][3]["purpose"] == "suggested"


def test_corrected_columns_hold_on_every_replica(lead, tmp_path):
    rows = [{"id": n, "answer": f"First {n}", "second thoughts": f"Second {n}"} for n in "abc"]
    tab = lead.exam(lead.course(), file := write_csv(tmp_path / "class.csv", rows))
    tab.call("open", name=file.name, carry_on=False, roles={1: "id", 3: "answer"})
    key = tab.call("state")["questions"][0]["key"]
    for _ in range(2):
        assert tab.call("answers", download=2, question=key)["answers"][0]["text"] == "Second a"


def test_a_download_opens_on_a_laptop_and_goes_up_again_whole(tab, answers, tmp_path):
    tab.ask("learn", name=tab.upload("last year.csv", ENGLISH.read_bytes()))
    tab.export("moodle", include_unreviewed=True)
    content = whole(tab)
    zipfile.ZipFile(io.BytesIO(content)).extractall(folder := tmp_path / "laptop")
    assert (folder / answers.name).read_bytes() == answers.read_bytes()
    source = downloads.read(folder / answers.name, ReadOptions())
    session = Session(source, downloads.store_for(source), Setup())
    assert len(session.questions[0].marks()) == 4
    assert (folder / session.work().earlier).read_bytes() == ENGLISH.read_bytes()

    again = another(tab)
    again.call("restore", names=[again.upload("Midterm.zip", content)])
    one, other = (zipfile.ZipFile(io.BytesIO(found)) for found in (content, whole(again)))
    assert {n: one.read(n) for n in one.namelist()} == {n: other.read(n) for n in other.namelist()}
    assert again.call("state")["hasEarlier"]
    assert again.ask("results") == tab.ask("results")
    refused = again.call("restore", 409, names=[again.upload("Midterm.zip", content)])
    assert refused["code"] == "exam_not_empty"


def test_a_zip_that_could_unpack_without_bound_is_refused(tab):
    own, again = zipfile.ZipFile(io.BytesIO(whole(tab))), another(tab)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as packed:
        for name in own.namelist():
            packed.writestr(name, own.read(name))
    name = again.upload("Midterm.zip", content.getvalue())
    assert again.call("restore", 409, names=[name])["code"] == "not_a_whole_exam"


def test_an_upload_that_is_given_up_is_no_fault_of_the_servers(lead):
    def count(**labels):
        labels["route"] = "/exams/{exam}/api/upload"
        return lead.server.metric("eshkol_courses_requests_total", **labels)

    def given_up():
        yield b"id,answer"
        raise ZeroDivisionError

    tab, before = lead.exam(lead.course()), count()
    with pytest.raises(ZeroDivisionError):
        lead.http.post(f"{lead.server.url}{tab.api}/upload", content=given_up())
    eventually(lambda: count() > before)
    assert not count(status="500")


def test_a_name_too_long_to_number_neither_hangs_nor_replaces_an_upload(lead):
    tab, name = lead.exam(lead.course()), "a." + "x" * 178
    assert tab.upload(name, b"1") != tab.upload(name, b"2")
    refused = lead.post(f"{tab.api}/upload", b"3", 409, params={"name": name})
    assert refused["code"] == "too_many_uploads"


@pytest.mark.parametrize("release", ["9da8d55", "534ad04"])
def test_a_releases_marks_file_goes_up_with_its_own_answers_alone(lead, release):
    tab, folder = lead.exam(lead.course()), ROOT / "tests" / "release" / release
    saved = tab.upload("marks.eshkol.json", (folder / "marks.json").read_bytes())
    assert tab.call("restore", 409, names=[saved])["code"] == "not_a_whole_exam"
    wrong = tab.upload("other.csv", b"id,answer\n1,Nothing like them\n2,Nor this\n")
    assert tab.call("restore", 409, names=[saved, wrong])["code"] == "marks_of_other_answers"
    tab.call("restore", names=[saved, tab.upload("class.csv", (folder / "class.csv").read_bytes())])
    assert marks(tab)


def test_an_output_cannot_lead_to_a_marks_file_on_the_server(tab, tmp_path):
    zipfile.ZipFile(io.BytesIO(whole(tab))).extractall(tmp_path / "server")
    rows = json.loads(tab.export("json"))
    path = str(tmp_path / "server" / "SecretFile.csv.eshkol.json")
    bare = [{**row, "marks_file": path, "mark": None, "eshkol_record": ""} for row in rows]
    name = tab.upload("earlier.json", json.dumps(bare).encode())
    assert tab.ask("learn", 409, name=name)["code"] == "nothing_to_learn"


def test_an_erased_student_is_in_no_file_and_does_not_come_back(pair, lead, answers):
    rows = read_csv(answers)
    rows[1] = {"id": "GoneId", "name": "GoneName", "answer": "GoneAnswer about the axis"}
    tab = lead.exam(lead.course(), write_csv(answers, rows))
    tab.act("scheme.set_scale", text="0-2")
    for index in range(3):
        tab.act("marks.give", index=index, score=index, comment="GoneComment" * (index == 1))
    last_year = write_csv(answers.with_name("earlier.csv"), [row | {"mark": 1} for row in rows])
    tab.ask("learn", name=tab.upload(last_year.name, last_year.read_bytes()))
    tab.export("csv")
    tab.upload("waiting.csv", answers.read_bytes())
    assert b"GoneName" in stored(pair)

    tab.ask("forget", key=tab.ask("exam")["students"][1]["key"])
    assert b"Gone" not in stored(pair)
    assert [marks(tab), marks(tab)] == [{0: 0, 1: 2}] * 2
    tab.open(answers)
    assert len(tab.ask("exam")["students"]) == 11
    assert b"Gone" not in stored(pair) + tab.export("csv")


def test_an_exam_still_opens_once_its_earlier_class_has_lost_a_student_or_its_last_mark(
    lead, answers, tmp_path
):
    rows = [{"when": "May", **row} for row in read_csv(answers)]
    last_year = lead.exam(course := lead.course())
    last_year.open(write_csv(tmp_path / "old.csv", rows), roles={2: "id", 3: "name", 4: "answer"})
    for index in (0, 1):
        last_year.act("marks.give", index=index, score=index)
    tab, old = lead.exam(course, answers), zipfile.ZipFile(io.BytesIO(whole(last_year)))
    name, _ = (tab.upload(name, old.read(name)) for name in old.namelist())
    tab.ask("learn", name=name)

    tab.ask("forget", key=tab.ask("exam")["students"][0]["key"])
    assert tab.call("state")["hasEarlier"]
    zipfile.ZipFile(io.BytesIO(whole(tab))).extractall(folder := tmp_path / "laptop")
    path = earlier.remembered(FileStore(folder / "SecretFile.json.eshkol.json"))
    [kept] = earlier.load(downloads.read(path, ReadOptions())).values()
    assert {kept.rows[i].answer: m.score for i, m in kept.marks.items()} == {rows[1]["answer"]: 1}

    tab.ask("forget", key=tab.ask("exam")["students"][0]["key"])
    assert not tab.call("state")["hasEarlier"]
    assert len(zipfile.ZipFile(io.BytesIO(whole(tab))).namelist()) == 2


@pytest.mark.system
def test_erasing_a_student_leaves_the_others_as_they_were_in_every_layout(lead):
    course = lead.course()
    lead._turns = cycle([lead.server])
    for layout in (*builders.LAYOUTS, builders.prairielearn):
        tab = lead.exam(course)
        name = tab.upload("export.csv", builders.as_text(layout()))
        tab.call("open", name=name, carry_on=True)
        before, (gone, *rest) = tab.call("state"), tab.ask("exam")["students"]
        tab.ask("forget", key=gone["key"])
        after = tab.call("state")
        assert tab.ask("exam")["students"] == rest, layout.__name__
        assert after["gradebooks"] == before["gradebooks"]
        old, new = ({q["id"]: q["prompt"] for q in s["questions"]} for s in (before, after))
        assert new.items() <= old.items()


def test_an_erased_course_leaves_nothing(pair, lead, tmp_path):
    rows = [{"id": f"Doomed{n}", "answer": f"Doomed answer {n}"} for n in range(5)]
    course = lead.course("Doomed course")
    tab = lead.exam(course, write_csv(tmp_path / "Doomed.csv", rows), "Doomed exam")
    marker = lead.invite(course, "Doomed marker")
    assert [tab.call("state")["title"] for _ in pair] == ["Doomed exam"] * 2
    lead.home(f"courses/{course}/erase")
    assert b"Doomed" not in stored(pair)
    assert [tab.call("state", 404)["code"] for _ in pair] == ["not_found"] * 2
    marker.tab(tab.id).call("state", 401)


@pytest.mark.system
def test_another_replica_sees_a_reading_stops_it_and_notices_its_death(
    server_flags, answers, postgres
):
    reached, goes_on = threading.Event(), threading.Event()

    def slowly(request):
        reached.set()
        goes_on.wait(60)
        return {}

    with (
        Stub() as stub,
        reader_for(stub) as reader,
        replicas(postgres.database(), *server_flags, f"--reader={reader.server.address}") as both,
    ):
        lead = both[0].lead()
        tab = lead.exam(lead.course(), answers)
        tab.act("scheme.set_scale", text="0-2")
        tab.act("reading.set_guide", text="The axis is tilted.")
        assert not tab.call("state")["canSetReader"]
        stub.default = slowly
        tab.ask("reader/start", again=False, reader=tab.ask("reader/plan", again=False)["reader"])
        assert reached.wait(60)

        lead.server = both[1]
        state = tab.call("state")
        assert (state["reading"]["isRunning"], state["mayReadAgain"]) == (True, True)
        assert tab.ask("reader/start", 409, again=False, reader="")["code"] == "reader_in_use"
        tab.call("reader/stop")
        goes_on.set()
        eventually(lambda: not tab.call("state")["reading"]["isRunning"])
        state = tab.call("state")
        assert state["reading"]["isStopped"]
        assert state["reading"]["outcome"]
        assert not state["mayReadAgain"]
        assert (
            state["questions"][0]["opinionCount"] == len(stub.answers) == state["reading"]["done"]
        )
        tab.call("reader/stop")
        lead.server = both[0]
        assert tab.call("state")["reading"] is None

        def read_under(guide):
            tab.act("reading.set_guide", text=guide)
            tab.ask("reader/start", again=False, reader="")

        read_under("The rays are more direct.")
        lead.server = both[1]
        eventually(lambda: not tab.call("state")["reading"]["isRunning"])
        assert tab.call("state")["mayReadAgain"]
        assert tab.ask("reader/follow") is False  # nothing is marked yet

        goes_on.clear()
        read_under("The days are longer.")
        both[1].process.kill()
        goes_on.set()
        with closing(Database(both[0].database)) as database:
            database.rows(update(readings).values(heard=readings.c.heard - 60))
        lead.server = both[0]
        state = tab.call("state")
        assert (state["reading"]["isRunning"], state["mayReadAgain"]) == (False, False)
        assert "stopped" in state["reading"]["error"]
