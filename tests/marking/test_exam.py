"""Totals, releases and new downloads, on the example exam."""

import shutil
from itertools import pairwise

import pytest

from eshkol import Question
from eshkol_marking.files.reader import read_class
from eshkol_marking.session import (
    downloads,
    exam,
    feedback,
    gradebooks,
    history,
    marks,
    queue,
    releases,
    scheme,
)
from eshkol_marking.session.exporting import maximum, write_output
from eshkol_marking.session.grading import grade
from eshkol_marking.wording import Refusal
from marking.helpers import SCALE, book, coming, listed, revised, scores_of
from samples import ROOT, read_csv, write_csv

ROWS = [row | {"mark": ""} for row in read_csv(ROOT / "examples" / "exam.csv")]
TRUTH = {(row["question"], row["id"]): float(row["reference"]) for row in ROWS}
ON_TIME = [row for row in ROWS if row["id"] < "s37"]


def finish(session):
    while tasks := exam.next_up(session):
        for question, task in tasks:
            marks.give(question, task.index, TRUTH[question.name, question.rows[task.index].id])


@pytest.fixture(scope="module")
def finished(open_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exam")
    session = open_file(write_csv(folder / "responses.csv", ON_TIME), scale=[0.0, 1.0, 2.0])
    exam.configure(session, boundaries=[3])
    finish(session)
    return folder


@pytest.fixture
def session(open_file, finished, tmp_path):
    return open_file(shutil.copytree(finished, tmp_path / "exam") / "responses.csv")


def scores(session):
    return {
        (question.name, row.id): answer.score
        for question in session.questions
        for row, answer in zip(question.rows, grade(question).grades.answers, strict=True)
    }


def test_the_queue_settles_everyone_and_totals_are_sums(session):
    assert exam.left(session) == 0
    assert sum(len(question.marks()) for question in session.questions) < len(ON_TIME)
    given, totals = scores(session), book(session)
    assert totals == {who: sum(s for (_, i), s in given.items() if i == who) for _, who in given}
    true = {who: sum(s for (_, i), s in TRUTH.items() if i == who) for who in totals}
    assert sum((totals[who] >= 3) != (true[who] >= 3) for who in totals) <= 2


def test_questions_are_weighted_or_left_out(session):
    first, second, third = (question.name for question in session.questions)
    exam.configure(session, weights={first: 2, second: 0})
    given = scores(session)
    assert maximum(session) == 6
    assert (
        book(session, include_unreviewed=True)["s01"]
        == 2 * given[first, "s01"] + given[third, "s01"]
    )


def test_boundaries_are_not_used_on_part_of_the_exam(session, open_file):
    part = write_csv(session.source.path, ON_TIME[:36])
    assert [notice.code for notice in exam.notices(open_file(part))] == ["aim_set_aside"]


def test_after_a_release_an_appeal_and_late_answers_move_nobody_else(session):
    first, before = book(session, release=True), scores(session)
    question = session.questions[0]
    index = next(i for i, a in enumerate(grade(question).grades.answers) if a.source == "predicted")
    who, raised = question.rows[index].id, (before[question.name, question.rows[index].id] + 1) % 3
    marks.give(question, index, raised, alone=True)
    assert revised(coming(session)) == [(who, before[question.name, who], raised)]

    late = read_class(write_csv(session.source.path.with_name("responses (1).csv"), ROWS))
    session, news = downloads.take(session, late)
    assert (
        str(news) == "12 answers are new, 0 have changed, and 0 are gone. New: s37, s38, s39, s40."
    )
    finish(session)
    assert {key: scores(session)[key] for key in before} == before | {(question.name, who): raised}
    assert set(book(session, changes_only=True)) == {who, "s37", "s38", "s39", "s40"}
    assert set(book(session, changes_only=True)) == {who, "s37", "s38", "s39", "s40"}
    assert [release.number for release in listed(session)] == [1, 2]
    assert {
        k: v for k, v in book(session).items() if k in first and k != who
    }.items() <= first.items()
    work = question.work()
    assert work.grader.version
    assert work.grader.model.name
    assert "predicted" in {answer.source for answer in work.held.values()}


def test_she_chooses_among_the_released_scores_that_later_marks_speak_against(open_file, small):
    session = open_file(small, scale=[0.0, 1.0, 2.0])
    [question] = session.questions
    for index, score in ((0, 2), (1, 0), (4, 1), (5, 0), (6, 2), (7, 0)):
        marks.give(question, index, score)
    releases.release(session)
    marks.give(question, 1, 1)
    assert releases.doubted(question) == [(2, 0, 1), (3, 0, 1)]
    releases.revise(question, [2])
    releases.uphold(question, [3])
    assert releases.doubted(question) == []
    assert [answer.score for answer in grade(question).grades.answers[1:4]] == [1, 1, 0]
    assert 2 not in question.marks()
    releases.release(session)
    assert revised(listed(session)[-1].changes) == [("s1", 0, 1), ("s2", 0, 1)]
    with pytest.raises(Refusal, match="nothing to release"):
        releases.release(session)
    history.undo(session, history.latest(session)[0].number)
    assert len(listed(session)) == 1

    scheme.set_scale(question, "0-100", "proportion")
    assert [answer.score for answer in grade(question).grades.answers[:4]] == [100, 50, 50, 0]
    assert releases.doubted(question) == []


def test_an_answer_that_changes_after_its_release_needs_her_and_is_a_change(session, open_file):
    releases.release(session)
    rows = [ON_TIME[0] | {"answer": "The axis leans, so the rays are steeper."}, *ON_TIME[1:]]
    was = scores(session)[rows[0]["question"], "s01"]
    session = open_file(write_csv(session.source.path, rows))
    [(question, task)] = exam.next_up(session)
    assert (task.index, task.reasons) == (0, ["rewritten"])
    assert "s01" not in book(session)
    marks.give(question, 0, 2)
    [change] = [change for change in coming(session) if change.question]
    assert (change.before.score, change.after.score, change.is_rewritten) == (was, 2, True)


def test_she_is_told_when_the_maximum_moves_under_the_pass_mark(session):
    scheme.set_scale(session.questions[0], "0-10", "proportion")
    [told] = exam.notices(session)
    assert (told.fields["was"], told.fields["most"]) == (6, 14)
    exam.configure(session, boundaries=[7])
    assert exam.notices(session) == []


def test_released_equal_answers_take_a_mark_when_she_says_so(open_file, small):
    session = open_file(small, scale=[0.0, 1.0, 2.0])
    [question] = session.questions
    for index, score in ((0, 2), (1, 0)):
        marks.give(question, index, score)
    releases.release(session, include_unreviewed=True)
    marks.give(question, 1, 1, alone=False)
    assert revised(coming(session)) == [("s1", 0, 1), ("s2", 0, 1), ("s3", 0, 1)]


def test_released_scores_follow_a_new_scale_and_are_not_graded_afresh(session):
    releases.release(session)
    question, before = session.questions[0], scores(session)

    def own(given, times=1):
        return {key: times * score for key, score in given.items() if key[0] == question.name}

    scheme.set_scale(question, "0,0.5,1,1.5,2")
    assert (own(scores(session)), coming(session)) == (own(before), [])
    scheme.set_scale(question, "0-10", "proportion")
    scheme.set_scale(question, "0-12", "same")
    assert own(scores(session)) == own(before, 5)
    assert all(answer.released for answer in grade(question).grades.answers)
    releases.release(session, include_unreviewed=True)
    changes = revised(listed(session)[-1].changes)
    assert {change[1:] for change in changes} == {(1, 5), (2, 10)}
    assert (own(scores(session)), coming(session)) == (own(before, 5), [])

    exam.configure(session, weights={question.name: 2})
    assert [change.question for change in coming(session)] == [None] * len(changes)


def test_released_items_follow_their_new_names_and_points(open_file, small):
    session = open_file(small, rubric={"tilt": 1.0, "light": 1.0})
    [question] = session.questions
    for index, met in ((0, ["tilt", "light"]), (1, []), (4, ["tilt"]), (7, [])):
        marks.give(question, index, rubric=met)
    releases.release(session, include_unreviewed=True)
    before = grade(question).grades.answers
    assert any(answer.source == "predicted" and "tilt" in answer.rubric for answer in before)
    for points in (1, 3):
        scheme.set_rubric(question, [("axis", points), ("light", 1)], {"tilt": "axis"})
        assert [(a.score, a.released) for a in grade(question).grades.answers] == [
            (points * ("tilt" in a.rubric) + ("light" in a.rubric), True) for a in before
        ]


def test_an_item_added_after_a_release_holds_back_those_whom_it_may_raise(open_file, small):
    session = open_file(small, rubric={"tilt": 1.0})
    [question] = session.questions
    for index in (0, 1, 4, 5, 6, 7):
        marks.give(question, index, rubric=["tilt"] if index in (0, 4, 6) else [])
    releases.release(session)
    scheme.set_rubric(question, [("tilt", 1), ("light", 1)])
    marks.judge_items(question, [0], {"light": True})
    assert book(session) == {"s0": 2, "s8": 0, "s9": 0}
    exam.configure(session, boundaries=[1])
    assert exam.left(session) >= 5


def test_marking_late_answers_together_reaches_nobody_who_has_a_result(session):
    releases.release(session)
    late = read_class(write_csv(session.source.path.with_name("responses (1).csv"), ROWS))
    for question in downloads.take(session, late)[0].questions:
        for index in range(36, 40):
            assert min(queue.with_equals(question, queue.alike(question, index))) >= 36


def test_the_changes_reach_the_same_column_even_from_a_release_that_no_gradebook_took(session):
    book(session, release=True, language="he")
    title = gradebooks.title(session, exam.standing(session))
    assert "מתוך" in title
    question = session.questions[0]
    feedback.comment(question, 0, "Appeal heard.")
    releases.release(session)
    feedback.comment(question, 1, "Appeal heard.")
    for _ in range(2):
        assert set(book(session, changes_only=True)) == {"s01", "s02"}
    assert title in read_csv(session.source.path.with_name("book.csv"))[0]
    feedback.comment(question, 0, "")
    assert set(book(session, changes_only=True)) == {"s01"}
    assert read_csv(session.source.path.with_name("book.csv"))[0]["Feedback"] == ""
    scheme.set_scale(question, "0-10", "proportion")
    assert gradebooks.title(session, exam.standing(session), "he") != title


def test_a_question_that_the_lms_graded_is_counted_or_left_out(open_file, tmp_path):
    header = "name,id,sis_id,section,section_id,section_sis_id,submitted,attempt,"
    header += "1: Why?,2.0,2: Pick one,3.0,n correct,n incorrect,score\n"
    lines = [
        f"Pupil {n},{n},{n},A,1,,2026-01-01 10:00:00 UTC,1,{why},0.0,{pick},{points},0,0,{points}"
        for n, (why, pick, points) in enumerate(
            [("Tilt", "B", 3), ("Moon", "C", 0), ("Tilt", "C", 0)], 1
        )
    ]
    (path := tmp_path / "canvas.csv").write_text(header + "\n".join(lines))
    session = open_file(path)
    [essay], choice = exam.to_mark(session), session.questions[1]
    scheme.set_scale(essay, "0-2")
    for index, score in enumerate((2, 0, 2)):
        marks.give(essay, index, score)
    assert (list(book(session).values()), maximum(session)) == ([5, 0, 2], 5)
    exam.configure(session, weights={choice.name: 0})
    assert (list(book(session).values()), maximum(session)) == ([2, 0, 2], 2)


def test_a_failed_export_releases_nothing(session):
    (path := session.source.path.with_name("book.csv")).write_text("her own")
    with pytest.raises(Refusal):
        gradebooks.write(session, path, "moodle", release=True)
    assert listed(session) == []


def test_a_new_download_is_recognised_and_another_class_is_not(session, open_file):
    again = read_class(write_csv(session.source.path.with_name("responses (1).csv"), ROWS))
    assert downloads.earlier_work(again) == session.marks_file != downloads.marks_file(again)
    downloads.carry_on(again, session.marks_file)
    assert (downloads.earlier_work(again), downloads.marks_file(again)) == (
        None,
        session.marks_file,
    )
    assert [notice.code for notice in open_file(session.source.path).notices] == ["later_download"]
    assert open_file(again.path).notices == []
    moved = [row | {"answer": other["answer"]} for row, other in pairwise(ROWS)]
    other = read_class(write_csv(again.path, moved))
    assert (downloads.earlier_work(other), downloads.marks_file(other).exists()) == (None, False)
    with pytest.raises(Refusal, match="another class"):
        downloads.take(session, other)


def test_an_output_finds_a_marks_file_kept_elsewhere_or_says_so(open_file, small, tmp_path):
    (tmp_path / "work").mkdir()
    session = open_file(small, marks_file=tmp_path / "work" / "mine.json", scale=[0.0, 1.0])
    marks.give(session.questions[0], 0, 1)
    write_output(session, tmp_path / "out.csv")
    assert open_file(tmp_path / "out.csv").marks_file.samefile(session.marks_file)
    session.marks_file.unlink()
    assert [notice.code for notice in open_file(tmp_path / "out.csv").notices] == [
        "marks_file_missing"
    ]


def test_a_scale_that_was_only_guessed_counts_in_the_maximum_that_she_sees(open_file, tmp_path):
    session = open_file(write_csv(tmp_path / "in.csv", read_csv(ROOT / "examples" / "exam.csv")))
    scheme.set_scale(session.questions[0], "0-2")
    exam.configure(session, weights={session.questions[1].name: 2})
    assert exam.out_of(session, exam.standing(session).students) == 8


def test_only_the_question_that_changed_is_graded_again(open_file, tmp_path, monkeypatch):
    rows = read_csv(ROOT / "examples" / "exam.csv")
    session = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE)
    question, graded, original = session.questions[1], [], Question.grade

    def counted(sent, **settings):
        graded.append(sent)
        return original(sent, **settings)

    def regraded():
        graded.clear()
        exam.next_up(session)
        return [q for q in session.questions if grade(q).sent in graded], len(graded)

    before = scores_of(question)
    exam.standing(session)
    monkeypatch.setattr(Question, "grade", counted)
    exam.configure(session, boundaries=[3])
    write_output(session, tmp_path / "out.csv")
    assert (len(graded), regraded()) == (0, ([], 0))
    feedback.comment(question, 0, "Say why.")
    assert (regraded(), scores_of(question)) == (([question], 1), before)
    marks.give(question, 0, 1, alone=True)
    assert regraded() == ([question], 1)
