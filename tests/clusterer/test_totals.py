"""An exam's totals, from chances that are given."""

from itertools import product

import numpy as np
import pytest

from eshkol_clusterer.domain.exam import Aim, Answers, Exam, ExamQuestion
from eshkol_clusterer.exams import ability, totals
from eshkol_clusterer.service.exams import total_scores


def exam(
    *questions, boundaries=(), within=None, read_failures=False, sides_only=False, scale=(0, 1)
):
    """A question has, for each student, a mark; or a score with its chances."""
    made, size = [], len(questions[0])
    for position, given in enumerate(questions):
        in_doubt = np.array([isinstance(one, tuple) for one in given])
        even = np.ones(len(scale)) / len(scale)
        scores, chances = zip(
            *(a if isinstance(a, tuple) else (a, even) for a in given), strict=True
        )
        rows, none = np.arange(size), np.zeros(size, bool)
        answers = Answers(
            np.full(size, position),
            rows,
            rows,
            np.array(scores, float),
            in_doubt,
            ~in_doubt,
            none,
            none,
            rows,
        )
        ids = list(map(str, rows))
        made.append(ExamQuestion(np.array(scale, float), 1, ids, answers, np.array(chances), False))
    aim = Aim(np.array(boundaries), within, read_failures, sides_only)
    return Exam(made, ids, np.zeros(size), aim)


def unsettled(outcome):
    found = outcome.totals({}, with_parts=False)
    return {int(t.student_id): [why.name for why in t.unsettled] for t in found if not t.settled}


@pytest.mark.parametrize(("chance", "is_sure"), [(0.009, True), (0.011, False)])
def test_nobody_fails_with_a_chance_of_one_in_a_hundred_to_pass(chance, is_sure):
    found = totals.stand(exam([(0, [1 - chance, chance])], boundaries=[1], sides_only=True), 1)
    assert found.unsure.any() != is_sure


@pytest.mark.parametrize(("chance", "is_read"), [(0.3, True), (1e-5, False)])
def test_doubts_that_would_lower_the_strongest_quarter_are_read(chance, is_read):
    """Students 0 to 3 have every mark right, and a 0 predicted on the last question."""
    marked = [[1] * 4 + [0] * 12] * 5
    found = total_scores(exam(*marked, [(0, [1 - chance, chance])] * 4 + [0] * 12))
    asked = found.queue.next(found.open_without(set()), 5).answers
    assert bool(len(asked)) == is_read
    assert set(found.exam.answers.student[asked].tolist()) == unsettled(found).keys()


def test_the_interval_and_the_reading_follow_from_the_chances():
    """Two answers shown as right, each so with a chance of 0.8."""
    one, two = (totals.stand(exam(*[[(1, [0.2, 0.8])]] * 2, boundaries=[b]), 1) for b in (1, 2))
    assert (one.low, one.high, one.unsure.any()) == (1, 2, False)
    assert [*one.wrong_side, *two.wrong_side] == pytest.approx([0.04, 0.36])
    assert two.reading == pytest.approx([1, 0.8])  # a wrong first answer settles it


@pytest.mark.parametrize("at_once", [1, totals.CHANCES_AT_ONCE])
def test_each_students_risk_is_that_of_every_way_counted_out(at_once, monkeypatch):
    monkeypatch.setattr(totals, "CHANCES_AT_ONCE", at_once)
    draw, scale = np.random.default_rng(0), (-1, 0, 0.5, 2)

    def answer():
        score = draw.choice(scale)
        return (score, draw.dirichlet([1] * 4)) if draw.random() < 0.6 else score

    questions = [[answer() for _ in range(20)] for _ in range(4)]
    found = totals.stand(exam(*questions, boundaries=[1, 4], scale=scale), 0.5)
    for student, own in enumerate(zip(*questions, strict=True)):
        ways = [zip(scale, a[1], strict=True) if isinstance(a, tuple) else [(a, 1)] for a in own]
        wrong = 0
        for way in product(*ways):
            scores, chances = zip(*way, strict=True)
            band = (sum(scores) >= 1) + int(sum(scores) >= 4)
            wrong += np.prod(chances) * (band != found.band[student])
        assert found.wrong_side[student] == pytest.approx(wrong)


@pytest.mark.parametrize(("risk", "low", "is_sure"), [(0.06, 1, True), (0.11, 0, False)])
def test_a_settled_students_interval_crosses_no_boundary(risk, low, is_sure):
    found = totals.stand(exam([(1, [risk, 1 - risk])], boundaries=[1]), 1)
    assert (found.low, found.high, not found.unsure.any()) == (low, 1, is_sure)


@pytest.mark.parametrize("together", [True, False])
def test_other_scores_tilt_a_doubt_only_where_the_questions_go_together(together):
    scores = [
        [s % 2 if together else s >> position & 1 for s in range(16)] for position in range(4)
    ]
    scores[0][0], scores[0][15] = (0, [0.5, 0.5]), (1, [0.5, 0.5])
    weak, *_, strong = ability.informed(exam(*scores, boundaries=[2])).questions[0].chances
    assert strong[1] == pytest.approx(weak[0])
    assert strong[1] > 0.7 if together else strong[1] == pytest.approx(0.5)


def test_nobody_fails_by_one_point_on_an_unread_answer_however_sure_the_model():
    found = total_scores(exam([*[1] * 5, (0, [0.999, 0.001])], boundaries=[1], sides_only=True))
    assert list(unsettled(found)) == [5]


@pytest.mark.parametrize(
    ("aim", "why"),
    [
        ({"boundaries": [1]}, ["NEAR_BOUNDARY"]),
        ({"within": 0.5}, ["TOO_WIDE"]),
        ({"boundaries": [5], "read_failures": True}, ["UNREAD_FAILURE"]),
        ({"boundaries": [5], "within": 1}, None),
    ],
)
def test_an_unsettled_total_names_its_cause(aim, why):
    found = total_scores(exam([(1, [0.3, 0.7, 0]), *[1] * 5], scale=range(3), **aim))
    assert unsettled(found).get(0) == why
