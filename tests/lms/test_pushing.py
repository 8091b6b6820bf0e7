"""A push writes what was released, once, and over nobody's work."""

import json

import pytest

from eshkol_marking.session import erasing, exam, gradebooks, history, marks, scheme
from lms.stand_in import TOKEN, Reply
from marking.helpers import refused

FEEDBACK = "If a<b & b<c, say <b>so</b> &amp; stop.\nכל הכבוד"
ESCAPED = "If a&lt;b &amp; b&lt;c, say &lt;b&gt;so&lt;/b&gt; &amp;amp; stop."


class Place:
    """One of the four kinds, with how to read a student's mark there and to change it."""

    def __init__(self, request):
        self.kind = request.param
        self.lms = request.getfixturevalue(self.kind.split()[0])
        self.url = self.lms.quiz_url if "quiz" in self.kind else self.lms.assignment_url
        self.half = 2.5 if "quiz" in self.kind else 5

    def has(self, user):
        if self.kind == "canvas quiz":
            given = self.lms.given(user, 501)
            is_marked = given["correct"] != "undefined"
            return given["points"] if is_marked else None, given.get("more_comments", "")
        if self.kind == "canvas assignment":
            own = self.lms.essays[user]
            said = "|".join(comment["comment"] for comment in own["submission_comments"])
            return own["score"], said.replace("\u2060", "")
        if self.kind == "moodle quiz":
            return self.lms.given(user)["mark"], self.lms.given(user)["comment"]
        return self.lms.grades.get(user, (None, ""))

    def set(self, user, score, comment=""):
        if self.kind == "canvas quiz":
            self.lms.given(user, 501).update(points=score, correct="defined", more_comments=comment)
        elif self.kind == "canvas assignment":
            self.lms.essays[user]["score"] = score
            if comment:
                self.lms.comment(user, comment)
        elif self.kind == "moodle quiz":
            self.lms.mark(user, score, comment)
        else:
            self.lms.grades[user] = score, comment

    def again(self, user, text):
        if "assignment" in self.kind:
            self.lms.hand_in(user, text)
        else:
            self.lms.take(user, {501: text} if "canvas" in self.kind else (501, text))


@pytest.fixture(params=["canvas quiz", "canvas assignment", "moodle quiz", "moodle assignment"])
def place(request):
    return Place(request)


def test_the_way_round_sends_only_what_differs(place, teacher):
    place.set(3, 1, "A colleague's words")
    her = teacher(place.url)
    her.pull()
    her.mark_all()
    her.mark(1, 2, FEEDBACK)
    assert (her.push(), place.lms.writes) == ({}, [])
    her.release()
    assert (her.push(), her.arrived) == ({}, 3)
    assert {"lms_replaces", "lms_rescaled", "lms_seen_at_once"} < set(her.notices)
    score, comment = place.has(1)
    assert score == 2 * place.half
    assert comment == FEEDBACK if "canvas" in place.kind else ESCAPED in comment
    assert [place.has(2), place.has(3)] == [(place.half, ""), (place.half, "A colleague's words")]

    place.lms.writes.clear()
    assert (her.push(), place.lms.writes) == ({}, [])
    her.mark(1, 0, "Think again.")
    assert (her.push(), place.lms.writes) == ({"1": "remarked"}, [])
    assert "lms_changed_since_release" in her.notices
    her.release()
    assert (her.push(), her.arrived) == ({}, 1)
    assert place.has(1)[0] == 0
    assert "Think again." in place.has(1)[1]
    assert "If a" not in place.has(1)[1]
    her.mark(1, comment="")
    her.release()
    assert (her.push(), place.has(1)) == ({}, (0, ""))
    assert TOKEN not in her.session.marks_file.read_text("utf-8")


def test_a_colleagues_mark_stays_unless_she_says(place, teacher):
    her = teacher(place.url).ready()
    place.set(1, 4)
    her.pull()  # which does not make it hers to overwrite
    plan = her.plan()
    place.set(2, 4)
    assert her.push(plan) == {"1": "changed", "2": "changed"}
    place.set(3, 4)
    assert her.push() == dict.fromkeys("123", "changed")
    plan = her.plan(replace_changed=True)
    place.set(3, 3)  # not the mark that she agreed to replace
    assert her.push(plan) == {"3": "changed"}
    assert [place.has(user)[0] for user in (1, 2, 3)] == [place.half, place.half, 3]


def test_a_newer_attempt_waits_for_its_own_mark(place, teacher):
    her = teacher(place.url).ready()
    place.again(1, "I now think otherwise.")
    plan = her.plan(replace_changed=True)
    place.again(2, "So do I.")
    assert her.push(plan) == {"1": "newer", "2": "newer"}
    place.again(4, "Sorry that it is late.")
    her.pull()
    assert (her.push(), her.arrived) == ({}, 0)
    her.mark(1, 2)
    her.mark(2, 0)
    her.mark(4, 2)
    her.release()
    assert (her.push(), her.arrived) == ({}, 3)
    assert [place.has(n)[0] / place.half for n in (1, 2, 3, 4)] == [2, 0, 1, 2]


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_push_that_was_cut_off_carries_on(place, teacher, when):
    """The second write is lost on its way there, or its reply on the way back."""
    her = teacher(place.url)
    her.pull()
    for user in (1, 2, 3):
        her.mark(user, 1, "First words.")
    her.release()

    def cut(request):
        is_write = request.method == "PUT" or b"save" in request.body
        return is_write and len(place.lms.writes) == 1 + (when == "after") and Reply(status=0)

    setattr(place.lms, when, cut)
    with refused("lms_silent"):
        her.push()
    setattr(place.lms, when, lambda request: None)
    her.mark(2, 2, "Second words.")
    her.release()
    her.pull()
    assert (her.push(), her.arrived) == ({}, 2)
    assert [place.has(n)[0] / place.half for n in (1, 2, 3)] == [1, 2, 1]
    assert [place.has(n)[1].count("words.") for n in (1, 2, 3)] == [1, 1, 1]
    assert "Second" in place.has(2)[1]
    assert not any(sent.over for sent in her.session.questions[0].work().sent.values())


def test_a_write_that_is_dropped_in_silence_is_listed(place, teacher):
    her = teacher(place.url).ready()
    said = Reply({"status": "saved"} if place.kind == "moodle quiz" else None)
    place.lms.before = lambda r: (r.method == "PUT" or b"save" in r.body) and said
    assert (her.push(), her.arrived) == (dict.fromkeys("123", "lost"), 0)
    place.lms.before = lambda request: None
    assert (her.push(), her.arrived) == ({}, 3)


def test_fudge_points_do_not_count_twice(canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    canvas.type_total(1, 2.5)
    assert (her.push(), canvas.kept(1)) == ({"1": "fudge"}, 2.5)
    assert canvas.given(1, 501)["correct"] == "undefined"
    assert (her.push(fudge="clear"), canvas.kept(1)) == ({}, 2.5)
    assert canvas.given(1, 501)["points"] == 2.5
    canvas.type_total(2, 3)
    her.mark(2, 2)
    her.release()
    assert (her.push(fudge="keep"), canvas.kept(2)) == ({}, 5.5)


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_a_version_is_not_taken_for_an_attempt(canvas, teacher, is_anonymous):
    canvas.assignments[30] |= {"anonymous_grading": is_anonymous, "post_manually": True}
    canvas.keeps = "keep_highest"
    canvas.regrade(1)
    canvas.take(1, {501: "A second try"})
    canvas.given(2, 501)["points"] = 5
    canvas.take(2, {501: "A worse try"})
    her = teacher(canvas.quiz_url).ready()
    assert her.push() == {"2": "other_attempt"} | ({"1": "no_version"} if is_anonymous else {})
    assert [canvas.given(1, 501, n)["points"] for n in range(3)] == [
        0,
        0,
        0 if is_anonymous else 2.5,
    ]
    assert [canvas.given(2, 501, n)["points"] for n in range(2)] == [5, 2.5]
    assert "lms_seen_later" in her.notices
    assert "lms_seen_at_once" not in her.notices
    assert ("Pupil" in her.path.read_text("utf-8")) != is_anonymous


def test_each_attempt_has_its_own_maximum_and_short_answers_stay(canvas, teacher):
    canvas.ask(502, "Name our star.", 1, "short_answer_question")
    canvas.take(4, {501: "In a group", 502: "Sol"}, points=3)
    her = teacher(canvas.quiz_url).ready()
    assert her.push() == {}
    assert [canvas.given(4, number)["points"] for number in (501, 502)] == [1.5, 0]
    assert "lms_left_to_it" in her.notices
    her.mark(4, 2, question=1)
    her.release()
    assert (her.push(), canvas.kept(4)) == ({}, 4.5)


def test_she_is_told_if_a_total_has_gone_too(canvas, teacher, tmp_path):
    her = teacher(canvas.quiz_url).ready()
    gradebooks.write(her.session, tmp_path / "book.csv", "canvas")
    her.push()
    assert "lms_also_exported" in her.notices


def test_without_permission_it_stops_at_once(canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    canvas.may_grade = False
    with refused("lms_canvas_forbids"):
        her.push()
    assert sum(request.method == "PUT" for request in canvas.requests) == 1


def test_an_overridden_grade_in_moodle(moodle, teacher):
    moodle.fixed = {1}
    her = teacher(moodle.quiz_url).ready()
    moodle.given(2)["maxmark"] = 2
    assert her.push() == {"1": "overridden", "2": "edited"}
    her = teacher(moodle.assignment_url).ready()
    del moodle.essays[2]
    assert (her.push(), list(moodle.grades)) == ({"1": "locked", "2": "gone"}, [3])
    moodle.shows_gradebook = False
    assert her.push()["1"] == "lost"


def test_a_marking_workflow_keeps_its_states_and_hidden_comments(moodle, teacher):
    moodle.assignment["markingworkflow"] = 1
    moodle.states[2], moodle.grades[1] = "inreview", (-1, "Words that cannot be seen")
    her = teacher(moodle.assignment_url).ready()
    her.mark(2, comment="Good.")
    her.release()
    assert (her.push(), her.arrived) == ({"1": "changed"}, 2)
    assert "lms_seen_later" in her.notices
    assert moodle.states == {2: "inreview", 3: "notmarked"}
    assert (her.push(), len(moodle.writes)) == ({"1": "changed"}, 2)
    her.mark(2, 2)
    her.release()
    moodle.grades[2] = 5, "A reviewer's words"
    assert (her.push()["2"], moodle.grades[2]) == ("changed", (5, "A reviewer's words"))
    her.push(replace_changed=True)
    assert moodle.grades[2] == (10, '<div dir="ltr">Good.</div>')


@pytest.mark.parametrize("place", ["canvas assignment", "moodle assignment"], indirect=True)
def test_an_earlier_attempts_grade_is_not_taken_for_this_ones(place, teacher):
    place.set(1, place.half)
    place.lms.hand_in(1, "A second try", *[1] * ("moodle" in place.kind))
    her = teacher(place.url).ready()
    assert (her.push(), her.arrived) == ({}, 3)


def test_a_regrade_does_not_make_a_colleagues_mark_hers(moodle, teacher):
    her = teacher(moodle.quiz_url).ready()
    moodle.mark(1, 4)
    for user in (1, 2, 3):
        moodle.given(user)["questionid"] = 601
    her.pull()
    assert (her.push(), her.arrived) == ({"1": "changed"}, 2)


def test_a_new_scale_or_rubric_waits_for_a_release(canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    [question] = her.session.questions
    scheme.set_scale(question, "0-3", "proportion")
    assert (her.push(), canvas.writes) == (dict.fromkeys("123", "rescaled"), [])
    scheme.set_rubric(question, [("tilt", 1)], carry="again")
    for index in range(3):
        marks.give(question, index, rubric=["tilt"])
    her.release()  # of the same numbers as before
    assert [change.result.score for change in her.plan().changes] == [5, 5, 5]
    scheme.set_rubric(question, [("tilt", 1), ("orbit", 1)])
    assert (her.push(), canvas.writes) == (dict.fromkeys("123", "rescaled"), [])


def test_rough_scores_are_not_written(canvas, teacher):
    her = teacher(canvas.quiz_url)
    her.pull()
    exam.configure(her.session, boundaries=[1], sides_only=True)
    her.mark_all()
    her.release()
    with refused("lms_sides_only"):
        her.push()
    exam.configure(her.session, sides_only=False)
    assert (her.push(), canvas.writes) == ({}, [])


def test_what_she_was_not_shown_is_not_sent(canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    plan = her.plan()
    her.mark(1, 2)
    her.release()
    with refused("lms_plan_outdated"):
        her.push(plan)
    assert canvas.writes == []


def test_a_link_that_has_slipped_to_another_row_is_not_followed(canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    first, second, _ = (row.extra for row in her.session.source.rows)
    first["eshkol_lms"], second["eshkol_lms"] = second["eshkol_lms"], first["eshkol_lms"]
    assert (her.push(), her.arrived) == ({"1": "unlinked", "2": "unlinked"}, 1)


def test_what_was_sent_cannot_be_undone_but_is_erased(canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    assert history.latest(her.session)[0].code == "did_release"
    her.push()
    assert history.latest(her.session)[0].code != "did_release"
    student = erasing.find(her.session, "p2")
    [row] = student.rows.values()
    erasing.forget(her.session, student)
    assert row.id not in json.dumps(her.session.marks_file.read_text("utf-8"))
    her.pull()
    assert len(her.session.questions[0].work().sent) == 2
