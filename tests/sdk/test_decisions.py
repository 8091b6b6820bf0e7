"""What the teacher decides stays on the answers that she named."""

from collections import Counter

import numpy as np
import pytest

from eshkol import InputError
from eshkol.simulation import reveal
from samples import ENGLISH, scored

TEXTS, TRUTH = scored(ENGLISH)
COMMONEST = Counter(filter(None, TEXTS)).most_common(1)[0][0]
TWINS = [index for index, text in enumerate(TEXTS) if text == COMMONEST]
BLANKS = [index for index, text in enumerate(TEXTS) if not text]
DISTANCE = [i for i, text in enumerate(TEXTS) if "closer" in text and TRUTH[i] == 0]
PARTS = {
    "The axis is tilted, so the light is more direct.": ["tilt", "light"],
    "The tilt of the axis makes the light more direct.": ["tilt", "light"],
    "The axis is tilted.": ["tilt"],
    "Because of the tilt of the axis.": ["tilt"],
    "The light is more direct.": ["light"],
    "We are closer to the sun.": [],
    "": [],
}


def readers(question, words):
    return [i for i, answer in enumerate(question.grade().answers) if words in answer.feedback]


def seen(grades):
    return [(answer.score, answer.feedback) for answer in grades.answers]


def differing(before, after):
    return [i for i, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]]


@pytest.fixture
def rubric(client):
    question = client.question(PARTS, rubric=["tilt", "light"])
    for index, met in enumerate(list(PARTS.values())[:-1]):
        question.mark(index, rubric=met)
    return question


def test_a_kept_groups_feedback_stays_with_its_members(marked):
    question, members = marked(5), DISTANCE[:4]
    question.keep_group(members, name="Distance", feedback="Why is July cold in Chile?")
    assert readers(question, "Chile") == members
    reveal(question, TRUTH, 25)
    question.add([TEXTS[index] for index in DISTANCE])
    question.mark(members[0], 2)
    assert readers(question, "Chile") == members


def test_a_member_whose_score_changes_is_put_before_her_alone(marked):
    question, members = marked(), DISTANCE[:4]
    question.grade()
    question.keep_group(members, name="Distance", feedback="Why is July cold in Chile?")
    question.mark(members[1], 2, alone=True)
    grades = question.grade()
    assert grades.kept_groups["Distance"].changed == [members[1]]
    assert [i for i, a in enumerate(grades.answers) if "feedback" in a.review_reasons] == members[
        1:2
    ]
    question.keep_group(members, name="Distance")  # she has seen it, and lets it stand
    assert not question.grade().answers[members[1]].needs_review
    assert readers(question, "Chile") == members


def test_proposed_members_get_nothing_and_refused_ones_are_not_proposed_again(marked):
    question = marked()
    key = question.keep_group(DISTANCE[:3], feedback="Why is July cold in Chile?")
    [late] = question.add([TEXTS[DISTANCE[0]]])
    proposed = question.grade().kept_groups[key].proposed
    assert late in proposed[:4]
    assert readers(question, "Chile") == DISTANCE[:3]
    question.keep_group(DISTANCE[:3], key=key, refused=proposed[:2])
    assert not set(proposed[:2]) & set(question.grade().kept_groups[key].proposed)
    question.keep_group([], key=key)
    assert readers(question, "Chile") == []


@pytest.mark.parametrize("index", [TWINS[0], BLANKS[0]])
def test_a_comment_and_a_lone_mark_reach_one_student(marked, index):
    question = marked()
    question.mark(TWINS[0], 0, feedback="Think of the tilt.")
    before = seen(question.grade())
    question.comment(index, "Appeal accepted.")
    question.mark(index, 2, alone=True)
    grades = question.grade()
    assert differing(before, seen(grades)) == [index]
    answer = grades.answers[index]
    assert (answer.score, answer.source, answer.feedback) == (2, "teacher", "Appeal accepted.")
    assert not any("conflict" in answer.review_reasons for answer in grades.answers)


def test_an_answer_marked_alone_is_not_suggested_but_its_equals_are(client):
    question = client.question(["tilt", "tilt", "sun"], scale=[0, 1])
    question.mark(0, 1, alone=True)
    question.mark(2, 0, alone=True)
    assert question.suggest(5) == [1]


def test_the_four_kinds_join_in_order(rubric):
    rubric.profile_feedback(met=["tilt"], missed=["light"], feedback="Nearly there.")
    rubric.item_feedback("light", "What does the tilt do?")
    rubric.keep_group([2], feedback="Too short.")
    rubric.comment(2, "See me.")
    answers = rubric.grade().answers
    assert answers[2].feedback == "See me.\n\nToo short.\n\nWhat does the tilt do?\n\nNearly there."
    assert answers[2].comment == "See me."
    assert readers(rubric, "What does") == [2, 3, 5, 6]
    assert readers(rubric, "Nearly") == [2, 3]
    rubric.mark(3, rubric=["tilt", "light"])
    assert readers(rubric, "Nearly") == [2]


def test_an_item_that_she_has_not_judged_is_unknown(rubric):
    rubric.mark(1, rubric=["tilt"], judged=["tilt"])
    answer = rubric.grade().answers[1]
    assert (answer.source, answer.judged) == ("predicted", ["tilt"])
    assert "unjudged" in answer.review_reasons
    assert answer.rubric == ["tilt", "light"]


@pytest.mark.parametrize(
    ("act", "code"),
    [
        (lambda q: q.comment(99, "x"), "bad_input"),
        (lambda q: q.keep_group(["nobody"]), "unknown_answer"),
        (lambda q: q.item_feedback("heat", "x"), "unknown_item"),
        (lambda q: q.profile_feedback(met=["tilt"], missed=["tilt"], feedback="x"), "bad_profile"),
        (lambda q: q.mark(0, 1, judged=["tilt"]), "no_judged"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(rubric, act, code):
    before = rubric.grade()
    with pytest.raises(InputError) as refusal:
        act(rubric)
    assert refusal.value.code == code
    assert rubric.grade() == before


def test_alike_answers_are_open_and_share_a_predicted_score(marked):
    question = marked(10)
    answers = question.grade().answers
    first = next(index for index in DISTANCE if answers[index].source == "predicted")
    alike = question.suggest(20, like=first)
    assert TEXTS[alike[0]] == TEXTS[first]
    assert 3 <= len(alike) <= 20
    assert {(answers[i].score, answers[i].source) for i in alike} == {
        (answers[first].score, "predicted")
    }
    assert marked(0).suggest(3, like=first)[0] == alike[0]
    assert question.suggest(3, like=BLANKS[0]) == []


@pytest.mark.parametrize(
    "slip",
    [
        lambda question: question.keep_group("17", feedback="For 17."),
        lambda question: question.keep_group([True, False], feedback="A mask."),
        lambda question: question.keep_group([1], refused="23"),
        lambda question: question.release("25"),
        lambda question: question.add(["a", "b"], attachments=np.array([False, True])),
        lambda question: question.add(["a", "b"], opinions={1: 2.0, 0: 0.0}),
    ],
)
def test_an_argument_of_the_wrong_shape_names_no_student(client, slip):
    with pytest.raises(InputError):
        slip(client.question(TEXTS, scale=[0, 1, 2]))


def test_the_blanks_feedback_reaches_late_blanks_and_nobody_else(rubric):
    rubric.blank_feedback("Come and see me.")
    late, drawn, credited = rubric.add(["", "", ""], attachments=[1])
    rubric.mark(credited, rubric=["tilt"], alone=True)
    assert readers(rubric, "Come and see me.") == [list(PARTS).index(""), late]
    assert rubric.grade().answers[drawn].needs_review
    assert [a.feedback for a in rubric.score(["", "The axis is tilted."])] == [
        "Come and see me.",
        "",
    ]


def test_a_member_comes_back_when_its_items_change_at_the_same_total(client, rubric):
    key = rubric.keep_group([2, 3], feedback="You left out the light.")
    rubric.mark(2, rubric=["light"])
    for question in (rubric, client.loads(rubric.dumps())):
        grades = question.grade()
        assert grades.kept_groups[key].changed == [2]
        assert grades.answers[2].review_reasons == ["feedback"]
    rubric.keep_group([2, 3], key=key)
    assert rubric.grade().kept_groups[key].changed == []


def test_a_marks_feedback_is_that_students_comment(marked):
    question = marked()
    question.mark(TWINS[0], 0, feedback="Think of the tilt.")
    question.comment(TWINS[0], "See me.")
    assert readers(question, "Think of the tilt.") == TWINS[:1]
    assert question.grade().answers[TWINS[0]].comment == "See me.\n\nThink of the tilt."
    assert question.score([COMMONEST])[0].feedback == ""
    question.mark(TWINS[0], 2, alone=True)
    assert question.grade().answers[TWINS[0]].feedback == "See me."
