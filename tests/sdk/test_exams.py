import asyncio

import numpy as np
import pytest

from eshkol import AsyncClient, InputError, NotReadyError
from eshkol.results import Total
from eshkol.simulation import reveal
from eshkol_clusterer.domain.exam import Aim, Exam, ExamAnswer, ExamQuestion
from eshkol_clusterer.exams import ability, totals
from eshkol_clusterer.service.exams import total_scores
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


@pytest.mark.parametrize(("chance", "is_sure"), [(0.009, True), (0.011, False)])
def test_nobody_fails_with_a_chance_of_one_in_a_hundred_to_pass(chance, is_sure):
    answer = ExamAnswer(0, "a", "s", "a", 0, np.array([1 - chance, chance]), False)
    question = ExamQuestion(np.array([0.0, 1.0]), 1, [answer], False)
    aim = Aim(np.array([1]), None, False, True)
    assert totals.stand([answer], [question], 0, aim, 1).is_sure == is_sure


@pytest.mark.parametrize(("chance", "is_read"), [(0.3, True), (1e-5, False)])
def test_doubts_that_would_lower_the_strongest_quarter_are_read(chance, is_read):
    """Students 0 to 3 have every mark right, and a 0 predicted on the last question."""

    def answer(position, student):
        name = str(student)
        if position == 5 and student < 4:
            return ExamAnswer(5, name, name, name, 0, np.array([1 - chance, chance]), False)
        return ExamAnswer(position, name, name, name, int(student < 4), None, True)

    questions = [
        ExamQuestion(np.array([0.0, 1.0]), 1, [answer(position, s) for s in range(16)], False)
        for position in range(6)
    ]
    found, queue, *_ = total_scores(
        Exam(questions, {}, Aim(np.zeros(0), None, False, False)), set(), 5
    )
    assert bool(queue.answers) == is_read
    assert {a.student for a in queue.answers} == {t.student_id for t in found if not t.settled}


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


def test_the_interval_and_the_reading_follow_from_the_chances():
    """Two answers shown as right, each so with a chance of 0.8; one point passes."""
    answers = [
        ExamAnswer(position, "a", "s", "a", 1, np.array([0.2, 0.8]), False) for position in (0, 1)
    ]
    questions = [ExamQuestion(np.array([0.0, 1.0]), 1, [answer], False) for answer in answers]

    def stand(boundary):
        return totals.stand(answers, questions, 0, Aim(np.array([boundary]), None, False, False), 1)

    assert (stand(1).low, stand(1).high, stand(1).is_sure) == (1, 2, True)
    assert stand(1).wrong_side == pytest.approx(0.04)
    assert stand(2).wrong_side == pytest.approx(0.36)
    assert stand(2).reading == pytest.approx([1, 0.8])  # a wrong first answer settles it


@pytest.mark.parametrize(("risk", "low", "is_sure"), [(0.06, 1, True), (0.11, 0, False)])
def test_a_settled_students_interval_crosses_no_boundary(risk, low, is_sure):
    answer = ExamAnswer(0, "a", "s", "a", 1, np.array([risk, 1 - risk]), False)
    question = ExamQuestion(np.array([0.0, 1.0]), 1, [answer], False)
    found = totals.stand([answer], [question], 0, Aim(np.array([1]), None, False, False), 1)
    assert (found.low, found.high, found.is_sure) == (low, 1, is_sure)


@pytest.mark.parametrize("together", [True, False])
def test_other_scores_tilt_a_doubt_only_where_the_questions_go_together(together):
    def answer(position, student):
        score = student % 2 if together else student >> position & 1
        chances = np.array([0.5, 0.5]) if position == 0 and student in (0, 15) else None
        return ExamAnswer(position, "a", str(student), "a", score, chances, False)

    questions = [
        ExamQuestion(np.array([0.0, 1.0]), 1, [answer(position, s) for s in range(16)], False)
        for position in range(4)
    ]
    found = ability.informed(Exam(questions, {}, Aim(np.array([2]), None, False, False))).questions[
        0
    ]
    weak, strong = found.answers[0], found.answers[15]
    assert (weak.score, strong.score) == (0, 1)
    assert strong.chances[1] == pytest.approx(weak.chances[0])
    assert strong.chances[1] > 0.7 if together else strong.chances[1] == pytest.approx(0.5)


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


def test_nobody_fails_by_one_point_on_an_unread_answer_however_sure_the_model():
    marked = [ExamAnswer(0, s, s, s, 1, None, True) for s in "abcde"]
    unread = ExamAnswer(0, "f", "f", "f", 0, np.array([0.999, 0.001]), False)
    question = ExamQuestion(np.array([0.0, 1.0]), 1, [*marked, unread], False)
    _, queue, *_ = total_scores(Exam([question], {}, Aim(np.ones(1), None, False, True)), set(), 5)
    assert set(queue.waiting) == {"f"}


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


@pytest.mark.parametrize(
    ("boundaries", "within", "read_failures", "why"),
    [
        ([1], None, False, ["NEAR_BOUNDARY"]),
        ([], 0.5, False, ["TOO_WIDE"]),
        ([5], None, True, ["UNREAD_FAILURE"]),
        ([5], 1, False, []),
    ],
)
def test_an_unsettled_total_names_its_cause(boundaries, within, read_failures, why):
    doubt = ExamAnswer(0, "a", "s", "a", 1, np.array([0.3, 0.7, 0]), is_marked=False)
    marked = [ExamAnswer(0, name, name, name, 1, None, is_marked=True) for name in "bcdef"]
    question = ExamQuestion(np.arange(3.0), 1, [doubt, *marked], has_opinions=False)
    aim = Aim(np.array(boundaries), within, read_failures, False)
    found, *_ = total_scores(Exam([question], {}, aim), set(), 5)
    assert [reason.name for reason in found[0].unsettled] == why
