import shutil

from eshkol_marking.files.records import ReadOptions
from eshkol_marking.session import erasing, feedback, groups, history, marks
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from in_process import run as run
from marking.helpers import SCALE, book, scores_of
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
