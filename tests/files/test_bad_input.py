"""Every failure is a FileError that names its cause."""

import contextlib
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eshkol_common.markup import html_to_text
from eshkol_marking.files import limits
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import FileError
from files import builders as b

CASES = {
    "empty": ("", {}, "is empty"),
    "white space": ("\ufeff\n ,\n", {}, "is empty"),
    "header only": ("id,answer\n", {}, "no answers"),
    "no answer column": ("Title\nid,text\n1,a\n", {}, r"'id', 'text'.*--answer-column"),
    "title alone fits": ("Answers\nid,text\n1,a\n2,b\n", {}, "'id', 'text'"),
    "an answer fits": ("id,text\n1,a\n2,answer\n3,c\n", {}, "'id', 'text'"),
    "wrong answer flag": ("id,text\n1,a\n", {"answer_column": "txt"}, r"'txt'.*'text'"),
    "wrong id flag": ("answer\na\n", {"id_column": "who"}, "'who'.*--id-column"),
    "two answer columns": ("Answer,answer\na,b\n", {}, r"Columns 1, 2.*--answer-column"),
    "repeated id": ("id,answer\n1,a\n2,b\n1,c\n", {}, r"'1' is repeated.*row 2 and row 4"),
    "mark in words": ("answer,mark\na,good\n", {}, r"'good' in row 2.*not a number"),
    "nan mark": ("answer,mark\na,nan\n", {}, "not a number"),
    "infinite mark": ("answer,mark\na,1e999\n", {}, "not a number"),
    "no question": ("question,answer\nq,a\n,b\n", {}, "row 3 is empty"),
    "unquoted comma": ("id,answer\n1,a, b\n", {}, "Row 2 has 3 cells"),
    "comment in JSON": ('// saved today\n{"answer": "a"}\n', {}, "Line 1 is not valid JSON"),
    "cut short": ('id,answer\n1,a\n2,"b and', {}, "Row 3.*never closed"),
    "runaway quote": ('id,answer\n1,"a\n2,b\n3,c\n', {}, "Row 2.*never closed"),
    "wrong encoding": ("answer\nחמצן\n".encode("cp1255"), {"encoding": "utf-8"}, "not valid utf-8"),
    "quote out of place": ('id,answer\n1,"a" b\n', {}, "Row 2.*out of place"),
    "unknown encoding": ("answer\na\n", {"encoding": "klingon"}, "not a known encoding"),
    "bad separator": ("answer\na\n", {"separator": "ab"}, "--separator"),
    "bad attempt": ("answer\na\n", {"attempt": "best"}, "latest, first or all"),
    "binary": (bytes(range(256)), {}, "not a table"),
    "old excel": (b"\xd0\xcf\x11\xe0" + bytes(50), {}, "is damaged"),
    "web page": ("<!DOCTYPE html><html>Log in</html>", {}, "web page"),
    "zipped workbook": (b.as_zip({"a.xlsx": b.as_workbook(b.plain())}), {}, "Unzip it"),
    "page cut short": ("<html><table><tr><th>answer</th></tr><tr><td>a", {}, "cut short"),
    "cut workbook": (b.as_workbook(b.plain())[:900], {}, "damaged"),
    "two sheets": (b.as_workbook(b.plain(), Other=b.plain()), {}, "'Class', 'Other'.*--sheet"),
    "wrong sheet": (b.as_workbook(b.plain()), {"sheet": "x"}, "sheets are 'Class'"),
    "broken json": ('{"answer": "a"}\n{"answer": \n', {}, "Line 3 is not valid JSON"),
    "json scalar": ('{"answer": "a"}\n5\n', {}, "Record 2 is not an object"),
    "json surrogate": ('{"answer": "\\ud800"}', {}, "half of a character"),
    "deep json": ('{"answer":' + "[" * 100_000, {}, "nested too deeply"),
    "unknown question": (b.plain(), {"questions": ["q9"]}, "no question 'q9'.*'q1', 'q2'"),
    "position or number": ("question,answer\n3,a\n4,b\n", {"questions": ["1"]}, "no question"),
    "vague question": (b.google_forms(), {"questions": ["?"]}, "Give one in full"),
    "grades report": ([[*b.MOODLE_HEADER, "Q. 1 /1.00"], b.moodle_row("01", ["1"])], {}, "Grades"),
    "nobody finished": (
        [b.moodle()[0], b.moodle_row("01", ["a", "b"], "In progress")],
        {},
        "no answers.*1 unfinished",
    ),
    "long cell": ("answer\n" + "x" * 2_000_000, {}, "row 2.*1,000,000 characters"),
    "many columns": ("answer" + ",c" * 6000 + "\na\n", {}, "5,000 columns"),
}


@pytest.mark.parametrize("case", CASES)
def test_message_names_the_cause(tmp_path, case):
    content, options, message = CASES[case]
    with b.refused(message):
        b.read(tmp_path, content, **options)


def test_missing_file_and_folder(tmp_path):
    with b.refused(r"absent\.csv: There is no such file"):
        read_class(tmp_path / "absent.csv")
    with b.refused("folder"):
        read_class(tmp_path)


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("FILE_BYTES", b.plain(), "The file is over"),
        ("UNPACKED_BYTES", b.as_workbook(b.plain()), "unpacked workbook"),
        ("ROWS", b.plain(), "5 rows"),
        ("ROWS", b.as_workbook(b.plain()), "5 rows"),
        ("ROWS", b.as_json_lines(b.plain()), "5 rows"),
        ("CELLS", b.plain(), "5 cells"),
    ],
    ids=["bytes", "unpacked", "csv rows", "xlsx rows", "json rows", "cells"],
)
def test_limits(tmp_path, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 5)
    with b.refused(message):
        b.read(tmp_path, content)


def test_a_long_essay_is_within_the_limits(tmp_path):
    essay = "word " * 100_000
    assert b.answers(b.read(tmp_path, [["id", "answer"], ["1", essay]])) == [essay]


@pytest.mark.parametrize("piece", ["<", "<a ", '<a b="', "<a b='c' ", "<!--", "<![", "&", "<p>"])
def test_broken_html_takes_linear_time(piece):
    start = time.process_time()
    html_to_text(piece * 50_000)
    assert time.process_time() - start < 3


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    layout=st.sampled_from([*b.LAYOUTS, b.prairielearn, lambda: b.worksheet("a", "b")]),
    start=st.integers(0, 700),
    length=st.integers(0, 40),
    junk=st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n", b"\r", b"\x00"]),
)
def test_damage_gives_rows_or_a_file_error(tmp_path_factory, layout, start, length, junk):
    data = b.as_text(layout())
    with contextlib.suppress(FileError):
        rows = b.read(
            tmp_path_factory.getbasetemp(), data[:start] + junk + data[start + length :]
        ).rows
        assert len({(row.question, row.id) for row in rows}) == len(rows) > 0


def test_importing_is_light():
    code = (
        "import sys, eshkol_marking.files.writer, eshkol_marking.files.gradebook;"
        "print([name for name in ('openpyxl', 'dateparser') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
