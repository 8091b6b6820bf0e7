"""How a file's cells meet the saved marks."""

import pytest

from eshkol_marking.files.records import Row
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import Mark, QuestionWork, reference
from eshkol_marking.record.store import MemoryStore
from eshkol_marking.session.importing import import_cells, note_cells
from eshkol_marking.session.question import OpenQuestion, Setup


def row(mark=None, exported=None, answer="tilt", feedback=""):
    return Row("q", "7", answer, "row 2", mark, feedback, exported)


ANSWER = reference(row())
OTHER = Row("q", "8", "moon", "row 3", 0)


def score(work):
    return work.marks[ANSWER].score if ANSWER in work.marks else None


def bring(work, *cells, others=(OTHER,), **more):
    rows, once_marked = [row(*cells, **more), *others], {*work.marks, *work.cells}
    told = " ".join(map(str, import_cells(work, rows, "file.csv", "", once_marked)))
    note_cells(work, rows, "file.csv")
    return told


@pytest.mark.parametrize(
    ("saved", "cell", "exported", "result", "report"),
    [
        (None, 1, None, 1, ""),  # typed into the input
        (None, 1, 1, 1, ""),  # an output that has lost its marks file
        (1, 2, 1, 2, ""),  # edited in the output
        (1, None, None, 1, ""),  # marked since the output was written
        (2, 1, 1, 2, "which stands"),  # changed since the output was written
        (2, 0, 1, 0, "replaces the mark 2"),  # changed in both
        (1, None, 1, None, "withdrawn"),  # cleared in the output
        (2, None, 1, 2, ""),
    ],
)
def test_cells_meet_saved_marks(saved, cell, exported, result, report):
    work = QuestionWork(marks={} if saved is None else {ANSWER: Mark(score=saved)})
    message = bring(work, cell, exported)
    assert (score(work), bool(message)) == (result, bool(report))
    assert report in message


def test_an_edit_is_imported_once():
    work = QuestionWork()
    bring(work, 1)
    work.marks[ANSWER] = Mark(score=2)
    assert "Conflict" in bring(work, 1)
    assert score(work) == 2
    del work.marks[ANSWER]
    bring(work, 1)
    assert score(work) is None
    bring(work, 0)
    assert score(work) == 0


@pytest.mark.parametrize(("text", "changed"), [(" tilt\r\n", []), ("moon", [0])])
def test_a_mark_on_a_changed_answer_is_set_aside(text, changed):
    question = OpenQuestion([row(answer=text)], "", Record(MemoryStore()), Setup())
    assert question.set_aside(QuestionWork(marks={ANSWER: Mark(score=1)})) == (changed, 0)


def test_a_file_read_without_its_marks_withdraws_nothing():
    work = QuestionWork()
    bring(work, 1)
    assert (bring(work, others=()), score(work)) == ("", 1)
