"""One class gives the same answers in every layout, however it was saved."""

import pytest

from files import builders as b


def titled(rows):
    return [["Biology quiz, class 9"], [], ["Answers"], *rows]


def gappy(rows):
    return [[], rows[0], [""] * len(rows[0]), *rows[1:3], [], *rows[3:], [" "]]


def shouting(rows):
    return [[f" \u200f{name.upper()} " for name in rows[0]], *rows[1:]]


FORMS = {
    "utf-8": b.as_text,
    "bom": lambda rows: b.as_text(rows, "utf-8-sig"),
    "utf-16 tab": lambda rows: b.as_text(rows, "utf-16", "\t"),
    "utf-16le bare": lambda rows: b.as_text(rows, "utf-16-le", "\t"),
    "utf-16be bare": lambda rows: b.as_text(rows, "utf-16-be"),
    "cp1255 semicolon": lambda rows: b.as_text(rows, "cp1255", ";"),
    "lf": lambda rows: b.as_text(rows, newline="\n"),
    "cr": lambda rows: b.as_text(rows, newline="\r"),
    "sep line": lambda rows: b"sep=;\r\n" + b.as_text(rows, separator=";"),
    "title": lambda rows: b.as_text(titled(rows), separator=";"),
    "empty rows": lambda rows: b.as_text(gappy(rows)),
    "empty columns": lambda rows: b.as_text([["", *row, "", ""] for row in rows]),
    "header case": lambda rows: b.as_text(shouting(rows)),
    "xlsx": b.as_workbook,
    "xlsx title": lambda rows: b.as_workbook(titled(gappy(rows)), Notes=[["to do"]]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", b.LAYOUTS)
def test_answers_and_ids_do_not_depend_on_the_form(tmp_path, request, layout, form):
    if (layout, form) == (b.moodle, "cp1255 semicolon"):
        reason = "seven Hebrew words amid English are guessed as cp1252, with a warning"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    clean = b.read(tmp_path, layout())
    found = b.read(tmp_path, FORMS[form](layout()))
    assert b.by_question(found) == b.BY_QUESTION
    assert b.said(found.detected).startswith(b.LAYOUTS[layout])
    assert [(r.id, r.mark, r.identity) for r in found.rows] == [
        (r.id, None, r.identity) for r in clean.rows
    ]


@pytest.mark.parametrize("layout", [b.plain, b.moodle, b.open_edx, b.blackboard_long])
def test_json_lines(tmp_path, layout):
    assert b.by_question(b.read(tmp_path, b.as_json_lines(layout()))) == b.BY_QUESTION


@pytest.mark.parametrize("layout", [x for x, name in b.LAYOUTS.items() if name != "Plain table"])
def test_export_ids_are_opaque_and_survive_reordering(tmp_path, layout):
    rows, top = layout(), 3 if layout is b.qualtrics else 1
    forward = b.read(tmp_path, rows)
    backward = b.read(tmp_path, [*rows[:top], *reversed(rows[top:])])
    keyed = {(r.question, r.id): r.answer for r in forward.rows}
    assert keyed == {(r.question, r.id): r.answer for r in backward.rows}
    assert len(keyed) == 8
    assert len({row.id for row in forward.rows}) == 4
    assert not any("student" in row.id.lower() for row in forward.rows)


def test_one_line_says_what_was_detected(tmp_path):
    found = b.read(tmp_path, b.as_text(titled(b.moodle_hebrew()), "cp1255", ";"))
    assert (
        b.said(found.detected)
        == "Moodle responses report, cp1255, semicolon-separated, header in row 4"
    )
    assert "Skipped 2 rows above the header." in b.said(*found.notes)
    assert found.prompts == {"1": b.PROMPTS[0], "2": b.PROMPTS[1]}
