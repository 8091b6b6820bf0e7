import numpy as np
import pytest

from eshkol import InputError
from samples import ENGLISH, scored

TEXTS, TRUTH = scored(ENGLISH)
TEAM = ["lead", "ab", "cd", "odd"]


def by_team(client, off, rows=range(72), texts=TEXTS, truth=TRUTH, team=TEAM, **settings):
    question = client.question(texts, scale=[0, 1, 2], **settings)
    for turn, index in enumerate(rows):
        marker = TEAM[turn % 4]
        question.mark(
            index, np.clip(truth[index] + off.get(marker, 0), 0, 2), marker=team[turn % 4]
        )
    return question


def unread(grades):
    return np.mean([answer.score for answer in grades.answers if answer.source == "predicted"])


def codes(grades):
    return [notice.code for notice in grades.notices]


def test_marks_that_differ_wait_for_a_final_one(client):
    texts = [*TEXTS[:12], TEXTS[3]]
    question = client.question(texts, scale=[0, 1, 2])
    exam = client.exam([question], [range(13)])
    for index in range(12):
        question.mark(index, 1 if index == 3 else TRUTH[index], marker="cd")
    question.mark(4, TRUTH[4], marker="ab", second=True)
    assert "markers_differ" not in codes(question.grade())
    exam.release()

    question.mark(3, 2, marker="ab", second=True)
    grades = client.loads(question.dumps()).grade()
    assert [n.indexes for n in grades.notices if n.code == "markers_differ"] == [[3]]
    assert (grades.answers[3].score, grades.answers[3].marker) == (1, "cd")
    assert [grades.answers[i].review_reasons for i in (3, 12)] == [["markers_differ"]] * 2
    ab = grades.markers["ab"]
    assert (ab.count, ab.compared_count, ab.agreed_count, ab.doubtful) == (2, 2, 1, [3])
    waiting = {s: t.unsettled for s, t in exam.totals().items() if not t.settled}
    assert waiting == {3: ["markers_differ"], 12: ["markers_differ"]}
    assert grades.queue == [3]
    assert exam.suggest() == [(0, 3)]

    question.mark(3, 2, marker="lead", final=True)
    grades = client.loads(question.dumps()).grade()
    assert "markers_differ" not in codes(grades)
    assert (grades.answers[3].score, grades.answers[3].marker) == (2, "lead")
    assert (grades.markers["ab"].agreed_count, grades.markers["cd"].agreed_count) == (2, 1)
    assert exam.totals()[3].settled

    question.withdraw(3, marker="lead")
    assert "markers_differ" in codes(question.grade())
    question.withdraw(3, marker="cd")
    assert question.grade().answers[3].score == 2


def test_an_appeal_or_an_attachment_does_not_hide_a_difference(client):
    question = client.question([*TEXTS[:6], TEXTS[0]], scale=[0, 1, 2], attachments=[1])
    for index in (0, 1):
        question.mark(index, 0, marker="ab")
        question.mark(index, 2, marker="cd", second=True)
    question.mark(0, 1, alone=True)
    answers = question.grade().answers
    assert [i for i, a in enumerate(answers) if "markers_differ" in a.review_reasons] == [1, 6]


def test_marks_of_unclear_kinds_are_refused(client):
    question = client.question(TEXTS[:3], scale=[0, 1, 2])
    for kinds, code in (
        ({"second": True}, "no_marker"),
        ({"final": True, "alone": True}, "two_kinds"),
    ):
        with pytest.raises(InputError) as refused:
            question.mark(0, 1, **kinds)
        assert refused.value.code == code
    question.mark(0, 1)
    question.severities = {"ab": 2}
    with pytest.raises(InputError):
        question.grade()


def test_one_named_marker_changes_nothing(client):
    named, plain = (client.question(TEXTS, scale=[0, 1, 2]) for _ in range(2))
    for index in range(30):
        named.mark(index, TRUTH[index], marker="ab")
        plain.mark(index, TRUTH[index])
    one, none = named.grade(), plain.grade()
    assert [(a.score, a.chances) for a in one.answers] == [
        (a.score, a.chances) for a in none.answers
    ]
    assert not one.markers


@pytest.mark.parametrize(
    ("off", "lead", "leanings", "standard"),
    [
        ({}, "lead", {}, {}),
        ({"odd": -1}, "lead", {"odd": "harsh"}, {}),
        ({"odd": 1}, "", {"odd": "lenient"}, {}),
        ({"lead": -1}, "lead", dict.fromkeys(TEAM[1:], "lenient"), dict.fromkeys(TEAM, -1)),
    ],
)
def test_predictions_follow_the_standard(client, off, lead, leanings, standard):
    question = by_team(client, off, lead=lead)
    grades = question.grade()
    assert {name: m.leaning for name, m in grades.markers.items() if m.leaning} == leanings
    wanted = unread(by_team(client, standard, team=[""] * 4).grade())
    unnamed = unread(by_team(client, off, team=[""] * 4).grade())
    assert abs(unread(grades) - wanted) <= abs(unnamed - wanted) / 2
    given = [np.clip(TRUTH[i] + off.get(TEAM[i % 4], 0), 0, 2) for i in range(72)]
    assert [answer.score for answer in grades.answers[:72]] == given
    for name in leanings:
        marker = grades.markers[name]
        assert marker.severity.low * marker.severity.high > 0
        assert {TEAM[index % 4] for index in marker.doubtful} == {name}
    assert client.loads(question.dumps()).grade().markers == grades.markers


def test_a_harsh_markers_marks_do_not_count_in_a_spot_check(client):
    question = by_team(client, {"odd": -1}, lead="lead")
    scores = [answer.score for answer in question.grade().answers]
    drawn = question.suggest(8, spot_check=True)
    for turn, index in enumerate(drawn):
        score = max(scores[index] - turn % 2, 0)
        question.mark(index, score, marker="odd" if turn % 2 else "ab", purpose="spot_check")
    check = question.grade().spot_check
    assert check.agreed_count == check.answer_count >= 4


def test_a_harsh_marker_of_a_rubric_is_allowed_for(client):
    def marked(off):
        question = client.question(TEXTS, rubric=["what", "why"], lead="lead")
        for index in range(72):
            score = max(TRUTH[index] - off * (index % 4 == 3), 0)
            question.mark(index, rubric=["what", "why"][:score], marker=TEAM[index % 4])
        return question.grade()

    fair, harsh = marked(0), marked(1)
    assert harsh.markers["odd"].leaning == "harsh"
    assert abs(unread(harsh) - unread(fair)) < 0.1


def test_an_exam_adds_up_the_evidence_and_lends_it_to_each_question(client):
    parts = [slice(start, start + 35) for start in (0, 35, 70)]
    questions = [
        by_team(client, {"odd": -1}, range(28), TEXTS[part], TRUTH[part], lead="lead")
        for part in parts
    ]
    # Only the odd marker has marked the last, so its own marks cannot show that they are harsh.
    questions.append(last := client.question(TEXTS, scale=[0, 1, 2], lead="lead"))
    for index in range(20):
        last.mark(index, max(TRUTH[index] - 1, 0), marker="odd")
    before = unread(last.grade())
    found = client.exam(questions, [range(35)] * 3 + [range(len(TEXTS))]).grade()
    odd = found.markers["odd"]
    assert (odd.count, odd.leaning) == (41, "harsh")
    assert odd.severity.low < odd.severity.estimate < odd.severity.high < 0
    assert {position for position, _ in odd.doubtful} == {0, 1, 2, 3}
    assert list(found.severities) == ["odd"]
    assert unread(found.questions[3]) > before + 0.3
    assert client.loads(last.dumps()).severities == found.severities


def test_a_question_with_severities_scores_new_answers(client):
    question = client.question(["The axis is tilted.", "We near the sun."], scale=[0, 1])
    question.mark(0, 1, marker="ab")
    question.mark(1, 0, marker="cd")
    question.severities = {"cd": -0.25}
    assert [answer.score for answer in question.score(["We near the sun."])] == [0]
