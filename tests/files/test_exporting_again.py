"""The sheet of students, and what the teacher adds to an output."""

import subprocess
import sys
from dataclasses import replace

import pytest
from openpyxl import load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.students import Total, students_of
from eshkol_marking.files.writer import write_outcomes
from files import builders as b


@pytest.fixture
def source(tmp_path):
    return b.read(tmp_path, b.moodle())


def export(source, suffix=".xlsx", **options):
    path = source.path.with_name(f"out{suffix}")
    first, *others = students_of(source)
    totals = [Total(first, 2, 1, 3.5, "in_doubt", "=Good"), *(Total(s, 2) for s in others)]
    write_outcomes(path, b.graded(source), source, totals=totals, **options)
    return path


def test_the_sheet_of_students(source):
    path = export(source)
    header, first, *others = load_workbook(path)["Students"].values
    assert dict(zip(header, first, strict=True)) == {
        **{"student": "Student 01", "student_email": b.email("01"), "student_id_number": "00001"},
        **{"score: Q1": 1, "score: Q2": 1, "total": 2, "low": 1, "high": 3.5},
        **{"status": "in_doubt", "feedback": "=Good"},
    }
    assert len(others) == 3
    again = read_class(path)
    assert (b.by_question(again), again.notes) == (b.BY_QUESTION, ())


def test_her_sheets_and_column_are_kept(source):
    path = export(source)
    book = load_workbook(path)
    sheet = book["Answers"]
    column = sheet.max_column + 1
    for row, value in ((1, "Bonus"), (2, 0.5), (4, "ask")):
        sheet.cell(row, column, value)
    book.create_sheet("Mine", 0).append(["=SUM(Answers!E:E)", "ממוצע"])
    for row in (["answer"], ["a model answer"]):
        book.worksheets[0].append(row)
    book.save(path)

    for _ in range(2):
        export(replace(source, rows=source.rows[::-1]))
    book = load_workbook(path)
    assert book.sheetnames == ["Answers", "Students", "Mine"]
    assert next(book["Mine"].values) == ("=SUM(Answers!E:E)", "ממוצע")
    bonus = [row[-1] for row in book["Answers"].values]
    assert bonus == ["Bonus", *[None] * 5, "ask", None, 0.5]


def test_her_own_sheet_called_students_is_not_replaced(source):
    path = source.path.with_name("out.xlsx")
    write_outcomes(path, b.graded(source), source)
    book = load_workbook(path)
    book.create_sheet("Students").append(["seating"])
    book.save(path)
    for _ in range(2):
        export(source)
    book = load_workbook(path)
    assert (len(book.sheetnames), book["Students"]["A1"].value) == (3, "seating")


def add_chart(book):
    chart = BarChart()
    chart.add_data(Reference(book["Answers"], min_col=5, min_row=2, max_row=9))
    book.create_sheet("Mine").add_chart(chart)


def add_formula(book):
    book["Answers"]["Z1"], book["Answers"]["Z2"] = "Percent", "=E2*50"


def add_note(book):
    book["Answers"]["C2"].comment = Comment("Ask her", "me")


def add_to_students(book):
    book["Students"]["Z2"] = "spoke to parents"


@pytest.mark.parametrize("change", [add_chart, add_formula, add_note, add_to_students])
def test_she_is_asked_about_what_cannot_be_kept(source, change):
    path = export(source)
    book = load_workbook(path)
    change(book)
    book.save(path)
    before = path.read_bytes()
    with b.refused("of yours.*--overwrite"):
        export(source)
    assert path.read_bytes() == before
    assert b.by_question(read_class(export(source, overwrite=True))) == b.BY_QUESTION


def test_her_column_in_a_csv_is_kept_unless_its_row_is_gone(source):
    path = export(source, ".csv")
    b.save_csv(path, [{**row, "Seen": f"0{n}"} for n, row in enumerate(b.load_csv(path))])
    assert [row["Seen"] for row in b.load_csv(export(source, ".csv"))] == [
        f"0{n}" for n in range(8)
    ]
    with b.refused("'Seen'"):
        export(replace(source, rows=source.rows[2:]), ".csv")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_gives_one_plain_message(source):
    code = """
import resource, sys
from pathlib import Path
from eshkol_marking.files import reader, records, writer
source = reader.read_class(Path(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
try:
    rows = [records.Outcome(row) for row in source.rows * 50]
    writer.write_outcomes(source.path.with_name("out.xlsx"), rows, source)
except records.FileError as error:
    print(error.code)
"""
    done = subprocess.run(
        [sys.executable, "-Bc", code, source.path], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("cannot_write\n", "")
    assert list(source.path.parent.iterdir()) == [source.path]
