import pytest

from eshkol_marking.session import exam, feedback, groups, history, marks, scheme
from eshkol_marking.wording import word
from marking.helpers import refused


def test_undo_says_what_it_undoes_and_outlasts_a_restart_and_a_change_of_points(open_file, small):
    [question] = open_file(small, rubric={"tilt": 1.0, "light": 1.0}).questions
    marks.give(question, 0, rubric=["tilt", "light"])
    marks.give_many(question, [4, 6], rubric=["tilt"], feedback="And the light?")
    scheme.set_rubric(question, [("tilt", 2), ("light", 3)])
    after = question.work().marks

    session = open_file(small)
    [question], said = session.questions, []
    while step := history.latest(session)[0]:
        said.append((word(step), history.undo(session, step.number).indexes))
    assert said == [
        ("setting the rubric", []),
        ("the mark 1 on 2 answers, with their group and its feedback", [4, 6]),
        ("the mark 2 on one answer", [0]),
    ]
    assert (question.marks(), question.work().groups) == ({}, {})

    session = open_file(small)
    while step := history.latest(session)[1]:
        history.redo(session, step.number)
    assert question.work().marks == after


def test_only_the_step_that_was_shown_is_undone(open_file, small):
    [question] = (session := open_file(small, scale=[0.0, 1.0])).questions
    marks.give(question, 0, 1)
    shown, _ = history.latest(session)
    marks.give(question, 0, 0)
    with refused("history_moved"):
        history.undo(session, shown.number)
    latest, _ = history.latest(session)
    history.undo(session, latest.number)
    with refused("history_moved"):  # a doubled click
        history.undo(session, latest.number)
    assert question.marks()[0].score == 1


def test_an_undone_withdrawal_keeps_the_order_of_marking(open_file, small):
    [question] = (session := open_file(small, scale=[0.0, 1.0])).questions
    for index in (4, 0, 7):
        marks.give(question, index, 1)
    marks.withdraw(question, 4)
    history.undo(session, history.latest(session)[0].number)
    assert list(question.marks()) == [4, 0, 7]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda q, _: marks.give(q, 4, 1), lambda q, _: marks.give(q, 4, 0)),
        (lambda q, _: marks.give(q, 4, 1), lambda q, _: marks.give_many(q, [6, 4], 0)),
        (lambda q, _: marks.give(q, 0, 0), lambda q, _: marks.withdraw(q, 0)),
        (lambda q, _: feedback.comment(q, 1, "A"), lambda q, _: feedback.comment(q, 1, "B")),
        (lambda q, g: groups.edit(q, g, feedback="A"), lambda q, g: groups.discard(q, g)),
        (lambda q, _: scheme.set_scale(q, "0-9", "same"), lambda q, _: marks.give(q, 6, 1)),
    ],
)
def test_work_that_was_not_seen_is_not_overwritten(open_file, small, first, second):
    session = open_file(small, scale=[0.0, 1.0])
    marks.give(session.questions[0], 0, 1)
    group = groups.keep(session.questions[0], [1, 2])
    one, other = (open_file(small).questions[0].seen(session.revision(), tab) for tab in "AB")
    first(one, group)
    saved = session.marks_file.read_bytes()
    with refused("changed_elsewhere"):
        second(other, group)
    assert session.marks_file.read_bytes() == saved
    second(other.seen(session.revision(), "B"), group)
    assert session.marks_file.read_bytes() != saved


def test_two_markers_work_side_by_side_and_each_may_change_her_own(open_file, small):
    session = open_file(small, scale=[0.0, 1.0])
    opened = [open_file(small, scale=[0.0, 1.0]) for _ in "AB"]
    one, other = (
        s.questions[0].seen(s.revision(), tab) for s, tab in zip(opened, "AB", strict=True)
    )
    marks.give(one, 0, 1)
    marks.give(other, 4, 1)
    marks.give(one, 0, 0)
    marks.give(other, 0, 0)  # the same mark overwrites nothing
    assert {i: mark.score for i, mark in session.questions[0].marks().items()} == {0: 0, 4: 1}
    exam.configure(session.seen(0, "A"), boundaries=[1])
    with refused("changed_elsewhere"):
        exam.configure(session.seen(0, "B"), boundaries=[2])
