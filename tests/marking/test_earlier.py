import pytest

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.session import downloads, earlier, groups, inheriting, marks, scheme
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import Earlier
from marking.helpers import feedback_of
from samples import ENGLISH, HEBREW, read_csv, write_csv

ROWS = [row | {"mark": ""} for row in read_csv(ENGLISH)]


@pytest.fixture
def last_year(open_file, tmp_path):
    session = open_file(write_csv(tmp_path / "old.csv", ROWS[:60]), scale=[0.0, 1.0, 2.0])
    [question] = session.questions
    for score in (0, 1, 2):
        marks.give_many(
            question, [i for i in range(60) if int(ROWS[i]["reference"]) == score], score
        )
    groups.keep(question, question.search("closer"), "Distance", "Think of Australia.")
    marks.give(question, question.search("closer")[0], 2, alone=True, comment="Appeal accepted.")
    return session


def test_a_new_class_starts_from_last_years_marks_and_feedback(last_year, open_file, tmp_path):
    appealed = ROWS[last_year.questions[0].search("closer")[0]]
    rows, saved = [*ROWS[60:], appealed], last_year.marks_file.read_bytes()
    session = earlier.start_from(open_file(write_csv(tmp_path / "new.csv", rows)), last_year.source)
    [question] = session.questions
    scores = [answer.score for answer in grade(question).grades.answers]
    assert sum(s == int(r["reference"]) for s, r in zip(scores, rows, strict=True)) > 0.8 * len(
        rows
    )
    assert (scores[-1], question.work().scale) == (0, [0, 1, 2])
    assert [notice.code for notice in session.notices] == ["earlier_groups"]
    [group] = groups.kept(question)
    assert (group.members, len(rows) - 1 in group.proposed) == ([], True)
    assert not any(answer.feedback for answer in grade(question).grades.answers)
    groups.accept(question, group.id, [len(rows) - 1])
    assert feedback_of(question, len(rows) - 1) == "Think of Australia."
    assert earlier.remembered(session.record.store).samefile(last_year.source.path)
    assert last_year.marks_file.read_bytes() == saved

    groups.discard(question, group.id)
    assert groups.kept(earlier.start_from(session, last_year.source).questions[0]) == []
    scheme.set_scale(question, "0,50,100")
    assert [answer.score for answer in grade(question).grades.answers] == [50 * s for s in scores]


def test_answers_to_another_question_are_pointed_out(last_year, open_file, tmp_path):
    rows = [row | {"mark": ""} for row in read_csv(HEBREW)[:40]]
    session = open_file(
        write_csv(tmp_path / "new.csv", rows), earlier=earlier.load(last_year.source)
    )
    assert "unlike_earlier" in [notice.code for notice in session.notices]


def test_earlier_questions_are_found_by_their_wording_before_their_number():
    prompts = {"1": "Why are there seasons?", "2": "Why does ice float on the water?", "3": ""}
    old = {name: Earlier(None, [], prompt, None, {}) for name, prompt in prompts.items()}
    for name, prompt, wanted in [
        ("2", "Why are  there seasons?", "1"),
        ("2", "Why does ice float on water?", "2"),
        ("1", "What do roots do?", None),
        ("1", "", "1"),
        ("3", "What do roots do?", "3"),
    ]:
        assert inheriting.match(old, name, prompt, is_alone=False) is old.get(wanted)


def test_corrected_columns_are_remembered(open_file, tmp_path):
    path = write_csv(tmp_path / "in.csv", [{"answer": "yes", "why": "The tilt."}])
    roles = {1: "", 2: "answer"}
    downloads.keep_roles(open_file(path, options=ReadOptions(roles=roles)), roles)
    assert downloads.read(path, ReadOptions()).rows[0].answer == "The tilt."
    assert read_class(path).rows[0].answer == "yes"
