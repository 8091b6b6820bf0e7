import pytest

from eshkol_marking.session import exam, feedback, groups, marks, scheme
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from eshkol_marking.session.scales import parse_scale
from eshkol_marking.wording import Refusal
from marking.helpers import feedback_of
from samples import read_csv, write_csv


def scores(question):
    return [mark.score for mark in question.marks().values()]


@pytest.mark.parametrize("text", ["0-3", "0..3", " 0 – 3", "\u200f0-3", "3,2,1,0", "0;1;2;3"])
def test_ways_to_type_a_scale(text):
    assert parse_scale(text) == [0, 1, 2, 3]


def test_a_range_may_start_below_zero():
    assert parse_scale("-1-2") == [-1, 0, 1, 2]


@pytest.mark.parametrize(
    ("carry", "carried"), [("proportion", [100, 33, 0]), ("same", [3, 1, 0]), ("again", [])]
)
def test_a_new_scale_asks_how_to_carry_the_marks(open_file, small, carry, carried):
    [question] = open_file(small, scale=[0.0, 1.0, 2.0, 3.0]).questions
    for index, score in ((0, 3), (4, 1), (1, 0)):
        marks.give(question, index, score)
    groups.keep(question, [0, 4], feedback="Good.")
    with pytest.raises(Refusal, match="something else") as asked:
        scheme.set_scale(question, "0-100")
    assert (asked.value.fields["proportion"][-1], scores(question)) == ([3, 100], [3, 1, 0])
    scheme.set_scale(question, "0-100", carry)
    assert scores(question) == carried
    assert groups.kept(question)[0].changed == []


def test_finer_steps_between_the_same_ends_ask_nothing(open_file, small):
    [question] = open_file(small, scale=[0.0, 1.0]).questions
    marks.give(question, 0, 1)
    scheme.set_scale(question, "0,0.5,1")
    assert scores(question) == [1]


def test_marks_that_came_from_the_file_stay_carried(open_file, seasons):
    [question] = open_file(seasons, scale=[0.0, 1.0, 2.0]).questions
    before = scores(question)
    scheme.set_scale(question, "0,5,10", "proportion")
    assert scores(open_file(seasons).questions[0]) == [5 * score for score in before]


@pytest.fixture
def ticked(open_file, small):
    [question] = open_file(small, rubric={"tilt": 1.0, "light": 1.0}).questions
    for index, met in ((0, ["tilt", "light"]), (1, []), (4, ["tilt"])):
        marks.give(question, index, rubric=met)
    return question


def test_a_new_item_is_unknown_and_comes_back_alone(ticked, open_file, small):
    feedback.set_profile(ticked, ["light"], "What does the tilt do?")
    scheme.set_rubric(ticked, [("tilt", 1), ("light", 1), ("summer", 1)])
    assert all(grade(ticked).grades.answers[index].needs_review for index in (0, 1, 4))
    tasks = [task for _, task in exam.next_up(open_file(small), 20) if task.why == "unjudged"]
    assert sorted((task.index, task.items) for task in tasks) == [
        (i, ["summer"]) for i in (0, 1, 4)
    ]
    marks.judge_items(ticked, [0, 1], {"summer": True})
    marks.judge_items(ticked, [4], {"summer": False})
    answers = grade(ticked).grades.answers
    assert [(answers[i].score, answers[i].source) for i in (0, 1, 4)] == [
        (3, "teacher"),
        (1, "teacher"),
        (1, "teacher"),
    ]
    assert answers[4].feedback == "What does the tilt do?"


def test_items_are_renamed_reweighed_and_removed(ticked):
    feedback.set_item(ticked, "tilt", "Think of the axis.")
    scheme.set_rubric(ticked, [("light", 1), ("axis", 2)], {"tilt": "axis"})
    assert scores(ticked) == [3, 0, 2]
    assert feedback_of(ticked, 2) == "Think of the axis."
    scheme.set_rubric(ticked, [("light", 1)])
    assert (scores(ticked), feedback_of(ticked, 2)) == ([1, 0, 0], "")


def test_a_slip_in_the_rubric_at_opening_loses_no_ticks(ticked, open_file, small):
    with pytest.raises(Refusal, match="lacks 'tilt'"):
        open_file(small, rubric={"tlit": 1.0, "light": 1.0})
    assert scores(ticked) == [2, 0, 1]


def test_her_own_rubric_columns_may_be_cased_otherwise(open_file, tmp_path):
    path = write_csv(
        tmp_path / "in.csv", [{"answer": "It leans.", "Met: TILT": "1", "met: light": "0"}]
    )
    assert scores(open_file(path, rubric={"Tilt": 2.0, "light": 1.0}).questions[0]) == [2]


def test_a_rubric_is_marked_in_a_spreadsheet(ticked, open_file, small, tmp_path):
    write_output(open_file(small), path := tmp_path / "out.csv")
    rows = read_csv(path)
    assert [row["met: light"] for row in rows[:5]] == ["1", "0", "", "", "0"]
    rows[4]["met: light"] = rows[6]["met: tilt"] = "1"
    rows[7] |= {"met: tilt": "0", "met: light": "0"}
    given = open_file(write_csv(path, rows)).questions[0].marks()
    assert [(given[i].score, given[i].unknown) for i in (4, 6, 7)] == [
        (2, []),
        (1, ["light"]),
        (0, []),
    ]
    marks.give(ticked, 4, rubric=[])
    assert open_file(path).questions[0].marks()[4].score == 0  # each edit is imported once
    rows[5] |= {"met: tilt": "1", "met: light": "1", "mark": "1"}
    with pytest.raises(Refusal, match="add up to 2"):
        open_file(write_csv(path, rows))
