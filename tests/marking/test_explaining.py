"""What she is shown at an appeal."""

import pytest

from eshkol_marking.files.records import ReadOptions
from eshkol_marking.session import erasing, exam, feedback, marks, releases, scheme, spot, students
from eshkol_marking.session.exporting import write_output
from eshkol_marking.session.grading import grade
from eshkol_marking.wording import word
from marking.helpers import SCALE
from marking.test_migration import SECOND, stored
from samples import ROOT, read_csv, write_csv

ROWS = read_csv(ROOT / "examples" / "exam.csv")


@pytest.fixture
def session(open_file, tmp_path):
    """The first 15 of 40 students are marked."""
    rows = [row | {"mark": row["reference"] * (row["id"] < "s16")} for row in ROWS]
    return open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE)


def appeal(session, who):
    return students.appeal(session, exam.standing(session), students.find(session, who)[0])


def predicted(session, score):
    """The id of a student whose first answer is predicted to have this score."""
    question = session.questions[0]
    pairs = zip(question.rows, grade(question).grades.answers, strict=True)
    return next(row.id for row, a in pairs if (a.source, a.score) == ("predicted", score))


def cited(why):
    return [(one.text, one.score) for one in (*why.same, *why.more)]


def test_a_total_is_the_sum_of_its_weighted_parts_and_has_a_side(session):
    first, second, _ = (question.name for question in session.questions)
    exam.configure(session, weights={first: 2, second: 0}, boundaries=[4])
    for student in exam.standing(session).students[::4]:
        found = appeal(session, student.id)
        one, left_out, other = found.statement.parts
        total = found.statement.total.score
        assert (total, found.statement.most) == (2 * one.score + other.score, 6)
        assert (one.points, left_out.points) == (2 * one.score, None)
        assert "left out" in str(found.explanations[1].words)
        side = "pass" if total >= 4 else "fail"
        assert list(map(str, found.remarks)) == [f"The pass mark is 4. This total: {side}."]


def test_a_prediction_cites_marks_with_its_score_and_with_more_and_never_with_less(session):
    given = {(r["question"], r["answer"]): float(r["reference"]) for r in ROWS if r["id"] < "s16"}
    seen = set()
    for student in exam.standing(session).students[15:]:
        found = appeal(session, student.id)
        for part, why in zip(found.statement.parts, found.explanations, strict=True):
            if part.source == "predicted":
                seen.add(part.score)
                assert {one.score for one in why.same} == {part.score}
                assert all(one.score > part.score for one in why.more)
                assert bool(why.more) == (part.score < 2)
                is_flagged = exam.standing(session).answer(part.question, student).needs_review
                assert (why.doubt and why.doubt.code) == ("doubt_flagged" if is_flagged else None)
                assert all(given[part.question.name, text] == score for text, score in cited(why))
    assert seen == set(SCALE)


def test_the_nearest_comes_first_with_the_words_and_items_that_differ(open_file, tmp_path):
    texts = {
        "Because of magnets.": [],
        "The axis is tilted.": ["tilt"],
        "Our planet leans, which changes the angle of light.": ["tilt", "light"],
        "The axis is tilted, so light is direct.": ["tilt", "light"],
        "Is the axis very tilted?": None,
    }
    rows = [{"id": f"s{n}", "answer": text} for n, text in enumerate(texts)]
    session = open_file(write_csv(tmp_path / "in.csv", rows), rubric={"tilt": 1.0, "light": 2.0})
    for index, met in enumerate(list(texts.values())[:-1]):
        marks.give(session.questions[0], index, rubric=met)
    found = appeal(session, "s4")
    [part], [why] = found.statement.parts, found.explanations
    assert [item[:3] for item in part.items] == [("tilt", 1, True), ("light", 2, False)]
    more = why.more[0]
    assert [more.text[start:end] for start, end in more.spans] == ["so light", "direct"]
    assert (more.gains, more.lacks, why.same[0].text) == (
        ["light"],
        ["very"],
        "The axis is tilted.",
    )


def test_with_no_mark_to_show_she_is_asked_to_read_it(open_file, small):
    session = open_file(small, scale=SCALE)
    [question] = session.questions
    marks.give(question, 0, 2, alone=True)  # for one student, so no precedent
    marks.give(question, 5, 0)
    [why] = appeal(session, "s7").explanations
    assert (why.more, why.doubt.code) == ([], "doubt_none_more")

    rows = [row | {"opinion": "1"} for row in read_csv(small)]
    session = open_file(
        write_csv(small.with_name("read.csv"), rows),
        scale=SCALE,
        options=ReadOptions(opinion_column="opinion"),
    )
    [why] = appeal(session, "s7").explanations
    assert (cited(why), why.doubt.code) == ([], "doubt_none_same")
    assert "The reader's opinion is 1." in str(why.words)


def test_a_released_score_keeps_its_reason_whatever_is_marked_later(session, open_file):
    question, who = session.questions[0], predicted(session, 0)
    before = appeal(session, who).explanations[0]
    releases.release(session, include_unreviewed=True)
    index = appeal(session, who).statement.parts[0].index
    [changed] = [i for i in question.marks() if question.keys[i] == before.same[0].text][:1]
    marks.give(question, changed, 2, alone=False)
    for other in range(20, 40):
        if other not in question.equals(index):
            marks.give(question, other, 1)
    feedback.comment(question, index, "So that it goes out again.")
    releases.release(session, include_unreviewed=True)

    session = open_file(session.source.path)
    after = appeal(session, who).explanations[0]
    assert cited(after) == cited(before)
    assert str(after.words) == f"{before.words} This is the reason that it had at release 1."
    assert str(after.same[0].remark) == "Its mark has since become 2."

    scheme.set_scale(session.questions[0], "0,5,10", carry="proportion")
    after = appeal(session, who).explanations[0]
    assert (cited(after), "It was then 0 out of 2" in str(after.words)) == (cited(before), True)
    was = appeal(session, who).statement.total.score
    marks.give(session.questions[0], index, 10, alone=True)
    found = appeal(session, who)
    assert (found.statement.total.score, cited(found.explanations[0])) == (was + 10, [])
    assert found.remarks[-1].code == "released_total_differs"


def test_the_output_rests_a_score_only_on_marks_that_had_it(session, tmp_path):
    def rested():
        write_output(session, tmp_path / "out.csv")
        rows = read_csv(tmp_path / "out.csv")
        return {
            (row["question"], row["id"], other): row["score"]
            for row in rows
            for other in row["rests_on"].split(", ")
            if other and row["source"] == "predicted"
        }

    given = {(row["question"], row["id"]): row["reference"] for row in ROWS}
    live = rested()
    releases.release(session, include_unreviewed=True)
    released = rested()
    assert min(len(released), len(live)) > 40
    assert all(given[q, other] == score for (q, _, other), score in (live | released).items())
    marks.give(session.questions[0], 39, 1)
    assert rested().items() <= released.items()


def test_an_erased_student_is_in_nobodys_reason(open_file, small):
    session = open_file(small, scale=SCALE)
    [question] = session.questions
    for index, score in ((0, 2), (5, 0)):
        marks.give(question, index, score)
    releases.release(session, include_unreviewed=True)
    who, key = predicted(session, 0), question.references[0][:16]
    assert (question.keys[0], 2) in cited(appeal(session, who).explanations[0])
    erasing.forget(session, erasing.find(session, "s0"))
    session = open_file(small)
    [why] = appeal(session, who).explanations
    assert (cited(why), why.doubt.code) == ([(question.keys[5], 0)], "doubt_gone")
    assert key not in session.marks_file.read_text("utf-8")


def test_an_older_files_release_says_that_it_kept_no_reason(open_file, tmp_path):
    session = open_file(stored(SECOND, tmp_path))
    now, held = exam.standing(session), []
    for student in now.students:
        found = students.appeal(session, now, student)
        for part, why in zip(found.statement.parts, found.explanations, strict=True):
            if part.source == "predicted" and now.answer(part.question, student).released:
                held.append((cited(why), why.doubt.code))
    assert held == [([], "doubt_not_kept")] * max(len(held), 1)


def test_a_student_is_found_by_name_and_not_by_a_digit_of_a_made_id(open_file, tmp_path):
    rows = [{"name": f"Pupil {n}", "answer": "It is tilted."} for n in (*range(9), 20)]
    session = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE)
    for text, names in (("pupil 2", ["Pupil 2"]), ("2", ["Pupil 2", "Pupil 20"])):
        assert [student.name for student in students.find(session, text)] == names


def test_a_spot_check_stays_blind(session):
    question = session.questions[0]
    index = spot.start(question, 3)[0]
    found = appeal(session, question.rows[index].id)
    assert (found.statement.parts[0].score, cited(found.explanations[0])) == (None, [])
    assert "מוסתר" in word(found.explanations[0].words, "he")
    assert (found.statement.total, [one.code for one in found.remarks]) == (None, ["total_hidden"])
    spot.stop(question)
    assert appeal(session, question.rows[index].id).statement.total
