"""A teacher's own sheet."""

import datetime

import pytest
from openpyxl import Workbook

from files import builders as b


def test_values_are_never_retyped(tmp_path):
    found = b.read(tmp_path, "id,answer\n007,NA\n7,null\n1e3,1.50\nNone,<b>x</b> &amp;\n")
    assert [(row.id, row.answer) for row in found.rows] == [
        ("007", "NA"),
        ("7", "null"),
        ("1e3", "1.50"),
        ("None", "<b>x</b> &amp;"),
    ]
    assert list(found.questions()) == ["1"]


def test_marks_with_commas_spaces_and_direction_marks(tmp_path):
    found = b.read(tmp_path, "מזהה;תשובה;ציון\n\u200f01 ;a;1,5\n2;b; \u200e0 \n3;c;\n4;d;N/A\n")
    assert [row.mark for row in found.rows] == [1.5, 0, None, None]
    assert found.rows[0].id == "01"


def test_mark_wins_over_score_and_other_columns_are_kept(tmp_path):
    (row,) = b.read(tmp_path, "answer,score,mark,note,note,\nx,3,,a,b,c\n").rows
    assert row.mark is None
    assert row.extra == {"score": "3", "note": "a", "note (column 5)": "b", "column 6": "c"}


def test_grade_column_is_pointed_out_but_not_guessed(tmp_path):
    found = b.read(tmp_path, "answer,grade\nx,9\n")
    assert found.rows[0].mark is None
    assert "--mark-column" in b.said(found.notes[0])
    assert b.read(tmp_path, "answer,grade\nx,9\n", mark_column="Grade").rows[0].mark == 9


def test_made_ids_survive_sorting_and_new_rows(tmp_path):
    before = b.read(tmp_path, "answer\nheat\nlight\nheat\n")
    after = b.read(tmp_path, "answer\nnew\nlight\nheat\nheat\n")
    assert len({row.id for row in before.rows}) == 3
    assert {(r.id, r.answer) for r in before.rows} < {(r.id, r.answer) for r in after.rows}


def test_one_column_keeps_its_commas(tmp_path):
    found = b.read(tmp_path, 'answer\nheat, light; sound\nanswer\n"a, b"\n')
    assert b.answers(found) == ["heat, light; sound", "answer", "a, b"]


def test_separator_is_not_fooled_by_commas_in_answers(tmp_path):
    found = b.read(tmp_path, "id;answer\n1;a, b, c, d\n2;e, f, g, h\n")
    assert b.answers(found) == ["a, b, c, d", "e, f, g, h"]


def test_typed_spaces_around_quotes(tmp_path):
    found = b.read(tmp_path, 'id, answer, mark\n1, "a, b" , 2\n2, "c\nd" , 1\n3, e, 0\n')
    assert [(r.answer, r.mark) for r in found.rows] == [("a, b", 2), ("c\nd", 1), ("e", 0)]


def test_unquoted_tsv_by_column_flags(tmp_path):
    texts = ['"Invasive" means harmful', '"It spreads', "plain", 'he said so"', '"never closed']
    lines = [f"{n}\t3\t1\t2\t{text}" for n, text in enumerate(texts)]
    found = b.read(
        tmp_path,
        "\n".join(["Id\tEssaySet\tScore1\tScore2\tEssayText", *lines]),
        answer_column="EssayText",
        question_column="EssaySet",
        mark_column="Score1",
    )
    assert b.answers(found) == texts
    assert {(r.question, r.mark, r.extra["Score2"]) for r in found.rows} == {("3", 1, "2")}


def test_powergrading_columns(tmp_path):
    text = "student\tQ#\tanswer\tG1\tG2\nab12\t1\tthe senate\t1\t0\nab12\t2\tno idea\t0\t0\n"
    found = b.read(tmp_path, text, id_column="student", question_column="Q#", mark_column="G1")
    assert [(r.question, r.id, r.mark) for r in found.rows] == [("1", "ab12", 1), ("2", "ab12", 0)]


CODE_PAGES = [
    ("cp1255", ["נושא חמצן בדם", "ATP ו-CO2 נוצרים בתא", "לא יודעת"]),
    ("cp1252", ["Die Größe ändert sich", "Es ist kälter als Wasser", "weiß ich nicht"]),
    ("cp1252", ["it’s “fine”", "it melts at 0°C", "no idea"]),
    ("cp1250", ["Sól obniża temperaturę topnienia", "Cząsteczki poruszają się szybciej", "Źle"]),
    ("cp1254", ["Bitkiler ışığı kullanır", "Çünkü hava soğuk değil", "Güneş ısı verir"]),
    ("mac-roman", ["L’eau s’évapore à la chaleur", "Les molécules sont agitées", "Ça gèle"]),
    ("cp1251", ["Кислород нужен клеткам", "Для дыхания", "Не знаю"]),
    ("cp1256", ["الخلايا تحتاج إلى الأكسجين", "من أجل التنفس", "لا أعرف"]),
]


@pytest.mark.parametrize(("encoding", "texts"), CODE_PAGES)
def test_code_pages(tmp_path, encoding, texts):
    found = b.read(tmp_path, b.as_text([["id", "answer"], *enumerate(texts)], encoding))
    assert b.answers(found) == texts


def test_flags_settle_encoding_and_separator(tmp_path):
    data = "id:answer\n1:кислород\n".encode("cp1251")
    assert b.answers(b.read(tmp_path, data, encoding="cp1251", separator=":")) == ["кислород"]


def test_pasted_header_and_short_rows_are_reported(tmp_path):
    found = b.read(tmp_path, "id,answer\n1,a\nid,answer\n2\n")
    assert b.answers(found) == ["a", ""]
    assert "1 repeat of the header" in b.said(found.notes[0])
    assert "row 4" in b.said(found.notes[1])


def test_json_keeps_the_spelling_of_numbers(tmp_path):
    text = '[{"id": 1, "answer": 1.50}, {"answer": null, "id": "02", "mark": 0}]'
    found = b.read(tmp_path, text)
    assert [(r.id, r.answer, r.mark) for r in found.rows] == [("1", "1.50", None), ("02", "", 0)]


def test_workbook_cells_read_as_excel_shows_them(tmp_path):
    book = Workbook()
    sheet = book.active
    for row in (["id", "answer"], [7, 0.5], [8.0, "=1+1"], [9, datetime.datetime(2025, 1, 2)]):
        sheet.append(row)
    sheet["A2"].number_format = "0000"
    sheet["B2"].number_format = "0%"
    found = b.read(tmp_path, b.book_bytes(book))
    assert [(row.id, row.answer) for row in found.rows] == [
        ("0007", "50%"),
        ("8", "=1+1"),
        ("9", "2025-01-02"),
    ]
    assert "as a date" in b.said(found.notes[0])


def test_sheet_flag(tmp_path):
    data = b.as_workbook([["answer"], ["a"]], Retake=[["answer"], ["b"]])
    assert b.answers(b.read(tmp_path, data, sheet="retake")) == ["b"]


@pytest.mark.parametrize(
    ("layout", "wanted"),
    [
        (b.plain, "Q2"),
        (b.plain, "2"),
        (b.moodle, "Response 2"),
        (b.moodle_hebrew, "המוגלובין"),
        (b.canvas, "502"),
        (b.canvas, "2"),
        (b.google_forms, b.PROMPTS[1]),
    ],
)
def test_choosing_a_question(tmp_path, layout, wanted):
    assert b.by_question(b.read(tmp_path, layout(), questions=[wanted])) == b.BY_QUESTION[1:]


@pytest.mark.parametrize("layout", [b.plain, b.canvas, b.google_forms, b.moodle])
def test_closing_totals_are_not_a_student(tmp_path, layout):
    rows = layout()
    found = b.read(tmp_path, [*rows, ["Total", *[""] * (len(rows[0]) - 1)]])
    assert b.by_question(found) == b.BY_QUESTION
    assert f"Skipped row {len(rows) + 1}, which holds totals." in b.said(*found.notes)


@pytest.mark.parametrize("text", ["answer,mark\na,1\nmean,2\n", "question,answer\nq,a\nSum,5\n"])
def test_a_last_answer_is_not_taken_for_totals(tmp_path, text):
    assert len(b.read(tmp_path, text).rows) == 2


def test_code_fence_is_not_a_row(tmp_path):
    (row,) = b.read(tmp_path, "```csv\nid,answer\n1,a\n```\n").rows
    assert (row.answer, str(row.place)) == ("a", "row 3")


def test_rows_after_an_unclosed_quote_in_a_large_tsv_are_read(tmp_path):
    rest = [f"{n}\t{'word ' * 100}" for n in range(1, 2500)]
    for lines in (rest[:2], rest):
        found = b.read(tmp_path, "\n".join(["id\tanswer", '0\t"open', *lines]))
        assert (found.rows[0].answer, len(found.rows)) == ('"open', len(lines) + 1)


@pytest.mark.parametrize("cell", [b"???? ????", "נושא חמצן בדם".encode() + b"\xff"])
def test_text_that_was_damaged_is_pointed_out(tmp_path, cell):
    assert "lost characters" in b.said(*b.read(tmp_path, b"id,answer\n1," + cell + b"\n").notes)


def test_one_column_whose_answers_all_have_a_comma(tmp_path):
    assert b.answers(b.read(tmp_path, "answer\na, b\nc, d\ne, f\n")) == ["a, b", "c, d", "e, f"]


def test_short_hebrew_answers_among_many_addresses(tmp_path):
    texts = ["חמצן", "מים", "אור השמש", "לא יודע"] * 3
    rows = [b.moodle_row(f"{n:02}", [text]) for n, text in enumerate(texts)]
    data = b.as_text([[*b.MOODLE_HEADER, "Response 1"], *rows], "cp1255")
    assert b.answers(b.read(tmp_path, data)) == texts


def test_lines_that_excel_quoted_whole(tmp_path):
    assert b.answers(b.read(tmp_path, 'id,answer\n1,a\n"2,""b, c"""\n')) == ["a", "b, c"]
    assert b.answers(b.read(tmp_path, 'answer,mark\n"heat, 2"\n')) == ["heat, 2"]


def test_text_beyond_the_last_header_is_pointed_out(tmp_path):
    found = b.read(tmp_path, "id,answer,\n1,a,\n2,b, c\n")
    assert "Column 3 has no header but holds text, first in row 3" in b.said(found.notes[0])


def test_a_stray_control_character_does_not_make_a_file_binary(tmp_path):
    texts = ["a\x00b", *(f"answer number {n}" for n in range(20))]
    assert b.answers(b.read(tmp_path, [["id", "answer"], *enumerate(texts)])) == texts


def test_a_short_file_that_passes_for_binary_is_read_once_its_encoding_is_named(tmp_path):
    text = "answer\r\na\x1b[2J [red]b\r\n"
    with b.refused("--encoding"):
        b.read(tmp_path, text)
    assert b.answers(b.read(tmp_path, text, encoding="utf-8")) == ["a\x1b[2J [red]b"]


def test_a_code_page_that_is_guessed_wrongly_is_pointed_out(tmp_path):
    data = b.as_text(b.moodle(), "cp1255", ";")  # seven Hebrew words, amid English
    assert "--encoding, such as cp1255" in b.said(*b.read(tmp_path, data).notes)
    assert b.by_question(b.read(tmp_path, data, encoding="cp1255")) == b.BY_QUESTION


def test_the_first_letter_outside_ascii_may_come_late(tmp_path):
    found = b.read(tmp_path, [["id", "answer"], ["1", "word " * 50_000], ["2", "חמצן"]])
    assert found.rows[1].answer == "חמצן"
