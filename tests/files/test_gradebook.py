"""Import files for Moodle, Canvas and Brightspace."""

from dataclasses import replace

import pytest

from eshkol_marking.files.grade_item import default_title
from eshkol_marking.files.gradebook import check_gradebook, write_totals
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.students import Total, joined_feedback, students_of
from eshkol_marking.files.writer import write_outcomes
from files import builders as b

TITLE = "class.dat written answers 2025-03-03 (out of 4)"


def totals_of(source):
    return [
        Total(student, sum(1.5 for row in student.rows.values() if row.answer))
        for student in students_of(source)
    ]


def export(source, lms, totals=None, **options):
    path = source.path.with_name("grades.csv")
    summary = write_totals(path, lms, totals or totals_of(source), 4, source, **options)
    return summary, b.load_csv(path)


def test_moodle_totals_and_feedback(tmp_path):
    source = b.read(tmp_path, b.moodle())
    totals = totals_of(source)
    totals[0] = replace(totals[0], score=3.5, feedback=joined_feedback({"1": "", "2": "יפה"}))
    summary, rows = export(source, "moodle", totals)
    assert (summary.written, summary.left_out) == (4, [])
    assert rows[0] == {
        "Email address": b.email("01"),
        "ID number": "00001",
        TITLE: "3.5",
        "Feedback": "שאלה 2: יפה",
    }
    assert [row[TITLE] for row in rows] == ["3.5", "3", "1.5", "3"]
    assert f"first add a grade item {TITLE!r} with a maximum grade of 4" in b.said(*summary.notes)


@pytest.mark.parametrize("text", ["- Too short.", "+1 for units", " =2", "@home", "'Tis so"])
@pytest.mark.parametrize("question", ["3", "-x"])
def test_feedback_for_moodle_is_whole_and_needs_no_apostrophe(tmp_path, text, question):
    source = b.read(tmp_path, f"question,email,answer\n{question},s1@example.org,x\n")
    (row,) = export(source, "moodle", [replace(totals_of(source)[0], feedback=text)])[1]
    assert row["Feedback"].endswith(text.strip())
    assert row["Feedback"].lstrip()[0] not in "'=+-@"


def test_each_line_of_feedback_starts_in_its_own_direction():
    texts = {"1": "Good.", "2a": "- חסר O2", "3": "جيد", "4": "+1", "Ice": "טוב"}
    lines = ["Q1: Good.", "שאלה 2a: - חסר O2", "السؤال 3: جيد", "Q4: +1", "Ice: טוב"]
    assert joined_feedback(texts).splitlines() == lines


def test_feedback_that_was_taken_away_keeps_its_column(tmp_path):
    rows = export(b.read(tmp_path, b.moodle()), "moodle", had_feedback=True)[1]
    assert {row["Feedback"] for row in rows} == {""}


def test_moodle_never_gets_a_row_with_an_empty_key(tmp_path):
    text = "email,username,answer\ns1@example.org,s1,a\ns2@example.org,,b\n,s3,c\n"
    summary, rows = export(b.read(tmp_path, text), "moodle", item="Quiz")
    assert rows == [{"Email address": f"s{n}@example.org", "Quiz": "1.5"} for n in (1, 2)]
    assert [(left.student.id, left.reason) for left in summary.left_out] == [("s3", "unidentified")]


def test_canvas_columns_and_points_possible(tmp_path):
    _, rows = export(b.read(tmp_path, b.canvas()), "canvas", item="Quiz 3 essays")
    assert ",".join(rows[0]) == "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 3 essays"
    assert list(rows[0].values()) == ["Points Possible", "", "", "", "", "4"]
    assert list(rows[1].values()) == ["Student 01", "4101", "00001", "", "Biology A", "3"]


def test_brightspace_columns(tmp_path):
    source = b.read(tmp_path, "username,ID number,answer\ns1,007,a\ns2,,\n")
    _, rows = export(source, "brightspace", item="Quiz")
    assert list(rows[0]) == [
        "OrgDefinedId",
        "Username",
        "Quiz Points Grade",
        "End-of-Line Indicator",
    ]
    assert [list(row.values()) for row in rows] == [["007", "s1", "1.5", "#"], ["", "s2", "0", "#"]]
    with b.refused("username or Org Defined ID"):
        export(b.read(tmp_path, b.google_forms()), "brightspace")


def title_of(path, rows):
    path.write_bytes(b.as_text(rows))
    return default_title(read_class(path), 4)


@pytest.mark.parametrize(
    ("name", "quiz"),
    [
        ("BIO-Cells 3-responses (1).csv", "BIO-Cells 3"),
        ("Acids, bases + pH Quiz Student Analysis Report.csv", "Acids bases pH"),
        ("Final Score_test - Attempt Details.csv", "final score test"),
    ],
)
def test_the_default_title_names_the_quiz_in_signs_that_every_lms_takes(tmp_path, name, quiz):
    assert title_of(tmp_path / name, b.canvas()) == f"{quiz} written answers 2025-03-03 (out of 4)"


@pytest.mark.parametrize("layout", [b.canvas, b.blackboard_wide])
def test_another_quiz_of_the_same_shape_and_file_name_gets_another_column(tmp_path, layout):
    path, (header, *rows) = tmp_path / "quiz.csv", layout()
    later = [[c.replace("03-03", "03-10").replace("None", "Heat") for c in row] for row in rows]
    assert title_of(path, [header, *rows]) == title_of(path, [header, *reversed(rows)])
    assert title_of(path, [header, *rows]) != title_of(path, [header, *later])


def test_a_late_student_does_not_change_the_title(tmp_path):
    late = b.moodle_row("05", ["a", "b"], started="1 April 2025 9:00 AM")
    assert title_of(tmp_path / "class.dat", [*b.moodle(), late]) == TITLE


def test_a_title_that_brightspace_forbids_is_refused(tmp_path):
    with b.refused("allow ','.*--grade-item"):
        export(b.read(tmp_path, b.brightspace()), "brightspace", item="Q1, Q2")


def test_moodle_shows_feedback_as_written_and_she_is_told_how_to_import(tmp_path):
    source = b.read(tmp_path, b.moodle())
    total = replace(totals_of(source)[0], feedback='a<b & "List<T>"\nit\'s &lt;')
    summary, (row,) = export(source, "moodle", [total])
    assert row["Feedback"] == 'a&lt;b &amp; "List&lt;T&gt;"\nit\'s &amp;lt;'
    assert "change 'Map to' from 'User ID' to 'Email address'" in b.said(*summary.notes)
    assert "stays ungraded" in b.said(*summary.notes)


def test_every_student_who_is_left_out_is_named_with_the_reason(tmp_path):
    rows = [b.moodle_row(f"{n:02}", ["a", "b"]) for n in range(20)]
    source = b.read(tmp_path, [b.moodle()[0], *rows])
    held = ["", "unscored", "in_doubt", *["needs_review"] * 17]
    totals = [replace(t, held=why) for t, why in zip(totals_of(source), held, strict=True)]
    summary, written = export(source, "moodle", totals)
    assert [row["ID number"] for row in written] == ["00000"]
    assert [left.reason for left in summary.left_out] == held[1:]
    assert all(
        f"Student {n:02} ({b.email(f'{n:02}')})" in b.said(*summary.notes) for n in range(1, 20)
    )
    assert "Student 19" in str(summary.left_out[-1].notice())
    assert "--include-unreviewed" in b.said(*summary.notes)


def test_students_who_finished_nothing_are_named_too(tmp_path):
    more = [("01", "In progress"), ("05", "In progress"), ("05", "Overdue"), ("06", "-")]
    rows = [*b.moodle(), *(b.moodle_row(n, ["-", "-"], state) for n, state in more)]
    summary, _ = export(b.read(tmp_path, rows), "moodle")
    assert [(left.student.name, left.reason) for left in summary.left_out] == [
        ("Student 05", "unfinished"),
        ("Student 06", "unfinished"),
    ]


def test_the_changes_alone(tmp_path):
    source = b.read(tmp_path, b.moodle())
    same = [replace(total, held="unchanged") for total in totals_of(source)]
    with b.refused("has changed since the last release"):
        export(source, "moodle", same)
    _, rows = export(source, "moodle", [*same[:3], replace(same[3], held="", score=4)])
    assert [(row["ID number"], row[TITLE]) for row in rows] == [("00004", "4")]


def test_nothing_is_written_when_nobody_is_ready(tmp_path):
    source = b.read(tmp_path, b.moodle())
    with b.refused("Student 04.*--include-unreviewed"):
        export(source, "moodle", [replace(t, held="needs_review") for t in totals_of(source)])
    assert not (tmp_path / "grades.csv").exists()


@pytest.mark.parametrize("lms", ["moodle", "canvas"])
@pytest.mark.parametrize("layout", b.LAYOUTS)
def test_an_output_whose_zeros_excel_dropped_gives_the_same_gradebook(tmp_path, layout, lms):
    source, out = b.read(tmp_path, layout()), tmp_path / "out.csv"
    summary, expected = export(source, lms, item="Quiz")
    write_outcomes(out, b.graded(source), source)
    b.save_csv(
        out,
        [{k: str(int(v)) if v.isdigit() else v for k, v in r.items()} for r in b.load_csv(out)],
    )
    again = read_class(out)
    assert summary.written == 4
    assert export(again, lms, item="Quiz", overwrite=True)[1] == expected
    assert [s.key for s in students_of(again)] == [s.key for s in students_of(source)]


def test_equal_answers_of_nameless_students_do_not_join_them(tmp_path):
    long = students_of(b.read(tmp_path, "question,answer\n1,yes\n2,yes\n"))
    wide = students_of(b.read(tmp_path, "Q1,Q2\nyes,no\nno,yes\n"))
    assert [[row.answer for row in s.rows.values()] for s in long] == [["yes"], ["yes"]]
    assert [[row.answer for row in s.rows.values()] for s in wide] == [["yes", "no"], ["no", "yes"]]


@pytest.mark.parametrize("options", [{}, {"id_column": "name"}])
def test_a_name_is_not_an_identity(tmp_path, options):
    source = b.read(tmp_path, "name,answer\nStudent 01,a\n", **options)
    with b.refused("email, username or ID number"):
        check_gradebook(tmp_path / "grades.csv", "moodle", source)


def test_two_attempts_cannot_make_one_total(tmp_path):
    rows = b.moodle()
    summary, written = export(b.read(tmp_path, [*rows, rows[1]], attempt="all"), "moodle")
    assert [row["ID number"] for row in written] == ["00002", "00003", "00004"]
    assert "1 student with more than one attempt" in b.said(*summary.notes)


def test_text_is_guarded_and_negative_totals_are_not(tmp_path):
    source = b.read(tmp_path, "name,id,answer\n=1+1,01,x\n")
    _, rows = export(source, "canvas", [replace(totals_of(source)[0], score=-1)], item="Quiz")
    assert (rows[1]["Student"], rows[1]["Quiz"]) == ("'=1+1", "-1")


def test_a_title_that_canvas_would_ignore_is_refused(tmp_path):
    with b.refused("--grade-item"):
        export(b.read(tmp_path, b.canvas()), "canvas", item="Final Score")


def test_existing_grades_change_only_on_request(tmp_path):
    source = b.read(tmp_path, b.moodle())
    export(source, "moodle")
    changed = [replace(total, score=4) for total in totals_of(source)]
    with b.refused("--overwrite"):
        export(source, "moodle", changed)
    assert export(source, "moodle", changed, overwrite=True)[1][0][TITLE] == "4"
    with b.refused("is the input"):
        write_totals(source.path, "moodle", changed, 4, source, overwrite=True)
