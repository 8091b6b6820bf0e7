"""No feedback is doubled, dropped or spread, and no mark carried, unless she has said so."""

import pytest

from eshkol_marking.session import downloads, exam, groups, marks, queue, recent, scheme, spot
from eshkol_marking.session.grading import grade
from marking.helpers import SCALE, feedback_of, refused
from samples import read_csv, write_csv


@pytest.fixture
def question(open_file, small):
    [question] = open_file(small, scale=SCALE).questions
    marks.give(question, 0, 2)
    return question


WAYS = {
    "keep": lambda q, **how: groups.keep(q, [1, 5], feedback="New.", **how),
    "mark": lambda q, **how: marks.give_many(q, [1, 5], 0, feedback="New.", **how),
    "accept": lambda q, **how: groups.accept(q, groups.keep(q, [5], "", "New."), [1], **how),
    "write": lambda q, **how: groups.edit(q, groups.keep(q, [1, 5], "A"), feedback="New.", **how),
    "merge": lambda q, **how: groups.merge(
        q, groups.keep(q, [1], "A"), groups.keep(q, [5], "", "New."), "New.", **how
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("overlap", "read"), [("new", ["New."]), ("both", ["Old.", "New."])])
def test_a_second_groups_feedback_waits_for_her_word(question, way, overlap, read):
    groups.keep(question, [1, 2], feedback="Old.")
    with refused("two_groups") as refusal:
        WAYS[way](question)
    assert refusal.value.fields == {"count": 1, "texts": ["Old."]}
    assert feedback_of(question, 1) == "Old."
    WAYS[way](question, overlap=overlap)
    assert [feedback_of(question, index).split() for index in (1, 2, 5)] == [
        read,
        ["Old."],
        ["New."],
    ]


@pytest.mark.parametrize(
    ("own", "theirs", "offered"),
    [("A.", "B.", ["B.", "A.", "B.\n\nA."]), ("A.", "", ["", "A."]), ("", "B.", ["B.", ""])],
)
def test_a_merger_neither_drops_nor_spreads_feedback_unasked(question, own, theirs, offered):
    key, into = groups.keep(question, [1], "One", own), groups.keep(question, [5], "Two", theirs)
    with refused("feedback_differs"):
        groups.merge(question, key, into)
    assert groups.merged_feedback(question, key, into) == offered
    groups.merge(question, key, into, offered[-1])
    assert [feedback_of(question, index) for index in (1, 5)] == [offered[-1]] * 2


def test_what_is_left_of_a_suggestion_loses_its_phrases(open_file, seasons):
    [question] = open_file(seasons, scale=SCALE).questions
    whole = next(group for group in groups.suggested(question) if group.phrases)
    last = whole.members[-1]
    groups.keep(question, whole.members[:-1], "Kept")
    [left] = [group for group in groups.suggested(question) if last in group.members]
    assert (left.members, left.phrases) == ([last], [])


def test_a_members_mark_is_asked_for_before_whether_the_feedback_fits(open_file, small):
    session = open_file(small, scale=SCALE)
    [question] = session.questions
    marks.give(question, 1, 0)
    groups.keep(question, [4], feedback="Think again.")  # while every answer is predicted 0
    for index in (0, 6):
        marks.give(question, index, 2)
    assert "feedback" in grade(question).grades.answers[4].review_reasons
    assert queue.task(question, grade(question), 4).why in ("suggested", "flagged")
    assert groups.kept(question)[0].changed == []
    marks.give(question, 4, 1)
    assert [(task.index, task.why) for _, task in exam.next_up(session)] == [(4, "changed_member")]
    assert groups.kept(question)[0].changed == [4]


def test_a_spot_check_offers_what_its_verdict_asks_for_and_says_why(open_file, seasons):
    rows = read_csv(write_csv(seasons, read_csv(seasons)[:50]))
    [question] = open_file(seasons, scale=SCALE, target=0.99).questions
    assert spot.offers(question) == [10, 20]
    for index in spot.start(question, 4):  # as a card does when she adds feedback
        marks.give_many(question, question.equals(index), float(rows[index]["reference"]))
    [more], said = spot.offers(question), str(spot.verdict(question))
    assert f"heck {more} more answer" in said
    assert "of all the scores" in said
    assert len(spot.start(question, more)) == more
    marks.give_many(question, sorted(set(range(50)) - set(question.marks())), 0)
    assert (spot.offers(question), spot.verdict(question).code) == ([], "spot_all_read")


def test_her_classes_are_listed_once_each_while_they_have_work(open_file, small, monkeypatch):
    monkeypatch.setenv("ESHKOL_CACHE_DIR", str(small.parent / "cache"))
    recent.remember(session := open_file(small))
    assert recent.listed() == []
    marks.give(session.questions[0], 0, 1)
    recent.remember(open_file(small, marks_file=small.with_name("other.json"), scale=SCALE))
    assert [one.file for one in recent.listed()] == [small]
    newer = write_csv(small.with_name("newer.csv"), read_csv(small))
    recent.remember(downloads.take(session, open_file(newer).source)[0])
    assert [one.file for one in recent.listed()] == [newer]
    newer.unlink()
    assert recent.listed() == []


def test_marks_do_not_pass_unasked_to_a_rubric_of_other_items(open_file, small):
    [question] = open_file(small, rubric={"tilt": 1.0}).questions
    marks.give(question, 0, rubric=["tilt"])
    with refused("carry_needed"):
        scheme.set_rubric(question, [("spelling", 1)])


def test_a_pass_mark_is_no_lower_than_the_lowest_total(open_file, small):
    session = open_file(small, scale=SCALE)
    with refused("boundary_too_low"):
        exam.configure(session, boundaries=[-1])
    scheme.set_scale(session.questions[0], "-2..2")
    exam.configure(session, boundaries=[-1])
    assert session.work().boundaries == [-1]
