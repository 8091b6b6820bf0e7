"""Brightspace, New Quizzes, Qualtrics, attachments, older workbooks, and unknown exports."""

import json
from pathlib import Path

import pytest

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import LmsPoints
from eshkol_marking.files.writer import write_outcomes
from files import builders as b


def test_brightspace_kinds_attempts_and_each_students_own_order(tmp_path):
    row = b.brightspace_row
    rows = [
        row("01", "1", "LA", "Why?", "<p>new &amp; good</p>", attempt="2"),
        *(
            row("01", "2", "M-S", "Pick", o, m, "2", "2")
            for o, m in (("a", "Checked"), ("b", "UnChecked"), ("c", "Checked"))
        ),
        *(row("01", "3", "FIB", "Fill", "", word, "1", "2") for word in ("x", "y")),
        row("01", "1", "LA", "Why?", "old"),
        row("01", "1", "LA", "Why?", "unfinished", attempt="3", end=""),
        *(row("02", "1", "M-S", "Pick", option, "UnChecked") for option in "abc"),
        row("02", "2", "LA", "Why?", "other"),
    ]
    found = b.read(tmp_path, [b.BRIGHTSPACE_HEADER, *rows])
    assert b.by_name(found) == {
        "Why?": ["new & good", "other"],
        "Pick": ["a; c", ""],
        "Fill": ["x; y"],
    }
    assert {row.mark for row in found.rows} == {None}
    assert found.lms_points == {"Pick": LmsPoints(2, True), "Fill": LmsPoints(2, True)}
    assert found.rows[0].identity["id_number"] == "00001"


def test_brightspace_survey(tmp_path):
    header = "Section #,Q #,Q Type,Q Title,Q Text,Bonus?,Difficulty,Answer,Answer Match,# Responses"
    text = header + "".join(
        f"\nStudent {n}\n,1,WR,,Why?,,,because {n},,1"
        f"\n,2,MC,,Pick,,,a,,{n % 2}\n,2,MC,,Pick,,,b,,{n - 1}"
        for n in (1, 2)
    )
    found = b.read(tmp_path, text)
    assert b.by_name(found) == {"Why?": ["because 1", "because 2"], "Pick": ["a", "b"]}
    assert found.rows[-1].identity == {"name": "Student 2"}


@pytest.mark.parametrize("layout", [b.brightspace, b.new_quizzes])
def test_an_ungraded_essays_zero_is_no_mark_even_on_request(tmp_path, layout):
    assert [row.mark for row in b.read(tmp_path, layout(), lms_marks=True).rows[:2]] == [None, 1]


def test_new_quizzes_attempts_ids_and_questions_not_shown(tmp_path):
    header = b.new_quizzes()[0]
    header[14:19] = ["ItemID.1", "ItemType.1", header[11], "EarnedPoints.1", "Status.1"]
    rows = [
        b.new_quizzes_row("01", ["5", "essay", "<p>new</p>", "", "", *[""] * 5], attempt="2"),
        b.new_quizzes_row("01", ["5", "essay", "old", "", "", "6", "choice", "x", "0", "Graded"]),
        b.new_quizzes_row("02", ["5", "essay", "", "", "", "6", "file-upload", "a.xyz", "", ""]),
    ]
    found = b.read(tmp_path, [header, *rows])
    assert b.by_name(found) == {b.PROMPTS[0]: ["new", ""], f"{b.PROMPTS[0]} (2)": ["a.xyz"]}
    assert [row.attachment for row in found.rows] == [False, False, True]
    who = {"name": "Student 01", "id_number": "00001", "canvas_id": "4101", "section": "Biology A"}
    assert found.rows[0].identity == who


@pytest.mark.parametrize("headers", [1, 2, 3])
def test_qualtrics_sets_aside_all_but_students_and_questions(tmp_path, headers):
    top = b.qualtrics()[:3]
    more = {"Q1 - Topics": "QID1_TEXT_9f_Topics", "SC0": "SC_1", "Email": "QID9_TEXT"}
    top = [
        [*top[0], *more],
        [*top[1], *more],
        [*top[2], *(json.dumps({"ImportId": i}) for i in more.values())],
    ]
    rows = [
        b.qualtrics_row("01", ["a", "b", "air", "3", ""]),
        b.qualtrics_row("02", ["test", "test", "", "", ""], status="1"),
        b.qualtrics_row("03", ["test", "test", "", "", ""], status="Survey Preview"),
        b.qualtrics_row("04", ["half", "", "", "", ""], finished="False"),
    ]
    found = b.read(tmp_path, [*top[:headers], *rows])
    assert b.by_name(found) == {"Q1": ["a"], "Blood": ["b"]}
    assert found.rows[0].identity == {"name": "Student 01", "email": b.email("01")}
    assert "'Q1 - Topics', 'SC0'" in b.said(*found.notes)


def test_qualtrics_with_its_first_row_deleted_and_a_column_added(tmp_path):
    _, _, imports, *rows = b.qualtrics()
    header = ["Start Date", "End Date", "Response Type", "Finished", "Response ID"]
    header += ["Recipient Last Name", "Recipient First Name", "Recipient Email", *b.PROMPTS, "Mine"]
    found = b.read(tmp_path, [header, imports, *([*row, "late"] for row in rows)])
    assert b.by_name(found) == dict(zip(b.PROMPTS, b.BY_QUESTION, strict=True))
    assert found.rows[0].identity["email"] == b.email("01")


def moodle_with(answer):
    return [[*b.MOODLE_HEADER, "Response 1"], b.moodle_row("01", [answer])]


def canvas_with(answer):
    return [b.canvas()[0], b.canvas_row("01", [answer, "0", "", ""])]


def brightspace_with(answer):
    return [b.BRIGHTSPACE_HEADER, b.brightspace_row("01", "1", "WR", "Why?", answer)]


@pytest.mark.parametrize(
    ("layout", "answer", "attached"),
    [
        (moodle_with, "Attachments: scan.heic (2.1\xa0MB)", True),
        (moodle_with, "See my sketch.Attachments: a.jpg (310 bytes), notes (1KB)", True),
        (moodle_with, "Annexes\xa0: copie (48,2 Ko)", True),
        (moodle_with, "קבצים מצורפים: פתרון.pdf (48.2KB)", True),
        (moodle_with, "[a leaf, cut across]", True),
        (moodle_with, "The [diagram] shows it", True),
        (moodle_with, "It rises with [OH-] on [0, 5]", False),
        (moodle_with, "return items[index]", False),
        (moodle_with, "Speed: 3.5 (4 m/s)", False),
        (canvas_with, "[] (/users/4/files/55/preview)", True),
        (canvas_with, "As drawn: https://lms.example.org/courses/1/files/9/preview", True),
        (canvas_with, "/users/4/files/55/preview", True),
        (canvas_with, "my lab report.docx", True),
        (canvas_with, "I read it at https://example.org/cells", False),
        (canvas_with, "report.pdf says that cells divide", False),
        (brightspace_with, '<p><img src="/content/a"></p>', True),
    ],
)
def test_attachments_are_known_and_stay_known_in_an_output(tmp_path, layout, answer, attached):
    found = b.read(tmp_path, layout(answer))
    write_outcomes(tmp_path / "out.csv", b.graded(found), found)
    for (row,) in (found.rows, read_class(tmp_path / "out.csv").rows):
        assert (bool(row.answer), row.attachment) == (True, attached)


def test_open_document(tmp_path):
    note = "<office:annotation><text:p>private</text:p></office:annotation>"
    lines = "<text:p>a<text:s/><text:span>b</text:span></text:p><text:p><text:tab/>חמצן</text:p>"
    number = '<table:table-cell office:value-type="float" office:value="7"/>'
    data = b.as_ods(
        b.ods_row(*map(b.ods_cell, ("id", "Q1", "Q2"))),
        b.ods_row(number, b.ods_cell("same", repeat=2)),
        b.ods_row(b.ods_cell("08"), f"<table:table-cell>{note}{lines}</table:table-cell>"),
        b.ods_row("<table:table-cell/>", repeat=1_048_000),
    )
    found = b.read(tmp_path, data)
    assert b.by_question(found) == [["same", "a b\n\tחמצן"], ["same", ""]]
    assert [row.id for row in found.rows[::2]] == ["7", "08"]


def test_old_excel():
    found = read_class(Path(__file__).with_name("class.xls"))  # written with xlwt
    assert [(row.id, row.answer, row.mark) for row in found.rows] == [
        ("7", "נושא חמצן בדם", 1.5),
        ("008", "pH<7\nand CO2>0", None),
        ("9", "42", 0),
    ]


@pytest.mark.parametrize("signs", ["Attempt #,Notes", "Submitted At,Notes", "Out Of,Status"])
def test_an_unknown_exports_scores_are_not_marks(tmp_path, signs):
    text = f"Email,{signs},Response,Score,Feedback\ns1@example.org,1,2,<p>a</p>,0,Incorrect\n"
    found = b.read(tmp_path, text)
    assert [(row.answer, row.mark, row.feedback) for row in found.rows] == [("a", None, "")]
    assert found.is_unsure
    assert f"not understood: '{signs.partition(',')[0]}'" in b.said(*found.notes)
    assert b.read(tmp_path, text, mark_column="Score").rows[0].mark == 0


def test_an_unknown_exports_questions_are_not_merged(tmp_path):
    text = "Username,Attempt,Item,Answer\ns1,1,Why?,a\ns1,1,How?,b\n"
    with b.refused("row 2 and row 3.*--question-column"):
        b.read(tmp_path, text)
    assert b.by_name(b.read(tmp_path, text, question_column="Item")) == {
        "Why?": ["a"],
        "How?": ["b"],
    }


@pytest.mark.parametrize("header", ["answer,score,timestamp", "answer,mark,submitted"])
def test_her_own_sheet_is_not_doubted(tmp_path, header):
    found = b.read(tmp_path, f"{header}\na,2,Monday\n")
    assert (found.rows[0].mark, found.is_unsure) == (2, False)


def test_her_own_numbers_with_parts(tmp_path):
    found = b.read(tmp_path, "id,Q1,Q2a,Q3.1,Mark 2a\n1,a,b,c,2\n")
    assert [(r.question, r.mark) for r in found.rows] == [("1", None), ("2a", 2), ("3.1", None)]


def test_a_choice_with_no_stated_maximum_is_out_of_the_most_earned(tmp_path):
    found = b.read(tmp_path, b.new_quizzes())
    assert list(found.lms_points.values()) == [LmsPoints(1, True)]
    assert "maximum_assumed" in [note.code for note in found.notes]


def test_ids_that_pandas_gave_a_point_are_the_same_students(tmp_path):
    header, *rows = b.new_quizzes()
    saved = [[row[0], f"{row[1]}.0", f"{row[2]}.0", *row[3:]] for row in rows]
    first, second = (b.read(tmp_path, [header, *lines]).rows for lines in (rows, saved))
    assert [(row.id, row.identity) for row in second] == [(row.id, row.identity) for row in first]
