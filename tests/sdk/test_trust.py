from statistics import fmean

import pytest

from samples import ENGLISH, scored

TEXTS, TRUTH = scored(ENGLISH)


def test_the_interval_narrows_and_does_not_flatter(marked):
    widths = []
    for count in (3, 12, 35):
        grades = marked(count).grade()
        pairs = zip(grades.answers, TRUTH, strict=True)
        actual = fmean(a.score == score for a, score in pairs if a.source == "predicted")
        expected = grades.expected_agreement
        assert expected.low <= actual <= expected.high + 0.05
        widths.append(expected.high - expected.low)
    assert widths[0] > 0.5
    assert widths == sorted(widths, reverse=True)


def test_a_higher_target_flags_more_and_is_expected_to_be_met(marked):
    question, flagged = marked(20), []
    for target in (0.85, 0.95, 1):
        answers = question.grade(target=target).answers
        assert fmean(1 if a.needs_review else a.confidence for a in answers) >= target
        flagged.append({index for index, answer in enumerate(answers) if answer.needs_review})
    assert flagged[0] < flagged[1] < flagged[2]
    assert flagged[2] == {i for i, answer in enumerate(answers) if answer.source == "predicted"}


def test_levels_add_up(marked):
    grades = marked().grade()
    for level in grades.levels:
        given = [a for a in grades.answers if a.source == "predicted" and a.score == level.score]
        assert level.predicted_count == len(given)
        assert level.precision == pytest.approx(fmean(answer.confidence for answer in given))
    assert 0 < grades.false_full_credit < 0.2


def test_a_prediction_names_the_marks_behind_it(client, marked):
    answers = marked().grade().answers
    predicted = [answer for answer in answers if answer.source == "predicted"]
    assert all(answers[int(name)].source == "teacher" for a in predicted for name in a.basis)
    assert fmean(answers[int(a.basis[0])].score == a.score for a in predicted) > 0.7


def test_a_slip_of_the_pen_is_pointed_out(marked):
    question = marked(0)
    slip = TEXTS.index("In summer we are closer to the sun.")
    for index, score in enumerate(TRUTH):
        question.mark(index, 2 if index == slip else score)
    notices = [n for n in question.grade().notices if n.kind == "surprising_mark"]
    assert slip in [notice.indexes[0] for notice in notices]
    assert len(notices) <= 3


def test_a_spot_check_judges_the_scores_as_they_were(marked):
    question = marked(10)
    before = question.grade().answers
    drawn = question.suggest(100, spot_check=True)
    assert {before[index].source for index in drawn} == {"predicted"}
    for index in drawn:
        question.mark(index, TRUTH[index])
    check = question.grade().spot_check
    actual = [a.score == s for a, s in zip(before, TRUTH, strict=True) if a.source == "predicted"]
    assert check.answer_count >= len(drawn)
    assert check.agreement.estimate == pytest.approx(fmean(actual), abs=0.02)
    assert check.agreement.high < 1


def test_chosen_marks_are_no_spot_check(marked):
    assert marked().grade().spot_check is None


def test_a_truncated_answer_is_flagged_however_low_the_target(marked):
    question = marked()
    [index] = question.add([TEXTS[0] + " 1 2 3" * 3000])
    assert "truncated" in question.grade(target=0.1).answers[index].review_reasons


def test_a_picture_is_flagged_whatever_its_score(marked):
    question = marked()
    [index] = question.add(["[image 4f2a91]"])
    assert question.grade(target=0.1).answers[index].review_reasons == ["unusual"]


PROMPT = "Explain how the tilt of the axis and direct sunlight give each hemisphere its summer."


@pytest.mark.parametrize(
    "text",
    [
        "My dog ate a whole pizza yesterday and then slept on the sofa.",
        "asdkj qwpeoi zxmnv lkjhg",
        PROMPT,
        "Why does the tilted hemisphere get more direct sunlight and longer days in summer?",
        "tilt axis direct sunlight hemisphere angle rays summer winter longer days tilted",
        "The hemisphere tilted toward the Sun does not receive more direct sunlight in summer.",
        "It is never the tilt of the axis that changes how direct the sunlight is in summer.",
    ],
)
def test_a_worthless_answer_never_gets_full_credit_unflagged(marked, text):
    question = marked(prompt=PROMPT)
    [index] = question.add([text])
    answer = question.grade(target=0.1).answers[index]
    assert answer.score < 2 or answer.needs_review


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("repeats_prompt", PROMPT),
        ("keywords", "tilt axis direct sunlight hemisphere angle rays summer winter longer days"),
        ("negation", "The hemisphere tilted toward the Sun does not receive more direct sunlight."),
    ],
)
def test_each_guard_names_its_reason(marked, reason, text):
    question = marked(prompt=PROMPT)
    [index] = question.add([text])
    assert reason in question.grade(target=0.1).answers[index].review_reasons


def test_a_copy_of_answers_that_were_marked_differently_is_a_conflict(marked):
    question = marked()
    first, second, third = question.add(["The tilt."] * 3)
    question.mark(first, 0)
    question.mark(second, 1)
    assert question.grade().answers[third].review_reasons == ["conflict"]


def test_guards_leave_most_honest_answers_alone(marked):
    assert sum(answer.needs_review for answer in marked().grade(target=0.1).answers) <= 10


@pytest.mark.parametrize("count", [10, 35])
@pytest.mark.parametrize(
    "text",
    [
        "Obliquity modulates insolation: photons impinge more perpendicularly around solstice.",
        "Globe leans sunward",
        "Because our planet leans, beams strike one half steeply for months, then glancingly.",
    ],
)
def test_a_right_answer_in_rare_words_is_flagged_however_low_the_target(marked, text, count):
    question = marked(count)
    [index] = question.add([text])
    assert question.grade(target=0.1).answers[index].needs_review


@pytest.mark.parametrize("text", ["Sorry, forgot", "dunno"])
def test_a_shrug_gets_no_credit_and_needs_no_reading(marked, text):
    question = marked(35)
    [index] = question.add([text])
    answer = question.grade(target=0.1).answers[index]
    assert (answer.score, answer.needs_review) == (0, False)


def test_the_count_left_allows_for_what_the_next_marks_teach(marked):
    grades = marked(5).grade(target=0.95)
    assert len(grades.queue) / 2 < grades.remaining_marks < len(grades.queue)


def test_the_default_is_a_target_of_nine_in_ten_met_nine_times_in_ten(marked):
    question = marked(12)
    assert question.grade().queue == question.grade(target=0.9, at_least=True).queue
    assert set(question.grade(at_least=False).queue) < set(question.grade().queue)


@pytest.mark.parametrize("at_least", [True, False])
@pytest.mark.parametrize("count", [5, 20, 35])
def test_each_harm_is_bounded_among_the_scores_that_are_not_flagged(marked, count, at_least):
    answers = marked(count).grade(at_least=at_least).answers
    full = [a.chances[2] if a.chances else a.score == 2 for a in answers]
    unread = [(a.score, p) for a, p in zip(answers, full, strict=True) if not a.needs_review]
    assert 0 < sum(p for score, p in unread if score == 0) <= 0.03 * sum(full)
    assert sum(1 - p for score, p in unread if score == 2) <= 0.05 * (len(full) - sum(full))


def by_length():
    ranked = sorted(map(len, TEXTS))
    return [3 * ranked.index(len(text)) // len(TEXTS) for text in TEXTS]


@pytest.mark.parametrize("opinions", [None, TRUTH, by_length()], ids=["none", "good", "length"])
def test_following_the_queue_meets_the_target(marked, opinions):
    question = marked(5, opinions=opinions)
    while (grades := question.grade()).queue:
        for index in grades.queue[:5]:
            question.mark(index, TRUTH[index])
    assert fmean(a.score == score for a, score in zip(grades.answers, TRUTH, strict=True)) >= 0.9
    assert fmean(a.source == "teacher" for a in grades.answers) < (
        0.5 if opinions is TRUTH else 0.8
    )


def test_a_reader_that_only_rewards_length_is_not_trusted(marked):
    assert marked(5, opinions=by_length()).grade().reader.weight < 0.5
    assert marked(5, opinions=TRUTH).grade().reader.weight > 0.5
