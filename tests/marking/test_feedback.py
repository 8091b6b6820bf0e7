"""Who reads what, as marks, appeals and late answers come in."""

import re

import pytest

from eshkol_marking.session import exam, feedback, groups, marks, queue, spot, students
from eshkol_marking.session.alike import differences
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from marking.helpers import feedback_of
from samples import read_csv, write_csv

SCALE = [0.0, 1.0, 2.0]


def readers(question, text):
    return {i for i, a in enumerate(grade(question).grades.answers) if text in a.feedback}


def test_a_kept_group_holds_through_marks_and_late_answers(open_file, seasons):
    rows = read_csv(seasons)
    [question] = open_file(write_csv(seasons, rows[:55]), scale=SCALE).questions
    mistake = groups.suggested(question)[0]
    assert mistake.score < 2
    key = groups.keep(question, mistake.members, "Distance", "Think of Australia.")
    for index in set(range(0, 55, 2)) - set(mistake.members):
        marks.give(question, index, float(rows[index]["reference"]))
    late = {"id": "late", "answer": rows[mistake.members[0]]["answer"], "mark": ""}
    [question] = open_file(write_csv(seasons, [*rows, rows[0] | late])).questions
    assert readers(question, "Australia") == set(mistake.members)
    assert len(rows) in groups.kept(question)[0].proposed
    groups.accept(question, key, [len(rows)])
    assert readers(question, "Australia") == {*mistake.members, len(rows)}


@pytest.fixture
def marked(open_file, small):
    session = open_file(small, scale=SCALE)
    for index, score in ((0, 2), (1, 0), (4, 1)):
        marks.give(session.questions[0], index, score)
    groups.keep(session.questions[0], [1, 2, 3], "Distance", "Think of Australia.")
    return session


@pytest.mark.parametrize("index", [1, 2, 8])  # the marked answer, its copy, and a blank
def test_an_appeal_changes_one_student(marked, index):
    [question] = marked.questions
    before = [(a.score, a.feedback) for a in grade(question).grades.answers]
    [found] = students.find(marked, f"pupil {chr(97 + index)} s{index}")
    marks.give(
        question, question.index_of(found.rows["1"]), 2, alone=True, comment="Appeal accepted."
    )
    after = [(a.score, a.feedback) for a in grade(question).grades.answers]
    assert [i for i, pair in enumerate(after) if pair != before[i]] == [index]
    assert "alone" in str(
        students.appeal(marked, exam.standing(marked), found).explanations[0].words
    )
    changed = [task.index for _, task in exam.next_up(marked, 20) if task.why == "changed_member"]
    assert changed == [index] * (index != 8)


def test_a_conflict_is_asked_once(open_file, tmp_path):
    rows = [{"id": n, "answer": "tilt", "mark": {0: 1, 1: 0}.get(n, "")} for n in range(31)]
    for settle in (
        lambda q, t: marks.give_many(q, t.rivals, 1),
        lambda q, t: marks.keep_differing(q, t.index),
    ):
        session = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE)
        [(question, task)] = exam.next_up(session, 50)
        assert (task.why, task.rivals) == ("conflict", [0, 1])
        settle(question, task)
        assert exam.next_up(session) == []
        session.marks_file.unlink()


def test_the_four_kinds_join_in_a_fixed_order(open_file, small):
    [question] = open_file(small, rubric={"tilt": 1.0, "light": 1.0}).questions
    for index, met in ((0, ["tilt", "light"]), (1, []), (4, ["tilt"])):
        marks.give(question, index, rubric=met)
    assert feedback.profile_readers(question, ["light"])[0] == [4]
    assert feedback.item_readers(question, "light")[0] == [1, 2, 3, 4, 8, 9]
    feedback.set_profile(question, ["light"], "Profile.")
    feedback.set_item(question, "light", "Item.")
    groups.keep(question, [4], feedback="Group.")
    feedback.comment(question, 4, "Comment.")
    assert feedback_of(question, 4).split() == ["Comment.", "Group.", "Item.", "Profile."]
    assert feedback_of(question, 1) == "Item."


@pytest.mark.parametrize(
    ("cells", "comment"),
    [
        ({}, "Private."),
        ({"mark": "0"}, "Private."),  # confirming a score once made carried feedback her own
        ({"comment": "Private, reworded."}, "Private, reworded."),
        ({"feedback": "Private, reworded.\n\nThink of Australia."}, "Private, reworded."),
        ({"comment": ""}, ""),
    ],
)
def test_a_comment_never_spreads_through_a_spreadsheet(marked, open_file, tmp_path, cells, comment):
    feedback.comment(marked.questions[0], 2, "Private.")
    write_output(marked, path := tmp_path / "out.csv")
    rows = read_csv(path)
    assert [row["comment"] for row in rows[1:4]] == ["", "Private.", ""]
    rows[2] |= cells
    [question] = open_file(write_csv(path, rows)).questions
    assert grade(question).grades.answers[2].comment == comment
    assert readers(question, "Private") == ({2} if comment else set())
    assert readers(question, "Australia") == {1, 2, 3}


def test_alike_answers_are_unmarked_and_share_a_score(open_file, seasons):
    [question] = open_file(seasons, scale=SCALE).questions
    index = next(i for i in groups.suggested(question)[0].members if i not in question.marks())
    near, answers = queue.alike(question, index), grade(question).grades.answers
    assert near[0] == index
    assert 1 < len(near) <= 20
    assert {(answers[i].score, answers[i].source) for i in near[1:]} == {
        (answers[index].score, "predicted")
    }


@pytest.mark.parametrize(
    "marked",
    [
        ["The bulb is connected", "the bulb is [not] connected", "The bulb is connected [to] [-5]"],
        ["פחות חמצן [בדם]", "החמצן [לא] פחות"],
        ["[a] gap [here]", "[one] gap", "[its] tilt", "tilt [alone]"],
    ],
)
def test_the_words_that_differ_stand_out(marked):
    texts = [re.sub(r"[][]", "", text) for text in marked]
    found = [[t[a:b] for a, b in spans] for t, spans in zip(texts, differences(texts), strict=True)]
    assert found == [re.findall(r"\[(.*?)]", text) for text in marked]


def test_a_spot_check_survives_other_marks_and_other_markers(open_file, seasons):
    truth = [float(row["reference"]) for row in read_csv(seasons)]
    [question] = open_file(seasons, scale=SCALE, target=0.99).questions
    drawn = spot.start(question, 6)
    others = (i for i in range(99) if not set(question.equals(i)) & {*drawn, *question.marks()})
    for done, index in enumerate(drawn):
        [marker] = (session := open_file(seasons)).questions
        assert [task.index for _, task in exam.next_up(session, 9)] == drawn[done:]
        marks.give(marker, index, truth[index])
        marks.give(marker, other := next(others), truth[other])
    assert grade(question).grades.spot_check.answer_count >= 6
    assert spot.verdict(question).code in ("spot_undecided", "spot_contradicts")
