import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.store import MemoryStore
from eshkol_marking.reports import write_feedback, write_report
from eshkol_marking.session import marks
from eshkol_marking.session.exporting import write_output
from eshkol_marking.wording import Refusal
from marking.helpers import SCALE, book, refused
from marking.stores import StoreTests, said


class TestMemory(StoreTests):
    @pytest.fixture
    def connect(self):
        store = MemoryStore()
        return lambda: store


class TestFile(StoreTests):
    @pytest.fixture
    def connect(self, tmp_path):
        return lambda: FileStore(tmp_path / "marks.json")


HEAD = '{"format": "eshkol-marks", "version": '


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "eshkol-marks", "ver', r"damaged \(1:28\)"),
        (HEAD + '2, "exam": {"x": 1}}', r"damaged \(exam.x\)"),
        (HEAD + '3, "actions": [{"code": "", "changes": [["q", "x", null, 1]]}]}', "actions.0"),
        (HEAD + '3, "actions": [{"code": "", "changes": [["q", "marks", "a", 1]]}]}', "damaged"),
        ("[]", "damaged"),
        ("", "damaged"),
        ('{"version": 99}', "newer"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(tmp_path, content, message):
    (tmp_path / "marks").write_text(content)
    with pytest.raises(Refusal, match=message):
        FileStore(tmp_path / "marks").append([said("A")], 0)
    assert (tmp_path / "marks").read_text() == content


@pytest.mark.parametrize("is_begun", [False, True])
def test_nothing_is_saved_where_the_folder_used_to_be(open_file, small, tmp_path, is_begun):
    (folder := tmp_path / "old").mkdir()
    [question] = open_file(shutil.copy(small, folder / "in.csv"), scale=SCALE).questions
    if is_begun:
        marks.give(question, 0, 2)
    folder.rename(tmp_path / "new")
    with refused("marks_gone"):
        marks.give(question, 4, 1)
    assert not folder.exists()
    (tmp_path / "new").rename(folder)
    marks.give(question, 4, 1)
    assert len(question.marks()) == 1 + is_begun


def test_an_older_copy_that_is_put_back_is_noticed_and_loses_nothing(open_file, small):
    session = open_file(small, scale=SCALE)
    [question], path = session.questions, session.marks_file
    marks.give(question, 0, 2)
    older = path.read_bytes()
    marks.give(question, 4, 1)
    path.write_bytes(older)
    for _ in range(2):
        with refused("marks_replaced"):
            marks.give(question, 7, 0)
    assert [notice.code for notice in open_file(small).notices] == ["marks_older"]
    [rescued] = path.parent.glob("*.bak")
    rescued.replace(path)
    marks.give(question, 7, 0)
    again = open_file(small)
    assert (list(again.questions[0].marks()), again.notices) == ([0, 4, 7], [])


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_what_is_made_from_a_private_file_is_as_private(open_file, small, tmp_path, mode):
    small.chmod(mode)
    session = open_file(small, scale=SCALE)
    marks.give(session.questions[0], 0, 2)
    write_output(session, tmp_path / "out.xlsx")
    write_report(tmp_path / "report.html", session, overwrite=False)
    write_feedback(tmp_path / "feedback.html", session, overwrite=False)
    book(session, include_unreviewed=True)
    made = [path.stat() for path in tmp_path.iterdir() if path.stat().st_size]
    assert (len(made), {found.st_mode & 0o777 for found in made}) == (6, {mode})


def test_what_a_killed_eshkol_had_half_written_is_removed(open_file, small, tmp_path):
    script = f"""if True:
        import os, pathlib
        from eshkol_marking.files.atomic import write_atomically
        os.replace = lambda *_: os._exit(9)
        write_atomically(pathlib.Path({str(tmp_path / "out.csv")!r}), b"Pupil A")
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    (tmp_path / ".eshkol-0123456789abcdef.tmp").write_text("from an older Eshkol")
    (live := tmp_path / f".eshkol-0123456789abcdef-{os.getpid()}.tmp").touch()
    assert len(list(tmp_path.glob(".*.tmp"))) == 3
    open_file(small)
    assert list(tmp_path.glob(".*.tmp")) == [live]


def test_a_read_only_folder_is_not_blamed_on_excel(tmp_path, monkeypatch):
    def deny(*_):  # as the system does, though not to root
        raise PermissionError

    monkeypatch.setattr("os.open", deny)
    monkeypatch.setattr("os.access", lambda *_: False)
    with refused("read_only"):
        write_atomically(tmp_path / "out.csv", b"")


def test_another_computers_copy_is_noticed_though_it_is_no_shorter(open_file, small, tmp_path):
    session = open_file(small, scale=SCALE)
    marks.give(session.questions[0], 0, 2)
    other = open_file(small, marks_file=Path(shutil.copy(session.marks_file, tmp_path / "theirs")))
    marks.give(session.questions[0], 4, 1)
    marks.give(other.questions[0], 5, 0)
    other.marks_file.replace(session.marks_file)
    assert [(n.code, n.fields["count"]) for n in open_file(small).notices] == [("marks_older", 1)]
