"""A lead and her markers on one record, which each replica opens for itself."""

import json
from collections import Counter

import pytest

from eshkol_marking.record.file_store import encoded
from eshkol_marking.session import erasing, exam, history, marks, releases, scheme
from eshkol_marking.session.grading import grade
from eshkol_marking.session.people import Person, acting_as
from eshkol_marking.session.team import cards, dealing, figures, giving, members, twice
from eshkol_marking.session.team.leases import MemoryLeases
from eshkol_marking.session.team.members import Team
from marking.helpers import SCALE, refused
from marking.leases import LeasesContract
from samples import ENGLISH, read_csv, write_csv

PEOPLE = [Person("Lead", "Lead", "lead"), *(Person(name, name, "marker") for name in "ABC")]


class TestMemoryLeases(LeasesContract):
    @pytest.fixture
    def leases(self):
        return MemoryLeases()


class Course:
    def __init__(self, open_file, path, **setup):
        self.now, self.path, self._open = 0, path, open_file
        self.leases = MemoryLeases(lambda: self.now)
        self.session = open_file(path, **(setup or {"scale": SCALE}))
        self.session.record.keep()

    @property
    def question(self):
        return self.session.questions[0]

    def replica(self):
        return self._open(self.path)

    def __getitem__(self, name):
        return self.team(name, self.session)

    def team(self, name, session):
        return Team(session, next(p for p in PEOPLE if p.id == name), PEOPLE, self.leases)

    def on(self, name, index, session=None):
        """What a page sends with a mark on this answer's card."""
        team = self.team(name, session or self.session)
        question = team.session.questions[0]
        ticket = cards.ticket(team, cards.key_of(question, index))
        return team, ticket, cards.scheme_of(question.work())

    def give(self, name, index, *score, **items):
        return giving.give(*self.on(name, index), *score, **items)

    def said(self, index):
        wording = cards.wording_of(self.question, self.question.work(), index)
        given = filter(None, [wording.mark, *wording.seconds.values()])
        return [(mark.marker, mark.score) for mark in given]

    def disputed(self):
        return self.question.disputed(self.question.work())


@pytest.fixture
def course(open_file, small):
    return Course(open_file, small)


@pytest.fixture
def two_questions(tmp_path):
    rows = read_csv(ENGLISH)[:24]
    both = [
        {"id": f"s{n}", "question": name, "answer": row["answer"]}
        for name in ("one", "two")
        for n, row in enumerate(rows)
    ]
    return write_csv(tmp_path / "exam.csv", both)


def test_each_wording_is_open_for_one_person_and_comes_back_when_she_walks_away(course):
    first = {name: dealing.deal(course[name]) for name in "ABC"}
    assert len({card.key for card in first.values()}) == 3
    assert dealing.deal(course["A"]).key == first["A"].key  # as after a reload
    assert len({cards.key_of(course.question, index) for index in (1, 2, 3)}) == 1

    tickets = {name: cards.ticket(course[name], first[name].key) for name in "AB"}
    course.now += cards.LEASE_SECONDS - 1
    assert dealing.stay(course["A"], tickets["A"])
    course.now += 2
    assert dealing.deal(course["Lead"], again=first["A"].key).key != first["A"].key
    assert dealing.deal(course["Lead"], again=first["B"].key).key == first["B"].key
    assert not dealing.stay(course["B"], tickets["B"])


def test_an_answer_marked_on_another_replica_is_not_dealt_from_an_older_state(course):
    other = course.replica()
    card = dealing.deal(course["A"])
    with other.record.snapshot():
        course.give("A", card.task.index, 1)
        course.leases.release("A")
        found = dealing.deal(course.team("Lead", other), again=card.key)
    assert (found.key, found.kind) != (card.key, "first")


def test_a_late_mark_stands_beside_a_colleagues_and_a_repeated_one_adds_nothing(course):
    course.give("A", 1, 0)
    course.give("B", 3, 1)
    revision = course.session.revision()
    course.give("A", 1, 0)
    course.give("B", 3, 1)
    assert course.said(2) == [("A", 0), ("B", 1)]
    assert course.session.revision() == revision


def test_two_replicas_that_save_at_once_lose_neither_mark(course, monkeypatch):
    other, store = course.replica(), course.session.record.store
    append = store.append

    def beaten(actions, revision):
        monkeypatch.setattr(store, "append", append)
        giving.give(*course.on("B", 2, other), 2)
        return append(actions, revision)

    monkeypatch.setattr(store, "append", beaten)
    course.give("A", 1, 0)
    assert course.said(1) == [("B", 2), ("A", 0)]


def test_a_marker_cannot_mark_what_she_was_not_dealt(course):
    _, ticket, scale = course.on("A", 0)
    for forged in (ticket, ticket.partition(".")[0]):
        with refused("team_answer_gone"):
            giving.give(course["B"], forged, scale, 2)
    dealt = dealing.deal(course["B"]).key
    friends = next(key for i in (0, 4) if (key := cards.key_of(course.question, i)) != dealt)
    assert dealing.deal(course["B"], again=friends, skipped=[dealt]).key == dealt


def test_markers_start_on_the_same_few_and_see_where_they_differed(course):
    assert dealing.lacking(course["Lead"]) == {course.question.name: 3}
    for index, score in [(0, 2), (6, 2), (4, 2), (5, 0)]:
        course.give("Lead", index, score)
    assert dealing.lacking(course["Lead"]) == {}
    for name in "AB":
        seen = []
        while (card := dealing.deal(course[name])).kind == "start":
            seen.append((card.task.index, course.give(name, card.task.index, 2).is_same))
        assert seen == [(0, True), (5, False), (6, True)]
    # Having seen the lead's mark, she cannot change hers.
    assert course.give("A", 5, 0).hers.score == 2
    assert giving.undoable(course["A"]) is None
    assert (course.disputed(), grade(course.question).grades.answers[5].score) == ({}, 0)


def test_one_mark_in_ten_is_given_again_by_another_person(open_file, tmp_path):
    rows = [{"id": f"s{n}", "answer": f"answer {n}"} for n in range(40)]
    course = Course(open_file, write_csv(tmp_path / "many.csv", rows))
    for index in range(40):
        course.give("AB"[index % 2], index, 1)
    owed = twice.to_check(course.question, course.question.work())
    assert Counter(wording.mark.marker for wording in owed) == {"A": 2, "B": 2}
    for name in "AB":
        while card := dealing.deal(course[name]):
            assert card.kind == "check"
            course.give(name, card.task.index, 1)
    assert [len(course.said(course.question.index[w.answer])) for w in owed] == [2] * 4
    assert (dealing.deal(course["C"]), course.disputed()) == (None, {})


@pytest.mark.parametrize("dispute", ["markers_differ", "referred"])
def test_a_dispute_is_neither_settled_nor_released_until_the_leads_mark(course, dispute):
    for index in (0, 4, 5, 6, 7):
        course.give("Lead", index, 2 * (index in (0, 4, 6)))
    if dispute == "referred":
        giving.ask_lead(*course.on("A", 1)[:2], "Half right?")
    else:
        course.give("A", 1, 0)
        course.give("B", 1, 1)

    def kept_back():
        now = exam.standing(course.session)
        ready = releases.ready(now, include_unreviewed=True)
        assert not any(exam.is_settled(now, s) for s in now.students if s not in ready)
        return [student.id for student in now.students if student not in ready]

    assert kept_back() == ["s1", "s2", "s3"]
    assert dealing.deal(course["C"]) is None
    # On a laptop too, where she has downloaded the marks file.
    assert [(t.index, t.reasons) for _, t in exam.next_up(course.replica())] == [(1, [dispute])]
    card = dealing.deal(course["Lead"])
    assert (card.kind, card.task.index) == ("final", 1)
    giving.settle(*course.on("Lead", 1), 2)
    assert kept_back() == []
    assert [a.score for a in grade(course.question).grades.answers[1:4]] == [2, 2, 2]

    with acting_as("Lead"):
        history.undo(course.session, history.latest(course.session)[0].number)
    assert course.disputed() == dict.fromkeys((1, 2, 3), dispute)


def test_the_leads_mark_from_any_view_is_final_and_keeps_the_markers(course):
    course.give("A", 1, 0)
    course.give("B", 1, 1)
    with acting_as("Lead"):
        marks.give(course.question, 3, 2)
    course.give("A", 1, 1)
    assert sorted(course.said(1)) == [("A", 0), ("B", 1), ("Lead", 2)]
    assert course.disputed() == {}


def test_a_marker_undoes_only_her_own_latest_and_not_after_the_lead(course):
    course.give("A", 0, 2)
    course.give("A", 4, 0)
    course.give("B", 5, 0)
    with refused("team_cannot_undo"):
        giving.undo(course["A"], giving.undoable(course["B"]).number)
    giving.undo(course["A"], giving.undoable(course["A"]).number)
    assert (course.said(4), course.said(5)) == ([], [("B", 0)])
    assert dealing.deal(course["A"]).task.index == 4
    course.give("A", 4, 1)
    giving.settle(*course.on("Lead", 4), 2)
    assert giving.undoable(course["A"]) is None


def test_a_marker_cannot_move_a_released_score(course):
    course.give("A", 0, 2)
    releases.release(course.session, include_unreviewed=True)
    for index in (0, 4):
        with refused("team_released"):
            course.give("A", index, 0)
    assert giving.undoable(course["A"]) is None


def test_a_new_scale_carries_every_mark_and_refuses_a_card_of_the_old_one(course):
    course.give("A", 1, 1)
    course.give("B", 1, 2)
    card = course.on("C", 0)
    scheme.set_scale(course.question, "0-4", "proportion")
    assert course.said(1) == [("A", 2), ("B", 4)]
    with refused("team_scoring_changed"):
        giving.give(*card, 2)


def test_markers_judge_a_new_item_and_it_settles_no_difference(open_file, small):
    course = Course(open_file, small, rubric={"tilt": 1})
    course.give("A", 0, rubric=["tilt"])
    course.give("B", 0, rubric=["tilt"])
    course.give("A", 4, rubric=["tilt"])
    course.give("B", 4, rubric=[])
    scheme.set_rubric(course.question, [("axis", 1), ("light", 1)], {"tilt": "axis"})
    card = dealing.deal(course["C"])
    assert (card.task.index, card.task.items) == (0, ["light"])
    giving.judge(*course.on("C", 0), ["light"], ["light"])
    marks.judge_items(course.question, [4], {"light": False})
    assert (course.said(0)[0], course.disputed()) == (("A", 2), {4: "markers_differ"})


def test_a_dispute_and_an_open_card_follow_a_download_with_other_ids(course):
    course.give("A", 1, 0)
    course.give("B", 1, 1)
    giving.ask_lead(*course.on("A", 4)[:2])
    _, *card = course.on("C", 5)
    rows = [row | {"id": f"t{n}", "was": row["id"]} for n, row in enumerate(read_csv(course.path))]
    write_csv(course.path, rows[::-1])
    course.session = course.replica()
    giving.give(course["C"], *card, 0)
    assert course.disputed() == {5: "referred"} | dict.fromkeys((6, 7, 8), "markers_differ")
    assert course.said(4) == [("C", 0)]


def test_erasing_a_student_leaves_the_dispute_with_those_who_wrote_the_same(course):
    course.give("A", 1, 0)
    course.give("B", 1, 1)
    giving.ask_lead(*course.on("A", 4)[:2], "Is this Pupil E's?")
    for student in ("s1", "s4"):
        erasing.forget(course.session, erasing.find(course.session, student))
        course.session = course.replica()
    content = json.dumps(json.loads(encoded(course.session.record.store.read())))
    assert not any(sign in content for sign in (':s1"', ':s4"', "Pupil E"))
    assert course.said(1) == [("A", 0), ("B", 1)]
    assert course.disputed() == dict.fromkeys((1, 2), "markers_differ")


def test_markers_spread_over_the_questions_unless_they_are_assigned(open_file, two_questions):
    course = Course(open_file, two_questions)
    assert {dealing.deal(course[name]).question.name for name in "AB"} == {"one", "two"}
    for name in "ABC":
        members.assign(course["Lead"], name, ["two"])
    assert {dealing.deal(course[name]).question.name for name in "ABC"} == {"two"}
    assert [question.name for question in members.unassigned(course["Lead"])] == ["one"]


def test_a_harsh_markers_doubtful_marks_wait_for_another_person(open_file, tmp_path):
    rows = [row for row in read_csv(ENGLISH) if row["mark"]]
    truth = [float(row["mark"]) for row in rows]
    rows = [{"id": row["id"], "answer": row["answer"]} for row in rows]
    course = Course(open_file, write_csv(tmp_path / "class.csv", rows))
    for index, score in enumerate(truth):
        if index < 17:
            course.give("Lead", index, score)
            course.give("B", index, score)
        course.give("A", index, max(score - 1, 0))
    lead, harsh, fair = figures.of(course.session)
    assert (lead.is_lead, harsh.leaning, fair.leaning) == (True, "harsh", None)
    assert harsh.severity.high < 0
    assert (fair.count, fair.agreed) == (fair.compared, fair.compared)

    [warning] = figures.warnings(exam.standing(course.session))
    assert (warning.code, warning.fields["marker"]) == ("team_harsh", "A")
    assert figures.send_back(course.session, "A") == harsh.doubtful > 0
    assert figures.warnings(exam.standing(course.session)) == []
    assert set(course.disputed().values()) == {"sent_back"}
    assert dealing.deal(course["A"]) is None
    while card := dealing.deal(course["B"]):
        course.give("B", card.task.index, truth[card.task.index])
    assert set(course.disputed().values()) == {"markers_differ"}


def test_one_teacher_has_no_figures(course):
    marks.give(course.question, 0, 2)
    assert figures.of(course.session) == []
