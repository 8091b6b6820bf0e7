import shutil

import pytest

from eshkol_marking.files.records import ReadOptions
from eshkol_marking.session import erasing, feedback, groups, history, marks
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from in_process import run as run
from marking.helpers import SCALE, book, refused, scores_of
from samples import ROOT, read_csv, write_csv


def test_a_student_leaves_the_record_and_nobody_else_changes(open_file, small, tmp_path):
    rows = [row | {"number": f"N{n}"} for n, row in enumerate(read_csv(small))]
    session = open_file(write_csv(small, rows), scale=SCALE)
    [question] = session.questions
    marks.give(question, 0, 2)
    marks.give(question, 1, 1, comment="First secret.")
    feedback.comment(question, 1, "Second secret.")
    groups.keep(question, [1, 5], feedback="Shared.")
    (tmp_path / "out").mkdir()
    write_output(session, tmp_path / "out" / "all.xlsx")
    session = open_file(small, options=(by_number := ReadOptions(id_column="number")))
    book(session, release=True, include_unreviewed=True)
    (tmp_path / "small.notes.txt").write_text("Nothing of theirs.")
    other = open_file(small, options=by_number)
    before = [(a.score, a.feedback) for a in grade(session.questions[0]).grades.answers]

    student = erasing.find(session, "N1")
    *_, told = erasing.forget(session, student)
    assert told.fields["files"].split("\n") == [
        str(tmp_path / n) for n in ("book.csv", "out/all.xlsx", "small.csv")
    ]
    assert not other.questions[0].work().comments
    session = open_file(small, options=by_number)
    text = session.marks_file.read_text("utf-8")
    assert [sign for sign in ("secret", ":s1", ":N1", student.key) if sign in text] == []
    [question] = session.questions
    assert [(a.score, a.feedback) for a in grade(question).grades.answers] == [
        before[0],
        *before[2:],
    ]
    assert "N1" not in book(session)
    while step := history.latest(session)[0]:
        history.undo(session, step.number)
    assert (len(scores_of(question)), "secret" in repr(question.work())) == (9, False)


def test_the_command_asks_first_and_clears_the_backup_of_an_older_version(run, tmp_path):
    old = ROOT / "tests" / "release" / "534ad04"
    source = write_csv(
        tmp_path / "class.csv", [r for r in read_csv(old / "class.csv") if r["id"] != "s02"]
    )
    shutil.copy(old / "marks.json", tmp_path / "class.csv.eshkol.json")
    shutil.copy(old / "graded.csv", tmp_path / "class.graded.csv")
    assert "add --yes" in run("forget", source, "--student=s02", status=1, flags=[]).stderr
    said = run("forget", source, "--student=s02", "--yes", flags=[]).stdout
    assert said.endswith(f"again:\n{tmp_path / 'class.graded.csv'}\n")
    for name in ("class.csv.eshkol.json", "class.csv.eshkol.json.v2.bak"):
        text = (tmp_path / name).read_text("utf-8")
        assert (":s02" in text, "Appeal heard" in text, ":s03" in text) == (False, False, True)


def test_an_eshkol_that_still_has_the_student_saves_and_exports_nothing(open_file, small):
    session = open_file(small, scale=SCALE)
    marks.give(session.questions[0], 0, 2)
    book(session, include_unreviewed=True)
    other = open_file(small)
    erasing.forget(other, erasing.find(other, "s5"))
    with refused("opened_elsewhere"):
        book(session, include_unreviewed=True)
    with refused("opened_elsewhere"):
        marks.give(session.questions[0], 5, 0)
    assert ":s5" not in session.marks_file.read_text("utf-8")


def test_a_group_that_was_only_ever_theirs_goes_too(open_file, small):
    session = open_file(small, scale=SCALE)
    [question] = session.questions
    marks.give(question, 0, 2)
    groups.edit(question, groups.keep(question, [5], name="Pupil F"), feedback="Pupil F, see me.")
    shared = groups.keep(question, [5, 7], feedback="Shared.", overlap="both")
    groups.refuse(question, shared, [7])
    erasing.forget(session, erasing.find(session, "s5"))
    assert "Pupil F" not in session.marks_file.read_text("utf-8")
    assert [group.feedback for group in groups.kept(open_file(small).questions[0])] == ["Shared."]


@pytest.mark.parametrize("column", ["number", "seat"])
def test_they_stay_erased_when_another_column_becomes_the_id(open_file, small, column):
    rows = [r | {"number": 100 + n, "seat": f"s{9 - n}"} for n, r in enumerate(read_csv(small))]
    session = open_file(write_csv(small, rows), scale=SCALE)
    marks.give(session.questions[0], 0, 2)
    erasing.forget(session, erasing.find(session, "s5"))
    for options in (ReadOptions(id_column=column), ReadOptions(id_column=column), None):
        [question] = open_file(small, options=options).questions
        assert [row.identity["name"][-1] for row in question.rows] == list("ABCDEGHIJ")
        assert list(question.marks()) == [0]
