"""Settled, released and returned are three facts."""

import pytest

from eshkol_marking.session import exam, history, marks, queue, releases
from marking.helpers import SCALE, book, coming, listed, refused
from samples import ROOT, read_csv, write_csv


@pytest.fixture
def session(open_file, small):
    """Marked throughout. The last student has no email address."""
    rows = [
        {"name": r["name"], "email": f"{r['id']}@x.example", "answer": r["answer"]}
        for r in read_csv(small)
    ]
    rows[-1]["email"] = ""
    session = open_file(write_csv(small, rows), scale=SCALE)
    marks.give_many(session.questions[0], range(8), 1)
    return session


def changes(session):
    return {who[:2]: total for who, total in book(session, changes_only=True).items()}


def test_what_a_gradebook_has_got_cannot_be_undone_and_is_put_right_by_the_next(session):
    [question] = session.questions
    book(session, release=True)
    marks.give(question, 0, 2)
    assert changes(session) == {"s0": 2}
    assert history.undo(session, history.latest(session)[0].number).code == "did_mark"
    marks.give(question, 4, 0)
    assert (changes(session), len(listed(session))) == ({"s0": 1, "s4": 0}, 3)


def test_a_student_whom_the_lms_cannot_be_told_of_is_released_and_hides_no_change(session):
    assert len(book(session, release=True)) == 9
    assert coming(session) == []
    with refused("nothing_changed"):
        changes(session)
    for index in (0, 4):
        marks.give(session.questions[0], index, 2)
        assert changes(session) == changes(session) == {f"s{index}": 2}


@pytest.mark.parametrize("is_written", [False, True])
def test_a_kill_during_an_export_leaves_the_release_and_sends_the_student_again(
    session, open_file, monkeypatch, is_written
):
    def die(path, data, like):
        path.write_bytes(data * is_written)
        raise KeyboardInterrupt

    book(session, release=True)
    marks.give(session.questions[0], 0, 2)
    with monkeypatch.context() as patched:
        patched.setattr("eshkol_marking.files.gradebook.write_atomically", die)
        with pytest.raises(KeyboardInterrupt):
            changes(session)
    session = open_file(session.source.path)
    assert len(listed(session)) == 2
    marks.give(session.questions[0], 0, 1)
    assert changes(session) == {"s0": 1}


def test_releasing_students_who_are_not_settled_settles_none(open_file, tmp_path):
    rows = read_csv(ROOT / "examples" / "exam.csv")
    rows = [row | {"mark": row["reference"] * (row["id"] < "s07")} for row in rows]
    session = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE)
    exam.configure(session, boundaries=[3])

    def unsettled():
        now = exam.standing(session)
        return {student.id for student in now.students if not exam.is_settled(now, student)}

    before, left = unsettled(), exam.left(session)
    assert len(book(session, release=True, include_unreviewed=True)) == 40
    assert (unsettled(), len(before) > 10) == (before, True)
    assert exam.left(session) >= 0.9 * left
    assert len(releases.ready(exam.standing(session))) == 40
    while tasks := exam.next_up(session):
        assert queue.is_open(*tasks[0])  # or the terminal would pass over it for ever
        for question, task in tasks:
            marks.give(question, task.index, float(question.rows[task.index].extra["reference"]))
    assert unsettled() == set()
