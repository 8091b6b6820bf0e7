"""The answers here are model-written."""

import pytest


def reasons_of(client, marks, text, **settings):
    question = client.question([*marks, "I don't know", "no idea", text], scale=[0, 1], **settings)
    for index, score in enumerate([*marks.values(), 0, 0]):
        question.mark(index, score)
    return question.grade(target=0.1).answers[-1].review_reasons


@pytest.mark.parametrize(
    ("right", "copy"),
    [
        ("Aa", "AA"),
        ("The genotype is Aa", "The genotype is AA"),
        ("The gas is CO", "The gas is Co"),
        ("It is -5 degrees", "It is 5 degrees"),
        ("It weighs .5 grams", "It weighs 5 grams"),
        ("x > y", "x < y"),
        ("It has 46 chromosomes", "It has 23 chromosomes"),
        ("It has four chambers", "It has two chambers"),
        ("The moon goes round the big blue earth", "The big blue earth goes round the moon"),
        ("It falls at 10 m/s", "It falls at 10 km/h"),
        ("The area is (b * h) / 2 + c", "The area is (b * h) / (2 + c)"),
        ("Demand rises when the price drops", "Demand falls when the price drops"),
        ("The bulb is in a closed path", "The bulb isn't in a closed path"),
        ("The bulb is not in the path", "The bulb is in the path"),
        ("The magnet attracts the nail", "The magnet does not attract the nail"),
        ("התאים מקבלים חמצן", "התאים לא מקבלים חמצן"),
        ("מהשמש מגיע הרבה מאוד אור לירח", "מהירח מגיע הרבה מאוד אור לשמש"),
        ("Кошка ловит мышку", "Мышка ловит кошку"),
        ("Le sel se dissout dans l'eau", "Le sel ne se dissout pas dans l'eau"),
        ("Mıknatıs demiri kendine çeker", "Mıknatıs demiri kendine çekmez"),
        ("Muối tan trong nước ấm", "Muối không tan trong nước ấm"),
        ("磁石は鉄を引きつける", "磁石は鉄を引きつけない"),
        ("for x in xs:\n    s += x\nreturn s", "for x in xs:\n    s += x\n    return s"),
    ],
)
def test_a_near_copy_of_a_right_answer_is_flagged(client, right, copy):
    assert "small_difference" in reasons_of(client, {right: 1}, copy)


def test_so_is_one_that_a_reader_takes_for_the_same(client):
    marks = {"The fox eats the hen": 1, "A fox is the hunter": 1}
    found = reasons_of(client, marks, "The hen eats the fox", opinions=[1, 1, 0, 0, 1])
    assert "small_difference" in found


def test_so_is_a_wrong_answer_turned_round(client):
    marks = {"The hen eats the fox": 0, "Foxes are predators of poultry": 1}
    assert "small_difference" in reasons_of(client, marks, "The fox eats the hen")


@pytest.mark.parametrize(
    ("shown", "right", "copy"),
    [
        (("In the Senate", "in the senate"), "the bill of rights", "THE BILL OF RIGHTS"),
        (("there is a gap", "because there is a gap"), "it is open", "because it is open"),
        (("the path is open", "the loop is open"), "a gap in the path", "a gap in the loop"),
    ],
)
def test_a_difference_counts_until_two_marks_show_that_it_does_not(client, shown, right, copy):
    assert "small_difference" in reasons_of(client, {shown[0]: 1, right: 1}, copy)
    assert "small_difference" not in reasons_of(client, dict.fromkeys([*shown, right], 1), copy)


def test_spaces_and_a_full_stop_are_no_difference(client):
    assert "small_difference" not in reasons_of(client, {"y = (x + 1) / 2": 1}, "y=(x+1)/2.")


@pytest.mark.parametrize(
    ("others", "right", "copy"),
    [
        (
            ["Must be heterozygous", "must be heterozygous"],
            "must be Aa for sure",
            "Must be AA for sure",
        ),
        (["a parent is AA", "a parent is Aa"], "must be Aa for sure", "must be AA for sure"),
        (["Both are AaBb", "both are AaBb"], "the child is Aabb", "the child is aabb"),
        (["it is not in an open loop", "it is in a closed loop"], "it is lit", "it is not lit"),
        (["a gap", "a gap, not joined"], "it has a gap", "it has not a gap"),
        (["A is above B", "B is below A"], "the oil is above it", "the oil is below it"),
    ],
)
def test_marks_that_show_something_else_excuse_nothing(client, others, right, copy):
    assert "small_difference" in reasons_of(client, dict.fromkeys([*others, right], 1), copy)
