"""Where only each student's band matters, nothing rough reaches a student."""

import pytest

from eshkol_marking.files.records import ReadOptions
from eshkol_marking.reports import write_feedback
from eshkol_marking.session import exam, feedback, gradebooks, marks, releases
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from eshkol_marking.wording import Refusal, word
from marking.helpers import SCALE, book
from samples import ROOT, read_csv, write_csv

ROWS = [row | {"mark": ""} for row in read_csv(ROOT / "examples" / "exam.csv")]
TRUTH = {(row["question"], row["id"]): int(row["reference"]) for row in ROWS}


def finish(session):
    while tasks := exam.next_up(session):
        for question, task in tasks:
            met = ["one", "two"][: TRUTH[question.name, question.rows[task.index].id]]
            marks.give(question, task.index, rubric=met)


def test_only_the_band_is_returned_until_she_asks_for_totals(open_file, tmp_path):
    path = write_csv(tmp_path / "in.csv", ROWS)
    session = open_file(path, rubric={"one": 1.0, "two": 1.0})
    with pytest.raises(Refusal, match="name the pass mark"):
        exam.configure(session, sides_only=True)
    exam.configure(session, boundaries=[3], sides_only=True)
    finish(session)
    for question in session.questions:
        feedback.set_item(question, "two", f"More on {question.name}.")
    now = exam.standing(session)
    assert "wrong side" in word(exam.risk(now))
    assert "בצד הלא נכון" in word(exam.risk(now), "he")

    bands = gradebooks.write(session, tmp_path / "bands.csv", "moodle", release=True)
    rows = {row["ID number"]: row for row in read_csv(tmp_path / "bands.csv")}
    for student in now.students:
        row, total = rows[student.id], now.results.totals[student.key]
        assert row[bands.title] == str(int(total.score >= 3))
        for question in session.questions:
            answer = grade(question).grades.answers[question.index_of(student.rows[question.name])]
            is_due = answer.source != "predicted" and "two" not in answer.rubric
            assert (f"More on {question.name}." in row["Feedback"]) == is_due
    write_feedback(tmp_path / "pages.html", session, "en", overwrite=False)
    pages = (tmp_path / "pages.html").read_text("utf-8")
    assert ("3 or more" in pages, "below 3" in pages, "· Score" in pages) == (True, True, False)
    write_output(session, tmp_path / "out.csv")
    assert "true" in {row["needs_review"] for row in read_csv(tmp_path / "out.csv")}
    part = open_file(path, options=ReadOptions(questions=[session.questions[0].name]))
    assert not exam.standing(part).sides_only

    exam.configure(session, sides_only=False)
    now = exam.standing(session)
    assert exam.next_up(session)
    assert any(releases.held_back(now, student) for student in now.students)
    finish(session)
    with pytest.raises(Refusal, match="is taken"):
        gradebooks.write(session, tmp_path / "totals.csv", "moodle", item=bands.title)
    assert gradebooks.write(session, tmp_path / "totals.csv", "moodle").title != bands.title


@pytest.mark.parametrize("was_sides", [True, False])
def test_a_release_settles_no_side_of_another_pass_mark(open_file, tmp_path, was_sides):
    rows = [row | {"mark": row["reference"] * (row["id"] < "s13")} for row in ROWS]
    session = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE)
    exam.configure(session, boundaries=[1], sides_only=was_sides)
    assert len(book(session, release=True, include_unreviewed=True)) == len(book(session)) == 40
    exam.configure(session, boundaries=[4], sides_only=True)
    now = exam.standing(session)
    assert gradebooks.title(session, now).endswith("band at 4")
    settled = {student.id for student in now.students if exam.is_settled(now, student)}
    assert (set(book(session, release=True)), len(settled) < 35) == (settled, True)
