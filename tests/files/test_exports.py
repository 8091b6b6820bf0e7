"""What is particular to each LMS."""

import pytest

from eshkol_common.markup import html_to_text, read_html
from files import builders as b

ONE_QUESTION = [*b.MOODLE_HEADER, "Response 1"]


def notes(found):
    return b.said(*found.notes)


@pytest.mark.parametrize(
    ("attempt", "expected"),
    [("latest", ["new", "only"]), ("first", ["old", "only"]), ("all", ["new", "old", "x", "only"])],
)
def test_moodle_attempts(tmp_path, attempt, expected):
    rows = [
        b.moodle_row("01", ["new"], started="2 April 2025 9:00 AM"),
        b.moodle_row("01", ["old"], started="30 March 2025 11:00 PM"),
        b.moodle_row("01", ["x"], "In progress", started="5 April 2025 9:00 AM"),
        b.moodle_row("02", ["only"]),
        b.moodle_row("03", ["-"], "-", started="-"),
    ]
    found = b.read(tmp_path, [ONE_QUESTION, *rows], attempt=attempt)
    assert b.answers(found) == expected
    assert len({row.id for row in found.rows}) == len(expected)
    assert "1 row of students who made no attempt" in notes(found)
    assert ("1 unfinished attempt" in notes(found)) == (attempt != "all")
    assert ("1 earlier attempt" in notes(found)) == (attempt == "latest")


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2 אפריל 2025, 9:00 AM", "30 מרץ 2025, 9:00 AM"),
        ("2025/03/03 1:00:00 אחה״צ GMT+2", "2025/03/03 9:00:00 לפנה״צ GMT+2"),
        ("2025/02/01 9:00:00 AM GMT+2", "2025/01/02 9:00:00 AM GMT+2"),
        ("01/04/2025 09:00", "30/03/2025 09:00"),
        ("4/1/25 9:00", "3/30/25 9:00"),
        ("Tuesday, 1 April 2025, 9:00 AM", "Sunday, 30 March 2025, 9:00 AM"),
        ("2. März 2025  09:01", "27. Februar 2025  09:01"),
        ("2 апреля 2025, 09:01", "30 марта 2025, 09:01"),
        ("45748.4", "45746,4"),
    ],
)
def test_latest_is_by_date_not_by_row(tmp_path, later, earlier):
    rows = [b.moodle_row("01", ["new"], started=later), b.moodle_row("01", ["x"], started=earlier)]
    assert b.answers(b.read(tmp_path, [ONE_QUESTION, *rows])) == ["new"]


def test_dates_that_could_go_either_way_are_refused(tmp_path):
    dates = [("01", "01/02/2025"), ("01", "02/01/2025"), ("02", "01/01/2025")]
    rows = [b.moodle_row(n, ["x"], started=date) for n, date in dates]
    with b.refused(r"day/month.*--attempt all"):
        b.read(tmp_path, [ONE_QUESTION, *rows])


def test_unreadable_dates_fall_back_to_row_order_and_say_so(tmp_path):
    rows = [b.moodle_row("01", [text], started="last week or so") for text in ("old", "new")]
    found = b.read(tmp_path, [ONE_QUESTION, *rows])
    assert b.answers(found) == ["new"]
    assert "last row counts as the latest" in notes(found)


def test_namesakes_with_their_own_addresses_are_two_students(tmp_path):
    rows = [b.moodle_row("01", ["a"]), ["01", *b.moodle_row("02", ["b"])[1:]]]
    assert b.answers(b.read(tmp_path, [ONE_QUESTION, *rows])) == ["a", "b"]


def test_moodle_random_questions_are_told_apart_by_wording(tmp_path):
    rows = [
        [*b.MOODLE_HEADER, *(f"{k} {n}" for n in (1, 2, 3) for k in ("Question", "Response"))],
        b.moodle_row("01", ["Why?", "why 1", "How?", "how 1", "Pick: a; b", "a"]),
        b.moodle_row("02", ["How?", "how 2", "When?", "when 2", "Pick: b; a", "b"]),
    ]
    found = b.read(tmp_path, rows)
    assert {name: [r.answer for r in own] for name, own in found.questions().items()} == {
        "Why?": ["why 1"],
        "How?": ["how 1", "how 2"],
        "3": ["a", "b"],
        "When?": ["when 2"],
    }


def test_moodle_signs_and_guards(tmp_path):
    cells = ["-", "'-", "'=2+2", "'tis so", "<b>bold</b>"]
    rows = [b.moodle_row(f"0{n}", [cell]) for n, cell in enumerate(cells)]
    found = b.read(tmp_path, [ONE_QUESTION, *rows])
    assert b.answers(found) == ["", "", "=2+2", "'tis so", "<b>bold</b>"]
    assert found.rows[0].identity["id_number"] == "00000"


def test_column_flags_on_an_export(tmp_path):
    header, *rows = b.moodle()
    rows = [[*header, "Mine"], *([*row, "2"] for row in rows)]
    found = b.read(tmp_path, rows, answer_column="Response 2", mark_column="Mine")
    assert b.by_question(found) == b.BY_QUESTION[1:]
    assert {row.mark for row in found.rows} == {2}
    assert b.read(tmp_path, rows, id_column="ID number").rows[0].id == "00001"
    assert b.said(b.read(tmp_path, rows, answer_column="State").detected).startswith("Plain table")
    with b.refused("Choose one with --question"):
        b.read(tmp_path, rows, mark_column="Mine")


def test_canvas_attempts_and_questions_not_shown(tmp_path):
    rows = [
        b.canvas()[0],
        b.canvas_row("01", ["new", "0", "", ""], attempt="10"),
        b.canvas_row("01", ["old", "0", "old", "0"], attempt="9"),
        b.canvas_row("02", ["", "0", "shown", "0"]),
    ]
    assert b.by_question(b.read(tmp_path, rows)) == [["new", ""], ["shown"]]


def test_canvas_survey_keeps_equal_anonymous_rows(tmp_path):
    header, row = b.canvas()[:2]
    found = b.read(tmp_path, [header[3:], row[3:], row[3:]])
    assert len({(row.question, row.id) for row in found.rows}) == 4


@pytest.mark.parametrize(
    ("layout", "marks"),
    [
        (b.canvas, [1, 0]),
        (b.blackboard_wide, [1, 1]),
        (b.blackboard_long, [1, 1]),
        (b.google_forms, [1, None]),
        (b.microsoft_forms, [1, None]),
    ],
)
def test_points_are_marks_only_on_request(tmp_path, layout, marks):
    assert "--lms-marks" in notes(b.read(tmp_path, layout()))
    assert [row.mark for row in b.read(tmp_path, layout(), lms_marks=True).rows[:2]] == marks


def test_blackboard_second_attempt_equal_wordings_and_additional_content(tmp_path):
    def item(label, answer):
        return ["student01", "01", "Student", label, "Explain.", answer, "1", "", ""]

    rows = [item("Question ID 1", "old"), item("Question ID 2", "old")]
    rows += [item("Question ID 1", "a"), item("Question ID 2", "b"), item("Additional Content", "")]
    found = b.read(tmp_path, [b.blackboard_long()[0], *rows])
    assert [(r.question, r.answer) for r in found.rows] == [
        ("Explain.", "a"),
        ("Explain. (2)", "b"),
    ]
    assert "1 Additional Content item" in notes(found)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("pH<7 and CO2>0", "pH<7 and CO2>0"),
        ("<p>a<b and c>d</p>", "a<b and c>d"),
        ("List<String> &amp; x&notes", "List<String> & x&notes"),
        ("<p>&lt;p&gt; is a tag</p>", "<p> is a tag"),
        ('<P dir="rtl" title="a>b">one<br/>two&nbsp;</P><p></p>', "one\ntwo"),
        ("<p>CO<sub>2</sub>, 10<sup>2</sup></p>", "CO2, 10^2"),
        ("<!-- x --><style>p {}</style><p>un<b>did</b><o:p></o:p></p>", "undid"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "frac( 1 2 )"),
        ("<pre>\nif a:\n\tb  = 1\n\nc</pre>", "if a:\n\tb  = 1\n\nc"),
        ("<p>So:</p><pre><code>if a:<br>  b<br><br>c</code></pre>", "So:\nif a:\n  b\n\nc"),
        ("<p>if a:<br>\n&nbsp; &nbsp; b</p>\n  <p>\n    c\n  </p>", "if a:\n    b\nc"),
        ('<p>if a:</p><p style="padding-left: 40px;">b</p><p>c</p>', "if a:\n    b\nc"),
        ("<p>a<u>b <b>c</b></u> <del>d</del>e</p>", "ab\u0332 c\u0332 d\u0336e"),
        ('<span style="text-decoration: line-through"><span>a</span>b</span>c', "a\u0336b\u0336c"),
        ("<span style='TEXT-DECORATION-LINE:underline'>בּ</span>", "בּ\u0332"),
    ],
)
def test_html_to_text(cell, text):
    assert html_to_text(cell) == text


@pytest.mark.parametrize(
    ("cell", "attached"),
    [
        ('<p>See <img alt src="data:image/png;base64,AAAA"></p>', True),
        ('<a href="/users/4/files/55?wrap=1"></a>', True),
        ('<audio controls><source src="a.ogg"></audio>', True),
        ('<a href="https://example.org/cells">my source</a>', False),
        ("<p>&lt;img&gt; shows a picture</p>", False),
    ],
)
def test_html_says_whether_something_is_attached(cell, attached):
    text, found = read_html(cell)
    assert (bool(text), found) == (True, attached)


def test_pictures_are_neither_blank_nor_equal():
    first, second = (html_to_text(f'<p><img src="{name}.png"></p>') for name in "ab")
    assert first.startswith("[image")
    assert first != second


def test_google_forms_repeated_titles_and_identity_questions(tmp_path):
    rows = [
        ["חותמת זמן", "שם מלא", "הסבר", "הסבר"],
        ["03/03/2025 09:00:00", "Student 01", "a", "b"],
        ["03/03/2025 09:01:00", "Student 01", "c", "d"],
    ]
    found = b.read(tmp_path, rows)
    assert list(found.questions()) == ["הסבר", "הסבר (2)"]
    assert b.by_question(found) == [["a", "c"], ["b", "d"]]
    assert found.rows[0].identity == {"name": "Student 01"}


def test_a_plain_table_with_a_timestamp_stays_plain(tmp_path):
    found = b.read(tmp_path, "timestamp,id,answer,mark\n9:00,1,a,2\n")
    assert [(row.id, row.answer, row.mark) for row in found.rows] == [("1", "a", 2)]


def test_anonymous_microsoft_responses_are_different_students(tmp_path):
    header, *rows = b.microsoft_forms()
    found = b.read(tmp_path, [header, *([*r[:3], "anonymous", "", *r[5:]] for r in rows)])
    assert b.by_question(found) == b.BY_QUESTION
    assert found.rows[0].identity == {}


def test_open_edx_questions_are_a_block_and_an_answer_id(tmp_path):
    def row(block, field, answer):
        return ["student01", "Quiz", "Unit", field, "Explain.", answer, "", block, "{}"]

    rows = [row("b1", "2_1", "a"), row("b1", "3_1", "b"), row("b2", "2_1", "c"), row("b3", "", "")]
    found = b.read(tmp_path, [b.open_edx()[0], *rows])
    assert b.by_question(found) == [["a"], ["b"], ["c"]]
    assert "1 row in which nothing was submitted" in notes(found)


@pytest.mark.parametrize("layout", [b.google_forms, b.microsoft_forms])
def test_moved_points_columns_stay_with_their_question(tmp_path, layout):
    rows = [[*row[:-6], *row[:-7:-1]] for row in layout()]
    found = b.read(tmp_path, rows, lms_marks=True)
    marks = {name: own[0].mark for name, own in found.questions().items()}
    assert marks == {b.PROMPTS[0]: 1, b.PROMPTS[1]: None}


def test_canvas_retitled_question_is_read_and_an_added_column_is_reported(tmp_path):
    header, *rows = b.canvas()
    header[7] = "Oxygen"
    found = b.read(tmp_path, [[*header, "Remarks"], *([*row, "late"] for row in rows)])
    assert b.by_question(found) == b.BY_QUESTION
    assert "'Remarks'" in notes(found)
