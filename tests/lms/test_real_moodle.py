"""The whole way round in a real Moodle. It overwrites marks: see docs/lms.md before you run it."""

import os

import pytest

from eshkol_marking.files.layouts.pulled import link_in
from eshkol_marking.lms.access import TOKEN_VARIABLE
from eshkol_marking.lms.activity import Mark
from eshkol_marking.session import exam, feedback

FEEDBACK = "If a<b & b<c, say <b>so</b> &amp; &#65; <script>stop()</script>\n\n  כל הכבוד, x = 2."


@pytest.fixture(params=["ESHKOL_TEST_MOODLE_QUIZ", "ESHKOL_TEST_MOODLE_ASSIGNMENT"])
def url(request, monkeypatch):
    if not (url := os.environ.get(request.param)):
        pytest.skip(f"needs an address in {request.param}, and ESHKOL_TEST_MOODLE_TOKEN")
    monkeypatch.setenv(TOKEN_VARIABLE, os.environ["ESHKOL_TEST_MOODLE_TOKEN"])
    return url


def test_the_way_round(url, teacher):
    her = teacher(url)
    her.pull()
    her.mark_all(2)
    first = exam.to_mark(her.session)[0]
    feedback.comment(first, 0, FEEDBACK)
    her.release()
    assert her.push() == {}
    assert (her.push(), her.arrived) == ({}, 0)

    link = link_in(first.rows[0])
    with her.reached() as activity:
        attempt = activity.read_again(link.student, link.attempt)
        answer = attempt.answers[link.question]
        assert answer.score == link.out_of
        assert answer.comment.split() == FEEDBACK.split()
        assert activity.write(attempt, [Mark(link.question, 0, None)], 0) == ""  # as a colleague
        if her.address.is_quiz:  # the plug-in itself refuses a stale write, and one out of range
            assert activity.write(attempt, [Mark(link.question, 1, None)], 0) == "changed"
            attempt = activity.read_again(link.student, link.attempt)
            assert activity.write(attempt, [Mark(link.question, 1e6, None)], 0) == "refused"
        assert activity.read_again(link.student, link.attempt).answers[link.question].says(FEEDBACK)
    assert list(her.push().values()) == ["changed"]
    assert (her.push(replace_changed=True), her.arrived) == ({}, 1)

    marked = {question.name for question in exam.to_mark(her.session)}
    rows = [row for row in her.pull().rows if row.question in marked]
    assert [row.lms_points for row in rows] == [link_in(row).out_of for row in rows]
