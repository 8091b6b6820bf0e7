"""Marks files of versions 1 and 2, as the releases wrote them."""

import json
import os
import shutil

import pytest

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.record import Record
from eshkol_marking.session import downloads, exam, gradebooks, groups, history, marks, reading
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from eshkol_marking.wording import word
from marking.helpers import book, coming, feedback_of, listed, revised
from samples import ROOT, read_csv, write_csv

FIRST, SECOND = (ROOT / "tests" / "release" / name for name in ("9da8d55", "534ad04"))


def stored(release, folder, *outputs):
    for name in ("class.csv", *outputs):
        shutil.copy(release / name, folder)
    shutil.copy(release / "marks.json", folder / "class.csv.eshkol.json")
    return folder / "class.csv"


def members(question):
    return {group.feedback: sorted(group.members) for group in groups.kept(question)}


@pytest.mark.parametrize(("release", "version"), [(FIRST, 1), (SECOND, 2)])
def test_every_mark_opens_with_no_server_and_the_old_file_is_kept(tmp_path, release, version):
    source, old = read_class(stored(release, tmp_path)), (release / "marks.json").read_bytes()
    assert Record(downloads.store_for(source)).read().questions
    assert downloads.marks_file(source).read_bytes() == old  # reading alone changes nothing
    session = Session(source, downloads.store_for(source), Setup())
    assert [notice.code for notice in session.notices] == ["old_copy"]
    assert (tmp_path / f"class.csv.eshkol.json.v{version}.bak").read_bytes() == old
    assert json.loads(session.marks_file.read_bytes())["version"] == 3
    for question in session.questions:
        was = json.loads(old)["questions"][question.name]["marks"]
        work = question.work()
        assert {
            a[17:]: (m.score, m.rubric, m.marker) for a, m in (work.marks | work.own_marks).items()
        } == {a[17:]: (m["score"], m.get("rubric"), m.get("marker", "")) for a, m in was.items()}
        # One answer of the first has changed, and the second's scale has, under its `mark` cell.
        assert {n.code for n in question.notices} <= {
            ["answers_changed", "cell_overruled"][version - 1]
        }
    again = Session(source, FileStore(session.marks_file), Setup())
    assert (again.notices, again.revision()) == ([], session.revision())


@pytest.mark.parametrize("name", ["graded.csv", "graded.xlsx", "graded.jsonl"])
def test_whoever_had_feedback_in_the_latest_output_keeps_it(open_file, tmp_path, name):
    rows = read_csv(FIRST / "graded.csv")
    os.utime(write_csv(tmp_path / "older.csv", [row | {"feedback": ""} for row in rows]), (0, 0))
    question = open_file(stored(FIRST, tmp_path, name)).questions[0]
    assert members(question) == {"Well put.": [3], "Why do hemispheres differ?": [1, 4, 9, 10, 11]}
    assert [feedback_of(question, i) for i in range(14)] == [row["feedback"] for row in rows[:14]]


def test_any_other_note_is_a_group_of_its_own_answer_with_others_proposed(open_file, tmp_path):
    question = open_file(stored(FIRST, tmp_path)).questions[0]
    [group] = groups.kept(question)
    assert (group.name, sorted(group.members)) == ("Distance", [1, 9])  # the two were linked
    assert (10 in group.proposed, 7 in group.proposed) == (True, False)
    assert [feedback_of(question, index) for index in (0, 10)] == ["Well put.", ""]


@pytest.mark.parametrize("opened", ["class.csv", "graded.csv", "graded.xlsx"])
def test_every_student_has_the_score_and_feedback_that_they_had(open_file, tmp_path, opened):
    session = open_file(stored(SECOND, tmp_path, opened).with_name(opened))
    found = [(a.score, a.feedback) for q in session.questions for a in grade(q).grades.answers]
    assert found == [(float(r["score"]), r["feedback"]) for r in read_csv(SECOND / "graded.csv")]


def test_releases_gradebooks_opinions_and_the_history_carry_on(open_file, tmp_path):
    session = open_file(stored(SECOND, tmp_path), marker="RK")
    seasons, anaemia = session.questions
    now = exam.standing(session)
    assert (now.boundaries, now.sides_only, seasons.work().at_least) == ([3], False, True)
    assert reading.opinions(anaemia)[0].reason == "יש את שניהם."
    assert ("s01", 1, 2) in revised(listed(session)[1].changes)
    assert [(c.student.id, c.question) for c in coming(session)] == [("s06", anaemia.name)]
    assert gradebooks.title(session, now) == "Quiz 1"

    undo, redo = history.latest(open_file(session.source.path))[0], history.latest(session)[1]
    assert (word(undo), word(redo)) == ("a comment to one student", "the mark 1 on one answer")
    history.redo(session, redo.number)
    marks.withdraw(seasons, 1)  # the appeal, under which the mark for the equal answers lay
    assert seasons.marks()[1].score == 0
    assert book(session, changes_only=True) == {"s02": 0, "s06": 1, "s09": 2}


def test_an_output_that_has_lost_its_marks_file_keeps_each_students_feedback(open_file, tmp_path):
    path = shutil.copy(SECOND / "graded.csv", tmp_path / "graded.csv")
    session = open_file(path, options=ReadOptions(questions=["seasons"]))
    found = [a.feedback for q in session.questions for a in grade(q).grades.answers]
    assert found == [row["feedback"] for row in read_csv(path)[:12]]
