from dataclasses import replace

import pytest

from eshkol import InputError
from eshkol.results import Release, Released
from eshkol.simulation import reveal
from eshkol_common.hashing import text_hash
from sdk.test_decisions import DISTANCE, PARTS, TEXTS, TRUTH, TWINS, differing, seen


def released(marked, count=5):
    question = marked(count)
    question.mark(DISTANCE[0], 0, feedback="Why is July cold in Chile?")
    before = question.grade()
    return question, before, question.release()


def test_a_release_stores_what_was_given_and_what_made_it(marked):
    question, before, release = released(marked)
    given = [(a.score, a.feedback, a.source) for a in release.answers.values()]
    assert given == [(a.score, a.feedback, a.source) for a in before.answers]
    assert release.version
    assert "MiniLM" in release.model.name
    assert question.release().answers == {}
    assert len(question.releases) == 1


def test_an_appeal_changes_that_student_alone(marked):
    question, before, _ = released(marked)
    question.mark(TWINS[0], 1 if before.answers[TWINS[0]].score != 1 else 2, feedback="Fair.")
    after = question.grade()
    assert differing(seen(before), seen(after)) == TWINS[:1]
    assert set(TWINS[1:]) <= set(after.doubted)
    assert list(question.release().answers) == TWINS[:1]


def test_later_marks_and_late_answers_move_nobody_and_doubts_are_listed(marked):
    question, before, _ = released(marked)
    late = question.add(TEXTS[:10])
    marks = reveal(question, TRUTH + TRUTH[:10], 30)
    after = question.grade()
    assert set(differing(seen(before), seen(after))) <= set(marks)
    assert not any(after.answers[index].released for index in late)
    assert after.doubted
    right = [TRUTH[index] == score for index, score in after.doubted.items()]
    assert sum(right) > len(right) / 2
    assert set(late) <= set(question.release().answers) <= {*late, *marks}


def test_a_released_prediction_is_no_mark(marked):
    question, before, _ = released(marked)
    assert [a.source for a in question.grade().answers] == [a.source for a in before.answers]
    unreleased = marked(5)
    unreleased.mark(DISTANCE[0], 0)
    assert question.suggest(5) == unreleased.suggest(5)


def test_her_own_edits_reach_a_released_student(marked):
    question, before, _ = released(marked)
    question.comment(DISTANCE[1], "See me.")
    after = question.grade()
    assert differing(seen(before), seen(after)) == [DISTANCE[1]]
    assert after.answers[DISTANCE[1]].feedback.endswith(before.answers[DISTANCE[1]].feedback)


def test_a_stored_release_holds_in_another_process(marked):
    question, before, release = released(marked)
    again = marked(35)
    again.mark(DISTANCE[0], 0, feedback="Why is July cold in Chile?")
    again.add_release(release)
    assert again.releases == question.releases
    changed = differing(seen(before), seen(after := again.grade()))
    assert {after.answers[index].source for index in changed} <= {"teacher"}


def test_a_mark_on_an_equal_answer_lifts_a_released_flag_only_if_it_agrees(marked):
    question = marked(4)
    for index in TWINS:
        question.withdraw(index)
    question.grade(target=1)
    score = question.release().answers[TWINS[0]].score
    for given, reasons in (((score + 1) % 3, ["uncertain"]), (score, [])):
        question.mark(TWINS[1], given, marker="m1")
        answer = question.grade().answers[TWINS[0]]
        assert (answer.score, answer.source, answer.marker) == (score, "predicted", "")
        assert answer.review_reasons[:1] == reasons


def test_feedback_that_an_earlier_release_carried_stays_while_the_score_does(marked):
    question, (first, second, third) = marked(5), DISTANCE[1:4]
    words = {"feedback": "Chile?", "carried_feedback": "Chile?", "feedback_from": first}
    given = Released(0, "predicted", **words)
    question.add_release(Release({first: given, second: given, third: given}))
    question.mark(third, 2)
    question.comment(second, "See me.")
    for _ in range(2):
        answers = question.grade().answers
        assert [answers[i].feedback for i in DISTANCE[1:4]] == ["", "See me.\n\nChile?", ""]
        question.release()


def with_rubric(client, items):
    """All but the first answer are marked on `tilt` and `light`, and a copy of it is not."""
    question = client.question([*PARTS, "The axis is tilted, the light more direct."], rubric=items)
    for index, met in enumerate(PARTS.values()):
        named = [items[("tilt", "light").index(item)] for item in met]
        question.mark(index, rubric=named, judged=items[:2])
    return question


def test_an_appeal_on_one_item_changes_that_item(client):
    question, last = with_rubric(client, ["tilt", "light"]), len(PARTS)
    assert question.release().answers[last].rubric == ["tilt", "light"]
    question.mark(last, rubric=[], judged=["light"], alone=True)
    answer = question.grade().answers[last]
    assert (answer.score, answer.rubric, answer.released) == (1, ["tilt"], False)
    assert list(question.release().answers) == [last]
    assert question.grade().answers[last].score == 1


def test_a_changed_rubric_never_moves_a_release_in_silence(client):
    release = with_rubric(client, ["tilt", "light"]).release()
    longer = with_rubric(client, ["tilt", "light", "days"])
    longer.item_feedback("days", "And the length of the day?")
    longer.add_release(release)
    shown = [(a.score, a.feedback) for a in longer.grade().answers]
    assert shown.pop(list(PARTS).index("")) == (0, "And the length of the day?")
    assert shown == [(score, "") for score in (2, 2, 1, 1, 1, 0, 2)]
    renamed = with_rubric(client, ["axis", "light"])
    renamed.add_release(replace(release, answers={len(PARTS): release.answers[len(PARTS)]}))
    with pytest.raises(InputError, match=r"release of answer '7' names 'tilt'"):
        renamed.grade()


def resubmitted(client, question, release, index, text):
    """The same class, marks and release, with one answer's text replaced."""
    again = client.question([*TEXTS[:index], text, *TEXTS[index + 1 :]], scale=[0, 1, 2])
    for place, answer in enumerate(question.grade().answers):
        if answer.source == "teacher":
            again.mark(place, answer.score)
    again.add_release(release)
    return again


def full_credit(release, source):
    given = release.answers.items()
    return next(i for i, a in given if (a.score, a.source, a.review_reasons) == (2, source, []))


@pytest.mark.parametrize("source", ["predicted", "teacher"])
def test_a_changed_answer_never_keeps_its_released_score_unflagged(client, marked, source):
    question, _, release = released(marked, 35)
    index = full_credit(release, source)
    assert release.answers[index].text_hash == text_hash(TEXTS[index])
    again = resubmitted(client, question, release, index, "banana")
    grades = again.grade()
    assert [i for i, a in enumerate(grades.answers) if "changed" in a.review_reasons] == [index]
    assert index in grades.queue
    assert not grades.answers[index].released
    again.mark(index, 0)
    assert not again.grade().answers[index].needs_review
    assert again.release().answers[index].text_hash == text_hash("banana")


def test_a_mark_that_stands_for_the_new_text_is_confirmed_by_releasing_it(client, marked):
    question, _, release = released(marked, 35)
    index = full_credit(release, "teacher")
    again = resubmitted(client, question, release, index, TEXTS[index] + " That is why.")
    assert again.grade().answers[index].review_reasons == ["changed"]
    again.release([index])
    answer = again.grade().answers[index]
    assert (answer.score, answer.released, answer.needs_review) == (2, True, False)


def test_new_spacing_is_no_change_and_an_emptied_answer_is_a_blank(client, marked):
    question, _, release = released(marked, 35)
    index = full_credit(release, "predicted")
    for text, expected in ((f"  {TEXTS[index]}\n", (2, True, False)), ("", (0, False, False))):
        answer = resubmitted(client, question, release, index, text).grade().answers[index]
        assert (answer.score, answer.released, answer.needs_review) == expected


def test_a_release_with_no_hash_holds_but_vouches_for_nothing(client, marked):
    question, before, release = released(marked, 35)
    index = full_credit(release, "predicted")
    bare = {i: replace(given, text_hash="") for i, given in release.answers.items()}
    again = resubmitted(client, question, replace(release, answers=bare), index, "banana")
    after = again.grade()
    assert [a.score for a in after.answers] == [a.score for a in before.answers]
    assert after.answers[index].needs_review
    assert sum("changed" in answer.review_reasons for answer in after.answers) < len(TEXTS) / 10
