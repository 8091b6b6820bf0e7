import asyncio

import numpy as np
import pytest

from eshkol import AsyncClient, InputError, NotReadyError
from eshkol.results import Total
from eshkol.simulation import reveal
from samples import ENGLISH, scored

TEXTS, TRUTH = scored(ENGLISH)
STUDENTS = [f"student {number}" for number in range(24)]


def sitting(client, **settings):
    """Three questions, and each one's true scores."""
    parts = [slice(start, start + len(STUDENTS)) for start in (0, 30, 60)]
    questions = [client.question(TEXTS[part], scale=[0, 1, 2]) for part in parts]
    exam = client.exam(questions, [STUDENTS] * 3, **settings)
    return exam, questions, [TRUTH[part] for part in parts]


def work(exam, questions, truths):
    read = []
    while asked := exam.suggest(5):
        assert len({position for position, _ in asked}) == 1
        for position, index in asked:
            questions[position].mark(index, truths[position][index])
        read += asked
    assert len(set(read)) == len(read)
    return read


def test_the_queue_settles_everyone_and_stops(client):
    exam, questions, truths = sitting(client, boundaries=[3])
    assert not any(total.settled for total in exam.totals().values())
    read = work(exam, questions, truths)
    found = exam.grade()
    assert len(read) < 3 * len(STUDENTS)
    assert found.remaining_marks == 0
    for index, total in enumerate(map(found.totals.get, STUDENTS)):
        assert total.settled
        assert total.score == sum(grades.answers[index].score for grades in found.questions)
        assert (total.low >= 3) == (total.score >= 3) == (total.high >= 3)
    passed = [found.totals[student].score >= 3 for student in STUDENTS]
    assert (passed != (np.sum(truths, axis=0) >= 3)).sum() <= 2
    releases = exam.release()
    assert [len(release.answers) for release in releases] == [len(STUDENTS)] * 3
    assert not any(a.needs_review for question in questions for a in question.grade().answers)
    questions[0].mark(0, 2 - truths[0][0] or 2, alone=True)
    assert {s: t.score for s, t in exam.totals().items() if s != STUDENTS[0]} == {
        student: found.totals[student].score for student in STUDENTS[1:]
    }


def test_sides_alone_take_less_reading_and_settle_no_total(client):
    whole = work(*sitting(client, boundaries=[3]))
    exam, questions, truths = sitting(client, boundaries=[3], sides_only=True)
    assert len(work(exam, questions, truths)) < min(len(whole), 0.8 * 3 * len(STUDENTS))
    assert all(t.settled and t.band == (t.score >= 3) for t in exam.totals().values())
    exam.release()
    totalled = client.exam(questions, [STUDENTS] * 3, boundaries=[3])
    assert not all(total.settled for total in totalled.totals().values())
    assert totalled.suggest()


def test_a_pass_mark_only_adds_care(client):
    plain, questions, truths = sitting(client)
    passing = client.exam(questions, [STUDENTS] * 3, boundaries=[3])
    while asked := passing.suggest(5):
        without = plain.totals()
        assert all(without[s].settled for s, total in passing.totals().items() if total.settled)
        for position, index in asked:
            questions[position].mark(index, truths[position][index])
    assert plain.suggest() == []
    assert not any(question.grade().queue for question in questions)
    found = passing.grade()
    doubts = [1 - a.confidence for grades in found.questions for a in grades.answers]
    assert found.expected_differing == pytest.approx(sum(doubts), rel=0.2)
    assert found.expected_differing > 0


def test_an_exam_of_one_question_asks_what_the_question_does(client, marked):
    question = marked(10)
    assert client.exam([question], [range(len(TEXTS))]).suggest(7) == [
        (0, index) for index in question.grade().queue[:7]
    ]


def test_a_release_settles_nobody(client):
    exam, questions, truths = sitting(client, boundaries=[3], sides_only=True)
    for question, truth in zip(questions, truths, strict=True):
        reveal(question, truth, 5)
    before = exam.totals()
    assert not all(total.settled for total in before.values())
    for question in questions:
        question.release()
    assert exam.totals() == before


def test_nobody_fails_on_an_unread_answer(client):
    exam, questions, truths = sitting(client, boundaries=[4], read_failures=True)
    work(exam, questions, truths)
    found = exam.grade()
    failing = [index for index, student in enumerate(STUDENTS) if found.totals[student].score < 4]
    answers = [grades.answers[index] for grades in found.questions for index in failing]
    assert answers
    assert all(answer.source != "predicted" or answer.score == 2 for answer in answers)


def test_every_total_can_be_brought_within_so_many_points(client):
    exam, questions, truths = sitting(client, within=1)
    work(exam, questions, truths)
    assert all(t.score - 1 <= t.low <= t.high <= t.score + 1 for t in exam.totals().values())


def test_weights_given_points_and_different_questions(client):
    first = client.question(["tilt", "sun"], scale=[0, 1 / 3, 1])
    second = client.question(["tilt"], scale=[0, 1])
    for question, index, score in ((first, 0, 1 / 3), (first, 1, 0), (second, 0, 1)):
        question.mark(index, score)
    exam = client.exam(
        [first, second], [["a", 2], [2]], weights=[3, 2.5], points={2: 4, "c": 1}, boundaries=[1]
    )
    assert exam.totals() == {
        "a": Total(1, 1, 1, True, 1),
        2: Total(6.5, 6.5, 6.5, True, 1),
        "c": Total(1, 1, 1, True, 1),
    }
    assert exam.suggest() == []


@pytest.mark.parametrize(
    ("students", "settings", "code"),
    [
        (["a"], {}, "unequal_lengths"),
        (["a", "a"], {}, "repeated_student"),
        (["a", "b"], {"weights": [-1]}, "bad_points"),
        (["a", "b"], {"read_failures": True}, "no_boundary"),
        (["a", "b"], {"sides_only": True}, "no_boundary"),
    ],
)
def test_a_bad_exam_is_refused(client, students, settings, code):
    question = client.question(["tilt", "sun"], scale=[0, 1])
    with pytest.raises(InputError) as refusal:
        client.exam([question], [students], **settings).totals()
    assert refusal.value.code == code


@pytest.mark.parametrize("attachments", [(), range(4)])
def test_marks_that_teach_nothing_still_count(client, attachments):
    question = client.question(TEXTS[:4], scale=[0, 1, 2], attachments=attachments)
    exam = client.exam([question], [STUDENTS[:4]], boundaries=[1])
    for _ in range(4):
        [(_, index)] = exam.suggest(1)
        question.mark(index, index % 3, alone=not attachments)
        assert exam.totals()[STUDENTS[index]] == Total(*[index % 3] * 3, True, min(index % 3, 1))
        assert all(a.source == "teacher" or a.needs_review for a in question.grade().answers)
    assert exam.suggest(1) == []


def test_a_mark_that_is_given_during_a_call_is_not_lost(embedder, clusterer):
    async def totals():
        async with AsyncClient(embedder.address, clusterer.address) as client:
            question = client.question(TEXTS[:6], scale=[0, 1, 2])
            question.mark(0, 0)
            await question.grade()
            exam = client.exam([question], [STUDENTS[:6]])
            first = asyncio.create_task(exam.totals())
            await asyncio.sleep(0)
            question.mark(0, 2)
            return await first, await exam.totals()

    assert [found[STUDENTS[0]].score for found in asyncio.run(totals())] == [0, 2]


def test_a_total_says_how_it_is_made_and_a_release_takes_the_settled(client):
    first = client.question(["Yes.", "No.", "Maybe."], scale=[0, 1, 2], ids=["x", "y", "z"])
    second, left_out = (client.question(["Salt."], rubric={"salt": 3}) for _ in range(2))
    exam = client.exam(
        [first, second, left_out],
        [["a", "b", "c"], ["b"], ["a"]],
        weights=[2, 1, 0],
        points={"a": 4, "c": 1},
        points_out_of={"a": 5},
        boundaries=[6],
    )
    first.mark("x", 2)
    first.mark("y", 0)
    a, b, c = exam.totals().values()
    assert (a.score, a.maximum, a.given, a.parts, a.unsettled) == (8, 9, 4, [(0, 0, 2, 2, 2)], [])
    assert (b.maximum, b.parts) == (7, [(0, 1, 0, 2, 2), (1, 0, None, 3, 1)])
    assert "unscored" in b.unsettled
    assert (c.maximum, c.unsettled[:2]) == (None, ["few_marks", "needs_review"])

    with pytest.raises(NotReadyError, match="no score"):
        exam.release(also=["b"])
    with pytest.raises(InputError, match="no student"):
        exam.release(hold_back=["d"])
    assert [list(r.answers) for r in exam.release(also=["c"], hold_back=["a"])] == [[2], [], []]
    assert [list(r.answers) for r in exam.release()] == [[0], [], []]
    assert [answer.released for answer in first.grade().answers] == [True, False, True]
    assert not exam.totals()["c"].settled


def test_the_rounds_are_what_would_be_suggested_question_after_question(client):
    exam, questions, truths = sitting(client, boundaries=[3])
    for question, truth in zip(questions[1:], truths[1:], strict=True):
        reveal(question, truth, 6)
    first, *rounds = exam.grade(round_size=8).rounds
    assert (first.question, first.first_marks, len(rounds)) == (0, 5, len(questions) - 1)
    passed = [0]
    for position, indexes, lacking in rounds:
        exclude = [(place, index) for place in passed for index in range(len(STUDENTS))]
        assert exam.suggest(exclude=exclude) == [(position, index) for index in indexes[:5]]
        assert (len(indexes), lacking) == (8, 0)
        passed.append(position)
    assert not exam.grade().rounds
