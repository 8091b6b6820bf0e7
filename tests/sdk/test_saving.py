import hashlib
import json

import pytest

from eshkol import InputError, NotReadyError, Plan
from eshkol._transport import Transport
from eshkol.opinions import ItemOpinion, Opinion
from samples import ENGLISH, scored

TEXTS, TRUTH = scored(ENGLISH)


def repacked(data, change, version=2):
    """As a program in another language would make it, from the documented form."""
    saved = json.loads(data.partition(b"\n")[2])
    change(saved)
    body = json.dumps(saved).encode()
    return f"eshkol-question {version} {hashlib.sha256(body).hexdigest()}\n".encode() + body


@pytest.fixture(scope="module")
def saved(marked):
    return marked(10).dumps()


def test_everything_comes_back(client):
    said = Opinion(1.5, (ItemOpinion("tilt", 0.9, ("tilt",)),), "no light", False, "Half.", ("a",))
    question = client.question(
        TEXTS[:30],
        ids=[f"s{index}" for index in range(30)],
        rubric={"tilt": 1, "אור": 2},
        prompt="Why are there seasons?",
        guide="One point for the tilt.",
        opinions=[said, {"tilt": 0.2}, 2.5] + [None] * 27,
        attachments=[7],
        seed=5,
        plan=Plan(budget=20),
    )
    question.add_example("The tilt makes the light more direct.")
    question.add_example("The moon.", rubric=[])
    for index in range(6):
        question.mark(index, rubric=["tilt", "אור"][: TRUTH[index]], marker="m1", feedback="Hm.")
    question.mark(1, rubric=[], alone=True)
    question.mark(8, rubric=["tilt"], judged=["tilt"])
    question.comment("s3", "הערעור התקבל.")
    question.keep_group([4, 9], name="Distance", feedback="Chile?", refused=[11])
    question.item_feedback("אור", "And the light?")
    question.profile_feedback(missed=["tilt", "אור"], feedback="Come and see me.")
    question.blank_feedback("Try next time.")
    question.keep_together(12, 2)
    [asked] = question.suggest(1)
    question.grade(target=0.95)
    question.release(range(20))
    again = client.loads(data := question.dumps())
    assert again.dumps() == data
    assert again.grade(target=0.95) == question.grade(target=0.95)
    assert (again.opinions, again.releases) == (question.opinions, question.releases)
    assert (again.guide(), again.purpose(asked)) == (question.guide(), "suggested")
    for each in (question, again):
        each.mark(asked, rubric=["tilt"])
    assert again.dumps() == question.dumps()


def test_loading_embeds_nothing(client, saved, monkeypatch):
    question, servers, call = client.loads(saved), set(), Transport._call
    monkeypatch.setattr(
        Transport, "_call", lambda self, one, by: servers.add(one.server) or call(self, one, by)
    )
    question.grade()
    assert servers == {"clusterer"}


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda data: b"", "not_saved_question"),
        (lambda data: data.decode(), "not_saved_question"),
        (lambda data: data[:-1], "damaged"),
        (lambda data: data.replace(b'"score": 2', b'"score": 1', 1), "damaged"),
        (lambda data: repacked(data, lambda s: s.update(surprise=1)), "damaged"),
        (lambda data: repacked(data, lambda s: None, version=3), "newer_version"),
        (
            lambda data: repacked(data, lambda s: s["question"].update(groupNotes=[{}])),
            "group_notes",
        ),
    ],
)
def test_bad_bytes_are_refused(client, saved, spoil, code):
    with pytest.raises(InputError) as refusal:
        client.loads(spoil(saved))
    assert refusal.value.code == code


def test_another_model_is_refused(client, saved):
    other = repacked(saved, lambda s: s["question"]["model"].update(name="other", revision="0"))
    with pytest.raises(NotReadyError, match="other") as refusal:
        client.loads(other)
    assert refusal.value.code == "mixed_models"


def test_html_is_graded_by_its_words_and_a_picture_needs_a_person(client):
    texts = ["<p>The <b>tilt</b>.</p>", "The tilt.", "<p>&nbsp;</p>", '<p><img src="a.png"></p>']
    question = client.question([*texts, "The sun.", "The sun."], scale=[-1, 0, 2], html=True)
    question.add(["The tilt.", ""], attachments=[0, 1])
    question.mark(1, 2, marker="m1")
    question.mark(4, 0)
    answers = question.grade(target=0.01).answers
    assert (answers[0].source, answers[0].marker) == ("duplicate", "m1")
    assert (answers[2].source, answers[2].score) == ("blank", 0)
    assert [i for i, a in enumerate(answers) if "attachment" in a.review_reasons] == [3, 6, 7]
    question.withdraw(1)
    question.mark(6, 2)  # perhaps for its file
    assert question.grade().answers[1].source == "predicted"


def test_a_group_kept_after_loading_is_held_to_the_scores_that_were_shown(client, marked):
    question = marked(10)
    index = next(i for i, a in enumerate(question.grade().answers) if a.source == "predicted")
    again, shown = client.loads(question.dumps()), question.grade().answers[index].score
    again.keep_group([index], feedback="Look again.")
    again.mark(index, (shown + 1) % 3)
    assert again.grade().answers[index].review_reasons == ["feedback"]


def test_a_question_that_another_program_edited(client, marked):
    question = marked(10)
    question.release([len(TEXTS) - 1, 0])
    data = question.dumps()
    shorter = repacked(data, lambda s: s["releases"][0]["answers"][1].update(answerId="gone"))
    assert list(client.loads(shorter).releases[0].answers) == [0]
    twice = repacked(data, lambda s: s["question"]["marks"].append(s["question"]["marks"][0]))
    with pytest.raises(InputError, match="two marks"):
        client.loads(twice)
