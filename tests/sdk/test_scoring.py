"""New answers, scored by a question that was marked before they came."""

import pytest

from eshkol import Client, InputError, NotReadyError
from samples import ENGLISH, HEBREW, scored
from servers import Server

TEXTS, TRUTH = scored(ENGLISH)
CLASS, NEW = range(60), [i for i in range(60, len(TEXTS)) if TEXTS[i] not in TEXTS[:60]]
LATER = [TEXTS[index] for index in NEW]


def last_year(client):
    question = client.question(TEXTS[:60], scale=[0, 1, 2])
    for index in CLASS[::2]:
        question.mark(index, TRUTH[index])
    return question


@pytest.fixture
def question(client):
    return last_year(client)


def test_new_answers_are_scored_and_the_class_is_unchanged(question):
    before = question.grade()
    scores = question.score(LATER)
    assert sum(a.score == TRUTH[i] for a, i in zip(scores, NEW, strict=True)) > 0.7 * len(NEW)
    assert all(a.basis and set(a.basis) <= set(map(str, CLASS[::2])) for a in scores)
    assert (scores.version, scores.model) == (before.version, before.model)
    assert not scores.notices
    assert question.grade() == before


def test_a_result_does_not_depend_on_the_others_in_the_call(question):
    def result(answer):
        return answer.score, pytest.approx(answer.confidence, abs=0.002), answer.review_reasons

    texts, opinions = [*LATER[:6], LATER[0]], [2, None, 0, 1, 2, 0, 0]
    together = question.score(texts, opinions=opinions)
    for text, opinion, answer in zip(texts, opinions, together, strict=True):
        [alone] = question.score([text], opinions=[opinion])
        assert (alone.score, alone.confidence, alone.review_reasons) == result(answer)


def test_a_marked_text_gets_its_mark_and_only_the_feedback_that_is_safe(client):
    texts = ["The tilt.", "We near the sun.", "The moon.", "The moon."]
    question = client.question(texts, rubric=["tilt"])
    for index, met in enumerate([["tilt"], [], []]):
        question.mark(index, rubric=met, marker="m1")
    question.add_example("The lean of the axis.", rubric=["tilt"])
    question.comment(1, "Appeal refused.")
    question.mark(1, rubric=["tilt"], alone=True)
    question.keep_group([1, 2], feedback="Why is July cold in Chile?", scores={1: 0, 2: 0})
    question.item_feedback("tilt", "Think of the axis.")
    asked = [" We near  the sun.", "The moon.", "The lean of the axis.", "", "Magnets.", texts[0]]
    near, moon, lean, blank, odd, attached = question.score(asked, attachments=[5])
    assert (near.score, near.source, near.basis, near.marker) == (0, "duplicate", ["1"], "m1")
    assert near.feedback == "Why is July cold in Chile?\n\nThink of the axis."
    assert moon.feedback == blank.feedback == "Think of the axis."  # one copy is outside the group
    assert (lean.score, lean.confidence, blank.source) == (1, 1, "blank")
    assert (odd.needs_review, odd.feedback) == (True, "")
    assert attached.review_reasons == ["attachment"]


def test_answers_to_another_question_are_pointed_out(question):
    scores = question.score(scored(HEBREW)[0][:20])
    assert [notice.kind for notice in scores.notices] == ["drift"]
    assert all(answer.needs_review for answer in scores if answer.source == "predicted")


def test_a_new_mark_is_used_at_once(question):
    question.score([TEXTS[1]])
    question.mark(1, 2 - TRUTH[1] or 1)
    assert question.score([TEXTS[1]])[0].score == (2 - TRUTH[1] or 1)


def test_the_hash_belongs_to_one_tenant_and_the_question_is_sent_again(embedder, clusterer):
    tenant = {"x-tenant": "first"}

    def refused():
        labels = {"method": "ScoreAnswers", "code": "FAILED_PRECONDITION"}
        return clusterer.metric("eshkol_calls_total", **labels)

    with Client(embedder.address, clusterer.address, metadata=lambda: tenant) as client:
        question, before = last_year(client), refused()
        first = question.score(LATER[:2])
        assert (question.score(LATER[:2]), refused()) == (first, before)
        tenant["x-tenant"] = "second"
        assert (question.score(LATER[:2]), refused()) == (first, before + 1)


def test_a_clusterer_embeds_bare_texts_only_with_the_questions_model(client, clusterer, question):
    with Client(clusterer=clusterer.address) as bare:
        assert bare.loads(question.dumps()).score(LATER[:3]) == question.score(LATER[:3])
    with Server("clusterer") as alone, Client(clusterer=alone.address) as bare:
        loaded = bare.loads(question.dumps())
        with pytest.raises(NotReadyError, match="no embedder"):
            loaded.score(LATER[:1])
        with pytest.raises(InputError, match="another model"):
            loaded.score(LATER[:1], vectors=[[1.0, 0.0]])


def test_a_class_of_one_learns_from_examples_as_well_as_a_marked_class_does(client):
    def alone(text):
        question = client.question([text], scale=[0, 1, 2])
        for index in filter(lambda index: TEXTS[index].strip(), CLASS):
            question.add_example(TEXTS[index], TRUTH[index])
        return question.grade().answers[0]

    assert sum(alone(TEXTS[index]).score == TRUTH[index] for index in NEW[:10]) >= 8
    for index in (TRUTH.index(level) for level in (0, 1, 2)):
        answer = alone(TEXTS[index])
        assert (answer.score, answer.source, answer.needs_review) == (
            TRUTH[index],
            "duplicate",
            False,
        )


def test_a_mark_on_an_answer_with_a_file_reaches_nobody_else(question):
    before = question.score(["See the file."])
    [index] = question.add(["See the file."], attachments=[0])
    question.mark(index, 2, feedback="A fine drawing.")
    [answer] = question.score(["See the file."])
    assert (answer.score, answer.source, answer.feedback) == (before[0].score, "predicted", "")
    assert str(index) not in answer.basis


def test_a_partly_marked_text_keeps_the_items_that_were_judged(client):
    texts = ["The tilt and the light.", "The tilt, and the light too.", "The moon."]
    question = client.question(texts, rubric=["tilt", "light"])
    question.mark(0, rubric=[], judged=["tilt"])
    question.mark(1, rubric=["tilt", "light"])
    question.mark(2, rubric=[])
    [answer] = question.score(texts[:1], least_confidence=0)
    assert "tilt" not in answer.rubric
    assert "unjudged" in answer.review_reasons


def test_examples_alone_score_new_answers(client):
    question = client.question([""], scale=[0, 1, 2])
    with pytest.raises(NotReadyError, match="nothing to learn from"):
        question.score(LATER)
    model_answer = question.add_example(TEXTS[TRUTH.index(2)])
    assert all(a.needs_review and a.basis == [model_answer] for a in question.score(LATER[:3]))
    for index in filter(lambda index: TEXTS[index].strip(), CLASS):
        question.add_example(TEXTS[index], TRUTH[index])
    *scores, copy = question.score([*LATER, TEXTS[TRUTH.index(1)]])
    assert sum(a.score == TRUTH[i] for a, i in zip(scores, NEW, strict=True)) > 0.7 * len(NEW)
    assert not all(answer.needs_review for answer in scores)
    assert (copy.score, copy.source) == (1, "duplicate")


def test_the_kept_group_that_a_new_answer_fits_is_proposed_and_gives_no_feedback(question):
    near = ["We are closer to the sun in summer.", "In summer the Earth is closer to the sun."]
    moon = ["The moon blocks the sunlight in winter.", "The moon covers the sun in winter."]
    refused = "In summer we get closer to the sun."
    *members, outside = question.add([*near, *moon, refused])
    for index in (*members, outside):
        question.mark(index, 0)
    question.keep_group(members[:2], key="near", feedback="And Chile?", refused=[outside])
    question.keep_group(members[2:], key="moon", feedback="Every winter?")
    asked = {
        "In summer the Earth is much closer to the sun.": "near",
        "In winter the moon blocks the sun.": "moon",
        "In summer the Earth is not closer to the sun.": None,
        "The tilt of the axis changes how direct the sunlight is.": None,
        refused: None,
        "": None,
    }
    scores = question.score(asked)
    assert [answer.proposed_group for answer in scores] == list(asked.values())
    assert not any(answer.feedback for answer in scores)
    assert question.score(moon[:1])[0].proposed_group == "moon"
