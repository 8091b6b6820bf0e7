"""Gradescope, Sakai, Open edX's open responses, and the two files that go back filled in."""

import json
from dataclasses import replace

import pytest

from eshkol_marking.files.gradebook import offered, write_totals
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.students import Total, students_of
from eshkol_marking.files.uploads import Part
from eshkol_marking.files.writer import write_outcomes
from files import builders as b


def gradescope(*responses):
    own = "First Name,Last Name,Student ID,Email,Status,Submission ID,Total Score,Max Points"
    parts = [f"Question 1.2 {part}" for part in ("Score", "Weight", "Graded?", "Response")]
    rows = [
        ["Student", n, f"00{n}", b.email(n), "Ungraded", f"7{n}", "", "2", "", "2", "false", text]
        for n, text in enumerate(responses, 1)
    ]
    return [[*own.split(","), *parts], *rows, ["Student", "9", "009", b.email(9), "Missing"]]


def test_gradescope_sets_aside_the_missing(tmp_path):
    found = b.read(tmp_path, gradescope("It halves.", "", '{"a": 1}'))
    assert b.by_name(found) == {"1.2": ["It halves.", "", '{"a": 1}']}
    assert [who["email"] for who in found.unfinished] == [b.email(9)]
    assert [note.code for note in found.notes] == ["nothing_handed_in"]


@pytest.mark.parametrize("rows", [gradescope("a"), b.worksheet("a"), b.prairielearn()])
def test_a_row_of_notes_is_no_student(tmp_path, rows):
    found = b.read(tmp_path, [*rows, ["", "checked"]])
    assert b.answers(found) == b.answers(b.read(tmp_path, rows))
    assert "1 row that is no student's work" in b.said(*found.notes)


def test_gradescope_fields_are_a_question_each(tmp_path):
    cells = [
        r'{"0"=>"a=>b, \"nil\" \#{x}\n\u{1F600}", "1"=>["p", "q"]}',
        '{"0" => nil, "1" => [{"text_file_id" => 4}]}',
        "",
    ]
    found = b.read(tmp_path, gradescope(*cells))
    first, second = found.questions().values()
    assert [row.answer for row in first] == ['a=>b, "nil" #{x}\n😀', "", ""]
    assert (second[0].question, second[0].answer) == ("1.2 (part 2)", "p; q")
    assert [row.attachment for row in second] == [False, True, False]
    with b.refused("row 2 is cut short"):
        b.read(tmp_path, gradescope(cells[0][:20]))


SAKAI = ["Final Score", "Grader's comments", "Part 1, Question 1, Response"]
SAKAI += ["Part 1, Question 1, Grader's comments", "Part 2, Question 1, Pool Rocks, old, Response"]


def test_sakai(tmp_path):
    rows = [
        ["Last Name", "First Name", "User Name", "Order of Submission (1=first)", *SAKAI],
        ["1", "Student", "s1", 2, 0, "", "new", "", "-"],
        ["1", "Student", "s1", 1, 0, "", "old", "", "x"],
        ["2", "Student", "s2", "No submission"],
        ["3", "Student", "s3", 1, 0, "", "No Answer", "", "basalt"],
    ]
    analysis = {"Item Analysis": [["Question", "N", "No Answer"], ["P1-Q1", 2, 1]]}
    found = b.read(tmp_path, b.as_workbook(rows, **analysis))
    assert b.by_name(found) == {"1.1": ["new", ""], "2.1": ["basalt"]}
    assert [who["username"] for who in found.unfinished] == ["s2"]


def test_full_width_signs_in_a_header_make_no_difference(tmp_path):
    header = ["User Name", "Order of Submission （1=first）", *SAKAI]
    found = b.read(tmp_path, [header, ["s1", "1", "0", "", "a", "", "b"], ["s2", "No submission"]])
    assert b.answers(found) == ["a", "b"]


def test_an_anonymous_sakai_test(tmp_path):
    rows = [["Submission Id", *SAKAI], *([n, "0", "", "same", "", "same"] for n in (11, 12))]
    assert [len(student.rows) for student in students_of(b.read(tmp_path, rows))] == [2, 2]


def test_open_responses(tmp_path):
    def row(student, problem, *texts, day=1, **more):
        response = json.dumps({"parts": [{"text": text} for text in texts], **more})
        return [
            "x",
            f"block@{problem}",
            "Essay",
            student,
            f"2025-03-0{day} 09:00:00",
            response,
            "2",
        ]

    header = ["Submission ID", "Location", "Problem Name", "Anonymized Student ID"]
    header += ["Date/Time Response Submitted", "Response", "Final Score Points Earned"]
    rows = [
        row("a1", "p", "<p>x &lt; 1</p>", "<p>two</p>", day=2),
        row("a1", "p", "<p>old</p>", "<p>old</p>"),
        row("a2", "p", "", "<p>b</p>", file_keys=["k"]),
        row("a1", "q", "List<T> &amp; a<b>c"),
    ]
    found = b.read(tmp_path, [header, *rows], lms_marks=True)
    assert b.by_question(found) == [["x < 1", ""], ["two", "b"], ["List<T> &amp; a<b>c"]]
    assert [row.attachment for row in found.rows] == [False, False, True, True, False]
    assert {row.mark for row in found.rows} == {None}
    assert len(students_of(found)) == 2


def returned(source, lms, totals, **options):
    path = source.path.with_name("back.csv")
    summary = write_totals(path, lms, totals, 2, source, overwrite=True, **options)
    return b.said(*summary.notes), b.load_csv(path)


def and_its_output(source):
    path = source.path.with_name("out.csv")
    write_outcomes(path, b.graded(source), source)
    return source, read_class(path)


def test_worksheet_in_old_and_new_versions(tmp_path):
    old = b.read(tmp_path, b.worksheet("<p>a &lt; b</p><p>c</p>", "x &amp; y"))
    assert b.answers(old) == ["a < b\nc", "x & y"]
    new = b.read(tmp_path, b.worksheet("a<b>c &lt;   ", "if a:       b   c   ", "<p>x</p>   ", ""))
    assert b.answers(new) == ["a<b>c &lt;", "if a:\n    b\nc", "<p>x</p>", ""]
    assert [row.attachment for row in new.rows] == [False, False, False, True]
    assert [who["name"] for who in new.unfinished] == ["Student 7", "Student 8", "Student 9"]


def test_worksheet_in_hebrew_with_blind_marking(tmp_path):
    header = ["מזהה", "מצב", "ציון", "ציון מירבי", "עדכון אחרון (הגשה)", "תוכן מקוון"]
    rows = [
        [*header, "עדכון אחרון (ציון)", "הערות"],
        *([f"משתתף:{n}", "הוגש למתן ציון - - ", "", "2.00", "", "חמצן", "-", ""] for n in (1, 2)),
        ["משתתף:3", "מצב טיוטה ( לא הוגש)", "", "2.00", "", "ח", "-", ""],
    ]
    found = b.read(tmp_path, rows)
    totals = [Total(student, 1, feedback="יפה") for student in students_of(found)]
    assert [(r["מזהה"], r["ציון"], r["הערות"]) for r in returned(found, "moodle", totals)[1]] == [
        (f"משתתף:{n}", "1", "יפה") for n in (1, 2)
    ]
    rows[1][1] = "ממתין"
    with b.refused("'ממתין' in row 2.*handed in"):
        b.read(tmp_path, rows)


def test_worksheet_goes_back_filled_in(tmp_path):
    rows = b.worksheet("=1+1", "b", "c")
    rows[2][-1] = "Typed in Moodle"
    for source in and_its_output(b.read(tmp_path, rows)):
        first, second, third = students_of(source)
        totals = [Total(first, 1.5, feedback="a<b\nSo."), Total(second, 0)]
        told, back = returned(source, "moodle", [*totals, Total(third, 1, held="needs_review")])
        assert offered(source) == ["moodle"]
        assert list(back[0]) == rows[0]
        assert [[row[name] for name in ("Identifier", "Grade", rows[0][-1])] for row in back] == [
            ["Participant 1", "7.5", "a&lt;b<br>So."],
            ["Participant 2", "0", "Typed in Moodle"],
        ]
        assert (back[0]["Online text"], back[0]["Last modified (grade)"]) == ("'=1+1", "-")
        assert "out of 2, and the assignment is out of 10" in told


def test_a_worksheet_that_cannot_take_points_or_has_no_text_is_refused(tmp_path):
    rows = b.worksheet("a")
    with b.refused("not uploaded files"):
        b.read(tmp_path, [[*row[:7], *row[8:]] for row in rows])
    rows[0][5] = "Scale"
    source = b.read(tmp_path, rows)
    with b.refused("not graded in points"):
        returned(source, "moodle", [Total(students_of(source)[0], 1)])


def test_prairielearn_inputs_and_what_it_leaves_out(tmp_path):
    found = b.read(tmp_path, b.prairielearn())
    rows = found.questions()
    assert list(rows) == ["ice: why", "ice: mass", "salt"]
    assert [row.answer for row in rows["ice: mass"][:2]] == ["1.50", ""]
    for row in (rows["ice: why"][2], rows["ice: mass"][2], *rows["salt"]):
        assert row.answer
        assert row.attachment


def test_prairielearn_gets_a_percentage_for_each_submission(tmp_path):
    for source in and_its_output(b.read(tmp_path, b.prairielearn())):
        first, second, _ = students_of(source)
        own = {"ice: why": Part(2, 2, "2*x*y <b>"), "ice: mass": Part(1, 2, "Units?")}
        parts = {first.key: own | {"salt": Part(0, 1, "")}, second.key: own}
        totals = [Total(first, 3), replace(Total(second, 3), held="needs_review")]
        _, back = returned(source, "prairielearn", totals, parts=parts)
        names = ("uid", "qid", "submission_id", "score_perc", "feedback")
        assert [[row[name] for name in names] for row in back] == [
            [b.email(1), "ice", "81", "75", "2\\*x\\*y &lt;b&gt;  \nUnits?"],
            [b.email(1), "salt", "84", "0", ""],
        ]


@pytest.mark.parametrize("layout", [b.moodle, b.plain])
def test_no_other_file_goes_to_prairielearn(tmp_path, layout):
    source = b.read(tmp_path, layout())
    assert offered(source) == ["moodle", "canvas", "brightspace"]
    with b.refused("only its own file"):
        returned(source, "prairielearn", [])
