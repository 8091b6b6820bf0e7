"""Whom a mark, a cell and a group's feedback reach."""

from dataclasses import replace

import pytest

from eshkol_marking.files.records import FileError, ReadOptions
from eshkol_marking.session import downloads, exam, feedback, groups, history, marks, releases
from eshkol_marking.session.grading import grade
from marking.helpers import SCALE, coming, feedback_of, refused, scores_of
from samples import read_csv, write_csv


@pytest.mark.parametrize("is_released", [False, True])
def test_equal_answers_that_were_marked_together_change_together(open_file, small, is_released):
    session = open_file(small, scale=SCALE)
    [question] = session.questions
    marks.give_many(question, [1, 2, 3, 5], 0)
    if is_released:
        releases.release(session, include_unreviewed=True)
    marks.give(question, 2, 1, alone=False)
    assert (scores_of(question)[1:4], scores_of(question)[5]) == ([1, 1, 1], 0)
    marks.give(question, 3, 2, alone=True)
    assert question.followers(1, question.work()) == [2]
    marks.withdraw(question, 3)
    assert scores_of(question)[1:4] == [1, 1, 1]
    marks.withdraw(question, 1)
    assert list(question.marks()) == [5]


def test_each_marker_undoes_her_own_and_not_what_another_has_built_on(open_file, small):
    mine, hers = (open_file(small, scale=SCALE, marker=name) for name in ("ab", "cd"))
    [question] = mine.questions
    marks.give(question, 0, 2)
    marks.give(question, 4, 1)
    shown, _ = history.latest(mine)
    marks.give(hers.questions[0], 7, 0)
    marks.give(hers.questions[0], 4, 2)
    for session, number in ((mine, shown.number), (mine, history.latest(hers)[0].number)):
        with refused("history_moved"):
            history.undo(session, number)
    assert history.undo(mine, history.latest(mine)[0].number).indexes == [0]
    assert {i: (m.score, m.marker) for i, m in question.marks().items()} == {
        4: (2, "cd"),
        7: (0, "cd"),
    }
    assert history.latest(hers)[1] is None
    marks.give(hers.questions[0], 0, 1)
    assert history.latest(mine) == (None, None)


def test_imported_marks_have_their_marker(open_file, tmp_path):
    rows = [
        {"answer": "tilt", "mark": "1", "met: a": ""},
        {"answer": "axis", "mark": "", "met: a": "1"},
    ]
    [question] = open_file(
        write_csv(tmp_path / "in.csv", rows), rubric={"a": 1.0}, marker="ab"
    ).questions
    assert [mark.marker for mark in question.marks().values()] == ["ab", "ab"]


def test_a_feedback_cell_is_for_its_student_alone(open_file, small):
    rows = [row | {"mark": "", "feedback": ""} for row in read_csv(small)]
    rows[1] |= {"mark": "2", "feedback": "Well done!"}
    rows[7] |= {"feedback": "Why?"}
    [question] = open_file(write_csv(small, rows), scale=SCALE).questions
    assert [feedback_of(question, i) for i in range(10)] == [row["feedback"] for row in rows]
    marks.give(question, 1, 0, comment="")
    [question] = open_file(small).questions
    assert [i for i in range(10) if feedback_of(question, i)] == [7]


def test_other_items_at_the_same_total_put_a_groups_feedback_in_question(open_file, small):
    session = open_file(small, rubric={"tilt": 1.0, "light": 1.0})
    [question] = session.questions
    marks.give_many(question, [4, 6], rubric=["tilt"], feedback="And the light?")
    releases.release(session, include_unreviewed=True)
    marks.give(question, 6, rubric=["light"])
    [(_, task)] = exam.next_up(session)
    now = exam.standing(session)
    assert (task.why, task.index, releases.held_back(now, now.students[6])) == (
        "changed_member",
        6,
        "needs_review",
    )
    groups.accept(question, task.groups[0], [6])
    assert groups.kept(question)[0].changed == []


def test_a_late_blank_gets_the_blanks_feedback(open_file, small):
    [question] = open_file(small, scale=SCALE).questions
    marks.give(question, 0, 2)
    feedback.set_blank(question, "Always try.")
    late = {"id": "late", "name": "", "answer": " "}
    [question] = open_file(write_csv(small, [*read_csv(small), late])).questions
    assert (
        [i for i in range(11) if feedback_of(question, i)]
        == feedback.blank_readers(question)
        == [8, 9, 10]
    )


def test_namesakes_keep_their_own_marks_when_the_rows_are_sorted(open_file, tmp_path):
    rows = [{"name": "Dan Levi", "class": group, "answer": "The tilt."} for group in ("7a", "7b")]
    [question] = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE).questions
    marks.give(question, 0, 2, alone=True, comment="For 7a.")
    marks.give(question, 1, 1, alone=True)
    [question] = open_file(write_csv(tmp_path / "in.csv", rows[::-1])).questions
    assert [(a.score, a.feedback) for a in grade(question).grades.answers] == [
        (1, ""),
        (2, "For 7a."),
    ]
    with pytest.raises(FileError, match="row 2 and row 3 have the same name"):
        open_file(write_csv(tmp_path / "in.csv", [rows[0], rows[0]]))


@pytest.mark.parametrize("column", ["number", "name", "seat"])
def test_the_work_follows_a_corrected_id_column(open_file, small, column):
    rows = [r | {"number": 100 + n, "seat": f"s{9 - n}"} for n, r in enumerate(read_csv(small))]
    before = open_file(write_csv(small, rows), scale=SCALE)
    [question] = before.questions
    marks.give(question, 0, 2)
    marks.give(question, 2, 1, alone=True, comment="Private.")
    groups.keep(question, [3, 9], feedback="Shared.")
    releases.release(before, include_unreviewed=True)
    marks.give(question, 4, 1)
    was = [(a.score, a.feedback, a.released) for a in grade(question).grades.answers]
    session = open_file(small, options=ReadOptions(id_column=column))
    [question] = session.questions
    assert [(a.score, a.feedback, a.released) for a in grade(question).grades.answers] == was
    assert (question.notices, downloads.is_same_class(before, session.source)) == ([], True)
    assert history.undo(session, history.latest(session)[0].number).indexes == [4]
    assert list(open_file(small).questions[0].marks()) == [0, 2]


def test_the_work_follows_a_corrected_question_column(open_file, small):
    write_csv(small, [row | {"topic": "seasons"} for row in read_csv(small)])
    marks.give(open_file(small, scale=SCALE).questions[0], 0, 2)
    [question] = open_file(small, options=ReadOptions(question_column="topic")).questions
    assert (question.name, question.work().scale, list(question.marks())) == ("seasons", SCALE, [0])


def test_a_mark_stays_on_an_answer_that_comes_back_with_its_indentation(open_file, tmp_path):
    whole = ["if x:\n    a()\n    b()", "if x:\n    a()\nb()"]
    rows = [{"id": n, "answer": " ".join(text.split())} for n, text in enumerate(whole)]
    [question] = open_file(path := write_csv(tmp_path / "in.csv", rows), scale=SCALE).questions
    marks.give(question, 0, 2, comment="Good.")
    [question] = open_file(
        write_csv(path, [{"id": n, "answer": t} for n, t in enumerate(whole)])
    ).questions
    found = [(a.source, a.feedback) for a in grade(question).grades.answers]
    assert (found, question.notices) == ([("teacher", "Good."), ("predicted", "")], [])


def test_a_mark_on_a_cut_answer_comes_back_to_her_with_the_whole(open_file, small):
    rows = read_csv(small)
    session = open_file(write_csv(small, [rows[0] | {"answer": "x2"}, *rows[1:]]), scale=SCALE)
    marks.give_many(session.questions[0], [0, 4], 1, feedback="Shared.")
    feedback.comment(session.questions[0], 0, "Private.")
    releases.release(session, include_unreviewed=True)
    cut = session.source.rows[0]
    whole = [replace(cut, answer="x<5 and y>2", earlier_forms=("x2",)), *session.source.rows[1:]]
    session, _ = downloads.take(session, replace(session.source, rows=whole))
    [(question, task)] = exam.next_up(session)
    assert (task.index, task.reasons, task.former) == (0, ["rewritten"], 1)
    marks.give(question, 0, 1)
    assert feedback_of(question, 0) == "Private.\n\nShared."
    assert [(c.student.id, c.is_rewritten) for c in coming(session)] == [("s0", True)]


@pytest.mark.parametrize("changed", [range(10), [0]])
def test_the_work_follows_other_ids_into_a_sorted_file_with_a_late_answer(
    open_file, small, changed
):
    rows = [r | {"number": "N" * (n in changed) + r["id"]} for n, r in enumerate(read_csv(small))]
    before = open_file(write_csv(small, rows[:7]), scale=SCALE)
    marks.give(before.questions[0], 0, 2)
    marks.give(before.questions[0], 1, 0, alone=True, comment="Private.")
    write_csv(small, rows[::-1])
    [question] = open_file(small, options=ReadOptions(id_column="number")).questions
    assert list(question.marks()) == [9, 8]
    assert question.by_index(question.work().comments) == {8: "Private."}
    with refused("opened_elsewhere"):  # or the mark would be kept under an id that has gone
        marks.give(before.questions[0], 4, 1)


@pytest.mark.parametrize("names", [["Ann Lee"], ["Dan Levi", "Dan Levi"]])
def test_a_comment_never_passes_to_another_who_wrote_the_same(open_file, tmp_path, names):
    path, own = tmp_path / "in.csv", {"name": "Dan Levi", "class": "7a", "answer": "Paris"}
    [question] = open_file(write_csv(path, [own]), scale=SCALE).questions
    marks.give(question, 0, 2, comment="Private.")
    rows = [own | {"name": name, "class": c} for name, c in zip(names, ("7b", "7a"), strict=False)]
    [question] = open_file(write_csv(path, rows)).questions
    assert question.by_index(question.work().comments) == {}
    assert "answers_gone" in [notice.code for notice in question.notices]
