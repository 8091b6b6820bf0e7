"""534ad04/question.saved has a note and a mark's feedback that were released, and a later note."""

from pathlib import Path

import pytest

from eshkol import Client

SAVED = (Path(__file__).parent / "534ad04" / "question.saved").read_bytes()
PRAISE, CHILE = "Well put.", "Then why is July cold in Chile?"


@pytest.fixture
def bare(clusterer):
    """The file has vectors of its own."""
    with Client(clusterer=clusterer.address) as client:
        yield client


def test_it_opens_and_is_saved_again_with_no_server(tmp_path):
    with Client(clusterer=f"unix:{tmp_path}/nobody") as client:
        question = client.loads(client.loads(SAVED).dumps())
    assert question.guide().text == "Two points for the tilt."
    assert question.opinions[0].reason == "It names the tilt."
    [release] = question.releases
    assert release.answers[4].feedback == f"See me.\n\n{CHILE}"
    assert all(given.text_hash for given in release.answers.values())


def test_released_feedback_stays_with_its_student_and_no_other_is_carried(bare):
    grades = bare.loads(SAVED).grade()
    assert [(a.score, a.released, a.feedback) for a in grades.answers] == [
        (2, True, PRAISE),
        (2, True, PRAISE),
        (2, False, ""),
        (0, True, CHILE),
        (0, True, f"See me.\n\n{CHILE}"),
        (2, False, ""),  # its mark has changed since the release
        (0, True, CHILE),
        (1, False, "That is an eclipse."),
        (1, False, ""),
        (0, True, "Try next time."),
        (2, False, ""),
        (0, False, ""),
    ]
    assert grades.answers[0].marker == "m1"
    groups = {group.name: group for group in grades.kept_groups.values()}
    assert {name: g.members for name, g in groups.items()} == {
        "Blank": [9],
        "Tilt": [0],
        "Moon": [7],
    }
    assert groups["Moon"].proposed == [8]


def test_she_can_edit_what_was_carried_and_nothing_else_is_released_again(bare):
    question = bare.loads(bare.loads(SAVED).dumps())
    question.comment(6, "")
    changes = question.release([0, 1, 3, 4, 6, 9]).answers
    assert {index: given.feedback for index, given in changes.items()} == {6: ""}
