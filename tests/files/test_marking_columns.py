"""Comments, rubric items, opinions and the LMS's own points: in, out and in again."""

from dataclasses import replace

import pytest

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.record_column import fingerprint
from eshkol_marking.files.records import LmsPoints, ReadOptions
from eshkol_marking.files.writer import write_outcomes
from files import builders as b


@pytest.fixture
def source(tmp_path):
    return b.read(tmp_path, "id,answer,mark\n1,a,1\n2,b,\n")


def marked(source):
    first, second = b.graded(source, "Shared")
    return [
        replace(first, comment="- Appeal accepted", items={"heat": True, "אור": False}),
        replace(second, comment="", items={"heat": None, "אור": None}),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
def test_comments_and_items_come_back_as_written(tmp_path, source, suffix):
    write_outcomes(tmp_path / f"out{suffix}", marked(source), source)
    first, second = read_class(tmp_path / f"out{suffix}").rows
    assert first.comment == "- Appeal accepted"
    assert first.exported_comment == fingerprint(first.comment)
    assert first.items == first.exported_items == {"heat": True, "אור": False}
    assert (second.comment, second.items, second.extra) == ("", {}, {})
    assert second.written == (1, "Shared")


@pytest.mark.parametrize(
    "cells", [{"comment": "See me"}, {"met: heat": "0"}, {"met: אור": "כן"}], ids=list("abc")
)
@pytest.mark.parametrize("row", [0, 1])
def test_her_edits_are_not_written_over(tmp_path, source, cells, row):
    out = tmp_path / "out.csv"
    write_outcomes(out, marked(source), source)
    write_outcomes(out, marked(source), source)
    records = b.load_csv(out)
    records[row] |= cells
    b.save_csv(out, records)
    with b.refused("would lose"):
        write_outcomes(out, marked(source), source)


def test_a_deleted_column_withdraws_nothing(tmp_path, source):
    out = tmp_path / "out.csv"
    write_outcomes(out, marked(source), source)
    gone = ("comment", "met: heat")
    b.save_csv(out, [{k: v for k, v in r.items() if k not in gone} for r in b.load_csv(out)])
    first = read_class(out).rows[0]
    assert (first.exported_comment, first.exported_items) == ("", {"אור": False})


def test_her_own_sheet_has_comments_and_ticks(tmp_path):
    found = b.read(tmp_path, "answer,Comment,Met: heat,met:light\na,Well put,TRUE,0\nb,,,yes\n")
    assert [(row.comment, row.items) for row in found.rows] == [
        ("Well put", {"heat": True, "light": False}),
        ("", {"light": True}),
    ]
    assert "each student will see" in b.said(*found.notes)
    with b.refused("'met: heat' cell of row 2 must be 1"):
        b.read(tmp_path, "answer,met: heat\na,x\n")


def test_an_opinion_is_never_a_mark_and_an_outputs_score_is_no_opinion(tmp_path):
    found = b.read(tmp_path, "answer;score\na;2,5\nb;\n", opinion_column="score")
    assert [(row.mark, row.opinion) for row in found.rows] == [(None, 2.5), (None, None)]
    write_outcomes(tmp_path / "out.csv", b.graded(found), found)
    again = read_class(tmp_path / "out.csv", ReadOptions(opinion_column="score"))
    assert [row.opinion for row in again.rows] == [2.5, None]


def test_opinions_on_items(tmp_path):
    text = "answer,heat,opinion_heat,Opinion: wet air\na,0,0.8,no\nb,1,,\n"
    found = b.read(tmp_path, text, opinion_column="opinion")
    assert [row.item_opinions for row in found.rows] == [{"heat": 0.8, "wet air": 0}, {}]


def test_opinions_beside_an_exports_questions(tmp_path):
    header, *rows = b.moodle()
    rows = [[*header, "AI 1", "AI Q2"], *([*row, "1", "2"] for row in rows)]
    assert [row.opinion for row in b.read(tmp_path, rows, opinion_column="AI").rows[:2]] == [1, 2]
    assert b.read(tmp_path, rows, opinion_column="AI Q2", questions=["2"]).rows[0].opinion == 2
    with b.refused("each question needs its own column"):
        b.read(tmp_path, rows, opinion_column="AI 1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("answer,note\na,1\n", "no column 'ai'.*--opinion-column"),
        ("answer,ai\na,good\n", "row 2, column 'ai', is not a number"),
        ("answer,ai heat\na,2\n", "from 0 to 1"),
    ],
)
def test_bad_opinions(tmp_path, text, message):
    with b.refused(message):
        b.read(tmp_path, text, opinion_column="ai")


@pytest.mark.parametrize("essay_points", ["0000", "2010"])
def test_a_choice_is_known_as_graded_by_the_lms_and_an_essay_is_not(tmp_path, essay_points):
    choices = [("Iron", "2"), ("Zinc", "0"), ("Iron", "2"), ("Iron", "2")]
    rows = [
        b.canvas_row(f"0{n}", [f"essay {n}", points, *choice])
        for n, (points, choice) in enumerate(zip(essay_points, choices, strict=True))
    ]
    found = b.read(tmp_path, [b.canvas()[0], *rows])
    assert list(found.lms_points.values()) == [LmsPoints(2, False), LmsPoints(2, True)]
    assert [(row.lms_points, row.mark) for row in found.rows[1::2]] == [
        (p, None) for p in (2, 0, 2, 2)
    ]


def test_an_output_names_a_marks_file_of_any_name_and_place(tmp_path, source):
    (tmp_path / "out").mkdir()
    out, kept = tmp_path / "out" / "graded.csv", tmp_path / "work.json"
    outcomes = [replace(o, details={"marks_file": "../work.json"}) for o in b.graded(source)]
    write_outcomes(out, outcomes, source)
    assert read_class(out).named_marks_file().resolve() == kept
    assert read_class(out).marks_file() is None
    kept.touch()
    assert read_class(out).marks_file().resolve() == kept
