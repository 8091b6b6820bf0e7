"""Outputs, and reading them again."""

import contextlib
import itertools
import json
import os
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.cells import guard, tidy, unguard
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.record_column import fingerprint
from eshkol_marking.files.records import ClassFile, Outcome, ReadOptions, Row
from eshkol_marking.files.writer import COLUMNS, SUFFIXES, check_destination, write_outcomes
from files import builders as b
from files.builders import graded


@pytest.fixture
def source(tmp_path):
    return b.read(tmp_path, "id,answer,mark,feedback\n007,=1+1,2,Good\n8,1/2,,\n9,חמצן,,\n")


@pytest.fixture
def out(tmp_path, source):
    path = tmp_path / "out.csv"
    write_outcomes(path, graded(source, "Good"), source)
    return path


def edit(path, row, **cells):
    records = b.load_csv(path)
    records[row] |= cells
    b.save_csv(path, records)


PIECES = [*"'\"=+-@,;\t\r\n \x00\x1a\x85\u2028\ufeff\u200f", "_x000D_", "007", "1/2", "א", "answer"]
TEXT = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=6).map("".join)
NAME = TEXT.map(tidy).filter(lambda name: name and name == tidy(name))
MARK = st.none() | st.integers(-8, 400).map(lambda n: n / 4) | st.just(1 / 3)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(
        st.tuples(NAME, NAME), st.tuples(TEXT, MARK, TEXT, TEXT), min_size=1, max_size=4
    )
)
def test_any_rows_survive(tmp_path_factory, suffix, cells):
    folder = tmp_path_factory.getbasetemp()
    rows = [
        Row(question, row_id, answer, "", mark, feedback, mark, extra={"note": note})
        for (question, row_id), (answer, mark, feedback, note) in cells.items()
    ]
    source = ClassFile(folder / "in.csv", rows, "")
    write_outcomes(folder / f"out{suffix}", graded(source), source, overwrite=True)
    again = read_class(folder / f"out{suffix}")
    assert again.is_output
    assert [replace(row, place="", written=None) for row in again.rows] == [
        replace(row, exported_feedback=fingerprint(row.feedback))
        if row.feedback and row.mark is not None
        else row
        for row in rows
    ]


@settings(derandomize=True, database=None)
@given(TEXT)
def test_the_guard_is_safe_and_reversible(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
@pytest.mark.parametrize("layout", b.LAYOUTS)
def test_second_output_equals_the_first(tmp_path, layout, suffix):
    source = b.read(tmp_path, layout())
    write_outcomes(tmp_path / f"middle{suffix}", graded(source), source)
    again = read_class(tmp_path / f"middle{suffix}")
    assert (again.prompts, again.lms_points) == (source.prompts, source.lms_points)
    assert [row.identity for row in again.rows] == [row.identity for row in source.rows]
    write_outcomes(tmp_path / "first.csv", graded(source), source)
    write_outcomes(tmp_path / "second.csv", graded(again), again)
    assert (tmp_path / "second.csv").read_bytes() == (tmp_path / "first.csv").read_bytes()


def test_csv_form(out):
    assert out.read_bytes().startswith(b"\xef\xbb\xbf" + ",".join(COLUMNS).encode())
    first, second, _ = ([row[name] for name in COLUMNS] for row in b.load_csv(out))
    assert first == ["1", "007", "'=1+1", "2", "2", "teacher", "1", "false", "0", "Good", ""]
    assert second == ["1", "8", "1/2", "", "1", "predicted", "0.5", "true", "0", "Good", ""]


def test_json_and_xlsx_are_typed_and_hold_no_formula(tmp_path, source):
    write_outcomes(tmp_path / "out.json", graded(source), source)
    write_outcomes(tmp_path / "out.xlsx", graded(source), source)
    expected = ["1", "007", "=1+1", 2, 2, "teacher", 1, False, 0, "Good", ""]
    expected.append('{"#mark": "2", "#feedback": "c939327c"}')
    assert list(json.loads((tmp_path / "out.json").read_bytes())[0].values()) == expected
    cells = load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells] == [None if value == "" else value for value in expected]
    assert cells[2].data_type == "s"


def test_spreadsheet_fills_marks_retypes_sorts_and_saves(out):
    records = b.load_csv(out)
    records[0] |= {"id": "7", "mark": "3", "needs_review": "FALSE"}
    records[1] |= {"answer": "02-Jan", "mark": "0,5"}
    b.save_csv(out, records[::-1], encoding="cp1255", separator=";")
    again = read_class(out, ReadOptions(encoding="cp1255"))
    assert [(r.id, r.answer, r.mark, r.exported_mark, r.feedback) for r in again.rows] == [
        ("9", "חמצן", None, None, "Good"),
        ("8", "1/2", 0.5, None, "Good"),
        ("007", "=1+1", 3, 2, "Good"),
    ]
    assert "Restored 2 cells" in b.said(again.notes[0])


def test_feedback_that_she_typed_is_told_from_what_eshkol_wrote(out):
    edit(out, 1, feedback="Show your work")
    edit(out, 2, mark="1")
    found = [fingerprint(row.feedback) == row.exported_feedback for row in read_class(out).rows]
    assert found == [True, False, True]


@pytest.mark.parametrize(
    "kept", [COLUMNS, ("answer", "score", "source"), ("answer", "score", "needs_review")]
)
def test_predicted_scores_never_become_marks(out, kept):
    b.save_csv(out, [{name: row[name] for name in kept} for row in b.load_csv(out)[1:]])
    for options in (ReadOptions(), ReadOptions(mark_column="score")):
        assert [row.mark for row in read_class(out, options).rows] == [None, None]


def test_input_columns_never_collide_with_the_outputs(tmp_path):
    source = b.read(tmp_path, "answer,mark,score,Group,nearest\na,,3,9B,mine\n")
    outcomes = [replace(o, details={"nearest": "ours"}) for o in graded(source)]
    write_outcomes(tmp_path / "out.csv", outcomes, source)
    again = read_class(tmp_path / "out.csv")
    write_outcomes(tmp_path / "next.csv", graded(again), again)
    (row,) = b.load_csv(tmp_path / "next.csv")
    assert (row["score"], row["input_score"], row["input_Group"]) == ("1", "3", "9B")
    assert row["input_nearest"] == "mine"
    assert "nearest" not in row


def test_grouping_keeps_the_inputs_marks(tmp_path, source):
    write_outcomes(
        tmp_path / "out.csv", [Outcome(row, row.mark, group=1) for row in source.rows], source
    )
    first = read_class(tmp_path / "out.csv").rows[0]
    assert (first.mark, first.feedback) == (2, "Good")


def test_input_is_never_written_under_any_name(tmp_path, out):
    source, before = read_class(out), out.read_bytes()
    (tmp_path / "soft.csv").symlink_to(out)
    (tmp_path / "hard.csv").hardlink_to(out)
    for name in ("out.csv", "soft.csv", "hard.csv"):
        with b.refused("is the input"):
            write_outcomes(tmp_path / name, graded(source), source, overwrite=True)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("row", "cells"), [(1, {"mark": "0"}), (0, {"mark": "3"}), (2, {"feedback": "Mine"})]
)
def test_edits_in_an_existing_output_are_protected(source, out, row, cells):
    edit(out, row, **cells)
    before = out.read_bytes()
    with b.refused(rf"row {row + 2}.*--overwrite"):
        write_outcomes(out, graded(source, "Good"), source)
    assert out.read_bytes() == before
    write_outcomes(out, graded(source, "Good"), source, overwrite=True)
    assert [row.mark for row in read_class(out).rows] == [2, None, None]


def test_an_untouched_output_takes_a_corrected_mark_but_keeps_a_dropped_one(source, out):
    corrected = replace(source, rows=[replace(source.rows[0], mark=3), *source.rows[1:]])
    write_outcomes(out, graded(corrected), corrected)
    assert read_class(out).rows[0].mark == 3
    with b.refused("would lose"):
        write_outcomes(out, graded(source)[1:], source)


@pytest.mark.parametrize("text", ["shopping list\n", "id,answer\n1,a\n"])
def test_somebody_elses_file_is_protected(tmp_path, source, text):
    (tmp_path / "theirs.csv").write_text(text)
    with b.refused(r"already exists.*--overwrite"):
        write_outcomes(tmp_path / "theirs.csv", graded(source), source)


@pytest.mark.parametrize(
    ("name", "message"), [("no/out.csv", "does not exist"), ("out.xls", "end in"), (".", "folder")]
)
def test_bad_destinations(tmp_path, source, name, message):
    with b.refused(message):
        check_destination(tmp_path / name, source)


def test_an_answer_too_long_for_excel_is_refused_not_cut(tmp_path):
    source = b.read(tmp_path, "answer\n" + "x" * 40_000)
    with b.refused("32,767"):
        write_outcomes(tmp_path / "out.xlsx", graded(source), source)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "marks.json"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with b.refused("No space left"):
        write_atomically(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "marks.json"
    path.touch(0o600)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_another_program_holds(tmp_path, monkeypatch, refusals):
    def held(old, new):
        if next(tries) < refusals:
            raise PermissionError(13, "Access is denied")
        rename(old, new)

    path, rename, tries = tmp_path / "out.csv", os.replace, itertools.count()
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "replace", held)
    with b.refused("open in Excel") if refusals > 2 else contextlib.nullcontext():
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [
        b"old" if refusals > 2 else b"new"
    ]


def test_an_output_that_a_script_has_respelt_keeps_its_questions_ids_and_marks_file(tmp_path):
    source, path = b.read(tmp_path, "question,id,answer\n1,8,a\n2.0,9.0,b\n"), tmp_path / "o.csv"
    details = {"marks_file": "work.eshkol.json"}
    write_outcomes(path, [Outcome(row, details=details) for row in source.rows], source)
    edit(path, 0, question="1.0", id="8.0")
    path.write_bytes(path.read_bytes().replace(b"marks_file", b"Marks File", 1))
    again = read_class(path)
    assert [(row.question, row.id) for row in again.rows] == [("1", "8"), ("2.0", "9.0")]
    assert again.named_marks_file() == tmp_path / "work.eshkol.json"
