"""Edits made in a spreadsheet, where a marks file exists."""

import os

import pytest

from eshkol_marking.files.records import FileError
from eshkol_marking.session import marks, scheme, spot
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from marking.helpers import feedback_of
from samples import ENGLISH, read_csv, write_csv


@pytest.fixture
def open_question(open_file):
    return lambda path: open_file(path, scale=[0.0, 1.0, 2.0]).questions[0]


@pytest.fixture
def graded(open_file, tmp_path):
    """A question whose row 1 has a mark with feedback, and a way to write its output."""
    rows = [row | {"feedback": ""} for row in read_csv(ENGLISH)]
    rows[1] |= {"mark": "1", "feedback": "And the sunlight?"}
    session = open_file(write_csv(tmp_path / "in.csv", rows), scale=[0.0, 1.0, 2.0])
    [question] = session.questions
    scheme.set_target(question, 0.9)  # so that there is a marks file

    def write(**cells):
        path = tmp_path / "out.csv"
        write_output(session, path)
        rows = read_csv(path)
        for name, value in cells.items():
            column, _, row = name.partition("_")
            rows[int(row)][column] = value
        return write_csv(path, rows)

    return question, write


def test_an_untouched_output_changes_nothing(graded, open_question):
    question, write = graded
    path = write()
    marks.give(question, 1, 2, comment="Changed since.")
    before = question.marks()
    assert open_question(path).marks() == before


def test_a_mark_changed_with_its_score_and_feedback_cleared(graded, open_question):
    question = open_question(graded[1](mark_1="2", score_1="2", feedback_1=""))
    assert (question.marks()[1].score, question.work().comments) == (2, {})


def test_the_same_feedback_can_be_typed_on_several_rows(graded, open_question):
    question = open_question(graded[1](feedback_3="Look again.", feedback_6="Look again."))
    comments = question.by_index(question.work().comments)
    assert comments == {1: "And the sunlight?", 3: "Look again.", 6: "Look again."}


def test_words_added_to_a_long_comment_do_not_take_its_place(graded, open_question):
    question, write = graded
    marks.give(question, 3, 0, comment="See me.\n\nBring the book.")
    text = "See me.\n\nBring the book.\n\nLook again."
    assert feedback_of(open_question(write(feedback_3=text)), 3) == text


def test_edited_feedback_is_not_overwritten(graded):
    _, write = graded
    write(feedback_1="Better words.")
    with pytest.raises(FileError, match="would lose"):
        write()


def test_a_withdrawn_mark_leaves_the_output(graded):
    question, write = graded
    write()
    marks.withdraw(question, 1)
    assert read_csv(write())[1]["mark"] == ""


def test_a_spot_check_filled_in_among_other_marks_counts_whole(graded, open_question):
    question, write = graded
    drawn = spot.start(question, 10)
    others = [i for i in range(0, 100, 9) if i not in question.marks() and i not in drawn]
    path = write(**{f"mark_{index}": "1" for index in drawn + others})
    assert grade(open_question(path)).grades.spot_check.answer_count >= 10


def test_a_spot_check_mark_is_saved_once_and_an_export_grades_once(graded, monkeypatch):
    question, write = graded
    [drawn], saves = spot.start(question, 1), []
    monkeypatch.setattr("os.replace", lambda *paths, move=os.replace: saves.append(move(*paths)))
    marks.give(question, drawn, 1)
    assert (len(saves), question.marks()[drawn].purpose) == (1, "spot_check")
    first = grade(question)
    write()
    assert grade(question) is first
