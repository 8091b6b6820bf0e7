"""Marks that leave a rubric item open, where no item is predicted."""

from samples import ENGLISH, scored

TEXTS, TRUTH = scored(ENGLISH)


def test_among_bare_scores_such_a_mark_has_the_points_of_its_own_items(client):
    question = client.question(TEXTS[:24], rubric=["what", "why"])
    best = [index for index in range(24) if TRUTH[index] == 2][:3]
    for index in range(24):
        if index in best:
            question.mark(index, rubric=[], judged=["what"])
        else:
            question.mark(index, TRUTH[index])
    answers = question.grade().answers
    assert [(answers[i].score, answers[i].needs_review) for i in best] == [(0, True)] * 3
    question.mark(best[0], rubric=["what"])
    question.item_feedback("why", "Say why.")
    answers = question.grade().answers
    assert answers[best[0]].rubric == ["what"]
    assert [index for index, answer in enumerate(answers) if answer.feedback] == best[:1]
