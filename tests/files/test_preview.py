"""What was read, column by column, and the teacher's corrections."""

import pytest

from eshkol_marking.files.preview import preview
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.files.writer import write_outcomes
from files import builders as b
from samples import write_csv

OWN = """Quiz 3
Pupil;Post;Why ice?;Pts;Why salt?
Student 1;s1@example.org;light;2;ions
Student 2;;cold;;
"""


def shown(tmp_path, content, roles=None):
    path = tmp_path / "class.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else b.as_text(content))
    return preview(path, ReadOptions(roles=roles or {}))


@pytest.mark.parametrize("layout", b.LAYOUTS)
def test_confirming_what_was_read_changes_nothing(tmp_path, layout):
    first = shown(tmp_path, layout())
    again = shown(tmp_path, layout(), {column.number: column.role for column in first.columns})
    assert [(r.question, r.id, r.answer, r.identity) for r in again.source.rows] == [
        (r.question, r.id, r.answer, r.identity) for r in first.source.rows
    ]
    assert "answer" in [column.role for column in first.columns]


def test_an_unknown_sheet_shows_its_columns_and_is_read_once_corrected(tmp_path):
    found = shown(tmp_path, OWN)
    assert (found.source, found.error.code) == (None, "no_answer_column")
    assert [(c.header, c.samples) for c in found.columns][2] == ("Why ice?", ["light", "cold"])
    rows = shown(
        tmp_path, OWN, {1: "name", 2: "email", 3: "answer", 4: "mark", 5: "answer"}
    ).source.rows
    assert [(r.question, r.answer, r.mark) for r in rows[:2]] == [
        ("Why ice?", "light", 2),
        ("Why salt?", "ions", None),
    ]
    assert rows[0].identity == {"name": "Student 1", "email": "s1@example.org"}


def test_an_export_keeps_its_rules_when_a_question_is_dropped(tmp_path):
    rows = [*b.moodle(), b.moodle_row("01", ["x", "draft"], "In progress")]
    roles = {column.number: column.role for column in shown(tmp_path, rows).columns}
    found = shown(tmp_path, rows, roles | {10: ""}).source
    assert b.by_question(found) == b.BY_QUESTION[1:]
    assert found.rows[0].identity["email"] == b.email("01")


def test_a_wrongly_taken_mark_is_dropped(tmp_path):
    found = shown(tmp_path, "id,answer,score\n1,a,0\n", {1: "id", 2: "answer"})
    assert [(row.question, row.id, row.mark) for row in found.source.rows] == [("1", "1", None)]


def test_an_outputs_scores_cannot_be_made_marks(tmp_path):
    source = b.read(tmp_path, "answer\na\n")
    write_outcomes(tmp_path / "out.csv", b.graded(source), source)
    again = read_class(tmp_path / "out.csv", ReadOptions(roles={3: "answer", 5: "mark"}))
    assert again.rows[0].mark is None


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({1: "name"}, "at least one column of answers"),
        ({9: "answer"}, "do not fit"),
        ({1: "id", 2: "id", 3: "answer"}, "Columns 1, 2 were all chosen for the ids"),
        ({3: "answer", 5: "mark"}, "'ions' in row 3"),
    ],
)
def test_bad_choices_are_explained_beside_the_columns(tmp_path, roles, message):
    found = shown(tmp_path, OWN, roles)
    assert message in str(found.error)
    assert len(found.columns) == 5


@pytest.mark.parametrize("title", ["Reply {}", "Svar {}", "Q. {} /1.00"])
def test_a_moodle_report_with_other_headers_is_read_once_its_answers_are_chosen(tmp_path, title):
    def attempt(name, state, day, *answers):
        when = f"{day} March 2026  9:00 AM"
        who = {"Last name": name, "First name": "A", "Email address": f"{name}@example.org"}
        how = {"State": state, "Started on": when, "Completed": when, "Grade/2.00": "-"}
        return who | how | {title.format(n): answer for n, answer in enumerate(answers, 1)}

    rows = [
        attempt("Levi", "Finished", 1, "The sun.", "Air."),
        attempt("Levi", "Finished", 2, "The tilt.", "Soil."),
        attempt("Katz", "In progress", 2, "The", "-"),
    ]
    seen = preview(path := write_csv(tmp_path / "quiz.csv", rows))
    assert seen.error
    roles = {column.number: column.role for column in seen.columns} | {8: "answer", 9: "answer"}
    source = preview(path, ReadOptions(roles=roles)).source
    assert [(row.question, row.answer, row.identity["email"]) for row in source.rows] == [
        ("1", "The tilt.", "Levi@example.org"),
        ("2", "Soil.", "Levi@example.org"),
    ]
